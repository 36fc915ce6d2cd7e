/* The fast evaluator's working memory. It is empty between steps, and all zero to begin with. */
#ifndef LOD_EVAL_SCRATCH_H
#define LOD_EVAL_SCRATCH_H

#include "eval/kernel.h"
#include "eval/step.h"

/* A root that the step must keep in mind: because its selection has been lifted out of a lane that
 * is no longer its own, or because other roots depend on it. */
typedef struct lod_visit {
    uint32_t slot;
    lod_selection lifted; /* LOD_INACTIVE if nothing was */
    lod_selection now;    /* once it is done */
    bool recalled;
    lod_memory memory;
} lod_visit;

/* A watch that is due. */
typedef struct lod_appointment {
    uint32_t list, position;
} lod_appointment;

/* A kernel's word on a lane, which holds unless the root is revisited for another reason. */
typedef struct lod_claim {
    lod_appointment at;
    uint32_t slot, lane;
    lod_selection was, now, resting;
} lod_claim;

struct lod_fast_scratch {
    LOD_ARRAY(lod_sight) sights;
    LOD_ARRAY(lod_eye_group) groups;
    lod_audience audience;
    const lod_leaf *audience_of; /* NULL if there is none yet */
    LOD_ARRAY(uint32_t) positions;

    LOD_ARRAY(lod_appointment) due;
    LOD_ARRAY(lod_claim) claims;
    LOD_ARRAY(uint32_t) suspects; /* slots */
    LOD_ARRAY(uint32_t) ripples;  /* slots of parents that show other items now */
    LOD_ARRAY(lod_visit) visits;
    lod_table visit_of; /* by slot */
    bool has_all_held;  /* while recalling: every held selection has been copied into a visit */

    /* A bit for each slot that has been decided, and the words that have any. */
    LOD_ARRAY(uint64_t) done;
    LOD_ARRAY(uint32_t) done_words;
};

/* Empties it, and makes room to mark `slot_count` slots. False if memory ran out. */
bool lod_fast_scratch_reset(lod_fast_scratch *scratch, size_t slot_count, lod_meter *meter);

/* As lod_stepper_memory() and lod_stepper_trim(). */
size_t lod_fast_scratch_memory(const lod_fast_scratch *scratch);
void lod_fast_scratch_renew(lod_fast_scratch *scratch, size_t most);

/* The position of a root's visit, added if it had none. LOD_NIL if memory ran out. */
uint32_t lod_fast_scratch_visit(lod_fast_scratch *scratch, uint32_t slot, lod_meter *meter);

static inline bool lod_fast_scratch_is_done(const lod_fast_scratch *scratch, uint32_t slot)
{
    return scratch->done.at[slot / 64] >> slot % 64 & 1;
}

static inline void lod_fast_scratch_mark_done(lod_fast_scratch *scratch, uint32_t slot)
{
    assert(slot / 64 < scratch->done.count);
    uint64_t *word = &scratch->done.at[slot / 64];
    if (*word == 0) {
        scratch->done_words.at[scratch->done_words.count++] = slot / 64;
    }
    *word |= (uint64_t)1 << slot % 64;
}

#endif
