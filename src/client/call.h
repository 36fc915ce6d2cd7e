/* One request and its response: what every public call is made of. */
#ifndef LOD_CLIENT_CALL_H
#define LOD_CLIENT_CALL_H

#include "client/inbox.h"
#include "client/kept.h"
#include "client/notifications.h"
#include "client/route.h"
#include "wire/request.h"

struct lod_client {
    client_route route;
    client_kept kept; /* empty unless it retries */
    client_link link;
    int timeout_ms;
    size_t message_size; /* the most that the daemon takes */
    lod_error loss;      /* why the connection is gone; LOD_OK while it stands */
    uint32_t edit_id_ms; /* for which the daemon knows an edit that comes again; 0 if it does not */
    bool is_tied;        /* the connection has had something that another would lack */
    bool is_busy;        /* in a call, so the caller can only be a callback */

    wire_buffer request;
    uint32_t last_id;

    client_inbox inbox;
    client_notifications notifications;
    wire_arena notification_arena;

    /* The last response, which the caller may still be reading. */
    wire_buffer response;
    wire_arena response_arena;
};

/* Reads a result into `out` the moment that it arrives, before any notification behind it. */
typedef struct client_result {
    wire_reader *read; /* NULL to ignore it */
    void *out;
} client_result;

/* LOD_CONFLICT inside a callback. */
lod_status client_check_idle(const lod_client *client, lod_error *error);

lod_status client_call(lod_client *client, const wire_request *request, client_result result,
                       lod_error *error);

/* The same in two halves, for a caller that packs the map of params into `request` itself. */
lod_status client_begin_call(lod_client *client, wire_method method, lod_error *error);
lod_status client_finish_call(lod_client *client, client_result result, lod_error *error);

/* Sends a request as a notification. */
lod_status client_notify(lod_client *client, const wire_request *request, lod_error *error);

/* Reads, first waiting up to `timeout_ms`. */
lod_status client_listen(lod_client *client, int timeout_ms, lod_error *error);

#endif
