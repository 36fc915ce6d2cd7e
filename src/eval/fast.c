#include "eval/fast.h"

enum {
    PREFETCHED_CACHES = 16,
    CACHES_AT_ONCE = 64,
    CACHE_WORK = 20,
};

static void *fast_create(lod_evaluator evaluator)
{
    lod_fast *fast = lod_calloc(1, sizeof *fast);
    if (fast != NULL) {
        fast->kernels = lod_kernels_for(evaluator);
    }
    return fast;
}

static void fast_destroy(void *state, lod_meter *meter)
{
    lod_fast *fast = state;
    for (size_t at = 0; at < fast->caches.count; at++) {
        lod_leaf_cache_free(&fast->caches.at[at], meter);
    }
    lod_array_free(&fast->caches);
    lod_table_free(&fast->cache_of);
    lod_free(fast);
}

static size_t fast_memory(const void *state)
{
    const lod_fast *fast = state;
    size_t bytes =
        sizeof *fast + lod_array_memory(&fast->caches) + lod_table_memory(&fast->cache_of);
    for (size_t at = 0; at < fast->caches.count; at++) {
        bytes += lod_leaf_cache_memory(&fast->caches.at[at]);
    }
    return bytes;
}

static void begin_pass(lod_pass *pass, lod_fast *fast, lod_step *step)
{
    pass->fast = fast;
    pass->step = step;
    pass->scene = step->scene;
    pass->scratch = step->stepper->fast;
    pass->meter = &step->stepper->meter;
    pass->is_full = pass->scans_all = pass->deactivates_all = false;
}

static void prefetch_caches(const lod_fast *fast)
{
    size_t count = fast->caches.count < PREFETCHED_CACHES ? fast->caches.count : PREFETCHED_CACHES;
    for (const lod_leaf_cache *cache = fast->caches.at; count-- > 0; cache++) {
        lod_prefetch_bytes(cache, offsetof(lod_leaf_cache, spare_columns));
        lod_prefetch(cache->group_wakes.at);
        lod_prefetch(cache->wakes.at);
    }
}

static void fast_step(void *state, lod_step *step)
{
    lod_pass pass;
    prefetch_caches(state);
    begin_pass(&pass, state, step);
    if (!lod_fast_scratch_reset(pass.scratch, lod_scene_slot_count(step->scene), pass.meter)) {
        step->failed = true;
        return;
    }
    bool new_options = step->before == NULL || step->before->options != step->after->options;
    bool new_inputs =
        new_options || !lod_camera_copy_has_same_inputs(step->before->camera, step->after->camera);
    pass.is_full = new_options || lod_pass_must_be_full(&pass, new_inputs);
    if (pass.is_full || new_inputs || step->scene->index.trees_stamp > step->seen) {
        lod_pass_sync_trees(&pass);
    }
    if (pass.is_full && step->counts_cost) {
        lod_pass_count_resting_costs(&pass);
    }
    lod_pass_set_params(&pass);
    for (uint32_t at = 0; !step->failed && at < pass.fast->caches.count; at++) {
        lod_pass_find_near_leaves(&pass, &pass.fast->caches.at[at]);
        lod_pass_find_due(&pass, at);
        if (at % CACHES_AT_ONCE == CACHES_AT_ONCE - 1) {
            lod_step_spend(step, (size_t)CACHES_AT_ONCE * CACHE_WORK);
        }
    }
    if (!step->failed) {
        lod_pass_classify(&pass);
        lod_pass_revisit_affected(&pass);
        lod_pass_apply_kernel_changes(&pass);
        lod_pass_prune(&pass);
    }
    pass.fast->index = &step->scene->index;
    step->cost = pass.fast->cost;
    step->least_reach = pass.fast->least_reach;
}

static void fast_renumber(void *state, const lod_renumbering *slots, lod_meter *meter)
{
    lod_fast *fast = state;
    for (size_t at = 0; at < fast->caches.count; at++) {
        lod_leaf_cache_renumber(&fast->caches.at[at], slots, fast->index->packed_at, meter);
    }
}

static void save_all_selections(lod_pass *pass, const lod_fast *fast)
{
    for (size_t at = 0; at < fast->caches.count; at++) {
        const lod_leaf_cache *cache = &fast->caches.at[at];
        for (size_t position = 0; position < cache->leaves.count; position++) {
            lod_step_spend(pass->step, 5);
            lod_pass_save_selections(pass, &cache->leaves.at[position], UINT16_MAX);
        }
    }
}

static void fast_list(const void *state, lod_step *step)
{
    lod_pass pass;
    begin_pass(&pass, NULL, step);
    pass.is_full = pass.deactivates_all = true;
    if (!lod_fast_scratch_reset(pass.scratch, lod_scene_slot_count(step->scene), pass.meter)) {
        step->failed = true;
        return;
    }
    save_all_selections(&pass, state);
    lod_pass_revisit_affected(&pass);
}

/* True if a root and its ancestors are still in the lanes that they had at the last step. */
static bool are_lanes_unchanged(const lod_scene *scene, uint32_t slot, uint64_t seen)
{
    for (; slot != LOD_NIL; slot = lod_scene_root(scene, slot)->state.parent) {
        if (lod_scene_edited_since(scene, slot, seen)) {
            return false;
        }
        for (uint32_t binding = lod_scene_root(scene, slot)->bindings; binding != LOD_NIL;
             binding = lod_scene_binding(scene, binding)->next) {
            uint32_t place = lod_index_place(&scene->index, binding);
            const lod_leaf *leaf =
                place == LOD_NIL ? NULL : lod_index_leaf(&scene->index, place / LOD_LANES);
            if (leaf != NULL && lod_leaf_placed_since(leaf, seen) >> place % LOD_LANES & 1) {
                return false;
            }
        }
    }
    return true;
}

/* A selection that is held in a lane which the root has since left can be found only by searching.
 */
static void fast_begin_recall(const void *state, lod_step *step, uint32_t slot)
{
    lod_pass pass;
    begin_pass(&pass, NULL, step);
    step->failed |= !lod_fast_scratch_reset(pass.scratch, 0, pass.meter);
    pass.scratch->has_all_held = !are_lanes_unchanged(step->scene, slot, step->seen);
    if (pass.scratch->has_all_held) {
        save_all_selections(&pass, state);
    }
}

static lod_decision fast_recall(const void *state, lod_step *step, uint32_t slot)
{
    lod_pass pass;
    begin_pass(&pass, (lod_fast *)state, step); /* recalling only reads it */
    pass.is_full = pass.scratch->has_all_held;
    return lod_pass_recall(&pass, slot);
}

const lod_evaluator_ops lod_fast_ops = {
    fast_create,   fast_destroy, fast_memory,       fast_step,
    fast_renumber, fast_list,    fast_begin_recall, fast_recall,
};
