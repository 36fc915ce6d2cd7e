/* Where lodd listens: what systemd passed and what the setup names, or else the defaults.
 *
 * Each function that gives false has logged why. */
#ifndef LOD_LODD_LISTENERS_H
#define LOD_LODD_LISTENERS_H

#include "base/array.h"
#include "http/http.h"
#include "lodd/setup.h"
#include "net/acceptor.h"

typedef struct lodd_listener {
    net_endpoint endpoint;
    bool is_http;
    int passed; /* the socket, or -1 if it is ours to bind */
    lod_acceptor *acceptor;
    lod_http *http;
} lodd_listener;

/* All zero is none. */
typedef LOD_ARRAY(lodd_listener) lodd_listeners;

/* Binds nothing. */
bool lodd_listeners_choose(lodd_listeners *listeners, const lodd_options *options,
                           const lodd_setup *setup);

/* True unless one reaches beyond loopback while `setup` lacks tokens or TLS. */
bool lodd_listeners_are_safe(const lodd_listeners *listeners, const lodd_setup *setup);

bool lodd_listeners_have_http(const lodd_listeners *listeners);

/* `http` may be NULL if no listener needs it. */
bool lodd_listeners_open(lodd_listeners *listeners, uv_loop_t *loop, lod_server *server,
                         lod_http *http);

void lodd_listeners_close(lodd_listeners *listeners);

#endif
