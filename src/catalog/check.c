#include "catalog/check.h"

#include "catalog/owner.h"

#include <inttypes.h>

lod_status lod_fail_no_scene(lod_text name, lod_error *error)
{
    return lod_fail(error, LOD_NOT_FOUND, "no scene named \"%s\"", lod_quote(name).text);
}

static lod_status check_origin(lod_origin origin, const lod_catalog_entry *entry, lod_error *error)
{
    if (entry->scene != NULL && entry->is_file && origin == LOD_FROM_CLIENT) {
        return lod_fail(error, LOD_CONFLICT,
                        "scene \"%s\" comes from a file: change the file and reload, or publish "
                        "under another name",
                        lod_quote(entry->name).text);
    }
    if (entry->scene != NULL && !entry->is_file && origin == LOD_FROM_FILE) {
        return lod_fail(error, LOD_CONFLICT,
                        "a client has registered a scene named \"%s\": drop that one, or give the "
                        "file another name",
                        lod_quote(entry->name).text);
    }
    return LOD_OK;
}

/* What the scene's `keep` will be. A daemon without a store has only memory. */
static wire_keep keep_after(const lod_operation *operation, const lod_catalog_entry *entry)
{
    wire_keep keep = operation->keep != WIRE_KEEP_UNSAID ? operation->keep
                     : entry->scene != NULL              ? entry->keep
                                                         : WIRE_KEEP_DISK;
    bool may_store = lod_store_is_durable(entry->catalog->store);
    return keep == WIRE_KEEP_DISK && !may_store ? WIRE_KEEP_MEMORY : keep;
}

static lod_status check_revision(const uint64_t *expected, const lod_catalog_entry *entry,
                                 lod_error *error)
{
    if (expected == NULL || *expected == (entry->scene != NULL ? entry->revision : 0)) {
        return LOD_OK;
    }
    if (entry->scene == NULL) {
        lod_fail(error, LOD_CONFLICT, "there is no scene named \"%s\"",
                 lod_quote(entry->name).text);
    } else {
        lod_fail(error, LOD_CONFLICT, "the scene is at revision %" PRIu64 ", not %" PRIu64,
                 entry->revision, *expected);
    }
    return lod_error_within(error, "if_revision");
}

static lod_status check_sweep(lod_operation *sweep, lod_error *error)
{
    if (!lod_sweep_prepare(sweep)) {
        return lod_fail_memory(error);
    }
    if (sweep->edit->remove_owner_count == 0) {
        sweep->work.scene = NULL;
    }
    return LOD_OK;
}

static lod_status check_edit(lod_operation *operation, lod_catalog_entry *entry, lod_error *error)
{
    lod_catalog *catalog = entry->catalog;
    lod_operation_work *work = &operation->work;
    if (check_revision(operation->edit->if_revision, entry, error) != LOD_OK) {
        return error->status;
    }
    if (entry->scene == NULL) {
        if (lod_hosted_create(catalog->sched, catalog->quota, operation->tenant, &work->config,
                              &work->scene, error) != LOD_OK) {
            return error->status;
        }
        work->scene->serial = ++catalog->last_serial;
    } else if (operation->keep != entry->keep) {
        lod_fail(error, LOD_CONFLICT, "scene \"%s\" exists already, with keep: %s",
                 lod_quote(entry->name).text, wire_keep_name(entry->keep));
        return lod_error_within(error, "keep");
    } else if (operation->tenant != NULL) {
        lod_hosted_adopt(entry->scene, operation->tenant);
    }
    return operation->edit->owner != 0 ? lod_owners_prepare(operation, error) : LOD_OK;
}

static lod_status check_source(lod_operation *operation, lod_error *error)
{
    const lod_catalog_entry *from = operation->places[1].entry;
    operation->work.scene = from->scene;
    if (from->scene == NULL ? lod_fail_no_scene(from->name, error)
                            : check_origin(operation->origin, from, error)) {
        return lod_error_within(error, "from");
    }
    return LOD_OK;
}

lod_status lod_operation_check(lod_operation *operation, lod_error *error)
{
    lod_catalog_entry *entry = operation->places[0].entry;
    lod_operation_work *work = &operation->work;
    work->scene = entry->scene;
    work->config = operation->config != NULL ? *operation->config : entry->catalog->config;
    operation->keep = keep_after(operation, entry);
    if ((operation->kind == LOD_REPLACE_SCENE && check_source(operation, error) != LOD_OK) ||
        check_origin(operation->origin, entry, error) != LOD_OK) {
        return error->status;
    }
    if (operation == &entry->sweep) {
        return check_sweep(operation, error);
    }
    if (operation->kind == LOD_EDIT || operation->kind == LOD_REWRITE) {
        return check_edit(operation, entry, error);
    }
    if (operation->origin != LOD_FROM_CATALOG) {
        return work->scene == NULL ? lod_fail_no_scene(entry->name, error) : LOD_OK;
    }
    /* The catalog's own were queued for a state that may have passed. */
    bool has_expired = entry->keep == WIRE_KEEP_CONNECTION && !lod_is_linked(&entry->in_owner);
    if ((operation->kind == LOD_DROP && !has_expired) ||
        (operation->kind == LOD_SAVE && (entry->keep != WIRE_KEEP_DISK || entry->is_saving))) {
        work->scene = NULL;
    }
    return LOD_OK;
}
