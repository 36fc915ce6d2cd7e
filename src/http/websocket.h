/* A WebSocket as one of the server's transports. A function that gives false wants it closed. */
#ifndef LOD_HTTP_WEBSOCKET_H
#define LOD_HTTP_WEBSOCKET_H

#include "http/socket.h"

bool lod_websocket_open(lod_socket *socket);
bool lod_websocket_receive(lod_socket *socket, const char *bytes, size_t size);
void lod_websocket_writable(lod_socket *socket);

/* Allowed on a socket that never opened. */
void lod_websocket_closed(lod_socket *socket);

#endif
