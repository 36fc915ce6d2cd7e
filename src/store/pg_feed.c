/* The feed: the thread that joins the other daemons, runs the requests, and hears what changes.
 *
 * Notifications come in order of position. One that does not follow on from the last, or says
 * nothing, is answered by listing what has changed. */
#include "log/log.h"
#include "store/pg_notice.h"
#include "store/postgres.h"

#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

enum {
    FIRST_RETRY_MS = 20,
};

typedef struct feed {
    store_postgres *postgres;
    pg_link link;
    uint64_t daemon, session;
    uint64_t position; /* all writes up to this are in the news */
    uint64_t joined_at, next_tick;
    bool was_evicted; /* and the news has yet to say so */
    store_news *news; /* that has yet to be sent */
    size_t refusals;  /* in a row, by a server that is up */
    lod_error logged; /* the last trouble, if the database has not been back since */
} feed;

static uint64_t now_ms(void)
{
    return uv_hrtime() / 1000000;
}

/* Waits for the bell, for input if there is a connection, or until the time. */
static void wait_until(const feed *self, uint64_t time)
{
    struct pollfd files[] = {{self->postgres->bell, POLLIN},
                             {PQsocket(self->link.connection), POLLIN}};
    uint64_t now = now_ms();
    eventfd_t count;
    if (poll(files, LOD_COUNT_OF(files), (int)(MAX(time, now) - now)) > 0 && files[0].revents) {
        eventfd_read(files[0].fd, &count);
    }
}

/* --- News --- */

static bool begin_news(feed *self)
{
    if (self->news == NULL && (self->news = lod_calloc(1, sizeof *self->news)) == NULL) {
        return pg_fail_memory(&self->link);
    }
    self->news->parcel.is_news = true;
    self->news->daemon = self->daemon;
    self->news->session = self->session;
    return true;
}

/* Hands back any news, and then the request unless that is NULL. */
static void send_news(feed *self, store_request *request)
{
    store_postgres *postgres = self->postgres;
    pthread_mutex_lock(&postgres->mutex);
    postgres->session = self->session;
    if (self->news != NULL) {
        pg_hand_back(postgres, &self->news->parcel);
    }
    if (request != NULL) {
        pg_hand_back(postgres, &request->parcel);
    }
    pthread_mutex_unlock(&postgres->mutex);
    self->news = NULL;
}

/* Takes over the notice's row. */
static bool add_notice(feed *self, const store_notice *notice)
{
    if (!begin_news(self) || !lod_array_push(&self->news->notices, *notice)) {
        lod_blob_release(notice->row.body);
        return pg_fail_memory(&self->link);
    }
    self->postgres->bound = MAX(self->postgres->bound, notice->head.revision);
    return true;
}

static bool take_listing(feed *self, const PGresult *result)
{
    bool is_alive = false;
    self->news->daemons.count = 0;
    for (int at = 1; at < PQntuples(result); at++) {
        uint64_t daemon = pg_number_at(result, at, 0);
        store_notice notice;
        if (daemon != 0) {
            is_alive |= pg_number_at(result, at, 1) == self->session;
            if (!lod_array_push(&self->news->daemons, daemon)) {
                return pg_fail_memory(&self->link);
            }
        } else if (!pg_notice_read(pg_bytes_at(result, at, 2), &notice)) {
            return pg_fail(&self->link, "its list of scenes makes no sense");
        } else if (!add_notice(self, &notice)) {
            return false;
        }
    }
    self->position = pg_number_at(result, 0, 0);
    self->postgres->bound = MAX(self->postgres->bound, pg_number_at(result, 0, 1));
    return is_alive || pg_fail(&self->link, "this daemon was taken for dead");
}

/* Of the changes after a position. */
static bool list(feed *self, uint64_t after)
{
    PGresult *result = pg_call(&self->link, PG_LIST, {after});
    bool ok = result != NULL;
    if (ok && pg_number_at(result, 0, 0) != after) {
        ok = begin_news(self) && take_listing(self, result);
    }
    PQclear(result);
    return ok;
}

static bool hear_one(feed *self, const char *payload)
{
    store_notice notice;
    bool is_read = pg_notice_read(lod_text_of(payload), &notice);
    if (is_read && notice.head.position == self->position + 1) {
        self->position++;
        return add_notice(self, &notice);
    }
    lod_blob_release(notice.row.body);
    return (is_read && notice.head.position <= self->position) || list(self, self->position);
}

/* Takes the notifications that have arrived, and makes sure that the news reaches a position. */
static bool hear(feed *self, uint64_t position)
{
    bool ok = true;
    while (ok) {
        PGnotify *notification = PQnotifies(self->link.connection);
        if (notification == NULL && self->position >= position) {
            break;
        }
        ok =
            notification != NULL ? hear_one(self, notification->extra) : list(self, self->position);
        position = notification != NULL ? position : 0;
        PQfreemem(notification);
    }
    return ok;
}

/* --- Sessions --- */

