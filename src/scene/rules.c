#include "scene/rules.h"

#include "scene/check.h"
#include "scene/parking.h"

#include <assert.h>

enum {
    FEW_GAPS = 64,
};

static const lod_custom_type *custom_type_of(const lod_rules *rules, const lod_heuristic *heuristic)
{
    for (size_t at = 0; heuristic->type == LOD_HEURISTIC_OTHER && at < rules->custom_types.count;
         at++) {
        if (lod_text_equal(lod_text_of(rules->custom_types.at[at]->name), heuristic->type_name)) {
            return rules->custom_types.at[at];
        }
    }
    return NULL;
}

static lod_status check_sizes(const lod_heuristic *heuristic, const lod_limits *limits,
                              lod_error *error)
{
    if (lod_check_limit(heuristic->threshold_count, LOD_LIMIT_OF(*limits, thresholds), "thresholds",
                        "thresholds", error) ||
        lod_check_limit(heuristic->blend_threshold_count, LOD_LIMIT_OF(*limits, thresholds),
                        "thresholds", "blend_thresholds", error) ||
        lod_check_limit(heuristic->part_count, LOD_LIMIT_OF(*limits, thresholds), "parts", "parts",
                        error) ||
        lod_check_limit(heuristic->domain.size, LOD_LIMIT_OF(*limits, path_size), "bytes", "domain",
                        error) ||
        lod_check_limit(heuristic->signal.size, LOD_LIMIT_OF(*limits, path_size), "bytes", "signal",
                        error)) {
        return error->status;
    }
    return LOD_OK;
}

void lod_rules_init(lod_rules *rules, lod_meter *meter)
{
    *rules = (lod_rules){.domains = {sizeof(lod_domain), meter}, .meter = meter};
}

lod_status lod_rules_intern(lod_rules *rules, const lod_heuristic *heuristic,
                            const lod_limits *limits, uint32_t *handle, lod_error *error)
{
    lod_meter_spend(rules->meter,
                    200 + heuristic->source.size +
                        100 * (heuristic->field_count + heuristic->part_count) +
                        15 * (heuristic->threshold_count + heuristic->blend_threshold_count));
    uint32_t hash = lod_heuristic_hash(heuristic);
    lod_search search = lod_table_search(&rules->table, hash);
    while ((*handle = lod_search_next(&search)) != LOD_NIL) {
        if (lod_heuristic_equal(&lod_rules_get(rules, *handle)->heuristic, heuristic)) {
            lod_rules_retain(rules, *handle);
            return LOD_OK;
        }
    }

    lod_rule *rule = NULL;
    if (lod_rule_create(heuristic, custom_type_of(rules, heuristic), &rule, error) ||
        check_sizes(&rule->heuristic, limits, error)) {
        lod_free(rule);
        return error->status;
    }
    uint32_t domain = lod_pool_intern(&rules->domains, heuristic->domain);
    if (domain == LOD_NIL || !lod_table_reserve_metered(&rules->table, 1, rules->meter) ||
        (*handle = lod_slots_take(&rules->slots)) == LOD_NIL) {
        lod_pool_release(&rules->domains, domain);
        lod_free(rule);
        return lod_fail_memory(error);
    }
    rules->slots.at[*handle] = (lod_rule_slot){{hash}, 1, domain, LOD_NIL, rule};
    lod_rules_domain(rules, *handle)->bit = lod_domain_bit(heuristic->domain);
    lod_table_insert(&rules->table, hash, *handle);
    rules->bytes += lod_heap_size(rule->size);
    return LOD_OK;
}

uint32_t lod_rules_name(lod_rules *rules, uint32_t unnamed, uint32_t name)
{
    uint32_t handle = lod_slots_take(&rules->slots);
    if (handle != LOD_NIL) {
        const lod_rule_slot *shared = &rules->slots.at[unnamed];
        rules->slots.at[handle] = (lod_rule_slot){{unnamed}, 1, shared->domain, name, shared->rule};
        lod_rules_retain(rules, unnamed);
    }
    return handle;
}

void lod_rules_release(lod_rules *rules, uint32_t handle)
{
    assert(handle == LOD_NIL || rules->slots.at[handle].rule != NULL);
    if (handle == LOD_NIL || --rules->slots.at[handle].references > 0) {
        return;
    }
    lod_rule_slot *slot = &rules->slots.at[handle];
    if (slot->name != LOD_NIL) {
        lod_rules_release(rules, slot->unnamed);
    } else {
        lod_table_remove(&rules->table, slot->hash, handle);
        lod_pool_release(&rules->domains, slot->domain);
        rules->bytes -= lod_heap_size(slot->rule->size);
        lod_free(slot->rule);
    }
    slot->rule = NULL;
    lod_slots_give(&rules->slots, handle);
}

/* Names that have gone leave gaps, though they may have shared one rule. */
static bool ends_in_gaps(const lod_rules *rules)
{
    return rules->slots.gaps.count > lod_slots_used(&rules->slots) + FEW_GAPS &&
           rules->slots.at[rules->slots.count - 1].rule == NULL;
}

bool lod_rules_are_oversized(const lod_rules *rules)
{
    return lod_table_is_oversized(&rules->table) || ends_in_gaps(rules) ||
           lod_pool_is_oversized(&rules->domains);
}

void lod_rules_trim(lod_rules *rules)
{
    if (lod_table_is_oversized(&rules->table) || ends_in_gaps(rules)) {
        lod_table_trim(&rules->table, rules->meter);
        lod_slots_trim(&rules->slots, rules->meter);
    }
    lod_pool_trim(&rules->domains);
}

void lod_rules_free(lod_rules *rules)
{
    for (size_t at = 0; at < rules->slots.count; at++) {
        lod_free(rules->slots.at[at].name == LOD_NIL ? rules->slots.at[at].rule : NULL);
        lod_meter_spend(rules->meter, 60);
    }
    lod_array_release(&rules->slots, rules->meter);
    lod_array_free(&rules->custom_types);
    lod_table_release(&rules->table, rules->meter);
    lod_pool_free(&rules->domains);
}

size_t lod_rules_memory(const lod_rules *rules)
{
    return rules->bytes + lod_slots_memory(&rules->slots) + lod_table_memory_needed(&rules->table) +
           lod_pool_memory(&rules->domains);
}
