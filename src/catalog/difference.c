#include "catalog/difference.h"

#include "base/map.h"
#include "sched/workers.h"

enum {
    PAUSE_EVERY = 256,
};

/* Each of these notes in `listed`, which starts empty, the names that the document has. */

/* A root whose id differs is removed too, since an edit cannot change one. */
static bool list_removals(lod_difference *out, const lod_scene *scene, const lod_edit *document,
                          lod_map *listed)
{
    if (lod_scene_root_count(scene) == 0) {
        return true;
    }
    for (size_t at = 0; at < document->root_count; at++) {
        if (!lod_map_put(listed, document->roots[at].path, &document->roots[at])) {
            return false;
        }
        if (at % PAUSE_EVERY == 0) {
            lod_task_pause(true);
        }
    }
    lod_reader *reader = lod_reader_create();
    lod_status status = reader == NULL ? LOD_UNAVAILABLE : LOD_OK;
    lod_root live;
    for (size_t cursor = 0, count = 0;
         status == LOD_OK &&
         (status = lod_scene_next_root(scene, &cursor, reader, &live)) == LOD_OK;
         count++) {
        const lod_root *root = lod_map_get(listed, live.path);
        bool stays =
            root != NULL && root->has_id == live.has_id && (!live.has_id || root->id == live.id);
        if (!stays && !lod_array_push(&out->remove, lod_key_of_path(live.path))) {
            status = LOD_UNAVAILABLE;
        }
        if (count % PAUSE_EVERY == 0) {
            lod_task_pause(true);
        }
    }
    lod_reader_destroy(reader);
    return status == LOD_NOT_FOUND;
}

static bool list_heuristics(lod_difference *out, const lod_scene *scene, const lod_edit *document,
                            lod_map *listed)
{
    for (size_t at = 0; at < document->heuristic_count; at++) {
        if (!lod_map_put(listed, document->heuristics[at].name, document) ||
            !lod_array_push(&out->heuristics, document->heuristics[at])) {
            return false;
        }
    }
    size_t cursor = 0;
    for (lod_named_heuristic live; lod_scene_next_heuristic(scene, &cursor, &live);) {
        live.heuristic = NULL;
        if (lod_map_get(listed, live.name) == NULL && !lod_array_push(&out->heuristics, live)) {
            return false;
        }
    }
    return true;
}

static bool list_assets(lod_difference *out, const lod_scene *scene, const lod_edit *document,
                        lod_map *listed)
{
    for (size_t at = 0; at < document->asset_count; at++) {
        if (!lod_map_put(listed, document->assets[at].name, document) ||
            !lod_array_push(&out->assets, document->assets[at])) {
            return false;
        }
    }
    lod_reader *reader = lod_reader_create();
    lod_status status = reader == NULL ? LOD_UNAVAILABLE : LOD_OK;
    lod_root live;
    for (size_t cursor = 0; status == LOD_OK && (status = lod_scene_next_asset(
                                                     scene, &cursor, reader, &live)) == LOD_OK;) {
        if (lod_map_get(listed, live.asset) == NULL &&
            !lod_array_push(&out->assets, ((lod_named_asset){live.asset, NULL}))) {
            status = LOD_UNAVAILABLE;
        }
    }
    lod_reader_destroy(reader);
    return status == LOD_NOT_FOUND;
}

static bool list_overrides(lod_difference *out, const lod_scene *scene, const lod_edit *document,
                           lod_map *listed)
{
    for (size_t at = 0; at < document->override_count; at++) {
        if (!lod_map_put(listed, document->overrides[at].path, document) ||
            !lod_array_push(&out->overrides, document->overrides[at])) {
            return false;
        }
    }
    size_t cursor = 0;
    for (lod_override live; lod_scene_next_override(scene, &cursor, &live);) {
        live.remove = true;
        if (lod_map_get(listed, live.path) == NULL && !lod_array_push(&out->overrides, live)) {
            return false;
        }
    }
    return true;
}

bool lod_difference_find(lod_difference *difference, const lod_scene *scene,
                         const lod_edit *document)
{
    static const lod_text no_meta;
    lod_map roots = {0};
    lod_map heuristics = {0};
    lod_map assets = {0};
    lod_map overrides = {0};
    bool is_whole = list_removals(difference, scene, document, &roots) &&
                    list_heuristics(difference, scene, document, &heuristics) &&
                    list_assets(difference, scene, document, &assets) &&
                    list_overrides(difference, scene, document, &overrides);
    lod_map_free(&roots);
    lod_map_free(&heuristics);
    lod_map_free(&assets);
    lod_map_free(&overrides);
    difference->edit = (lod_edit){
        .remove = difference->remove.at,
        .remove_count = difference->remove.count,
        .heuristics = difference->heuristics.at,
        .heuristic_count = difference->heuristics.count,
        .assets = difference->assets.at,
        .asset_count = difference->assets.count,
        .roots = document->roots,
        .root_count = document->root_count,
        .overrides = difference->overrides.at,
        .override_count = difference->overrides.count,
        .meta = document->meta == NULL ? &no_meta : document->meta,
    };
    return is_whole;
}

void lod_difference_free(lod_difference *difference)
{
    lod_array_free(&difference->remove);
    lod_array_free(&difference->heuristics);
    lod_array_free(&difference->assets);
    lod_array_free(&difference->overrides);
}
