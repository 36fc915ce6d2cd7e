/* What the engine knows of each type of heuristic, said once.
 *
 * Code that differs by type switches on it, or on a shape (index/target.h), with no `default`. So
 * after adding a type or a shape, the compiler lists every place that needs a case. */
#ifndef LOD_HEURISTIC_TYPE_H
#define LOD_HEURISTIC_TYPE_H

#include <lod/heuristic.h>

enum {
    LOD_HEURISTIC_TYPES = LOD_HEURISTIC_SCREEN_ERROR + 1,
};

/* The part of a camera that a metric is worked out from. A camera without it cannot use the rule.
 */
typedef enum lod_input {
    LOD_INPUT_POSITION,
    LOD_INPUT_LENS, /* and the position and rotation */
    LOD_INPUT_SIGNAL,
    LOD_INPUT_UNKNOWN, /* a custom type that the scene lacks, which no camera can use */
} lod_input;

typedef struct lod_type_traits {
    const char *name; /* in the scene document; NULL where each heuristic has its own */
    lod_input input;

    /* Its thresholds descend, the greatest metric over the eyes counts, and far away that is 0. */
    bool descends;

    bool has_extent; /* by default: from -1 to 1 */
} lod_type_traits;

static inline lod_type_traits lod_traits_of(lod_heuristic_type type)
{
    switch (type) {
    case LOD_HEURISTIC_DISTANCE:
        return (lod_type_traits){"distance", LOD_INPUT_POSITION};
    case LOD_HEURISTIC_SCREEN_SIZE:
        return (lod_type_traits){"screen_size", LOD_INPUT_LENS, .descends = true,
                                 .has_extent = true};
    case LOD_HEURISTIC_SCREEN_ERROR:
        return (lod_type_traits){"screen_error", LOD_INPUT_LENS};
    case LOD_HEURISTIC_SIGNAL:
        return (lod_type_traits){"signal", LOD_INPUT_SIGNAL};
    case LOD_HEURISTIC_OTHER:
        break;
    }
    return (lod_type_traits){NULL, LOD_INPUT_POSITION};
}

#endif
