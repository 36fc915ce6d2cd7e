#include "scene/bindings.h"

#include <limits.h>

/* The work for one binding. */
enum {
    CREATE_WORK = 40,
    INSERT_WORK = 500,
    PUBLISH_WORK = 60,
    TAKEOVER_WORK = 100,
    MOVE_WORK = 500,
    DESTROY_WORK = 400,
};

bool lod_bindings_create(lod_scene *scene, const lod_model *models, size_t count, uint32_t *list)
{
    *list = LOD_NIL;
    lod_meter_spend(&scene->meter, count * CREATE_WORK);
    if (!lod_array_reserve(&scene->bindings, count)) {
        return false;
    }
    while (count-- > 0) {
        lod_model model = models[count];
        uint32_t handle = lod_slots_take(&scene->bindings);
        scene->bindings.at[handle] = (lod_binding){*list, model.rule & INT32_MAX, false};
        *list = handle;
        lod_rules_retain(&scene->rules, model.rule);
        if (model.birth == lod_scene_birth(scene, handle)) {
            continue;
        }
        if (!lod_array_extend(&scene->births, (size_t)handle + 1, &scene->meter)) {
            lod_bindings_destroy(scene, *list);
            *list = LOD_NIL;
            return false;
        }
        scene->births.at[handle] = model.birth;
    }
    return true;
}

void lod_bindings_destroy(lod_scene *scene, uint32_t list)
{
    while (list != LOD_NIL) {
        lod_binding *binding = &scene->bindings.at[list];
        uint32_t next = binding->next;
        lod_index_remove(&scene->index, list);
        lod_rules_release(&scene->rules, binding->rule);
        lod_slots_give(&scene->bindings, list);
        list = next;
        lod_meter_spend(&scene->meter, DESTROY_WORK);
    }
}

bool lod_insertions_flush(lod_scene *scene, lod_insertions *waiting)
{
    size_t count = waiting->count;
    waiting->count = 0;
    lod_meter_spend(&scene->meter, count * INSERT_WORK);
    return lod_index_insert(&scene->index, waiting->list, count);
}

/* False if the binding needs none. */
static bool target_of(const lod_scene *scene, uint32_t handle, const lod_record *root,
                      const lod_transform *transform, int shown_octave, lod_target *target)
{
    const lod_kind *kind = lod_kind_get(&scene->kinds, root->state.kind);
    if (!lod_target_init(target, lod_scene_rule(scene, handle), kind->item_count, kind->nested,
                         transform)) {
        return false;
    }
    target->class.by_parent |= target->class.octave + 1 >= shown_octave;
    return true;
}

bool lod_bindings_plan_takeover(lod_scene *scene, uint32_t old, const lod_record *root,
                                const lod_transform *transform, int shown_octave)
{
    LOD_EACH_BINDING (handle, scene, root->bindings) {
        lod_target target;
        lod_meter_spend(&scene->meter, TAKEOVER_WORK);
        if (old == LOD_NIL || !target_of(scene, handle, root, transform, shown_octave, &target) ||
            !lod_index_plan_takeover(&scene->index, old, handle, &target)) {
            return false;
        }
        old = scene->bindings.at[old].next;
    }
    return true;
}

void lod_bindings_take_over(lod_scene *scene, uint32_t old, uint32_t slot, const lod_record *root)
{
    lod_transform transform = lod_transforms_get(&scene->transforms, slot);
    LOD_EACH_BINDING (handle, scene, root->bindings) {
        lod_target target;
        if (target_of(scene, handle, root, &transform, INT_MAX, &target)) {
            lod_index_take_over(&scene->index, old, handle, &target);
        }
        old = scene->bindings.at[old].next;
        lod_meter_spend(&scene->meter, TAKEOVER_WORK);
    }
}

bool lod_bindings_index(lod_scene *scene, lod_insertions *waiting, uint32_t slot,
                        const lod_record *root, const lod_transform *transform, int shown_octave)
{
    LOD_EACH_BINDING (handle, scene, root->bindings) {
        lod_insertion *insertion = &waiting->list[waiting->count];
        insertion->entry = handle;
        insertion->root = slot;
        waiting->count +=
            target_of(scene, handle, root, transform, shown_octave, &insertion->target);
        if (waiting->count == LOD_MOST_INSERTIONS && !lod_insertions_flush(scene, waiting)) {
            return false;
        }
    }
    return true;
}

void lod_bindings_prefetch(const lod_scene *scene, uint32_t list, lod_fetch_stage stage)
{
    const lod_index *index = &scene->index;
    if (stage == LOD_FETCH_BINDING && list != LOD_NIL) {
        lod_prefetch(&scene->bindings.at[list]);
        lod_index_prefetch_place(index, list);
    }
    LOD_EACH_BINDING (handle, scene, stage < LOD_FETCH_BINDING ? list : LOD_NIL) {
        uint32_t place =
            scene->bindings.at[handle].is_parked ? LOD_NIL : lod_index_place(index, handle);
        if (place != LOD_NIL && stage == LOD_FETCH_LEAF_SLOT) {
            lod_prefetch(lod_index_leaf_slot(index, place / LOD_LANES));
        } else if (place != LOD_NIL) {
            lod_index_prefetch_move(index, handle);
        }
    }
}

void lod_bindings_publish(lod_scene *scene, uint32_t slot)
{
    const lod_record *root = &scene->roots.at[slot];
    const lod_kind *kind = lod_kind_get(&scene->kinds, root->state.kind);
    bool simple = kind->choice_count == 1 && kind->override.path_size == 0 && !kind->nested &&
                  root->state.children == 0;
    const lod_choice *choice = kind->choices;
    LOD_EACH_BINDING (handle, scene, root->bindings) {
        bool rests_last = choice->resting_level >= (float)kind->item_count - 1;
        bool is_hidden = choice++->vanish_level > 0 || (rests_last && !kind->nested);
        lod_index_publish(&scene->index, handle,
                          (lod_target_flags){true, root->state.children == 0, simple, is_hidden});
        lod_meter_spend(&scene->meter, PUBLISH_WORK);
    }
}

void lod_binding_place(lod_scene *scene, uint32_t slot, uint32_t handle)
{
    const lod_kind *kind = lod_kind_get(&scene->kinds, scene->roots.at[slot].state.kind);
    scene->bindings.at[handle].is_parked = false;
    lod_transform transform = lod_transforms_get(&scene->transforms, slot);
    lod_target target;
    if (lod_target_init(&target, lod_scene_rule(scene, handle), kind->item_count, kind->nested,
                        &transform)) {
        lod_index_move(&scene->index, handle, &target);
    }
    lod_meter_spend(&scene->meter, MOVE_WORK);
}

void lod_bindings_move(lod_scene *scene, uint32_t slot)
{
    LOD_EACH_BINDING (handle, scene, scene->roots.at[slot].bindings) {
        if (lod_parking_applies(scene, handle)) {
            lod_parking_park(scene, handle);
        } else {
            lod_binding_place(scene, slot, handle);
        }
    }
}
