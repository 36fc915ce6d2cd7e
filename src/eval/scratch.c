#include "eval/scratch.h"

bool lod_fast_scratch_reset(lod_fast_scratch *scratch, size_t slot_count)
{
    for (size_t at = 0; at < scratch->done_words.count; at++) {
        scratch->done.at[scratch->done_words.at[at]] = 0;
    }
    lod_table_clear(&scratch->visit_of);
    scratch->audience_of = NULL;
    scratch->done_words.count = scratch->visits.count = 0;
    scratch->due.count = scratch->claims.count = scratch->suspects.count = scratch->ripples.count =
        0;

    size_t words = slot_count / 64 + 1;
    if (words > scratch->done.count) {
        size_t more = words - scratch->done.count;
        if (!lod_array_reserve(&scratch->done, more) ||
            !lod_array_reserve(&scratch->done_words, words)) {
            return false;
        }
        memset(scratch->done.at + scratch->done.count, 0, more * sizeof(uint64_t));
        scratch->done.count = words;
    }
    return true;
}

void lod_fast_scratch_free(lod_fast_scratch *scratch)
{
    lod_array_free(&scratch->done_words);
    lod_array_free(&scratch->done);
    lod_table_free(&scratch->visit_of);
    lod_array_free(&scratch->visits);
    lod_array_free(&scratch->ripples);
    lod_array_free(&scratch->suspects);
    lod_array_free(&scratch->claims);
    lod_array_free(&scratch->due);

    lod_array_free(&scratch->positions);
    lod_array_free(&scratch->groups);
    lod_array_free(&scratch->sights);
}

uint32_t lod_fast_scratch_visit(lod_fast_scratch *scratch, uint32_t slot)
{
    uint32_t position = lod_table_get(&scratch->visit_of, slot);
    if (position == LOD_NIL && lod_table_reserve(&scratch->visit_of, 1) &&
        lod_scratch_push(&scratch->visits, (lod_visit){slot, LOD_INACTIVE, LOD_INACTIVE})) {
        position = (uint32_t)scratch->visits.count - 1;
        lod_table_insert(&scratch->visit_of, lod_hash_handle(slot), position);
    }
    return position;
}
