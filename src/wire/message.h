/* MessagePack-RPC's three envelopes. */
#ifndef LOD_WIRE_MESSAGE_H
#define LOD_WIRE_MESSAGE_H

#include "wire/pack.h"

enum {
    WIRE_PROTOCOL = 1,
};

typedef enum wire_kind {
    WIRE_REQUEST,
    WIRE_RESPONSE,
    WIRE_NOTIFICATION,
} wire_kind;

typedef struct wire_message {
    wire_kind kind;
    uint32_t id;              /* not in a notification */
    lod_text method;          /* not in a response; valid UTF-8 */
    const wire_value *params; /* likewise; the list, unchecked */
    const wire_value *error;  /* in a response that failed, else NULL */
    const wire_value *result; /* in a response */
} wire_message;

/* Unpacks a message that wire_scan() found. LOD_BAD_REQUEST if it is not MessagePack-RPC. */
lod_status wire_message_read(wire_arena *arena, lod_text bytes, wire_message *message,
                             lod_error *error);

/* Gives `kind`, `id` and `method` from the first bytes of a request or a notification, and borrows
 * them. False if they are not all there, or are not those of one. */
bool wire_message_peek(lod_text prefix, wire_message *message);

/* The one map in a message's params, or an empty map if there is none. */
lod_status wire_message_params(const wire_message *message, const wire_value **map,
                               lod_error *error);

/* Turns {code, message, place?, cause?} back into an error, and returns its status. */
lod_status wire_error_read(const wire_value *value, lod_error *error);

/* Follow these two with the map of params. */
void wire_begin_request(wire_buffer *out, uint32_t id, const char *method);
void wire_begin_notification(wire_buffer *out, const char *method);

/* Follow this with the result. */
void wire_begin_response(wire_buffer *out, uint32_t id);

/* Whole messages: a failed response, and the `error` notification, whose `method` is nil if the
 * one given is empty. */
void wire_pack_failure(wire_buffer *out, uint32_t id, const lod_error *error);
void wire_pack_error(wire_buffer *out, lod_text method, const lod_error *error);

#endif
