/* The reference evaluator. It decides every root on every step, and keeps each one's previous
 * metric, just as a renderer does with OpenUSD. The fast evaluator is tested against it. */
#include "eval/past.h"

typedef struct scanned {
    double previous;
    lod_decision prior;
    uint32_t pass; /* that last decided it */
} scanned;

typedef struct scan {
    LOD_ARRAY(scanned) roots; /* by slot */
    uint32_t pass;
} scan;

static void *scan_create(lod_evaluator evaluator)
{
    (void)evaluator;
    return lod_calloc(1, sizeof(scan));
}

static void scan_destroy(void *state, lod_meter *meter)
{
    scan *self = state;
    lod_array_release(&self->roots, meter);
    lod_free(self);
}

static size_t scan_memory(const void *state)
{
    const scan *self = state;
    return sizeof *self + lod_array_memory(&self->roots);
}

static lod_selection by_heuristic(lod_step *step, uint32_t slot, lod_policy policy, scanned *root)
{
    uint32_t binding = lod_scene_binding_at(step->scene, slot, policy.choice);
    const lod_rule *rule = lod_scene_rule(step->scene, binding);
    double metric = lod_step_past(step) != NULL ? lod_past_metric(step, slot, policy)
                                                : lod_step_measure(step, rule, slot);
    if (lod_step_keeps_hysteresis(step, root->prior.choice, policy.choice, binding)) {
        metric = lod_hysteresis(metric, root->previous, lod_step_width(step, rule, metric));
    }
    root->previous = metric;
    return lod_select(step->after->options, lod_level_under(policy, rule, metric), policy.last);
}

/* Returns what the root shows. */
static lod_selection decide(scan *self, lod_step *step, uint32_t slot)
{
    scanned *root = &self->roots.at[slot];
    if (root->pass == self->pass) {
        return root->prior.shown;
    }
    const lod_record *record = lod_scene_root(step->scene, slot);
    lod_root_state state = record->state;
    lod_decision now = LOD_NO_DECISION;
    if (state.kind == LOD_NIL) {
        step->reuses_keys |= root->prior.reported != LOD_INACTIVE;
    } else if (state.parent == LOD_NIL || lod_shows(decide(self, step, state.parent), state.item)) {
        lod_policy policy = lod_root_policy(step->after, state.kind, record->node);
        now = lod_decision_of(policy, policy.choice == LOD_NO_CHOICE
                                          ? policy.resting
                                          : by_heuristic(step, slot, policy, root));
        step->cost += step->counts_cost ? lod_shown_cost(step->scene, state.kind, now.shown) : 0;
    }
    lod_step_report(step, slot, root->prior.reported, now.reported);
    root->prior = now;
    root->pass = self->pass;
    return now.shown;
}

static void scan_step(void *state, lod_step *step)
{
    scan *self = state;
    size_t count = lod_scene_slot_count(step->scene);
    if (!lod_array_reserve(&self->roots, count - self->roots.count)) {
        step->failed = true;
        return;
    }
    while (self->roots.count < count) {
        self->roots.at[self->roots.count++] = (scanned){0, LOD_NO_DECISION, self->pass};
        lod_step_spend(step, 10);
    }
    self->pass++;
    step->cost = 0;
    for (uint32_t slot = 0; slot < count && !step->failed; slot++) {
        lod_step_spend(step, 10);
        decide(self, step, slot);
    }
}

static void scan_renumber(void *state, const lod_renumbering *slots, lod_meter *meter)
{
    scan *self = state;
    lod_renumbering known = {slots->at, self->roots.count};
    lod_array_pack(&self->roots, &known, meter);
}

static void scan_list(const void *state, lod_step *step)
{
    const scan *self = state;
    for (uint32_t slot = 0; slot < self->roots.count && !step->failed; slot++) {
        lod_step_spend(step, 10);
        lod_step_report(step, slot, self->roots.at[slot].prior.reported, LOD_INACTIVE);
    }
}

static void scan_begin_recall(const void *state, lod_step *step, uint32_t slot)
{
    (void)state;
    (void)step;
    (void)slot;
}

static lod_decision scan_recall(const void *state, lod_step *step, uint32_t slot)
{
    const scan *self = state;
    (void)step;
    return slot < self->roots.count ? self->roots.at[slot].prior : LOD_NO_DECISION;
}

const lod_evaluator_ops lod_scan_ops = {
    scan_create,   scan_destroy, scan_memory,       scan_step,
    scan_renumber, scan_list,    scan_begin_recall, scan_recall,
};
