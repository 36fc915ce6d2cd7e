#include "store/store.h"

#include "log/log.h"
#include "store/postgres.h"
#include "store/writer.h"

#include <time.h>

enum {
    WARNING_GAP_MS = 60000,

    /* Revisions that may be given out without a word to the disk. A crash skips the rest of them,
     * which is about a minute on the clock that they start from. */
    REVISION_LEASE = 1 << 26,
};

struct lod_store {
    uv_async_t wake;
    const char *directory;
    store_database *database; /* NULL without a directory */
    store_writer writer;
    bool has_writer;
    uint64_t last_log;

    store_postgres postgres;
    store_subscriber *subscriber; /* NULL unless it is shared */
    void *context;

    uint64_t revision;       /* the last that was given out */
    uint64_t revision_bound; /* as on disk */
    store_batch renewal;     /* an empty batch that sets the bound */
    bool is_renewing;

    lod_store_stats stats;
    bool has_warned;      /* of a failure, and not yet told of its end */
    uint64_t quiet_until; /* in the loop's time */
};

/* Revisions start from here, so that they also grow across runs that share no store. */
static uint64_t microseconds_since_1970(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static lod_status fail_in_directory(const char *directory, lod_error *error)
{
    lod_message cause = lod_error_message(error);
    return lod_fail(error, error->status, "state directory \"%s\": %s",
                    lod_quote(lod_text_of(directory)).text, cause.text);
}

static void take_note(lod_store *store, const store_batch *batch)
{
    if (batch->outcome.status == LOD_OK) {
        store->stats.writes++;
        store->stats.compactions += batch->trims;
        store->revision_bound = batch->revision_bound;
        if (store->has_warned) {
            lod_log_warning("the store can be written to again");
        }
        store->has_warned = false;
        return;
    }
    store->stats.failures++;
    /* On a disk that is nearly full, large writes fail and small ones work, by turns. */
    uint64_t now = uv_now(store->wake.loop);
    if (!store->has_warned && now >= store->quiet_until) {
        store->has_warned = true;
        store->quiet_until = now + WARNING_GAP_MS;
        lod_log_warning("%s; edits are refused while that lasts", batch->outcome.cause);
    }
}

static void take_back(lod_store *store, bool wait)
{
    /* Only those that are out now: callbacks send more, and a quick disk would keep us here. */
    store_batch *batch;
    for (size_t left = store->writer.outstanding;
         left > 0 && (batch = store_writer_take(&store->writer, wait)) != NULL; left--) {
        take_note(store, batch);
        lod_error outcome = batch->outcome;
        for (store_batch *next; batch != NULL; batch = next) {
            next = batch->next;
            batch->outcome = outcome;
            batch->written(batch->context);
        }
    }
}

static void count(lod_store_stats *stats, const store_request *request)
{
    store_request_kind kind = request->kind;
    bool writes = kind == STORE_REPLACE || kind == STORE_REBASE || request->body.size > 0;
    if (request->error.status != LOD_OK) {
        stats->failures += writes || kind == STORE_SYNC;
    } else if (request->verdict == STORE_DONE || request->verdict == STORE_COMPACT) {
        stats->writes += writes;
        stats->compactions += kind == STORE_REBASE;
    } else {
        stats->conflicts += request->verdict == STORE_STALE;
    }
}

/* False if nothing had arrived. */
static bool deliver(lod_store *store, bool wait)
{
    lod_list parcels;
    lod_list_init(&parcels);
    store_postgres_take(&store->postgres, &parcels, wait);
    bool has_some = !lod_list_is_empty(&parcels);
    for (store_parcel *parcel; (parcel = LOD_POP(&parcels, store_parcel, link)) != NULL;) {
        if (parcel->is_news) {
            store_news *news = LOD_OWNER(parcel, store_news, parcel);
            store->subscriber(store->context, news);
            store_news_free(news);
        } else {
            store_request *request = LOD_OWNER(parcel, store_request, parcel);
            count(&store->stats, request);
            request->done(request);
        }
    }
    return has_some;
}

static void on_wake(uv_async_t *wake)
{
    if (lod_store_is_shared(wake->data)) {
        deliver(wake->data, false);
    } else {
        take_back(wake->data, false);
    }
}

static void on_renewed(void *store)
{
    ((lod_store *)store)->is_renewing = false;
}

static void renew(lod_store *store, uint64_t lease)
{
    store->is_renewing = true;
    store->renewal = (store_batch){
        .written = on_renewed, .context = store, .revision_bound = store->revision + lease};
    store_writer_send(&store->writer, &store->renewal);
}

lod_status lod_store_open(uv_loop_t *loop, const char *directory, lod_store **store,
                          lod_error *error)
{
    lod_store *opened = lod_calloc(1, sizeof *opened);
    if (opened == NULL) {
        return lod_fail_memory(error);
    }
    store_summary summary = {0};
    if (directory != NULL &&
        store_database_open(directory, &opened->database, &summary, error) != LOD_OK) {
        lod_free(opened);
        return fail_in_directory(directory, error);
    }
    opened->directory = directory;
    opened->last_log = summary.last_log;
    opened->revision_bound = summary.revision_bound;
    opened->revision = microseconds_since_1970();
    uv_async_init(loop, &opened->wake, on_wake); /* a loop is made with what that needs */
    opened->wake.data = opened;
    *store = opened;
    return LOD_OK;
}

static lod_status start_writing(lod_store *store, lod_error *error)
{
    if (store_writer_start(&store->writer, store->database, &store->wake, error) != LOD_OK) {
        return error->status;
    }
    store->has_writer = true;
    bool is_past_bound = store->revision > store->revision_bound;
    store->revision = is_past_bound ? store->revision : store->revision_bound;
    renew(store, REVISION_LEASE);
    take_back(store, true);
    /* On a full disk viewers can still be served, with the clock to keep revisions apart. */
    if (store->renewal.outcome.status != LOD_OK && !is_past_bound) {
        *error = store->renewal.outcome;
        return error->status;
    }
    return LOD_OK;
}

lod_status lod_store_read_receipts(lod_store *store, store_receipt_visitor *visit, void *context,
                                   lod_error *error)
{
    if (store->database != NULL &&
        store_database_read_receipts(store->database, visit, context, error) != LOD_OK) {
        return fail_in_directory(store->directory, error);
    }
    return LOD_OK;
}

lod_status lod_store_subscribe(lod_store *store, store_entry_visitor *subscriber, void *context,
                               lod_error *error)
{
    if (store->database != NULL &&
        (store_database_read_entries(store->database, subscriber, context, error) != LOD_OK ||
         start_writing(store, error) != LOD_OK)) {
        return fail_in_directory(store->directory, error);
    }
    return LOD_OK;
}

lod_status lod_store_snapshot(lod_store *store, const store_entry *entry,
                              store_record_visitor *visit, void *context, lod_error *error)
{
    return store_database_read_log(store->database, entry, visit, context, error);
}

static void on_closed(uv_handle_t *handle)
{
    lod_free(handle->data);
}

void lod_store_close(lod_store *store)
{
    if (store == NULL) {
        return;
    }
    if (store->has_writer) {
        /* Giving back the rest of the lease keeps the next run's revisions near the clock. */
        take_back(store, true);
        renew(store, 0);
        take_back(store, true);
        store_writer_stop(&store->writer);
    }
    if (lod_store_is_shared(store)) {
        store_postgres_stop(&store->postgres);
        while (deliver(store, false)) {
        }
    }
    store_database_close(store->database);
    uv_close((uv_handle_t *)&store->wake, on_closed);
}

bool lod_store_is_durable(const lod_store *store)
{
    return store->database != NULL || lod_store_is_shared(store);
}

lod_status lod_store_share(lod_store *store, const store_settings *settings, const char *profile,
                           store_subscriber *subscriber, void *context, lod_error *error)
{
    store->subscriber = subscriber;
    store->context = context;
    return store_postgres_start(&store->postgres, settings, profile, &store->wake, error);
}

bool lod_store_is_shared(const lod_store *store)
{
    return store->subscriber != NULL;
}

void lod_store_ask(lod_store *store, store_request *request)
{
    store_postgres_ask(&store->postgres, request);
}

void lod_store_wait(lod_store *store)
{
    deliver(store, true);
}

void lod_store_set_profile(lod_store *store, const char *profile)
{
    store_postgres_set_profile(&store->postgres, profile);
}

uint64_t lod_store_new_log(lod_store *store)
{
    return ++store->last_log;
}

void lod_store_append(lod_store *store, store_batch *batch)
{
    for (store_batch *each = batch; each != NULL; each = each->next) {
        each->revision_bound = store->revision + REVISION_LEASE;
        if (batch->outcome.status == LOD_OK) {
            batch->outcome = each->outcome;
        }
    }
    store_writer_send(&store->writer, batch);
}

uint64_t lod_store_next_revision(lod_store *store)
{
    uint64_t shared = store->postgres.bound;
    store->revision = (shared > store->revision ? shared : store->revision) + 1;
    if (store->has_writer && !store->is_renewing &&
        store->revision + REVISION_LEASE / 2 > store->revision_bound) {
        renew(store, REVISION_LEASE);
    }
    return store->revision;
}

lod_store_stats lod_store_get_stats(const lod_store *store)
{
    lod_store_stats stats = store->stats;
    stats.differing = store->postgres.differing;
    return stats;
}
