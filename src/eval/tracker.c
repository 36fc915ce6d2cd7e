#include "eval/tracker.h"

enum {
    NOTE_WORK = 50,
    COMPARE_WORK = 8,
    TELL_WORK = 50,
    FEW_ROOTS = 1024, /* room for these is always kept */
    LOOK_AHEAD = 8,
};

/* NULL if the view does not report it. */
static lod_tracked_root *find(const lod_tracker *tracker, uint32_t slot)
{
    uint32_t position = lod_table_get(&tracker->positions, slot);
    return position == LOD_NIL ? NULL : &tracker->roots.at[position];
}

static void mark_pending(lod_tracker *tracker, lod_step *step, lod_tracked_root *root)
{
    step->failed |= !root->is_pending && !lod_scratch_push(&tracker->pending, root->slot);
    root->is_pending = true;
}

static void drop(lod_tracker *tracker, lod_tracked_root *root)
{
    uint32_t position = (uint32_t)(root - tracker->roots.at);
    uint32_t last = (uint32_t)--tracker->roots.count;
    lod_table_remove(&tracker->positions, lod_hash_handle(root->slot), position);
    if (position != last) {
        *root = tracker->roots.at[last];
        lod_table_remove(&tracker->positions, lod_hash_handle(root->slot), last);
        lod_table_insert(&tracker->positions, lod_hash_handle(root->slot), position);
    }
}

static void add(lod_tracker *tracker, lod_step *step, uint32_t slot, lod_selection selection)
{
    if (!lod_table_reserve_metered(&tracker->positions, 1, &step->stepper->meter) ||
        !lod_array_reserve(&tracker->roots, 1)) {
        step->failed = true;
        return;
    }
    lod_table_insert(&tracker->positions, lod_hash_handle(slot), (uint32_t)tracker->roots.count);
    lod_tracked_root *root = &tracker->roots.at[tracker->roots.count++];
    *root = (lod_tracked_root){slot, .selection = selection, .is_new = true};
    mark_pending(tracker, step, root);
}

void lod_tracker_note(lod_tracker *tracker, lod_step *step, const lod_change *changes, size_t count)
{
    for (const lod_change *change = changes; change < changes + count && !step->failed; change++) {
        lod_step_spend(step, NOTE_WORK);
        lod_tracked_root *root = find(tracker, change->key.id);
        assert((root == NULL) == (change->was == LOD_INACTIVE));
        if (root == NULL) {
            add(tracker, step, change->key.id, change->now);
        } else if (change->now == LOD_INACTIVE) {
            drop(tracker, root);
        } else {
            root->selection = change->now;
        }
    }
}

lod_selection lod_tracker_new_selection(const lod_tracker *tracker, const lod_step *step,
                                        lod_key key)
{
    uint32_t slot = lod_scene_find_slot(step->scene, key);
    lod_meter_spend(&step->stepper->meter, 2 * (size_t)NOTE_WORK);
    const lod_tracked_root *root = slot == LOD_NIL ? NULL : find(tracker, slot);
    return root != NULL && root->is_new ? root->selection : LOD_INACTIVE;
}

static void describe(lod_definitions *definitions, lod_step *step, uint32_t slot)
{
    step->failed |=
        !lod_scratch_push(&step->stepper->descriptions.roots, lod_scene_key(step->scene, slot));
    lod_definitions_use(definitions, step, slot);
}

/* Roots take their turns by slot, which spreads a crowd's moves over the steps. */
static bool is_turn_of(const lod_tracker *tracker, const lod_view_options *options,
                       const lod_tracked_root *root)
{
    size_t count = options->move_every_count;
    if (count == 0) {
        return true;
    }
    size_t level = root->selection == LOD_ALL ? 0 : count - 1;
    if (root->selection >= 0 && root->selection < (float)level) {
        level = (size_t)root->selection;
    }
    return (tracker->step_count + root->slot) % options->move_every[level] == 0;
}

