#include "scene/inherit.h"

#include "scene/access.h"

static lod_inherited from_above(lod_heritage *heritage, uint32_t node)
{
    if (node == LOD_NIL) {
        return (lod_inherited){0};
    }
    size_t at = node % LOD_HEIRS_KEPT;
    if (!(heritage->known >> at & 1) || heritage->nodes[at] != node) {
        lod_meter_spend(heritage->meter,
                        20 + (size_t)lod_scene_node(heritage->scene, node)->size / 8);
        heritage->found[at] = lod_inherit(heritage, node);
        heritage->nodes[at] = node;
        heritage->known |= (uint64_t)1 << at;
    }
    return heritage->found[at];
}

lod_inherited lod_inherit(lod_heritage *heritage, uint32_t node)
{
    const lod_node *own = lod_scene_node(heritage->scene, node);
    const lod_setting *setting = heritage->setting_at(heritage->context, own);
    return setting == NULL || setting->mode == LOD_OVERRIDE_INHERITED
               ? from_above(heritage, own->parent)
               : (lod_inherited){setting->index, own->size, (uint16_t)setting->mode};
}
