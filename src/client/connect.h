/* Connecting to one of a client's daemons, for the first time or again. */
#ifndef LOD_CLIENT_CONNECT_H
#define LOD_CLIENT_CONNECT_H

#include "client/call.h"

/* Ends any connection, makes another, and brings the views to it. After an error there is none. */
lod_status client_connect_any(lod_client *client, client_attempts *attempts, lod_error *error);

/* Leaves a daemon for the next that answers. False, with nothing done, if there is no other or the
 * client is tied to this one. The connection may be lost afterwards. */
bool client_move_on(lod_client *client, lod_error *error);

/* As client_call(). Where the client retries, the edit gets an id and is sent until it is answered.
 */
lod_status client_call_edit(lod_client *client, wire_request *request, client_result result,
                            lod_error *error);

#endif
