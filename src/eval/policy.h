/* The rules of selection that need no measuring. They give each root a policy: how it is decided,
 * and whether it is reported. Every evaluator uses them. */
#ifndef LOD_EVAL_POLICY_H
#define LOD_EVAL_POLICY_H

#include "eval/camera_copy.h"
#include "eval/overrides.h"

#include <math.h>

enum {
    LOD_NO_CHOICE = -1,
    LOD_CACHED_POLICIES = 64,
};

/* How an active root is decided. Inside the evaluators, a heuristic that vanishes selects one more
 * item past its last, so that selections still rise with the metric. lod_shown() and lod_reported()
 * turn that into LOD_NONE. */
typedef struct lod_policy {
    lod_selection resting; /* its selection; if a heuristic decides, the one far from every eye */
    float last;            /* the highest selection */
    int16_t choice;        /* the position of the heuristic that decides, or LOD_NO_CHOICE */
    uint8_t reason;
    bool is_left_out; /* whatever it selects */
    bool hides_last;  /* `sparse` leaves it out at `last` */
    bool vanishes;    /* `last` stands for no item */
} lod_policy;

/* A view's settings at one step, with the policies that they have given for recent kinds. */
typedef struct lod_policy_cache {
    const lod_scene *scene;
    const lod_view_options *options;
    const lod_camera_copy *camera;

    /* An override of "/" alone treats all roots of a kind alike, and so is part of each kind's
     * policy. `overrides` is NULL if the view has no other, before or after. */
    lod_inherited top;
    const lod_overrides *overrides;
    lod_meter *meter;

    uint64_t known; /* a bit for each of the below */
    uint32_t kinds[LOD_CACHED_POLICIES];
    lod_policy policies[LOD_CACHED_POLICIES];
    lod_policy unoverridden[LOD_CACHED_POLICIES];

    lod_override_cache override_cache; /* of the view's overrides */
} lod_policy_cache;

void lod_policy_cache_init(lod_policy_cache *cache, const lod_scene *scene,
                           const lod_view_options *options, const lod_camera_copy *camera,
                           const lod_overrides *overrides, lod_when when, lod_meter *meter);

/* Whether the heuristics in a tree could decide for the view. */
bool lod_can_use_tree(const lod_policy_cache *cache, const lod_tree *tree);

/* The view's own override at a node, if it comes before the scene's. Else `path_size` is 0. */
lod_inherited lod_view_override_at(lod_policy_cache *cache, uint32_t kind, uint32_t node);

void lod_policy_cache_fill(lod_policy_cache *cache, uint32_t kind);
lod_policy lod_overridden_policy(lod_policy_cache *cache, uint32_t kind, uint32_t node);

/* True if `top` decides every root that the scene does not override. */
static inline bool lod_is_forced(const lod_policy_cache *cache)
{
    return cache->top.path_size > 0 && cache->top.mode != LOD_OVERRIDE_NO_OVERRIDE;
}

/* For any root of a kind that none of `overrides` reaches. */
static inline lod_policy lod_kind_policy(lod_policy_cache *cache, uint32_t kind)
{
    size_t at = kind % LOD_CACHED_POLICIES;
    if (!(cache->known >> at & 1) || cache->kinds[at] != kind) {
        lod_policy_cache_fill(cache, kind);
    }
    return cache->policies[at];
}

static inline lod_policy lod_root_policy(lod_policy_cache *cache, uint32_t kind, uint32_t node)
{
    return cache->overrides == NULL ? lod_kind_policy(cache, kind)
                                    : lod_overridden_policy(cache, kind, node);
}

/* Clamps a level to the items, and rounds it as the view asks. It never decreases as the level
 * rises, which is what lets the fast evaluator keep selections in place of previous metrics. */
static inline lod_selection lod_select(const lod_view_options *options, float level, float last)
{
    float clamped = level > last ? last : level > 0 ? level : 0;
    if (!options->blend) {
        return (float)(uint32_t)(clamped + 0.5);
    }
    double steps = options->blend_steps;
    return steps == 0 ? clamped : (float)((double)(uint64_t)(clamped * steps + 0.5) / steps);
}

/* A vanishing heuristic's levels stop at the item before `last`, until its last band. */
static inline float lod_fit_level(float level, float vanish_level, float last)
{
    if (vanish_level <= last) {
        return level;
    }
    float fade = level - (vanish_level - 1);
    return (level < last - 1 ? level : last - 1) + (fade > 0 ? fade : 0);
}

static inline float lod_level_under(lod_policy policy, const lod_rule *rule, double metric)
{
    return lod_fit_level(lod_rule_level(rule, metric), rule->vanish_level, policy.last);
}

/* The items that a selection shows: an item that fades out blends into no other. */
static inline lod_selection lod_shown(lod_policy policy, lod_selection selection)
{
    if (!policy.vanishes || selection <= policy.last - 1) {
        return selection;
    }
    return selection == policy.last ? LOD_NONE : policy.last - 1;
}

/* This, lod_may_show_children() and lod_shown_cost() take what lod_shown() gives. */
static inline bool lod_shows(lod_selection selection, uint16_t item)
{
    return selection == LOD_ALL ||
           (selection > (float)item - 1 && selection < (float)item + 1 && selection >= 0);
}

/* False if a root with these `children` surely shows none of them. */
static inline bool lod_may_show_children(lod_selection selection, size_t item_count,
                                         uint8_t children)
{
    if (selection < 0) {
        return selection == LOD_ALL && children != 0;
    }
    size_t item = (size_t)selection;
    size_t next = item + (selection > (float)item);
    return (children & (lod_item_bit(item, item_count) | lod_item_bit(next, item_count))) != 0;
}

static inline lod_selection lod_reported(lod_policy policy, lod_selection selection)
{
    if (policy.is_left_out || (policy.hides_last && selection == policy.last)) {
        return LOD_INACTIVE;
    }
    return policy.vanishes && selection == policy.last ? LOD_NONE : selection;
}

static inline lod_selection lod_shown_at_rest(lod_policy policy)
{
    return lod_shown(policy, policy.resting);
}

/* What the shown items of a root of this kind cost together. */
uint64_t lod_shown_cost(const lod_scene *scene, uint32_t kind, lod_selection selection);

#endif
