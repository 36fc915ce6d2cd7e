#include "eval/past.h"

#include "heuristic/level.h"

#include <float.h>

enum {
    COPY_WORK = 10,
    FIND_WORK = 150,
    LEVEL_WORK = 20,
};

static lod_status check(const lod_held *held, size_t *path_bytes, lod_meter *meter,
                        lod_error *error)
{
    for (size_t at = 0; at < held->count; at++) {
        lod_selection given = held->selections[at];
        if (!(given >= 0 && given <= FLT_MAX) && given != LOD_NONE && given != LOD_ALL) {
            lod_fail(error, LOD_BAD_REQUEST, "must be 0 or more, \"none\" or \"all\"");
            return lod_error_within(error, "lods[%zu]", at);
        }
        *path_bytes += held->roots[at].path == NULL ? 0 : held->roots[at].path_size;
        lod_meter_spend(meter, COPY_WORK);
    }
    return LOD_OK;
}

lod_status lod_past_add(lod_past **past, const lod_held *held, lod_meter *meter, lod_error *error)
{
    size_t path_bytes = 0;
    if (check(held, &path_bytes, meter, error) != LOD_OK) {
        return error->status;
    }
    lod_past *self = *past != NULL ? *past : lod_calloc(1, sizeof *self);
    if (self == NULL || held->count >= LOD_NIL - self->roots.count ||
        !lod_array_reserve(&self->roots, held->count) ||
        !lod_array_reserve(&self->paths, path_bytes + 1)) {
        if (*past == NULL) {
            lod_past_free(&self, meter);
        }
        return lod_fail_memory(error);
    }
    for (size_t at = 0; at < held->count; at++) {
        lod_key key = held->roots[at];
        lod_past_root root = {key.id, 0, held->selections[at], key.path != NULL};
        if (root.has_path) {
            root.path_size = key.path_size;
            memcpy(self->paths.at + self->paths.count, key.path, key.path_size);
            self->paths.count += key.path_size;
        }
        self->roots.at[self->roots.count++] = root;
        lod_meter_spend(meter, COPY_WORK + root.path_size / 8);
    }
    self->budget_state = held->budget_state;
    *past = self;
    return LOD_OK;
}

void lod_past_free(lod_past **past, lod_meter *meter)
{
    lod_past *self = *past;
    *past = NULL;
    if (self != NULL) {
        lod_array_release(&self->roots, meter);
        lod_array_release(&self->paths, meter);
        lod_array_release(&self->slots, meter);
        lod_table_release(&self->positions, meter);
        lod_free(self);
    }
}

size_t lod_past_memory(const lod_past *past)
{
    return past == NULL
               ? 0
               : sizeof *past + lod_array_memory(&past->roots) + lod_array_memory(&past->paths) +
                     lod_array_memory(&past->slots) + lod_table_memory(&past->positions);
}

void lod_past_find_roots(lod_past *past, lod_step *step)
{
    lod_meter *meter = &step->stepper->meter;
    step->past = past;
    past->slots.count = 0;
    lod_table_release(&past->positions, meter);
    if (!lod_array_reserve(&past->slots, past->roots.count) ||
        !lod_table_reserve_metered(&past->positions, past->roots.count, meter)) {
        step->failed = true;
        return;
    }
    const char *path = (const char *)past->paths.at;
    for (uint32_t at = 0; at < past->roots.count; at++) {
        const lod_past_root *root = &past->roots.at[at];
        lod_key key = root->has_path ? lod_key_of_path((lod_text){path, root->path_size})
                                     : lod_key_of_id(root->id);
        path += root->path_size;
        uint32_t slot = lod_scene_find_slot(step->scene, key);
        if (slot != LOD_NIL && lod_table_get(&past->positions, slot) == LOD_NIL) {
            lod_table_insert(&past->positions, lod_hash_handle(slot), at);
            const lod_record *record = lod_scene_root(step->scene, slot);
            lod_policy policy = lod_root_policy(step->after, record->state.kind, record->node);
            past->slots.at[past->slots.count] = slot;
            past->slots.count += root->selection != lod_reported(policy, policy.resting);
        }
        lod_meter_spend(meter, FIND_WORK + root->path_size / 8);
    }
}

