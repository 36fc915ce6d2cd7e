/* Arrays whose elements keep their handles, and whose gaps are used again. A free element's first
 * four bytes link it to the next, so whatever marks it as free must lie after them. All zero is an
 * empty one, and the array macros serve for its memory. */
#ifndef LOD_BASE_SLOTS_H
#define LOD_BASE_SLOTS_H

#include "base/array.h"
#include "base/table.h"

#include <string.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot be put in parentheses
#define LOD_SLOTS(type)         \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
        uint32_t next_free;     \
    }

/* The handle of an uninitialised element, or LOD_NIL if memory ran out. Elements may move. */
#define lod_slots_take(slots)                                                          \
    ((slots)->next_free != 0                                                           \
         ? lod_slots_unlink(&(slots)->next_free, &(slots)->at[(slots)->next_free - 1]) \
     : lod_array_reserve(slots, 1) ? (uint32_t)(slots)->count++                        \
                                   : LOD_NIL)

#define lod_slots_give(slots, handle) \
    lod_slots_link(&(slots)->next_free, &(slots)->at[handle], handle)

/* Links are handles plus one, so that zero ends the list. */
static inline uint32_t lod_slots_unlink(uint32_t *next_free, const void *element)
{
    uint32_t handle = *next_free - 1;
    memcpy(next_free, element, sizeof *next_free);
    return handle;
}

static inline void lod_slots_link(uint32_t *next_free, void *element, uint32_t handle)
{
    memcpy(element, next_free, sizeof *next_free);
    *next_free = handle + 1;
}

#endif
