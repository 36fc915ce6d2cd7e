/* The server's own state, for the files of this folder. */
#ifndef LOD_SERVER_STATE_H
#define LOD_SERVER_STATE_H

#include "base/map.h"
#include "server/alarm.h"
#include "server/batch.h"
#include "server/counters.h"
#include "server/quota.h"
#include "server/sweeper.h"
#include "server/turn.h"
#include "store/store.h"

enum {
    LOD_READ_SIZE = 64 << 10,
};

struct lod_server {
    uv_loop_t *loop;
    lod_server_settings settings;
    lod_store *store; /* NULL once stopping */
    uint64_t counters[LOD_COUNTER_COUNT];
    uint64_t started_ms;

    lod_turns turns;
    lod_batch batch;
    lod_alarm alarm;
    lod_quota quota;
    lod_sweeper sweeper;

    lod_map scenes;      /* lod_entry, by name */
    uint32_t generation; /* the last given to a scene */

    lod_map names;       /* lod_viewer, by name */
    lod_map secrets;     /* lod_viewer, by the secret that resumes it */
    lod_list lost_views; /* with no connection, oldest first */
    lod_list doomed;     /* subscriptions to end after the batch */

    uint64_t epoch;        /* counts edits of scenes and of views */
    lod_list stale_scenes; /* with edits that some view may not have stepped for */
    lod_list stale_views;  /* with a deadline of their own, soonest first */

    lod_list connections;
    lod_list greeting, closing; /* connections with a deadline, soonest first */
    lod_list swollen;           /* connections whose buffers have grown large */
    size_t stream_count;        /* sockets, which outlive their connections by a moment */

    struct {
        lod_stopped_fn *call;
        void *context;
        lod_status status;
        bool has_begun, is_closing;
        unsigned open_handles;
    } stop;

    /* Reused by every message. */
    wire_arena arena;
    lod_reader *reader;
    wire_buffer unheard; /* takes the results of notifications */
    char read_buffer[LOD_READ_SIZE];
};

/* Goes on with stopping, if that was waiting for a connection or a socket to close. */
void lod_server_check_stopped(lod_server *server);

#endif
