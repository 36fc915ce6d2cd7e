/* A libwebsockets context on someone else's libuv loop: what the server and the dialer share. */
#ifndef LOD_HTTP_CONTEXT_H
#define LOD_HTTP_CONTEXT_H

#include <lod/base.h>

#include <libwebsockets.h>
#include <uv.h>

enum {
    LOD_CONTEXT_WRITE_SIZE = 64 << 10
};

/* The first member of its owner, which lod_context_of() therefore gives too. */
typedef struct lod_context {
    struct lws_context *lws; /* libwebsockets clears this when it has freed it */
    struct lws_vhost *vhost;
    struct lws_protocols protocols[2];
    uv_timer_t closing;

    /* libwebsockets puts a frame's header before the bytes that it is given. */
    unsigned char outgoing[LWS_PRE + LOD_CONTEXT_WRITE_SIZE];
} lod_context;

/* `context` starts zeroed. `info` holds what is special to its owner. Even on failure, it is to be
 * closed and destroyed as usual. */
lod_status lod_context_open(lod_context *context, uv_loop_t *loop,
                            struct lws_context_creation_info *info, lws_callback_function *on_event,
                            lod_error *error);

/* Call it before each new socket. False if memory ran out. */
bool lod_context_make_room(void);

/* After the delay, drops every socket and leaves the loop. Another call changes the delay. */
void lod_context_close(lod_context *context, uint64_t delay_ms);
bool lod_context_is_closing(const lod_context *context);

/* Only once it is closed and the loop has run dry. */
void lod_context_destroy(lod_context *context);

void *lod_context_of(struct lws *socket);

/* Sends the bytes, in frames of LOD_CONTEXT_WRITE_SIZE at most. What the kernel does not take at
 * once, libwebsockets keeps and sends later. False if the socket has failed. */
bool lod_context_write(struct lws *socket, lod_text bytes, enum lws_write_protocol kind);

#endif
