#include "net/peer.h"

#include <stdio.h>

net_endpoint_name net_peer_name(int socket)
{
    net_endpoint_name name = {""};
    net_endpoint peer = {.size = sizeof peer.address};
    if (getpeername(socket, (struct sockaddr *)&peer.address, &peer.size) != 0) {
        return name;
    }
    if (peer.address.ss_family != AF_UNIX) {
        return net_endpoint_format(&peer);
    }
    struct ucred process;
    socklen_t size = sizeof process;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &process, &size) == 0) {
        (void)snprintf(name.text, sizeof name.text, "unix:pid=%d,uid=%u", process.pid, process.uid);
    }
    return name;
}
