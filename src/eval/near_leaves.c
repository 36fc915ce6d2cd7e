/* Keeps a view's leaf caches in step with the index's trees, their edits, and the eyes. */
#include "eval/fast.h"

/* A horizon that has had to grow is given this much more, so that a steady zoom does not need a
 * search on every step. One that is too wide by the second factor is narrowed. */
#define HORIZON_HEADROOM 1.08F
#define HORIZON_EXCESS 1.5F

/* A slide of up to this share of the reach counts as the eye's travel, and needs no search. */
#define SHORT_SLIDE (1.0 / 32)

enum {
    LOOK_AHEAD = 16, /* leaves */
    STAMP_WORK = 5,
    SAVE_WORK = 50,
    TREE_WORK = 60,
    REFRESH_WORK = 20,
    BRANCH_WORK = 30,
    LEAF_WORK = 15, /* for finding one that is near */
};

void lod_pass_save_selections(lod_pass *pass, const lod_leaf_state *cached, lod_lanes lanes)
{
    LOD_EACH_LANE (lane, cached->held & lanes) {
        uint32_t slot = cached->roots->slots[lane];
        lod_selection held = lod_leaf_state_selection(cached, lane);
        lod_step_spend(pass->step, SAVE_WORK);
        if (pass->is_full && lod_pass_put_to_rest(pass, slot, held)) {
            continue;
        }
        uint32_t visit = lod_fast_scratch_visit(pass->scratch, slot, pass->meter);
        if (visit == LOD_NIL) {
            pass->step->failed = true;
            return;
        }
        pass->scratch->visits.at[visit].saved = held;
    }
}

static void evict(lod_pass *pass, lod_leaf_cache *cache, lod_leaf_state *cached, lod_lanes lanes)
{
    lod_step_spend(pass->step, 5);
    lod_pass_save_selections(pass, cached, lanes);
    lod_leaf_cache_release(cache, cached, lanes);
    cached->ignored &= (lod_lanes)~lanes;
    cached->deciding &= (lod_lanes)~lanes;
}

static bool is_usable(const lod_pass *pass, const lod_tree *tree)
{
    lod_step_spend(pass->step, TREE_WORK);
    return lod_can_use_tree(pass->step->after, tree);
}

static void drop_caches(lod_pass *pass)
{
    lod_fast *fast = pass->fast;
    const lod_index *index = &pass->scene->index;
    uint32_t kept = 0;
    lod_table_clear(&fast->cache_of);
    for (size_t at = 0; at < fast->caches.count; at++) {
        lod_leaf_cache *cache = &fast->caches.at[at];
        const lod_tree *tree = lod_index_find_tree(index, cache->tree, cache->born);
        if (!pass->is_full && tree != NULL && is_usable(pass, tree)) {
            fast->caches.at[kept++] = *cache;
            continue;
        }
        for (size_t position = 0; position < cache->leaves.count; position++) {
            evict(pass, cache, &cache->leaves.at[position], UINT16_MAX);
        }
        lod_leaf_cache_free(cache, pass->meter);
    }
    fast->caches.count = kept;
}

void lod_pass_sync_trees(lod_pass *pass)
{
    lod_fast *fast = pass->fast;
    const lod_index *index = &pass->scene->index;
    drop_caches(pass);
    if (!lod_table_reserve_metered(&fast->cache_of, lod_index_tree_count(index), pass->meter)) {
        pass->step->failed = true;
        return;
    }
    for (uint32_t at = 0; at < fast->caches.count; at++) {
        lod_table_insert(&fast->cache_of, lod_hash_handle(fast->caches.at[at].tree), at);
        lod_step_spend(pass->step, 20);
    }
    fast->types = 0;
    fast->uses_lens = false;
    int least_octave = INT8_MAX;
    LOD_EACH_TREE (handle, index) {
        const lod_tree *tree = lod_index_tree(index, handle);
        if (!is_usable(pass, tree)) {
            continue;
        }
        fast->types |= 1U << lod_shape_traits_of(tree->class.shape).type;
        fast->uses_lens |= lod_shape_input(tree->class.shape) == LOD_INPUT_LENS;
        least_octave = tree->class.octave < least_octave ? tree->class.octave : least_octave;
        if (lod_table_get(&fast->cache_of, handle) != LOD_NIL) {
            continue;
        }
        if (!lod_array_reserve(&fast->caches, 1)) {
            pass->step->failed = true;
            return;
        }
        lod_table_insert(&fast->cache_of, lod_hash_handle(handle), (uint32_t)fast->caches.count);
        lod_leaf_cache_init(&fast->caches.at[fast->caches.count++], index, handle);
    }
    fast->least_reach = ldexp(1, least_octave);
    if (fast->caches.capacity > 4 * fast->caches.count + LOD_LANES) {
        lod_array_shrink(&fast->caches, fast->caches.count, pass->meter);
    }
}

