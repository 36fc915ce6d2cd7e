#include "session/update.h"

#include <sys/param.h>

enum {
    PAUSE_EVERY = 1024, /* changes */
    DETAILS_AT_ONCE = 64,
    MOVE_SIZE = 34, /* packed, with an id and a position */
};

static bool list_changes(wire_change_list *list, const lod_changes *changes)
{
    bool is_whole = lod_array_reserve(&list->entries, changes->count);
    for (size_t at = 0; is_whole && at < changes->count; at += PAUSE_EVERY) {
        if (at > 0) {
            lod_task_pause(true);
        }
        is_whole = wire_change_list_add(list, changes->list + at,
                                        MIN(changes->count - at, (size_t)PAUSE_EVERY));
    }
    return is_whole;
}

static bool list_details(wire_details *details, const lod_descriptions *list,
                         const lod_scene *scene)
{
    size_t count = wire_description_count(list);
    if (count == 0) {
        return true;
    }
    lod_reader *reader = lod_reader_create();
    bool is_whole = reader != NULL && lod_array_reserve(&details->entries, count) &&
                    lod_array_reserve(&details->bytes, count * MOVE_SIZE);
    for (size_t at = 0; is_whole && at < count; at++) {
        if (at % DETAILS_AT_ONCE == DETAILS_AT_ONCE - 1) {
            lod_task_pause(true);
        }
        is_whole = wire_details_add(details, list, at, scene, reader);
    }
    lod_reader_destroy(reader);
    return is_whole;
}

/* A usual step's is one block, since each allocation takes the accounts' lock twice. */
static lod_update *allocate(const lod_changes *changes)
{
    size_t count = changes != NULL && changes->count <= PAUSE_EVERY ? changes->count : 0;
    size_t keys_size = count > 0 ? wire_keys_size(changes->list, count) : 0;
    lod_update *update = lod_malloc(sizeof *update + count * sizeof(wire_change) + keys_size);
    if (update != NULL) {
        *update = (lod_update){changes != NULL, .references = 1};
    }
    if (update != NULL && count > 0) {
        update->uses_room = true;
        update->list.entries.at = update->room;
        update->list.entries.capacity = count;
        update->list.keys = (wire_buffer){(char *)(update->room + count), .capacity = keys_size};
    }
    return update;
}

lod_update *lod_update_create(const lod_changes *changes, const lod_scene *scene, bool has_budget)
{
    lod_update *update = allocate(changes);
    if (update == NULL || changes == NULL) {
        return update;
    }
    update->header = (wire_changes){.reset = changes->reset,
                                    .has_budget = has_budget,
                                    .has_cost = changes->has_cost,
                                    .bias = changes->bias,
                                    .cost = changes->cost,
                                    .budget_state = changes->budget_state,
                                    .over_budget = changes->over_budget};
    if (!list_changes(&update->list, changes) ||
        !list_details(&update->list.details, &changes->descriptions, scene)) {
        lod_update_release(update);
        return NULL;
    }
    return update;
}

lod_update *lod_update_retain(lod_update *update)
{
    update->references++;
    return update;
}

void lod_update_release(lod_update *update)
{
    if (update == NULL || --update->references > 0) {
        return;
    }
    if (update->cache != NULL) {
        *update->cache = NULL;
    }
    lod_blob_release(update->meta.packed);
    lod_blob_release(update->camera.packed);
    if (update->uses_room) {
        wire_details_free(&update->list.details);
    } else {
        wire_change_list_free(&update->list);
    }
    lod_free(update);
}

void lod_update_set_meta(lod_update *update, lod_meta meta)
{
    lod_blob_assign(&update->meta.packed, meta.packed);
    update->meta = meta;
}

void lod_update_set_camera(lod_update *update, lod_watched_camera camera)
{
    lod_blob_assign(&update->camera.packed, camera.packed);
    update->camera = camera;
}
