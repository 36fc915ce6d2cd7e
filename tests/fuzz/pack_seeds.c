/* pack_seeds FILE FOLDER writes each entry of a YAML list to a file of its own, as MessagePack. An
 * entry {stream: [...]} gives those values one after another. */
#include "document/document.h"

#include <limits.h>
#include <stdio.h>

static bool write_seed(const wire_value *entry, const char *folder, uint32_t number)
{
    const wire_value *stream = wire_find(entry, "stream");
    wire_buffer bytes = {0};
    for (uint32_t i = 0; i < (stream == NULL ? 1 : stream->via.array.size); i++) {
        wire_pack_value(&bytes, stream == NULL ? entry : &stream->via.array.ptr[i]);
    }
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/seed%u", folder, number);
    FILE *file = fopen(path, "wb");
    bool written = file != NULL && fwrite(bytes.at, 1, bytes.count, file) == bytes.count;
    wire_buffer_free(&bytes);
    return file != NULL && fclose(file) == 0 && written;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        (void)fputs("usage: pack_seeds FILE FOLDER\n", stderr);
        return 2;
    }
    document_file document;
    lod_error error;
    bool done = document_load(&document, argv[1], &error) == LOD_OK;
    if (!done) {
        (void)fprintf(stderr, "%s\n", document_message(&document, &error).text);
    }
    done = done && document.value.type == MSGPACK_OBJECT_ARRAY;
    for (uint32_t i = 0; done && i < document.value.via.array.size; i++) {
        done = write_seed(&document.value.via.array.ptr[i], argv[2], i);
    }
    document_close(&document);
    return !done;
}
