#include "server/viewer.h"

#include "server/lost.h"
#include "server/registry.h"
#include "server/state.h"

enum {
    FIRST_COST_NS = 20000,

    /* A smaller view may grow when its token or the server is full: it is not to blame. */
    LARGE_VIEW = 1 << 20,
};

static lod_text name_of(const lod_viewer *viewer)
{
    return (lod_text){viewer->name, viewer->name_size};
}

static lod_text secret_of(const lod_viewer *viewer)
{
    return (lod_text){viewer->secret, sizeof viewer->secret};
}

void lod_viewer_recount(lod_viewer *viewer)
{
    size_t memory = sizeof *viewer + sizeof(lod_subscription) + viewer->camera.capacity +
                    lod_view_memory(viewer->view);
    size_t growth = memory - viewer->memory; /* wraps round if it shrank */
    viewer->memory = memory;
    if (viewer->owner != NULL) {
        viewer->owner->connection->view_memory += growth;
    } else if (viewer->account != NULL) {
        viewer->account->lost.memory += growth;
        viewer->entry->server->quota.lost.memory += growth;
    }
}

void lod_viewer_close(lod_viewer *viewer, lod_closed reason)
{
    lod_server *server = viewer->entry->server;
    LOD_EACH (subscription, &viewer->subscriptions, lod_subscription, in_viewer) {
        lod_subscription_end(subscription, reason);
    }
    lod_lost_remove(viewer);
    if (lod_map_get(&server->names, name_of(viewer)) == viewer) {
        lod_map_remove(&server->names, name_of(viewer));
    }
    lod_map_remove(&server->secrets, secret_of(viewer));
    lod_unlink(&viewer->in_stepped);
    lod_unlink(&viewer->in_stale);
    lod_unlink(&viewer->in_scene);
    lod_view_close(viewer->view);
    lod_registry_recount(viewer->entry);
    wire_buffer_free(&viewer->camera);
    free(viewer);
}

static lod_status make_secret(lod_viewer *viewer, lod_error *error)
{
    unsigned char random[LOD_RESUME_SECRET_SIZE];
    int failure = uv_random(NULL, NULL, random, sizeof random, 0, NULL);
    if (failure != 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "no random numbers: %s", uv_strerror(failure));
    }
    for (size_t at = 0; at < sizeof random; at++) {
        viewer->secret[at] = "0123456789abcdef"[random[at] % 16];
    }
    return lod_map_put(&viewer->entry->server->secrets, secret_of(viewer), viewer)
               ? LOD_OK
               : lod_fail_memory(error);
}

static lod_status take_name(lod_viewer *viewer, lod_error *error)
{
    lod_map *names = &viewer->entry->server->names;
    if (viewer->name_size == 0) {
        return LOD_OK;
    }
    lod_viewer *holder = lod_map_get(names, name_of(viewer));
    /* Taking a lost view's name ends that view, so it needs the right to touch its scene. */
    const lod_token *token = viewer->owner->connection->account->token;
    if (holder != NULL &&
        (holder->owner != NULL || !lod_token_covers(token, holder->entry->name))) {
        return lod_fail(error, LOD_CONFLICT, "another view is named \"%s\"",
                        lod_quote(name_of(viewer)).text);
    }
    if (!lod_map_put(names, name_of(viewer), viewer)) {
        return lod_fail_memory(error);
    }
    if (holder != NULL) {
        lod_viewer_close(holder, LOD_CLOSED_ENDED);
    }
    return LOD_OK;
}

lod_status lod_viewer_open(lod_connection *connection, lod_entry *entry,
                           const wire_options *options, lod_text name,
                           lod_subscription **subscription, lod_error *error)
{
    lod_viewer *viewer = malloc(sizeof *viewer + name.size);
    if (viewer == NULL) {
        return lod_fail_memory(error);
    }
    *viewer = (lod_viewer){.entry = entry,
                           .cost = FIRST_COST_NS,
                           .is_lockstep = options->lockstep,
                           .name_size = name.size};
    if (name.size > 0) {
        memcpy(viewer->name, name.data, name.size);
    }
    lod_list_init(&viewer->subscriptions);
    lod_list_append(&entry->viewers, &viewer->in_scene);

    lod_status status =
        lod_view_open(entry->scene, &options->view, LOD_EVALUATOR_FAST, &viewer->view, error);
    if (status == LOD_OK) {
        lod_viewer_recount(viewer);
        status = make_secret(viewer, error);
    }
    if (status == LOD_OK) {
        status = lod_subscribe(connection, viewer, true, 0, subscription, error);
    }
    if (status == LOD_OK) {
        status = take_name(viewer, error);
    }
    if (status != LOD_OK) {
        lod_viewer_close(viewer, LOD_CLOSED_QUIETLY);
    }
    return status;
}

