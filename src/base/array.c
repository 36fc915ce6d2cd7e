#include "base/array.h"

#include <string.h>

enum {
    LEAST_GROWTH = 96,     /* bytes */
    ZEROED_AT_ONCE = 4096, /* elements */
    FREED_AT_ONCE = 1 << 20,
    BYTES_FREED_PER_WORK = 16,
};

/* A capacity of 0 frees the block, and cannot fail. */
static bool resize(void *pointer, size_t *capacity, size_t wanted, size_t element_size)
{
    void *elements;
    memcpy(&elements, pointer, sizeof elements);
    if (wanted == 0) {
        lod_free(elements);
        elements = NULL;
    } else if ((elements = lod_realloc(elements, wanted, element_size)) == NULL) {
        return false;
    }
    memcpy(pointer, &elements, sizeof elements);
    *capacity = wanted;
    return true;
}

bool lod_array_grow(void *pointer, size_t *capacity, size_t needed, size_t element_size,
                    unsigned shift)
{
    size_t wanted = *capacity + (*capacity >> shift) + LEAST_GROWTH / element_size;
    return resize(pointer, capacity, wanted < needed ? needed : wanted, element_size);
}

void lod_array_zero(void *elements, size_t *count, size_t wanted, size_t element_size,
                    lod_meter *meter)
{
    while (*count < wanted) {
        size_t part = wanted - *count < ZEROED_AT_ONCE ? wanted - *count : ZEROED_AT_ONCE;
        memset((char *)elements + *count * element_size, 0, part * element_size);
        *count += part;
        lod_meter_spend(meter, part * element_size / 2);
    }
}

void lod_array_shrink_to(void *pointer, size_t *capacity, size_t wanted, size_t element_size,
                         lod_meter *meter)
{
    size_t most = meter != NULL && meter->pause.call != NULL ? FREED_AT_ONCE / element_size : 0;
    while (most > 0 && *capacity > wanted + most &&
           resize(pointer, capacity, *capacity - most, element_size)) {
        lod_meter_spend(meter, FREED_AT_ONCE / BYTES_FREED_PER_WORK);
    }
    if (*capacity > wanted) {
        size_t freed = (*capacity - wanted) * element_size;
        (void)resize(pointer, capacity, wanted, element_size); /* failing loses nothing */
        lod_meter_spend(meter, freed / BYTES_FREED_PER_WORK);
    }
}

void lod_array_renew_at(void *pointer, size_t *capacity, size_t most, size_t element_size)
{
    size_t wanted = *capacity < most / element_size ? *capacity : most / element_size;
    (void)resize(pointer, capacity, 0, element_size);
    (void)resize(pointer, capacity, wanted, element_size);
}
