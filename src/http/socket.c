#include "http/socket.h"

#include <unistd.h>

enum {
    MAX_PASSING = 2048
};

lod_socket *lod_socket_of(struct lws *lws)
{
    return lws_get_opaque_user_data(lws);
}

void lod_socket_carry(lod_socket *socket, lod_connection *connection)
{
    socket->connection = connection;
    lws_dll2_remove(&socket->in_passing);
    if (connection == NULL) {
        lws_dll2_add_tail(&socket->in_passing, &socket->http->passing);
    }
}

void lod_socket_end(lod_socket *socket, int when)
{
    /* libwebsockets arms its timers only after it has served something. */
    lws_cancel_service_pt(socket->lws);
    lws_set_timeout(socket->lws, PENDING_TIMEOUT_CLOSE_SEND, when);
}

void lod_socket_free(lod_socket *socket)
{
    lws_set_opaque_user_data(socket->lws, NULL);
    lws_dll2_remove(&socket->in_passing);
    free(socket);
}

static void make_way(lod_http *http)
{
    while (http->passing.count >= MAX_PASSING) {
        lod_socket *oldest = lws_container_of(http->passing.head, lod_socket, in_passing);
        lws_dll2_remove(&oldest->in_passing);
        lod_socket_end(oldest, LWS_TO_KILL_SYNC);
    }
}

void lod_http_adopt(lod_http *http, int socket, const net_endpoint *listener)
{
    make_way(http);
    lod_socket *adopted = lod_context_make_room() ? malloc(sizeof *adopted) : NULL;
    if (adopted == NULL) {
        close(socket);
        return;
    }
    bool is_tcp = listener->address.ss_family != AF_UNIX;
    unsigned tls = is_tcp && http->settings.tls != NULL ? LWS_ADOPT_ALLOW_SSL : 0;
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): these are flags
    lws_adoption_type type = LWS_ADOPT_SOCKET | LWS_ADOPT_HTTP | tls;
    struct lws *lws = lws_adopt_descriptor_vhost(
        http->context.vhost, type, (lws_sock_file_fd_type){.sockfd = socket}, NULL, NULL);
    if (lws == NULL) { /* it has closed the socket */
        free(adopted);
        return;
    }
    *adopted = (lod_socket){http, lws, .is_on_loopback = is_tcp && net_endpoint_is_local(listener)};
    lws_set_opaque_user_data(lws, adopted);
    lod_socket_carry(adopted, NULL);
}
