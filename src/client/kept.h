/* What a client remembers of its views, to take them to another daemon. It knows no socket.
 *
 * The program knows a view by a number that never changes, and each connection by one of its own.
 * Both ascend with a view's position in the list. */
#ifndef LOD_CLIENT_KEPT_H
#define LOD_CLIENT_KEPT_H

#include "base/table.h"
#include "wire/request.h"

#include <lod/client.h>

#define CLIENT_UNATTACHED UINT32_MAX

/* A selection, or an override's index and mode. */
typedef struct client_entry {
    lod_kept_key key;
    float value;
    lod_override_mode mode;
} client_entry;

typedef struct client_entries {
    LOD_ARRAY(client_entry) all;
    lod_table positions;
} client_entries;

/* Some of a request's keys and values, packed. */
typedef struct client_fields {
    wire_buffer bytes;
    size_t count;
} client_fields;

typedef struct client_view {
    uint32_t number, remote;
    wire_method method; /* that first gave it: opening, watching or resuming */
    wire_buffer secret;
    client_fields names, options, camera;
    client_entries overrides, selections;
    uint16_t budget_state;
    bool is_lockstep, has_stepped;
    bool is_incomplete; /* memory ran out, so only its own daemon can resume it */
} client_view;

typedef struct client_kept {
    LOD_ARRAY(client_view) views;
    uint32_t last_number;
    lod_client_listener listener; /* the program's */
} client_kept;

/* A listener that keeps the views up to date, and passes everything on to `kept->listener`. */
lod_client_listener client_kept_listener(client_kept *kept);

/* NULL if there is no such view. */
client_view *client_kept_find(const client_kept *kept, uint32_t number);

/* Adds an unattached view, which the request is about to ask for. NULL if memory ran out. */
client_view *client_kept_add(client_kept *kept, const wire_request *request);
void client_kept_remove(client_kept *kept, client_view *view);
void client_kept_close(client_kept *kept);

/* Takes note of a camera, options or overrides. */
void client_view_note(client_view *view, const wire_request *request);

#endif