void lod_viewer_doom(lod_viewer *viewer, lod_closed reason)
{
    LOD_EACH (subscription, &viewer->subscriptions, lod_subscription, in_viewer) {
        lod_subscription_doom(subscription, reason);
    }
}

static lod_status check_growth(lod_subscription *subscription, bool is_snapshot, lod_error *error)
{
    lod_connection *connection = subscription->connection;
    if (connection->view_memory + connection->outbox.backlog_memory <= connection->counted_views) {
        return LOD_OK;
    }
    const lod_viewer *viewer = subscription->viewer;
    size_t memory = lod_backlog_memory(&subscription->feed.backlog) +
                    (viewer->owner == subscription ? viewer->memory : 0);
    lod_status status =
        lod_quota_check_view_memory(connection, 0, is_snapshot || memory > LARGE_VIEW, error);
    if (status != LOD_OK) {
        /* Its memory is as good as freed, and must not count against the rest of the batch. */
        lod_feed_close(&subscription->feed);
        lod_quota_recount(connection);
        lod_subscription_doom(subscription, LOD_CLOSED_LIMIT);
    }
    return status;
}

static lod_status tell(lod_subscription *subscription, const lod_changes *changes, lod_error *error)
{
    /* It has had its last message, and may have been denied the changes that these build on. */
    if (subscription->connection->is_closing) {
        return LOD_OK;
    }
    lod_feed_set_meta(&subscription->feed, subscription->viewer->entry->meta);
    lod_feed_send(&subscription->feed, &subscription->viewer->step, changes->list, changes->count);
    subscription->connection->server->counters[LOD_COUNTER_CHANGES] += changes->count;
    return check_growth(subscription, changes->reset, error);
}

static uint64_t tell_watchers(lod_viewer *viewer, const lod_changes *changes)
{
    uint64_t start = 0;
    uint64_t now = 0;
    LOD_EACH (watch, &viewer->subscriptions, lod_subscription, in_viewer) {
        if (watch == viewer->owner) {
            continue;
        }
        if (start == 0) {
            start = now = uv_hrtime();
        }
        lod_error unheard;
        tell(watch, changes, &unheard);
        /* Time is settled when an outbox is flushed, and one that was given nothing is not. */
        if (lod_is_linked(&watch->connection->outbox.in_dirty)) {
            uint64_t before = now;
            now = uv_hrtime();
            watch->connection->spent += now - before;
        }
    }
    return start == 0 ? 0 : uv_hrtime() - start;
}

lod_status lod_viewer_publish(lod_viewer *viewer, const lod_changes *changes,
                              uint64_t *watchers_time, lod_error *error)
{
    wire_changes *step = &viewer->step;
    step->revision = viewer->entry->revision;
    step->reset = changes->reset;
    step->has_budget = lod_view_get_options(viewer->view)->has_budget;
    step->bias = changes->bias;
    step->cost = changes->cost;
    step->over_budget = changes->over_budget;
    lod_viewer_recount(viewer);

    lod_status status = viewer->owner == NULL ? LOD_OK : tell(viewer->owner, changes, error);
    *watchers_time = tell_watchers(viewer, changes);
    return status;
}

void lod_viewer_tell_camera(lod_subscription *watch)
{
    const lod_viewer *viewer = watch->viewer;
    if (!watch->wants_cameras || watch->connection->is_closing) {
        return;
    }
    wire_buffer *out = lod_feed_begin_latest(&watch->feed);
    wire_pack_watched_camera(out, watch->feed.header.view, wire_buffer_bytes(&viewer->camera),
                             viewer->owner != NULL);
    out->failed |= viewer->camera.failed;
    lod_feed_end_latest(&watch->feed);
}

void lod_viewer_publish_camera(lod_viewer *viewer, const lod_camera *camera)
{
    if (viewer->name_size == 0) {
        return;
    }
    if (camera != NULL) {
        wire_buffer_rewind(&viewer->camera, 0);
        wire_pack_camera(&viewer->camera, camera);
    }
    LOD_EACH (watch, &viewer->subscriptions, lod_subscription, in_viewer) {
        lod_viewer_tell_camera(watch);
    }
}
