/* Secrets in files. No error quotes what a file holds. */
#ifndef LOD_ACCESS_SECRET_H
#define LOD_ACCESS_SECRET_H

#include <lod/base.h>

enum {
    LOD_SECRET_MIN_SIZE = 16,
    LOD_SECRET_MAX_SIZE = 1024,
};

typedef struct lod_secret {
    char text[LOD_SECRET_MAX_SIZE + 1];
} lod_secret;

/* Reads one word of printable ASCII, less a byte-order mark and the white space around it. */
lod_status lod_secret_read(const char *path, lod_secret *secret, lod_error *error);

/* The path of a systemd credential, which the caller frees. */
lod_status lod_credential_path(const char *name, char **path, lod_error *error);

#endif
