#include "scene/census.h"

#include <assert.h>

static lod_group group_of(lod_root_state state)
{
    if (state.children == 0) {
        return LOD_CHILDLESS;
    }
    return state.children & LOD_LAST_ITEM_BIT ? LOD_CHILDREN_IN_LAST_ITEM
                                              : LOD_CHILDREN_BEFORE_LAST_ITEM;
}

void lod_census_join(lod_scene *scene, uint32_t slot)
{
    lod_root_state state = scene->roots.at[slot].state;
    lod_census *census = lod_kind_census(&scene->kinds, state.kind);
    lod_group group = group_of(state);
    uint32_t next = census->count[group]++ == 0 ? LOD_NIL : census->first[group];
    scene->peers.at[slot] = (lod_peers){LOD_NIL, next};
    if (next != LOD_NIL) {
        scene->peers.at[next].previous = slot;
    }
    census->first[group] = slot;
}

void lod_census_leave(lod_scene *scene, uint32_t slot)
{
    lod_root_state state = scene->roots.at[slot].state;
    lod_census *census = lod_kind_census(&scene->kinds, state.kind);
    lod_group group = group_of(state);
    lod_peers peers = scene->peers.at[slot];
    assert(census->count[group] > 0 &&
           (peers.previous == LOD_NIL) == (census->first[group] == slot));
    census->count[group]--;
    if (peers.next != LOD_NIL) {
        scene->peers.at[peers.next].previous = peers.previous;
    }
    if (peers.previous != LOD_NIL) {
        scene->peers.at[peers.previous].next = peers.next;
    } else {
        census->first[group] = peers.next;
    }
}

void lod_census_pack(lod_scene *scene, const lod_renumbering *slots)
{
    lod_array_pack(&scene->peers, slots, &scene->meter);
    for (size_t slot = 0; slot < scene->peers.count; slot++) {
        lod_peers *peers = &scene->peers.at[slot];
        *peers =
            (lod_peers){lod_renumbered(slots, peers->previous), lod_renumbered(slots, peers->next)};
        lod_meter_spend(&scene->meter, 20);
    }
    scene->peers.count = 0;
    LOD_POOL_EACH (kind, &scene->kinds) {
        lod_census *census = lod_kind_census(&scene->kinds, kind);
        for (lod_group group = 0; group < LOD_GROUPS; group++) {
            census->first[group] = lod_renumbered(slots, census->first[group]);
        }
        lod_meter_spend(&scene->meter, 60);
    }
}
