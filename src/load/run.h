/* A run in progress. Private to the load generator. */
#ifndef LOD_LOAD_RUN_H
#define LOD_LOAD_RUN_H

#include "client/inbox.h"
#include "client/link.h"
#include "load/dialer.h"
#include "load/load.h"

typedef struct load_state load_state;

/* One connection. It says hello, opens its views, sends cameras, and closes the views. */
typedef struct load_viewer {
    load_state *run;
    size_t first_view; /* among all of the run's */
    uint64_t answered; /* requests, so also the number of the next */
    uint64_t sent_at;  /* 0 unless a request is in flight */
    size_t closed;     /* views, counting one whose request is in flight */
    client_inbox inbox;

    lod_line *line; /* over WebSocket; otherwise the rest */
    client_link link;
    uv_poll_t poll;
    bool is_polled;
    bool awaits_room;
    wire_buffer unsent;
} load_viewer;

struct load_state {
    const load_plan *plan;
    load_result *result;
    lod_error failure; /* LOD_OK until the first */
    bool is_measuring;
    bool is_winding_up; /* closing its views, which would otherwise wait to be resumed */
    bool is_over;

    uv_loop_t loop;
    uv_timer_t timer;
    client_target target;
    lod_dialer *dialer;

    load_viewer *viewers;
    size_t views_each;
    uint32_t *view_numbers;
    size_t ready;    /* viewers whose views have all had a camera */
    size_t finished; /* viewers whose views are all closed */

    /* Shared by all viewers, so that they stay in the cache. */
    wire_buffer input, request;
    wire_arena arena;

    uint64_t heard_at, ready_at, measured_from, reported_at;
    uint64_t paced; /* cameras that have been due */
};

/* load.c */
void load_fail(load_state *run, const lod_error *error);

/* viewer.c: the conversation. */
void load_viewer_ask(load_viewer *viewer);
void load_viewer_hear(load_viewer *viewer, lod_text bytes);

/* transport.c: the bytes. */
lod_status load_viewer_connect(load_viewer *viewer, lod_error *error);
void load_viewer_send(load_viewer *viewer, lod_text bytes);
void load_viewer_disconnect(load_viewer *viewer);

#endif
