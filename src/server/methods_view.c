/* The methods of views. */
#include "server/methods.h"

#include "server/registry.h"
#include "server/stale.h"
#include "server/state.h"
#include "server/viewer.h"

#include <inttypes.h>

/* Both give NULL on an error. */
static lod_subscription *get_subscription(const lod_call *call, lod_error *error)
{
    lod_subscription *found = lod_subscription_find(call->caller.connection, call->request.view);
    if (found == NULL) {
        lod_fail(error, LOD_NOT_FOUND, "no view %" PRIu32 " on this connection",
                 call->request.view);
    }
    return found;
}

static lod_viewer *get_steered(const lod_call *call, lod_error *error)
{
    lod_subscription *found = get_subscription(call, error);
    if (found != NULL && found->viewer->owner != found) {
        lod_fail(error, LOD_FORBIDDEN,
                 "view %" PRIu32 " is watched, and cannot be steered from here",
                 call->request.view);
        return NULL;
    }
    return found == NULL ? NULL : found->viewer;
}

static void reply_view(const lod_call *call, const lod_subscription *subscription)
{
    const lod_viewer *viewer = subscription->viewer;
    wire_buffer *out = lod_reply_begin(&call->caller);
    wire_pack_map(out, 3);
    wire_put_uint(out, "view", subscription->feed.header.view);
    if (call->caller.method == WIRE_VIEW_OPEN) {
        wire_put_text(out, "resume", (lod_text){viewer->secret, sizeof viewer->secret});
    } else {
        wire_put_text(out, "scene", viewer->entry->name);
    }
    wire_pack_string(out, "meta");
    wire_pack_raw(out, viewer->entry->meta.bytes);
}

lod_status lod_method_open(lod_call *call, lod_error *error)
{
    const wire_request *request = &call->request;
    lod_entry *entry;
    lod_subscription *subscription;
    if (lod_registry_get(call->server, request->scene, &entry, error) != LOD_OK ||
        lod_viewer_open(call->caller.connection, entry, &request->options, request->name,
                        &subscription, error) != LOD_OK) {
        return error->status;
    }
    reply_view(call, subscription);
    lod_subscriptions_reap(call->server);
    return LOD_OK;
}

lod_status lod_method_camera(lod_call *call, lod_error *error)
{
    lod_viewer *viewer = get_steered(call, error);
    if (viewer == NULL) {
        return error->status;
    }
    if (viewer->is_in_batch) {
        call->put_off = LOD_NEEDS_BATCH;
        return LOD_OK;
    }
    return lod_batch_add(viewer, &call->caller, &call->request) ? LOD_OK : lod_fail_memory(error);
}

static lod_status finish_view_edit(const lod_call *call, lod_viewer *viewer)
{
    lod_viewer_recount(viewer);
    lod_stale_view_edited(viewer);
    lod_reply_nil(&call->caller);
    return LOD_OK;
}

lod_status lod_method_set(lod_call *call, lod_error *error)
{
    lod_viewer *viewer = get_steered(call, error);
    if (viewer == NULL) {
        return error->status;
    }
    lod_view_options options = *lod_view_get_options(viewer->view);
    bool is_lockstep = viewer->is_lockstep;
    wire_options_apply(&call->request.options, &options, &is_lockstep);
    if (lod_view_set(viewer->view, &options, error) != LOD_OK) {
        return error->status;
    }
    viewer->is_lockstep = is_lockstep;
    return finish_view_edit(call, viewer);
}

lod_status lod_method_override(lod_call *call, lod_error *error)
{
    lod_viewer *viewer = get_steered(call, error);
    if (viewer == NULL) {
        return error->status;
    }
    const lod_edit *edit = &call->request.edit;
    size_t more = 0;
    for (size_t at = 0; at < edit->override_count; at++) {
        const lod_override *override = &edit->overrides[at];
        more += override->remove ? 0 : sizeof *override + override->path.size;
    }
    if ((more > 0 &&
         lod_quota_check_view_memory(call->caller.connection, more, true, error) != LOD_OK) ||
        lod_view_override(viewer->view, edit->overrides, edit->override_count, error) != LOD_OK) {
        return error->status;
    }
    return finish_view_edit(call, viewer);
}

lod_status lod_method_explain(lod_call *call, lod_error *error)
{
    const lod_subscription *subscription = get_subscription(call, error);
    lod_explanation explanation;
    if (subscription == NULL || lod_view_explain(subscription->viewer->view, call->request.root,
                                                 &explanation, error) != LOD_OK) {
        return error->status;
    }
    wire_pack_explanation(lod_reply_begin(&call->caller), &explanation);
    return LOD_OK;
}

static lod_status join(const lod_call *call, lod_viewer *viewer, bool steers, lod_error *error)
{
    if (!lod_token_covers(lod_call_token(call), viewer->entry->name)) {
        return lod_fail(error, LOD_FORBIDDEN, "this token may not touch that view's scene");
    }
    /* A view with nothing to repeat will start with a snapshot of its own. */
    lod_changes snapshot = {0};
    lod_status status =
        lod_view_snapshot(viewer->view, lod_batch_stepper(&call->server->batch), &snapshot, error);
    lod_subscription *subscription;
    if ((status != LOD_OK && status != LOD_CONFLICT) ||
        lod_subscribe(call->caller.connection, viewer, steers, snapshot.count, &subscription,
                      error) != LOD_OK) {
        return error->status;
    }
    reply_view(call, subscription);
    subscription->wants_cameras = !steers && call->request.wants_cameras;
    lod_viewer_tell_camera(subscription);
    if (status == LOD_OK) {
        wire_changes step = viewer->step;
        step.reset = true;
        lod_feed_send(&subscription->feed, &step, snapshot.list, snapshot.count);
        call->server->counters[LOD_COUNTER_CHANGES] += snapshot.count;
    }
    lod_subscriptions_reap(call->server);
    return LOD_OK;
}

lod_status lod_method_watch(lod_call *call, lod_error *error)
{
    lod_viewer *viewer = lod_map_get(&call->server->names, call->request.name);
    if (viewer == NULL) {
        return lod_fail(error, LOD_NOT_FOUND, "no view named \"%s\"",
                        lod_quote(call->request.name).text);
    }
    return join(call, viewer, false, error);
}

lod_status lod_method_resume(lod_call *call, lod_error *error)
{
    lod_viewer *viewer = lod_map_get(&call->server->secrets, call->request.resume);
    if (viewer == NULL) {
        return lod_fail(error, LOD_NOT_FOUND, "no view has that secret any more; open a new one");
    }
    return join(call, viewer, true, error);
}

lod_status lod_method_close(lod_call *call, lod_error *error)
{
    lod_subscription *subscription = get_subscription(call, error);
    if (subscription == NULL) {
        return error->status;
    }
    lod_subscription_close(subscription, LOD_CLOSED_QUIETLY);
    lod_reply_nil(&call->caller);
    return LOD_OK;
}
