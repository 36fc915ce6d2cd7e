#include "rpc/server.h"

#include "catalog/recover.h"
#include "log/log.h"
#include "net/descriptors.h"
#include "net/stream.h"
#include "rpc/connection.h"
#include "session/audience.h"
#include "session/job.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    MOST_DEFAULT_THREADS =
        16, /* past this, the loop's own part of a camera is what takes the time */
};

struct lod_server {
    uv_loop_t *loop;
    struct lod_tls_context *tls;
    lod_quota quota;
    lod_catalog catalog;
    lod_sessions sessions;
    lod_connections connections;

    lod_callback after_connections, after_catalog;
    lod_stopped_fn *stopped;
    void *context;
};

static size_t thread_count(size_t asked)
{
    size_t cores = uv_available_parallelism();
    return asked > 0 ? MIN(asked, (size_t)LOD_MAX_THREADS)
                     : MIN(cores, (size_t)MOST_DEFAULT_THREADS);
}

typedef struct profile {
    char text[STORE_PROFILE_SIZE];
} profile;

/* What may make two daemons answer the same request differently. */
static profile profile_of(const lod_server_settings *settings)
{
    profile made;
    int size = snprintf(made.text, sizeof made.text, "version=%s plugins=%" PRIx64, lod_version(),
                        settings->plugin_digest);
    for (const lod_limit_info *info = lod_limit_infos;
         info->offset <= offsetof(lod_server_limits, step_work) && size < STORE_PROFILE_SIZE;
         info++) {
        size += snprintf(made.text + size, sizeof made.text - (size_t)size, " %s=%zu", info->name,
                         lod_limit_get(&settings->limits, info));
    }
    return made;
}

void lod_server_reload(lod_server *server, const lod_server_settings *settings)
{
    if (settings->limits.connections > server->quota.limits.connections) {
        lod_descriptors_reserve(server->loop, settings->limits.connections);
    }
    if (server->catalog.store != NULL && lod_store_is_shared(server->catalog.store)) {
        lod_store_set_profile(server->catalog.store, profile_of(settings).text);
    }
    server->tls = settings->tls;
    lod_quota_configure(&server->quota, &settings->limits, settings->tokens,
                        settings->tokens == NULL || settings->trusts_unix);
    lod_catalog_set_limits(&server->catalog, &settings->limits.scene);
    lod_sessions_configure(&server->sessions);
    lod_connections_configure(&server->connections, settings->trusts_unix);
}

lod_status lod_server_create(uv_loop_t *loop, const lod_server_settings *settings,
                             lod_server **server, lod_error *error)
{
    size_t threads = thread_count(settings->threads);
    lod_server *made = lod_calloc(1, sizeof *made);
    lod_sched *sched = made == NULL || lod_quota_init(&made->quota, error) != LOD_OK
                           ? NULL
                           : lod_sched_create(loop, threads, lod_stepper_free_scratch);
    if (sched == NULL) {
        lod_server_destroy(made);
        return lod_fail_memory(error);
    }
    *server = made;
    made->loop = loop;
    made->catalog = (lod_catalog){sched, &made->quota,
                                  .config = {.custom_types = settings->custom_types,
                                             .custom_type_count = settings->custom_type_count},
                                  .observer = lod_audience_observe};
    lod_catalog_init(&made->catalog);
    made->sessions = (lod_sessions){sched, &made->quota, &made->catalog};
    lod_sessions_init(&made->sessions);
    lod_connections_init(&made->connections, &made->sessions);
    made->connections.calls.counters.values[LOD_COUNTER_THREADS] = threads;
    lod_server_reload(made, settings);

    if (lod_store_open(loop, settings->state_dir, &made->catalog.store, error) != LOD_OK) {
        return error->status;
    }
    return settings->database.url == NULL ? lod_catalog_recover(&made->catalog, error)
                                          : lod_cluster_join(&made->catalog, &settings->database,
                                                             profile_of(settings).text, error);
}

lod_catalog *lod_server_catalog(lod_server *server)
{
    return &server->catalog;
}

lod_service lod_server_service(lod_server *server)
{
    return (lod_service){&lod_connection_receiver, &server->connections};
}

void lod_server_adopt(lod_server *server, int socket)
{
    lod_stream_open(server->loop, server->catalog.sched, socket, server->tls,
                    lod_server_service(server));
}

const char *lod_server_objection(const lod_server *server)
{
    return server->stopped != NULL ? "Stopping" : lod_cluster_objection(&server->catalog);
}

void lod_server_count(const lod_server *server, uint64_t values[LOD_COUNTER_COUNT])
{
    lod_counters_read(&server->connections.calls.counters, &server->sessions, values);
}

const lod_sessions *lod_server_sessions(const lod_server *server)
{
    return &server->sessions;
}

const lod_durations *lod_server_durations(const lod_server *server)
{
    return server->connections.calls.counters.durations;
}

static void after_catalog(lod_callback *callback)
{
    lod_server *server = LOD_OWNER(callback, lod_server, after_catalog);
    lod_catalog *catalog = &server->catalog;
    if (catalog->loss.status != LOD_OK) {
        lod_log_error("%s", lod_error_message(&catalog->loss).text);
    }
    lod_store_close(catalog->store);
    catalog->store = NULL;
    lod_sched_close(catalog->sched);
    server->stopped(server->context, catalog->loss.status);
}

static void after_connections(lod_callback *callback)
{
    lod_server *server = LOD_OWNER(callback, lod_server, after_connections);
    server->after_catalog.call = after_catalog;
    lod_catalog_close(&server->catalog, &server->after_catalog);
}

void lod_server_stop(lod_server *server, lod_stopped_fn *stopped, void *context)
{
    server->stopped = stopped;
    server->context = context;
    server->after_connections.call = after_connections;
    lod_connections_close(&server->connections, &server->after_connections);
}

void lod_server_destroy(lod_server *server)
{
    if (server != NULL) {
        lod_sessions_close(&server->sessions);
        lod_quota_close(&server->quota);
        lod_free(server);
    }
}
