#include "eval/definitions.h"

#include "scene/bindings.h"
#include "scene/levels.h"

enum {
    DEFINITION_WORK = 30,
};

/* 0 if it is not defined. */
static uint64_t stamp_of(const lod_scene *scene, lod_definition which)
{
    const lod_pool *pool = which & 1 ? &scene->assets : &scene->names;
    if (!lod_pool_has(pool, which / 2)) {
        return 0;
    }
    const void *note = lod_pool_note(pool, which / 2);
    return which & 1 ? ((const lod_asset *)note)->defined_at : ((const lod_name *)note)->defined_at;
}

/* False if it was there already. */
static bool remember(lod_definitions *definitions, lod_step *step, lod_definition which)
{
    lod_step_spend(step, DEFINITION_WORK);
    if (lod_table_get(&definitions->known, which) != LOD_NIL) {
        return false;
    }
    if (!lod_table_reserve_metered(&definitions->known, 1, &step->stepper->meter) ||
        !lod_scratch_push(&definitions->listed, which)) {
        step->failed = true;
        return false;
    }
    lod_table_insert(&definitions->known, lod_hash_handle(which), 0);
    return true;
}

static void list(lod_definitions *definitions, lod_step *step, lod_definition which);

static void use_names(lod_definitions *definitions, lod_step *step, uint32_t bindings)
{
    LOD_EACH_BINDING (handle, step->scene, bindings) {
        uint32_t name = lod_scene_name_of(step->scene, handle);
        if (name != LOD_NIL && remember(definitions, step, 2 * name)) {
            list(definitions, step, 2 * name);
        }
    }
}

static void list(lod_definitions *definitions, lod_step *step, lod_definition which)
{
    const lod_scene *scene = step->scene;
    lod_description_lists *lists = &step->stepper->descriptions;
    if (which & 1) {
        const lod_asset *asset = lod_pool_note(&scene->assets, which / 2);
        uint32_t bindings = asset->now.bindings;
        step->failed |= !lod_scratch_push(&lists->assets, lod_pool_text(&scene->assets, which / 2));
        use_names(definitions, step, bindings);
    } else {
        step->failed |=
            !lod_scratch_push(&lists->heuristics, lod_pool_text(&scene->names, which / 2));
    }
}

void lod_definitions_use(lod_definitions *definitions, lod_step *step, uint32_t slot)
{
    const lod_record *root = lod_scene_root(step->scene, slot);
    uint32_t asset = lod_extras_get(&step->scene->extras, root->extras).asset;
    if (asset == LOD_NIL) {
        use_names(definitions, step, root->bindings);
    } else if (remember(definitions, step, 2 * asset + 1)) {
        list(definitions, step, 2 * asset + 1);
    }
}

void lod_definitions_renew(const lod_definitions *from, lod_definitions *to, lod_step *step,
                           uint64_t since)
{
    for (size_t at = 0; at < from->listed.count; at++) {
        if (stamp_of(step->scene, from->listed.at[at]) != 0) {
            remember(to, step, from->listed.at[at]);
        }
    }
    for (size_t at = 0, count = to->listed.count; at < count; at++) {
        lod_step_spend(step, DEFINITION_WORK);
        if (stamp_of(step->scene, to->listed.at[at]) > since) {
            list(to, step, to->listed.at[at]);
        }
    }
}

void lod_definitions_free(lod_definitions *definitions)
{
    lod_array_free(&definitions->listed);
    lod_table_free(&definitions->known);
}
