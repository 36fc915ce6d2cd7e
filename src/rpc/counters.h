/* The server's counters and gauges, for `stats` and for metrics. */
#ifndef LOD_RPC_COUNTERS_H
#define LOD_RPC_COUNTERS_H

#include "wire/request.h"

typedef enum lod_counter {
    LOD_COUNTER_UPTIME,
    LOD_COUNTER_THREADS,
    LOD_COUNTER_CONNECTIONS,
    LOD_COUNTER_SCENES,
    LOD_COUNTER_ROOTS,
    LOD_COUNTER_VIEWS,
    LOD_COUNTER_LOST_VIEWS,
    LOD_COUNTER_WATCHERS,
    LOD_COUNTER_FOLLOWERS,
    LOD_COUNTER_MEMORY,
    LOD_COUNTER_SCENE_MEMORY,
    LOD_COUNTER_VIEW_MEMORY,
    LOD_COUNTER_BUFFER_MEMORY,
    LOD_COUNTER_LOOP_LAG,
    LOD_COUNTER_STORE_SIZE,
    LOD_COUNTER_READY,
    LOD_COUNTER_DATABASE_AWAY,
    LOD_COUNTER_DATABASE_DAEMONS,
    LOD_COUNTER_DATABASE_DIFFERING,

    LOD_COUNTER_ACCEPTED,
    LOD_COUNTER_MESSAGES,
    LOD_COUNTER_RECEIVED,
    LOD_COUNTER_SENT,
    LOD_COUNTER_CAMERAS,
    LOD_COUNTER_STEPS,
    LOD_COUNTER_PARALLEL_STEPS,
    LOD_COUNTER_CHANGES,
    LOD_COUNTER_EDITS,
    LOD_COUNTER_MOVES,
    LOD_COUNTER_EVALUATION_TIME,
    LOD_COUNTER_BUSY_TIME,
    LOD_COUNTER_STORE_WRITES,
    LOD_COUNTER_STORE_FAILURES,
    LOD_COUNTER_STORE_COMPACTIONS,
    LOD_COUNTER_DATABASE_CONFLICTS,
    LOD_COUNTER_DATABASE_RELOADS,

    /* In the order of lod_status. */
    LOD_COUNTER_REFUSED_BAD_REQUEST,
    LOD_COUNTER_REFUSED_NOT_FOUND,
    LOD_COUNTER_REFUSED_CONFLICT,
    LOD_COUNTER_REFUSED_LIMIT,
    LOD_COUNTER_REFUSED_UNAUTHORIZED,
    LOD_COUNTER_REFUSED_FORBIDDEN,
    LOD_COUNTER_REFUSED_UNAVAILABLE,

    /* Which limit it was: each is named "limit_", and then as in lod_error.limit. */
    LOD_COUNTER_LIMIT_ROOTS,
    LOD_COUNTER_LIMIT_NAMED_HEURISTICS,
    LOD_COUNTER_LIMIT_OVERRIDES,
    LOD_COUNTER_LIMIT_PATH_SIZE,
    LOD_COUNTER_LIMIT_DEPTH,
    LOD_COUNTER_LIMIT_ITEMS,
    LOD_COUNTER_LIMIT_THRESHOLDS,
    LOD_COUNTER_LIMIT_HEURISTICS_PER_ROOT,
    LOD_COUNTER_LIMIT_DATA_SIZE,
    LOD_COUNTER_LIMIT_STEP_WORK,
    LOD_COUNTER_LIMIT_AFTER,
    LOD_COUNTER_LIMIT_CONNECTIONS,
    LOD_COUNTER_LIMIT_SCENES,
    LOD_COUNTER_LIMIT_VIEWS,
    LOD_COUNTER_LIMIT_VIEW_MEMORY,
    LOD_COUNTER_LIMIT_MEMORY,
    LOD_COUNTER_LIMIT_MESSAGE_SIZE,

    LOD_COUNTER_COUNT,
} lod_counter;

typedef struct lod_counter_info {
    const char *name; /* the key in `stats`; it ends in its unit, if it has one */
    const char *help;
    bool is_gauge;   /* otherwise it only grows */
    bool is_seconds; /* the value is in nanoseconds, and is to be shown in seconds */
} lod_counter_info;

extern const lod_counter_info lod_counter_infos[LOD_COUNTER_COUNT];

enum {
    LOD_DURATION_BUCKETS = 15,
};

/* The most nanoseconds that each bucket holds. The last has no end. */
extern const uint64_t lod_duration_bounds[LOD_DURATION_BUCKETS];

/* How long one method's calls took to answer. */
typedef struct lod_durations {
    uint64_t sum;
    uint64_t counts[LOD_DURATION_BUCKETS];
} lod_durations;

static inline void lod_durations_add(lod_durations *durations, uint64_t duration)
{
    size_t at = 0;
    while (duration > lod_duration_bounds[at]) {
        at++;
    }
    durations->counts[at]++;
    durations->sum += duration;
}

/* Those that the connections keep. The other parts of the daemon keep their own. */
typedef struct lod_counters {
    uint64_t values[LOD_COUNTER_COUNT];
    uint64_t started_at;
    lod_durations durations[WIRE_METHOD_COUNT];
} lod_counters;

void lod_counters_refuse(lod_counters *counters, const lod_error *error);

/* Gathers all of them. */
struct lod_sessions;
void lod_counters_read(const lod_counters *counters, const struct lod_sessions *sessions,
                       uint64_t values[LOD_COUNTER_COUNT]);

#endif
