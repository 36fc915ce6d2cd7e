#include "server/counters.h"

#include "server/state.h"

const lod_counter_info lod_counter_infos[] = {
    [LOD_COUNTER_UPTIME] = {"uptime_seconds", "Time since the start", true, true},
    [LOD_COUNTER_THREADS] = {"threads", "Threads that step views", true},
    [LOD_COUNTER_CONNECTIONS] = {"connections", "Open connections", true},
    [LOD_COUNTER_SCENES] = {"scenes", "Scenes", true},
    [LOD_COUNTER_ROOTS] = {"roots", "Roots in all scenes", true},
    [LOD_COUNTER_VIEWS] = {"views", "Views that have a connection", true},
    [LOD_COUNTER_LOST_VIEWS] = {"lost_views", "Views that wait to be resumed", true},
    [LOD_COUNTER_WATCHERS] = {"watchers", "Watches of named views", true},
    [LOD_COUNTER_FOLLOWERS] = {"followers", "Follows of scenes", true},
    [LOD_COUNTER_MEMORY] = {"memory_bytes", "Memory that counts towards the limit", true},
    [LOD_COUNTER_SCENE_MEMORY] = {"scene_memory_bytes", "Memory in scenes", true},
    [LOD_COUNTER_VIEW_MEMORY] = {"view_memory_bytes", "Memory in views and unsent changes", true},
    [LOD_COUNTER_BUFFER_MEMORY] = {"buffer_memory_bytes", "Memory in connections' buffers", true},
    [LOD_COUNTER_LOOP_LAG] = {"loop_lag_seconds", "Longest turn of the loop in the last 10 to 20 s",
                              true, true},
    [LOD_COUNTER_STORE_SIZE] = {"store_bytes", "Size of the records that a restart reads", true},

    [LOD_COUNTER_ACCEPTED] = {"accepted_connections", "Connections accepted"},
    [LOD_COUNTER_MESSAGES] = {"messages", "Messages taken"},
    [LOD_COUNTER_RECEIVED] = {"received_bytes", "Bytes of messages received"},
    [LOD_COUNTER_SENT] = {"sent_bytes", "Bytes of messages sent"},
    [LOD_COUNTER_CAMERAS] = {"cameras", "Cameras evaluated"},
    [LOD_COUNTER_STEPS] = {"steps", "Steps of views, for cameras and for edits"},
    [LOD_COUNTER_PARALLEL_STEPS] = {"parallel_steps", "Steps that worker threads took"},
    [LOD_COUNTER_CHANGES] = {"changes", "Changed selections, for each client and before merging"},
    [LOD_COUNTER_EDITS] = {"edits", "Edits and replacements that changed a scene"},
    [LOD_COUNTER_MOVES] = {"moves", "Calls of scene.move that moved something"},
    [LOD_COUNTER_EVALUATION_TIME] = {"evaluation_seconds", "Time in steps, over all threads", false,
                                     true},
    [LOD_COUNTER_BUSY_TIME] = {"busy_seconds", "Time that the loop spent serving", false, true},
    [LOD_COUNTER_STORE_WRITES] = {"store_writes", "Writes that reached the disk"},
    [LOD_COUNTER_STORE_FAILURES] = {"store_failures", "Writes that did not reach the disk"},
    [LOD_COUNTER_STORE_COMPACTIONS] = {"store_compactions", "Stored scenes written afresh"},

    [LOD_COUNTER_REFUSED_BAD_REQUEST] = {"refused_bad_request", "Errors with code bad_request"},
    [LOD_COUNTER_REFUSED_NOT_FOUND] = {"refused_not_found", "Errors with code not_found"},
    [LOD_COUNTER_REFUSED_CONFLICT] = {"refused_conflict", "Errors with code conflict"},
    [LOD_COUNTER_REFUSED_LIMIT] = {"refused_limit", "Errors with code limit"},
    [LOD_COUNTER_REFUSED_UNAUTHORIZED] = {"refused_unauthorized", "Errors with code unauthorized"},
    [LOD_COUNTER_REFUSED_FORBIDDEN] = {"refused_forbidden", "Errors with code forbidden"},
    [LOD_COUNTER_REFUSED_UNAVAILABLE] = {"refused_unavailable", "Errors with code unavailable"},

    [LOD_COUNTER_LIMIT_ROOTS] = {"limit_roots", "Refusals for too many roots"},
    [LOD_COUNTER_LIMIT_NAMED_HEURISTICS] = {"limit_named_heuristics",
                                            "Refusals for too many named heuristics"},
    [LOD_COUNTER_LIMIT_OVERRIDES] = {"limit_overrides", "Refusals for too many overrides"},
    [LOD_COUNTER_LIMIT_PATH_SIZE] = {"limit_path_size", "Refusals for too long a path or name"},
    [LOD_COUNTER_LIMIT_DEPTH] = {"limit_depth", "Refusals for too deep a path"},
    [LOD_COUNTER_LIMIT_ITEMS] = {"limit_items", "Refusals for too many items"},
    [LOD_COUNTER_LIMIT_THRESHOLDS] = {"limit_thresholds", "Refusals for too many thresholds"},
    [LOD_COUNTER_LIMIT_HEURISTICS_PER_ROOT] = {"limit_heuristics_per_root",
                                               "Refusals for too many heuristics on a root"},
    [LOD_COUNTER_LIMIT_DATA_SIZE] = {"limit_data_size", "Refusals for too much data on a root"},
    [LOD_COUNTER_LIMIT_CONNECTIONS] = {"limit_connections", "Refusals for too many connections"},
    [LOD_COUNTER_LIMIT_SCENES] = {"limit_scenes", "Refusals for too many scenes"},
    [LOD_COUNTER_LIMIT_VIEWS] = {"limit_views", "Refusals for too many views"},
    [LOD_COUNTER_LIMIT_VIEW_MEMORY] = {"limit_view_memory",
                                       "Refusals for a connection's or a token's view memory"},
    [LOD_COUNTER_LIMIT_MEMORY] =
        {"limit_memory", "Refusals for the daemon's memory, or a token's share in buffers"},
    [LOD_COUNTER_LIMIT_MESSAGE_SIZE] = {"limit_message_size",
                                        "Refusals for too large a message or result"},
};

