#include "eval/need.h"

#include "heuristic/level.h"
#include "heuristic/vector.h"

#define LAST_RANK 1e30 /* fits in a float */

float lod_claims_below(lod_step *step, uint32_t slot)
{
    const lod_record *root = lod_scene_root(step->scene, slot);
    if (root->state.kind == LOD_NIL ||
        (root->state.children == 0 && !lod_scene_kind(step->scene, root->state.kind)->has_costs)) {
        return 0;
    }
    lod_policy policy = lod_root_policy(step->after, root->state.kind, root->node);
    return policy.choice == LOD_NO_CHOICE ? 0 : policy.resting;
}

double lod_edge_of(const lod_step *step, const lod_claim *claim, float item)
{
    const lod_rule *rule = claim->rule;
    if (rule == NULL || item < 0 || rule->heuristic.type == LOD_HEURISTIC_SIGNAL) {
        return 0;
    }
    bool is_last = claim->policy.vanishes && item == claim->policy.last - 1;
    size_t threshold = (size_t)(is_last ? rule->vanish_level - 1 : item);
    if (threshold >= rule->heuristic.threshold_count) {
        return 0;
    }
    lod_band band = lod_band_at(&rule->heuristic, threshold);
    double edge = step->after->options->blend ? band.end : ((double)band.start + band.end) / 2;
    return lod_max(edge * lod_direction(&rule->heuristic), 0);
}

double lod_rank_of(const lod_step *step, const lod_claim *claim, double edge, bool is_held)
{
    const lod_rule *rule = claim->rule;
    double direction = lod_direction(&rule->heuristic);
    double metric = lod_clamp(claim->metric, 0, LOD_OUT_OF_VIEW);
    for (int times = 0; is_held && times < 2; times++) {
        metric = lod_max(metric - direction * lod_step_width(step, rule, metric), 0);
    }
    if (direction < 0) {
        return metric > 0 ? lod_min(sqrt(edge / metric), LAST_RANK) : LAST_RANK;
    }
    return lod_min(metric / edge, LAST_RANK);
}
