#include "server/endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

static const char unix_prefix[] = "unix:";

static lod_status parse_path(const char *path, lod_endpoint *endpoint, lod_error *error)
{
    struct sockaddr_un *address = (struct sockaddr_un *)&endpoint->address;
    size_t size = strlen(path);
    if (size == 0 || size >= sizeof address->sun_path) {
        return lod_fail(error, LOD_BAD_REQUEST, "a Unix socket's path has 1 to %zu bytes, not %zu",
                        sizeof address->sun_path - 1, size);
    }
    address->sun_family = AF_UNIX;
    memcpy(address->sun_path, path, size + 1);
    endpoint->size = sizeof *address;
    return LOD_OK;
}

static bool is_port(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= 5 && text[digits] == '\0' &&
           strtol(text, NULL, 10) <= UINT16_MAX;
}

static lod_status resolve(const char *host, const char *port, lod_endpoint *endpoint,
                          lod_error *error)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int failure = getaddrinfo(host, port, &hints, &found);
    if (failure != 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "cannot resolve \"%s\": %s",
                        lod_quote(lod_text_of(host)).text, gai_strerror(failure));
    }
    /* For a name with both, IPv4 is the one that every client can reach. */
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next != NULL) {
        chosen = chosen->ai_next;
    }
    memcpy(&endpoint->address, chosen->ai_addr, chosen->ai_addrlen);
    endpoint->size = chosen->ai_addrlen;
    freeaddrinfo(found);
    return LOD_OK;
}

lod_status lod_endpoint_parse(const char *text, lod_endpoint *endpoint, lod_error *error)
{
    *endpoint = (lod_endpoint){0};
    if (strncmp(text, unix_prefix, strlen(unix_prefix)) == 0) {
        return parse_path(text + strlen(unix_prefix), endpoint, error);
    }
    const char *colon = strrchr(text, ':');
    lod_text host = {text, colon == NULL ? 0 : (size_t)(colon - text)};
    bool is_bracketed = host.size >= 2 && text[0] == '[' && text[host.size - 1] == ']';
    if (is_bracketed) {
        host = (lod_text){text + 1, host.size - 2};
    }
    if (colon == NULL || host.size == 0 || host.size >= NI_MAXHOST ||
        (!is_bracketed && memchr(host.data, ':', host.size) != NULL)) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "expected HOST:PORT, [IPV6]:PORT or unix:PATH, not \"%s\"",
                        lod_quote(lod_text_of(text)).text);
    }
    if (!is_port(colon + 1)) {
        return lod_fail(error, LOD_BAD_REQUEST, "a port is a number from 0 to 65535, not \"%s\"",
                        lod_quote(lod_text_of(colon + 1)).text);
    }
    char name[NI_MAXHOST];
    (void)snprintf(name, sizeof name, "%.*s", (int)host.size, host.data);
    return resolve(name, colon + 1, endpoint, error);
}

static int option_of(int socket, int name)
{
    int value = -1;
    socklen_t size = sizeof value;
    return getsockopt(socket, SOL_SOCKET, name, &value, &size) == 0 ? value : -1;
}

lod_status lod_endpoint_of_socket(int socket, lod_endpoint *endpoint, lod_error *error)
{
    *endpoint = (lod_endpoint){.size = sizeof endpoint->address};
    if (getsockname(socket, (struct sockaddr *)&endpoint->address, &endpoint->size) != 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "descriptor %d: %s", socket, strerror(errno));
    }
    sa_family_t family = endpoint->address.ss_family;
    if ((family != AF_INET && family != AF_INET6 && family != AF_UNIX) ||
        option_of(socket, SO_TYPE) != SOCK_STREAM || option_of(socket, SO_ACCEPTCONN) != 1) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "descriptor %d is not a listening TCP or Unix stream socket", socket);
    }
    return LOD_OK;
}

bool lod_endpoint_is_local(const lod_endpoint *endpoint)
{
    if (endpoint->address.ss_family == AF_INET) {
        const struct sockaddr_in *address = (const struct sockaddr_in *)&endpoint->address;
        return ntohl(address->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    }
    if (endpoint->address.ss_family == AF_INET6) {
        const struct in6_addr *host = &((const struct sockaddr_in6 *)&endpoint->address)->sin6_addr;
        return IN6_IS_ADDR_LOOPBACK(host) ||
               (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == IN_LOOPBACKNET);
    }
    return endpoint->address.ss_family == AF_UNIX;
}

lod_endpoint_name lod_endpoint_format(const lod_endpoint *endpoint)
{
    lod_endpoint_name name;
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
