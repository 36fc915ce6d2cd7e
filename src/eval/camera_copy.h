/* A view's own copy of a camera. */
#ifndef LOD_EVAL_CAMERA_COPY_H
#define LOD_EVAL_CAMERA_COPY_H

#include "scene/kind.h"

#include <lod/view.h>

/* All zero is an empty one. */
typedef struct lod_camera_copy {
    LOD_ARRAY(lod_eye) eyes;
    double bias;
    bool has_lens; /* on any eye */
    LOD_ARRAY(lod_signal) signals;
    lod_bytes names;
} lod_camera_copy;

/* False if memory ran out. Allocates only for a camera larger than the last, or far smaller. */
bool lod_camera_copy_set(lod_camera_copy *copy, const lod_camera *camera);
void lod_camera_copy_free(lod_camera_copy *copy);
size_t lod_camera_copy_memory(const lod_camera_copy *copy);

/* NULL if the camera did not carry it. */
const double *lod_camera_copy_signal(const lod_camera_copy *copy, lod_text name);

/* False if some heuristic might be usable with one and not with the other. */
bool lod_camera_copy_has_same_inputs(const lod_camera_copy *a, const lod_camera_copy *b);

#endif