/* Takes in what edits have done to a stamped leaf, which may remove it. */
static void refresh(lod_pass *pass, lod_leaf_cache *cache, uint32_t position)
{
    const lod_index *index = &pass->scene->index;
    uint64_t seen = pass->step->seen;
    lod_leaf_state *cached = &cache->leaves.at[position];
    const lod_leaf_slot *slot = lod_index_leaf_slot(index, cached->handle);
    lod_step_spend(pass->step, REFRESH_WORK);
    if (slot->tree != cache->tree) {
        evict(pass, cache, cached, UINT16_MAX);
        lod_leaf_cache_remove(cache, position);
        return;
    }
    if (slot->drift != cached->drift) {
        lod_leaf_cache_wake_sooner(cache, position,
                                   (float)(slot->drift - cached->drift) * cache->cell);
        cached->drift = slot->drift;
    }
    if (slot->invalidated_at <= seen) {
        return;
    }
    const lod_leaf *leaf = cached->leaf = slot->leaf;
    lod_lanes placed = lod_leaf_placed_since(leaf, seen);
    evict(pass, cache, cached, placed);
    if (cached->held != 0) {
        lod_leaf_state_share_roots(cached); /* so that an older list can go */
    }
    /* Removals alone leave the other lanes' slack as it was. */
    if ((placed & leaf->live) != 0 || lod_leaf_reshaped_since(index, leaf, seen)) {
        lod_leaf_cache_wake(cache, position);
    }
}

/* Lists the positions of the stamped leaves, and fetches what refresh() will read. */
static void list_stamped(lod_pass *pass, const lod_leaf_cache *cache)
{
    const lod_index *index = &pass->scene->index;
    const lod_leaf_state *leaves = cache->leaves.at;
    lod_fast_scratch *scratch = pass->scratch;
    scratch->listed.count = 0;
    pass->step->failed |= !lod_scratch_reserve(&scratch->listed, cache->leaves.count);
    for (uint32_t at = 0; at < cache->leaves.count && !pass->step->failed; at++) {
        if (at + LOOK_AHEAD < cache->leaves.count) {
            lod_prefetch(lod_index_leaf_slot(index, leaves[at + LOOK_AHEAD].handle));
        }
        const lod_leaf_slot *slot = lod_index_leaf_slot(index, leaves[at].handle);
        scratch->listed.at[scratch->listed.count] = at;
        scratch->listed.count += slot->stamp > pass->step->seen;
        if (slot->invalidated_at > pass->step->seen) {
            lod_prefetch(&leaves[at].leaf->roots); /* which may be stale, and is only a hint */
            lod_prefetch(leaves[at].roots);
        }
        lod_step_spend(pass->step, STAMP_WORK);
    }
}

/* Looks through the stamped leaves or the cached ones, whichever are fewer. */
static void refresh_stamped(lod_pass *pass, lod_leaf_cache *cache, const lod_tree *tree)
{
    uint64_t unseen = tree->stampings - cache->stampings;
    if (unseen > LOD_RECENT_LEAVES || unseen > cache->leaves.count) {
        list_stamped(pass, cache);
        /* From the end, since removing a leaf moves the last one. */
        for (size_t at = pass->scratch->listed.count; at-- > 0;) {
            refresh(pass, cache, pass->scratch->listed.at[at]);
        }
        return;
    }
    for (uint64_t at = cache->stampings; at < tree->stampings; at++) {
        uint32_t position = lod_table_get(&cache->positions, tree->recent[at % LOD_RECENT_LEAVES]);
        if (position != LOD_NIL) {
            refresh(pass, cache, position);
        }
    }
}

typedef struct search {
    lod_pass *pass;
    lod_leaf_cache *cache;
    uint64_t since; /* only what was stamped after this is of interest */
    size_t eye;
    float slack;
} search;

