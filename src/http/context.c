#include "http/context.h"

#include "log/log.h"

#include <string.h>

enum {
    READ_SIZE = 32 << 10
}; /* from one socket in one turn of the loop */

/* A peer can cause most of these at will. */
static void on_log(int level, const char *line)
{
    (void)level;
    lod_log_debug("libwebsockets: %.*s", (int)strcspn(line, "\n"), line);
}

/* If libwebsockets cannot allocate a socket's uv_poll_t, it never closes that socket, and so never
 * leaves the loop. One is therefore set aside beforehand. Its allocator takes no context. */
static _Thread_local void *spare_watcher;

static void *reallocate(void *block, size_t size, const char *purpose)
{
    (void)purpose;
    if (size == 0) {
        free(block);
        return NULL;
    }
    if (block == NULL && size == sizeof(uv_poll_t) && spare_watcher != NULL) {
        block = spare_watcher;
        spare_watcher = NULL;
        return block;
    }
    return realloc(block, size);
}

bool lod_context_make_room(void)
{
    if (spare_watcher == NULL) {
        spare_watcher = malloc(sizeof(uv_poll_t));
    }
    return spare_watcher != NULL;
}

lod_status lod_context_open(lod_context *context, uv_loop_t *loop,
                            struct lws_context_creation_info *info, lws_callback_function *on_event,
                            lod_error *error)
{
    static const lws_retry_bo_t no_pings = {0}; /* silence alone closes nothing */

    uv_timer_init(loop, &context->closing);
    context->closing.data = context;
    context->protocols[0] = (struct lws_protocols){
        .name = "lodd",
        .callback = on_event,
        .rx_buffer_size = READ_SIZE,
        .tx_packet_size = LOD_CONTEXT_WRITE_SIZE,
    };
    info->options |= LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                     LWS_SERVER_OPTION_SKIP_SERVER_CANONICAL_NAME;
    info->foreign_loops = (void **)&context->closing.loop;
    info->protocols = context->protocols;
    info->alpn = "http/1.1";
    info->http_proxy_address = ""; /* or it would follow $http_proxy */
    info->pt_serv_buf_size = READ_SIZE;
    info->retry_and_idle_policy = &no_pings;
    info->user = context;
    info->pcontext = &context->lws;

    lws_set_allocator(reallocate);
    lws_set_log_level(LLL_ERR | LLL_WARN, on_log);
    context->lws = lws_create_context(info);
    if (context->lws == NULL) {
        return lod_fail(error, LOD_UNAVAILABLE,
                        "cannot start libwebsockets: is its libuv plug-in "
                        "(libwebsockets-evlib-uv) installed?");
    }
    context->vhost = lws_create_vhost(context->lws, info);
    if (context->vhost == NULL) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot set up libwebsockets");
    }
    return LOD_OK;
}

/* From a timer, because a context cannot be taken down inside one of its own callbacks. */
static void on_closing(uv_timer_t *timer)
{
    uv_close((uv_handle_t *)timer, NULL);
    lod_context_destroy(timer->data);
}

void lod_context_close(lod_context *context, uint64_t delay_ms)
{
    if (!uv_is_closing((uv_handle_t *)&context->closing)) {
        uv_timer_start(&context->closing, on_closing, delay_ms, 0);
    }
}

bool lod_context_is_closing(const lod_context *context)
{
    const uv_handle_t *timer = (const uv_handle_t *)&context->closing;
    return uv_is_active(timer) || uv_is_closing(timer);
}

/* On someone else's loop this takes two calls: one to close the handles, and one to free. */
void lod_context_destroy(lod_context *context)
{
    if (context->lws != NULL) {
        lws_context_destroy(context->lws);
    }
}

void *lod_context_of(struct lws *socket)
{
    return lws_context_user(lws_get_context(socket));
}

bool lod_context_write(struct lws *socket, lod_text bytes, enum lws_write_protocol kind)
{
    lod_context *context = lod_context_of(socket);
    unsigned char *payload = context->outgoing + LWS_PRE;
    for (size_t at = 0; at < bytes.size; at += LOD_CONTEXT_WRITE_SIZE) {
        size_t left = bytes.size - at;
        size_t size = left < LOD_CONTEXT_WRITE_SIZE ? left : LOD_CONTEXT_WRITE_SIZE;
        memcpy(payload, bytes.data + at, size);
        if (lws_write(socket, payload, size, kind) < 0) {
            return false;
        }
    }
    return true;
}
