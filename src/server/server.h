/* The server: scenes, views and connections, on a libuv loop that the caller owns and runs.
 *
 * Everything here is for the loop's thread. The caller must ignore SIGPIPE. */
#ifndef LOD_SERVER_SERVER_H
#define LOD_SERVER_SERVER_H

#include "server/settings.h"

#include <uv.h>

typedef struct lod_server lod_server;

/* Opens the store and recovers its scenes. After a failure, run the loop before closing it. */
lod_status lod_server_create(uv_loop_t *loop, const lod_server_settings *settings,
                             lod_server **server, lod_error *error);

/* Takes new limits, tokens and TLS, and lets go of the old ones. A connection whose token is gone
 * is closed, as is one that views or follows a scene that its token no longer covers. */
void lod_server_reload(lod_server *server, const lod_server_settings *settings);

/* A scene that a file describes. Clients cannot edit, replace or drop it. */
typedef struct lod_file_scene {
    lod_text name;
    const lod_edit *document; /* the whole scene; its `remove` is ignored */
} lod_file_scene;

/* Makes these the file scenes, and drops those no longer named. Viewers get only the differences.
 * `limits` are checked in place of the server's own, so that this can precede a reload. On an error
 * nothing changes, `*culprit` is the index of the scene at fault, and the error's place is in its
 * document. LOD_CONFLICT if a client's scene has the name. */
lod_status lod_server_load_files(lod_server *server, const lod_file_scene *scenes, size_t count,
                                 const lod_limits *limits, size_t *culprit, lod_error *error);

/* Serves the protocol on an accepted socket, which it takes over, also on failure. TCP speaks TLS
 * if the settings have it; a Unix socket never does. */
void lod_server_adopt(lod_server *server, int socket);

/* Finishes edits in flight, sends `shutdown`, gives clients a moment to read, closes every
 * connection and flushes the store. Then calls `stopped`, from the loop, with LOD_OK or why the
 * store could not be flushed. By then the server has no handle left on the loop. */
typedef void lod_stopped_fn(void *context, lod_status status);
void lod_server_stop(lod_server *server, lod_stopped_fn *stopped, void *context);

/* Only once it has stopped and the loop has run dry. NULL is allowed. */
void lod_server_destroy(lod_server *server);

#endif
