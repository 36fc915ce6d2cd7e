#include "eval/sleep.h"

#include "eval/need.h"
#include "heuristic/metric.h"

#define MARGIN 1e-5 /* far above the floats' rounding */
#define MOST_FACTOR 1e12

enum {
    BOUNDS_WORK = 30,
    LOOK_AHEAD = 8,
    GROUPS_AT_ONCE = 1024,
    CHECKS_AT_ONCE = 32, /* so that their cache misses overlap */

    /* A clock this many times a step's length is set back, before the margin outgrows a step. */
    REWIND_AT = 16384,
};

static bool is_in_range(double factor)
{
    return factor > 1 / MOST_FACTOR && factor < MOST_FACTOR;
}

static bool is_square_box(const lod_scene *scene, const lod_claim *claim)
{
    const lod_index *index = &scene->index;
    uint32_t place =
        lod_index_place(index, lod_scene_binding_at(scene, claim->slot, claim->policy.choice));
    const lod_leaf *leaf = place == LOD_NIL ? NULL : lod_index_leaf(index, place / LOD_LANES);
    return leaf != NULL && !(leaf->needs_exact >> place % LOD_LANES & 1) &&
           lod_index_tree(index, leaf->tree)->class.shape == LOD_SHAPE_BOX;
}

/* The most that a measured claim's rank for this edge can change as the eyes travel one unit. 0 if
 * that is not known. */
static double rate_of(const lod_step *step, const lod_claim *claim, double edge)
{
    const lod_heuristic *heuristic = &claim->rule->heuristic;
    if (heuristic->type == LOD_HEURISTIC_DISTANCE) {
        return lod_extent_is_empty(&heuristic->extent) || is_square_box(step->scene, claim)
                   ? 1 / (step->bias * edge)
                   : 0;
    }
    /* In view, a sphere's rank is in proportion to its distance. It leaves one eye's view only with
     * a change at the ceiling, which wakes it. */
    if (heuristic->type != LOD_HEURISTIC_SCREEN_SIZE || step->stepper->frusta.count > 1 ||
        (heuristic->projection == LOD_PROJECTED_EXTENT && step->after->options->cull) ||
        claim->limit < 0 || claim->limit >= claim->policy.resting || claim->metric == 0) {
        return 0;
    }
    lod_transform transform = lod_scene_transform(step->scene, claim->slot);
    lod_box box = lod_box_of(&heuristic->extent, &transform);
    double distance = lod_length(lod_sub(box.centre, step->stepper->frusta.at[0].eye.position));
    return is_in_range(distance) ? sqrt(edge / claim->metric) / distance : 0;
}

static void set_bounds(lod_claims *claims, lod_step *step, uint32_t position)
{
    const lod_claim *claim = &claims->all.at[position];
    lod_rank_bounds *bounds = &claims->bounds.at[position / 4];
    double most = rate_of(step, claim, claim->next_edge > 0 ? claim->next_edge : claim->held_edge);
    float rate = is_in_range(most) ? (float)(most * (1 + 1e-3)) : 0;
    double passed = rate * claims->clock;
    bounds->rate[position % 4] = rate;
    claims->has_unknown_rate |= rate == 0;
    if (claim->held_edge > 0) {
        double rank = lod_rank_of(step, claim, claim->held_edge, true);
        bounds->held[position % 4] = (float)(rank + MARGIN * (1 + rank + passed) - passed);
    }
    if (claim->next_edge > 0) {
        double rank = lod_rank_of(step, claim, claim->next_edge, false);
        bounds->next[position % 4] = (float)(rank - MARGIN * (1 + rank + passed) + passed);
    }
    lod_step_charge(step, BOUNDS_WORK);
}

static void prefetch_transform(const lod_claims *claims, const lod_step *step, uint32_t position)
{
    lod_scene_prefetch_position(step->scene, claims->all.at[position].slot);
}

static void measure_sleeper(lod_claims *claims, lod_step *step, uint32_t position)
{
    lod_claim *claim = &claims->all.at[position];
    claim->metric = lod_step_measure(step, claim->rule, claim->slot);
    set_bounds(claims, step, position);
}

/* The most that any eye has moved, or infinity if that says nothing about the metrics. */
static double travel_of(const lod_camera_copy *before, const lod_camera_copy *after,
                        bool *has_turned)
{
    if (before == NULL || before->eyes.count != after->eyes.count) {
        return INFINITY;
    }
    double travel = 0;
    for (size_t at = 0; at < after->eyes.count; at++) {
        const lod_eye *was = &before->eyes.at[at];
        const lod_eye *now = &after->eyes.at[at];
        double moved = lod_lens_equal(&was->lens, &now->lens)
                           ? lod_length(lod_sub(now->position, was->position))
                           : INFINITY;
        /* Far from the origin, a metric's own rounding counts. */
        travel = lod_max(travel, moved > 0 ? moved + lod_largest(was->position) * 0x1p-44 : 0);
        *has_turned |= was->rotation.x != now->rotation.x || was->rotation.y != now->rotation.y ||
                       was->rotation.z != now->rotation.z || was->rotation.w != now->rotation.w;
    }
    return travel;
}

