/* Keeps other people's web pages from using a visitor's browser to reach the daemon. */
#ifndef LOD_HTTP_GUARD_H
#define LOD_HTTP_GUARD_H

#include <lod/base.h>

/* All zero admits the daemon's own pages, and programs that are not browsers. */
typedef struct lod_guard {
    const char *const *origins; /* such as "https://app.example:8443", or "*" for any */
    size_t origin_count;
    const char *const *hosts; /* further names of a loopback listener, without a port */
    size_t host_count;
} lod_guard;

/* LOD_BAD_REQUEST, at a place like `allowed_origins[1]`, for an entry that could never match. */
lod_status lod_guard_check(const lod_guard *guard, lod_error *error);

/* For a loopback listener. A page can make its own name resolve to 127.0.0.1, and is then of the
 * daemon's origin as far as the browser knows; only the Host header gives it away. */
bool lod_guard_admits_host(const lod_guard *guard, const char *host);

/* `origin` and `host` are the headers, and empty if absent. `tls` is whether we speak it. */
bool lod_guard_admits_origin(const lod_guard *guard, const char *origin, const char *host,
                             bool tls);

#endif
