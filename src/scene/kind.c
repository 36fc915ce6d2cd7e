#include "scene/kind.h"

#include "base/text.h"

_Static_assert(sizeof(lod_kind) == 24 && sizeof(lod_choice) == 24,
               "padding would be hashed, and the costs must stay aligned");

uint32_t lod_kind_intern(lod_pool *kinds, const lod_kind_parts *parts, uint32_t guess,
                         lod_bytes *scratch)
{
    size_t costs_at = sizeof(lod_kind) + parts->rule_count * sizeof(lod_choice);
    size_t costs_size = parts->costs == NULL ? 0 : parts->item_count * sizeof(uint64_t);
    size_t size = costs_at + costs_size;
    for (size_t at = 0; at < parts->rule_count; at++) {
        size += parts->rules[at]->heuristic.domain.size + parts->rules[at]->heuristic.signal.size;
    }
    if (!lod_array_reserve(scratch, size)) {
        return LOD_NIL;
    }

    lod_kind *kind = (void *)scratch->at;
    *kind = (lod_kind){
        .item_count = (uint32_t)parts->item_count,
        .default_index = parts->default_index,
        .override = parts->override,
        .choice_count = (uint32_t)parts->rule_count,
        .nested = parts->nested,
        .has_costs = costs_size > 0,
    };
    char *end = scratch->at + costs_at;
    lod_text_append(&end, (lod_text){(const char *)parts->costs, costs_size});
    for (size_t at = 0; at < parts->rule_count; at++) {
        const lod_rule *rule = parts->rules[at];
        lod_text domain = rule->heuristic.domain;
        lod_text signal = rule->heuristic.signal;
        kind->choices[at] =
            (lod_choice){rule->resting_level,
                         rule->vanish_level,
                         rule->input,
                         rule->heuristic.threshold_count > 0 && rule->heuristic.thresholds[0] < 0,
                         (uint32_t)(end - scratch->at),
                         (uint16_t)domain.size,
                         (uint16_t)signal.size};
        lod_text_append(&end, domain);
        lod_text_append(&end, signal);
    }
    lod_text bytes = {scratch->at, size};
    if (guess == LOD_NIL || !lod_text_equal(lod_pool_text(kinds, guess), bytes)) {
        return lod_pool_intern(kinds, bytes);
    }
    lod_meter_spend(kinds->meter, 30 + size / 8);
    lod_pool_retain(kinds, guess);
    return guess;
}