/* False if its move is held back. */
static bool tell(lod_tracker *tracker, lod_step *step, lod_tracked_root *root, bool is_idle)
{
    const lod_scene *scene = step->scene;
    lod_root_stamps now = lod_touches_get(&scene->touches, root->slot);
    lod_step_spend(step, TELL_WORK);
    if (root->is_new || now.registered != root->told.registered) {
        describe(&tracker->definitions, step, root->slot);
    } else if (is_idle || is_turn_of(tracker, step->after->options, root)) {
        lod_moved_root moved = {{.id = root->slot}, NULL};
        lod_prefetch(lod_scene_root(scene, root->slot));
        lod_scene_prefetch_position(scene, root->slot);
        step->failed |= !lod_scratch_push(&step->stepper->descriptions.moved, moved);
    } else {
        return false;
    }
    root->told = now;
    root->is_new = false;
    return true;
}

/* A pending slot may have been dropped since, or dropped and added again. */
static void tell_pending(lod_tracker *tracker, lod_step *step, bool is_idle)
{
    uint32_t *pending = tracker->pending.at;
    size_t held = 0;
    for (size_t at = 0; at < tracker->pending.count; at++) {
        lod_step_spend(step, NOTE_WORK);
        if (at + LOOK_AHEAD < tracker->pending.count) {
            lod_prefetch(lod_scene_root(step->scene, pending[at + LOOK_AHEAD]));
        }
        lod_tracked_root *root = find(tracker, pending[at]);
        if (root != NULL && root->is_pending) {
            root->is_pending = !tell(tracker, step, root, is_idle);
            pending[held] = root->slot;
            held += root->is_pending;
        }
    }
    tracker->pending.count = held;
}

static void compare(lod_tracker *tracker, lod_step *step, lod_tracked_root *root, bool is_idle)
{
    lod_root_stamps now = lod_touches_get(&step->scene->touches, root->slot);
    if ((now.registered != root->told.registered || now.moved != root->told.moved) &&
        !root->is_pending && !tell(tracker, step, root, is_idle)) {
        mark_pending(tracker, step, root);
    }
}

static void tell_touched(lod_tracker *tracker, lod_step *step, bool is_idle)
{
    const lod_touches *touches = &step->scene->touches;
    uint64_t since = tracker->touch_count;
    tracker->touch_count = touches->count;
    if (touches->count - since < tracker->roots.count && lod_touches_reach(touches, since)) {
        for (; since < touches->count; since++) {
            lod_step_spend(step, COMPARE_WORK);
            lod_tracked_root *root = find(tracker, touches->recent.at[since % LOD_RECENT_TOUCHES]);
            if (root != NULL) {
                compare(tracker, step, root, is_idle);
            }
        }
    } else if (since != touches->count) {
        for (size_t at = 0; at < tracker->roots.count; at++) {
            lod_step_spend(step, COMPARE_WORK);
            if (at + LOOK_AHEAD < tracker->roots.count) {
                uint32_t ahead = tracker->roots.at[at + LOOK_AHEAD].slot;
                lod_touches_prefetch(touches, ahead);
            }
            compare(tracker, step, &tracker->roots.at[at], is_idle);
        }
    }
}

static void give_back_room(lod_tracker *tracker, lod_meter *meter)
{
    size_t needed = tracker->roots.count + FEW_ROOTS;
    if (tracker->roots.capacity > 4 * needed) {
        lod_array_shrink(&tracker->roots, needed, meter);
        lod_table_trim(&tracker->positions, meter);
    }
    if (tracker->pending.capacity > 4 * needed) {
        lod_array_shrink(&tracker->pending, needed, meter);
    }
}

static lod_description_lists *begin_lists(lod_step *step)
{
    lod_description_lists *lists = &step->stepper->descriptions;
    lists->roots.count = lists->moved.count = lists->assets.count = lists->heuristics.count = 0;
    return lists;
}

