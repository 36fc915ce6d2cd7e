/* A rule is a checked heuristic that owns its memory and is bound to its custom type, if any. */
#ifndef LOD_HEURISTIC_RULE_H
#define LOD_HEURISTIC_RULE_H

#include "heuristic/type.h"

#include <lod/custom.h>

enum {
    LOD_LONGEST_NAME = 4096, /* bytes in a path, or in the name of anything */
};

/* One block, with the arrays and texts after the struct; lod_free() it. */
typedef struct lod_rule {
    lod_heuristic heuristic;
    const lod_custom_type *custom;
    const void *state;
    lod_input input;
    float resting_level; /* infinitely far away, or at size 0 */
    float vanish_level;  /* at which it selects no item; 0 if it never does */
    size_t size;
} lod_rule;

/* True if it vanishes only out of view. That is one more level, past the last threshold's. No
 * distance puts such a rule at rest. */
static inline bool lod_rule_needs_view(const lod_rule *rule)
{
    return rule->heuristic.outside == LOD_OUTSIDE_NONE && !rule->heuristic.vanish;
}

/* As lod_level(), with that further level. Hysteresis never brings a metric that is out of view
 * down to where the test lies, nor one in view up to it. */
static inline float lod_rule_level(const lod_rule *rule, double metric)
{
    return lod_rule_needs_view(rule) && metric > LOD_MOST_ERROR * LOD_MOST_ERROR
               ? rule->vanish_level
               : lod_level(&rule->heuristic, metric);
}

/* `custom` is the type that the heuristic names, or NULL. LOD_BAD_REQUEST or LOD_UNAVAILABLE. */
lod_status lod_rule_create(const lod_heuristic *heuristic, const lod_custom_type *custom,
                           lod_rule **rule, lod_error *error);

/* Equal heuristics make equal rules, and hash alike. */
bool lod_heuristic_equal(const lod_heuristic *a, const lod_heuristic *b);
uint32_t lod_heuristic_hash(const lod_heuristic *heuristic);

#endif
