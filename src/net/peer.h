/* Who is at the other end of a socket. */
#ifndef LOD_NET_PEER_H
#define LOD_NET_PEER_H

#include "net/address.h"

/* HOST:PORT, or for a Unix socket "unix:pid=812,uid=1000". Empty if the peer has gone. */
net_endpoint_name net_peer_name(int socket);

#endif
