/* When each root was last registered again or moved, for views that describe what they report. Such
 * a view compares the stamps of the roots touched since its last step or, if those are more, of its
 * own. */
#ifndef LOD_SCENE_TOUCHES_H
#define LOD_SCENE_TOUCHES_H

#include "base/slots.h"

#include <assert.h>

enum {
    LOD_RECENT_TOUCHES = 8192,
};

/* The low bits of two stamps. They are only compared for equality. */
typedef struct lod_root_stamps {
    uint32_t registered, moved;
} lod_root_stamps;

/* All zero is an empty one. */
typedef struct lod_touches {
    LOD_ARRAY(lod_root_stamps) stamps; /* a column, by slot: an added root needs none */
    LOD_ARRAY(uint32_t) recent;        /* a ring of slots, which a small scene does without */
    uint64_t count;                    /* ever */
    uint64_t first_recent;             /* the ring has none from before this count */
} lod_touches;

/* Makes room to touch one of `slot_count` slots. False if memory ran out. */
static inline bool lod_touches_reserve(lod_touches *touches, uint32_t slot, size_t slot_count,
                                       lod_meter *meter)
{
    if (slot_count > LOD_RECENT_TOUCHES / 2 && touches->recent.capacity == 0) {
        touches->first_recent = touches->count;
        if (!lod_array_reserve(&touches->recent, LOD_RECENT_TOUCHES)) {
            return false;
        }
    }
    return lod_array_extend(&touches->stamps, (size_t)slot + 1, meter);
}

/* Returns the slot's stamps, for the caller to renew one. */
static inline lod_root_stamps *lod_touch(lod_touches *touches, uint32_t slot)
{
    assert(slot < touches->stamps.count);
    if (touches->recent.capacity > 0) {
        touches->recent.at[touches->count % LOD_RECENT_TOUCHES] = slot;
    }
    touches->count++;
    return &touches->stamps.at[slot];
}

static inline lod_root_stamps lod_touches_get(const lod_touches *touches, uint32_t slot)
{
    return slot < touches->stamps.count ? touches->stamps.at[slot] : (lod_root_stamps){0};
}

static inline void lod_touches_prefetch(const lod_touches *touches, uint32_t slot)
{
    lod_prefetch(slot < touches->stamps.count ? &touches->stamps.at[slot] : NULL);
}

/* True if the ring has every touch from this count on. */
static inline bool lod_touches_reach(const lod_touches *touches, uint64_t since)
{
    return touches->recent.capacity > 0 && since >= touches->first_recent &&
           touches->count - since <= LOD_RECENT_TOUCHES;
}

static inline void lod_touches_pack(lod_touches *touches, const lod_renumbering *slots,
                                    lod_meter *meter)
{
    lod_column_pack(&touches->stamps, slots, meter);
    touches->first_recent = touches->count;
}

static inline void lod_touches_free(lod_touches *touches, lod_meter *meter)
{
    lod_array_release(&touches->stamps, meter);
    lod_array_free(&touches->recent);
}

#endif
