/* A view's own copy of a camera. */
#ifndef LOD_EVAL_SHOT_H
#define LOD_EVAL_SHOT_H

#include "scene/kind.h"

#include <lod/view.h>

/* All zero is an empty one. */
typedef struct lod_shot {
    LOD_ARRAY(lod_eye) eyes;
    double bias;
    bool has_lens; /* on any eye */
    LOD_ARRAY(lod_signal) signals;
    lod_bytes names;
} lod_shot;

/* False if memory ran out. Allocates only for a camera larger than the last, or far smaller. */
bool lod_shot_take(lod_shot *shot, const lod_camera *camera);
void lod_shot_free(lod_shot *shot);
size_t lod_shot_memory(const lod_shot *shot);

/* NULL if the camera did not carry it. */
const double *lod_shot_signal(const lod_shot *shot, lod_text name);

/* False if some heuristic might be usable with one and not with the other. */
bool lod_shot_offers_the_same(const lod_shot *a, const lod_shot *b);

#endif
