/* Turns the daemon's notifications into calls on a listener. It knows no socket. */
#ifndef LOD_CLIENT_NOTIFICATIONS_H
#define LOD_CLIENT_NOTIFICATIONS_H

#include "wire/message.h"

#include <lod/client.h>

/* Each part is a map, of which only the keys of wire/details.h count. */
typedef struct lod_details {
    const wire_value *parts;
    size_t count;
} lod_details;

/* The parts so far of one view's step. */
typedef struct client_parts {
    uint32_t view;
    bool reset;
    LOD_ARRAY(lod_selected) list;
    lod_text meta;
    LOD_ARRAY(wire_value) details;
    wire_arena texts; /* the paths, `meta` and the details */
} client_parts;

/* All zero but the listener is ready. */
typedef struct client_notifications {
    lod_client_listener listener;
    LOD_ARRAY(client_parts) unfinished;
    lod_error refusal;      /* of the first notification to fail; LOD_OK once it is reported */
    lod_error close_reason; /* why the daemon is about to close the connection, if it said */
} client_notifications;

/* An error means that the stream is beyond repair. */
lod_status client_notifications_handle(client_notifications *notifications, wire_arena *arena,
                                       const wire_message *message, lod_error *error);
void client_notifications_forget(client_notifications *notifications,
                                 uint32_t view); /* its unfinished parts */
void client_notifications_close(client_notifications *notifications);

/* Reads a part of `changes`, or scene.evaluate's result. */
lod_status client_read_update(wire_arena *arena, const wire_value *value, lod_update *update,
                              bool *more, lod_error *error);

#endif
