#include "server/stale.h"

#include "server/registry.h"
#include "server/state.h"
#include "server/viewer.h"

static bool has_edits(const lod_viewer *viewer)
{
    return !viewer->is_lockstep && lod_view_has_edits(viewer->view);
}

static struct lod_mark *mark_at(lod_staleness *staleness, size_t at)
{
    return &staleness->marks[(staleness->first + at) % LOD_STALE_MARKS];
}

void lod_stale_scene_edited(lod_entry *entry)
{
    lod_server *server = entry->server;
    lod_staleness *staleness = &entry->staleness;
    staleness->epoch = ++server->epoch;
    if (lod_list_is_empty(&staleness->stepped)) {
        return;
    }
    uint64_t due_ms = lod_alarm_after(server, LOD_STALE_MS);
    if (staleness->count == 0 || (staleness->count < LOD_STALE_MARKS &&
                                  mark_at(staleness, staleness->count - 1)->due_ms != due_ms)) {
        staleness->count++;
    }
    *mark_at(staleness, staleness->count - 1) = (struct lod_mark){staleness->epoch, due_ms};
    lod_list_join(&server->stale_scenes, &staleness->in_server);
}

static void set_own_deadline(lod_viewer *viewer)
{
    lod_server *server = viewer->entry->server;
    if (has_edits(viewer) && !lod_is_linked(&viewer->in_stale)) {
        viewer->stale_ms = lod_alarm_after(server, LOD_STALE_MS);
        lod_list_append(&server->stale_views, &viewer->in_stale);
    }
}

void lod_stale_view_edited(lod_viewer *viewer)
{
    viewer->entry->server->epoch++;
    set_own_deadline(viewer);
}

void lod_stale_joined(const lod_subscription *subscription)
{
    subscription->connection->settled_epoch = 0;
    set_own_deadline(subscription->viewer);
}

void lod_stale_stepped(lod_viewer *viewer)
{
    lod_staleness *staleness = &viewer->entry->staleness;
    /* In a scene that holds still, a step touches no list. */
    if (viewer->is_lockstep) {
        lod_unlink(&viewer->in_stepped);
    } else if (viewer->is_due || viewer->epoch < staleness->epoch ||
               !lod_is_linked(&viewer->in_stepped)) {
        lod_list_append(&staleness->stepped, &viewer->in_stepped);
    }
    lod_unlink(&viewer->in_stale);
    viewer->epoch = viewer->entry->server->epoch;
    viewer->is_due = false;
}

/* A view that nobody hears is left alone, until somebody joins it. */
static void make_due(lod_viewer *viewer)
{
    lod_subscription *payer = LOD_FIRST(&viewer->subscriptions, lod_subscription, in_viewer);
    if (!has_edits(viewer)) {
        lod_stale_stepped(viewer);
    } else if (payer == NULL) {
        lod_unlink(&viewer->in_stepped);
    } else {
        viewer->is_due = true;
        lod_list_append(&payer->connection->due_views, &viewer->in_stepped);
        lod_turn_wake(payer->connection);
    }
}

void lod_stale_skipped(lod_viewer *viewer)
{
    if (viewer->is_due) {
        make_due(viewer);
    }
}

void lod_stale_postpone(lod_viewer *viewer)
{
    if (has_edits(viewer)) {
        viewer->is_due = false;
        lod_unlink(&viewer->in_stepped);
        set_own_deadline(viewer);
    } else {
        lod_stale_stepped(viewer);
    }
}

static void expire_scene(lod_server *server, lod_staleness *staleness)
{
    uint64_t due_epoch = 0;
    while (staleness->count > 0 && lod_alarm_has_come(server, mark_at(staleness, 0)->due_ms)) {
        due_epoch = mark_at(staleness, 0)->epoch;
        staleness->first = (staleness->first + 1) % LOD_STALE_MARKS;
        staleness->count--;
    }
    if (staleness->count == 0) {
        lod_unlink(&staleness->in_server);
    }
    for (lod_viewer *first;
         (first = LOD_FIRST(&staleness->stepped, lod_viewer, in_stepped)) != NULL &&
         first->epoch < due_epoch;) {
        make_due(first);
    }
}

void lod_stale_expire(lod_server *server)
{
    LOD_EACH (staleness, &server->stale_scenes, lod_staleness, in_server) {
        expire_scene(server, staleness);
    }
    LOD_EACH (viewer, &server->stale_views, lod_viewer, in_stale) {
        if (!lod_alarm_has_come(server, viewer->stale_ms)) {
            return;
        }
        lod_unlink(&viewer->in_stale);
        make_due(viewer);
    }
}

bool lod_stale_take_due(lod_connection *connection)
{
    for (lod_viewer *next;
         (next = LOD_POP(&connection->due_views, lod_viewer, in_stepped)) != NULL;) {
        if (!next->is_in_batch &&
            (!has_edits(next) || !lod_batch_add(next, &(lod_caller){connection}, NULL))) {
            lod_stale_postpone(next);
        }
        if (!lod_turn_has_time(connection)) {
            break;
        }
    }
    return lod_list_is_empty(&connection->due_views);
}

lod_status lod_stale_catch_up(lod_connection *connection, lod_progress *progress, lod_error *error)
{
    /* Edits that come while the ping waits are not its concern, or it might wait for ever. */
    if (connection->ping_epoch == 0) {
        connection->ping_epoch = connection->server->epoch;
        connection->has_failed_step = false;
    }
    *progress = LOD_WENT_ON;
    bool is_settled = connection->settled_epoch == connection->ping_epoch;
    for (size_t at = 0; !is_settled && at < connection->subscriptions.count; at++) {
        lod_viewer *viewer = connection->subscriptions.at[at].subscription->viewer;
        if (viewer->epoch >= connection->ping_epoch || !has_edits(viewer)) {
            continue;
        }
        if (connection->has_failed_step ||
            (!viewer->is_in_batch && !lod_batch_add(viewer, &(lod_caller){connection}, NULL))) {
            connection->ping_epoch = 0;
            return lod_fail_memory(error);
        }
        *progress = LOD_NEEDS_BATCH;
        if (!lod_turn_has_time(connection)) {
            break;
        }
    }
    if (*progress == LOD_WENT_ON) {
        connection->settled_epoch = connection->ping_epoch;
        connection->ping_epoch = 0;
    }
    return LOD_OK;
}
