#include "http/http.h"

#include "access/tls.h"
#include "http/routes.h"
#include "http/websocket.h"

#include <openssl/ssl.h>
#include <strings.h>

enum {
    HEADER_SIZE = 16 << 10, /* browsers send the cookies of every other program on localhost */
    FAREWELL_MS = 1000,
};

/* libwebsockets insists on a TLS context of its own. Each handshake takes its certificate from the
 * server's instead, which is how a reload reaches it. */
static int on_client_hello(SSL *ssl, int *alert, void *context)
{
    lod_http *http = context;
    if (http->settings.tls == NULL ||
        SSL_set_SSL_CTX(ssl, lod_tls_context_openssl(http->settings.tls)) == NULL) {
        *alert = SSL_AD_INTERNAL_ERROR;
        return SSL_CLIENT_HELLO_ERROR;
    }
    return SSL_CLIENT_HELLO_SUCCESS;
}

static void prepare_tls(lod_http *http, SSL_CTX *tls)
{
    lod_tls_apply_policy(tls);
    SSL_CTX_set_tlsext_servername_callback(tls, NULL);
    SSL_CTX_set_client_hello_cb(tls, on_client_hello, http);
}

static void on_closed(lod_socket *socket)
{
    lod_http *http = socket->http;
    lod_websocket_closed(socket);
    if (lod_context_is_closing(&http->context) && http->websocket_count == 0) {
        lod_context_close(&http->context, 0);
    }
}

/* False closes the socket, once what was written to it has gone. */
static bool on_socket_event(lod_socket *socket, enum lws_callback_reasons reason, const char *in,
                            size_t size)
{
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        lod_routes_answer(socket, false);
        return false;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return !lod_routes_answer(socket, strcasecmp(in, "websocket") == 0);
    case LWS_CALLBACK_RAW_ADOPT: /* what a CONNECT request turns into */
        return false;
    case LWS_CALLBACK_ESTABLISHED:
        return lod_websocket_open(socket);
    case LWS_CALLBACK_RECEIVE:
        return lod_websocket_receive(socket, in, size);
    case LWS_CALLBACK_SERVER_WRITEABLE:
        lod_websocket_writable(socket);
        return true;
    case LWS_CALLBACK_CLOSED:
        on_closed(socket);
        return true;
    case LWS_CALLBACK_WSI_DESTROY:
        on_closed(socket);
        lod_socket_free(socket);
        return true;
    default:
        return true;
    }
}

static int on_event(struct lws *lws, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size)
{
    if (reason == LWS_CALLBACK_OPENSSL_LOAD_EXTRA_SERVER_VERIFY_CERTS) {
        prepare_tls(lod_context_of(lws), user);
        return 0;
    }
    lod_socket *socket = lws != NULL ? lod_socket_of(lws) : NULL;
    return socket == NULL || on_socket_event(socket, reason, in, size) ? 0 : -1;
}

lod_status lod_http_create(uv_loop_t *loop, lod_server *server, lod_http **http, lod_error *error)
{
    *http = calloc(1, sizeof **http);
    if (*http == NULL) {
        return lod_fail_memory(error);
    }
    (*http)->server = server;
    (*http)->service = lod_server_service(server);
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_CREATE_VHOST_SSL_CTX | LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT |
                   LWS_SERVER_OPTION_DISABLE_OS_CA_CERTS,
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .max_http_header_data = HEADER_SIZE,
    };
    return lod_context_open(&(*http)->context, loop, &info, on_event, error);
}

void lod_http_configure(lod_http *http, const lod_server_settings *settings, const lod_guard *guard)
{
    http->settings = *settings;
    http->guard = *guard;
}

void lod_http_close(lod_http *http)
{
    if (http != NULL) {
        lod_context_close(&http->context, http->websocket_count > 0 ? FAREWELL_MS : 0);
    }
}

void lod_http_destroy(lod_http *http)
{
    if (http != NULL) {
        lod_context_destroy(&http->context);
    }
    free(http);
}
