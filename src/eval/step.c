#include "eval/step.h"

#include "eval/scratch.h"
#include "eval/tracker.h"

enum {
    LOOK_AHEAD = 16, /* changes whose keys are fetched early */
    EYE_WORK = 150,  /* for checking an eye and setting it up */
    KEYS_AT_ONCE = 2048,
    KEY_WORK = 10,
    MERGE_WORK = 60,
};

lod_stepper *lod_stepper_create(void)
{
    lod_stepper *stepper = lod_calloc(1, sizeof *stepper);
    if (stepper == NULL || (stepper->fast = lod_calloc(1, sizeof *stepper->fast)) == NULL) {
        lod_free(stepper);
        return NULL;
    }
    return stepper;
}

void lod_stepper_destroy(lod_stepper *stepper)
{
    if (stepper != NULL) {
        lod_stepper_trim(stepper, 0);
        lod_free(stepper->fast);
        lod_free(stepper);
    }
}

size_t lod_stepper_memory(const lod_stepper *stepper)
{
    const lod_description_lists *lists = &stepper->descriptions;
    return lod_array_memory(&lists->roots) + lod_array_memory(&lists->moved) +
           lod_array_memory(&lists->transforms) + lod_array_memory(&lists->assets) +
           lod_array_memory(&lists->heuristics) + lod_array_memory(&stepper->changes) +
           lod_array_memory(&stepper->frusta) + lod_table_memory(&stepper->merging) +
           lod_fast_scratch_memory(stepper->fast);
}

void lod_stepper_trim(lod_stepper *stepper, size_t most)
{
    lod_array_renew(&stepper->changes, most);
    lod_array_renew(&stepper->frusta, most);
    lod_table_renew(&stepper->merging, most);
    lod_array_renew(&stepper->descriptions.roots, most);
    lod_array_renew(&stepper->descriptions.moved, most);
    lod_array_renew(&stepper->descriptions.transforms, most);
    lod_array_renew(&stepper->descriptions.assets, most);
    lod_array_renew(&stepper->descriptions.heuristics, most);
    lod_fast_scratch_renew(stepper->fast, most);
}

void lod_step_begin(lod_step *step)
{
    lod_stepper *stepper = step->stepper;
    const lod_camera_copy *camera = step->after->camera;
    stepper->changes.count = stepper->finished = stepper->frusta.count = 0;
    if (!lod_array_reserve(&stepper->frusta, camera->eyes.count)) {
        step->failed = true;
        return;
    }
    for (size_t at = 0; at < camera->eyes.count; at++) {
        lod_frustum_init(&stepper->frusta.at[stepper->frusta.count++], &camera->eyes.at[at]);
        lod_meter_spend(&stepper->meter, EYE_WORK);
    }
}

/* Merges two changes of one key. They may be of one root in two passes, or of a removed root and
 * its successor in either order, so the order is read from the selections. */
static void combine(lod_change *kept, const lod_change *other)
{
    if (kept->now == other->was) {
        kept->now = other->now;
    } else {
        kept->was = other->was;
    }
}

static bool merge_equal_keys(const lod_step *step)
{
    lod_stepper *stepper = step->stepper;
    lod_change *changes = stepper->changes.at;
    if (!lod_table_reserve_metered(&stepper->merging, stepper->changes.count, &stepper->meter)) {
        return false;
    }
    uint32_t count = 0;
    for (size_t at = 0; at < stepper->changes.count; at++) {
        uint32_t hash = (uint32_t)lod_key_hash(changes[at].key);
        lod_search search = lod_table_search(&stepper->merging, hash);
        lod_meter_spend(&stepper->meter, MERGE_WORK + (size_t)changes[at].key.path_size / 8);
        uint32_t twin;
        do {
            twin = lod_search_next(&search);
        } while (twin != LOD_NIL && !lod_key_equal(changes[twin].key, changes[at].key));
        if (twin == LOD_NIL) {
            lod_table_insert(&stepper->merging, hash, count);
            changes[count++] = changes[at];
        } else {
            combine(&changes[twin], &changes[at]);
        }
    }
    lod_table_clear_metered(&stepper->merging, &stepper->meter);

    stepper->changes.count = 0;
    for (uint32_t at = 0; at < count; at++) {
        lod_meter_spend(&stepper->meter, 3);
        lod_change change = changes[at];
        /* A newcomer to a describing view may have been told of neither root with this key. */
        if (change.was == change.now) {
            change.was = change.now =
                step->tracker == NULL ? LOD_INACTIVE
                                      : lod_tracker_new_selection(step->tracker, step, change.key);
        }
        if (change.was != LOD_INACTIVE || change.now != LOD_INACTIVE) {
            changes[stepper->changes.count++] = change;
        }
    }
    return true;
}

static void find_keys(const lod_scene *scene, lod_change *changes, size_t count)
{
    /* A key is two cache misses from its slot, so each stage runs ahead of the next. */
    for (size_t at = 0; at < count + LOOK_AHEAD + LOOK_AHEAD; at++) {
        size_t second = at - LOOK_AHEAD;
        size_t third = second - LOOK_AHEAD;
        if (at < count) {
            lod_prefetch(lod_scene_root(scene, changes[at].key.id));
        }
        if (second < count) {
            lod_scene_prefetch_key(scene, changes[second].key.id);
        }
        if (third < count) {
            changes[third].key = lod_scene_key(scene, changes[third].key.id);
        }
    }
}

void lod_step_find_keys(lod_step *step)
{
    lod_stepper *stepper = step->stepper;
    while (stepper->finished < stepper->changes.count) {
        size_t count = stepper->changes.count - stepper->finished;
        count = count < KEYS_AT_ONCE ? count : KEYS_AT_ONCE;
        if (step->tracker != NULL) {
            lod_tracker_note(step->tracker, step, stepper->changes.at + stepper->finished, count);
        }
        find_keys(step->scene, stepper->changes.at + stepper->finished, count);
        stepper->finished += count;
        lod_meter_spend(&stepper->meter, count * KEY_WORK);
    }
}

void lod_step_finish(lod_step *step)
{
    lod_step_find_keys(step);
    step->failed |= step->reuses_keys && !merge_equal_keys(step);
    step->stepper->finished = step->stepper->changes.count;
}
