#include "session/subscription.h"

#include "wire/reply.h"

enum {
    /* Each costs the view's owner a little time at every step. */
    MOST_REPEATED_WATCHES = 16,
};

static const char *const reasons[] = {
    [LOD_CLOSED_ENDED] = "closed",
    [LOD_CLOSED_DROPPED] = "dropped",
    [LOD_CLOSED_RESUMED] = "resumed",
    [LOD_CLOSED_LIMIT] = "limit",
    [LOD_CLOSED_UNAVAILABLE] = "unavailable",
};

/* Where a number is among the client's subscriptions, or would be. */
static size_t place_of(const lod_session *client, uint32_t number)
{
    const lod_numbered *all = client->subscriptions.at;
    size_t low = 0;
    for (size_t high = client->subscriptions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

lod_subscription *lod_subscription_find(const lod_session *client, uint32_t number)
{
    size_t at = place_of(client, number);
    const lod_numbered *all = client->subscriptions.at;
    return at < client->subscriptions.count && all[at].number == number ? all[at].subscription
                                                                        : NULL;
}

void lod_subscription_give_snapshot(const lod_subscription *subscription, lod_update *snapshot)
{
    lod_session *client = subscription->client;
    client->sessions->stats.changes += snapshot->list.entries.count;
    lod_outbox_put_snapshot(&client->outbox, subscription->feed, snapshot);
}

void lod_subscription_catch_up(lod_subscription *subscription)
{
    lod_session *client = subscription->client;
    if (subscription->awaited_epoch != 0 && --client->stale_count == 0) {
        lod_sched_post(client->sessions->sched, client->on_caught_up, LOD_NORMAL);
    }
    subscription->awaited_epoch = 0;
}

void lod_subscription_end(lod_subscription *subscription, lod_closed reason)
{
    lod_session *client = subscription->client;
    lod_hosted_view *view = subscription->view;
    lod_outbox *outbox = &client->outbox;
    uint32_t number = subscription->feed->view;

    /* A response that is held promises the changes before it. */
    bool tells = reason != LOD_CLOSED_QUIETLY && !client->is_closing;
    lod_outbox_close_feed(outbox, subscription->feed,
                          reason != LOD_CLOSED_LIMIT &&
                              (tells || lod_byte_queue_size(&outbox->held) > 0));
    if (tells) {
        wire_buffer closed = {0};
        wire_pack_closed(&closed, number, reasons[reason]);
        lod_outbox_put(outbox, &closed);
        wire_buffer_free(&closed);
    }
    size_t at = place_of(client, number);
    lod_numbered *all = client->subscriptions.at;
    memmove(all + at, all + at + 1, (--client->subscriptions.count - at) * sizeof *all);

    if (view->owner == subscription) {
        view->owner = NULL;
        client->sessions->stats.views--;
    } else {
        client->sessions->stats.watchers--;
    }
    lod_subscription_catch_up(subscription);
    lod_account_give_back(client->view_count, 1);
    lod_unlink(&subscription->in_view);
    lod_free(subscription);
}

static lod_status refuse(size_t limit, const char *what, lod_error *error)
{
    lod_fail(error, LOD_LIMIT, "a connection may have at most %zu %s", limit, what);
    error->limit = "views";
    return LOD_LIMIT;
}

static size_t count_watches(const lod_session *client, const lod_hosted_view *view)
{
    size_t count = 0;
    for (size_t at = 0; at < client->subscriptions.count; at++) {
        const lod_subscription *other = client->subscriptions.at[at].subscription;
        count += other->view == view && other != view->owner;
    }
    return count;
}

/* Counts one more view for the client, and with `steers` has it pay for the view's memory. What it
 * takes from another owner does not count twice meanwhile. */
static lod_status take_quota(lod_session *client, lod_hosted_view *view, bool steers,
                             lod_error *error)
{
    const lod_session *giver = steers && view->owner != NULL ? view->owner->client : NULL;
    lod_priority priority = giver == client ? LOD_ESSENTIAL : LOD_GROWTH;
    lod_account *old_payer = NULL;
    const lod_account *obstacle = NULL;
    if (giver != NULL) {
        lod_account_give_back(giver->view_count, 1);
    }
    if (steers) {
        old_payer = lod_account_move(view->memory, NULL);
        obstacle = lod_account_check(client->view_memory, lod_account_used(view->memory),
                                     priority == LOD_GROWTH ? LOD_UPKEEP : priority);
    }
    if (obstacle == NULL) {
        obstacle = lod_account_take(client->view_count, 1, priority);
    }
    if (steers) {
        lod_account_move(view->memory, obstacle == NULL ? client->view_memory : old_payer);
    }
    if (giver != NULL) {
        lod_account_take(giver->view_count, 1, LOD_ESSENTIAL);
    }
    return obstacle == NULL ? LOD_OK : lod_account_refuse(obstacle, error);
}

static lod_status allocate(lod_session *client, lod_subscription **made, lod_error *error)
{
    lod_payer previous =
        lod_payer_set((lod_payer){client->tenant->accounts[LOD_OUTPUT_MEMORY], LOD_UPKEEP});
    lod_feed *feed = lod_calloc(1, sizeof *feed);
    *made = lod_calloc(1, sizeof **made);
    lod_status status = LOD_OK;
    if (feed == NULL || *made == NULL || !lod_array_reserve(&client->subscriptions, 1)) {
        lod_free(feed);
        lod_free(*made);
        status = lod_payer_explain(lod_fail_memory(error), error);
    } else {
        (*made)->feed = feed;
        feed->subscription = *made;
    }
    lod_payer_set(previous);
    return status;
}

lod_status lod_subscribe(lod_session *client, lod_hosted_view *view, bool steers,
                         lod_subscription **subscription, lod_error *error)
{
    if (client->last_number == UINT32_MAX) {
        return refuse(UINT32_MAX, "views in its life", error);
    }
    if (!steers && count_watches(client, view) >= MOST_REPEATED_WATCHES) {
        return refuse(MOST_REPEATED_WATCHES, "watches of one view", error);
    }
    lod_subscription *made;
    if (allocate(client, &made, error) != LOD_OK) {
        return error->status;
    }
    if (take_quota(client, view, steers, error) != LOD_OK) {
        lod_free(made->feed);
        lod_free(made);
        return error->status;
    }
    if (steers && view->owner != NULL) {
        lod_subscription_end(view->owner, LOD_CLOSED_RESUMED);
    }
    made->view = view;
    made->client = client;
    made->feed->view = ++client->last_number;
    client->subscriptions.at[client->subscriptions.count++] =
        (lod_numbered){client->last_number, made};
    lod_list_append(&view->subscriptions, &made->in_view);
    if (steers) {
        view->owner = made;
        client->sessions->stats.views++;
    } else {
        client->sessions->stats.watchers++;
    }
    *subscription = made;
    return LOD_OK;
}
