#include "lodd/listeners.h"

#include "lodd/systemd.h"

#include <string.h>

static const char default_address[] = "127.0.0.1:7461";
static const char default_http_address[] = "127.0.0.1:7462";

static lod_status add_passed(void *context, int socket, const char *name, lod_error *error)
{
    lodd_listeners *listeners = context;
    lodd_listener listener = {.is_http = strcmp(name, "http") == 0, .passed = socket};
    if (lod_listening_endpoint(socket, &listener.endpoint, error) != LOD_OK) {
        return lod_error_within(error, "passed socket %d", socket);
    }
    return lod_array_push(listeners, listener) ? LOD_OK : lod_fail_memory(error);
}

static lod_status add_address(lodd_listeners *listeners, const char *address, bool is_http,
                              lod_error *error)
{
    lodd_listener listener = {.is_http = is_http, .passed = -1};
    if (net_listen_endpoint(address, &listener.endpoint, error) != LOD_OK) {
        return error->status;
    }
    return lod_array_push(listeners, listener) ? LOD_OK : lod_fail_memory(error);
}

static bool add_named(lodd_listeners *listeners, bool is_http, const lodd_options *options,
                      const lodd_setup *setup)
{
    const char *key = is_http ? "http" : "listen";
    lodd_strings addresses = is_http ? setup->config.http : setup->config.listen;
    bool from_options = (is_http ? options->http : options->listen).count > 0;
    for (size_t i = 0; i < addresses.count; i++) {
        lod_error error;
        if (add_address(listeners, addresses.at[i], is_http, &error) == LOD_OK) {
            continue;
        }
        if (from_options) {
            lod_log_error("--%s: %s", key, error.cause);
            return false;
        }
        lod_error_within(&error, addresses.count == 1 ? "%s" : "%s[%zu]", key, i);
        return lodd_setup_complain(setup, &error);
    }
    return true;
}

static bool complain(const lod_error *error)
{
    lod_log_error("%s", lod_error_message(error).text);
    return false;
}

bool lodd_listeners_choose(lodd_listeners *listeners, const lodd_options *options,
                           const lodd_setup *setup)
{
    lod_error error;
    if (lodd_systemd_sockets(add_passed, listeners, &error) != LOD_OK) {
        return complain(&error);
    }
    if (!add_named(listeners, false, options, setup) ||
        !add_named(listeners, true, options, setup)) {
        return false;
    }
    if (listeners->count == 0 &&
        (add_address(listeners, default_address, false, &error) != LOD_OK ||
         add_address(listeners, default_http_address, true, &error) != LOD_OK)) {
        return complain(&error);
    }
    return true;
}

/* What a listener beyond loopback would still need, or NULL. */
static const char *missing_protection(const lodd_setup *setup)
{
    bool has_tokens = setup->config.tokens != NULL;
    if (setup->tls != NULL || setup->config.tls_proxy) {
        return has_tokens ? NULL : "\"tokens\"";
    }
    return has_tokens
               ? "\"tls\" (or \"tls_proxy: true\", if a proxy in front does the TLS)"
               : "\"tokens\" and \"tls\" (or \"tls_proxy: true\", if a proxy in front does the "
                 "TLS)";
}

bool lodd_listeners_are_safe(const lodd_listeners *listeners, const lodd_setup *setup)
{
    const char *missing = missing_protection(setup);
    for (size_t i = 0; missing != NULL && i < listeners->count; i++) {
        const lodd_listener *listener = &listeners->at[i];
        if (!net_endpoint_is_local(&listener->endpoint)) {
            lod_log_error("%s%s reaches beyond loopback, so the configuration needs %s",
                          listener->passed >= 0 ? "the passed socket " : "",
                          net_endpoint_format(&listener->endpoint).text, missing);
            return false;
        }
    }
    return true;
}

bool lodd_listeners_have_http(const lodd_listeners *listeners)
{
    for (size_t i = 0; i < listeners->count; i++) {
        if (listeners->at[i].is_http) {
            return true;
        }
    }
    return false;
}

static void accept_client(void *server, int socket)
{
    lod_server_adopt(server, socket);
}

static void accept_http(void *context, int socket)
{
    const lodd_listener *listener = context;
    lod_http_adopt(listener->http, socket, lod_acceptor_endpoint(listener->acceptor));
}

static lod_status open_listener(lodd_listener *listener, uv_loop_t *loop, lod_server *server,
                                lod_error *error)
{
    lod_accepted_fn *accepted = listener->is_http ? accept_http : accept_client;
    void *context = listener->is_http ? (void *)listener : (void *)server;
    if (listener->passed >= 0) {
        return lod_acceptor_open(loop, listener->passed, accepted, context, &listener->acceptor,
                                 error);
    }
    return lod_acceptor_bind(loop, &listener->endpoint, accepted, context, &listener->acceptor,
                             error);
}

bool lodd_listeners_open(lodd_listeners *listeners, uv_loop_t *loop, lod_server *server,
                         lod_http *http)
{
    for (size_t i = 0; i < listeners->count; i++) {
        lodd_listener *listener = &listeners->at[i];
        listener->http = http;
        lod_error error;
        if (open_listener(listener, loop, server, &error) != LOD_OK) {
            return complain(&error);
        }
        lod_log_info("%s on %s", listener->is_http ? "http" : "listening",
                     net_endpoint_format(lod_acceptor_endpoint(listener->acceptor)).text);
    }
    return true;
}

void lodd_listeners_close(lodd_listeners *listeners)
{
    for (size_t i = 0; i < listeners->count; i++) {
        lod_acceptor_close(listeners->at[i].acceptor);
    }
    lod_array_free(listeners);
}
