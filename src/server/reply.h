/* Answers to messages, now or later. */
#ifndef LOD_SERVER_REPLY_H
#define LOD_SERVER_REPLY_H

#include "server/transport.h"
#include "wire/request.h"

/* All that is needed to answer a message once it is gone. */
typedef struct lod_caller {
    lod_connection *connection;
    wire_method method;
    uint32_t id;
    bool is_request;
} lod_caller;

/* Begins a response, and gives the buffer to pack its result into. For a notification that is one
 * that nobody reads. */
wire_buffer *lod_reply_begin(const lod_caller *caller);
void lod_reply_nil(const lod_caller *caller);

/* A failed response or an `error` notification. `method` is as the client spelled it. */
void lod_reply_error(const lod_caller *caller, lod_text method, const lod_error *error);

/* Nil, or the error if `status` is one. */
void lod_reply_status(const lod_caller *caller, lod_status status, const lod_error *error);

/* A result that may prove too large, of a method that has changed nothing. */
typedef struct lod_draft {
    wire_buffer *out;
    size_t start;
    size_t max_size;
    lod_server *server;
} lod_draft;

/* The response overtakes waiting changes, so that it keeps its place among `edited` notifications.
 * The connection must hold no earlier response. */
lod_draft lod_draft_begin(const lod_caller *caller);
size_t lod_draft_size(const lod_draft *draft);

/* Takes the response back, and fails, if `status` is an error, memory ran out or it would not fit a
 * message. `advice` says how to ask for less. */
lod_status lod_draft_end(const lod_draft *draft, lod_status status, const char *advice,
                         lod_error *error);

#endif
