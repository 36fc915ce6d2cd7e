/* Moves roots, and the nested roots that they carry. */
#include "heuristic/range.h"
#include "heuristic/vector.h"
#include "scene/access.h"
#include "scene/bindings.h"

enum {
    LOOK_AHEAD = 4, /* roots between one stage of fetching and the next */
    MANY_ROOTS = 4096,
};

typedef struct mover {
    lod_scene *scene;
    const lod_move *move;
    LOD_ARRAY(uint32_t) slots; /* of the move's roots */
    lod_table last_entry;      /* of the move, by slot */
    lod_placements placements;
} mover;

static lod_status check_move(const lod_move *move, lod_meter *meter, lod_error *error)
{
    for (size_t at = 0; at < move->count; at++) {
        lod_meter_spend(meter, 20);
        if (move->transforms != NULL ? lod_check_transform(&move->transforms[at], error)
                                     : lod_check_point(move->positions[at], "", error)) {
            lod_error within = *error;
            lod_fail(error, within.status, "for roots[%zu], %s", at, within.cause);
            return lod_error_within(error, move->transforms != NULL ? "transforms" : "positions");
        }
    }
    return LOD_OK;
}

static lod_transform destination(const mover *job, size_t at)
{
    if (job->move->transforms != NULL) {
        return job->move->transforms[at];
    }
    lod_transform transform = lod_scene_transform(job->scene, job->slots.at[at]);
    transform.translation = job->move->positions[at];
    return transform;
}

/* `inverse` undoes the axes of `from`; without it, only the translation is followed. */
static lod_transform follow(lod_transform child, const lod_transform *from, const lod_vec3 *inverse,
                            const lod_transform *to)
{
    if (inverse == NULL) {
        child.translation = lod_add(child.translation, lod_sub(to->translation, from->translation));
        return child;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        child.axis[axis] = lod_combine(to->axis, lod_project(inverse, child.axis[axis]));
    }
    child.translation =
        lod_to_world(to, lod_project(inverse, lod_sub(child.translation, from->translation)));
    return child;
}

static lod_status carry_nested(mover *job, size_t at, lod_error *error)
{
    const lod_scene *scene = job->scene;
    lod_transform from = lod_scene_transform(scene, job->slots.at[at]);
    lod_transform to = destination(job, at);
    lod_vec3 inverse[3];
    bool turns = job->move->transforms != NULL && lod_invert(from.axis, inverse);

    uint32_t top = scene->roots.at[job->slots.at[at]].node;
    for (uint32_t node = scene->paths.nodes.at[top].child; node != LOD_NIL;) {
        uint32_t slot = scene->paths.nodes.at[node].root;
        bool moves_itself = slot != LOD_NIL && lod_table_get(&job->last_entry, slot) != LOD_NIL;
        lod_meter_spend(&job->scene->meter, 120);
        if (slot != LOD_NIL && !moves_itself) {
            lod_transform carried =
                follow(lod_scene_transform(scene, slot), &from, turns ? inverse : NULL, &to);
            if (lod_check_transform(&carried, error)) {
                lod_fail(error, LOD_BAD_REQUEST, "would carry \"%s\" beyond the largest coordinate",
                         lod_quote(lod_scene_path(scene, slot)).text);
                return lod_error_within(error, "roots[%zu]", at);
            }
            if (!lod_scene_plan_placement(job->scene, &job->placements, slot, &carried)) {
                return lod_fail_memory(error);
            }
        }
        node = lod_paths_walk(&scene->paths, top, node, !moves_itself);
    }
    return LOD_OK;
}

static bool is_last_entry(const mover *job, size_t at)
{
    return job->slots.at[at] != LOD_NIL && lod_table_get(&job->last_entry, job->slots.at[at]) == at;
}

static bool find_slots(mover *job)
{
    lod_scene *scene = job->scene;
    size_t count = job->move->count;
    if (!lod_array_reserve(&job->slots, count) || !lod_array_reserve(&job->placements, count) ||
        !lod_table_reserve_metered(&job->last_entry, count, &scene->meter)) {
        return false;
    }
    for (size_t at = 0; at < count; at++) {
        const lod_key *key = &job->move->roots[at];
        if (at % LOD_KEYS_AT_ONCE == 0) {
            lod_scene_prefetch_slots(scene, key, count - at);
        }
        job->slots.at[job->slots.count++] = lod_scene_find_slot(scene, *key);
        lod_meter_spend(&scene->meter, 60 + (size_t)key->path_size / 4);
    }
    for (size_t at = count; at-- > 0;) {
        uint32_t slot = job->slots.at[at];
        lod_meter_spend(&scene->meter, 20);
        if (slot != LOD_NIL && lod_table_get(&job->last_entry, slot) == LOD_NIL) {
            lod_table_insert(&job->last_entry, lod_hash_handle(slot), (uint32_t)at);
        }
    }
    return true;
}

/* Applying a move cannot fail, yet it makes the index grow. So a large one asks for that much
 * first, while the allocator may still refuse. */
