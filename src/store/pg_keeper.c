/* The keeper: the thread whose commits wait for the database's disk, and for its synchronous
 * standbys. Such a commit makes all earlier ones safe too, so one heartbeat answers every sync that
 * waits. */
#include "log/log.h"
#include "store/postgres.h"

#include <sys/eventfd.h>
#include <time.h>

typedef struct keeper {
    store_postgres *postgres;
    pg_link link;
    uint64_t linked_session; /* the link is as old as this session, or newer */
    uint64_t next_tick;      /* in nanoseconds, on uv_hrtime()'s clock */
    bool is_untidy;

    /* As of this round. */
    uint64_t session;
    pg_profile profile;
    lod_list syncs;
} keeper;

/* False once it is to stop. */
static bool begin_round(keeper *self)
{
    store_postgres *postgres = self->postgres;
    struct timespec until = {(time_t)(self->next_tick / 1000000000),
                             (long)(self->next_tick % 1000000000)};
    pthread_mutex_lock(&postgres->mutex);
    while (!postgres->stopping && !self->is_untidy && lod_list_is_empty(&postgres->syncs) &&
           pthread_cond_clockwait(&postgres->for_keeper, &postgres->mutex, CLOCK_MONOTONIC,
                                  &until) == 0) {
    }
    bool goes_on = !postgres->stopping;
    if (goes_on) {
        self->session = postgres->session;
        self->profile = postgres->profile;
        lod_list_append_all(&self->syncs, &postgres->syncs);
    }
    pthread_mutex_unlock(&postgres->mutex);
    return goes_on;
}

static bool connect_anew(keeper *self)
{
    if (self->linked_session == self->session) {
        return true;
    }
    pg_close(&self->link);
    self->linked_session = self->session;
    return pg_open(&self->link, true);
}

static bool beat(keeper *self)
{
    const char *profile = self->profile.text;
    PGresult *result =
        pg_call(&self->link, PG_BEAT, {self->session}, pg_bytes(lod_text_of(profile)));
    if (result == NULL) {
        return false;
    }
    uint64_t differing = pg_number_at(result, 0, 0);
    if (differing > atomic_exchange(&self->postgres->differing, differing)) {
        lod_text other = pg_bytes_at(result, 0, 1);
        lod_log_warning("the daemons differ: this one has %s, and another has %.*s", profile,
                        (int)other.size, other.data);
    }
    bool is_alive = PQntuples(result) == 1;
    PQclear(result);
    return is_alive || pg_fail(&self->link, "this daemon's session has ended");
}

static bool tidy(keeper *self)
{
    PGresult *result = pg_call_with(&self->link, PG_TIDY, NULL, 0);
    bool ok = result != NULL;
    self->is_untidy = ok && pg_number_at(result, 0, 0) != 0;
    PQclear(result);
    return ok;
}

static void hand_back(keeper *self, bool ok)
{
    store_postgres *postgres = self->postgres;
    pthread_mutex_lock(&postgres->mutex);
    LOD_EACH (sync, &self->syncs, store_request, parcel.link) {
        if (ok) {
            pg_hand_back(postgres, &sync->parcel);
        } else {
            pg_refuse(postgres, sync, true);
        }
    }
    if (!ok) {
        postgres->failed_session = self->session;
        postgres->failure = self->link.error;
        eventfd_write(postgres->bell, 1);
    }
    pthread_mutex_unlock(&postgres->mutex);
}

static void run_round(keeper *self)
{
    bool is_tick = uv_hrtime() >= self->next_tick;
    bool tidies = is_tick || self->is_untidy;
    self->is_untidy = false;
    if (is_tick) {
        self->next_tick = uv_hrtime() + self->postgres->settings.timeout_ms * 1000000 / PG_TICKS;
    }
    if (self->session == 0) {
        return;
    }
    bool ok = connect_anew(self) && self->link.error.status == LOD_OK;
    if (ok && (is_tick || !lod_list_is_empty(&self->syncs))) {
        ok = beat(self);
    }
    hand_back(self, ok);
    if (ok && tidies && !tidy(self)) {
        hand_back(self, false);
    }
}

void *pg_keeper_run(void *postgres)
{
    keeper self = {postgres};
    self.link.settings = &self.postgres->settings;
    lod_list_init(&self.syncs);
    while (begin_round(&self)) {
        run_round(&self);
    }
    pg_close(&self.link);
    return NULL;
}
