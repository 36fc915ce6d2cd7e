/* Connecting to a daemon. */
#include "client/link.h"

enum {
    DEFAULT_TIMEOUT_MS = 60000,
};

int client_timeout_ms(const lod_client_config *config)
{
    return config->timeout_ms == 0 ? DEFAULT_TIMEOUT_MS : config->timeout_ms;
}

lod_status client_target_init(client_target *target, const lod_client_config *config,
                              lod_error *error)
{
    *target = (client_target){
        .name = config->address == NULL ? LOD_DEFAULT_ADDRESS : config->address,
        .timeout_ms = client_timeout_ms(config),
    };
    if (net_address_parse(target->name, &target->address, error) != LOD_OK) {
        return error->status;
    }
    bool is_secure = target->address.scheme == NET_TLS;
    target->must_be_local = config->token != NULL && !is_secure && !config->insecure;
    if (is_secure) {
        return lod_tls_client_context(config->ca_file, !config->insecure, &target->tls, error);
    }
    if (config->ca_file != NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "a CA file is for an address that begins tls://");
    }
    return LOD_OK;
}

void client_target_close(client_target *target)
{
    lod_tls_context_destroy(target->tls);
    target->tls = NULL;
}

static lod_status fail_connect(const client_target *target, const char *cause, lod_error *error)
{
    return lod_fail(error, LOD_UNAVAILABLE, "cannot connect to %s: %s",
                    lod_quote(lod_text_of(target->name)).text, cause);
}

static lod_status resolve(const client_target *target, net_endpoints *all, lod_error *error)
{
    int failure = client_start_sockets();
    if (failure != 0) {
        return fail_connect(target, client_failure_words(failure).text, error);
    }
    if (net_address_resolve(&target->address, all, error) != LOD_OK) {
        return fail_connect(target, lod_error_message(error).text, error);
    }
    for (size_t at = 0; target->must_be_local && at < all->count; at++) {
        if (!net_endpoint_is_local(&all->at[at])) {
            return lod_fail(error, LOD_BAD_REQUEST,
                            "a token is not sent in clear beyond loopback: reach %s with TLS",
                            lod_quote(lod_text_of(target->name)).text);
        }
    }
    return LOD_OK;
}

lod_status client_target_check(const client_target *target, lod_error *error)
{
    net_endpoints all;
    return resolve(target, &all, error);
}

lod_status client_target_connect(const client_target *target, int *socket, lod_error *error)
{
    net_endpoints all = {0};
    if (resolve(target, &all, error) != LOD_OK) {
        return error->status;
    }
    int failure = 0;
    for (size_t at = 0; at < all.count; at++) {
        failure = client_connect(&all.at[at], target->timeout_ms, socket);
        if (failure == 0) {
            return LOD_OK;
        }
    }
    return fail_connect(target, client_failure_words(failure).text, error);
}
