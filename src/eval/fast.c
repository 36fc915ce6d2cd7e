#include "eval/fast.h"

enum {
    LOOK_AHEAD = 12, /* leaves that are fetched while an earlier one is judged */
};

static void *fast_create(lod_evaluator evaluator)
{
    lod_fast *fast = calloc(1, sizeof *fast);
    if (fast != NULL) {
        fast->kernels = lod_kernels_for(evaluator);
    }
    return fast;
}

static void fast_destroy(void *state)
{
    lod_fast *fast = state;
    for (size_t at = 0; at < fast->lists.count; at++) {
        lod_watchlist_free(&fast->lists.at[at]);
    }
    lod_array_free(&fast->lists);
    lod_table_free(&fast->list_of);
    lod_blocks_free(&fast->blocks);
    free(fast);
}

static size_t fast_memory(const void *state)
{
    const lod_fast *fast = state;
    size_t bytes = sizeof *fast + lod_array_memory(&fast->lists) +
                   lod_table_memory(&fast->list_of) + lod_blocks_memory(&fast->blocks);
    for (size_t at = 0; at < fast->lists.count; at++) {
        bytes += lod_watchlist_memory(&fast->lists.at[at]);
    }
    return bytes;
}

static double time_passed(const lod_pass *pass, lod_watchlist *list)
{
    if (list->class.shape != LOD_SHAPE_SIGNAL) {
        return lod_shape_is_sized(list->class.shape) ? pass->size_time : pass->distance_time;
    }
    double before = list->signal;
    list->signal = *lod_shot_signal(pass->step->after->shot,
                                    lod_index_tree(&pass->scene->index, list->tree)->signal);
    return pass->step->afresh ? INFINITY : fabs(list->signal - before);
}

static void find_due(lod_pass *pass, uint32_t at)
{
    lod_fast_scratch *scratch = pass->scratch;
    lod_watchlist *list = &pass->fast->lists.at[at];
    float now = lod_watchlist_advance(list, time_passed(pass, list));
    if (now < list->next_wake) {
        return;
    }
    if (!lod_array_reserve(&scratch->positions, list->wakes.count + LOD_LANES) ||
        !lod_array_reserve(&scratch->due, list->wakes.count)) {
        pass->step->failed = true;
        return;
    }
    size_t count = pass->fast->kernels->find_due(list->wakes.at, list->wakes.count, now,
                                                 scratch->positions.at, &list->next_wake);
    for (size_t found = 0; found < count; found++) {
        uint32_t position = scratch->positions.at[found];
        __builtin_prefetch(&list->watches.at[position].block);
        scratch->due.at[scratch->due.count++] = (lod_appointment){at, position};
    }
}

static void prefetch_leaf(const lod_fast *fast, lod_appointment due)
{
    const lod_watchlist *list = &fast->lists.at[due.list];
    const lod_watch *watch = &list->watches.at[due.position];
    const char *end = (const char *)watch->leaf->columns[lod_class_columns(list->class)];
    for (const char *line = (const char *)&watch->leaf->origin; line < end; line += LOD_LINE) {
        __builtin_prefetch(line);
    }
    __builtin_prefetch(watch->block);
}

/* Takes the kernel's word for lanes that are a root's whole story. */
static void accept(lod_pass *pass, lod_watch *watch, const lod_answer *answer, lod_lanes lanes)
{
    lod_step *step = pass->step;
    const lod_leaf *leaf = watch->leaf;
    unsigned hidden_at_rest = step->after->options->sparse ? leaf->rests_at_end : 0;
    unsigned resting = 0;
    LOD_EACH_LANE (lane, lanes) {
        uint32_t slot = leaf->root[lane];
        lod_selection was = answer->was[lane];
        lod_selection now = answer->now[lane];
        lod_selection hidden = hidden_at_rest >> lane & 1 ? answer->resting[lane] : LOD_INACTIVE;
        lod_step_report(step, slot, was == hidden ? LOD_INACTIVE : was,
                        now == hidden ? LOD_INACTIVE : now);
        if (now == answer->resting[lane]) {
            resting |= 1U << lane;
        } else {
            step->failed |= !lod_watch_hold(watch, &pass->fast->blocks, lane, now);
        }
        if (step->counts_cost) {
            uint32_t kind = pass->scene->roots.at[slot].facts.kind;
            pass->fast->cost +=
                lod_shown_cost(pass->scene, kind, now) - lod_shown_cost(pass->scene, kind, was);
        }
    }
    lod_watch_release(watch, &pass->fast->blocks, (lod_lanes)resting);
}

