#include "server/subscription.h"

#include "server/lost.h"
#include "server/registry.h"
#include "server/stale.h"
#include "server/state.h"
#include "server/viewer.h"

enum {
    /* Each is sent every step, whether or not its connection has had its share of the loop. */
    MOST_REPEATED_WATCHES = 16,
};

static const char *const reasons[] = {
    [LOD_CLOSED_ENDED] = "closed",
    [LOD_CLOSED_DROPPED] = "dropped",
    [LOD_CLOSED_RESUMED] = "resumed",
    [LOD_CLOSED_LIMIT] = "limit",
    [LOD_CLOSED_UNAVAILABLE] = "unavailable",
};

/* Where a number is among the connection's subscriptions, or would be. */
static size_t place_of(const lod_connection *connection, uint32_t number)
{
    const lod_numbered *all = connection->subscriptions.at;
    size_t low = 0;
    for (size_t high = connection->subscriptions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

lod_subscription *lod_subscription_find(const lod_connection *connection, uint32_t number)
{
    size_t at = place_of(connection, number);
    const lod_numbered *all = connection->subscriptions.at;
    return at < connection->subscriptions.count && all[at].number == number ? all[at].subscription
                                                                            : NULL;
}

void lod_subscription_end(lod_subscription *subscription, lod_closed reason)
{
    lod_connection *connection = subscription->connection;
    lod_server *server = connection->server;
    lod_viewer *viewer = subscription->viewer;
    uint32_t number = subscription->feed.header.view;

    if (reason == LOD_CLOSED_QUIETLY || connection->is_closing) {
        lod_feed_close(&subscription->feed);
    } else {
        lod_feed_finish(&subscription->feed);
        wire_pack_closed(lod_outbox_back(&connection->outbox), number, reasons[reason]);
    }
    size_t at = place_of(connection, number);
    lod_numbered *all = connection->subscriptions.at;
    memmove(all + at, all + at + 1, (--connection->subscriptions.count - at) * sizeof *all);

    if (viewer->owner == subscription) {
        viewer->owner = NULL;
        connection->view_memory -= viewer->memory;
    } else {
        server->counters[LOD_COUNTER_WATCHERS]--;
    }
    connection->account->live.views--;
    server->quota.live.views--;
    lod_quota_recount(connection);
    lod_unlink(&subscription->in_viewer);
    lod_unlink(&subscription->in_doomed);
    free(subscription);
    /* It may have been waiting to step at this connection's expense. */
    if (viewer->is_due) {
        lod_stale_postpone(viewer);
    }
}

static void take_over(lod_viewer *viewer, lod_subscription *subscription)
{
    bool was_lost = viewer->owner == NULL;
    if (!was_lost) {
        lod_subscription_end(viewer->owner, LOD_CLOSED_RESUMED);
    }
    lod_lost_remove(viewer);
    viewer->owner = subscription;
    subscription->connection->view_memory += viewer->memory;
    lod_list_prepend(&viewer->subscriptions, &subscription->in_viewer);
    if (was_lost) {
        lod_viewer_publish_camera(viewer, NULL);
    }
}

static lod_status check_repeats(const lod_connection *connection, const lod_viewer *viewer,
                                lod_error *error)
{
    size_t count = 0;
    LOD_EACH (other, &viewer->subscriptions, lod_subscription, in_viewer) {
        count += other->connection == connection && other != viewer->owner;
    }
    return count < MOST_REPEATED_WATCHES
               ? LOD_OK
               : lod_quota_refuse(connection->server, LOD_COUNTER_LIMIT_VIEWS, "a connection",
                                  MOST_REPEATED_WATCHES, "watches of one view", error);
}

lod_status lod_subscribe(lod_connection *connection, lod_viewer *viewer, bool steers,
                         size_t snapshot_count, lod_subscription **subscription, lod_error *error)
{
    const lod_connection *giver = steers && viewer->owner ? viewer->owner->connection : NULL;
    size_t more = (steers ? viewer->memory : 0) + snapshot_count * sizeof(lod_change);
    if ((!steers && check_repeats(connection, viewer, error) != LOD_OK) ||
        lod_quota_check_view(connection, giver, more, error) != LOD_OK) {
        return error->status;
    }
    if (connection->last_number == UINT32_MAX) {
        return lod_quota_refuse(connection->server, LOD_COUNTER_LIMIT_VIEWS, "a connection",
                                UINT32_MAX, "views in its life", error);
    }
    lod_subscription *made =
        lod_array_reserve(&connection->subscriptions, 1) ? malloc(sizeof *made) : NULL;
    if (made == NULL) {
        return lod_fail_memory(error);
    }
    *made = (lod_subscription){viewer, connection};
    lod_feed_init(&made->feed, &connection->outbox, ++connection->last_number,
                  viewer->entry->meta.hash);
    connection->subscriptions.at[connection->subscriptions.count++] =
        (lod_numbered){connection->last_number, made};
    connection->account->live.views++;
    connection->server->quota.live.views++;
    if (steers) {
        take_over(viewer, made);
    } else {
        lod_list_append(&viewer->subscriptions, &made->in_viewer);
        connection->server->counters[LOD_COUNTER_WATCHERS]++;
    }
    lod_quota_recount(connection);
    lod_stale_joined(made);
    *subscription = made;
    return LOD_OK;
}

void lod_subscription_close(lod_subscription *subscription, lod_closed reason)
{
    lod_viewer *viewer = subscription->viewer;
    bool steers = viewer->owner == subscription;
    lod_subscription_end(subscription, reason);
    if (steers) {
        lod_viewer_close(viewer, reason == LOD_CLOSED_QUIETLY ? LOD_CLOSED_ENDED : reason);
    }
}

void lod_subscription_doom(lod_subscription *subscription, lod_closed reason)
{
    subscription->doom = reason;
    lod_list_join(&subscription->connection->server->doomed, &subscription->in_doomed);
}

void lod_subscriptions_release(lod_connection *connection)
{
    const lod_server *server = connection->server;
    bool may_resume = server->settings.limits.resume_ms > 0 && !server->stop.has_begun;
    for (size_t at = connection->subscriptions.count; at-- > 0;) {
        /* Closing a view ends the connection's own watches of it too. */
        if (at >= connection->subscriptions.count) {
            continue;
        }
        lod_subscription *last = connection->subscriptions.at[at].subscription;
        lod_viewer *viewer = last->viewer;
        if (viewer->owner == last && may_resume) {
            lod_subscription_end(last, LOD_CLOSED_QUIETLY);
            lod_lost_add(viewer, connection->account);
            lod_viewer_publish_camera(viewer, NULL);
        } else {
            lod_subscription_close(last, LOD_CLOSED_QUIETLY);
        }
    }
}

void lod_subscriptions_reap(lod_server *server)
{
    for (lod_subscription *next;
         (next = LOD_POP(&server->doomed, lod_subscription, in_doomed)) != NULL;) {
        lod_subscription_close(next, next->doom);
    }
    lod_lost_make_room(server);
}