void lod_sleep_advance(lod_claims *claims, lod_step *step, const lod_camera_copy *before)
{
    bool has_turned = false;
    double travel = travel_of(before, step->after->camera, &has_turned);
    bool all = (travel > 0 && claims->clock > travel * REWIND_AT) ||
               claims->clock + travel >= MOST_FACTOR || claims->bias != step->bias;
    claims->clock = all ? 0 : claims->clock + travel;
    claims->bias = step->bias;
    if (!all && !(claims->has_unknown_rate && (travel > 0 || has_turned))) {
        return;
    }
    claims->has_unknown_rate = false;
    for (uint32_t at = 0; at < claims->all.count && !step->failed; at++) {
        lod_step_charge(step, 2);
        if (at + LOOK_AHEAD < claims->all.count && (all || claims->has_unknown_rate)) {
            prefetch_transform(claims, step, at + LOOK_AHEAD);
        }
        if ((all || claims->bounds.at[at / 4].rate[at % 4] == 0) && !claims->all.at[at].is_awake) {
            measure_sleeper(claims, step, at);
        }
    }
}

typedef int32_t four_truths __attribute__((vector_size(16)));

static four_truths may_be_within(const lod_claims *claims, uint32_t group, lod_window window)
{
    const lod_rank_bounds *bounds = &claims->bounds.at[group];
    lod_four drift = bounds->rate * (float)claims->clock;
    return (bounds->held + drift > (float)window.low) | (bounds->next - drift < (float)window.high);
}

/* Measures those that may be within the window, and wakes those that are. */
static void check_sleepers(lod_claims *claims, lod_step *step, const uint32_t *positions,
                           size_t count, lod_window window)
{
    for (size_t at = 0; at < count; at++) {
        prefetch_transform(claims, step, positions[at]);
    }
    for (const uint32_t *at = positions; at < positions + count; at++) {
        measure_sleeper(claims, step, *at);
        if (may_be_within(claims, *at / 4, window)[*at % 4]) {
            lod_prefetch(lod_scene_root(step->scene, claims->all.at[*at].slot));
            lod_claims_wake(claims, *at);
            claims->all.at[*at].is_measured = true;
        }
    }
}

void lod_sleep_wake_within(lod_claims *claims, lod_step *step, lod_window window)
{
    uint32_t positions[CHECKS_AT_ONCE + 4];
    size_t count = 0;
    for (uint32_t first = 0; first < claims->bounds.count && !step->failed;
         first += GROUPS_AT_ONCE) {
        size_t left = claims->bounds.count - first;
        uint32_t end = first + (uint32_t)(left < GROUPS_AT_ONCE ? left : GROUPS_AT_ONCE);
        for (uint32_t group = first; group < end; group++) {
            four_truths due = may_be_within(claims, group, window);
            uint64_t halves[2];
            memcpy(halves, &due, sizeof halves);
            for (uint32_t lane = 0; (halves[0] | halves[1]) != 0 && lane < 4; lane++) {
                if (due[lane]) {
                    positions[count++] = group * 4 + lane;
                    lod_prefetch_bytes(&claims->all.at[group * 4 + lane], sizeof(lod_claim));
                }
            }
            if (count >= CHECKS_AT_ONCE) {
                check_sleepers(claims, step, positions, count, window);
                count = 0;
            }
        }
        lod_step_charge(step, end - first);
    }
    check_sleepers(claims, step, positions, count, window);
    if (window.high == INFINITY) {
        claims->least_price = INT64_MAX;
    }
}

static int64_t cost_of(const lod_step *step, const lod_claim *claim, lod_selection selection)
{
    uint32_t kind = lod_scene_root(step->scene, claim->slot)->state.kind;
    return (int64_t)lod_shown_cost(step->scene, kind, lod_shown(claim->policy, selection));
}

/* A sleeper's items may be paid for in any order, so none of them may give anything back. */
static bool only_adds_cost(const lod_step *step, const lod_claim *claim)
{
    int64_t cost = cost_of(step, claim, claim->base);
    for (int item = (int)ceilf(claim->base) - 1; (float)item >= claim->now; item--) {
        int64_t finer = cost_of(step, claim, (float)item);
        if (finer < cost) {
            return false;
        }
        cost = finer;
    }
    return true;
}

void lod_sleep_try(lod_claims *claims, lod_step *step, uint32_t position)
{
    lod_claim *claim = &claims->all.at[position];
    if (claim->is_turned_by_parent ||
        lod_scene_root(step->scene, claim->slot)->state.children != 0 ||
        !only_adds_cost(step, claim)) {
        return;
    }
    float next = lod_next_item(claim);
    claim->held_edge = claim->now < claim->base ? (float)lod_edge_of(step, claim, claim->now) : 0;
    claim->next_edge = lod_is_within_limit(claim, next) ? (float)lod_edge_of(step, claim, next) : 0;
    if (!is_in_range(claim->next_edge > 0 ? claim->next_edge : claim->held_edge)) {
        return;
    }
    if (claim->next_edge > 0) {
        int64_t price = cost_of(step, claim, next) - cost_of(step, claim, claim->now);
        claims->least_price = price < claims->least_price ? price : claims->least_price;
    }
    assert(claim->is_measured);
    set_bounds(claims, step, position);
    claims->sleeping_cost += claim->extra_cost;
    claim->is_awake = false;
}
