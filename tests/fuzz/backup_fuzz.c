/* Backup files. An input is tried as a file; as all of one but its checksum; and as MessagePack
 * values that are each a page. Without the last two, nothing would get past the checksum. */
#include "fuzz.h"

#include "backup/format.h"
#include "backup/read.h"
#include "backup/write.h"
#include "wire/frame.h"

#include <endian.h>
#include <string.h>

static lod_status check_entry(void *context, const backup_entry *entry, lod_error *error)
{
    unsigned *kind = context;
    REQUIRE(entry->kind >= *kind && entry->kind <= WIRE_BACKUP_META);
    REQUIRE(wire_scan_value(entry->value, error) == LOD_OK);
    *kind = entry->kind;
    return LOD_OK;
}

/* Whatever passes the check can be read to its end. */
static void read_file(lod_text file)
{
    backup_scenes scenes = {0};
    lod_error error;
    if (backup_read(file, &scenes, &error) != LOD_OK) {
        require_fit_message(&error);
        scenes.count = 0;
    }
    for (size_t at = 0; at < scenes.count; at++) {
        REQUIRE(backup_visit(&scenes.at[at], check_entry, &(unsigned){0}, &error) == LOD_OK);
    }
    lod_array_free(&scenes);
}

static void read_sealed(lod_text body)
{
    char *file = malloc(body.size + BACKUP_CHECKSUM_SIZE);
    REQUIRE(file != NULL);
    memcpy(file, body.data, body.size);
    memcpy(file + body.size, &(uint64_t){htole64(XXH3_64bits(body.data, body.size))},
           BACKUP_CHECKSUM_SIZE);
    read_file((lod_text){file, body.size + BACKUP_CHECKSUM_SIZE});
    free(file);
}

/* The size of the first value, or all of them if there is no whole one. */
static size_t first_size(lod_text bytes)
{
    wire_skipper skipper = {.values_left = 1, .has_begun = true};
    size_t used = 0;
    bool is_done = false;
    lod_error error;
    return wire_skip(&skipper, bytes, &used, &is_done, &error) == LOD_OK && is_done ? used
                                                                                    : bytes.size;
}

static void read_as_pages(lod_text rest)
{
    char *file = NULL;
    size_t file_size = 0;
    FILE *stream = open_memstream(&file, &file_size);
    backup_writer writer;
    REQUIRE(stream != NULL && backup_writer_open(&writer, stream));
    while (rest.size > 0) {
        size_t size = first_size(rest);
        backup_write_page(&writer, (lod_text){rest.data, size});
        rest = (lod_text){rest.data + size, rest.size - size};
    }
    backup_writer_close(&writer, true);
    REQUIRE(fclose(stream) == 0);
    read_file((lod_text){file, file_size});
    free(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lod_text input = {(const char *)data, size};
    if (size > 0 && input.data[0] == BACKUP_MAGIC[0]) {
        read_file(input);
        read_sealed(input);
    } else {
        read_as_pages(input);
    }
    return 0;
}
