/* Finds views by their names, for watchers, and by their secrets, for resuming.
 *
 * A name is unique in a scene, and among one token's views. So a token can neither take nor learn
 * of the names in scenes that it does not cover. */
#ifndef LOD_SESSION_NAMES_H
#define LOD_SESSION_NAMES_H

#include "session/model.h"

/* Enters the view under a new secret and, unless it is empty, under `name`, for which it has room.
 */
lod_status lod_view_names_add(lod_hosted_view *view, lod_text name, lod_error *error);

/* Harmless for one that is not entered. */
void lod_view_names_remove(lod_hosted_view *view);

/* Another view that may not have this name while `view` does, or NULL. With `can_go`, it finds one
 * that `view` may displace: it is detached, and in a scene that the token covers. Without, one that
 * it may not. */
lod_hosted_view *lod_view_names_find_rival(const lod_hosted_view *view, lod_text name, bool can_go);

/* Looks in the scenes that the token covers, or only in `scene` unless that is empty. LOD_CONFLICT
 * if there are several. */
lod_status lod_view_names_find(const lod_sessions *sessions, const lod_token *token, lod_text name,
                               lod_text scene, lod_hosted_view **view, lod_error *error);

lod_status lod_view_names_find_secret(const lod_sessions *sessions, const lod_token *token,
                                      lod_text secret, lod_hosted_view **view, lod_error *error);

#endif
