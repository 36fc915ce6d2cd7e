/* Durations, in constant memory and to within 1%. All zero is an empty one. */
#ifndef LOD_LOAD_HISTOGRAM_H
#define LOD_LOAD_HISTOGRAM_H

#include <stdint.h>

enum {
    LOAD_FINE_BITS = 7, /* each power of two is cut into 2^7 buckets */
    LOAD_BUCKETS = (64 - LOAD_FINE_BITS + 1) << LOAD_FINE_BITS,
};

typedef struct load_histogram {
    uint64_t count;
    uint64_t max;
    uint64_t buckets[LOAD_BUCKETS];
} load_histogram;

void load_histogram_add(load_histogram *histogram, uint64_t nanoseconds);

/* The nanoseconds that a `share` of them, from 0 to 1, do not pass. 0 if there are none. */
uint64_t load_histogram_quantile(const load_histogram *histogram, double share);

#endif
