#include "session/session.h"

#include "session/follow.h"
#include "session/names.h"
#include "session/repeat.h"
#include "session/usage.h"
#include "session/view.h"
#include "session/wait.h"

enum {
    SNAPSHOT_MS = 20, /* between attempts to find room for one */
    STALL_MS = 10000, /* that a client may keep such room from others without reading */
    CROWDING_MS = 10, /* between looks at whether detached views are in the way */
    ENDS_PER_SLICE = 128,
};

/* --- Timers --- */

static void on_not_resumed(lod_timer *timer)
{
    lod_hosted_view_close(LOD_OWNER(timer, lod_hosted_view, resume_timer), LOD_CLOSED_ENDED);
}

static void on_snapshot_timer(lod_timer *timer)
{
    const lod_outbox *outbox = &LOD_OWNER(timer, lod_session, snapshot_timer)->outbox;
    lod_sched_post(outbox->sched, outbox->wake, LOD_BULK);
}

static void on_stall(lod_timer *timer)
{
    lod_session *client = LOD_OWNER(timer, lod_session, stall_timer);
    lod_sessions *sessions = client->sessions;
    if (client->outbox.delivery_size > WIRE_PART_SIZE &&
        !lod_list_is_empty(&sessions->snapshot_timers.running) &&
        lod_outbox_is_short_of_memory(&client->outbox)) {
        lod_subscription *cut_short = lod_outbox_shed(&client->outbox);
        if (cut_short != NULL) {
            lod_session_leave(cut_short, LOD_CLOSED_LIMIT);
        }
    }
    lod_timer_start(timer, &sessions->stall_timers);
}

/* The oldest detached view that is in the way, or NULL. */
static lod_hosted_view *find_crowding(const lod_sessions *sessions)
{
    if (lod_quota_is_crowded(sessions->quota)) {
        return LOD_FIRST(&sessions->resume_timers.running, lod_hosted_view, resume_timer.link);
    }
    LOD_EACH (tenant, &sessions->quota->tenants, lod_tenant, in_quota) {
        if (lod_tenant_is_crowded(tenant)) {
            return LOD_FIRST(&tenant->detached, lod_hosted_view, in_detached);
        }
    }
    return NULL;
}

static void make_room(lod_sessions *sessions)
{
    lod_hosted_view *view;
    while (sessions->quota->detached_count > 0 && (view = find_crowding(sessions)) != NULL) {
        lod_hosted_view_close(view, LOD_CLOSED_LIMIT);
    }
}

static void on_crowding_timer(lod_timer *timer)
{
    lod_sessions *sessions = LOD_OWNER(timer, lod_sessions, crowding_timer);
    make_room(sessions);
    if (sessions->quota->detached_count > 0) {
        lod_timer_start(timer, &sessions->crowding_timers);
    }
}

void lod_sessions_init(lod_sessions *sessions)
{
    lod_sched *sched = sessions->sched;
    lod_repeats_init(sessions);
    lod_sched_add_timers(sched, &sessions->resume_timers, 0, on_not_resumed);
    lod_sched_add_timers(sched, &sessions->snapshot_timers, SNAPSHOT_MS, on_snapshot_timer);
    lod_sched_add_timers(sched, &sessions->stall_timers, STALL_MS, on_stall);
    lod_sched_add_timers(sched, &sessions->crowding_timers, CROWDING_MS, on_crowding_timer);
    lod_sched_add_timers(sched, &sessions->wait_timers, 0, lod_wait_time_out);
    sessions->epoch = 1;
}

void lod_sessions_configure(lod_sessions *sessions)
{
    sessions->resume_timers.delay_ms = sessions->quota->limits.resume_ms;
    sessions->wait_timers.delay_ms = sessions->quota->limits.after_ms;
    make_room(sessions);
}

void lod_sessions_close(lod_sessions *sessions)
{
    lod_map_free(&sessions->names);
    lod_map_free(&sessions->secrets);
}

/* --- A client's life --- */

void lod_session_init(lod_session *client, lod_sessions *sessions, lod_callback *wake)
{
    *client = (lod_session){sessions};
    lod_outbox_init(&client->outbox, sessions->sched, wake);
    lod_list_init(&client->follows);
    lod_owner_init(&client->owner, sessions->catalog);
    client->owner.wake = wake;
}

lod_status lod_session_admit(lod_session *client, const lod_token *token, lod_error *error)
{
    lod_quota *quota = client->sessions->quota;
    lod_tenant *tenant = lod_tenant_acquire(quota, token);
    if (tenant == NULL) {
        return lod_fail_memory(error);
    }
    /* Where there are tokens, an admin may go a little past the limit, to deal with the others. */
    lod_error unused;
    bool is_admin =
        quota->tokens != NULL && lod_token_check_role(token, LOD_ROLE_ADMIN, &unused) == LOD_OK;
    lod_account *count = lod_account_open(tenant->accounts[LOD_VIEWS], &quota->connection_views);
    lod_account *memory =
        lod_account_open(tenant->accounts[LOD_VIEW_MEMORY], &quota->connection_view_memory);
    const lod_account *obstacle = NULL;
    if (count == NULL || memory == NULL ||
        (obstacle = lod_account_take(tenant->accounts[LOD_CONNECTIONS], 1,
                                     is_admin ? LOD_UPKEEP : LOD_GROWTH)) != NULL) {
        lod_account_close(count);
        lod_account_close(memory);
        lod_tenant_release(tenant);
        return obstacle != NULL ? lod_account_refuse(obstacle, error) : lod_fail_memory(error);
    }
    client->tenant = client->outbox.tenant = tenant;
    client->view_count = count;
    client->view_memory = memory;
    return LOD_OK;
}