static bool join(feed *self)
{
    store_postgres *postgres = self->postgres;
    pthread_mutex_lock(&postgres->mutex);
    pg_profile profile = postgres->profile;
    pthread_mutex_unlock(&postgres->mutex);

    pg_link *link = &self->link;
    if (!pg_open(link, false) || !pg_run(link, "LISTEN lodd")) {
        return false;
    }
    PGresult *result =
        pg_call(link, PG_JOIN, {self->daemon}, pg_bytes(lod_text_of(postgres->settings.plugins)),
                pg_bytes(lod_text_of(profile.text)), {self->position}, {postgres->bound});
    if (result == NULL) {
        return false;
    }
    self->daemon = pg_number_at(result, 0, 0);
    self->session = pg_number_at(result, 0, 1);
    self->was_evicted |= pg_number_at(result, 0, 2) != 0;
    if (pg_number_at(result, 0, 3) != 0) {
        lod_log_warning("the database has lost its latest writes");
    }
    PQclear(result);
    if (!list(self, 0) || !begin_news(self)) {
        return false;
    }
    self->news->is_whole = true;
    self->news->was_evicted = self->was_evicted;
    self->was_evicted = false;
    self->joined_at = now_ms();
    self->next_tick = self->refusals = 0;
    if (self->logged.status != LOD_OK) {
        lod_log_warning("the database is back");
    }
    self->logged.status = LOD_OK;
    send_news(self, NULL);
    return true;
}

/* `request` is the one that was under way, or NULL. */
static void end_session(feed *self, store_request *request, bool is_hopeless)
{
    store_postgres *postgres = self->postgres;
    lod_error trouble = self->link.error;
    pg_close(&self->link);
    self->session = 0;
    store_news_free(self->news); /* the next session lists everything */
    self->news = NULL;
    if (begin_news(self)) {
        self->news->trouble = trouble;
        self->news->is_hopeless = is_hopeless;
    }
    send_news(self, NULL);
    pthread_mutex_lock(&postgres->mutex);
    if (request != NULL) {
        pg_refuse(postgres, request,
                  request->kind == STORE_APPEND || request->kind == STORE_REPLACE);
    }
    lod_list_append_all(&postgres->requests, &postgres->syncs);
    LOD_EACH (each, &postgres->requests, store_request, parcel.link) {
        pg_refuse(postgres, each, each->kind == STORE_SYNC);
    }
    pthread_mutex_unlock(&postgres->mutex);
    if (trouble.status != LOD_OK &&
        (self->logged.status == LOD_OK || strcmp(self->logged.cause, trouble.cause) != 0)) {
        lod_log_warning("the database is away: %s", trouble.cause);
        self->logged = trouble;
    }
}

/* The others get a whole timeout to come back after an outage, before they count as dead. */
static bool tick(feed *self)
{
    uint64_t now = now_ms();
    size_t timeout = self->postgres->settings.timeout_ms;
    if (now < self->next_tick) {
        return true;
    }
    self->next_tick = now + timeout / PG_TICKS;
    if (now < self->joined_at + timeout) {
        return list(self, self->position);
    }
    PGresult *result = pg_call(&self->link, PG_EVICT, {self->session});
    bool ok = result != NULL;
    PQclear(result);
    return ok;
}

static bool run(feed *self, store_request *request)
{
    if (request->kind == STORE_POLL) {
        return list(self, self->position) && hear(self, 0);
    }
    request->head.position = 0;
    return pg_request_run(&self->link, request) && hear(self, request->head.position);
}

/* False once it is to stop. */
static bool take_request(feed *self, store_request **request)
{
    store_postgres *postgres = self->postgres;
    pthread_mutex_lock(&postgres->mutex);
    bool goes_on = !postgres->stopping;
    if (self->session != 0 && postgres->failed_session == self->session) {
        self->link.error = postgres->failure;
    } else if (goes_on) {
        *request = LOD_POP(&postgres->requests, store_request, parcel.link);
    }
    pthread_mutex_unlock(&postgres->mutex);
    return goes_on;
}

static void serve(feed *self, store_request *request)
{
    bool ok = self->link.error.status == LOD_OK;
    if (ok && request != NULL) {
        ok = run(self, request);
    } else if (ok) {
        wait_until(self, self->next_tick);
        ok = pg_consume(&self->link) && hear(self, 0);
    }
    if (ok) {
        send_news(self, request);
        request = NULL;
        ok = tick(self) && hear(self, 0);
    }
    if (ok) {
        send_news(self, NULL);
    } else {
        end_session(self, request, false);
    }
}

void *pg_feed_run(void *postgres)
{
    feed self = {postgres};
    const store_settings *settings = self.link.settings = &self.postgres->settings;
    size_t delay = FIRST_RETRY_MS;
    for (store_request *request = NULL; take_request(&self, &request); request = NULL) {
        if (self.session != 0) {
            serve(&self, request);
        } else if (join(&self)) {
            delay = FIRST_RETRY_MS;
        } else {
            /* Twice, since the server may have come up just after the first attempt. */
            self.refusals = self.daemon == 0 && pg_is_up(settings) ? self.refusals + 1 : 0;
            end_session(&self, NULL, self.refusals > 1);
            wait_until(&self, now_ms() + delay);
            delay = MIN(2 * delay, settings->timeout_ms / PG_TICKS);
        }
    }
    if (self.session != 0 && self.link.error.status == LOD_OK) {
        PQclear(pg_call(&self.link, PG_LEAVE, {self.session}));
    }
    self.link.error.status = LOD_OK;
    end_session(&self, NULL, false);
    return NULL;
}
