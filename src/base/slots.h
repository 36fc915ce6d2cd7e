/* Arrays whose elements keep their handles, and whose gaps are used again. A free element's first
 * four bytes link it to the next, so whatever marks it as free must lie after them. All zero is an
 * empty one, and lod_array_free() frees it. */
#ifndef LOD_BASE_SLOTS_H
#define LOD_BASE_SLOTS_H

#include "base/array.h"
#include "base/table.h"

#include <string.h>

typedef struct lod_gaps {
    uint32_t first; /* a handle plus one, as each link is, so that zero ends the list */
    uint32_t count;
} lod_gaps;

// NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot be put in parentheses
#define LOD_SLOTS(type)         \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
        lod_gaps gaps;          \
    }

/* The handle of an uninitialised element, or LOD_NIL if memory ran out. Elements may move. */
#define lod_slots_take(slots)                                                   \
    ((slots)->gaps.count > 0                                                    \
         ? lod_gaps_take(&(slots)->gaps, &(slots)->at[(slots)->gaps.first - 1]) \
     : lod_array_reserve(slots, 1) ? (uint32_t)(slots)->count++                 \
                                   : LOD_NIL)

#define lod_slots_give(slots, handle) lod_gaps_add(&(slots)->gaps, &(slots)->at[handle], handle)

#define lod_slots_used(slots) ((slots)->count - (slots)->gaps.count)

/* Of the elements in use. */
#define lod_slots_memory(slots) (lod_slots_used(slots) * sizeof *(slots)->at)

/* For each handle, the one that it has once the gaps are closed, or LOD_NIL for a gap. The order of
 * the elements is kept. */
typedef LOD_ARRAY(uint32_t) lod_renumbering;

/* Fills in an empty renumbering. False if memory ran out. */
#define lod_slots_renumber(slots, map, meter) \
    lod_gaps_renumber((slots)->gaps, (slots)->at, (slots)->count, sizeof *(slots)->at, map, meter)

/* Closes the gaps as `map` says, and gives back all spare room. */
#define lod_slots_pack(slots, map, meter) \
    ((slots)->gaps = (lod_gaps){0}, lod_array_pack(slots, map, meter))

/* The same for an array that lies beside the slots. */
#define lod_array_pack(array, map, meter)                                              \
    ((array)->count = lod_pack_elements((array)->at, sizeof *(array)->at, map, meter), \
     lod_array_shrink(array, (array)->count, meter))

/* And for a column, which may end before the slots do. */
#define lod_column_pack(array, map, meter) \
    lod_array_pack(array, (&(lod_renumbering){(map)->at, (array)->count}), meter)

/* Gives back the gaps at the end, and changes no handle. */
#define lod_slots_trim(slots, meter)                                                             \
    ((slots)->count =                                                                            \
         lod_gaps_trim(&(slots)->gaps, (slots)->at, (slots)->count, sizeof *(slots)->at, meter), \
     lod_array_shrink(slots, (slots)->count, meter))

bool lod_gaps_renumber(lod_gaps gaps, const void *elements, size_t count, size_t size,
                       lod_renumbering *map, lod_meter *meter);
size_t lod_pack_elements(void *elements, size_t size, const lod_renumbering *map, lod_meter *meter);
size_t lod_gaps_trim(lod_gaps *gaps, void *elements, size_t count, size_t size, lod_meter *meter);

/* LOD_NIL stays so. */
static inline uint32_t lod_renumbered(const lod_renumbering *map, uint32_t handle)
{
    return handle < map->count ? map->at[handle] : LOD_NIL;
}

static inline uint32_t lod_gaps_take(lod_gaps *gaps, const void *element)
{
    uint32_t handle = gaps->first - 1;
    memcpy(&gaps->first, element, sizeof gaps->first);
    gaps->count--;
    return handle;
}

static inline void lod_gaps_add(lod_gaps *gaps, void *element, uint32_t handle)
{
    memcpy(element, &gaps->first, sizeof gaps->first);
    *gaps = (lod_gaps){handle + 1, gaps->count + 1};
}

#endif
