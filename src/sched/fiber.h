/* A fiber is a function with a stack of its own, which can stop in the middle and go on later, on
 * the same thread or another. It must hold no mutex when it stops. */
#ifndef LOD_SCHED_FIBER_H
#define LOD_SCHED_FIBER_H

typedef struct lod_fiber lod_fiber;

/* `run` begins at the first resume, and must never return. NULL if memory ran out. */
lod_fiber *lod_fiber_create(void (*run)(void *context), void *context);

/* It must not be running. Nothing on its stack is cleaned up. */
void lod_fiber_destroy(lod_fiber *fiber);

/* Runs the fiber until it suspends itself. Not to be called from a fiber. */
void lod_fiber_resume(lod_fiber *fiber);
void lod_fiber_suspend(lod_fiber *self);

#endif
