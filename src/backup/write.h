/* Writes a backup file. Errors in writing are left in the stream. */
#ifndef LOD_BACKUP_WRITE_H
#define LOD_BACKUP_WRITE_H

#include <lod/base.h>

#include <stdio.h>

#include <xxhash.h>

typedef struct backup_writer {
    FILE *file; /* borrowed */
    XXH3_state_t *checksum;
} backup_writer;

/* False if memory ran out. Close it either way. */
bool backup_writer_open(backup_writer *writer, FILE *file);

/* A result of backup.read, packed. */
void backup_write_page(backup_writer *writer, lod_text page);

/* Unless `is_whole`, the file gets no checksum, so that no reader will take it. */
void backup_writer_close(backup_writer *writer, bool is_whole);

#endif
