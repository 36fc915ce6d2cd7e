/* Runs the kernels on the leaves that are due. A change that they are certain of is applied, and
 * any other root that may have changed becomes a candidate for a revisit. */
#include "eval/fast.h"

enum {
    BATCH = 32,
    LOOK_AHEAD = 6, /* leaves that are fetched ahead of the kernel */
    LEAF_WORK = 30,
    CHANGE_WORK = 15,
};

static lod_passage time_passed(const lod_pass *pass, lod_leaf_cache *cache)
{
    switch ((lod_input)cache->input) {
    case LOD_INPUT_POSITION:
        return pass->position_passage;
    case LOD_INPUT_LENS:
        return pass->lens_passage;
    case LOD_INPUT_SIGNAL:
    case LOD_INPUT_UNKNOWN: /* has no tree */
        break;
    }
    double before = cache->signal;
    cache->signal = *lod_camera_copy_signal(
        pass->step->after->camera, lod_index_tree(&pass->scene->index, cache->tree)->signal);
    return (lod_passage){pass->step->resets_hysteresis ? INFINITY : fabs(cache->signal - before),
                         1};
}

static void find_due_in_group(lod_pass *pass, uint32_t at, uint32_t group, float now)
{
    lod_fast_scratch *scratch = pass->scratch;
    lod_leaf_cache *cache = &pass->fast->caches.at[at];
    uint32_t first = group * LOD_LANES;
    size_t left = cache->leaves.count - first;
    uint32_t lanes[2 * LOD_LANES];
    float *next = &cache->group_wakes.at[group];
    size_t count = pass->fast->kernels->find_due(
        cache->wakes.at + first, left < LOD_LANES ? left : LOD_LANES, now, lanes, next);
    cache->next_wake = *next < cache->next_wake ? *next : cache->next_wake;
    for (size_t found = 0; found < count; found++) {
        uint32_t position = first + lanes[found];
        lod_prefetch_bytes(&cache->leaves.at[position], sizeof(lod_leaf_state));
        lod_prefetch(&cache->early_wakes.at[position]);
        scratch->due.at[scratch->due.count++] = (lod_due_leaf){at, position};
    }
    lod_meter_spend(pass->meter, 10 + 3 * count);
}

void lod_pass_find_due(lod_pass *pass, uint32_t at)
{
    lod_fast_scratch *scratch = pass->scratch;
    lod_leaf_cache *cache = &pass->fast->caches.at[at];
    float now = lod_leaf_cache_advance(cache, time_passed(pass, cache));
    if (now < cache->next_wake) {
        return;
    }
    size_t groups = (cache->leaves.count + LOD_LANES - 1) / LOD_LANES;
    scratch->listed.count = 0;
    if (!lod_scratch_reserve(&scratch->listed, groups + LOD_LANES) ||
        !lod_scratch_reserve(&scratch->due, cache->leaves.count)) {
        pass->step->failed = true;
        return;
    }
    const uint32_t *due = scratch->listed.at;
    size_t count = pass->fast->kernels->find_due(cache->group_wakes.at, groups, now,
                                                 scratch->listed.at, &cache->next_wake);
    for (size_t found = 0; found < count; found++) {
        lod_prefetch_bytes(cache->wakes.at + (size_t)due[found] * LOD_LANES, sizeof(lod_column));
    }
    for (size_t found = 0; found < count; found++) {
        find_due_in_group(pass, at, due[found], now);
    }
    lod_meter_spend(pass->meter, groups / 8);
}

void lod_pass_find_near_eyes(lod_pass *pass, const lod_leaf_cache *cache, const lod_leaf *leaf)
{
    pass->fast->kernels->find_near_eyes(&pass->params, leaf, &cache->horizon,
                                        &pass->scratch->near_eyes);
    pass->scratch->near_eyes_of = leaf;
    lod_step_charge(pass->step, 10 + pass->params.eye_count / 2);
}

static lod_leaf_state *cached_at(const lod_fast *fast, lod_due_leaf at)
{
    return &fast->caches.at[at.cache].leaves.at[at.position];
}

/* A fetch from a page whose address the processor has not cached holds up all behind it, but for
 * other such fetches. So the first ones from each page come together. */
static void prefetch_pages(const lod_fast *fast, const lod_due_leaf *due, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        const lod_leaf_state *cached = cached_at(fast, due[at]);
        lod_prefetch(&cached->leaf->roots);
        if (cached->roots != NULL) {
            lod_prefetch_bytes(cached->roots, sizeof *cached->roots);
        }
        if (cached->has_column) {
            lod_prefetch_bytes(cached->selections.column, sizeof(lod_column));
        }
    }
}

