/* A claim sleeps, and is neither measured nor ranked, while all that it was given surely ranks
 * below a window, and the item that it waits for surely above. leftover.c checks that the sleepers
 * could not have changed its result, and otherwise widens the window. */
#ifndef LOD_EVAL_SLEEP_H
#define LOD_EVAL_SLEEP_H

#include "eval/claims.h"

/* Of ranks. */
typedef struct lod_window {
    double low, high;
} lod_window;

/* The step in each of these has the bias of the ceiling. */

/* Takes in how the eyes have moved since the camera `before`. With NULL, or where it is not known
 * how fast a rank can change, it measures the sleepers anew. */
void lod_sleep_advance(lod_claims *claims, lod_step *step, const lod_camera_copy *before);

void lod_sleep_wake_within(lod_claims *claims, lod_step *step, lod_window window);

/* Puts a decided claim to sleep if it can, and leaves `awake` for the caller to mend. */
void lod_sleep_try(lod_claims *claims, lod_step *step, uint32_t position);

#endif
