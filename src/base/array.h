/* Growable arrays. All zero is an empty one. */
#ifndef LOD_BASE_ARRAY_H
#define LOD_BASE_ARRAY_H

#include "base/memory.h"
#include "base/meter.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define LOD_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot be put in parentheses
#define LOD_ARRAY(type)         \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
    }

/* Makes room for `more` elements past the count. False, with nothing changed, if memory ran out.
 * Spare room counts as memory in use, so an array grows by only an eighth. */
#define lod_array_reserve(array, more) lod_array_reserve_by(array, more, 3)

/* Appends a value, or gives false if memory ran out. */
#define lod_array_push(array, ...) \
    (lod_array_reserve(array, 1) && ((array)->at[(array)->count++] = (__VA_ARGS__), true))

/* The same two for an array that is filled quickly and soon emptied. It doubles. */
#define lod_scratch_reserve(array, more) lod_array_reserve_by(array, more, 0)
#define lod_scratch_push(array, ...) \
    (lod_scratch_reserve(array, 1) && ((array)->at[(array)->count++] = (__VA_ARGS__), true))

#define lod_array_reserve_by(array, more, shift)                               \
    ((array)->capacity - (array)->count >= (more) ||                           \
     lod_array_grow(&(array)->at, &(array)->capacity, (array)->count + (more), \
                    sizeof *(array)->at, shift))

/* Raises the count to at least `wanted`, with zeroed elements, and fails as above. This keeps a
 * column: a value for each handle, which costs nothing past the last that is not zero. The array
 * can be read during the meter's pauses. */
#define lod_array_extend(array, wanted, meter)               \
    ((array)->count >= (wanted) ||                           \
     (lod_array_reserve(array, (wanted) - (array)->count) && \
      (lod_array_zero((array)->at, &(array)->count, wanted, sizeof *(array)->at, meter), true)))

/* Lowers the capacity to `wanted`, which is at least the count. The system takes long to take back
 * many pages, so with a meter that pauses, they go a part at a time. */
#define lod_array_shrink(array, wanted, meter) \
    lod_array_shrink_to(&(array)->at, &(array)->capacity, wanted, sizeof *(array)->at, meter)

/* Frees it in the same way. */
#define lod_array_release(array, meter) ((array)->count = 0, lod_array_shrink(array, 0, meter))

/* Empties it, and replaces its block with a new one of at most `most` bytes. */
#define lod_array_renew(array, most) \
    ((array)->count = 0,             \
     lod_array_renew_at(&(array)->at, &(array)->capacity, most, sizeof *(array)->at))

#define lod_array_memory(array) ((array)->capacity * sizeof *(array)->at)

#define lod_array_free(array) \
    (lod_free((array)->at), (array)->at = NULL, (array)->count = (array)->capacity = 0)

/* The most of a column that so many handles use. */
#define lod_column_memory(array, handles) \
    (((array)->count < (handles) ? (array)->count : (handles)) * sizeof *(array)->at)

/* What a small allocation takes from the heap, with malloc()'s header and rounding. */
static inline size_t lod_heap_size(size_t size)
{
    return (size + 8 + 15) / 16 * 16;
}

/* `pointer` is the address of an array's `at`. It grows by at least its capacity >> `shift`. */
bool lod_array_grow(void *pointer, size_t *capacity, size_t needed, size_t element_size,
                    unsigned shift);
void lod_array_zero(void *elements, size_t *count, size_t wanted, size_t element_size,
                    lod_meter *meter);
void lod_array_shrink_to(void *pointer, size_t *capacity, size_t wanted, size_t element_size,
                         lod_meter *meter);
void lod_array_renew_at(void *pointer, size_t *capacity, size_t most, size_t element_size);

#endif
