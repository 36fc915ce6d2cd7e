#include "eval/scratch.h"

bool lod_fast_scratch_reset(lod_fast_scratch *scratch, size_t slot_count, lod_meter *meter)
{
    for (size_t at = 0; at < scratch->done_words.count; at++) {
        scratch->done.at[scratch->done_words.at[at]] = 0;
        lod_meter_spend(meter, 2);
    }
    if (scratch->visits.count > 0) {
        lod_table_clear_metered(&scratch->visit_of, meter);
    }
    scratch->near_eyes_of = NULL;
    scratch->done_words.count = scratch->visits.count = 0;
    scratch->due.count = scratch->kernel_changes.count = scratch->candidates.count =
        scratch->changed_parents.count = 0;

    size_t words = slot_count / 64 + 1;
    if (words > scratch->done.count) {
        size_t more = words - scratch->done.count;
        if (!lod_array_reserve(&scratch->done, more) ||
            !lod_array_reserve(&scratch->done_words, words)) {
            return false;
        }
        while (scratch->done.count < words) {
            scratch->done.at[scratch->done.count++] = 0;
            lod_meter_spend(meter, 2);
        }
    }
    return true;
}

size_t lod_fast_scratch_memory(const lod_fast_scratch *scratch)
{
    return lod_array_memory(&scratch->eyes) + lod_array_memory(&scratch->groups) +
           lod_array_memory(&scratch->listed) + lod_array_memory(&scratch->due) +
           lod_array_memory(&scratch->kernel_changes) + lod_array_memory(&scratch->candidates) +
           lod_array_memory(&scratch->changed_parents) + lod_array_memory(&scratch->visits) +
           lod_array_memory(&scratch->done) + lod_array_memory(&scratch->done_words) +
           lod_table_memory(&scratch->visit_of);
}

void lod_fast_scratch_renew(lod_fast_scratch *scratch, size_t most)
{
    lod_array_renew(&scratch->eyes, most);
    lod_array_renew(&scratch->groups, most);
    lod_array_renew(&scratch->listed, most);
    lod_array_renew(&scratch->due, most);
    lod_array_renew(&scratch->kernel_changes, most);
    lod_array_renew(&scratch->candidates, most);
    lod_array_renew(&scratch->changed_parents, most);
    lod_array_renew(&scratch->visits, most);
    lod_array_renew(&scratch->done, most);
    lod_array_renew(&scratch->done_words, most);
    lod_table_renew(&scratch->visit_of, most);
}

uint32_t lod_fast_scratch_visit(lod_fast_scratch *scratch, uint32_t slot, lod_meter *meter)
{
    uint32_t position = lod_table_get(&scratch->visit_of, slot);
    if (position == LOD_NIL && lod_table_reserve_metered(&scratch->visit_of, 1, meter) &&
        lod_scratch_push(&scratch->visits, (lod_visit){slot, LOD_INACTIVE, LOD_INACTIVE})) {
        position = (uint32_t)scratch->visits.count - 1;
        lod_table_insert(&scratch->visit_of, lod_hash_handle(slot), position);
    }
    return position;
}
