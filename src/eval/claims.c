#include "eval/claims.h"

#include "eval/need.h"
#include "eval/past.h"

enum {
    CLAIM_WORK = 60,
    FEW_CLAIMS = 256, /* room for these is always kept */
};

static void clear_bounds(lod_claims *claims, uint32_t position)
{
    lod_rank_bounds *bounds = &claims->bounds.at[position / 4];
    bounds->held[position % 4] = -INFINITY;
    bounds->next[position % 4] = INFINITY;
    bounds->rate[position % 4] = 0;
}

void lod_claims_wake(lod_claims *claims, uint32_t position)
{
    lod_claim *claim = &claims->all.at[position];
    if (!claim->is_awake) {
        assert(claims->awake.count < claims->awake.capacity);
        claim->is_awake = true;
        claims->awake.at[claims->awake.count++] = position;
        claims->sleeping_cost -= claim->extra_cost;
        clear_bounds(claims, position);
    }
}

static uint32_t add(lod_claims *claims, lod_step *step, uint32_t slot)
{
    uint32_t position = (uint32_t)claims->all.count;
    if (!lod_array_reserve(&claims->all, 1) || !lod_array_reserve(&claims->bounds, 1) ||
        !lod_array_reserve(&claims->awake, position + 1 - claims->awake.count) ||
        !lod_table_reserve_metered(&claims->positions, 1, &step->stepper->meter)) {
        step->failed = true;
        return LOD_NIL;
    }
    while (claims->bounds.count * 4 <= position) {
        claims->bounds.count++;
        for (uint32_t lane = 0; lane < 4; lane++) {
            clear_bounds(claims, position + lane);
        }
    }
    lod_table_insert(&claims->positions, lod_hash_handle(slot), position);
    claims->all.at[claims->all.count++] =
        (lod_claim){.slot = slot, .has_old_base = true, .has_old_limit = true};
    return position;
}

uint32_t lod_claims_take(lod_claims *claims, lod_step *step, uint32_t slot)
{
    uint32_t position = lod_claims_find(claims, slot);
    lod_step_charge(step, CLAIM_WORK);
    if (position != LOD_NIL || (position = add(claims, step, slot)) != LOD_NIL) {
        lod_claims_wake(claims, position);
    }
    return position;
}

void lod_claims_remove(lod_claims *claims, uint32_t position)
{
    lod_claim *all = claims->all.at;
    uint32_t last = (uint32_t)--claims->all.count;
    lod_table_remove(&claims->positions, lod_hash_handle(all[position].slot), position);
    if (position != last) {
        lod_table_remove(&claims->positions, lod_hash_handle(all[last].slot), last);
        lod_table_insert(&claims->positions, lod_hash_handle(all[last].slot), position);
        all[position] = all[last];
        lod_rank_bounds *to = &claims->bounds.at[position / 4];
        const lod_rank_bounds *from = &claims->bounds.at[last / 4];
        to->held[position % 4] = from->held[last % 4];
        to->next[position % 4] = from->next[last % 4];
        to->rate[position % 4] = from->rate[last % 4];
    }
    clear_bounds(claims, last);
    claims->bounds.count = (claims->all.count + 3) / 4;
}

/* True if a root with no claim may come to have one, or its last selection may matter. */
static bool is_of_interest(const lod_claims *claims, lod_step *step, uint32_t slot,
                           lod_selection was, lod_selection now)
{
    const lod_record *root = lod_scene_root(step->scene, slot);
    if (!claims->is_sharing || claims->forgets || root->state.kind == LOD_NIL) {
        return false;
    }
    was = lod_step_past(step) != NULL ? lod_past_reported(step, slot) : was;
    if (root->state.parent != LOD_NIL) {
        return was != now || !claims->is_listing;
    }
    return was >= 0 && (now < 0 || now > was) && lod_claims_below(step, slot) > was;
}

/* Sets a claim's selection from a report, which saves recalling it. False if the report is not
 * enough. A claim whose policy has changed is recalled in any case. */
