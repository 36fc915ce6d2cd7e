/* A scene's rules. Equal heuristics, named or written in place, share one counted rule. A name has
 * a handle of its own for that, so that one number says both what a root uses and how it names it.
 */
#ifndef LOD_SCENE_RULES_H
#define LOD_SCENE_RULES_H

#include "base/pool.h"
#include "heuristic/rule.h"

#include <lod/scene.h>

typedef struct lod_rule_slot {
    union {
        uint32_t hash;
        uint32_t unnamed; /* with a name: the handle whose rule this shares, and holds */
    };
    uint32_t references;
    uint32_t domain; /* its handle in `domains` */
    uint32_t name;   /* the scene's handle for it, or LOD_NIL */
    lod_rule *rule;  /* NULL while the slot is free */
} lod_rule_slot;

/* The note of each domain. Rules that are only named or planned do not count. */
typedef struct lod_domain {
    size_t live_bindings;
    uint64_t bit; /* its lod_domain_bit() */
} lod_domain;

typedef struct lod_rules {
    LOD_SLOTS(lod_rule_slot) slots;
    lod_table table;
    lod_pool domains;
    size_t bytes;
    lod_meter *meter;
    LOD_ARRAY(const lod_custom_type *) custom_types;
} lod_rules;

void lod_rules_init(lod_rules *rules, lod_meter *meter);

/* Checks a heuristic, and takes a reference to its rule. */
lod_status lod_rules_intern(lod_rules *rules, const lod_heuristic *heuristic,
                            const lod_limits *limits, uint32_t *handle, lod_error *error);

/* A new handle for an unnamed rule, under a name. LOD_NIL if memory ran out. */
uint32_t lod_rules_name(lod_rules *rules, uint32_t unnamed, uint32_t name);

/* LOD_NIL is allowed. */
void lod_rules_release(lod_rules *rules, uint32_t handle);

void lod_rules_free(lod_rules *rules);
size_t lod_rules_memory(const lod_rules *rules);

/* As for a pool. */
bool lod_rules_are_oversized(const lod_rules *rules);
void lod_rules_trim(lod_rules *rules);

static inline void lod_rules_retain(lod_rules *rules, uint32_t handle)
{
    rules->slots.at[handle].references++;
}

static inline const lod_rule *lod_rules_get(const lod_rules *rules, uint32_t handle)
{
    return rules->slots.at[handle].rule;
}

/* LOD_NIL if it is written in place. */
static inline uint32_t lod_rules_name_of(const lod_rules *rules, uint32_t handle)
{
    return rules->slots.at[handle].name;
}

static inline lod_domain *lod_rules_domain(const lod_rules *rules, uint32_t handle)
{
    return lod_pool_note(&rules->domains, rules->slots.at[handle].domain);
}

#endif
