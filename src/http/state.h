/* What the server's files in this folder share. */
#ifndef LOD_HTTP_STATE_H
#define LOD_HTTP_STATE_H

#include "http/context.h"
#include "http/http.h"

struct lod_http {
    lod_context context;
    lod_server *server;
    lod_server_settings settings;
    lod_guard guard;

    size_t socket_count;    /* of every kind */
    size_t websocket_count; /* those that were upgraded */
    uint64_t refusal_count; /* for their Host or Origin */
};

static inline lod_http *lod_http_of(struct lws *socket)
{
    return lod_context_of(socket);
}

/* A socket that came in on a loopback listener has its lod_http as a mark. */
static inline bool lod_http_is_on_loopback(struct lws *socket)
{
    return lws_get_opaque_user_data(socket) != NULL;
}

#endif
