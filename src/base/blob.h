/* Bytes that never change, shared by counting references. Any thread may retain and release. */
#ifndef LOD_BASE_BLOB_H
#define LOD_BASE_BLOB_H

#include "base/memory.h"

#include <lod/base.h>

#include <stdatomic.h>

typedef struct lod_blob {
    atomic_size_t references;
    lod_text bytes;
} lod_blob;

/* Takes over `bytes`, which must be from lod_malloc(), also on failure. NULL if memory ran out. */
static inline lod_blob *lod_blob_adopt(char *bytes, size_t size)
{
    lod_blob *blob = lod_malloc(sizeof *blob);
    if (blob == NULL) {
        lod_free(bytes);
        return NULL;
    }
    atomic_init(&blob->references, 1);
    blob->bytes = (lod_text){bytes, size};
    return blob;
}

/* Each of these allows NULL, which stands for no bytes. */

static inline lod_text lod_blob_bytes(const lod_blob *blob)
{
    return blob == NULL ? (lod_text){0} : blob->bytes;
}

static inline lod_blob *lod_blob_retain(lod_blob *blob)
{
    if (blob != NULL) {
        blob->references++;
    }
    return blob;
}

static inline void lod_blob_release(lod_blob *blob)
{
    if (blob != NULL && --blob->references == 0) {
        lod_free((char *)blob->bytes.data);
        lod_free(blob);
    }
}

/* Makes `*holder` refer to `blob` in place of what it had. */
static inline void lod_blob_assign(lod_blob **holder, lod_blob *blob)
{
    lod_blob *old = *holder;
    *holder = lod_blob_retain(blob);
    lod_blob_release(old);
}

#endif
