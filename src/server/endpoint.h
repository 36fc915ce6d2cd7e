/* Where to listen: HOST:PORT, [IPV6]:PORT or unix:PATH. */
#ifndef LOD_SERVER_ENDPOINT_H
#define LOD_SERVER_ENDPOINT_H

#include <lod/base.h>

#include <sys/socket.h>

typedef struct lod_endpoint {
    struct sockaddr_storage address;
    socklen_t size;
} lod_endpoint;

/* Binds nothing, but may block to resolve a host's name. LOD_BAD_REQUEST says what is wrong. */
lod_status lod_endpoint_parse(const char *text, lod_endpoint *endpoint, lod_error *error);

/* Where a socket is bound. LOD_BAD_REQUEST unless it is a listening TCP or Unix stream socket. */
lod_status lod_endpoint_of_socket(int socket, lod_endpoint *endpoint, lod_error *error);

/* True for loopback and for Unix sockets. */
bool lod_endpoint_is_local(const lod_endpoint *endpoint);

/* In the form that lod_endpoint_parse() reads. */
typedef struct lod_endpoint_name {
    char text[128];
} lod_endpoint_name;
lod_endpoint_name lod_endpoint_format(const lod_endpoint *endpoint);

#endif
