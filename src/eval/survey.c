#include "eval/fast.h"

/* A horizon that has had to grow is given this much more, so that a steady zoom does not need a
 * survey on every step; and one that is too wide by the second factor is drawn in. */
#define HORIZON_HEADROOM 1.08F
#define HORIZON_EXCESS 1.5F

enum {
    LIFT_WORK = 50,
    TREE_WORK = 60,
    REFRESH_WORK = 20,
    BRANCH_WORK = 30,
    LEAF_WORK = 15, /* for finding one that is near */
};

void lod_pass_lift(lod_pass *pass, const lod_watch *watch, lod_lanes lanes)
{
    LOD_EACH_LANE (lane, watch->held & lanes) {
        uint32_t visit =
            lod_fast_scratch_visit(pass->scratch, watch->block->slots[lane], pass->meter);
        lod_step_spend(pass->step, LIFT_WORK);
        if (visit == LOD_NIL) {
            pass->step->failed = true;
            return;
        }
        pass->scratch->visits.at[visit].lifted = watch->block->selections[lane];
    }
}

static void evict(lod_pass *pass, lod_watch *watch, lod_lanes lanes)
{
    lod_step_spend(pass->step, 5);
    lod_pass_lift(pass, watch, lanes);
    lod_watch_release(watch, &pass->fast->blocks, lanes);
    watch->muted &= (lod_lanes)~lanes;
    watch->deciding &= (lod_lanes)~lanes;
}

static bool is_usable(const lod_pass *pass, const lod_tree *tree)
{
    lod_step_spend(pass->step, TREE_WORK);
    return lod_outlook_admits_tree(pass->step->after, tree);
}

static void dismiss_lists(lod_pass *pass)
{
    lod_fast *fast = pass->fast;
    const lod_index *index = &pass->scene->index;
    uint32_t kept = 0;
    lod_table_clear(&fast->list_of);
    for (size_t at = 0; at < fast->lists.count; at++) {
        lod_watchlist *list = &fast->lists.at[at];
        const lod_tree *tree = lod_index_find_tree(index, list->tree, list->born);
        if (!pass->sweeping && tree != NULL && is_usable(pass, tree)) {
            fast->lists.at[kept++] = *list;
            continue;
        }
        for (size_t position = 0; position < list->watches.count; position++) {
            evict(pass, &list->watches.at[position], UINT16_MAX);
        }
        lod_watchlist_free(list, pass->meter);
    }
    fast->lists.count = kept;
}

void lod_pass_muster(lod_pass *pass)
{
    lod_fast *fast = pass->fast;
    const lod_index *index = &pass->scene->index;
    dismiss_lists(pass);
    if (!lod_table_reserve_metered(&fast->list_of, lod_index_tree_count(index), pass->meter)) {
        pass->step->failed = true;
        return;
    }
    for (uint32_t at = 0; at < fast->lists.count; at++) {
        lod_table_insert(&fast->list_of, lod_hash_handle(fast->lists.at[at].tree), at);
        lod_step_spend(pass->step, 20);
    }
    fast->uses_lens = false;
    int least_octave = INT8_MAX;
    LOD_EACH_TREE (handle, index) {
        const lod_tree *tree = lod_index_tree(index, handle);
        if (!is_usable(pass, tree)) {
            continue;
        }
        fast->uses_lens |= lod_shape_input(tree->class.shape) == LOD_INPUT_LENS;
        least_octave = tree->class.octave < least_octave ? tree->class.octave : least_octave;
        if (lod_table_get(&fast->list_of, handle) != LOD_NIL) {
            continue;
        }
        if (!lod_array_reserve(&fast->lists, 1)) {
            pass->step->failed = true;
            return;
        }
        lod_table_insert(&fast->list_of, lod_hash_handle(handle), (uint32_t)fast->lists.count);
        lod_watchlist_init(&fast->lists.at[fast->lists.count++], index, handle);
    }
    fast->least_reach = ldexp(1, least_octave);
    if (fast->lists.capacity > 4 * fast->lists.count + LOD_LANES) {
        lod_array_shrink(&fast->lists, fast->lists.count, pass->meter);
    }
}

/* Takes in what edits have done to a watched leaf. It may remove the watch. */
static void refresh(lod_pass *pass, lod_watchlist *list, uint32_t position)
{
    lod_watch *watch = &list->watches.at[position];
    const lod_leaf_slot *slot = lod_index_leaf_slot(&pass->scene->index, watch->handle);
    lod_step_spend(pass->step, REFRESH_WORK);
    if (slot->stamp <= pass->step->seen) {
        return;
    }
    if (slot->tree != list->tree) {
        evict(pass, watch, UINT16_MAX);
        lod_watchlist_remove(list, position);
        return;
    }
    if (slot->jolted > pass->step->seen) {
        watch->leaf = slot->leaf;
        evict(pass, watch, lod_leaf_placed_since(watch->leaf, pass->step->seen));
        lod_watchlist_wake(list, position);
    } else {
        lod_watchlist_hasten(list, position, (float)(slot->drift - watch->drift) * list->cell);
    }
    watch->drift = slot->drift;
}

