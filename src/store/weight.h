/* How long a log is, against how long a fresh copy of its scene would be: when to compact it. The
 * latter is measured by each copy, and estimated from the count of roots in between. All zero suits
 * an empty log. */
#ifndef LOD_STORE_WEIGHT_H
#define LOD_STORE_WEIGHT_H

#include "store/record.h"

enum {
    STORE_RECORD_OVERHEAD = 48, /* about what SQLite adds to a record */
    STORE_SLACK = 256 << 10,    /* a log may always be this much longer than it need be */
};

typedef struct store_weight {
    uint64_t log_size;
    double root_size; /* of a copy's roots */
    double other_size;
    size_t root_count; /* that `root_size` is for */
} store_weight;

/* After an edit with these contents has left the scene with `root_count` roots. */
static inline void store_weight_update(store_weight *weight, const store_contents *edit,
                                       size_t root_count)
{
    if (root_count < weight->root_count) {
        weight->root_size *= (double)root_count / (double)weight->root_count;
    } else if (edit->root_count > 0) {
        double added = (double)(root_count - weight->root_count);
        weight->root_size += added * (double)edit->root_size / (double)edit->root_count;
    }
    weight->root_count = root_count;
}

static inline bool store_weight_is_excessive(const store_weight *weight)
{
    return (double)weight->log_size >
           2 * (weight->root_size + weight->other_size) + (double)STORE_SLACK;
}

#endif
