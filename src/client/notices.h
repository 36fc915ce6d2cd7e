/* Turns the daemon's notifications into calls on a listener. It knows no socket. */
#ifndef LOD_CLIENT_NOTICES_H
#define LOD_CLIENT_NOTICES_H

#include "wire/message.h"

#include <lod/client.h>

/* The parts so far of one view's step. */
typedef struct client_parts {
    uint32_t view;
    bool reset;
    LOD_ARRAY(lod_selected) list;
    wire_arena paths;
} client_parts;

/* All zero but the listener is ready. */
typedef struct client_notices {
    lod_client_listener listener;
    LOD_ARRAY(client_parts) unfinished;
    lod_error refusal;  /* of the first notification to fail; LOD_OK once it is reported */
    lod_error farewell; /* why the daemon is about to close the connection, if it said */
} client_notices;

/* An error means that the stream is beyond repair. */
lod_status client_notices_hear(client_notices *notices, wire_arena *arena,
                               const wire_message *message, lod_error *error);
void client_notices_forget(client_notices *notices, uint32_t view); /* its unfinished parts */
void client_notices_close(client_notices *notices);

/* Reads a part of `changes`, or scene.evaluate's result. */
lod_status client_read_update(wire_arena *arena, const wire_value *value, lod_update *update,
                              bool *more, lod_error *error);

#endif