static lod_descriptions descriptions_of(const lod_description_lists *lists)
{
    return (lod_descriptions){lists->roots.at,     lists->roots.count,     lists->moved.at,
                              lists->moved.count,  lists->assets.at,       lists->heuristics.at,
                              lists->assets.count, lists->heuristics.count};
}

lod_descriptions lod_tracker_finish(lod_tracker *tracker, lod_step *step, bool is_idle)
{
    lod_description_lists *lists = begin_lists(step);
    if (step->scene->defined_at > tracker->seen) {
        lod_definitions old = tracker->definitions;
        tracker->definitions = (lod_definitions){0};
        lod_definitions_renew(&old, &tracker->definitions, step, tracker->seen);
        lod_definitions_free(&old);
        tracker->seen = step->scene->defined_at;
    }
    tell_pending(tracker, step, is_idle);
    tell_touched(tracker, step, is_idle);
    /* Until now the moves have had slots for keys, while their roots were being fetched. */
    step->failed |= !lod_scratch_reserve(&lists->transforms, lists->moved.count);
    for (size_t at = 0; at < lists->moved.count && !step->failed; at++) {
        uint32_t slot = lists->moved.at[at].key.id;
        lod_step_spend(step, COMPARE_WORK);
        lists->transforms.at[at] = lod_scene_transform(step->scene, slot);
        lists->moved.at[at] =
            (lod_moved_root){lod_scene_key(step->scene, slot), &lists->transforms.at[at]};
    }
    tracker->step_count++;
    give_back_room(tracker, &step->stepper->meter);
    return descriptions_of(lists);
}

lod_descriptions lod_tracker_list(const lod_tracker *tracker, lod_step *step)
{
    const lod_description_lists *lists = begin_lists(step);
    /* Later steps take it that the newcomer has all that was ever listed. */
    lod_definitions listed = {0};
    lod_definitions_renew(&tracker->definitions, &listed, step, 0);
    for (size_t at = 0; at < tracker->roots.count && !step->failed; at++) {
        const lod_tracked_root *root = &tracker->roots.at[at];
        lod_step_spend(step, TELL_WORK);
        if (lod_scene_root(step->scene, root->slot)->state.kind != LOD_NIL) {
            lod_step_report(step, root->slot, root->selection, LOD_INACTIVE);
            describe(&listed, step, root->slot);
        }
    }
    lod_definitions_free(&listed);
    return descriptions_of(lists);
}

void lod_tracker_renumber(lod_tracker *tracker, const lod_renumbering *slots, lod_meter *meter)
{
    lod_table_wipe(&tracker->positions, meter);
    for (uint32_t at = 0; at < tracker->roots.count; at++) {
        uint32_t *slot = &tracker->roots.at[at].slot;
        *slot = lod_renumbered(slots, *slot);
        lod_table_insert(&tracker->positions, lod_hash_handle(*slot), at);
        lod_meter_spend(meter, NOTE_WORK);
    }
    for (size_t at = 0; at < tracker->pending.count; at++) {
        tracker->pending.at[at] = lod_renumbered(slots, tracker->pending.at[at]);
        lod_meter_spend(meter, COMPARE_WORK);
    }
}

void lod_tracker_free(lod_tracker *tracker, lod_meter *meter)
{
    lod_array_release(&tracker->roots, meter);
    lod_array_release(&tracker->pending, meter);
    lod_table_release(&tracker->positions, meter);
    lod_definitions_free(&tracker->definitions);
    *tracker = (lod_tracker){0};
}

size_t lod_tracker_memory(const lod_tracker *tracker)
{
    return lod_array_memory(&tracker->roots) + lod_array_memory(&tracker->pending) +
           lod_table_memory(&tracker->positions) + lod_array_memory(&tracker->definitions.listed) +
           lod_table_memory(&tracker->definitions.known);
}
