/* Which root is in each lane of a leaf.
 *
 * A view stores its selections by lane, and must know whose they were even after edits have
 * rearranged the leaf. So it shares this list with the leaf, and an edit copies the list before it
 * writes to one that is shared. References may be taken and dropped on any thread. */
#ifndef LOD_INDEX_LANE_ROOTS_H
#define LOD_INDEX_LANE_ROOTS_H

#include "base/slots.h"

#include <stdatomic.h>

enum {
    LOD_LANES = 16,
};

typedef struct lod_lane_roots {
    atomic_uint references;
    uint32_t numbered_at;      /* the low bits of the index's `packed_at` */
    uint32_t slots[LOD_LANES]; /* a lane that is vacated keeps its last */
} lod_lane_roots;

/* With one reference. `model` may be NULL. NULL if memory ran out. */
static inline lod_lane_roots *lod_lane_roots_create(const lod_lane_roots *model, uint64_t packed_at)
{
    lod_lane_roots *roots = lod_calloc(1, sizeof *roots);
    if (roots != NULL) {
        atomic_init(&roots->references, 1);
        roots->numbered_at = (uint32_t)packed_at;
        if (model != NULL) {
            memcpy(roots->slots, model->slots, sizeof roots->slots);
        }
    }
    return roots;
}

static inline lod_lane_roots *lod_lane_roots_retain(lod_lane_roots *roots)
{
    atomic_fetch_add_explicit(&roots->references, 1, memory_order_relaxed);
    return roots;
}

/* NULL is allowed. */
static inline void lod_lane_roots_release(lod_lane_roots *roots)
{
    if (roots != NULL &&
        atomic_fetch_sub_explicit(&roots->references, 1, memory_order_acq_rel) == 1) {
        lod_free(roots);
    }
}

static inline bool lod_lane_roots_are_shared(const lod_lane_roots *roots)
{
    return atomic_load_explicit(&roots->references, memory_order_acquire) > 1;
}

/* Every view that shares the list calls this after a packing, and the first call does the work. */
static inline void lod_lane_roots_renumber(lod_lane_roots *roots, const lod_renumbering *slots,
                                           uint64_t packed_at)
{
    for (size_t lane = 0; roots->numbered_at != (uint32_t)packed_at && lane < LOD_LANES; lane++) {
        roots->slots[lane] = lod_renumbered(slots, roots->slots[lane]);
    }
    roots->numbered_at = (uint32_t)packed_at;
}

#endif
