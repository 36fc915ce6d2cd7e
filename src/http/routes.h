/* Answers HTTP requests. Each connection gets one answer, and is then closed. */
#ifndef LOD_HTTP_ROUTES_H
#define LOD_HTTP_ROUTES_H

#include "http/socket.h"

/* Answers the request whose headers have arrived. False, with nothing sent, if it is an upgrade to
 * WebSocket that may go ahead. */
bool lod_routes_answer(lod_socket *socket, bool wants_websocket);

#endif
