#include "load/dialer.h"

#include "access/tls.h"
#include "base/array.h"
#include "http/context.h"

#include <string.h>

enum {
    MAX_PORT = 65535,
    MAX_DIALLING = 128, /* libwebsockets takes time for each handshake that is under way */
};

struct lod_line {
    const lod_line_listener *listener; /* NULL once closed */
    void *context;
    struct lws *socket; /* while open */
};

struct lod_dialer {
    lod_context context;
    struct lws_client_connect_info target; /* its texts lie in the two below */
    char address[512];
    char path[512];
    LOD_ARRAY(lod_line *) lines;
    size_t dialled; /* lines before this have been started */
    size_t settled; /* how many of those have opened, or failed to */
    uv_idle_t dialling;
};

bool lod_dialer_takes(const char *address)
{
    return strncmp(address, "ws://", 5) == 0 || strncmp(address, "wss://", 6) == 0;
}

static void end_line(lod_line *line, const char *cause)
{
    const lod_line_listener *listener = line->listener;
    line->listener = NULL;
    line->socket = NULL;
    lod_text first_line = {cause, strcspn(cause, "\n")};
    listener->closed(line->context, lod_quote(first_line).text);
}

static void dial(lod_dialer *dialer, lod_line *line)
{
    struct lws_client_connect_info target = dialer->target;
    target.context = dialer->context.lws;
    target.vhost = dialer->context.vhost;
    target.ssl_connection |= LCCSCF_HTTP_NO_FOLLOW_REDIRECT;
    target.userdata = line;
    bool has_begun = lod_context_make_room() && lws_client_connect_via_info(&target) != NULL;
    if (!has_begun && line->listener != NULL) {
        dialer->settled++;
        end_line(line, "cannot connect");
    }
}

static void dial_more(uv_idle_t *idle)
{
    lod_dialer *dialer = idle->data;
    uv_idle_stop(idle);
    while (dialer->dialled < dialer->lines.count && !lod_context_is_closing(&dialer->context) &&
           dialer->dialled - dialer->settled < MAX_DIALLING) {
        dial(dialer, dialer->lines.at[dialer->dialled++]);
    }
}

static int on_event(struct lws *socket, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size)
{
    if (reason == LWS_CALLBACK_OPENSSL_LOAD_EXTRA_CLIENT_VERIFY_CERTS) {
        lod_tls_apply_policy(user);
        return 0;
    }
    bool is_for_line =
        reason == LWS_CALLBACK_CLIENT_ESTABLISHED || reason == LWS_CALLBACK_CLIENT_RECEIVE ||
        reason == LWS_CALLBACK_CLIENT_CONNECTION_ERROR || reason == LWS_CALLBACK_CLIENT_CLOSED;
    lod_line *line = is_for_line ? user : NULL;
    if (line == NULL || line->listener == NULL) {
        return 0;
    }
    if (line->socket == NULL) {
        lod_dialer *dialer = lod_context_of(socket);
        dialer->settled++;
        uv_idle_start(&dialer->dialling, dial_more);
    }
    if (reason == LWS_CALLBACK_CLIENT_RECEIVE) {
        line->listener->received(line->context, in, size);
    } else if (reason == LWS_CALLBACK_CLIENT_ESTABLISHED) {
        line->socket = socket;
        line->listener->opened(line->context);
    } else {
        end_line(line, in != NULL ? in : "the connection was closed");
    }
    return 0;
}

static bool read_address(lod_dialer *dialer, const char *address)
{
    struct lws_client_connect_info *target = &dialer->target;
    const char *scheme;
    const char *path;
    int size = snprintf(dialer->address, sizeof dialer->address, "%s", address);
    if (!lod_dialer_takes(address) || (size_t)size >= sizeof dialer->address ||
        lws_parse_uri(dialer->address, &scheme, &target->address, &target->port, &path) != 0) {
        return false;
    }
    snprintf(dialer->path, sizeof dialer->path, "/%s", strcmp(path, "/") == 0 ? "ws" : path);
    target->path = dialer->path;
    target->host = target->address;
    target->ssl_connection = strcmp(scheme, "wss") == 0 ? LCCSCF_USE_SSL : 0;
    return target->address[0] != '\0' && target->port > 0 && target->port <= MAX_PORT;
}

lod_status lod_dialer_create(uv_loop_t *loop, const char *address, const char *ca_file,
                             lod_dialer **dialer, lod_error *error)
{
    *dialer = calloc(1, sizeof **dialer);
    if (*dialer == NULL) {
        return lod_fail_memory(error);
    }
    if (!read_address(*dialer, address)) {
        free(*dialer);
        *dialer = NULL;
        return lod_fail(error, LOD_BAD_REQUEST, "\"%s\" is not ws[s]://HOST:PORT[/PATH]",
                        lod_quote(lod_text_of(address)).text);
    }
    uv_idle_init(loop, &(*dialer)->dialling);
    (*dialer)->dialling.data = *dialer;
    struct lws_context_creation_info info = {
        .options = (*dialer)->target.ssl_connection ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0,
        .port = CONTEXT_PORT_NO_LISTEN,
        .client_ssl_ca_filepath = ca_file,
    };
    if (ca_file != NULL) {
        info.options |= LWS_SERVER_OPTION_DISABLE_OS_CA_CERTS;
    }
    return lod_context_open(&(*dialer)->context, loop, &info, on_event, error);
}

lod_status lod_dialer_dial(lod_dialer *dialer, const lod_line_listener *listener, void *context,
                           lod_line **line, lod_error *error)
{
    *line = lod_array_reserve(&dialer->lines, 1) ? malloc(sizeof **line) : NULL;
    if (*line == NULL) {
        return lod_fail_memory(error);
    }
    **line = (lod_line){listener, context};
    dialer->lines.at[dialer->lines.count++] = *line;
    uv_idle_start(&dialer->dialling, dial_more);
    return LOD_OK;
}

bool lod_line_send(lod_line *line, const char *bytes, size_t size)
{
    return line->socket != NULL &&
           lod_context_write(line->socket, (lod_text){bytes, size}, LWS_WRITE_BINARY);
}

void lod_dialer_close(lod_dialer *dialer)
{
    if (dialer == NULL || lod_context_is_closing(&dialer->context)) {
        return;
    }
    uv_close((uv_handle_t *)&dialer->dialling, NULL);
    for (size_t i = 0; i < dialer->lines.count; i++) {
        *dialer->lines.at[i] = (lod_line){0};
    }
    lod_context_close(&dialer->context, 0);
}

void lod_dialer_destroy(lod_dialer *dialer)
{
    if (dialer == NULL) {
        return;
    }
    lod_context_destroy(&dialer->context);
    for (size_t i = 0; i < dialer->lines.count; i++) {
        free(dialer->lines.at[i]);
    }
    lod_array_free(&dialer->lines);
    free(dialer);
}
