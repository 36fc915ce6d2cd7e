/* What the server's files in this folder share. */
#ifndef LOD_HTTP_STATE_H
#define LOD_HTTP_STATE_H

#include "http/context.h"
#include "http/http.h"

struct lod_http {
    lod_context context;
    lod_server *server;
    lod_service service;
    lod_server_settings settings;
    lod_guard guard;

    lws_dll2_owner_t passing; /* sockets that carry no connection, oldest first */
    size_t websocket_count;
    uint64_t refusal_count; /* for their Host or Origin */
};

#endif
