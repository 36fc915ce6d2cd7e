/* Has the kernels judge the leaves that are due, and acts on what they are sure of. */
#include "eval/fast.h"

enum {
    LOOK_AHEAD = 8, /* leaves that are fetched while an earlier one is judged */
    LEAF_WORK = 30,
    CLAIM_WORK = 15,
};

static double time_passed(const lod_pass *pass, lod_watchlist *list)
{
    switch (list->input) {
    case LOD_INPUT_POSITION:
        return pass->distance_time;
    case LOD_INPUT_LENS:
        return pass->size_time;
    case LOD_INPUT_SIGNAL:
    case LOD_INPUT_UNKNOWN: /* has no tree */
        break;
    }
    double before = list->signal;
    list->signal = *lod_shot_signal(pass->step->after->shot,
                                    lod_index_tree(&pass->scene->index, list->tree)->signal);
    return pass->step->afresh ? INFINITY : fabs(list->signal - before);
}

void lod_pass_find_due(lod_pass *pass, uint32_t at)
{
    lod_fast_scratch *scratch = pass->scratch;
    lod_watchlist *list = &pass->fast->lists.at[at];
    float now = lod_watchlist_advance(list, time_passed(pass, list));
    if (now < list->next_wake) {
        return;
    }
    if (!lod_scratch_reserve(&scratch->positions, list->wakes.count + LOD_LANES) ||
        !lod_scratch_reserve(&scratch->due, list->wakes.count)) {
        pass->step->failed = true;
        return;
    }
    size_t count = pass->fast->kernels->find_due(list->wakes.at, list->wakes.count, now,
                                                 scratch->positions.at, &list->next_wake);
    for (size_t found = 0; found < count; found++) {
        uint32_t position = scratch->positions.at[found];
        lod_prefetch_bytes(&list->watches.at[position], sizeof(lod_watch));
        scratch->due.at[scratch->due.count++] = (lod_appointment){at, position};
    }
    lod_meter_spend(pass->meter, list->wakes.count / 8 + 3 * count);
}

void lod_pass_gather(lod_pass *pass, const lod_watchlist *list, const lod_leaf *leaf)
{
    pass->fast->kernels->gather(&pass->gaze, leaf, &list->horizon, &pass->scratch->audience);
    pass->scratch->audience_of = leaf;
    lod_step_charge(pass->step, 10 + pass->gaze.eye_count / 2);
}

static lod_watch *watch_at(const lod_fast *fast, lod_appointment at)
{
    return &fast->lists.at[at.list].watches.at[at.position];
}

static void prefetch_leaf(const lod_fast *fast, lod_appointment due)
{
    const lod_watch *watch = watch_at(fast, due);
    const char *end = (const char *)watch->leaf->columns[fast->lists.at[due.list].column_count];
    for (const char *line = (const char *)watch->leaf->root; line < end; line += LOD_LINE) {
        lod_prefetch(line);
    }
    lod_prefetch(watch->block);
}

static void accept(lod_pass *pass, const lod_claim *claim)
{
    lod_step *step = pass->step;
    lod_watch *watch = watch_at(pass->fast, claim->at);
    bool hides_rest = step->after->options->sparse && watch->leaf->rests_hidden >> claim->lane & 1;
    lod_selection hidden = hides_rest ? claim->resting : LOD_INACTIVE;
    lod_selection was = claim->was == hidden || step->before == NULL ? LOD_INACTIVE : claim->was;
    lod_step_spend(step, CLAIM_WORK);
    lod_step_report(step, claim->slot, was, claim->now == hidden ? LOD_INACTIVE : claim->now);
    if (claim->now == claim->resting) {
        lod_watch_release(watch, &pass->fast->blocks, (lod_lanes)(1U << claim->lane));
    } else {
        step->failed |= !lod_watch_hold(watch, &pass->fast->blocks, claim->lane, claim->now);
    }
    if (step->counts_cost) {
        uint32_t kind = lod_scene_root(pass->scene, claim->slot)->facts.kind;
        pass->fast->cost += lod_shown_cost(pass->scene, kind, claim->now) -
                            lod_shown_cost(pass->scene, kind, claim->was);
    }
}

/* The lanes for which a kernel's word is enough. */
static unsigned trusted_lanes(const lod_pass *pass, const lod_watch *watch, lod_lanes unfamiliar)
{
    unsigned simple = pass->step->after->overrides == NULL ? watch->leaf->simple : 0;
    unsigned known = watch->deciding & watch->leaf->childless;
    return pass->step->before == NULL ? simple : (simple | known) & ~(unsigned)unfamiliar;
}

