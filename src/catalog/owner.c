#include "catalog/owner.h"

#include "catalog/pipeline.h"

#include <string.h>

enum {
    MOST_SWEPT = 1024, /* owners in one edit */
};

typedef struct lod_sweep {
    lod_edit edit;
    uint64_t numbers[MOST_SWEPT];
} lod_sweep;

static lod_text key_of(const uint64_t *number)
{
    return (lod_text){(const char *)number, sizeof *number};
}

/* Where it is, or would be. */
static size_t place_of(const uint64_t *numbers, size_t count, uint64_t number)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (numbers[middle] < number) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

static bool is_among(const uint64_t *numbers, size_t count, uint64_t number)
{
    size_t at = place_of(numbers, count, number);
    return at < count && numbers[at] == number;
}

static bool has_left(const lod_catalog *catalog, uint64_t number)
{
    uint64_t daemon = number >> LOD_OWNER_COUNT_BITS;
    return daemon == catalog->daemon
               ? lod_map_get(&catalog->owners, key_of(&number)) == NULL
               : !is_among(catalog->daemons.at, catalog->daemons.count, daemon);
}

void lod_owner_init(lod_owner *owner, lod_catalog *catalog)
{
    uint64_t number = catalog->daemon << LOD_OWNER_COUNT_BITS | ++catalog->last_owner;
    *owner = (lod_owner){number, .catalog = catalog};
    lod_list_init(&owner->scenes);
}

void lod_owner_leave(lod_owner *owner)
{
    lod_catalog *catalog = owner->catalog;
    lod_catalog_entry *entry;
    while ((entry = LOD_POP(&owner->scenes, lod_catalog_entry, in_owner)) != NULL) {
        lod_pipeline_enqueue_own(entry, &entry->expiry, LOD_DROP);
    }
    if (!owner->is_listed) {
        return;
    }
    owner->is_listed = false;
    lod_map_remove(&catalog->owners, key_of(&owner->number));
    for (size_t at = 0; at < catalog->entries.pairs.count; at++) {
        entry = catalog->entries.pairs.at[at].value;
        const lod_hosted_scene *scene = entry->scene;
        if (scene != NULL && is_among(scene->owners.at, scene->owners.count, owner->number)) {
            lod_pipeline_enqueue_own(entry, &entry->sweep, LOD_EDIT);
        }
    }
}

bool lod_owners_add(lod_owner_numbers *numbers, uint64_t number)
{
    if (is_among(numbers->at, numbers->count, number)) {
        return true;
    }
    if (!lod_array_reserve(numbers, 1)) {
        return false;
    }
    size_t at = place_of(numbers->at, numbers->count, number);
    memmove(numbers->at + at + 1, numbers->at + at, (numbers->count++ - at) * sizeof number);
    numbers->at[at] = number;
    return true;
}

void lod_owners_remove(lod_owner_numbers *numbers, const lod_edit *edit)
{
    if (edit->remove_owner_count == 0) {
        return;
    }
    size_t kept = 0;
    for (size_t at = 0; at < numbers->count; at++) {
        numbers->at[kept] = numbers->at[at];
        kept += !is_among(edit->remove_owners, edit->remove_owner_count, numbers->at[at]);
    }
    numbers->count = kept;
}

lod_status lod_owners_prepare(lod_operation *operation, lod_error *error)
{
    lod_owner *owner = operation->owner; /* NULL if the edit comes from the log */
    lod_hosted_scene *scene = operation->work.scene;
    if (owner != NULL && !owner->is_listed &&
        !(owner->is_listed = lod_map_put(&owner->catalog->owners, key_of(&owner->number), owner))) {
        return lod_fail_memory(error);
    }
    lod_payer previous =
        lod_payer_set((lod_payer){scene->memory, owner != NULL ? LOD_GROWTH : LOD_ESSENTIAL});
    lod_status status = lod_owners_add(&scene->owners, operation->edit->owner)
                            ? LOD_OK
                            : lod_payer_explain(lod_fail_memory(error), error);
    lod_payer_set(previous);
    return status;
}

void lod_owners_update(const lod_operation *operation)
{
    lod_catalog_entry *entry = operation->places[0].entry;
    const lod_edit *edit = operation->edit;
    if (edit != NULL) {
        lod_owners_remove(&entry->scene->owners, edit);
    }
    if (operation->kind == LOD_REPLACE_SCENE ||
        (edit != NULL && edit->owner != 0 && has_left(entry->catalog, edit->owner))) {
        lod_sweep_enqueue(entry);
    }
}

void lod_owners_evict(lod_catalog *catalog)
{
    for (size_t at = 0; at < catalog->owners.pairs.count; at++) {
        lod_owner *owner = catalog->owners.pairs.at[at].value;
        owner->is_evicted = true;
        if (owner->wake != NULL) {
            lod_sched_post(catalog->sched, owner->wake, LOD_NORMAL);
        }
    }
}

/* Gives the first few of them, in order, and returns how many. */
static size_t find_leavers(const lod_catalog_entry *entry, uint64_t *found, size_t most)
{
    const lod_hosted_scene *scene = entry->scene;
    size_t count = 0;
    for (size_t at = 0; scene != NULL && at < scene->owners.count && count < most; at++) {
        found[count] = scene->owners.at[at];
        count += has_left(entry->catalog, found[count]);
    }
    return count;
}

void lod_sweep_enqueue(lod_catalog_entry *entry)
{
    uint64_t first;
    if (find_leavers(entry, &first, 1) > 0) {
        lod_pipeline_enqueue_own(entry, &entry->sweep, LOD_EDIT);
    }
}

bool lod_sweep_prepare(lod_operation *sweep)
{
    lod_sweep *made = sweep->work.sweep = lod_malloc(sizeof *made);
    if (made == NULL) {
        return false;
    }
    size_t count = find_leavers(sweep->places[0].entry, made->numbers, MOST_SWEPT);
    made->edit = (lod_edit){.remove_owners = made->numbers, .remove_owner_count = count};
    sweep->edit = &made->edit;
    sweep->priority = LOD_ESSENTIAL;
    return true;
}
