/* The client's end of WebSockets, as byte streams on a libuv loop, for generating load. */
#ifndef LOD_LOAD_DIALER_H
#define LOD_LOAD_DIALER_H

#include <lod/base.h>

#include <uv.h>

typedef struct lod_dialer lod_dialer;
typedef struct lod_line lod_line;

/* Every call comes from the loop, and none after lod_dialer_close(). */
typedef struct lod_line_listener {
    void (*opened)(void *context);
    void (*received)(void *context, const char *bytes, size_t size);
    void (*closed)(void *context, const char *cause); /* also if it never opened */
} lod_line_listener;

/* True if `address` begins with ws:// or wss://. */
bool lod_dialer_takes(const char *address);

/* For ws[s]://HOST:PORT[/PATH]; the path is /ws by default. wss trusts the authorities in
 * `ca_file`, or the system's if that is NULL. Set the limit on open files first. Even on failure,
 * `*dialer` is to be closed and destroyed as usual. */
lod_status lod_dialer_create(uv_loop_t *loop, const char *address, const char *ca_file,
                             lod_dialer **dialer, lod_error *error);

/* Opens one more line, in its turn. The line lasts as long as the dialer, as must `listener`. */
lod_status lod_dialer_dial(lod_dialer *dialer, const lod_line_listener *listener, void *context,
                           lod_line **line, lod_error *error);

/* Sends all of the bytes, now or later. False unless the line is open. */
bool lod_line_send(lod_line *line, const char *bytes, size_t size);

/* Drops every line, and leaves the loop. A listener may call it. */
void lod_dialer_close(lod_dialer *dialer); /* NULL is allowed */

/* Only once it is closed and the loop has run dry. */
void lod_dialer_destroy(lod_dialer *dialer); /* NULL is allowed */

#endif
