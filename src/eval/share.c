#include "eval/share.h"

#include "base/text.h"
#include "eval/need.h"
#include "eval/sleep.h"

#define FIRST_WINDOW 0.002 /* on either side of the last cutoff */
#define WINDOW_GROWTH 3

enum {
    CLAIM_WORK = 20,
    NODE_WORK = 30,
    REQUEST_WORK = 20, /* for each level of the heap */
};

static bool comes_first(const lod_sharing *job, lod_request a, lod_request b)
{
    if (a.rank != b.rank) {
        return a.rank < b.rank;
    }
    const lod_claim *all = job->claims->all.at;
    return lod_text_compare(lod_scene_path(job->scene, all[a.claim].slot),
                            lod_scene_path(job->scene, all[b.claim].slot)) < 0;
}

static void sift_up(lod_sharing *job, size_t at, lod_request request)
{
    lod_request *heap = job->claims->requests.at;
    for (; at > 0 && comes_first(job, request, heap[(at - 1) / 2]); at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
        lod_step_charge(&job->step, REQUEST_WORK);
    }
    heap[at] = request;
}

static lod_request take_request(lod_sharing *job)
{
    lod_request *heap = job->claims->requests.at;
    lod_request first = heap[0];
    size_t count = --job->claims->requests.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && comes_first(job, heap[child + 1], heap[child]);
        heap[at] = heap[child];
        lod_step_charge(&job->step, REQUEST_WORK);
    }
    sift_up(job, at, heap[count]);
    return first;
}

/* Asks for a claim's next item, if it may have that. */
static void request_next(lod_sharing *job, uint32_t position)
{
    lod_claim *claim = &job->claims->all.at[position];
    float item = lod_next_item(claim);
    bool is_held = claim->held >= 0 && claim->held <= item;
    double edge =
        is_held || lod_is_within_limit(claim, item) ? lod_edge_of(&job->step, claim, item) : 0;
    if (edge == 0) {
        return;
    }
    if (!claim->is_measured) {
        claim->metric = lod_step_measure(&job->step, claim->rule, claim->slot);
        claim->is_measured = true;
    }
    lod_request request = {lod_rank_of(&job->step, claim, edge, is_held), position};
    if (lod_is_within_limit(claim, item) || request.rank < job->given->top_bias / job->step.bias) {
        if (lod_scratch_push(&job->claims->requests, request)) {
            sift_up(job, job->claims->requests.count - 1, request);
        } else {
            job->step.failed = true;
        }
    }
}

/* What a root shows once extra detail for its parent makes it active. */
static lod_selection first_selection(lod_sharing *job, const lod_claim *claim)
{
    if (claim->rule == NULL) {
        return claim->policy.resting;
    }
    uint32_t binding = lod_scene_binding_at(job->scene, claim->slot, claim->policy.choice);
    lod_decision prior = {claim->held,
                          .choice = claim->held >= 0 ? claim->policy.choice : LOD_NO_CHOICE};
    job->step.bias = job->base_bias;
    double metric = lod_step_measure(&job->step, claim->rule, claim->slot);
    job->step.bias = job->given->ceiling_bias;
    return lod_step_decide(&job->step, binding, metric, claim->policy, prior);
}

/* A change to what one root shows, in lod_shown()'s terms. */
typedef struct turn {
    uint32_t slot;
    lod_selection was, now;
} turn;

/* Kept apart from the recursion, whose frames must be small. */
__attribute__((noinline)) static turn turn_child(lod_sharing *job, uint32_t slot, bool is_shown,
                                                 bool applies)
{
    lod_claims *claims = job->claims;
    uint32_t position = lod_claims_find(claims, slot);
    job->has_woken_child |= position != LOD_NIL && !claims->all.at[position].is_awake;
    if (applies || position != LOD_NIL) {
        position = lod_claims_take(claims, &job->step, slot);
    }
    if (position != LOD_NIL) {
        claims->all.at[position].is_turned_by_parent = true;
    }
    lod_claim claim = position == LOD_NIL ? (lod_claim){.slot = slot, .has_old_base = true}
                                          : claims->all.at[position];
    claim = claim.has_old_base ? lod_sharing_load(job, claim) : claim;
    lod_selection was = claim.now;
    claim.now = is_shown ? first_selection(job, &claim) : LOD_INACTIVE;
    if (applies && position != LOD_NIL) {
        if (claim.has_old_limit) {
            lod_sharing_load_limit(job, &claim);
        }
        claims->all.at[position] = claim;
        request_next(job, position);
    }
    return (turn){slot, lod_shown(claim.policy, was), lod_shown(claim.policy, claim.now)};
}

/* What a change adds to the cost, with that of the descendants which it shows and hides. If it
 * `applies`, their claims are changed to match. */
