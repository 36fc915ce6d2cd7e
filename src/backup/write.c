#include "backup/write.h"

#include "backup/format.h"

#include <endian.h>

static void put(backup_writer *writer, const void *bytes, size_t size)
{
    XXH3_64bits_update(writer->checksum, bytes, size);
    (void)fwrite(bytes, 1, size, writer->file);
}

static void put_number(backup_writer *writer, uint32_t number)
{
    put(writer, &(uint32_t){htole32(number)}, BACKUP_NUMBER_SIZE);
}

bool backup_writer_open(backup_writer *writer, FILE *file)
{
    *writer = (backup_writer){file, XXH3_createState()};
    if (writer->checksum == NULL) {
        return false;
    }
    XXH3_64bits_reset(writer->checksum);
    put(writer, BACKUP_MAGIC, BACKUP_MAGIC_SIZE);
    put_number(writer, BACKUP_FORMAT);
    return true;
}

void backup_write_page(backup_writer *writer, lod_text page)
{
    put_number(writer, (uint32_t)page.size);
    put(writer, page.data, page.size);
}

void backup_writer_close(backup_writer *writer, bool is_whole)
{
    if (is_whole) {
        put(writer, &(uint64_t){htole64(XXH3_64bits_digest(writer->checksum))},
            BACKUP_CHECKSUM_SIZE);
    }
    XXH3_freeState(writer->checksum);
}