static void search_branch(search *job, uint32_t handle)
{
    const lod_index *index = &job->pass->scene->index;
    const lod_branch *branch = lod_index_branch(index, handle);
    lod_lanes near = job->pass->fast->kernels->find_near_children(
        branch, &job->pass->params, job->eye, &job->cache->horizon, &job->slack);
    LOD_EACH_LANE (at, near) {
        if (job->since > 0 && branch->stamp[at] <= job->since) {
            near &= (lod_lanes) ~(1U << at);
        } else if (branch->height > 1) {
            lod_prefetch_bytes(lod_index_branch(index, branch->child[at]),
                               offsetof(lod_branch, stamp));
        } else {
            lod_prefetch(lod_index_leaf_slot(index, branch->child[at]));
            lod_table_prefetch(&job->cache->positions, lod_hash_handle(branch->child[at]));
        }
    }
    lod_step *step = job->pass->step;
    lod_step_charge(step, BRANCH_WORK + LEAF_WORK * (size_t)__builtin_popcount(near));
    LOD_EACH_LANE (at, step->failed ? 0U : near) {
        if (branch->height > 1) {
            search_branch(job, branch->child[at]);
        } else {
            step->failed |= !lod_scratch_push(&job->pass->scratch->listed, branch->child[at]);
        }
    }
}

/* Kept apart from the search, so that its prefetches have time to arrive. */
static void cache_near_leaves(const search *job)
{
    lod_pass *pass = job->pass;
    for (size_t at = 0; at < pass->scratch->listed.count && !pass->step->failed; at++) {
        uint32_t position = lod_leaf_cache_add(job->cache, &pass->scene->index,
                                               pass->scratch->listed.at[at], pass->meter);
        lod_meter_spend(pass->meter, LEAF_WORK);
        if (position == LOD_NIL) {
            pass->step->failed = true;
        } else if (job->since == 0) {
            job->cache->leaves.at[position].is_wanted = true;
        }
    }
}

/* Caches the near leaves, and returns how far the eyes may travel before another is in reach. */
static float search_tree(search job)
{
    uint32_t top = lod_index_tree(&job.pass->scene->index, job.cache->tree)->top;
    job.slack = LOD_BIG;
    for (job.eye = 0; job.eye < job.pass->params.eye_count; job.eye++) {
        job.pass->scratch->listed.count = 0;
        search_branch(&job, top);
        cache_near_leaves(&job);
    }
    return job.slack;
}

void lod_pass_prune(lod_pass *pass)
{
    for (size_t at = 0; at < pass->fast->caches.count && !pass->step->failed; at++) {
        lod_leaf_cache *cache = &pass->fast->caches.at[at];
        bool has_emptied = cache->emptied > cache->leaves.count / 2 + LOD_LANES;
        if (has_emptied && !cache->needs_pruning && !cache->class.by_parent) {
            cache->travel_left = search_tree((search){pass, cache});
        }
        if (has_emptied || cache->needs_pruning) {
            lod_leaf_cache_prune(cache, pass->meter);
        }
    }
}

static bool adjust(float *used, float needed)
{
    if (*used >= needed && *used <= needed * HORIZON_EXCESS) {
        return false;
    }
    *used = *used > 0 && *used < needed ? needed * HORIZON_HEADROOM : needed;
    return true;
}

/* True if the horizon in use had to change. */
static bool adjust_horizon(lod_horizon *used, const lod_horizon *needed)
{
    bool changed = adjust(&used->scale, needed->scale);
    changed |= adjust(&used->flat_scale, needed->flat_scale);
    changed |= adjust(&used->limit, needed->limit);
    changed |= adjust(&used->spread, needed->spread);
    return changed;
}

/* True if edits may have brought a leaf nearer by more than `travel_left` now allows for. */
static bool take_in_edits(lod_pass *pass, lod_leaf_cache *cache)
{
    const lod_index *index = &pass->scene->index;
    uint64_t seen = pass->step->seen;
    const lod_tree *tree = index->now > seen ? lod_index_tree(index, cache->tree) : NULL;
    if (tree == NULL || tree->stamp <= seen) {
        return false;
    }
    refresh_stamped(pass, cache, tree);
    double slid = (double)(tree->drift - cache->drift) * cache->cell;
    cache->stampings = tree->stampings;
    cache->drift = tree->drift;
    if (tree->grown_at > seen || !(slid < ldexp(SHORT_SLIDE, cache->class.octave))) {
        return true;
    }
    cache->travel_left -= slid;
    return false;
}

void lod_pass_find_near_leaves(lod_pass *pass, lod_leaf_cache *cache)
{
    bool may_have_grown = take_in_edits(pass, cache);
    bool has_new_horizon = adjust_horizon(&cache->horizon, &pass->horizons[cache->class.shape]);
    cache->travel_left -= pass->travel;
    if (cache->class.by_parent) {
        return;
    }
    if (has_new_horizon || cache->travel_left <= 0) {
        cache->travel_left = search_tree((search){pass, cache});
        cache->needs_pruning = true;
    } else if (may_have_grown) {
        float slack = search_tree((search){pass, cache, .since = pass->step->seen});
        cache->travel_left = slack < cache->travel_left ? slack : cache->travel_left;
    }
}
