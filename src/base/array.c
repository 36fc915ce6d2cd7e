#include "base/array.h"

#include <stdint.h>
#include <string.h>

bool lod_array_grow(void *pointer, size_t *capacity, size_t needed, size_t element_size)
{
    /* A quarter at a time: scenes and views are judged by their memory, and realloc() moves large
     * blocks by remapping them. */
    size_t wanted = *capacity + *capacity / 4 + 4;
    if (wanted < needed) {
        wanted = needed;
    }
    if (wanted > SIZE_MAX / element_size) {
        return false;
    }
    void *elements;
    memcpy(&elements, pointer, sizeof elements);
    elements = realloc(elements, wanted * element_size);
    if (elements == NULL) {
        return false;
    }
    memcpy(pointer, &elements, sizeof elements);
    *capacity = wanted;
    return true;
}
