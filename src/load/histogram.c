#include "load/histogram.h"

/* A bucket's number is laid out as a float is: an exponent, then the leading bits. */
static unsigned bucket_of(uint64_t value)
{
    unsigned top = 63 - (unsigned)__builtin_clzll(value | 1U << LOAD_FINE_BITS);
    unsigned shift = top - LOAD_FINE_BITS;
    return (shift << LOAD_FINE_BITS) + (unsigned)(value >> shift);
}

static uint64_t greatest_in(unsigned bucket)
{
    unsigned shift = bucket >> LOAD_FINE_BITS == 0 ? 0 : (bucket >> LOAD_FINE_BITS) - 1;
    return ((uint64_t)(bucket - (shift << LOAD_FINE_BITS) + 1) << shift) - 1;
}

void load_histogram_add(load_histogram *histogram, uint64_t nanoseconds)
{
    histogram->count++;
    histogram->buckets[bucket_of(nanoseconds)]++;
    if (nanoseconds > histogram->max) {
        histogram->max = nanoseconds;
    }
}

uint64_t load_histogram_quantile(const load_histogram *histogram, double share)
{
    uint64_t seen = 0;
    for (unsigned bucket = 0; bucket < LOAD_BUCKETS; bucket++) {
        seen += histogram->buckets[bucket];
        if (seen > 0 && (double)seen >= share * (double)histogram->count) {
            return greatest_in(bucket) < histogram->max ? greatest_in(bucket) : histogram->max;
        }
    }
    return 0;
}
