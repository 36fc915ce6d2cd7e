#include "catalog/loader.h"

#include "catalog/owner.h"

#include <string.h>

static bool note_outdated(lod_loader *loader, const lod_row_change *change)
{
    for (size_t at = 0; at < change->outdated_count; at++) {
        lod_text key = change->outdated[at];
        lod_task_pause(false);
        if (key.size == 0 || lod_map_get(&loader->outdated, key) != NULL) {
            continue;
        }
        char *copy = lod_malloc(key.size);
        if (copy == NULL ||
            !lod_map_put(&loader->outdated, (lod_text){memcpy(copy, key.data, key.size), key.size},
                         copy)) {
            lod_free(copy);
            return false;
        }
    }
    return true;
}

static void pass_over_outdated(const lod_loader *loader, lod_edit *edit)
{
    lod_root *roots = (lod_root *)edit->roots; /* they are in the row's arena */
    size_t kept = 0;
    for (size_t at = 0; at < edit->root_count; at++) {
        lod_key_room room;
        if (!lod_map_get(&loader->outdated, lod_key_text(lod_key_of_root(&roots[at]), &room))) {
            roots[kept++] = roots[at];
        }
    }
    edit->root_count = kept;
}

static lod_status apply(lod_loader *loader, const lod_row_change *change, bool is_snapshot,
                        lod_error *error)
{
    lod_hosted_scene *hosted = loader->scene;
    if (change->move != NULL) {
        lod_status status = lod_scene_move(hosted->scene, change->move, NULL, error);
        return status == LOD_BAD_REQUEST ? LOD_OK : status; /* as on every daemon */
    }
    if (change->edit == NULL) {
        return note_outdated(loader, change) ? LOD_OK : lod_fail_memory(error);
    }
    if (change->edit->owner != 0 && !lod_owners_add(&hosted->owners, change->edit->owner)) {
        return lod_fail_memory(error);
    }
    if (is_snapshot) {
        pass_over_outdated(loader, change->edit);
    }
    lod_owners_remove(&hosted->owners, change->edit);
    return lod_scene_edit(hosted->scene, change->edit, error);
}

lod_status lod_loader_apply(lod_loader *loader, lod_text body, bool is_snapshot, lod_error *error)
{
    lod_error cause;
    lod_status status = lod_row_read(&loader->row, body, &cause);
    for (size_t at = 0; status == LOD_OK && at < loader->row.count; at++) {
        status = apply(loader, &loader->row.changes[at], is_snapshot, &cause);
        lod_task_pause(false);
    }
    if (status != LOD_OK) {
        *error = cause;
    }
    return status;
}

lod_status lod_loader_finish(lod_loader *loader, const lod_limits *limits, lod_error *error)
{
    lod_hosted_scene *hosted = loader->scene;
    lod_loader_close(loader);
    lod_scene_set_limits(hosted->scene, limits);
    hosted->root_count = lod_scene_root_count(hosted->scene);
    hosted->domains = lod_domains_create(hosted->scene);
    lod_blob_release(hosted->meta.packed);
    hosted->meta = lod_meta_create(lod_scene_meta(hosted->scene));
    return hosted->meta.packed != NULL ? LOD_OK : lod_fail_memory(error);
}

void lod_loader_close(lod_loader *loader)
{
    for (size_t at = 0; at < loader->outdated.pairs.count; at++) {
        lod_free(loader->outdated.pairs.at[at].value);
        lod_task_pause(false);
    }
    lod_map_free(&loader->outdated);
    lod_row_close(&loader->row);
}
