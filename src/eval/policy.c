#include "eval/policy.h"

#define UNRANKED SIZE_MAX

void lod_policy_cache_init(lod_policy_cache *cache, const lod_scene *scene,
                           const lod_view_options *options, const lod_camera_copy *camera,
                           const lod_overrides *overrides, lod_when when, lod_meter *meter)
{
    /* Field by field, since the tables are too large to clear on every step. */
    cache->scene = scene;
    cache->options = options;
    cache->camera = camera;
    const lod_view_override_note *top = lod_overrides_only_top(overrides);
    cache->overrides = top == NULL && lod_pool_count(&overrides->pool) > 0 ? overrides : NULL;
    cache->top = (lod_inherited){0};
    if (top != NULL && top->setting[when].mode != LOD_OVERRIDE_INHERITED) {
        cache->top =
            (lod_inherited){top->setting[when].index, 1, (uint16_t)top->setting[when].mode};
    }
    cache->meter = cache->override_cache.meter = meter;
    cache->known = 0;
    lod_overrides_inherit(overrides, when, scene, &cache->override_cache);
}

/* A domain's place in the view's order of preference. */
static size_t rank_of(const lod_view_options *options, lod_text domain)
{
    if (domain.size == 0) {
        return options->domain_count;
    }
    for (size_t at = 0; at < options->domain_count; at++) {
        if (lod_text_equal(options->domains[at], domain)) {
            return at;
        }
    }
    return UNRANKED;
}

static bool is_usable(const lod_camera_copy *camera, lod_input input, lod_text signal)
{
    switch (input) {
    case LOD_INPUT_POSITION:
        return true;
    case LOD_INPUT_LENS:
        return camera->has_lens;
    case LOD_INPUT_SIGNAL:
        return lod_camera_copy_signal(camera, signal) != NULL;
    case LOD_INPUT_UNKNOWN:
        break;
    }
    return false;
}

bool lod_can_use_tree(const lod_policy_cache *cache, const lod_tree *tree)
{
    return rank_of(cache->options, tree->domain) != UNRANKED &&
           is_usable(cache->camera, lod_shape_input(tree->class.shape), tree->signal);
}

static lod_policy without_override(const lod_policy_cache *cache, const lod_kind *kind)
{
    const lod_view_options *options = cache->options;
    lod_policy policy = {
        .last = (float)kind->item_count - 1,
        .choice = LOD_NO_CHOICE,
        .reason = LOD_REASON_DEFAULT,
        .is_left_out = options->matched_only,
        .hides_last = options->sparse && !kind->nested,
    };
    float level = (float)kind->default_index;
    float vanish_level = 0;
    size_t best = UNRANKED;
    for (size_t at = 0; at < kind->choice_count; at++) {
        const lod_choice *choice = &kind->choices[at];
        size_t rank = rank_of(options, lod_choice_domain(kind, choice));
        policy.is_left_out &= rank == UNRANKED;
        if (rank < best &&
            is_usable(cache->camera, choice->input, lod_choice_signal(kind, choice))) {
            best = rank;
            level = choice->resting_level;
            vanish_level = choice->vanish_level;
            policy.choice = (int16_t)at;
            policy.reason = LOD_REASON_HEURISTIC;
        }
    }
    if (kind->item_count == 0) {
        policy.choice = LOD_NO_CHOICE;
        policy.reason = LOD_REASON_NO_ITEMS;
    } else if (vanish_level > 0) {
        policy.last = fminf(vanish_level, (float)kind->item_count);
        policy.vanishes = true;
        policy.hides_last = options->sparse;
        level = lod_fit_level(level, vanish_level, policy.last);
    }
    policy.resting = kind->item_count == 0 ? LOD_NONE : lod_select(options, level, policy.last);
    return policy;
}

static lod_policy with_override(const lod_policy_cache *cache, uint32_t kind, lod_policy policy,
                                lod_inherited override)
{
    if (policy.reason == LOD_REASON_NO_ITEMS) {
        return policy;
    }
    float last = (float)lod_scene_kind(cache->scene, kind)->item_count - 1;
    switch ((lod_override_mode) override.mode) {
    case LOD_OVERRIDE_NO_LOD:
        policy.resting = LOD_NONE;
        break;
    case LOD_OVERRIDE_ALL_LOD:
        policy.resting = LOD_ALL;
        break;
    case LOD_OVERRIDE_INDEXED_LOD:
        policy.resting = lod_select(cache->options, override.index, last);
        break;
    case LOD_OVERRIDE_INHERITED:
    case LOD_OVERRIDE_NO_OVERRIDE:
        return policy;
    }
    /* A sparse client draws nothing for a root that could vanish and is not reported. */
    if (policy.vanishes) {
        policy.is_left_out |= policy.hides_last && policy.resting == LOD_NONE;
        policy.vanishes = policy.hides_last = false;
    }
    policy.last = last;
    policy.choice = LOD_NO_CHOICE;
    policy.reason = LOD_REASON_OVERRIDE;
    return policy;
}

void lod_policy_cache_fill(lod_policy_cache *cache, uint32_t kind)
{
    size_t at = kind % LOD_CACHED_POLICIES;
    const lod_kind *of = lod_scene_kind(cache->scene, kind);
    size_t names = cache->options->domain_count + cache->camera->signals.count;
    lod_meter_spend(cache->meter, 40 + of->choice_count * names * 8);
    cache->known |= (uint64_t)1 << at;
    cache->kinds[at] = kind;
    cache->unoverridden[at] = without_override(cache, of);
    bool top_is_nearer = cache->top.path_size > 0 && of->override.path_size <= 1;
    cache->policies[at] = with_override(cache, kind, cache->unoverridden[at],
                                        top_is_nearer ? cache->top : of->override);
}

lod_inherited lod_view_override_at(lod_policy_cache *cache, uint32_t kind, uint32_t node)
{
    lod_inherited found = lod_inherit(&cache->override_cache, node);
    bool nearer = found.path_size >= lod_scene_kind(cache->scene, kind)->override.path_size;
    return nearer ? found : (lod_inherited){0};
}

lod_policy lod_overridden_policy(lod_policy_cache *cache, uint32_t kind, uint32_t node)
{
    lod_policy policy = lod_kind_policy(cache, kind);
    lod_inherited override = lod_view_override_at(cache, kind, node);
    return override.path_size == 0
               ? policy
               : with_override(cache, kind, cache->unoverridden[kind % LOD_CACHED_POLICIES],
                               override);
}

uint64_t lod_shown_cost(const lod_scene *scene, uint32_t kind, lod_selection selection)
{
    if (selection == LOD_INACTIVE || selection == LOD_NONE) {
        return 0;
    }
    const lod_kind *of = lod_scene_kind(scene, kind);
    const uint64_t *costs = lod_kind_costs(of);
    size_t first = selection == LOD_ALL ? 0 : (size_t)selection;
    size_t last = selection == LOD_ALL ? of->item_count - 1 : first + (selection > (float)first);
    uint64_t total = 0;
    for (size_t item = first; costs != NULL && item <= last; item++) {
        total += costs[item];
    }
    return total;
}
