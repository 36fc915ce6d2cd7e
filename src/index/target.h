/* A target is one heuristic of one root, digested into the floats that the vector kernels read. */
#ifndef LOD_INDEX_TARGET_H
#define LOD_INDEX_TARGET_H

#include "heuristic/rule.h"

/* Stands for infinity in the kernels, where infinity itself would produce NaNs. */
#define LOD_BIG 1e30F

/* Numbers above this, or their squares, would come too close to LOD_BIG. */
#define LOD_MAX_MAGNITUDE 1e17

/* The forms in which the kernels measure a heuristic, and the geometry that each stores beside its
 * centre. */
typedef enum lod_shape {
    LOD_SHAPE_POINT,          /* none */
    LOD_SHAPE_BOX,            /* three half lengths, then two unit axes */
    LOD_SHAPE_SKEWED,         /* three half lengths, three inverse rows, three cosines, a stretch */
    LOD_SHAPE_SPHERE,         /* the radius */
    LOD_SHAPE_OUTLINE,        /* three half axes */
    LOD_SHAPE_ERROR,          /* a box's, then those of lod_error_column */
    LOD_SHAPE_PARTED_ERROR,   /* the same, then those of lod_parts_column */
    LOD_SHAPE_UNCULLED_ERROR, /* as LOD_SHAPE_ERROR */
    LOD_SHAPE_SIGNAL,         /* none */
} lod_shape;

typedef enum lod_error_column {
    LOD_ERROR_RADIUS = 9,
    LOD_ERROR_PER_SCALE,
    LOD_ERROR_COLUMNS,
} lod_error_column;

/* The kernels know only some of a screen error's parts, each as a box no thicker than it in any
 * direction. So they can prove that a part is in view, but never that none is. */
enum {
    LOD_KERNEL_PARTS = 4,
    LOD_PART_COLUMNS = 6, /* its centre and its half lengths, along the whole volume's axes */
};

typedef enum lod_parts_column {
    LOD_PARTS_FLOOR = LOD_ERROR_COLUMNS, /* the least that the metric is with no part in view */
    LOD_PARTS_SPAN,                      /* no such box reaches farther from the volume's centre */
    LOD_PARTS_FIRST,
    LOD_PARTS_END = LOD_PARTS_FIRST + LOD_KERNEL_PARTS * LOD_PART_COLUMNS,
} lod_parts_column;

/* A screen error's reach is its error times this, which is about right for the usual lens. */
#define LOD_REACH_PER_ERROR 64.0

/* For the kernels: the threshold that only a screen error out of view has reached. */
#define LOD_VIEW_THRESHOLD 1e25F

enum {
    LOD_SHAPES = LOD_SHAPE_SIGNAL + 1,
    LOD_MAX_GEOMETRY = LOD_PARTS_END,
    LOD_FEW_THRESHOLDS = 3,
    LOD_MAX_KERNEL_THRESHOLDS = 31,
};

/* How a target came to its place. Each way has trees of its own, so that the leaves of roots that
 * stay as they were loaded remain full, and those of still roots unstamped. A target counts as
 * moved only once a move has taken it out of its leaf. */
typedef enum lod_arrival {
    LOD_LOADED,
    LOD_ADDED,
    LOD_MOVED,
} lod_arrival;

/* Targets of one class, domain and signal share a tree. */
typedef struct lod_class {
    uint8_t shape;
    uint8_t threshold_room; /* how many thresholds a lane has room for */
    uint8_t banded;         /* whether it stores blend bands too */
    uint8_t arrival;
    int8_t octave;    /* of the reach, so that one far-reaching root does not widen a leaf of small
                         ones */
    uint8_t vanishes; /* past its last threshold, it selects no item */

    /* It is nested, and a search would find more than parents show: its reach is about as long as
     * its parent's for showing it, or has no bound. Views never search for these. They hold the
     * selection of each one whose parent shows it, at rest or not, and ignore the others. */
    uint8_t by_parent;
} lod_class;

typedef struct lod_target {
    lod_class class;
    lod_text domain, signal;

    /* It rests while the eye is farther from the centre than its radius plus its reach. A camera
     * scales both: see lod_horizon. */
    lod_vec3 centre;
    float reach, radius;

    bool needs_exact; /* beyond the kernels: the exact code must decide it while it is near */

    /* The geometry, then each threshold's start, then each band's width. Thresholds ascend, as in
     * lod_band, and spare ones are LOD_BIG. */
    float columns[LOD_MAX_GEOMETRY + 2 * LOD_MAX_KERNEL_THRESHOLDS];
} lod_target;

typedef struct lod_shape_traits {
    lod_heuristic_type type; /* a custom type takes the shape of a distance */
    uint8_t geometry_columns;
    uint8_t work; /* of the kernel, for one leaf and one eye */
} lod_shape_traits;

static inline lod_shape_traits lod_shape_traits_of(lod_shape shape)
{
    switch (shape) {
    case LOD_SHAPE_POINT:
        return (lod_shape_traits){LOD_HEURISTIC_DISTANCE, 0, 8};
    case LOD_SHAPE_BOX:
        return (lod_shape_traits){LOD_HEURISTIC_DISTANCE, 9, 14};
    case LOD_SHAPE_SKEWED:
        return (lod_shape_traits){LOD_HEURISTIC_DISTANCE, 16, 18};
    case LOD_SHAPE_SPHERE:
        return (lod_shape_traits){LOD_HEURISTIC_SCREEN_SIZE, 1, 25};
    case LOD_SHAPE_OUTLINE:
        return (lod_shape_traits){LOD_HEURISTIC_SCREEN_SIZE, 9, 120};
    case LOD_SHAPE_ERROR:
        return (lod_shape_traits){LOD_HEURISTIC_SCREEN_ERROR, LOD_ERROR_COLUMNS, 50};
    case LOD_SHAPE_PARTED_ERROR:
        return (lod_shape_traits){LOD_HEURISTIC_SCREEN_ERROR, LOD_PARTS_END, 100};
    case LOD_SHAPE_UNCULLED_ERROR:
        return (lod_shape_traits){LOD_HEURISTIC_SCREEN_ERROR, LOD_ERROR_COLUMNS, 16};
    case LOD_SHAPE_SIGNAL:
        return (lod_shape_traits){LOD_HEURISTIC_SIGNAL, 0, 0};
    }
    __builtin_unreachable();
}

static inline lod_input lod_shape_input(lod_shape shape)
{
    return lod_traits_of(lod_shape_traits_of(shape).type).input;
}

static inline bool lod_shape_descends(lod_shape shape)
{
    return lod_traits_of(lod_shape_traits_of(shape).type).descends;
}

static inline size_t lod_geometry_columns(lod_shape shape)
{
    return lod_shape_traits_of(shape).geometry_columns;
}

static inline bool lod_class_equal(lod_class a, lod_class b)
{
    return a.shape == b.shape && a.threshold_room == b.threshold_room && a.banded == b.banded &&
           a.arrival == b.arrival && a.octave == b.octave && a.vanishes == b.vanishes &&
           a.by_parent == b.by_parent;
}

static inline size_t lod_class_columns(lod_class class)
{
    return lod_geometry_columns(class.shape) +
           (size_t)(class.banded ? 2 : 1) * class.threshold_room;
}

/* False if no camera could ever move the root from its resting item, so that it needs no target.
 * That does not depend on the transform. The target borrows the rule's texts. */
bool lod_target_init(lod_target *target, const lod_rule *rule, size_t item_count, bool nested,
                     const lod_transform *transform);

#endif
