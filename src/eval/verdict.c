#include "eval/verdict.h"

#define UNRANKED SIZE_MAX

void lod_outlook_init(lod_outlook *outlook, const lod_scene *scene, const lod_view_options *options,
                      const lod_shot *shot, const lod_overrides *overrides, lod_tense tense,
                      lod_meter *meter)
{
    /* Field by field, since the tables are too large to clear on every step. */
    outlook->scene = scene;
    outlook->options = options;
    outlook->shot = shot;
    outlook->overrides = lod_pool_count(&overrides->pool) > 0 ? overrides : NULL;
    outlook->meter = outlook->heritage.meter = meter;
    outlook->known = 0;
    lod_overrides_inherit(overrides, tense, scene, &outlook->heritage);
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

static bool is_usable(const lod_shot *shot, lod_input input, lod_text signal)
{
    switch (input) {
    case LOD_INPUT_POSITION:
        return true;
    case LOD_INPUT_LENS:
        return shot->has_lens;
    case LOD_INPUT_SIGNAL:
        return lod_shot_signal(shot, signal) != NULL;
    case LOD_INPUT_UNKNOWN:
        break;
    }
    return false;
}

bool lod_outlook_admits_tree(const lod_outlook *outlook, const lod_tree *tree)
{
    return rank_of(outlook->options, tree->domain) != UNRANKED &&
           is_usable(outlook->shot, lod_shape_input(tree->class.shape), tree->signal);
}

static lod_verdict without_override(const lod_outlook *outlook, const lod_kind *kind)
{
    const lod_view_options *options = outlook->options;
    lod_verdict verdict = {
        .last = (float)kind->item_count - 1,
        .choice = LOD_NO_CHOICE,
        .reason = LOD_REASON_DEFAULT,
        .unmatched = options->matched_only,
        .hides_last = options->sparse && !kind->nested,
    };
    float level = (float)kind->default_index;
    size_t best = UNRANKED;
    for (size_t at = 0; at < kind->choice_count; at++) {
        const lod_choice *choice = &kind->choices[at];
        size_t rank = rank_of(options, lod_choice_domain(kind, choice));
        verdict.unmatched &= rank == UNRANKED;
        if (rank < best &&
            is_usable(outlook->shot, choice->input, lod_choice_signal(kind, choice))) {
            best = rank;
            level = choice->resting_level;
            verdict.choice = (int16_t)at;
            verdict.reason = LOD_REASON_HEURISTIC;
        }
    }
    if (kind->item_count == 0) {
        verdict.choice = LOD_NO_CHOICE;
        verdict.reason = LOD_REASON_NO_ITEMS;
    }
    verdict.resting = kind->item_count == 0 ? LOD_NONE : lod_select(options, level, verdict.last);
    return verdict;
}

static lod_verdict with_override(const lod_outlook *outlook, lod_verdict verdict,
                                 lod_inherited override)
{
    if (verdict.reason == LOD_REASON_NO_ITEMS) {
        return verdict;
    }
    switch ((lod_override_mode) override.mode) {
    case LOD_OVERRIDE_NO_LOD:
        verdict.resting = LOD_NONE;
        break;
    case LOD_OVERRIDE_ALL_LOD:
        verdict.resting = LOD_ALL;
        break;
    case LOD_OVERRIDE_INDEXED_LOD:
        verdict.resting = lod_select(outlook->options, override.index, verdict.last);
        break;
    case LOD_OVERRIDE_INHERITED:
    case LOD_OVERRIDE_NO_OVERRIDE:
        return verdict;
    }
    verdict.choice = LOD_NO_CHOICE;
    verdict.reason = LOD_REASON_OVERRIDE;
    return verdict;
}

void lod_outlook_learn(lod_outlook *outlook, uint32_t kind)
{
    size_t at = kind % LOD_VERDICTS_KEPT;
    const lod_kind *facts = lod_scene_kind(outlook->scene, kind);
    size_t names = outlook->options->domain_count + outlook->shot->signals.count;
    lod_meter_spend(outlook->meter, 40 + facts->choice_count * names * 8);
    outlook->known |= (uint64_t)1 << at;
    outlook->kinds[at] = kind;
    outlook->unoverridden[at] = without_override(outlook, facts);
    outlook->verdicts[at] = with_override(outlook, outlook->unoverridden[at], facts->override);
}

lod_inherited lod_outlook_override(lod_outlook *outlook, uint32_t kind, uint32_t node)
{
    lod_inherited found = lod_inherit(&outlook->heritage, node);
    bool nearer = found.path_size >= lod_scene_kind(outlook->scene, kind)->override.path_size;
    return nearer ? found : (lod_inherited){0};
}

lod_verdict lod_outlook_overrule(lod_outlook *outlook, uint32_t kind, uint32_t node)
{
    lod_verdict verdict = lod_kind_verdict(outlook, kind);
    lod_inherited override = lod_outlook_override(outlook, kind, node);
    return override.path_size == 0
               ? verdict
               : with_override(outlook, outlook->unoverridden[kind % LOD_VERDICTS_KEPT], override);
}

uint64_t lod_shown_cost(const lod_scene *scene, uint32_t kind, lod_selection selection)
{
    if (selection == LOD_INACTIVE || selection == LOD_NONE) {
        return 0;
    }
    const lod_kind *facts = lod_scene_kind(scene, kind);
    const uint64_t *costs = lod_kind_costs(facts);
    size_t first = selection == LOD_ALL ? 0 : (size_t)selection;
    size_t last = selection == LOD_ALL ? facts->item_count - 1 : first + (selection > (float)first);
    uint64_t total = 0;
    for (size_t item = first; costs != NULL && item <= last; item++) {
        total += costs[item];
    }
    return total;
}
