#include "http/routes.h"

#include "access/tokens.h"
#include "http/assets.h"
#include "http/metrics.h"
#include "log/log.h"

#include <string.h>
#include <strings.h>

typedef struct request {
    lod_socket *socket;
    bool is_head;
    char path[128]; /* empty for another method than GET or HEAD */
    char host[320];
    char origin[320];
} request;

typedef struct answer {
    const char *status;
    const char *header; /* one more, with its line ending, or NULL */
    const char *type;
    lod_text body;
} answer;

/* Empty if the header is absent. One too long for `value` reads "?", which matches nothing. */
static void read_header(lod_socket *socket, enum lws_token_indexes header, char *value, int size)
{
    value[0] = '\0';
    if (lws_hdr_copy(socket->lws, value, size, header) < 0) {
        memcpy(value, "?", sizeof "?");
    }
}

static void send_answer(const request *asked, answer given)
{
    char head[512];
    snprintf(head, sizeof head,
             "HTTP/1.1 %s\r\n"
             "Content-Type: %s\r\n"
             "Content-Length: %zu\r\n"
             "Cache-Control: no-store\r\n"
             "Connection: close\r\n"
             "Content-Security-Policy: frame-ancestors 'none'\r\n"
             "X-Content-Type-Options: nosniff\r\n"
             "%s\r\n",
             given.status, given.type, given.body.size, given.header ? given.header : "");
    if (lod_context_write(asked->socket->lws, lod_text_of(head), LWS_WRITE_HTTP) &&
        !asked->is_head) {
        lod_context_write(asked->socket->lws, given.body, LWS_WRITE_HTTP);
    }
}

static void send_text(const request *asked, const char *status, const char *header,
                      const char *text)
{
    send_answer(asked, (answer){status, header, "text/plain; charset=utf-8", lod_text_of(text)});
}

/* Why the request may not be served, or NULL. */
static const char *objection_to(const request *asked)
{
    const lod_guard *guard = &asked->socket->http->guard;
    if (asked->socket->is_on_loopback && !lod_guard_admits_host(guard, asked->host)) {
        return "This is a loopback listener, and that host name is not in allowed_hosts.\n";
    }
    bool tls = lws_get_ssl(asked->socket->lws) != NULL;
    if (!lod_guard_admits_origin(guard, asked->origin, asked->host, tls)) {
        return "This page's origin is not in allowed_origins.\n";
    }
    return NULL;
}

/* Metrics tell what `stats` does, and so need what it needs. */
static lod_status authorize_metrics(lod_socket *socket, const lod_token **token)
{
    static const char scheme[] = "Bearer ";
    const lod_tokens *tokens = socket->http->settings.tokens;
    if (tokens == NULL) {
        return LOD_OK;
    }
    char header[sizeof scheme + LOD_SECRET_MAX_SIZE + 1];
    read_header(socket, WSI_TOKEN_HTTP_AUTHORIZATION, header, sizeof header);
    if (strncasecmp(header, scheme, strlen(scheme)) != 0) {
        return LOD_UNAUTHORIZED;
    }
    lod_error error;
    if (lod_tokens_find(tokens, lod_text_of(header + strlen(scheme)), token, &error) != LOD_OK) {
        return LOD_UNAUTHORIZED;
    }
    return lod_token_check_role(*token, LOD_ROLE_ADMIN, &error);
}

static void send_metrics(const request *asked)
{
    static const char needs_token[] = "Metrics need an admin's token, as a bearer token.\n";
    const lod_token *token = NULL;
    lod_status status = authorize_metrics(asked->socket, &token);
    if (status == LOD_UNAUTHORIZED) {
        send_text(asked, "401 Unauthorized", "WWW-Authenticate: Bearer\r\n", needs_token);
        return;
    }
    if (status != LOD_OK) {
        send_text(asked, "403 Forbidden", NULL, needs_token);
        return;
    }
    char *metrics = lod_metrics_format(asked->socket->http, token);
    if (metrics == NULL) {
        send_text(asked, "503 Service Unavailable", NULL, "Out of memory.\n");
        return;
    }
    send_answer(asked, (answer){"200 OK", NULL, LOD_METRICS_TYPE, lod_text_of(metrics)});
    free(metrics);
}

static void send_readiness(const request *asked)
{
    const char *objection = lod_server_objection(asked->socket->http->server);
    char text[128];
    (void)snprintf(text, sizeof text, objection == NULL ? "ok\n" : "%s.\n", objection);
    send_text(asked, objection == NULL ? "200 OK" : "503 Service Unavailable", NULL, text);
}

static void send_asset(const request *asked)
{
    for (const lod_asset *asset = lod_assets; asset->path != NULL; asset++) {
        if (strcmp(asset->path, asked->path) == 0) {
            send_answer(asked, (answer){"200 OK", NULL, asset->type, asset->content});
            return;
        }
    }
    if (strcmp(asked->path, "/") == 0) {
        send_text(
            asked, "501 Not Implemented", NULL,
            "This lodd was built without its live map, which needs the npm package "
            "@msgpack/msgpack. Build it again with -DLOD_MAP=ON to see how to supply that.\n");
    } else {
        send_text(asked, "404 Not Found", NULL,
                  "lodd serves /, /healthz, /readyz, /metrics and /ws.\n");
    }
}

bool lod_routes_answer(lod_socket *socket, bool wants_websocket)
{
    request asked = {socket, .is_head = lws_hdr_total_length(socket->lws, WSI_TOKEN_HEAD_URI) > 0};
    read_header(socket, asked.is_head ? WSI_TOKEN_HEAD_URI : WSI_TOKEN_GET_URI, asked.path,
                sizeof asked.path);
    read_header(socket, WSI_TOKEN_HOST, asked.host, sizeof asked.host);
    read_header(socket, WSI_TOKEN_ORIGIN, asked.origin, sizeof asked.origin);

    const char *objection = objection_to(&asked);
    if (objection != NULL) {
        socket->http->refusal_count++;
        lod_log_debug("refused a request for host \"%s\" from origin \"%s\"", asked.host,
                      asked.origin);
        send_text(&asked, "403 Forbidden", NULL, objection);
    } else if (asked.path[0] == '\0') {
        send_text(&asked, "405 Method Not Allowed", "Allow: GET, HEAD\r\n", "Use GET.\n");
    } else if (strcmp(asked.path, "/ws") == 0) {
        if (wants_websocket && !asked.is_head) {
            return false;
        }
        send_text(&asked, "426 Upgrade Required", "Upgrade: websocket\r\n", "Use a WebSocket.\n");
    } else if (strcmp(asked.path, "/healthz") == 0) {
        send_text(&asked, "200 OK", NULL, "ok\n");
    } else if (strcmp(asked.path, "/readyz") == 0) {
        send_readiness(&asked);
    } else if (strcmp(asked.path, "/metrics") == 0) {
        send_metrics(&asked);
    } else {
        send_asset(&asked);
    }
    return true;
}
