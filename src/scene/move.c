/* Moves roots, and the nested roots that they carry. */
#include "heuristic/range.h"
#include "heuristic/vector.h"
#include "scene/bindings.h"
#include "scene/plan.h"

enum {
    LOOK_AHEAD = 3, /* roots whose leaves are fetched early */
};

typedef struct mover {
    lod_scene *scene;
    const lod_move *move;
    LOD_ARRAY(uint32_t)
    slots; /* of the move's roots; each one's node is marked with its position */
    LOD_ARRAY(lod_placement) carried;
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
    lod_transform transform = job->scene->transforms.at[job->slots.at[at]];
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
    const lod_transform *from = &scene->transforms.at[job->slots.at[at]];
    lod_transform to = destination(job, at);
    lod_vec3 inverse[3];
    bool turns = job->move->transforms != NULL && lod_invert(from->axis, inverse);

    uint32_t top = scene->roots.at[job->slots.at[at]].node;
    for (uint32_t handle = scene->paths.nodes.at[top].child; handle != LOD_NIL;) {
        const lod_node *node = &scene->paths.nodes.at[handle];
        lod_meter_spend(&job->scene->meter, 120);
        if (node->root != LOD_NIL && node->draft == LOD_NIL) {
            lod_placement placement = {node->root, follow(scene->transforms.at[node->root], from,
                                                          turns ? inverse : NULL, &to)};
            if (lod_check_transform(&placement.transform, error)) {
                lod_fail(error, LOD_BAD_REQUEST, "would carry \"%s\" beyond the largest coordinate",
                         lod_quote(lod_node_path(node)).text);
                return lod_error_within(error, "roots[%zu]", at);
            }
            if (!lod_scratch_push(&job->carried, placement)) {
                return lod_fail_memory(error);
            }
        }
        handle = lod_paths_walk(&scene->paths, top, handle, node->draft == LOD_NIL);
    }
    return LOD_OK;
}

/* NULL for a root that does not exist. */
static uint32_t *mark_of(const mover *job, size_t at)
{
    uint32_t slot = job->slots.at[at];
    return slot == LOD_NIL ? NULL
                           : &job->scene->paths.nodes.at[job->scene->roots.at[slot].node].draft;
}

static bool is_last_entry(const mover *job, size_t at)
{
    const uint32_t *mark = mark_of(job, at);
    return mark != NULL && *mark == at;
}

static void place(lod_scene *scene, uint32_t slot, const lod_transform *transform,
                  const lod_listener *listener)
{
    scene->transforms.at[slot] = *transform;
    lod_bindings_move(scene, slot);
    lod_touch(&scene->touches, slot)->moved = (uint32_t)scene->index.now;
    scene->edited_at = scene->index.now;
    scene->moved_roots++;
    lod_meter_spend(&scene->meter, 60);
    if (listener != NULL && listener->owned_moved != NULL && lod_owned_has(&scene->owned, slot)) {
        listener->owned_moved(listener->context, lod_scene_key(scene, slot));
    } else if (listener != NULL && listener->changed != NULL) {
        listener->changed(listener->context, lod_scene_key(scene, slot));
    }
}

static void apply(const mover *job, const lod_listener *listener)
{
    lod_scene *scene = job->scene;
    scene->meter.scene_is_readable = false;
    lod_parking_end(scene);
    lod_index_begin(&scene->index);
    for (size_t at = 0; at < job->slots.count; at++) {
        lod_meter_spend(&scene->meter, 20);
        uint32_t ahead =
            at + LOOK_AHEAD < job->slots.count ? job->slots.at[at + LOOK_AHEAD] : LOD_NIL;
        LOD_EACH_BINDING (handle, scene,
                          ahead == LOD_NIL ? LOD_NIL : scene->roots.at[ahead].bindings) {
            if (!lod_parking_applies(scene, handle)) {
                lod_index_prefetch_move(&scene->index, handle);
            }
        }
        if (is_last_entry(job, at)) {
            lod_transform transform = destination(job, at);
            place(scene, job->slots.at[at], &transform, listener);
        } else if (job->slots.at[at] == LOD_NIL && listener != NULL && listener->missing != NULL) {
            listener->missing(listener->context, at);
        }
    }
    for (size_t at = 0; at < job->carried.count; at++) {
        place(scene, job->carried.at[at].slot, &job->carried.at[at].transform, listener);
    }
}

static void set_marks(const mover *job, bool on)
{
    for (size_t at = 0; at < job->slots.count; at++) {
        uint32_t *mark = mark_of(job, at);
        lod_meter_spend(&job->scene->meter, LOD_NODE_WORK);
        if (mark != NULL) {
            *mark = on ? (uint32_t)at : LOD_NIL;
        }
    }
}

static lod_status run(mover *job, const lod_listener *listener, lod_error *error)
{
    lod_scene *scene = job->scene;
    const lod_move *move = job->move;
    if (!lod_array_reserve(&job->slots, move->count)) {
        return lod_fail_memory(error);
    }
    for (size_t at = 0; at < move->count; at++) {
        job->slots.at[job->slots.count++] = lod_scene_find_slot(scene, move->roots[at]);
        lod_meter_spend(&scene->meter, 100 + (size_t)move->roots[at].path_size / 4);
    }

    set_marks(job, true);
    lod_status status = LOD_OK;
    for (size_t at = 0; status == LOD_OK && at < move->count; at++) {
        lod_meter_spend(&scene->meter, 20);
        if (is_last_entry(job, at) && scene->roots.at[job->slots.at[at]].state.children != 0) {
            status = carry_nested(job, at, error);
        }
    }
    if (status == LOD_OK) {
        apply(job, listener);
    }
    set_marks(job, false);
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
    lod_array_release(&job.carried, &scene->meter);
    lod_array_release(&job.slots, &scene->meter);
    scene->is_busy = false;
    return status;
}
