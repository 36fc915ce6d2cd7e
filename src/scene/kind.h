/* A root's kind is all that decides it when it is far from every eye. A million roots usually have
 * a handful of kinds, so a view works out each kind's resting selection once, and keeps nothing for
 * the roots that show it. Kinds are interned as bytes, and so hold no pointers and no padding. */
#ifndef LOD_SCENE_KIND_H
#define LOD_SCENE_KIND_H

#include "base/pool.h"
#include "heuristic/rule.h"

#include <lod/scene.h>

enum {
    LOD_MAX_CHOICES = 256,
};

/* One of the root's heuristics. */
typedef struct lod_choice {
    float resting_level, vanish_level;
    uint32_t input;                  /* a lod_input */
    uint32_t has_negative_threshold; /* past which a higher bias gives less detail */
    uint32_t texts_at; /* its domain and then its signal's name, from the start of the kind */
    uint16_t domain_size, signal_size;
} lod_choice;

/* The scene's override in force at a root. */
typedef struct lod_inherited {
    float index;
    uint16_t path_size; /* 0 if there is none */
    uint16_t mode;
} lod_inherited;

typedef struct lod_kind {
    uint32_t item_count;
    int32_t default_index;
    lod_inherited override;
    uint32_t choice_count;
    uint16_t nested;
    uint16_t has_costs;
    lod_choice choices[]; /* then the costs, then the texts */
} lod_kind;

/* A kind's live roots are listed in groups, by where they have had children. */
typedef enum lod_group {
    LOD_CHILDLESS,
    LOD_CHILDREN_BEFORE_LAST_ITEM,
    LOD_CHILDREN_IN_LAST_ITEM,
    LOD_GROUPS,
} lod_group;

/* The note that the scene keeps with each kind. */
typedef struct lod_census {
    uint32_t count[LOD_GROUPS];
    uint32_t first[LOD_GROUPS]; /* a slot, where the count is above 0 */

    /* Of the versions in the history that have had this kind, before or after. */
    uint64_t edited_at;
    bool has_had_parents;
} lod_census;

/* The live roots in this group and the later ones. */
static inline size_t lod_census_count(const lod_census *census, lod_group from)
{
    size_t count = 0;
    for (lod_group group = from; group < LOD_GROUPS; group++) {
        count += census->count[group];
    }
    return count;
}

typedef LOD_ARRAY(char) lod_bytes;

typedef struct lod_kind_parts {
    size_t item_count;
    int32_t default_index;
    const uint64_t *costs;
    lod_inherited override;
    bool nested;
    const lod_rule *const *rules;
    size_t rule_count;
} lod_kind_parts;

/* Takes a reference to the kind. LOD_NIL if memory ran out. `guess` is a kind that it may well be,
 * or LOD_NIL. */
uint32_t lod_kind_intern(lod_pool *kinds, const lod_kind_parts *parts, uint32_t guess,
                         lod_bytes *scratch);

static inline const lod_kind *lod_kind_get(const lod_pool *kinds, uint32_t handle)
{
    return (const void *)lod_pool_text(kinds, handle).data;
}

static inline lod_census *lod_kind_census(const lod_pool *kinds, uint32_t handle)
{
    return lod_pool_note(kinds, handle);
}

/* NULL if it has none. */
static inline const uint64_t *lod_kind_costs(const lod_kind *kind)
{
    return kind->has_costs ? (const void *)(kind->choices + kind->choice_count) : NULL;
}

static inline lod_text lod_choice_domain(const lod_kind *kind, const lod_choice *choice)
{
    return (lod_text){(const char *)kind + choice->texts_at, choice->domain_size};
}

static inline lod_text lod_choice_signal(const lod_kind *kind, const lod_choice *choice)
{
    return (lod_text){(const char *)kind + choice->texts_at + choice->domain_size,
                      choice->signal_size};
}

#endif
