#include "eval/affected.h"

enum {
    VERSION_WORK = 8,
    NODE_WORK = 30,
    KIND_WORK = 15,
};

static void find(lod_finder *finder, uint32_t slot)
{
    if (finder->only_counts) {
        finder->count++;
    } else {
        lod_pass_revisit(finder->pass, slot);
    }
}

static bool goes_on(const lod_finder *finder)
{
    return !lod_finder_found_too_many(finder) && !finder->pass->step->failed;
}

/* True if the view neither reports nor counts a root of this kind while it rests. Such a root may
 * come, change and go unnoticed: if it is near, its leaf's stamp brings it to the kernels. */
static bool is_unreported_at_rest(const lod_pass *pass, uint32_t kind)
{
    if (kind == LOD_NIL) {
        return true;
    }
    const lod_step *step = pass->step;
    const lod_kind *of = lod_scene_kind(pass->scene, kind);
    if (of->nested || (step->counts_cost && of->has_costs)) {
        return false;
    }
    /* Outside a full pass, the last step's settings give each kind the same policy as this
     * one's. */
    return step->is_trial ||
           (lod_reported_at_rest(step->after, kind) == LOD_INACTIVE &&
            (!pass->is_full || lod_reported_at_rest(step->before, kind) == LOD_INACTIVE));
}

static bool showed_children_at_rest(const lod_pass *pass, uint32_t kind, uint8_t children)
{
    return lod_may_show_children(lod_shown_at_rest(lod_kind_policy(pass->step->before, kind)),
                                 lod_scene_kind(pass->scene, kind)->item_count, children);
}

/* True if the view can pass over every `top_level_run` since its last step. */
static bool are_runs_unreported(const lod_pass *pass)
{
    LOD_EACH_KIND (kind, pass->scene) {
        const lod_census *census = lod_scene_census(pass->scene, kind);
        lod_step_spend(pass->step, KIND_WORK);
        if (census->edited_at > pass->step->seen && !lod_scene_kind(pass->scene, kind)->nested &&
            (!is_unreported_at_rest(pass, kind) ||
             (census->has_had_parents &&
              showed_children_at_rest(pass, kind, LOD_LAST_ITEM_BIT - 1)))) {
            return false;
        }
    }
    return true;
}

/* True if the view can ignore this edit. `*unreported_kind` caches the last kind that passed. */
static bool is_unreported_edit(const lod_pass *pass, const lod_root_version *version,
                               uint32_t *unreported_kind)
{
    uint32_t was = version->state.kind;
    uint32_t now = version->next_kind;
    if ((was != *unreported_kind && !is_unreported_at_rest(pass, was)) ||
        (now != *unreported_kind && !is_unreported_at_rest(pass, now))) {
        return false;
    }
    *unreported_kind = now == LOD_NIL ? was : now;
    return version->state.children == 0 ||
           (now == LOD_NIL && !showed_children_at_rest(pass, was, version->state.children));
}

void lod_find_edited(lod_finder *finder)
{
    const lod_pass *pass = finder->pass;
    const lod_scene *scene = pass->scene;
    if (pass->step->before == NULL || scene->edited_at <= pass->step->seen) {
        return;
    }
    size_t at = lod_scene_first_version_after(scene, pass->step->seen);
    size_t end = lod_scene_version_count(scene);
    bool kinds_decide = pass->step->after->overrides == NULL;
    bool skips_runs =
        kinds_decide && end - at > lod_scene_kind_count(scene) && are_runs_unreported(pass);
    uint32_t unreported_kind = LOD_NIL;
    while (at < end && goes_on(finder)) {
        const lod_root_version *version = lod_scene_version(scene, at);
        lod_step_spend(pass->step, VERSION_WORK);
        if (skips_runs && version->top_level_run > 0) {
            at += version->top_level_run;
            continue;
        }
        if (version->slot != LOD_NIL &&
            !(kinds_decide && is_unreported_edit(pass, version, &unreported_kind))) {
            find(finder, version->slot);
        }
        at += 1 + (size_t)version->descendants;
    }
}

void lod_find_overridden(lod_finder *finder, bool only_changed)
{
    const lod_pass *pass = finder->pass;
    const lod_overrides *overrides = pass->step->after->overrides;
    size_t cursor = 0;
    for (uint32_t top; overrides != NULL && goes_on(finder) &&
                       (top = lod_overrides_next_node(overrides, only_changed, pass->scene, &cursor,
                                                      pass->meter)) != LOD_NIL;) {
        for (uint32_t node = top; node != LOD_NIL && goes_on(finder);
             node = lod_scene_walk(pass->scene, top, node, true)) {
            uint32_t slot = lod_scene_node(pass->scene, node)->root;
            lod_step_spend(pass->step, NODE_WORK);
            if (slot != LOD_NIL) {
                find(finder, slot);
            }
        }
    }
}

