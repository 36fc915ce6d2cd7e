/* Finds the roots that may have changed for reasons that no kernel sees, without looking at all of
 * them. Each search may meet a root more than once, and may meet some that have not changed. */
#ifndef LOD_EVAL_AFFECTED_H
#define LOD_EVAL_AFFECTED_H

#include "eval/fast.h"

/* A search either revisits the roots that it finds, or only counts them. */
typedef struct lod_finder {
    lod_pass *pass;
    bool only_counts;
    size_t count, enough; /* counting stops once it is past `enough` */
} lod_finder;

static inline bool lod_finder_found_too_many(const lod_finder *finder)
{
    return finder->count > finder->enough;
}

/* The roots that have been edited since the last step, but for those that neither were nor are of
 * interest at rest, and the descendants of a removed root. */
void lod_find_edited(lod_finder *finder);

/* The roots under the view's overrides: all of them, or the ones given since the last step. */
void lod_find_overridden(lod_finder *finder, bool only_changed);

/* For a full pass: the top-level roots whose report at rest differs from the last step's, and those
 * that may show children at rest. */
void lod_find_resting(lod_finder *finder);

/* Adds to the candidates the children that a revisited parent has shown or hidden. */
void lod_add_child_candidates(lod_pass *pass, const lod_visit *parent);

#endif
