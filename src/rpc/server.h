/* The server: all of the daemon's parts put together, on a libuv loop that the caller owns and
 * runs.
 *
 * Everything here is for the loop's thread. The caller must have installed the allocator, and must
 * ignore SIGPIPE. */
#ifndef LOD_RPC_SERVER_H
#define LOD_RPC_SERVER_H

#include "catalog/files.h"
#include "net/transport.h"
#include "rpc/counters.h"

enum {
    LOD_MAX_THREADS = 256,
};

/* A server copies the struct and borrows what it points to: `tokens` and `tls` until a reload gives
 * it others, the rest until it is destroyed. */
typedef struct lod_server_settings {
    lod_server_limits limits;
    const lod_tokens *tokens;    /* NULL lets everyone do everything */
    bool trusts_unix;            /* a Unix socket needs no token: its mode says who may come */
    struct lod_tls_context *tls; /* NULL for none */

    /* A reload leaves these as they were. */
    const char *state_dir;   /* NULL keeps scenes in memory alone */
    store_settings database; /* with a `url`, scenes are kept there, and `state_dir` is NULL */
    uint64_t plugin_digest;  /* to tell if another daemon's plug-ins differ */
    size_t threads;          /* that step views, the loop's among them; 0 follows the machine */
    const lod_custom_type *const *custom_types;
    size_t custom_type_count;
} lod_server_settings;

typedef struct lod_server lod_server;

/* Opens the store and recovers its scenes, which waits for a database that is away. If `*server` is
 * set after a failure, stop it as usual.
 */
lod_status lod_server_create(uv_loop_t *loop, const lod_server_settings *settings,
                             lod_server **server, lod_error *error);

/* For lod_catalog_load_files(), and for long work of the caller's own. */
lod_catalog *lod_server_catalog(lod_server *server);

/* Takes new limits, tokens and TLS, and lets go of the old ones. */
void lod_server_reload(lod_server *server, const lod_server_settings *settings);

/* Serves the protocol on an accepted socket, which it takes over, also on failure. TCP speaks TLS
 * if the settings have it; a Unix socket never does. */
void lod_server_adopt(lod_server *server, int socket);

/* For a transport of the caller's own: what to tell, and what to open connections with. */
lod_service lod_server_service(lod_server *server);

/* NULL if it is ready for new clients. Otherwise why not, as a static text. */
const char *lod_server_objection(const lod_server *server);

void lod_server_count(const lod_server *server, uint64_t values[LOD_COUNTER_COUNT]);

/* For metrics. The durations are by wire_method. */
const struct lod_sessions *lod_server_sessions(const lod_server *server);
const lod_durations *lod_server_durations(const lod_server *server);

/* Closes the connections and then the store. Then calls `stopped`, from the loop, with LOD_OK or
 * why some moves could not be saved. */
typedef void lod_stopped_fn(void *context, lod_status status);
void lod_server_stop(lod_server *server, lod_stopped_fn *stopped, void *context);

/* Only once it has stopped and the loop has run dry. NULL is allowed. */
void lod_server_destroy(lod_server *server);

#endif