/* The first group whose roots may show children at rest. `cache` may be NULL. */
static lod_group first_with_children(lod_policy_cache *cache, uint32_t kind)
{
    if (cache == NULL) {
        return LOD_GROUPS;
    }
    lod_selection shown = lod_shown_at_rest(lod_kind_policy(cache, kind));
    if (shown == LOD_NONE) {
        return LOD_GROUPS;
    }
    return shown == (float)lod_scene_kind(cache->scene, kind)->item_count - 1
               ? LOD_CHILDREN_IN_LAST_ITEM
               : LOD_CHILDREN_BEFORE_LAST_ITEM;
}

/* The groups of a top-level kind from this one on must be revisited. */
static lod_group first_affected(const lod_pass *pass, uint32_t kind)
{
    lod_policy_cache *before = pass->step->before;
    lod_policy_cache *after = pass->deactivates_all ? NULL : pass->step->after;
    if (!pass->step->is_trial &&
        lod_reported_at_rest(before, kind) != lod_reported_at_rest(after, kind)) {
        return LOD_CHILDLESS;
    }
    lod_group was = first_with_children(before, kind);
    lod_group now = first_with_children(after, kind);
    return was < now ? was : now;
}

void lod_find_resting(lod_finder *finder)
{
    const lod_scene *scene = finder->pass->scene;
    LOD_EACH_KIND (kind, scene) {
        if (!goes_on(finder)) {
            return;
        }
        lod_step_spend(finder->pass->step, KIND_WORK);
        const lod_census *census = lod_scene_census(scene, kind);
        lod_group from =
            lod_scene_kind(scene, kind)->nested ? LOD_GROUPS : first_affected(finder->pass, kind);
        if (finder->only_counts) {
            finder->count += lod_census_count(census, from);
            continue;
        }
        for (lod_group group = from; group < LOD_GROUPS; group++) {
            for (uint32_t slot = census->count[group] == 0 ? LOD_NIL : census->first[group];
                 slot != LOD_NIL && goes_on(finder); slot = lod_scene_next_peer(scene, slot)) {
                lod_step_spend(finder->pass->step, NODE_WORK);
                find(finder, slot);
            }
        }
    }
}

static void add_candidate(lod_pass *pass, uint32_t slot)
{
    pass->step->failed |= slot != LOD_NIL && !lod_scratch_push(&pass->scratch->candidates, slot);
}

/* Adds the roots directly inside one item of a parent, if the item has been shown or hidden. */
static void add_item_candidates(lod_pass *pass, const lod_visit *parent, uint32_t top)
{
    bool affected = false;
    for (uint32_t node = top; node != LOD_NIL;) {
        uint32_t slot = lod_scene_node(pass->scene, node)->root;
        lod_step_spend(pass->step, NODE_WORK);
        if (slot != LOD_NIL && !affected) {
            uint16_t item = lod_scene_root(pass->scene, slot)->state.item;
            bool was = lod_shows(parent->prior.shown, item);
            bool now = lod_shows(parent->now, item);
            affected = pass->is_full ? was || now : was != now;
            if (!affected) {
                return;
            }
        }
        add_candidate(pass, slot);
        node = lod_scene_walk(pass->scene, top, node, slot == LOD_NIL);
    }
}

/* A removed parent's descendants are no longer in the tree of paths, but follow it in the history.
 */
static void add_removed_candidates(lod_pass *pass, const lod_visit *parent)
{
    const lod_scene *scene = pass->scene;
    uint32_t at = lod_scene_root(scene, parent->slot)->history;
    const lod_root_version *removal = lod_scene_version(scene, at);
    if (removal->descendants == 0) {
        /* Its descendants may be counted under an ancestor that went with it. */
        add_candidate(pass, removal->state.parent);
        return;
    }
    /* If it was also edited earlier, its items or children may have differed at the last step. */
    bool edited_earlier = removal->older != LOD_NIL &&
                          lod_scene_version(scene, removal->older)->until > pass->step->seen;
    size_t item_count = lod_scene_kind(scene, removal->state.kind)->item_count;
    if (edited_earlier ||
        lod_may_show_children(parent->prior.shown, item_count, removal->state.children)) {
        for (size_t next = 1; next <= removal->descendants; next++) {
            lod_step_spend(pass->step, VERSION_WORK);
            add_candidate(pass, lod_scene_version(scene, at + next)->slot);
        }
    }
}

void lod_add_child_candidates(lod_pass *pass, const lod_visit *parent)
{
    const lod_record *root = lod_scene_root(pass->scene, parent->slot);
    if (root->state.kind != LOD_NIL) {
        for (uint32_t item = lod_scene_node(pass->scene, root->node)->child; item != LOD_NIL;
             item = lod_scene_node(pass->scene, item)->next) {
            add_item_candidates(pass, parent, item);
        }
    } else if (lod_scene_edited_since(pass->scene, parent->slot, pass->step->seen)) {
        add_removed_candidates(pass, parent);
    }
}
