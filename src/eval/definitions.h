/* The assets and named heuristics that a describing view has listed, so that it lists each once. */
#ifndef LOD_EVAL_DEFINITIONS_H
#define LOD_EVAL_DEFINITIONS_H

#include "eval/step.h"

/* A handle among the scene's assets or names, times two, plus one for an asset. A handle may pass
 * to another name, which then counts as a change. */
typedef uint32_t lod_definition;

/* All zero is an empty one. */
typedef struct lod_definitions {
    LOD_ARRAY(lod_definition) listed;
    lod_table known; /* the same, as a set */
} lod_definitions;

/* Each of these adds names to the stepper's lists, and sets the step's `failed` if memory runs out.
 */

/* Those that a root is the first to use. */
void lod_definitions_use(lod_definitions *definitions, lod_step *step, uint32_t slot);

/* Those of `from` that have changed after the stamp. Afterwards `to`, which starts empty, has all
 * of `from` that still exist, and what they now use. */
void lod_definitions_renew(const lod_definitions *from, lod_definitions *to, lod_step *step,
                           uint64_t since);

void lod_definitions_free(lod_definitions *definitions);

#endif
