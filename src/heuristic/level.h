/* Thresholds, seen so that they always ascend: a screen size's are negated, as its metric is. */
#ifndef LOD_HEURISTIC_LEVEL_H
#define LOD_HEURISTIC_LEVEL_H

#include "heuristic/type.h"

/* The level rises from i to i + 1 between `start` and `end`, which are equal for a jump. */
typedef struct lod_band {
    float start, end;
} lod_band;

static inline float lod_direction(const lod_heuristic *heuristic)
{
    return lod_traits_of(heuristic->type).descends ? -1.0F : 1.0F;
}

lod_band lod_band_at(const lod_heuristic *heuristic, size_t at);

#endif
