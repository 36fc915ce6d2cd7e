#include "quota/limits.h"

#include "quota/cgroup.h"
#include "wire/frame.h"

#include <lod/view.h>

#include <string.h>

#include <uv.h>

// clang-format off
#define SCENE_LIMIT(name, unit, help) {#name, offsetof(lod_server_limits, scene.name), (unit), 1, (help)}
#define LIMIT(name, unit, least, help) {#name, offsetof(lod_server_limits, name), (unit), (least), (help)}
// clang-format on

const lod_limit_info lod_limit_infos[] = {
    SCENE_LIMIT(roots, LOD_UNIT_COUNT, "Roots in a scene"),
    SCENE_LIMIT(named_heuristics, LOD_UNIT_COUNT,
                "Named heuristics in a scene, and likewise assets"),
    SCENE_LIMIT(overrides, LOD_UNIT_COUNT, "Overrides in a scene, and in a view"),
    SCENE_LIMIT(path_size, LOD_UNIT_BYTES, "Length of a path, or of a name in a scene"),
    SCENE_LIMIT(depth, LOD_UNIT_COUNT, "Components of a path, and so how deep roots nest"),
    SCENE_LIMIT(items, LOD_UNIT_COUNT, "Items of a root"),
    SCENE_LIMIT(thresholds, LOD_UNIT_COUNT, "Thresholds of a heuristic"),
    SCENE_LIMIT(heuristics_per_root, LOD_UNIT_COUNT, "Heuristics that a root lists"),
    SCENE_LIMIT(data_size, LOD_UNIT_BYTES, "Size of a root's data"),
    LIMIT(step_work, LOD_UNIT_COUNT, 1, "Work in one step of a view"),
    LIMIT(connections, LOD_UNIT_COUNT, 1, "Connections at once"),
    LIMIT(scenes, LOD_UNIT_COUNT, 1, "Scenes, staged ones included"),
    LIMIT(views, LOD_UNIT_COUNT, 1, "Views and watches, and views that wait to be resumed"),
    LIMIT(views_per_connection, LOD_UNIT_COUNT, 1, "Views and watches of one connection"),
    LIMIT(views_per_token, LOD_UNIT_COUNT, 1, "Views and watches of one token"),
    LIMIT(memory, LOD_UNIT_BYTES, 1, "Memory in scenes, views, messages and work under way"),
    LIMIT(view_memory_per_connection, LOD_UNIT_BYTES, 1, "Memory in one connection's views"),
    LIMIT(view_memory_per_token, LOD_UNIT_BYTES, 1, "Memory in one token's views"),
    LIMIT(message_size, LOD_UNIT_BYTES, 1024, "Size of a message"),
    LIMIT(unsent_size, LOD_UNIT_BYTES, 1024,
          "Bytes that may wait for a client before it is no longer read"),
    LIMIT(hello_size, LOD_UNIT_BYTES, 128, "With tokens: bytes that may come before hello"),
    LIMIT(hello_ms, LOD_UNIT_MILLISECONDS, 1, "With tokens: time to say hello"),
    LIMIT(resume_ms, LOD_UNIT_MILLISECONDS, 0, "Time that a view outlives its connection"),
    LIMIT(after_ms, LOD_UNIT_MILLISECONDS, 1, "Time that a camera waits for a revision"),
};

size_t lod_limit_get(const lod_server_limits *limits, const lod_limit_info *info)
{
    size_t value;
    memcpy(&value, (const char *)limits + info->offset, sizeof value);
    return value;
}

void lod_limit_set(lod_server_limits *limits, const lod_limit_info *info, size_t value)
{
    memcpy((char *)limits + info->offset, &value, sizeof value);
}

/* The rest is for the overdraft, for files that are being reloaded, and for sockets. */
static size_t default_memory(void)
{
    uint64_t machine = uv_get_total_memory();
    uint64_t group = lod_cgroup_memory_limit();
    uint64_t usable = machine == 0 || group < machine ? group : machine;
    if (usable > SIZE_MAX) {
        usable = SIZE_MAX;
    }
    return (size_t)(usable / 4 * 3);
}

lod_server_limits lod_server_limits_default(void)
{
    return (lod_server_limits){
        .scene = lod_limits_default(),
        .step_work = LOD_DEFAULT_STEP_WORK,
        .connections = 32768,
        .scenes = 4096,
        .views = 131072,
        .views_per_connection = 16384,
        .views_per_token = 65536,
        .memory = default_memory(),
        .message_size = WIRE_MAX_MESSAGE_SIZE,
        .unsent_size = 4 << 20,
        .hello_size = 4096,
        .hello_ms = 5000,
        .resume_ms = 30000,
        .after_ms = 10000,
    };
}

void lod_limits_complete(lod_server_limits *limits)
{
    if (limits->view_memory_per_connection == 0) {
        limits->view_memory_per_connection = limits->memory / 4;
    }
    if (limits->view_memory_per_token == 0) {
        limits->view_memory_per_token = limits->memory / 2;
    }
}
