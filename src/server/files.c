/* Scenes from files. Each becomes the one edit that turns the live scene into the file's. */
#include "server/server.h"

#include "log/log.h"
#include "server/registry.h"
#include "server/state.h"

typedef struct difference {
    LOD_ARRAY(lod_key) remove;
    LOD_ARRAY(lod_named_heuristic) heuristics;
    LOD_ARRAY(lod_override) overrides;
} difference;

typedef struct staged {
    lod_entry *entry;
    lod_plan *plan;
} staged;

/* A root whose id differs is removed too, since an edit cannot change one. */
static bool find_stale_roots(const lod_entry *entry, const lod_edit *document, lod_map *listed,
                             difference *out)
{
    if (lod_scene_root_count(entry->scene) == 0) {
        return true;
    }
    for (size_t at = 0; at < document->root_count; at++) {
        if (!lod_map_put(listed, document->roots[at].path, &document->roots[at])) {
            return false;
        }
    }
    size_t cursor = 0;
    lod_root live;
    lod_status status;
    while ((status = lod_scene_next_root(entry->scene, &cursor, entry->server->reader, &live)) ==
           LOD_OK) {
        const lod_root *root = lod_map_get(listed, live.path);
        bool stays =
            root != NULL && root->has_id == live.has_id && (!live.has_id || root->id == live.id);
        if (!stays && !lod_array_push(&out->remove, lod_key_of_path(live.path))) {
            return false;
        }
    }
    return status == LOD_NOT_FOUND;
}

static bool list_heuristics(const lod_entry *entry, const lod_edit *document, lod_map *listed,
                            difference *out)
{
    for (size_t at = 0; at < document->heuristic_count; at++) {
        if (!lod_map_put(listed, document->heuristics[at].name, document) ||
            !lod_array_push(&out->heuristics, document->heuristics[at])) {
            return false;
        }
    }
    size_t cursor = 0;
    for (lod_named_heuristic live; lod_scene_next_heuristic(entry->scene, &cursor, &live);) {
        live.heuristic = NULL;
        if (lod_map_get(listed, live.name) == NULL && !lod_array_push(&out->heuristics, live)) {
            return false;
        }
    }
    return true;
}

static bool list_overrides(const lod_entry *entry, const lod_edit *document, lod_map *listed,
                           difference *out)
{
    for (size_t at = 0; at < document->override_count; at++) {
        if (!lod_map_put(listed, document->overrides[at].path, document) ||
            !lod_array_push(&out->overrides, document->overrides[at])) {
            return false;
        }
    }
    size_t cursor = 0;
    for (lod_override live; lod_scene_next_override(entry->scene, &cursor, &live);) {
        live.remove = true;
        if (lod_map_get(listed, live.path) == NULL && !lod_array_push(&out->overrides, live)) {
            return false;
        }
    }
    return true;
}

static lod_status prepare(staged *stage, const lod_edit *document, lod_error *error)
{
    static const lod_text no_meta;
    const lod_entry *entry = stage->entry;
    difference found = {0};
    lod_map roots = {0};
    lod_map heuristics = {0};
    lod_map overrides = {0};
    lod_status status = find_stale_roots(entry, document, &roots, &found) &&
                                list_heuristics(entry, document, &heuristics, &found) &&
                                list_overrides(entry, document, &overrides, &found)
                            ? LOD_OK
                            : lod_fail_memory(error);
    lod_map_free(&roots);
    lod_map_free(&heuristics);
    lod_map_free(&overrides);
    if (status == LOD_OK) {
        lod_edit edit = {
            .remove = found.remove.at,
            .remove_count = found.remove.count,
            .heuristics = found.heuristics.at,
            .heuristic_count = found.heuristics.count,
            .roots = document->roots,
            .root_count = document->root_count,
            .overrides = found.overrides.at,
            .override_count = found.overrides.count,
            .meta = document->meta == NULL ? &no_meta : document->meta,
        };
        lod_plan *plan;
        status = lod_registry_prepare(stage->entry, &edit, &plan, error);
        stage->plan = status == LOD_OK ? plan : NULL;
    }
    lod_array_free(&found.remove);
    lod_array_free(&found.heuristics);
    lod_array_free(&found.overrides);
    return status;
}

/* Locks the scene, which also marks it as still named. */
static lod_status stage_scene(lod_server *server, const lod_file_scene *file, staged *stage,
                              lod_error *error)
{
    lod_entry *entry = lod_registry_find(server, file->name);
    if (entry != NULL && !entry->is_file) {
        return lod_fail(error, LOD_CONFLICT,
                        "a client has registered a scene named \"%s\": drop that one, or give the "
                        "file another name",
                        lod_quote(file->name).text);
    }
    if (entry != NULL && entry->is_locked) {
        return lod_fail(error, LOD_BAD_REQUEST, "two files are named as scene \"%s\"",
                        lod_quote(file->name).text);
    }
    if (entry == NULL && lod_registry_add(server, file->name, NULL, &entry, error) != LOD_OK) {
        return error->status;
    }
    entry->is_file = entry->is_locked = true;
    stage->entry = entry;
    lod_scene_set_limits(entry->scene, &server->settings.limits.scene);
    return prepare(stage, file->document, error);
}

static void drop_unnamed(lod_server *server)
{
    /* Backwards, since a removal moves the last pair. */
    for (size_t at = server->scenes.pairs.count; at-- > 0;) {
        lod_entry *entry = server->scenes.pairs.at[at].value;
        if (entry->is_file && !entry->is_locked) {
            lod_log_warning("dropped scene \"%s\": the configuration no longer names it",
                            lod_quote(entry->name).text);
            lod_registry_drop(entry);
        }
    }
}

static void settle(const staged *stage, bool commits)
{
    lod_entry *entry = stage->entry;
    if (commits) {
        lod_registry_commit(entry, stage->plan, lod_registry_revision_for(entry, stage->plan));
    } else if (stage->plan != NULL) {
        lod_registry_discard(entry, stage->plan);
    }
    lod_registry_unlock(entry);
}

lod_status lod_server_load_files(lod_server *server, const lod_file_scene *scenes, size_t count,
                                 const lod_limits *limits, size_t *culprit, lod_error *error)
{
    uint64_t start = uv_hrtime();
    *culprit = 0;
    if (server->stop.has_begun) {
        return lod_fail(error, LOD_UNAVAILABLE, "the daemon is stopping");
    }
    staged *stages = calloc(count + 1, sizeof *stages);
    if (stages == NULL) {
        return lod_fail_memory(error);
    }
    lod_limits own_limits = server->settings.limits.scene;
    server->settings.limits.scene = *limits;
    lod_status status = LOD_OK;
    for (size_t at = 0; at < count && status == LOD_OK; at++) {
        *culprit = at;
        status = stage_scene(server, &scenes[at], &stages[at], error);
    }
    server->settings.limits.scene = own_limits;

    if (status == LOD_OK) {
        drop_unnamed(server);
    }
    for (size_t at = 0; at < count && stages[at].entry != NULL; at++) {
        settle(&stages[at], status == LOD_OK);
    }
    free(stages);
    lod_turn_charge(server, NULL, start);
    return status;
}
