/* Follows: clients that hear which roots each edit of a scene touched. */
#ifndef LOD_SESSION_FOLLOW_H
#define LOD_SESSION_FOLLOW_H

#include "session/model.h"

/* NULL if the client does not follow that scene. */
lod_follow *lod_follow_find(const lod_session *client, lod_text scene);

/* Starts a follow, or changes the one there is. A new one hears nothing until `has_begun` is set,
 * but the edits that are committed from now on list their keys for it. */
lod_status lod_follow_start(lod_session *client, lod_audience *audience, bool wants_moves,
                            lod_error *error);

void lod_follow_end(lod_follow *follow); /* NULL is allowed */

/* Tells the scene's followers of a change. */
void lod_follows_tell(const lod_audience *audience, const lod_catalog_event *event);

/* How many bytes may wait for a client before it is given no more. */
size_t lod_session_unsent_limit(const lod_session *client);

#endif
