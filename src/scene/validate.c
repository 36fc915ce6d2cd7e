#include "scene/validate.h"

#include "index/validate.h"
#include "scene/access.h"
#include "scene/bindings.h"
#include "scene/extras.h"

static const char *validate_bindings(const lod_scene *scene, uint32_t slot)
{
    const lod_record *root = lod_scene_root(scene, slot);
    const lod_kind *kind = lod_scene_kind(scene, root->state.kind);
    lod_transform transform = lod_scene_transform(scene, slot);
    size_t count = 0;
    LOD_EACH_BINDING (handle, scene, root->bindings) {
        const lod_rule *rule = lod_scene_rule(scene, handle);
        LOD_REQUIRE(lod_scene_birth(scene, handle) <= scene->index.now &&
                    count < kind->choice_count);
        LOD_REQUIRE(kind->choices[count].resting_level == rule->resting_level);
        count++;

        lod_target target;
        uint32_t place = lod_index_place(&scene->index, handle);
        bool has_target =
            lod_target_init(&target, rule, kind->item_count, kind->nested, &transform);
        LOD_REQUIRE(has_target == (place != LOD_NIL));
        if (has_target) {
            const lod_leaf *leaf = lod_index_leaf(&scene->index, place / LOD_LANES);
            unsigned lane = place % LOD_LANES;
            LOD_REQUIRE(lod_leaf_root(leaf, lane) == slot && leaf->live >> lane & 1);
            bool by_parent = lod_index_tree(&scene->index, leaf->tree)->class.by_parent;
            LOD_REQUIRE(by_parent ? kind->nested : !target.class.by_parent);
            LOD_REQUIRE((leaf->childless >> lane & 1) == (root->state.children == 0));
            LOD_REQUIRE(leaf->needs_exact >> lane & 1 || leaf->centre[0][lane] == target.centre.x);
        }
    }
    LOD_REQUIRE(count == kind->choice_count);
    return NULL;
}

static const char *validate_root(const lod_scene *scene, uint32_t slot)
{
    const lod_record *root = lod_scene_root(scene, slot);
    LOD_REQUIRE(lod_scene_node(scene, root->node)->root == slot);
    LOD_REQUIRE(lod_scene_find_node(scene, lod_scene_path(scene, slot)) == root->node);
    LOD_REQUIRE(lod_scene_find_slot(scene, lod_scene_key(scene, slot)) == slot);

    uint32_t above = lod_scene_node(scene, root->node)->parent;
    while (above != LOD_TOP_NODE && lod_scene_node(scene, above)->root == LOD_NIL) {
        above = lod_scene_node(scene, above)->parent;
    }
    LOD_REQUIRE(root->state.parent == lod_scene_node(scene, above)->root);
    LOD_REQUIRE(lod_scene_kind(scene, root->state.kind)->nested == (root->state.parent != LOD_NIL));
    bool is_owned = lod_owned_has(&scene->owned, slot);
    LOD_REQUIRE(is_owned == (lod_extras_get(&scene->extras, root->extras).owner != 0));
    if (root->state.parent != LOD_NIL) {
        LOD_REQUIRE(is_owned || !lod_owned_has(&scene->owned, root->state.parent));
        lod_root_state parent = lod_scene_root(scene, root->state.parent)->state;
        LOD_REQUIRE(parent.children &
                    lod_item_bit(root->state.item, lod_scene_kind(scene, parent.kind)->item_count));
    }
    return validate_bindings(scene, slot);
}

static const char *validate_census(const lod_scene *scene)
{
    size_t total = 0;
    LOD_EACH_KIND (kind, scene) {
        const lod_census *census = lod_scene_census(scene, kind);
        for (lod_group group = 0; group < LOD_GROUPS; group++) {
            size_t count = 0;
            for (uint32_t slot = census->count[group] == 0 ? LOD_NIL : census->first[group];
                 slot != LOD_NIL; slot = lod_scene_next_peer(scene, slot)) {
                LOD_REQUIRE(lod_scene_root(scene, slot)->state.kind == kind &&
                            count < census->count[group]);
                count++;
            }
            LOD_REQUIRE(count == census->count[group]);
            total += count;
        }
    }
    LOD_REQUIRE(total == scene->root_count);
    return NULL;
}

static const char *validate_history(const lod_scene *scene)
{
    size_t count = lod_scene_version_count(scene);
    for (size_t at = 0; at < count; at++) {
        const lod_root_version *version = lod_scene_version(scene, at);
        LOD_REQUIRE(at == 0 || lod_scene_version(scene, at - 1)->until <= version->until);
        LOD_REQUIRE(at + version->descendants < count && at + version->top_level_run <= count);
        if (version->slot != LOD_NIL) {
            const lod_record *root = lod_scene_root(scene, version->slot);
            LOD_REQUIRE(root->history >= at && root->history < count);
            LOD_REQUIRE(root->history > at || version->next_kind == root->state.kind);
            LOD_REQUIRE(version->older == LOD_NIL ||
                        lod_scene_version(scene, version->older)->slot == version->slot);
        }
    }
    return NULL;
}

const char *lod_scene_validate(const lod_scene *scene)
{
    const char *broken = lod_index_validate(&scene->index);
    for (uint32_t slot = 0; broken == NULL && slot < lod_scene_slot_count(scene); slot++) {
        broken =
            lod_scene_root(scene, slot)->state.kind == LOD_NIL ? NULL : validate_root(scene, slot);
    }
    broken = broken != NULL ? broken : validate_census(scene);
    return broken != NULL ? broken : validate_history(scene);
}