static void take_answer(lod_pass *pass, lod_appointment due, const lod_answer *answer,
                        lod_lanes unfamiliar)
{
    lod_fast_scratch *scratch = pass->scratch;
    lod_watch *watch = watch_at(pass->fast, due);
    if (!lod_scratch_reserve(&scratch->claims, LOD_LANES) ||
        !lod_scratch_reserve(&scratch->suspects, LOD_LANES)) {
        pass->step->failed = true;
        return;
    }
    unsigned claimed =
        answer->changed & ~(unsigned)answer->doubtful & trusted_lanes(pass, watch, unfamiliar);
    unsigned suspects = (answer->changed | answer->doubtful) & ~claimed;
    LOD_EACH_LANE (lane, claimed) {
        lod_claim claim = {due,
                           watch->leaf->root[lane],
                           lane,
                           answer->was[lane],
                           answer->now[lane],
                           answer->resting[lane]};
        if (pass->sweeping) {
            lod_fast_scratch_mark_done(scratch, claim.slot);
        }
        if (pass->step->after->overrides == NULL && watch->leaf->simple >> lane & 1) {
            accept(pass, &claim);
        } else {
            scratch->claims.at[scratch->claims.count++] = claim;
            watch->muted |= (lod_lanes)(1U << lane);
        }
    }
    LOD_EACH_LANE (lane, suspects) {
        scratch->suspects.at[scratch->suspects.count++] = watch->leaf->root[lane];
    }
    watch->muted |= (lod_lanes)suspects; /* until the revisit finds that they do decide */
}

static void judge(lod_pass *pass, lod_appointment due)
{
    lod_step *step = pass->step;
    lod_watchlist *list = &pass->fast->lists.at[due.list];
    lod_watch *watch = &list->watches.at[due.position];
    const lod_leaf *leaf = watch->leaf;

    assert(leaf == lod_index_leaf(&pass->scene->index, watch->handle) && leaf->tree == list->tree);

    /* A lane that is new to the view may start afresh or carry on; only a revisit can tell. */
    lod_lanes unfamiliar = pass->sweeping ? UINT16_MAX : lod_leaf_placed_since(leaf, step->seen);
    lod_question question = {
        .leaf = leaf,
        .audience = lod_pass_audience(pass, list, leaf),
        .selections = watch->block == NULL ? NULL : watch->block->selections,
        .class = list->class,
        .signal = (float)list->signal,
        .asked = leaf->live & (lod_lanes)~watch->muted,
        .held = watch->held,
        .fresh = step->afresh ? UINT16_MAX : unfamiliar,
    };
    lod_answer answer;
    if (pass->gaze.wild || fabs(list->signal) > LOD_TAME) {
        answer = (lod_answer){.doubtful = question.asked};
    } else {
        pass->fast->kernels->judge(&pass->gaze, &question, &answer);
    }
    size_t eyes = question.audience == NULL ? pass->gaze.eye_count : question.audience->count;
    lod_step_charge(step, LEAF_WORK + 4 * (size_t)list->class.rungs + eyes * list->eye_work);
    lod_watchlist_rest(list, due.position, answer.slack);
    /* A leaf that keeps waking may be doing so for roots that are inactive. Asking once mutes them.
     */
    if (watch->was_judged) {
        answer.doubtful |= question.asked & (lod_lanes) ~(leaf->simple | watch->deciding);
    }
    watch->was_judged = true;
    if ((answer.changed | answer.doubtful) != 0) {
        take_answer(pass, due, &answer, unfamiliar);
    }
}

void lod_pass_judge(lod_pass *pass)
{
    const lod_appointment *due = pass->scratch->due.at;
    size_t count = pass->scratch->due.count;
    for (size_t at = 0; at < count + LOOK_AHEAD && !pass->step->failed; at++) {
        if (at < count) {
            prefetch_leaf(pass->fast, due[at]);
        }
        if (at >= LOOK_AHEAD) {
            judge(pass, due[at - LOOK_AHEAD]);
        }
    }
}

void lod_pass_accept_claims(lod_pass *pass)
{
    for (size_t at = 0; at < pass->scratch->claims.count && !pass->step->failed; at++) {
        lod_meter_spend(pass->meter, 5);
        const lod_claim *claim = &pass->scratch->claims.at[at];
        if (!lod_fast_scratch_is_done(pass->scratch, claim->slot)) {
            watch_at(pass->fast, claim->at)->muted &= (lod_lanes) ~(1U << claim->lane);
            accept(pass, claim);
        }
    }
}
