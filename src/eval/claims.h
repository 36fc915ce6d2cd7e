/* The roots that compete for what a budget's rung leaves.
 *
 * An evaluator decides every root at the chosen rung, and knows nothing of extra detail. A root has
 * a claim while it could show more than that, or shows anything else. The evaluator's changes to
 * such roots come here, and what they finally show is reported in their place.
 *
 *   claims     keeps them, and hears from the evaluators
 *   need       says how much a root needs its next item
 *   leftover   brings the claims that are awake up to date, and reports them
 *   share      shares out the leftover among them
 *   sleep      lets a claim sleep while its need is surely far from where the leftover runs out */
#ifndef LOD_EVAL_CLAIMS_H
#define LOD_EVAL_CLAIMS_H

#include "eval/step.h"

/* Its selections are a lod_decision's, and LOD_INACTIVE for an inactive root. */
typedef struct lod_claim {
    const lod_rule *rule; /* that decides it; NULL if none does */
    double metric;        /* at the ceiling, if `is_measured` */
    int64_t extra_cost;   /* of `now` over `base`, for a root with no children */
    uint32_t slot;
    lod_policy policy;
    lod_selection base;  /* at the chosen rung */
    lod_selection limit; /* at the ceiling */
    lod_selection now;
    lod_selection told; /* as last reported, if `knows_told` */
    lod_selection held; /* the same, if hysteresis carries over */

    /* While it sleeps: the lod_edge_of() the item that it was given and of the next, or 0. */
    float held_edge, next_edge;

    bool is_nested, is_awake, is_measured, knows_told;
    bool is_given;            /* `now` is an item that it asked for */
    bool is_turned_by_parent; /* in this step, a request would have shown or hidden it */
    bool has_old_base, has_old_limit;
} lod_claim;

typedef float lod_four __attribute__((vector_size(16), aligned(4)));

/* For four claims. At a time t, one that sleeps has a rank below held + rate * t for what it was
 * given, and above next - rate * t for what it waits for. */
typedef struct lod_rank_bounds {
    lod_four held, next, rate;
} lod_rank_bounds;

/* A claim to one finer item. */
typedef struct lod_request {
    double rank;
    uint32_t claim;
} lod_request;

/* All zero is an empty set. */
typedef struct lod_claims {
    LOD_ARRAY(lod_claim) all;
    lod_table positions; /* by slot */
    LOD_ARRAY(uint32_t) awake;
    LOD_ARRAY(lod_request) requests; /* a heap; empty between steps */

    LOD_ARRAY(lod_rank_bounds) bounds; /* beside `all` */
    double clock;                      /* how far the eyes have travelled */
    double bias;                       /* of the ceiling, when the bounds were set */
    double cutoff;                     /* the rank at which the leftover last ran out */
    int64_t sleeping_cost;             /* the sum of the sleepers' `extra_cost` */
    int64_t least_price;               /* no sleeper waits for an item that adds less */
    bool has_unknown_rate;             /* some sleeper may have a rate of 0, for none known */

    /* For one step. */
    bool is_sharing;    /* there is a ceiling, and a leftover */
    bool is_listing;    /* all that the ceiling shows will be looked at */
    bool forgets;       /* no root carries its hysteresis over */
    bool passed_change; /* the evaluator has reported a change itself */
} lod_claims;

/* A position in `all`, or LOD_NIL. */
static inline uint32_t lod_claims_find(const lod_claims *claims, uint32_t slot)
{
    return lod_table_get(&claims->positions, slot);
}

/* The position of a root's claim, which is added if it had none, and woken. It moves `all`.
 * LOD_NIL, with the step failed, if memory ran out. */
uint32_t lod_claims_take(lod_claims *claims, lod_step *step, uint32_t slot);
void lod_claims_wake(lod_claims *claims, uint32_t position);

/* The claim must not be listed as awake. The last one takes its position. */
void lod_claims_remove(lod_claims *claims, uint32_t position);

/* For a step's `divert`: of the view's own evaluator, and of the trial at the ceiling. */
lod_divert lod_claims_note_base, lod_claims_note_limit;

/* As an evaluator's `list`, but of what the view reported with these claims. */
void lod_claims_list(const lod_claims *claims, const lod_evaluator_ops *ops, const void *state,
                     lod_step *step);

void lod_claims_give_back_room(lod_claims *claims, lod_meter *meter);
void lod_claims_renumber(lod_claims *claims, const lod_renumbering *slots, lod_meter *meter);
void lod_claims_free(lod_claims *claims, lod_meter *meter);
size_t lod_claims_memory(const lod_claims *claims);

#endif
