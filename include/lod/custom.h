/* Custom heuristic types. An embedder lists them in lod_scene_config; lodd loads them from shared
 * objects. */
#ifndef LOD_CUSTOM_H
#define LOD_CUSTOM_H

#include <lod/heuristic.h>

LOD_BEGIN_API

enum {
    LOD_CUSTOM_VERSION = 1,
    LOD_CUSTOM_MAX_STATE = 4096,
};

/* A custom metric acts as a distance does: its `thresholds` and `blend_thresholds` ascend, `bias`
 * divides it, `hysteresis.distance` steadies it, and the least over all eyes counts. The functions
 * must be pure, and safe to call from several threads at once. */
typedef struct lod_custom_type {
    uint32_t version; /* LOD_CUSTOM_VERSION */
    const char *name; /* the heuristic's `type` */
    size_t state_size;

    /* Checks the type's own fields and digests them into `state`, which is zeroed, aligned for a
     * double, and later copied bytewise. Returns NULL, or a static text saying what is wrong, with
     * `*culprit` set to the index of the field at fault if there is one. */
    const char *(*parse)(const lod_field *fields, size_t count, void *state, size_t *culprit);

    /* The metric for one eye. NaN counts as infinitely far. */
    double (*measure)(const void *state, const lod_transform *transform, const lod_eye *eye);

    /* Optional. Returns a radius r such that the metric is at least `slope` times the eye's
     * distance beyond r from the transform's translation, and sets `*slope` above 0. Without it,
     * every root of the type is measured on every step. */
    double (*bound)(const void *state, const lod_transform *transform, double *slope);
} lod_custom_type;

/* LOD_BAD_REQUEST if the version is not ours, a member is missing, or the name is a built-in's. */
lod_status lod_custom_type_check(const lod_custom_type *type, lod_error *error);

/* What a plug-in defines: its types, ending in NULL, in static storage. */
const lod_custom_type *const *lod_plugin_types(void);

LOD_END_API

#endif
