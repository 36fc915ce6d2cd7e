/* Brings a client's views to a new connection. */
#ifndef LOD_CLIENT_HANDOVER_H
#define LOD_CLIENT_HANDOVER_H

#include "client/call.h"

/* Where a result that names a view goes. The view, if the client keeps one, is then attached. */
typedef struct client_opening {
    lod_client *client;
    uint32_t number; /* of the kept view, or 0 */
    lod_opened *opened;
} client_opening;

wire_reader client_read_opening;

/* A view that the daemon refuses is closed. It fails if the connection is lost, or with
 * LOD_NOT_FOUND if the client only watches and this daemon lacks its oldest watch. */
lod_status client_hand_over(lod_client *client, lod_error *error);

#endif
