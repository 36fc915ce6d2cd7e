#include "http/guard.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

static bool same_name(lod_text a, lod_text b)
{
    return a.size == b.size && strncasecmp(a.data, b.data, a.size) == 0;
}

static bool begins_with(lod_text text, const char *prefix)
{
    return text.size >= strlen(prefix) && strncasecmp(text.data, prefix, strlen(prefix)) == 0;
}

/* Takes `suffix` off the end of `text`, if it is there. */
static bool strip_end(lod_text *text, const char *suffix)
{
    size_t size = strlen(suffix);
    if (text->size < size || strncasecmp(text->data + text->size - size, suffix, size) != 0) {
        return false;
    }
    text->size -= size;
    return true;
}

/* As a browser would send it: with no final slash, and no port where that is the scheme's own. */
static lod_text plain_origin(const char *origin)
{
    lod_text text = lod_text_of(origin);
    strip_end(&text, "/");
    if (begins_with(text, "https://")) {
        strip_end(&text, ":443");
    } else if (begins_with(text, "http://")) {
        strip_end(&text, ":80");
    }
    return text;
}

static lod_text without_port(const char *host)
{
    const char *bracket = host[0] == '[' ? strchr(host, ']') : NULL;
    return (lod_text){host, bracket ? (size_t)(bracket - host) + 1 : strcspn(host, ":")};
}

static bool is_loopback_name(lod_text name)
{
    if (same_name(name, lod_text_of("localhost")) || same_name(name, lod_text_of("[::1]")) ||
        strip_end(&name, ".localhost")) {
        return true;
    }
    char dotted[INET_ADDRSTRLEN] = "";
    if (name.size >= sizeof dotted) {
        return false;
    }
    memcpy(dotted, name.data, name.size);
    struct in_addr address;
    return inet_pton(AF_INET, dotted, &address) == 1 &&
           ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool lod_guard_admits_host(const lod_guard *guard, const char *host)
{
    lod_text name = without_port(host);
    for (size_t i = 0; i < guard->host_count; i++) {
        if (same_name(name, lod_text_of(guard->hosts[i]))) {
            return true;
        }
    }
    /* A browser always sends the header; a load balancer's probe may not. */
    return host[0] == '\0' || is_loopback_name(name);
}

static bool is_origin(const char *origin, const char *scheme, const char *host)
{
    return begins_with(lod_text_of(origin), scheme) &&
           strcasecmp(origin + strlen(scheme), host) == 0;
}

bool lod_guard_admits_origin(const lod_guard *guard, const char *origin, const char *host, bool tls)
{
    for (size_t i = 0; i < guard->origin_count; i++) {
        if (strcmp(guard->origins[i], "*") == 0 ||
            same_name(plain_origin(guard->origins[i]), lod_text_of(origin))) {
            return true;
        }
    }
    /* Without TLS of our own, a proxy in front may still be serving our pages over it. */
    return origin[0] == '\0' || is_origin(origin, "https://", host) ||
           (!tls && is_origin(origin, "http://", host));
}

static bool is_bare(const char *text, size_t size)
{
    return size > 0 && strcspn(text, "/*?#@, \t") >= size;
}

static bool is_valid_origin(const char *origin)
{
    const char *separator = strstr(origin, "://");
    if (separator == NULL || separator == origin) {
        return strcmp(origin, "*") == 0;
    }
    lod_text authority = lod_text_of(separator + strlen("://"));
    strip_end(&authority, "/");
    return is_bare(authority.data, authority.size);
}

lod_status lod_guard_check(const lod_guard *guard, lod_error *error)
{
    for (size_t i = 0; i < guard->origin_count; i++) {
        if (!is_valid_origin(guard->origins[i])) {
            lod_fail(error, LOD_BAD_REQUEST,
                     "\"%s\" is not an origin: write SCHEME://HOST[:PORT] with no path, or \"*\"",
                     lod_quote(lod_text_of(guard->origins[i])).text);
            return lod_error_within(error, "allowed_origins[%zu]", i);
        }
    }
    for (size_t i = 0; i < guard->host_count; i++) {
        lod_text host = lod_text_of(guard->hosts[i]);
        if (!is_bare(host.data, host.size) || without_port(host.data).size != host.size) {
            lod_fail(error, LOD_BAD_REQUEST,
                     "\"%s\" is not a host name: write it with no scheme, port or wildcard",
                     lod_quote(host).text);
            return lod_error_within(error, "allowed_hosts[%zu]", i);
        }
    }
    return LOD_OK;
}