lod_selection lod_past_reported(const lod_step *step, uint32_t slot)
{
    uint32_t position = lod_table_get(&step->past->positions, slot);
    return position == LOD_NIL ? LOD_INACTIVE : step->past->roots.at[position].selection;
}

/* What a root had selected, in the evaluators' terms. Options may have kept that from the client.
 */
static lod_selection recall(lod_step *step, uint32_t slot, lod_policy policy)
{
    lod_selection given = lod_past_reported(step, slot);
    if (given != LOD_INACTIVE) {
        return given == LOD_NONE && policy.vanishes ? policy.last : given;
    }
    if (!policy.hides_last && !policy.is_left_out) {
        return LOD_INACTIVE;
    }
    lod_root_state state = lod_scene_root(step->scene, slot)->state;
    if (state.parent != LOD_NIL) {
        const lod_record *parent = lod_scene_root(step->scene, state.parent);
        lod_policy above = lod_root_policy(step->after, parent->state.kind, parent->node);
        lod_step_spend(step, LEVEL_WORK);
        if (!lod_shows(lod_shown(above, recall(step, state.parent, above)), state.item)) {
            return LOD_INACTIVE;
        }
    }
    return policy.resting;
}

static lod_selection select_at(lod_step *step, const lod_rule *rule, lod_policy policy,
                               double metric)
{
    lod_step_spend(step, LEVEL_WORK + 2 * rule->heuristic.threshold_count);
    return lod_select(step->after->options, lod_level_under(policy, rule, metric), policy.last);
}

/* The metric between `fine` and `coarse` whose selection is `wanted`. If the heuristic never gives
 * that, as after an edit, it is one whose selection is next to it. */
static double find_metric(lod_step *step, const lod_rule *rule, lod_policy policy, double fine,
                          double coarse, lod_selection wanted)
{
    if (select_at(step, rule, policy, fine) >= wanted) {
        return fine;
    }
    if (select_at(step, rule, policy, coarse) <= wanted) {
        return coarse;
    }
    for (;;) {
        double middle = fine / 2 + coarse / 2;
        lod_selection found = select_at(step, rule, policy, middle);
        if (found == wanted) {
            return middle;
        }
        if (!(lod_min(fine, coarse) < middle && middle < lod_max(fine, coarse))) {
            return fine;
        }
        *(found < wanted ? &fine : &coarse) = middle;
    }
}

double lod_past_metric(lod_step *step, uint32_t slot, lod_policy policy)
{
    uint32_t binding = lod_scene_binding_at(step->scene, slot, policy.choice);
    const lod_rule *rule = lod_scene_rule(step->scene, binding);
    double metric = lod_step_measure(step, rule, slot);
    lod_selection was = recall(step, slot, policy);
    /* The index leaves out a heuristic that no camera can take from its resting level. */
    if (was < 0 || lod_index_place(&step->scene->index, binding) == LOD_NIL) {
        return metric;
    }
    double width = lod_direction(&rule->heuristic) * lod_step_width(step, rule, metric);
    double fine = lod_clamp(metric - width, -DBL_MAX, DBL_MAX);
    double coarse = lod_clamp(metric + width, -DBL_MAX, DBL_MAX);
    /* Nothing says what the rung selected beneath an item that the leftover paid for. A blend costs
     * both its items, so a whole one is the guess that leaves room for all that was shown. */
    if (step->least_relative > 0 && was == floorf(was)) {
        lod_selection whole = ceilf(select_at(step, rule, policy, fine));
        was = was < whole && whole <= select_at(step, rule, policy, coarse) ? whole : was;
    }
    return find_metric(step, rule, policy, fine, coarse, fminf(was, policy.resting));
}

lod_decision lod_past_decision(lod_step *step, uint32_t slot, lod_policy policy)
{
    const lod_rule *rule =
        lod_scene_rule(step->scene, lod_scene_binding_at(step->scene, slot, policy.choice));
    return lod_decision_of(policy,
                           select_at(step, rule, policy, lod_past_metric(step, slot, policy)));
}
