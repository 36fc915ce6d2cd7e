/* Which slots hold roots that have an owner, so that finding an owner's costs what the owned roots
 * number, and little for the rest. The owner itself is among a root's extras. */
#ifndef LOD_SCENE_OWNED_H
#define LOD_SCENE_OWNED_H

#include "base/slots.h"

/* All zero is an empty set. */
typedef struct lod_owned {
    LOD_ARRAY(uint64_t) words; /* a bit for each slot, as far as the last that was reserved */
    size_t count;
} lod_owned;

/* False if memory ran out. */
bool lod_owned_reserve(lod_owned *owned, uint32_t slot);

/* A slot must be reserved before it is set to true. */
void lod_owned_set(lod_owned *owned, uint32_t slot, bool is_owned);

static inline bool lod_owned_has(const lod_owned *owned, uint32_t slot)
{
    return slot / 64 < owned->words.count && owned->words.at[slot / 64] >> slot % 64 & 1;
}

/* The first of its slots at or after `from`, or LOD_NIL. */
uint32_t lod_owned_next(const lod_owned *owned, uint32_t from, lod_meter *meter);

void lod_owned_pack(lod_owned *owned, const lod_renumbering *slots, lod_meter *meter);

#endif
