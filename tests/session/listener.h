/* The client's end of a describing view, with no socket. It is a file of its own because the client
 * and the session each have a lod_update. */
#ifndef LOD_TESTS_SESSION_LISTENER_H
#define LOD_TESTS_SESSION_LISTENER_H

#include "unit/engine/check.h"

typedef struct listener listener;

listener *listener_create(void);
void listener_destroy(listener *self);

/* One `changes` notification. */
void listener_hear(listener *self, lod_text message);

/* It must hold just these selections and, for each, the root and the heuristics that the scene has.
 * Without `has_all_moves`, places are not compared. Returns how many are out of date. */
size_t listener_check(listener *self, const lod_scene *scene, const change_list *selections,
                      bool has_all_moves);

#endif