static bool has_room(const mover *job)
{
    size_t count = job->placements.count;
    if (count < MANY_ROOTS) {
        return true;
    }
    void *room = lod_malloc(lod_index_growth_for_moves(&job->scene->index, count));
    bool was_given = room != NULL;
    lod_free(room);
    return was_given;
}

/* Does all that can fail. The move's own roots come first, and then those that they carry. */
static lod_status plan_placements(mover *job, lod_error *error)
{
    lod_scene *scene = job->scene;
    const uint32_t *slots = job->slots.at;
    size_t count = job->slots.count;
    for (size_t at = 0; at < count; at++) {
        lod_meter_spend(&scene->meter, 40);
        if (at + 2 * (size_t)LOOK_AHEAD < count && slots[at + 2 * (size_t)LOOK_AHEAD] != LOD_NIL) {
            lod_scene_prefetch_position(scene, slots[at + 2 * (size_t)LOOK_AHEAD]);
        }
        if (at + LOOK_AHEAD < count) {
            lod_scene_prefetch_axes(scene, slots[at + LOOK_AHEAD]);
        }
        if (is_last_entry(job, at)) {
            lod_transform transform = destination(job, at);
            if (!lod_scene_plan_placement(scene, &job->placements, slots[at], &transform)) {
                return lod_fail_memory(error);
            }
        }
    }
    for (size_t at = 0; at < count; at++) {
        lod_meter_spend(&scene->meter, 20);
        if (is_last_entry(job, at) && scene->roots.at[slots[at]].state.children != 0 &&
            carry_nested(job, at, error)) {
            return error->status;
        }
    }
    return has_room(job) ? LOD_OK : lod_fail_memory(error);
}

static void prefetch_stage(const lod_scene *scene, uint32_t slot, lod_fetch_stage stage)
{
    const lod_record *root = &scene->roots.at[slot];
    if (stage == LOD_FETCH_RECORD) {
        lod_prefetch_bytes(root, sizeof *root);
        lod_scene_prefetch_position(scene, slot);
        lod_touches_prefetch(&scene->touches, slot);
        return;
    }
    if (stage == LOD_FETCH_BINDING) {
        lod_scene_prefetch_axes(scene, slot);
        lod_scene_prefetch_key(scene, slot);
    }
    lod_bindings_prefetch(scene, root->bindings, stage);
}

static void place(lod_scene *scene, const lod_placement *placement, const lod_listener *listener)
{
    uint32_t slot = placement->slot;
    lod_placement_apply(&scene->transforms, placement);
    lod_bindings_move(scene, slot);
    lod_touch(&scene->touches, slot)->moved = (uint32_t)scene->index.now;
    scene->edited_at = scene->index.now;
    scene->moved_roots++;
    lod_meter_spend(&scene->meter, 80);
    if (listener->owned_moved != NULL && lod_owned_has(&scene->owned, slot)) {
        listener->owned_moved(listener->context, lod_scene_key(scene, slot));
    } else if (listener->changed != NULL) {
        listener->changed(listener->context, lod_scene_key(scene, slot));
    }
}

static void apply(const mover *job, const lod_listener *listener)
{
    lod_scene *scene = job->scene;
    scene->meter.scene_is_readable = false;
    lod_parking_end(scene);
    lod_index_begin(&scene->index);
    for (size_t at = 0; at < job->slots.count && listener->missing != NULL; at++) {
        lod_meter_spend(&scene->meter, job->slots.at[at] == LOD_NIL ? 20 : 1);
        if (job->slots.at[at] == LOD_NIL) {
            listener->missing(listener->context, at);
        }
    }
    const lod_placement *placements = job->placements.at;
    size_t count = job->placements.count;
    for (size_t at = 0; at < count; at++) {
        LOD_EACH_FETCH (stage, ahead, at, count) {
            prefetch_stage(scene, placements[ahead].slot, (lod_fetch_stage)stage);
        }
        place(scene, &placements[at], listener);
    }
}

static lod_status run(mover *job, const lod_listener *listener, lod_error *error)
{
    static const lod_listener no_listener;
    lod_status status = find_slots(job) ? plan_placements(job, error) : lod_fail_memory(error);
    if (status == LOD_OK) {
        apply(job, listener == NULL ? &no_listener : listener);
    }
    for (size_t at = 0; status != LOD_OK && at < job->placements.count; at++) {
        lod_placement_drop(&job->scene->transforms, &job->placements.at[at]);
        lod_meter_spend(&job->scene->meter, 50);
    }
    return status;
}

lod_status lod_scene_move(lod_scene *scene, const lod_move *move, const lod_listener *listener,
                          lod_error *error)
{
    if (scene->is_busy) {
        return lod_fail(error, LOD_CONFLICT, "another edit of the scene is under way");
    }
    scene->is_busy = true;
    lod_meter_start(&scene->meter, true);
    mover job = {scene, move};
    lod_status status = check_move(move, &scene->meter, error);
    if (status == LOD_OK) {
        status = run(&job, listener, error);
    }
    lod_array_release(&job.placements, &scene->meter);
    lod_table_release(&job.last_entry, &scene->meter);
    lod_array_release(&job.slots, &scene->meter);
    scene->is_busy = false;
    return status;
}
