#include "scene/scene.h"

lod_limits lod_limits_default(void)
{
    return (lod_limits){
        .roots = 20000000,
        .named_heuristics = 20000000,
        .overrides = 1000000,
        .path_size = LOD_LONGEST_NAME,
        .depth = 1024,
        .items = 4096,
        .thresholds = 1024,
        .heuristics_per_root = 64,
        .data_size = 4096,
    };
}

lod_limits lod_limits_ceiling(void)
{
    return (lod_limits){
        .roots = (size_t)1 << 27,
        .named_heuristics = (size_t)1 << 27,
        .overrides = (size_t)1 << 27,
        .path_size = LOD_LONGEST_NAME,
        .depth = LOD_LONGEST_NAME / 2,
        .items = UINT16_MAX,
        .thresholds = UINT16_MAX,
        .heuristics_per_root = LOD_MAX_CHOICES,
        .data_size = (size_t)1 << 20,
    };
}

static size_t at_most(size_t value, size_t ceiling)
{
    return value < ceiling ? value : ceiling;
}

void lod_scene_set_limits(lod_scene *scene, const lod_limits *limits)
{
    lod_limits ceiling = lod_limits_ceiling();
    scene->limits = (lod_limits){
        .roots = at_most(limits->roots, ceiling.roots),
        .named_heuristics = at_most(limits->named_heuristics, ceiling.named_heuristics),
        .overrides = at_most(limits->overrides, ceiling.overrides),
        .path_size = at_most(limits->path_size, ceiling.path_size),
        .depth = at_most(limits->depth, ceiling.depth),
        .items = at_most(limits->items, ceiling.items),
        .thresholds = at_most(limits->thresholds, ceiling.thresholds),
        .heuristics_per_root = at_most(limits->heuristics_per_root, ceiling.heuristics_per_root),
        .data_size = at_most(limits->data_size, ceiling.data_size),
    };
}
