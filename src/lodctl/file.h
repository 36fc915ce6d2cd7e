/* Files that commands write. A regular one is replaced whole or not at all. A link, a pipe or a
 * device is written through. */
#ifndef LOD_LODCTL_FILE_H
#define LOD_LODCTL_FILE_H

#include <lod/base.h>

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

typedef struct ctl_file {
    FILE *stream;
    const char *path;
    char partial[PATH_MAX + 32]; /* empty if it is written through */
} ctl_file;

/* Borrows `path`. `mode` is for a file that does not exist yet. */
lod_status ctl_file_open(ctl_file *file, const char *path, mode_t mode, lod_error *error);

/* If `status` is LOD_OK, syncs the file and puts it in place. Returns the first error. */
lod_status ctl_file_close(ctl_file *file, lod_status status, lod_error *error);

#endif
