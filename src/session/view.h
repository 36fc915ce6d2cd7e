/* A hosted view's life: opening, passing its steps on, stepping for edits, and closing. */
#ifndef LOD_SESSION_VIEW_H
#define LOD_SESSION_VIEW_H

#include "session/subscription.h"

/* A view that the client pays for, with room for a name of this size. Its first job must make the
 * engine's view; then give it an owner, or close it. */
lod_status lod_hosted_view_create(lod_session *client, lod_audience *audience, size_t name_size,
                                  lod_hosted_view **view, lod_error *error);

/* Ends its subscriptions, and frees it once its jobs are released. Harmless if it is closed
 * already. */
void lod_hosted_view_close(lod_hosted_view *view, lod_closed reason);

/* Passes on what a job that is done has to tell, and releases the job. This may close the view. */
void lod_hosted_view_end_job(lod_view_job *job);

/* Says that its options or overrides have changed. */
void lod_hosted_view_edited(lod_hosted_view *view);

/* Has it step after a while if it is stale, and otherwise after its scene's next edit. */
void lod_hosted_view_review(lod_hosted_view *view);
bool lod_hosted_view_is_stale(const lod_hosted_view *view);

/* Starts a job for `wants_step`, `wants_snapshot` or a replaced scene, if one is needed. */
void lod_hosted_view_do_upkeep(lod_hosted_view *view);

/* Notes that its owner has gone, and keeps it to be resumed; or that it has one again. */
void lod_hosted_view_detach(lod_hosted_view *view);
void lod_hosted_view_attach(lod_hosted_view *view);

#endif