static bool read_report(const lod_claim *claim, lod_selection reported, lod_selection *selection)
{
    *selection = reported >= 0 ? reported : claim->policy.last;
    return reported >= 0 || (claim->rule != NULL && !claim->is_nested);
}

bool lod_claims_note_base(lod_step *step, uint32_t slot, lod_selection was, lod_selection now)
{
    lod_claims *claims = step->claims;
    if (lod_claims_find(claims, slot) == LOD_NIL && !is_of_interest(claims, step, slot, was, now)) {
        claims->passed_change |= was != now;
        return false;
    }
    uint32_t position = lod_claims_take(claims, step, slot);
    if (position != LOD_NIL) {
        lod_claim *claim = &claims->all.at[position];
        claim->told = claim->knows_told ? claim->told : was;
        claim->knows_told = true;
        claim->has_old_base |= !read_report(claim, now, &claim->base);
    }
    return true;
}

bool lod_claims_note_limit(lod_step *step, uint32_t slot, lod_selection was, lod_selection now)
{
    lod_claims *claims = step->claims;
    lod_selection limit = claims->is_listing ? was : now; /* a list reports them as gone */
    if (lod_claims_find(claims, slot) != LOD_NIL ||
        (limit >= 0 && limit < lod_claims_below(step, slot))) {
        uint32_t position = lod_claims_take(claims, step, slot);
        if (position != LOD_NIL) {
            lod_claim *claim = &claims->all.at[position];
            claim->has_old_limit = !read_report(claim, limit, &claim->limit);
        }
    }
    return true;
}

static bool has_claim(lod_step *step, uint32_t slot, lod_selection was, lod_selection now)
{
    (void)was, (void)now;
    return lod_claims_find(step->claims, slot) != LOD_NIL;
}

void lod_claims_list(const lod_claims *claims, const lod_evaluator_ops *ops, const void *state,
                     lod_step *step)
{
    step->claims = (lod_claims *)claims; /* listing only reads them */
    step->divert = claims->all.count > 0 ? has_claim : NULL;
    ops->list(state, step);
    step->divert = NULL;
    for (size_t at = 0; at < claims->all.count; at++) {
        lod_step_spend(step, 10);
        lod_step_report(step, claims->all.at[at].slot, claims->all.at[at].told, LOD_INACTIVE);
    }
}

void lod_claims_give_back_room(lod_claims *claims, lod_meter *meter)
{
    size_t needed = claims->all.count + FEW_CLAIMS;
    if (claims->all.capacity > 4 * needed) {
        lod_array_shrink(&claims->all, needed, meter);
        lod_array_shrink(&claims->awake, needed, meter);
        lod_array_shrink(&claims->bounds, needed / 4, meter);
        lod_array_release(&claims->requests, meter);
        lod_table_trim(&claims->positions, meter);
    }
}

void lod_claims_renumber(lod_claims *claims, const lod_renumbering *slots, lod_meter *meter)
{
    lod_table_wipe(&claims->positions, meter);
    for (uint32_t at = 0; at < claims->all.count; at++) {
        uint32_t *slot = &claims->all.at[at].slot;
        *slot = lod_renumbered(slots, *slot);
        assert(*slot != LOD_NIL); /* the history keeps every root of the view's last step */
        lod_table_insert(&claims->positions, lod_hash_handle(*slot), at);
        lod_meter_spend(meter, CLAIM_WORK);
    }
}

void lod_claims_free(lod_claims *claims, lod_meter *meter)
{
    lod_array_release(&claims->all, meter);
    lod_array_release(&claims->awake, meter);
    lod_array_release(&claims->requests, meter);
    lod_array_release(&claims->bounds, meter);
    lod_table_release(&claims->positions, meter);
    *claims = (lod_claims){0};
}

size_t lod_claims_memory(const lod_claims *claims)
{
    return lod_array_memory(&claims->all) + lod_array_memory(&claims->awake) +
           lod_array_memory(&claims->requests) + lod_array_memory(&claims->bounds) +
           lod_table_memory(&claims->positions);
}
