/* When each scene's batches are packed and sent, and what follows when they come back. */
#ifndef LOD_STORE_SCHEDULE_H
#define LOD_STORE_SCHEDULE_H

#include "store/shelf.h"
#include "store/writer.h"

struct lod_store {
    void *context;
    void (*notice)(void *context, const char *message);

    store_database *database; /* NULL in memory alone */
    store_writer writer;
    bool is_writing; /* the writer was started */
    store_shelf shelf;
    lod_reader *reader;
    uint64_t last_log;

    uint64_t revision;       /* the last that was given out */
    uint64_t revision_bound; /* as on disk */
    store_batch renewal;     /* an empty batch that raises the bound */
    bool is_renewing;

    TAILQ_HEAD(, store_scene) packing;
    uv_idle_t slicer;
    uint64_t sliced_at; /* nanoseconds */
    uv_timer_t timer;   /* makes moves due */
    uv_async_t wake;
    int open_handles;

    bool is_closing;
    lod_store_stats stats;
    lod_error failure;    /* the latest */
    bool has_warned;      /* of a failure, and not yet told of its end */
    uint64_t quiet_until; /* in the loop's time */
};

/* Starts the handles and the thread, for a store that has its database. */
lod_status store_schedule_start(lod_store *store, uv_loop_t *loop, lod_error *error);

/* The scene may have something to write. */
void store_schedule_wake(lod_store *store, store_scene *scene);

/* A move has just added `count` roots to those that are waiting. */
void store_schedule_moved(lod_store *store, store_scene *scene, size_t count);

/* Raises the bound on disk if the revisions given out have come near it. When closing, lowers it to
 * the last of them. */
void store_schedule_renew(lod_store *store);

/* Blocks until every request has its reply, and all that is waiting has been tried. */
void store_schedule_drain(lod_store *store);

/* Frees the store, once its handles have closed. The thread must have stopped. */
void store_schedule_close(lod_store *store);

#endif
