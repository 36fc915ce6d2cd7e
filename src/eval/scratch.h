/* The fast evaluator's working memory. It is empty between steps, and all zero to begin with. */
#ifndef LOD_EVAL_SCRATCH_H
#define LOD_EVAL_SCRATCH_H

#include "eval/kernel.h"
#include "eval/step.h"

/* What a step notes about a root whose selection was saved from its lane, or that has children. */
typedef struct lod_visit {
    uint32_t slot;
    lod_selection saved; /* LOD_INACTIVE if nothing was */
    lod_selection now;   /* once it is done */
    bool recalled;
    lod_decision prior;
} lod_visit;

/* A leaf that is due: its cache, and its position there. */
typedef struct lod_due_leaf {
    uint32_t cache, position;
} lod_due_leaf;

/* A change that a kernel is certain of. It applies unless the root is revisited for some reason. */
typedef struct lod_kernel_change {
    lod_due_leaf at;
    uint32_t slot, lane;
    lod_selection was, now, resting;
} lod_kernel_change;

struct lod_fast_scratch {
    LOD_ARRAY(lod_kernel_eye) eyes;
    LOD_ARRAY(lod_eye_group) groups;
    lod_near_eyes near_eyes;
    const lod_leaf *near_eyes_of; /* NULL if there is none yet */
    LOD_ARRAY(uint32_t) listed;   /* for one leaf cache: stamped or near leaves, or due groups */

    LOD_ARRAY(lod_due_leaf) due;
    LOD_ARRAY(lod_kernel_change) kernel_changes;
    LOD_ARRAY(uint32_t) candidates;      /* slots */
    LOD_ARRAY(uint32_t) changed_parents; /* visits of parents that show other items now */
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