static int64_t price_of(lod_sharing *job, turn change, bool applies)
{
    const lod_scene *scene = job->scene;
    const lod_record *root = lod_scene_root(scene, change.slot);
    int64_t price = (int64_t)lod_shown_cost(scene, root->state.kind, change.now) -
                    (int64_t)lod_shown_cost(scene, root->state.kind, change.was);
    for (uint32_t top = root->state.children == 0 ? LOD_NIL
                                                  : lod_scene_node(scene, root->node)->child;
         top != LOD_NIL; top = lod_scene_node(scene, top)->next) {
        for (uint32_t node = top; node != LOD_NIL && !job->step.failed;) {
            uint32_t slot = lod_scene_node(scene, node)->root;
            lod_step_charge(&job->step, NODE_WORK);
            if (slot != LOD_NIL) {
                uint16_t item = lod_scene_root(scene, slot)->state.item;
                bool is_shown = lod_shows(change.now, item);
                if (is_shown == lod_shows(change.was, item)) {
                    break;
                }
                price += price_of(job, turn_child(job, slot, is_shown, applies), applies);
            }
            node = lod_scene_walk(scene, top, node, slot == LOD_NIL);
        }
    }
    return price;
}

/* Gives a claim its next item if that fits in what is left. False if it does not. */
static bool grant(lod_sharing *job, uint32_t position, int64_t *left)
{
    lod_claim *claim = &job->claims->all.at[position];
    const lod_record *root = lod_scene_root(job->scene, claim->slot);
    turn change = {claim->slot, lod_shown(claim->policy, claim->now), lod_next_item(claim)};
    int64_t price = price_of(job, change, false);
    if (price > *left) {
        return false;
    }
    if (price != 0 || lod_scene_kind(job->scene, root->state.kind)->has_costs) {
        *left -= price;
        claim->now = change.now;
        claim->is_given = true;
        claim->extra_cost += price;
        if (root->state.children != 0) {
            price_of(job, change, true);
        }
        request_next(job, position);
    }
    return true;
}

typedef struct outcome {
    int64_t left;
    double cutoff;
    bool needs_lower, needs_higher; /* a sleeper on that side of the window could change it */
} outcome;

/* Pays for the sleepers' items first, and then takes the others' requests in order. That is right
 * if none is refused below the window, and too little is left above it for any sleeper. */
static outcome share(lod_sharing *job, int64_t leftover, lod_window window)
{
    lod_claims *claims = job->claims;
    outcome out = {leftover - claims->sleeping_cost, window.high};
    out.needs_lower = out.left < 0;
    claims->requests.count = 0;
    for (size_t at = 0; at < claims->awake.count && !out.needs_lower && !job->step.failed; at++) {
        lod_claim *claim = &claims->all.at[claims->awake.at[at]];
        lod_step_charge(&job->step, CLAIM_WORK);
        claim->now = claim->base;
        claim->extra_cost = 0;
        claim->is_given = false;
        request_next(job, claims->awake.at[at]);
    }
    double reached = 0; /* a child may rank below the parent that it had to wait for */
    while (claims->requests.count > 0 && !out.needs_lower && !job->step.failed) {
        lod_request request = take_request(job);
        reached = lod_max(reached, request.rank);
        out.needs_higher |= reached >= window.high && out.left >= claims->least_price;
        if (claims->all.at[request.claim].now != LOD_INACTIVE &&
            !grant(job, request.claim, &out.left)) {
            out.cutoff = lod_min(out.cutoff, reached);
            out.needs_lower = reached <= window.low && claims->sleeping_cost > 0;
        }
    }
    out.needs_higher |= !out.needs_lower && out.left >= claims->least_price;
    return out;
}

int64_t lod_share(lod_sharing *job, int64_t leftover)
{
    lod_claims *claims = job->claims;
    bool is_scene_still = !claims->is_listing && job->scene->edited_at <= job->given->seen;
    lod_sleep_advance(claims, &job->step, is_scene_still ? job->given->before->camera : NULL);
    /* A rank below 1 is within the camera's bias, so a sleeper may keep its item. */
    double middle = lod_min(claims->cutoff, 1);
    double below = FIRST_WINDOW;
    double above = FIRST_WINDOW;
    for (;;) {
        lod_window window = {below < 1 ? middle - below : -INFINITY,
                             above < 1 ? middle + above : INFINITY};
        lod_sleep_wake_within(claims, &job->step, window);
        job->has_woken_child = false;
        outcome out = share(job, leftover, window);
        if (job->step.failed || !(out.needs_lower || out.needs_higher || job->has_woken_child)) {
            claims->cutoff = out.cutoff;
            return leftover - out.left;
        }
        below *= out.needs_lower ? WINDOW_GROWTH : 1;
        above *= out.needs_higher ? WINDOW_GROWTH : 1;
    }
}
