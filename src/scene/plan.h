/* An edit that has been checked, with all that it needs allocated. It holds a draft of each root
 * that it touches, directly or not. Views see none of it
 * until the commit swaps the drafts in. */
#ifndef LOD_SCENE_PLAN_H
#define LOD_SCENE_PLAN_H

#include "scene/scene.h"

typedef enum lod_action {
    LOD_REMOVE,
    LOD_ADD,
    LOD_REPLACE,
    LOD_ADJUST, /* to a change in its parent, its override or a named heuristic */
    LOD_LEAVE,  /* it turned out to be as it should */
} lod_action;

typedef struct lod_root_draft {
    lod_record next;
    uint32_t slot;
    uint32_t source; /* see lod_plan_source(); or LOD_NIL */
    lod_action action;
    /* Which of `next`'s handles the draft must release if it is not committed. */
    bool owns_kind, owns_bindings, owns_extras;
    bool takes_over; /* its new bindings are to have the old ones' entries in the index */
} lod_root_draft;

enum {
    LOD_NODE_WORK = 40, /* for passing one node of the tree of paths */
};

struct lod_plan {
    lod_scene *scene;
    const lod_edit *edit;                         /* only while preparing */
    LOD_ARRAY(lod_root_draft) drafts;             /* removals first */
    lod_table draft_of;                           /* by node: its latest */
    lod_placements placements;                    /* of replaced roots */
    LOD_ARRAY(uint32_t) names, assets, overrides; /* planned ones, with a reference each */

    /* The roots of the edit's updates. Of their lists, only the costs outlast lod_plan_root(). */
    LOD_ARRAY(lod_root) patched;

    lod_bytes meta;
    bool has_meta;
    bool changes_assets, redefines_assets; /* the second: any that there was */
    bool is_empty;
    bool ends_load; /* it has begun one for its own roots */
    size_t root_count, name_count, asset_count, override_count; /* as they will be */
    size_t memory_limit; /* the scene's, or what it already used if that is more */
    lod_bytes scratch;
};

/* The stages of preparing, in order. Each may leave the plan part made, fit only to discard. */
lod_status lod_plan_removals(lod_plan *plan, lod_error *error);
lod_status lod_plan_names(lod_plan *plan, lod_error *error);
lod_status lod_plan_assets(lod_plan *plan, lod_error *error);
lod_status lod_plan_overrides(lod_plan *plan, lod_error *error);
lod_status lod_plan_roots(lod_plan *plan, lod_error *error);
lod_status lod_plan_patches(lod_plan *plan, lod_error *error);
lod_status lod_plan_asset_users(lod_plan *plan, lod_error *error);
lod_status lod_plan_name_users(lod_plan *plan, lod_error *error);
lod_status lod_plan_hierarchy(lod_plan *plan, lod_error *error);
lod_status lod_plan_index(lod_plan *plan, lod_error *error);

/* The roots that an edit gives are numbered: first its `roots`, and then those that it updates. */
static inline bool lod_plan_is_patch(const lod_plan *plan, size_t source)
{
    return source >= plan->edit->root_count;
}

static inline const lod_root *lod_plan_source(const lod_plan *plan, size_t source)
{
    return lod_plan_is_patch(plan, source) ? &plan->patched.at[source - plan->edit->root_count]
                                           : &plan->edit->roots[source];
}

/* Puts an error at a key of that root, as in "update[2].items". */
lod_status lod_plan_blame(const lod_plan *plan, size_t source, const char *key, lod_error *error);

lod_status lod_plan_root(lod_plan *plan, size_t source, lod_error *error);

/* Gives a root new bindings, in `draft` or else in a new one. Those whose rule stays keep their
 * age, and so their hysteresis. */
lod_status lod_plan_rebind(lod_plan *plan, uint32_t slot, lod_root_draft *draft, lod_error *error);

/* May pause, and views may then look at the scene. They ignore drafts, and the roots, nodes and
 * index entries that are not yet live; but each of the scene's structures must be whole. */
static inline void lod_plan_spend(const lod_plan *plan, size_t work)
{
    lod_meter_spend(&plan->scene->meter, work);
}

/* Call before each piece of work that allocates, with its number; it looks only now and then. */
lod_status lod_plan_check_memory(const lod_plan *plan, size_t at, lod_error *error);

/* Makes room for more drafts. False if memory ran out. */
bool lod_plan_reserve(lod_plan *plan, size_t more);

/* Adds a draft that begins as a copy of the root. NULL if memory ran out. Earlier drafts may move.
 */
lod_root_draft *lod_plan_draft(lod_plan *plan, uint32_t slot, lod_action action);

static inline lod_root_draft *lod_plan_draft_at(const lod_plan *plan, uint32_t node)
{
    uint32_t draft = lod_table_get(&plan->draft_of, node);
    return draft == LOD_NIL ? NULL : &plan->drafts.at[draft];
}

/* The slot of the root that the edit leaves at a node, or LOD_NIL. */
static inline uint32_t lod_plan_root_at(const lod_plan *plan, uint32_t node)
{
    const lod_root_draft *draft = lod_plan_draft_at(plan, node);
    if (draft == NULL) {
        return plan->scene->paths.nodes.at[node].root;
    }
    return draft->action == LOD_REMOVE ? LOD_NIL : draft->slot;
}

#endif
