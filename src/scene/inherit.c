#include "scene/inherit.h"

#include "scene/access.h"

static lod_inherited from_above(lod_override_cache *override_cache, uint32_t node)
{
    if (node == LOD_NIL) {
        return (lod_inherited){0};
    }
    size_t at = node % LOD_CACHED_OVERRIDES;
    if (!(override_cache->known >> at & 1) || override_cache->nodes[at] != node) {
        lod_meter_spend(override_cache->meter,
                        20 + (size_t)lod_scene_node(override_cache->scene, node)->size / 8);
        override_cache->found[at] = lod_inherit(override_cache, node);
        override_cache->nodes[at] = node;
        override_cache->known |= (uint64_t)1 << at;
    }
    return override_cache->found[at];
}

lod_inherited lod_inherit(lod_override_cache *override_cache, uint32_t node)
{
    const lod_node *own = lod_scene_node(override_cache->scene, node);
    const lod_setting *setting =
        override_cache->setting_at(override_cache->context, override_cache->scene, node);
    return setting == NULL || setting->mode == LOD_OVERRIDE_INHERITED
               ? from_above(override_cache, own->parent)
               : (lod_inherited){setting->index, own->size, (uint16_t)setting->mode};
}
