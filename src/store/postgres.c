#include "store/postgres.h"

#include "store/writer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

void store_request_free_rows(store_request *request)
{
    for (size_t at = 0; at < request->rows.count; at++) {
        lod_blob_release(request->rows.at[at].body);
    }
    lod_array_free(&request->rows);
}

void store_news_free(store_news *news)
{
    if (news == NULL) {
        return;
    }
    for (size_t at = 0; at < news->notices.count; at++) {
        lod_blob_release(news->notices.at[at].row.body);
    }
    lod_array_free(&news->notices);
    lod_array_free(&news->daemons);
    lod_free(news);
}

void pg_hand_back(store_postgres *postgres, store_parcel *parcel)
{
    lod_list_append(&postgres->arrivals, &parcel->link);
    pthread_cond_signal(&postgres->for_loop);
    uv_async_send(postgres->wake);
}

void pg_refuse(store_postgres *postgres, store_request *request, bool may_be_written)
{
    lod_fail(&request->error, LOD_UNAVAILABLE, "%s",
             may_be_written ? "the database went away, and may or may not have taken the change"
                            : "the database is away");
    pg_hand_back(postgres, &request->parcel);
}

lod_status store_postgres_start(store_postgres *postgres, const store_settings *settings,
                                const char *profile, uv_async_t *wake, lod_error *error)
{
    *postgres = (store_postgres){*settings,
                                 wake,
                                 .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .for_keeper = PTHREAD_COND_INITIALIZER,
                                 .for_loop = PTHREAD_COND_INITIALIZER};
    int failure = errno;
    lod_list_init(&postgres->requests);
    lod_list_init(&postgres->syncs);
    lod_list_init(&postgres->arrivals);
    store_postgres_set_profile(postgres, profile);
    if (postgres->bell < 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot make an eventfd: %s", strerror(failure));
    }
    void *(*runs[])(void *) = {pg_feed_run, pg_keeper_run};
    const char *names[] = {"lodd-feed", "lodd-keeper"};
    for (size_t at = 0; at < LOD_COUNT_OF(runs); at++, postgres->thread_count++) {
        if (store_thread_start(&postgres->threads[at], names[at], runs[at], postgres, error) !=
            LOD_OK) {
            return error->status;
        }
    }
    return LOD_OK;
}

void store_postgres_stop(store_postgres *postgres)
{
    pthread_mutex_lock(&postgres->mutex);
    postgres->stopping = true;
    pthread_cond_signal(&postgres->for_keeper);
    pthread_mutex_unlock(&postgres->mutex);
    eventfd_write(postgres->bell, 1);
    for (size_t at = 0; at < postgres->thread_count; at++) {
        pthread_join(postgres->threads[at], NULL);
    }
    if (postgres->bell >= 0) {
        close(postgres->bell);
    }
}

void store_postgres_set_profile(store_postgres *postgres, const char *profile)
{
    pthread_mutex_lock(&postgres->mutex);
    (void)snprintf(postgres->profile.text, sizeof postgres->profile.text, "%s", profile);
    pthread_mutex_unlock(&postgres->mutex);
}

void store_postgres_ask(store_postgres *postgres, store_request *request)
{
    bool is_sync = request->kind == STORE_SYNC;
    request->error.status = LOD_OK;
    pthread_mutex_lock(&postgres->mutex);
    bool is_refused = postgres->session == 0 || (is_sync && request->session != postgres->session);
    request->session = postgres->session;
    if (is_refused) {
        pg_refuse(postgres, request, is_sync);
    } else {
        lod_list_append(is_sync ? &postgres->syncs : &postgres->requests, &request->parcel.link);
    }
    pthread_mutex_unlock(&postgres->mutex);
    if (is_sync) {
        pthread_cond_signal(&postgres->for_keeper);
    } else if (!is_refused) {
        eventfd_write(postgres->bell, 1);
    }
}

void store_postgres_take(store_postgres *postgres, lod_list *parcels, bool wait)
{
    pthread_mutex_lock(&postgres->mutex);
    while (wait && lod_list_is_empty(&postgres->arrivals)) {
        pthread_cond_wait(&postgres->for_loop, &postgres->mutex);
    }
    lod_list_append_all(parcels, &postgres->arrivals);
    pthread_mutex_unlock(&postgres->mutex);
}
