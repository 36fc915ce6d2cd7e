#include "heuristic/level.h"

#include "heuristic/vector.h"

lod_band lod_band_at(const lod_heuristic *heuristic, size_t at)
{
    float direction = lod_direction(heuristic);
    float start = direction * heuristic->thresholds[at];
    if (at >= heuristic->blend_threshold_count) {
        return (lod_band){start, start};
    }
    float next =
        at + 1 < heuristic->threshold_count ? direction * heuristic->thresholds[at + 1] : INFINITY;
    return (lod_band){start,
                      (float)lod_clamp(direction * heuristic->blend_thresholds[at], start, next)};
}

float lod_level(const lod_heuristic *heuristic, double metric)
{
    float direction = lod_direction(heuristic);
    double rising = direction * metric;
    double compared = direction < 0 ? (float)rising : rising;

    size_t reached = 0;
    while (reached < heuristic->threshold_count &&
           compared >= direction * heuristic->thresholds[reached]) {
        reached++;
    }
    if (reached == 0 || reached > heuristic->blend_threshold_count) {
        return (float)reached;
    }
    lod_band band = lod_band_at(heuristic, reached - 1);
    if (compared >= band.end) {
        return (float)reached;
    }
    /* Rounding could carry the share just outside the band, and the level must never run back. */
    double share = lod_clamp((rising - band.start) / (band.end - band.start), 0, 1);
    return (float)(reached - 1) + (float)share;
}

double lod_hysteresis(double metric, double previous, double width)
{
    return lod_clamp(previous, metric - width, metric + width);
}

static float steadied_level(const lod_heuristic *heuristic, double metric, double width,
                            double *previous)
{
    *previous = isnan(*previous) ? metric : lod_hysteresis(metric, *previous, width);
    return lod_level(heuristic, *previous);
}

float lod_distance_level(const lod_heuristic *heuristic, const lod_transform *transform,
                         lod_vec3 viewpoint, double width, double *previous)
{
    return steadied_level(heuristic, lod_distance(heuristic, transform, viewpoint), width,
                          previous);
}

float lod_screen_size_level(const lod_heuristic *heuristic, const lod_transform *transform,
                            const lod_eye *eye, double width, double *previous)
{
    return steadied_level(heuristic, lod_screen_size(heuristic, transform, eye), width, previous);
}
