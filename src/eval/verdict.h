/* The rules of selection that need no measuring. Every evaluator decides by these. */
#ifndef LOD_EVAL_VERDICT_H
#define LOD_EVAL_VERDICT_H

#include "eval/overrides.h"
#include "eval/shot.h"

#include <math.h>

enum {
    LOD_NO_CHOICE = -1,
    LOD_VERDICTS_KEPT = 64,
};

/* How an active root is decided. */
typedef struct lod_verdict {
    lod_selection resting; /* its selection; if a heuristic decides, the one far from every eye */
    float last;            /* item */
    int16_t choice;        /* the position of the heuristic that decides, or LOD_NO_CHOICE */
    uint8_t reason;
    bool unmatched;  /* `matched_only` leaves it out */
    bool hides_last; /* `sparse` leaves it out on its last item */
} lod_verdict;

/* A view's settings at one step, with the verdicts that they have given for recent kinds. */
typedef struct lod_outlook {
    const lod_scene *scene;
    const lod_view_options *options;
    const lod_shot *shot;
    const lod_overrides *overrides; /* NULL if the view has none, in either tense */
    lod_meter *meter;

    uint64_t known; /* a bit for each of the below */
    uint32_t kinds[LOD_VERDICTS_KEPT];
    lod_verdict verdicts[LOD_VERDICTS_KEPT];
    lod_verdict unoverridden[LOD_VERDICTS_KEPT];

    lod_heritage heritage; /* of the view's overrides */
} lod_outlook;

void lod_outlook_init(lod_outlook *outlook, const lod_scene *scene, const lod_view_options *options,
                      const lod_shot *shot, const lod_overrides *overrides, lod_tense tense,
                      lod_meter *meter);

/* Whether the heuristics in a tree could decide for the view. */
bool lod_outlook_admits_tree(const lod_outlook *outlook, const lod_tree *tree);

/* The view's own override at a node, if it comes before the scene's. Else `path_size` is 0. */
lod_inherited lod_outlook_override(lod_outlook *outlook, uint32_t kind, uint32_t node);

void lod_outlook_learn(lod_outlook *outlook, uint32_t kind);
lod_verdict lod_outlook_overrule(lod_outlook *outlook, uint32_t kind, uint32_t node);

/* For any root of a kind that none of the view's own overrides reaches. */
static inline lod_verdict lod_kind_verdict(lod_outlook *outlook, uint32_t kind)
{
    size_t at = kind % LOD_VERDICTS_KEPT;
    if (!(outlook->known >> at & 1) || outlook->kinds[at] != kind) {
        lod_outlook_learn(outlook, kind);
    }
    return outlook->verdicts[at];
}

static inline lod_verdict lod_root_verdict(lod_outlook *outlook, uint32_t kind, uint32_t node)
{
    return outlook->overrides == NULL ? lod_kind_verdict(outlook, kind)
                                      : lod_outlook_overrule(outlook, kind, node);
}

/* Clamps a level to the items, and rounds it as the view asks. It never decreases as the level
 * rises, which is what lets the fast evaluator keep selections in place of previous metrics. */
static inline lod_selection lod_select(const lod_view_options *options, float level, float last)
{
    float clamped = level > last ? last : level > 0 ? level : 0;
    if (!options->blend) {
        return (float)(uint32_t)(clamped + 0.5);
    }
    double steps = options->blend_steps;
    return steps == 0 ? clamped : (float)((double)(uint64_t)(clamped * steps + 0.5) / steps);
}

static inline bool lod_shows(lod_selection selection, uint16_t item)
{
    return selection == LOD_ALL ||
           (selection > (float)item - 1 && selection < (float)item + 1 && selection >= 0);
}

/* False if a root with these `children` surely shows none of them. */
static inline bool lod_may_show_children(lod_selection selection, size_t item_count,
                                         uint8_t children)
{
    if (selection < 0) {
        return selection == LOD_ALL && children != 0;
    }
    size_t item = (size_t)selection;
    size_t next = item + (selection > (float)item);
    return (children & (lod_item_bit(item, item_count) | lod_item_bit(next, item_count))) != 0;
}

static inline lod_selection lod_reported(lod_verdict verdict, lod_selection selection)
{
    return verdict.unmatched || (verdict.hides_last && selection == verdict.last) ? LOD_INACTIVE
                                                                                  : selection;
}

/* What the shown items of a root of this kind cost together. */
uint64_t lod_shown_cost(const lod_scene *scene, uint32_t kind, lod_selection selection);

#endif
