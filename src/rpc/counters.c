#include "rpc/counters.h"

#include "session/model.h"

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
    [LOD_COUNTER_VIEW_MEMORY] = {"view_memory_bytes", "Memory in views", true},
    [LOD_COUNTER_BUFFER_MEMORY] = {"buffer_memory_bytes",
                                   "Memory in unfinished messages and unsent output", true},
    [LOD_COUNTER_LOOP_LAG] = {"loop_lag_seconds",
                              "Longest wait of a camera for other work, in the last 10 to 20 s",
                              true, true},
    [LOD_COUNTER_STORE_SIZE] = {"store_bytes", "Size of the records that a restart reads", true},
    [LOD_COUNTER_READY] = {"ready", "1 if the scenes are current, as /readyz says", true},
    [LOD_COUNTER_DATABASE_AWAY] = {"database_away", "1 while PostgreSQL cannot be used", true},
    [LOD_COUNTER_DATABASE_DAEMONS] = {"database_daemons",
                                      "Daemons that share the database, this one too", true},
    [LOD_COUNTER_DATABASE_DIFFERING] =
        {"database_differing_daemons",
         "Daemons whose version, limits or plug-ins differ from this one's", true},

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
    [LOD_COUNTER_DATABASE_CONFLICTS] =
        {"database_conflicts", "Writes that lost a race to another daemon, and were tried again"},
    [LOD_COUNTER_DATABASE_RELOADS] = {"database_reloads",
                                      "Scenes loaded again, after lagging or lost history"},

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
    [LOD_COUNTER_LIMIT_STEP_WORK] = {"limit_step_work", "Refusals for too much work in a step"},
    [LOD_COUNTER_LIMIT_AFTER] = {"limit_after", "Cameras whose revision did not come in time"},
    [LOD_COUNTER_LIMIT_CONNECTIONS] = {"limit_connections", "Refusals for too many connections"},
    [LOD_COUNTER_LIMIT_SCENES] = {"limit_scenes", "Refusals for too many scenes"},
    [LOD_COUNTER_LIMIT_VIEWS] = {"limit_views", "Refusals for too many views"},
    [LOD_COUNTER_LIMIT_VIEW_MEMORY] = {"limit_view_memory",
                                       "Refusals for a connection's or a token's view memory"},
    [LOD_COUNTER_LIMIT_MEMORY] =
        {"limit_memory", "Refusals for the daemon's memory, or a token's share in messages"},
    [LOD_COUNTER_LIMIT_MESSAGE_SIZE] = {"limit_message_size",
                                        "Refusals for too large a message or result"},
};

const uint64_t lod_duration_bounds[] = {
    100000,   250000,    500000,    1000000,    2500000,    5000000,     10000000,   25000000,
    50000000, 100000000, 250000000, 1000000000, 2500000000, 10000000000, UINT64_MAX,
};

void lod_counters_refuse(lod_counters *counters, const lod_error *error)
{
    counters->values[LOD_COUNTER_REFUSED_BAD_REQUEST + (error->status - LOD_BAD_REQUEST)]++;
    for (size_t at = LOD_COUNTER_LIMIT_ROOTS; error->limit != NULL && at < LOD_COUNTER_COUNT;
         at++) {
        counters->values[at] +=
            strcmp(error->limit, lod_counter_infos[at].name + strlen("limit_")) == 0;
    }
}

void lod_counters_read(const lod_counters *counters, const lod_sessions *sessions,
                       uint64_t values[LOD_COUNTER_COUNT])
{
    const lod_quota *quota = sessions->quota;
    const lod_session_stats *views = &sessions->stats;
    const lod_catalog_stats *scenes = &sessions->catalog->stats;
    const lod_store *store = sessions->catalog->store;
    lod_store_stats writes = store == NULL ? (lod_store_stats){0} : lod_store_get_stats(store);
    lod_sched_stats times = lod_sched_get_stats(sessions->sched);
    size_t detached = lod_quota_used(quota, LOD_DETACHED_MEMORY);

    memcpy(values, counters->values, sizeof counters->values);
    values[LOD_COUNTER_UPTIME] = uv_hrtime() - counters->started_at;
    values[LOD_COUNTER_SCENES] = scenes->scenes;
    values[LOD_COUNTER_ROOTS] = scenes->roots;
    values[LOD_COUNTER_VIEWS] = views->views;
    values[LOD_COUNTER_LOST_VIEWS] = quota->detached_count;
    values[LOD_COUNTER_WATCHERS] = views->watchers;
    values[LOD_COUNTER_FOLLOWERS] = views->followers;
    values[LOD_COUNTER_MEMORY] = lod_account_used(quota->totals[LOD_MEMORY]) + detached;
    values[LOD_COUNTER_SCENE_MEMORY] = lod_quota_used(quota, LOD_SCENE_MEMORY);
    values[LOD_COUNTER_VIEW_MEMORY] = lod_quota_used(quota, LOD_VIEW_MEMORY) + detached;
    values[LOD_COUNTER_BUFFER_MEMORY] =
        lod_quota_used(quota, LOD_INPUT_MEMORY) + lod_quota_used(quota, LOD_OUTPUT_MEMORY);
    values[LOD_COUNTER_LOOP_LAG] = times.longest_wait;
    values[LOD_COUNTER_STORE_SIZE] = scenes->log_size;
    values[LOD_COUNTER_CAMERAS] = views->cameras;
    values[LOD_COUNTER_STEPS] = views->steps;
    values[LOD_COUNTER_PARALLEL_STEPS] = views->parallel_steps;
    values[LOD_COUNTER_CHANGES] = views->changes;
    values[LOD_COUNTER_EDITS] = scenes->edits;
    values[LOD_COUNTER_MOVES] = scenes->moves;
    values[LOD_COUNTER_EVALUATION_TIME] = views->step_time;
    values[LOD_COUNTER_BUSY_TIME] = times.busy_time;
    values[LOD_COUNTER_STORE_WRITES] = writes.writes;
    values[LOD_COUNTER_STORE_FAILURES] = writes.failures;
    values[LOD_COUNTER_STORE_COMPACTIONS] = writes.compactions;

    const lod_catalog *catalog = sessions->catalog;
    bool is_shared = store != NULL && lod_store_is_shared(store);
    values[LOD_COUNTER_READY] = lod_cluster_objection(catalog) == NULL;
    values[LOD_COUNTER_DATABASE_AWAY] = is_shared && catalog->cluster.session == 0;
    values[LOD_COUNTER_DATABASE_DAEMONS] = catalog->daemons.count;
    values[LOD_COUNTER_DATABASE_DIFFERING] = writes.differing;
    values[LOD_COUNTER_DATABASE_CONFLICTS] = writes.conflicts;
    values[LOD_COUNTER_DATABASE_RELOADS] = catalog->cluster.reloads;
}