void lod_server_count(const lod_server *server, uint64_t values[LOD_COUNTER_COUNT])
{
    const lod_quota *quota = &server->quota;
    memcpy(values, server->counters, sizeof server->counters);
    values[LOD_COUNTER_UPTIME] = (uv_now(server->loop) - server->started_ms) * 1000000;
    values[LOD_COUNTER_THREADS] = server->batch.lane_count;
    values[LOD_COUNTER_SCENES] = server->scenes.pairs.count;
    values[LOD_COUNTER_VIEWS] = quota->live.views - values[LOD_COUNTER_WATCHERS];
    values[LOD_COUNTER_LOST_VIEWS] = quota->lost.views;
    values[LOD_COUNTER_MEMORY] = lod_quota_memory(server);
    values[LOD_COUNTER_SCENE_MEMORY] = quota->scene_memory;
    values[LOD_COUNTER_VIEW_MEMORY] = quota->live.memory + quota->lost.memory;
    values[LOD_COUNTER_BUFFER_MEMORY] = quota->buffer_memory;
    values[LOD_COUNTER_LOOP_LAG] = lod_turn_lag(server);
    if (server->store != NULL) {
        lod_store_stats stats = lod_store_get_stats(server->store);
        values[LOD_COUNTER_STORE_SIZE] = stats.bytes;
        values[LOD_COUNTER_STORE_WRITES] = stats.writes;
        values[LOD_COUNTER_STORE_FAILURES] = stats.failures;
        values[LOD_COUNTER_STORE_COMPACTIONS] = stats.compactions;
    }
}