static void judge(lod_pass *pass, lod_appointment due)
{
    lod_step *step = pass->step;
    lod_watchlist *list = &pass->fast->lists.at[due.list];
    lod_watch *watch = &list->watches.at[due.position];
    const lod_leaf *leaf = watch->leaf;

    /* A lane that is new to the view may start afresh or carry on; only a revisit can tell. */
    lod_lanes unfamiliar = pass->sweeping ? UINT16_MAX : lod_leaf_placed_since(leaf, step->seen);
    lod_question question = {
        .leaf = leaf,
        .horizon = &list->horizon,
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
    lod_watchlist_rest(list, due.position, answer.slack);

    unsigned trusted = step->after->overrides == NULL ? leaf->simple & ~(unsigned)unfamiliar : 0;
    if ((answer.changed & trusted) != 0) {
        accept(pass, watch, &answer, (lod_lanes)(answer.changed & trusted));
    }
    lod_lanes suspects = (lod_lanes)(answer.doubtful | (answer.changed & ~trusted));
    watch->muted |= suspects; /* until the revisit finds that they do decide */
    LOD_EACH_LANE (lane, suspects) {
        step->failed |= !lod_array_push(&pass->scratch->suspects, leaf->root[lane]);
    }
}

static void judge_due(lod_pass *pass)
{
    const lod_appointment *due = pass->scratch->due.at;
    size_t count = pass->scratch->due.count;
    for (size_t at = 0; at < count + LOOK_AHEAD; at++) {
        if (at < count) {
            prefetch_leaf(pass->fast, due[at]);
        }
        if (at >= LOOK_AHEAD) {
            judge(pass, due[at - LOOK_AHEAD]);
        }
    }
}

static void begin_pass(lod_pass *pass, lod_fast *fast, lod_step *step)
{
    pass->fast = fast;
    pass->step = step;
    pass->scene = step->scene;
    pass->scratch = step->stepper->fast;
    pass->sweeping = true;
}

static void fast_step(void *state, lod_step *step)
{
    lod_pass pass;
    begin_pass(&pass, state, step);
    if (!lod_fast_scratch_reset(pass.scratch, step->scene->roots.count)) {
        step->failed = true;
        return;
    }
    bool new_options = step->before == NULL || step->before->options != step->after->options;
    bool new_offer =
        new_options || !lod_shot_offers_the_same(step->before->shot, step->after->shot);
    pass.sweeping = new_options || (new_offer && lod_pass_changes_choices(&pass));
    if (new_offer || step->scene->index.roster_stamp > step->seen) {
        lod_pass_muster(&pass);
    }
    lod_pass_gaze(&pass);
    for (uint32_t at = 0; !step->failed && at < pass.fast->lists.count; at++) {
        lod_pass_survey(&pass, &pass.fast->lists.at[at]);
        find_due(&pass, at);
    }
    if (!step->failed) {
        judge_due(&pass);
        lod_pass_follow_up(&pass);
    }
    step->cost = pass.fast->cost;
}

/* With all that is held copied into visits, as in a sweep, recalling never looks at the state. */
static void fast_begin_recall(const void *state, lod_step *step)
{
    const lod_fast *fast = state;
    lod_pass pass;
    begin_pass(&pass, NULL, step);
    step->failed |= !lod_fast_scratch_reset(pass.scratch, 0);
    for (size_t at = 0; at < fast->lists.count; at++) {
        const lod_watchlist *list = &fast->lists.at[at];
        for (size_t position = 0; position < list->watches.count; position++) {
            lod_pass_lift(&pass, &list->watches.at[position], UINT16_MAX);
        }
    }
}

static lod_memory fast_recall(const void *state, lod_step *step, uint32_t slot)
{
    (void)state;
    lod_pass pass;
    begin_pass(&pass, NULL, step);
    return lod_pass_recall(&pass, slot);
}

const lod_evaluator_ops lod_fast_ops = {
    fast_create, fast_destroy, fast_memory, fast_step, fast_begin_recall, fast_recall,
};
