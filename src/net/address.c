#include "net/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char unix_prefix[] = "unix:";
static const char tls_prefix[] = "tls://";

enum {
    MAX_PATH_SIZE = sizeof((struct sockaddr_un){0}.sun_path) - 1,
    LOOPBACK_NETWORK = 127,
};

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static lod_status parse_path(const char *path, net_address *address, lod_error *error)
{
    size_t size = strlen(path);
    if (size == 0 || size > MAX_PATH_SIZE) {
        return lod_fail(error, LOD_BAD_REQUEST, "a Unix socket's path has 1 to %d bytes, not %zu",
                        MAX_PATH_SIZE, size);
    }
    memcpy(address->host, path, size + 1);
    return LOD_OK;
}

static lod_status parse_port(const char *text, uint16_t *port, lod_error *error)
{
    size_t digits = strspn(text, "0123456789");
    unsigned long number = strtoul(text, NULL, 10);
    if (digits == 0 || text[digits] != '\0' || number > UINT16_MAX) {
        return lod_fail(error, LOD_BAD_REQUEST, "a port is a number from 0 to 65535, not \"%s\"",
                        lod_quote(lod_text_of(text)).text);
    }
    *port = (uint16_t)number;
    return LOD_OK;
}

static lod_status parse_host_and_port(const char *text, net_address *address, lod_error *error)
{
    const char *colon = strrchr(text, ':');
    lod_text host = {text, colon == NULL ? 0 : (size_t)(colon - text)};
    bool is_bracketed = host.size >= 2 && text[0] == '[' && text[host.size - 1] == ']';
    if (is_bracketed) {
        host = (lod_text){text + 1, host.size - 2};
    }
    if (colon == NULL || host.size == 0 || host.size >= sizeof address->host ||
        strcspn(host.data, is_bracketed ? "/[]" : "/[]:") < host.size) {
        return lod_fail(
            error, LOD_BAD_REQUEST,
            "expected HOST:PORT, [IPV6]:PORT, unix:PATH or, to connect, tls://HOST:PORT");
    }
    memcpy(address->host, host.data, host.size);
    return parse_port(colon + 1, &address->port, error);
}

lod_status net_address_parse(const char *text, net_address *address, lod_error *error)
{
    const char *path = after_prefix(text, unix_prefix);
    const char *secure = after_prefix(text, tls_prefix);
    lod_status status;
    if (path != NULL) {
        *address = (net_address){NET_UNIX};
        status = parse_path(path, address, error);
    } else {
        *address = (net_address){secure != NULL ? NET_TLS : NET_TCP};
        status = parse_host_and_port(secure != NULL ? secure : text, address, error);
    }
    if (status != LOD_OK) {
        return lod_fail(error, status, "\"%s\" is not an address: %s",
                        lod_quote(lod_text_of(text)).text, lod_error_message(error).text);
    }
    return LOD_OK;
}

static void add_endpoint(net_endpoints *endpoints, const void *address, size_t size)
{
    net_endpoint *endpoint = &endpoints->at[endpoints->count++];
    *endpoint = (net_endpoint){.size = (socklen_t)size};
    memcpy(&endpoint->address, address, size);
}

lod_status net_address_resolve(const net_address *address, net_endpoints *endpoints,
                               lod_error *error)
{
    endpoints->count = 0;
    if (address->scheme == NET_UNIX) {
        struct sockaddr_un local = {.sun_family = AF_UNIX};
        (void)snprintf(local.sun_path, sizeof local.sun_path, "%.*s", MAX_PATH_SIZE, address->host);
        add_endpoint(endpoints, &local, sizeof local);
        return LOD_OK;
    }
    char port[sizeof "65535"];
    (void)snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int failure = getaddrinfo(address->host, port, &hints, &found);
    if (failure != 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot resolve \"%s\": %s",
                        lod_quote(lod_text_of(address->host)).text, gai_strerror(failure));
    }
    for (const struct addrinfo *at = found; at != NULL && endpoints->count < NET_MAX_ENDPOINTS;
         at = at->ai_next) {
        add_endpoint(endpoints, at->ai_addr, at->ai_addrlen);
    }
    freeaddrinfo(found);
    return LOD_OK;
}

lod_status net_listen_endpoint(const char *text, net_endpoint *endpoint, lod_error *error)
{
    net_address address;
    net_endpoints all = {0};
    if (net_address_parse(text, &address, error) != LOD_OK) {
        return error->status;
    }
    if (address.scheme == NET_TLS) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "write the address without %s; the setting \"tls\" turns TLS on",
                        tls_prefix);
    }
    if (net_address_resolve(&address, &all, error) != LOD_OK) {
        return error->status = LOD_BAD_REQUEST;
    }
    /* For a name with both, IPv4 is the one that every client can reach. */
    size_t chosen = 0;
    while (all.at[chosen].address.ss_family != AF_INET && chosen + 1 < all.count) {
        chosen++;
    }
    *endpoint = all.at[chosen];
    return LOD_OK;
}

bool net_endpoint_is_local(const net_endpoint *endpoint)
{
    if (endpoint->address.ss_family == AF_INET) {
        const struct sockaddr_in *address = (const struct sockaddr_in *)&endpoint->address;
        return ntohl(address->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == LOOPBACK_NETWORK;
    }
    if (endpoint->address.ss_family == AF_INET6) {
        const struct in6_addr *host = &((const struct sockaddr_in6 *)&endpoint->address)->sin6_addr;
        return IN6_IS_ADDR_LOOPBACK(host) ||
               (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == LOOPBACK_NETWORK);
    }
    return endpoint->address.ss_family == AF_UNIX;
}

net_endpoint_name net_endpoint_format(const net_endpoint *endpoint)
{
    net_endpoint_name name;
    if (endpoint->address.ss_family == AF_UNIX) {
        const struct sockaddr_un *address = (const struct sockaddr_un *)&endpoint->address;
        int is_abstract = address->sun_path[0] == '\0';
        (void)snprintf(name.text, sizeof name.text, "%s%s%.*s", unix_prefix, is_abstract ? "@" : "",
                       (int)sizeof address->sun_path - is_abstract,
                       address->sun_path + is_abstract);
        return name;
    }
    char host[INET6_ADDRSTRLEN + 20] = "?"; /* with room for a zone */
    char port[sizeof "65535"] = "?";
    (void)getnameinfo((const struct sockaddr *)&endpoint->address, endpoint->size, host,
                      sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    bool is_ipv6 = endpoint->address.ss_family == AF_INET6;
    (void)snprintf(name.text, sizeof name.text, "%s%s%s:%s", is_ipv6 ? "[" : "", host,
                   is_ipv6 ? "]" : "", port);
    return name;
}
