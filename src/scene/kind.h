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
    float resting_level;
    uint32_t need;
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

/* The note that the scene keeps with each kind. */
typedef struct lod_census {
    size_t live_roots;
} lod_census;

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

/* Takes a reference to the kind. LOD_NIL if memory ran out. */
uint32_t lod_kind_intern(lod_pool *kinds, const lod_kind_parts *parts, lod_bytes *scratch);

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
