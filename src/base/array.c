#include "base/array.h"

#include <stdint.h>
#include <string.h>

enum {
    LEAST_GROWTH = 96, /* bytes */
    LARGE = 1 << 20,
};

static bool resize(void *pointer, size_t *capacity, size_t wanted, size_t element_size)
{
    void *elements;
    memcpy(&elements, pointer, sizeof elements);
    elements = lod_realloc(elements, wanted, element_size);
    if (elements == NULL) {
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

void lod_array_shrink(void *pointer, size_t *capacity, size_t count, size_t element_size)
{
    size_t wanted = 2 * count + LARGE / element_size;
    if (*capacity > 2 * wanted) {
        (void)resize(pointer, capacity, wanted, element_size); /* failing loses nothing */
    }
}