static void prefetch_columns(const lod_fast *fast, lod_due_leaf due)
{
    const lod_leaf *leaf = cached_at(fast, due)->leaf;
    const char *end = (const char *)leaf->columns[fast->caches.at[due.cache].column_count];
    for (const char *line = (const char *)leaf->centre; line < end; line += LOD_LINE) {
        lod_prefetch(line);
    }
}

static void apply_change(lod_pass *pass, const lod_kernel_change *change)
{
    lod_step *step = pass->step;
    lod_leaf_state *cached = cached_at(pass->fast, change->at);
    lod_leaf_cache *cache = &pass->fast->caches.at[change->at.cache];
    lod_class class = cache->class;
    lod_policy policy = {
        .last = change->resting,
        .hides_last =
            step->after->options->sparse && cached->leaf->hidden_at_rest >> change->lane & 1,
        .vanishes = class.vanishes,
    };
    lod_selection was = pass->is_full ? LOD_INACTIVE : lod_reported(policy, change->was);
    if (pass->is_full && step->before != NULL) {
        was = lod_reported_at_rest(step->before,
                                   lod_scene_root(pass->scene, change->slot)->state.kind);
    }
    lod_step_spend(step, CHANGE_WORK);
    lod_step_report(step, change->slot, was, lod_reported(policy, change->now));
    if (change->now == change->resting && !class.by_parent) {
        lod_leaf_cache_release(cache, cached, (lod_lanes)(1U << change->lane));
    } else {
        step->failed |= !lod_leaf_cache_hold(cache, cached, change->lane, change->now);
    }
    if (step->counts_cost) {
        uint32_t kind = lod_scene_root(pass->scene, change->slot)->state.kind;
        pass->fast->cost += lod_shown_cost(pass->scene, kind, lod_shown(policy, change->now)) -
                            lod_shown_cost(pass->scene, kind, lod_shown(policy, change->was));
    }
}

static unsigned simple_lanes(const lod_pass *pass, const lod_leaf *leaf)
{
    return pass->step->after->overrides == NULL ? leaf->simple : 0;
}

/* The lanes whose kernel result needs no revisit: each is known to decide its root, and the root
 * has no children to update. */
static unsigned trusted_lanes(const lod_pass *pass, const lod_leaf_state *cached,
                              lod_lanes new_lanes)
{
    const lod_step *step = pass->step;
    if (lod_step_past(step) != NULL) {
        return 0;
    }
    if (step->before == NULL ||
        (pass->is_full && lod_is_forced(step->before) && pass->scene->edited_at <= step->seen)) {
        return simple_lanes(pass, cached->leaf); /* which nothing measured before */
    }
    unsigned known = cached->deciding & cached->leaf->childless;
    return (simple_lanes(pass, cached->leaf) | known) & ~(unsigned)new_lanes;
}

/* Where the kernel could not tell, a simple lane needs only the exact metric, and no revisit. */
static void measure_exactly(lod_pass *pass, const lod_leaf_state *cached, unsigned lanes,
                            lod_kernel_output *output)
{
    lod_step *step = pass->step;
    LOD_EACH_LANE (lane, lanes) {
        lod_prefetch(lod_scene_root(pass->scene, lod_leaf_root(cached->leaf, lane)));
        lod_scene_prefetch_position(pass->scene, lod_leaf_root(cached->leaf, lane));
        lod_prefetch(lod_scene_binding(pass->scene, cached->leaf->entry[lane]));
    }
    LOD_EACH_LANE (lane, lanes) {
        uint32_t slot = lod_leaf_root(cached->leaf, lane);
        uint32_t binding = cached->leaf->entry[lane];
        const lod_rule *rule = lod_scene_rule(pass->scene, binding);
        if (rule->resting_level < (float)rule->heuristic.threshold_count) {
            continue; /* apply_change() takes a root at rest to be past every threshold */
        }
        lod_policy policy =
            lod_kind_policy(step->after, lod_scene_root(pass->scene, slot)->state.kind);
        lod_selection was =
            cached->held >> lane & 1 ? lod_leaf_state_selection(cached, lane) : policy.resting;
        double metric = lod_step_measure(step, rule, slot);
        lod_selection now =
            lod_step_decide(step, binding, metric, policy, lod_decision_of(policy, was));
        output->was[lane] = was;
        output->now[lane] = now;
        output->resting[lane] = policy.resting;
        output->changed |= (lod_lanes)((unsigned)(now != was) << lane);
        output->uncertain &= (lod_lanes) ~(1U << lane);
    }
}