/* Looks through the stamped leaves or the watched ones, whichever are fewer. */
static void refresh_stamped(lod_pass *pass, lod_watchlist *list, const lod_tree *tree)
{
    uint64_t unseen = tree->stampings - list->stampings;
    if (unseen > LOD_RECENT || unseen > list->watches.count) {
        for (size_t position = list->watches.count; position-- > 0;) {
            refresh(pass, list, (uint32_t)position);
        }
        return;
    }
    for (uint64_t at = list->stampings; at < tree->stampings; at++) {
        uint32_t position = lod_table_get(&list->positions, tree->recent[at % LOD_RECENT]);
        if (position != LOD_NIL) {
            refresh(pass, list, position);
        }
    }
}

typedef struct search {
    lod_pass *pass;
    lod_watchlist *list;
    uint64_t since; /* only what was stamped after this is of interest */
    size_t eye;
    float slack;
} search;

static void search_branch(search *job, uint32_t handle)
{
    const lod_index *index = &job->pass->scene->index;
    const lod_branch *branch = lod_index_branch(index, handle);
    lod_lanes near = job->pass->fast->kernels->probe(branch, &job->pass->gaze, job->eye,
                                                     &job->list->horizon, &job->slack);
    LOD_EACH_LANE (at, near) {
        if (job->since > 0 && branch->stamp[at] <= job->since) {
            near &= (lod_lanes) ~(1U << at);
        } else if (branch->height > 1) {
            lod_prefetch_bytes(lod_index_branch(index, branch->child[at]),
                               offsetof(lod_branch, stamp));
        } else {
            lod_prefetch(lod_index_leaf_slot(index, branch->child[at]));
        }
    }
    lod_step *step = job->pass->step;
    lod_step_charge(step, BRANCH_WORK + LEAF_WORK * (size_t)__builtin_popcount(near));
    LOD_EACH_LANE (at, step->failed ? 0U : near) {
        if (branch->height > 1) {
            search_branch(job, branch->child[at]);
            continue;
        }
        uint32_t position =
            lod_watchlist_add(job->list, index, branch->child[at], job->pass->meter);
        if (position == LOD_NIL) {
            step->failed = true;
        } else {
            job->list->watches.at[position].is_wanted |= job->since == 0;
        }
    }
}

/* Lists the near leaves, and returns how far the eyes may travel before another is in reach. */
static float search_tree(search job)
{
    uint32_t top = lod_index_tree(&job.pass->scene->index, job.list->tree)->top;
    job.slack = LOD_BIG;
    for (job.eye = 0; job.eye < job.pass->gaze.eye_count; job.eye++) {
        search_branch(&job, top);
    }
    return job.slack;
}

static void survey_all(lod_pass *pass, lod_watchlist *list)
{
    list->travel_left = search_tree((search){pass, list});
    lod_watchlist_sift(list, pass->meter);
}

void lod_pass_shed(lod_pass *pass)
{
    lod_fast *fast = pass->fast;
    lod_blocks old = fast->blocks;
    fast->blocks = (lod_blocks){0};
    for (size_t at = 0; at < fast->lists.count && !pass->step->failed; at++) {
        survey_all(pass, &fast->lists.at[at]);
        pass->step->failed |=
            !lod_watchlist_move_blocks(&fast->lists.at[at], &fast->blocks, pass->meter);
    }
    lod_blocks_free(&old, pass->meter);
}

static bool adjust(float *used, float needed)
{
    if (*used >= needed && *used <= needed * HORIZON_EXCESS) {
        return false;
    }
    *used = *used > 0 && *used < needed ? needed * HORIZON_HEADROOM : needed;
    return true;
}

/* True if the list's horizon had to change. */
static bool adjust_horizon(lod_horizon *used, const lod_horizon *needed)
{
    bool changed = adjust(&used->scale, needed->scale);
    changed |= adjust(&used->flat_scale, needed->flat_scale);
    changed |= adjust(&used->limit, needed->limit);
    changed |= adjust(&used->spread, needed->spread);
    return changed;
}

void lod_pass_survey(lod_pass *pass, lod_watchlist *list)
{
    const lod_index *index = &pass->scene->index;
    uint64_t seen = pass->step->seen;
    const lod_tree *tree = index->now > seen ? lod_index_tree(index, list->tree) : NULL;
    bool stamped = tree != NULL && tree->stamp > seen;
    if (stamped) {
        refresh_stamped(pass, list, tree);
        list->stampings = tree->stampings;
    }
    list->travel_left -= pass->travel;
    if (adjust_horizon(&list->horizon, &pass->horizons[list->class.shape]) ||
        list->travel_left <= 0) {
        survey_all(pass, list);
    } else if (stamped) {
        float slack = search_tree((search){pass, list, .since = seen});
        list->travel_left = slack < list->travel_left ? slack : list->travel_left;
    }
}
