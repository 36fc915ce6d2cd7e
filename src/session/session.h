/* The session store, and one client's part of it. It knows no sockets: it fills each client's
 * outbox, and posts a callback to say so. */
#ifndef LOD_SESSION_SESSION_H
#define LOD_SESSION_SESSION_H

#include "session/subscription.h"

/* Set the first three members before, and zero the rest. */
void lod_sessions_init(lod_sessions *sessions);

/* Takes in the quota's limits, after they have changed. */
void lod_sessions_configure(lod_sessions *sessions);

/* Once the catalog has closed. */
void lod_sessions_close(lod_sessions *sessions);

/* Until it is admitted, only its outbox may be used. */
void lod_session_init(lod_session *client, lod_sessions *sessions, lod_callback *wake);

/* Counts it as a connection of the token, which is NULL if it needs none. */
lod_status lod_session_admit(lod_session *client, const lod_token *token, lod_error *error);

/* Lets go of some of what it has, and returns true once there is no more. Views are kept to be
 * resumed. It must have no job or operation under way. */
bool lod_session_release(lod_session *client);

/* Once it is released. */
void lod_session_close(lod_session *client);

/* LOD_FORBIDDEN if it views or follows a scene that its token does not cover. */
lod_status lod_session_check_rights(const lod_session *client, lod_error *error);

/* Makes the client the owner of a view that it has just opened, under `name` unless that is empty.
 */
lod_status lod_session_own(lod_session *client, lod_hosted_view *view, lod_text name,
                           lod_subscription **subscription, lod_error *error);

/* Watches or resumes a view. Answer, and then call lod_session_begin(). */
lod_status lod_session_join(lod_session *client, lod_hosted_view *view, bool steers,
                            lod_subscription **subscription, lod_error *error);

/* Starts a joined view with a snapshot. */
void lod_session_begin(lod_subscription *subscription);

/* Ends a watch or, for the owner, the view. */
void lod_session_leave(lod_subscription *subscription, lod_closed reason);

/* Has its stale views step. True if there are none; otherwise `on_caught_up` is posted once they
 * have, or `has_failed_step` says that one could not. */
bool lod_session_catch_up(lod_session *client, lod_callback *on_caught_up);

/* Moves a bounded share of what waits in the outbox to its `ready`, and asks for any snapshot that
 * is needed next. */
void lod_session_fill_outbox(lod_session *client);

/* Says whether the client is taking what it is sent. */
void lod_session_set_blocked(lod_session *client, bool is_blocked);

#endif