static void take_output(lod_pass *pass, lod_due_leaf due, const lod_kernel_output *output,
                        lod_lanes new_lanes)
{
    lod_fast_scratch *scratch = pass->scratch;
    lod_leaf_state *cached = cached_at(pass->fast, due);
    if (!lod_scratch_reserve(&scratch->kernel_changes, LOD_LANES) ||
        !lod_scratch_reserve(&scratch->candidates, LOD_LANES)) {
        pass->step->failed = true;
        return;
    }
    unsigned certain =
        output->changed & ~(unsigned)output->uncertain & trusted_lanes(pass, cached, new_lanes);
    unsigned candidates = (output->changed | output->uncertain) & ~certain;
    LOD_EACH_LANE (lane, certain) {
        lod_kernel_change change = {due,
                                    lod_leaf_root(cached->leaf, lane),
                                    lane,
                                    output->was[lane],
                                    output->now[lane],
                                    output->resting[lane]};
        if (pass->is_full) {
            lod_fast_scratch_mark_done(scratch, change.slot);
        }
        if (simple_lanes(pass, cached->leaf) >> lane & 1) {
            apply_change(pass, &change);
        } else {
            scratch->kernel_changes.at[scratch->kernel_changes.count++] = change;
            cached->ignored |= (lod_lanes)(1U << lane);
        }
    }
    LOD_EACH_LANE (lane, candidates) {
        scratch->candidates.at[scratch->candidates.count++] = lod_leaf_root(cached->leaf, lane);
    }
    /* Until a revisit finds that they decide their roots. */
    cached->ignored |= (lod_lanes)candidates;
}

static void classify(lod_pass *pass, lod_due_leaf due)
{
    lod_step *step = pass->step;
    lod_leaf_cache *cache = &pass->fast->caches.at[due.cache];
    lod_leaf_state *cached = &cache->leaves.at[due.position];
    const lod_leaf *leaf = cached->leaf;

    assert(leaf->tree == cache->tree);

    /* A lane that is new to the view may or may not keep its hysteresis: a revisit will tell. */
    lod_lanes new_lanes = pass->is_full ? UINT16_MAX : lod_leaf_placed_since(leaf, step->seen);
    cached->ignored |= lod_is_forced(step->after) ? leaf->simple : 0;
    lod_kernel_input input = {
        .leaf = leaf,
        .near_eyes = lod_pass_near_eyes(pass, cache, leaf),
        .selections = cached->selections,
        .has_column = cached->has_column,
        .class = cache->class,
        .signal = (float)cache->signal,
        .requested = leaf->live & lod_watched_lanes(cache, cached),
        .held = cached->held,
        .fresh = step->resets_hysteresis ? UINT16_MAX : new_lanes,
    };
    lod_kernel_output output;
    if (pass->params.out_of_float_range || fabs(cache->signal) > LOD_MAX_MAGNITUDE) {
        output = (lod_kernel_output){.uncertain = input.requested};
    } else {
        pass->fast->kernels->classify(&pass->params, &input, &output);
    }
    size_t eyes = input.near_eyes == NULL ? pass->params.eye_count : input.near_eyes->count;
    lod_step_charge(step,
                    LEAF_WORK + 4 * (size_t)cache->class.threshold_room + eyes * cache->eye_work);
    lod_leaf_cache_sleep(cache, due.position, output.slack);
    if (output.uncertain != 0 && input.near_eyes == NULL) {
        measure_exactly(pass, cached, output.uncertain & simple_lanes(pass, leaf) & ~new_lanes,
                        &output);
    }
    /* A leaf that keeps coming due may do so for inactive roots. Revisiting them once finds that
     * out, and they are ignored from then on. */
    if (cached->was_classified) {
        output.uncertain |= input.requested & (lod_lanes) ~(leaf->simple | cached->deciding);
    }
    cached->was_classified = true;
    if ((output.changed | output.uncertain) != 0) {
        take_output(pass, due, &output, new_lanes);
    }
}

void lod_pass_classify(lod_pass *pass)
{
    const lod_due_leaf *due = pass->scratch->due.at;
    size_t count = pass->scratch->due.count;
    for (size_t at = 0; at < count + LOOK_AHEAD && !pass->step->failed; at++) {
        if (at < count && at % BATCH == 0) {
            prefetch_pages(pass->fast, due + at, count - at < BATCH ? count - at : BATCH);
        }
        if (at < count) {
            prefetch_columns(pass->fast, due[at]);
        }
        if (at >= LOOK_AHEAD) {
            classify(pass, due[at - LOOK_AHEAD]);
        }
    }
}

void lod_pass_apply_kernel_changes(lod_pass *pass)
{
    for (size_t at = 0; at < pass->scratch->kernel_changes.count && !pass->step->failed; at++) {
        lod_meter_spend(pass->meter, 5);
        const lod_kernel_change *change = &pass->scratch->kernel_changes.at[at];
        if (!lod_fast_scratch_is_done(pass->scratch, change->slot)) {
            cached_at(pass->fast, change->at)->ignored &= (lod_lanes) ~(1U << change->lane);
            apply_change(pass, change);
        }
    }
}
