/* How long a log is, against how long a fresh copy of its scene would be: when to compact it. The
 * latter is measured by each copy, and estimated from the count of roots in between. All zero suits
 * an empty log. */
#ifndef LOD_CATALOG_LOG_SIZE_H
#define LOD_CATALOG_LOG_SIZE_H

#include "catalog/record.h"

enum {
    LOD_RECORD_OVERHEAD = 48,  /* about what SQLite adds to a record */
    LOD_LOG_SLACK = 256 << 10, /* a log may always be this much longer than it need be */
};

typedef struct lod_log_size {
    uint64_t bytes;
    double root_size; /* of a copy's roots */
    double other_size;
    size_t root_count; /* that `root_size` is for */
} lod_log_size;

/* After an edit with these contents has left the scene with `root_count` roots. */
static inline void lod_log_size_update(lod_log_size *size, const lod_record_contents *edit,
                                       size_t root_count)
{
    if (root_count < size->root_count) {
        size->root_size *= (double)root_count / (double)size->root_count;
    } else if (edit->root_count > 0) {
        double added = (double)(root_count - size->root_count);
        size->root_size += added * (double)edit->root_size / (double)edit->root_count;
    }
    size->root_count = root_count;
}

static inline bool lod_log_size_is_excessive(const lod_log_size *size)
{
    return (double)size->bytes > 2 * (size->root_size + size->other_size) + (double)LOD_LOG_SLACK;
}

#endif
