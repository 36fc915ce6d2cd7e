/* Addresses as users write them, and the socket addresses that they resolve to. */
#ifndef LOD_NET_ADDRESS_H
#define LOD_NET_ADDRESS_H

#include "net/system.h"

#include <lod/base.h>

typedef enum net_scheme {
    NET_TCP,  /* HOST:PORT, or [IPV6]:PORT */
    NET_TLS,  /* the same after tls:// */
    NET_UNIX, /* unix:PATH */
} net_scheme;

typedef struct net_address {
    net_scheme scheme;
    char host[256]; /* without brackets; for NET_UNIX, the path */
    uint16_t port;
} net_address;

/* Looks nothing up. LOD_BAD_REQUEST says what is wrong. */
lod_status net_address_parse(const char *text, net_address *address, lod_error *error);

/* What a socket binds or connects to. */
typedef struct net_endpoint {
    struct sockaddr_storage address;
    socklen_t size;
} net_endpoint;

enum {
    NET_MAX_ENDPOINTS = 16, /* of one name; any more are left out */
};

typedef struct net_endpoints {
    net_endpoint at[NET_MAX_ENDPOINTS];
    size_t count;
} net_endpoints;

/* Gives at least one, in the system's order of preference, or LOD_UNAVAILABLE. It may block. */
lod_status net_address_resolve(const net_address *address, net_endpoints *endpoints,
                               lod_error *error);

/* Parses and resolves an address to listen on. Every error is LOD_BAD_REQUEST. It may block. */
lod_status net_listen_endpoint(const char *text, net_endpoint *endpoint, lod_error *error);

/* True for loopback and for Unix sockets. */
bool net_endpoint_is_local(const net_endpoint *endpoint);

/* In the form that net_address_parse() reads. */
typedef struct net_endpoint_name {
    char text[128];
} net_endpoint_name;
net_endpoint_name net_endpoint_format(const net_endpoint *endpoint);

#endif