bool lod_session_release(lod_session *client)
{
    bool may_resume = client->sessions->quota->limits.resume_ms > 0;
    for (size_t count = 0; client->subscriptions.count > 0; count++) {
        if (count == ENDS_PER_SLICE) {
            return false;
        }
        lod_subscription *last =
            client->subscriptions.at[client->subscriptions.count - 1].subscription;
        lod_hosted_view *view = last->view;
        if (view->owner == last && may_resume) {
            lod_subscription_end(last, LOD_CLOSED_QUIETLY);
            lod_hosted_view_detach(view);
        } else {
            lod_session_leave(last, LOD_CLOSED_QUIETLY);
        }
    }
    LOD_EACH (follow, &client->follows, lod_follow, in_client) {
        lod_follow_end(follow);
    }
    lod_owner_leave(&client->owner);
    return true;
}

void lod_session_close(lod_session *client)
{
    lod_usage_close(client);
    lod_timer_stop(&client->snapshot_timer);
    lod_timer_stop(&client->stall_timer);
    lod_outbox_close(&client->outbox);
    lod_array_free(&client->subscriptions);
    if (client->tenant != NULL) {
        lod_account_give_back(client->tenant->accounts[LOD_CONNECTIONS], 1);
        lod_account_close(client->view_count);
        lod_account_close(client->view_memory);
        lod_tenant_release(client->tenant);
    }
}

lod_status lod_session_check_rights(const lod_session *client, lod_error *error)
{
    const lod_token *token = client->tenant->token;
    for (size_t at = 0; at < client->subscriptions.count; at++) {
        const lod_audience *audience = client->subscriptions.at[at].subscription->view->audience;
        if (lod_token_check_scene(token, audience->name, error) != LOD_OK) {
            return error->status;
        }
    }
    LOD_EACH (follow, &client->follows, lod_follow, in_client) {
        if (lod_token_check_scene(token, follow->audience->name, error) != LOD_OK) {
            return error->status;
        }
    }
    return LOD_OK;
}

/* --- Its views --- */

lod_status lod_session_own(lod_session *client, lod_hosted_view *view, lod_text name,
                           lod_subscription **subscription, lod_error *error)
{
    if (lod_view_names_find_rival(view, name, false) != NULL) {
        return lod_fail(error, LOD_CONFLICT, "another view is named \"%s\"", lod_quote(name).text);
    }
    if (lod_view_names_add(view, name, error) != LOD_OK ||
        lod_subscribe(client, view, true, subscription, error) != LOD_OK) {
        return error->status;
    }
    for (lod_hosted_view *rival; (rival = lod_view_names_find_rival(view, name, true)) != NULL;) {
        lod_hosted_view_close(rival, LOD_CLOSED_ENDED);
    }
    make_room(client->sessions);
    return LOD_OK;
}

lod_status lod_session_join(lod_session *client, lod_hosted_view *view, bool steers,
                            lod_subscription **subscription, lod_error *error)
{
    if (lod_subscribe(client, view, steers, subscription, error) != LOD_OK) {
        return error->status;
    }
    if (steers) {
        lod_hosted_view_attach(view);
    }
    return LOD_OK;
}

void lod_session_begin(lod_subscription *subscription)
{
    lod_session *client = subscription->client;
    lod_outbox_put_update(&client->outbox, subscription->feed, NULL);
    lod_hosted_view_review(subscription->view);
    make_room(client->sessions);
}

void lod_session_leave(lod_subscription *subscription, lod_closed reason)
{
    lod_hosted_view *view = subscription->view;
    bool steers = view->owner == subscription;
    lod_subscription_end(subscription, reason);
    if (steers) {
        lod_hosted_view_close(view, reason == LOD_CLOSED_QUIETLY ? LOD_CLOSED_ENDED : reason);
    }
}

bool lod_session_catch_up(lod_session *client, lod_callback *on_caught_up)
{
    client->on_caught_up = on_caught_up;
    client->has_failed_step = false;
    for (size_t at = 0; at < client->subscriptions.count; at++) {
        lod_subscription *subscription = client->subscriptions.at[at].subscription;
        if (lod_hosted_view_is_stale(subscription->view)) {
            /* Later edits are not its concern, or it might wait for ever. */
            subscription->awaited_epoch = client->sessions->epoch;
            client->stale_count++;
            subscription->view->wants_step = true;
            lod_hosted_view_do_upkeep(subscription->view);
        }
    }
    return client->stale_count == 0;
}

/* --- Its output --- */

static void ask_for_snapshot(lod_session *client, lod_feed *feed)
{
    lod_subscription *subscription = feed->subscription;
    lod_hosted_view *view = subscription->view;
    if (view->snapshot != NULL) {
        lod_subscription_give_snapshot(subscription, view->snapshot);
    } else if (!lod_outbox_has_room(&client->outbox, view->reported_size)) {
        lod_timer_start(&client->snapshot_timer, &client->sessions->snapshot_timers);
    } else {
        lod_outbox_expect_snapshot(&client->outbox, feed, view->reported_size + 1);
        view->wants_snapshot = true;
        lod_hosted_view_do_upkeep(view);
    }
}

void lod_session_fill_outbox(lod_session *client)
{
    lod_outbox_fill(&client->outbox);
    lod_feed *feed = lod_outbox_needy_feed(&client->outbox);
    if (feed != NULL && !lod_is_linked(&client->snapshot_timer.link)) {
        ask_for_snapshot(client, feed);
    }
}

void lod_session_set_blocked(lod_session *client, bool is_blocked)
{
    client->outbox.is_blocked = is_blocked;
    lod_timer_stop(&client->stall_timer);
    if (is_blocked) {
        lod_timer_start(&client->stall_timer, &client->sessions->stall_timers);
    }
}
