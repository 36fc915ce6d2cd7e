/* The changes that a store takes: edits, replacements, drops and moves. */
#include "store/schedule.h"

static lod_status fail_closing(lod_error *error)
{
    return lod_fail(error, LOD_UNAVAILABLE, "the daemon is stopping");
}

/* It is found by name, and outlasts its request, only if that request puts it in the catalogue. */
static store_scene *add_scene(lod_store *store, lod_text name, const lod_scene *scene)
{
    store_scene *added = store_shelf_add(&store->shelf, name);
    if (added != NULL) {
        store_journal_init(&added->journal, scene, ++store->last_log, store->reader);
    }
    return added;
}

lod_status lod_store_edit(lod_store *store, lod_text name, const lod_scene *scene,
                          const lod_edit *edit, uint64_t revision, lod_store_reply reply,
                          lod_error *error)
{
    if (store->is_closing) {
        return fail_closing(error);
    }
    store_scene *stored = store_shelf_find(&store->shelf, name);
    if (stored == NULL) {
        stored = add_scene(store, name, scene);
    }
    if (stored == NULL) {
        return lod_fail_memory(error);
    }
    if (!store_journal_add_edit(&stored->journal, edit)) {
        if (!stored->is_listed) {
            store_shelf_remove(&store->shelf, stored);
        }
        return lod_fail_memory(error);
    }
    stored->request = (store_request){.reply = reply, .revision = revision};
    store_schedule_wake(store, stored);
    return LOD_OK;
}

lod_status lod_store_replace(lod_store *store, lod_text name, lod_text from, const lod_scene *scene,
                             uint64_t revision, lod_store_reply reply, lod_error *error)
{
    if (store->is_closing) {
        return fail_closing(error);
    }
    store_scene *source = store_shelf_find(&store->shelf, from);
    store_request request = {.reply = reply, .revision = revision};
    if (!lod_text_equal(name, from)) {
        request.replaced[0] = store_shelf_find(&store->shelf, name);
    }
    store_scene *result;
    if (source != NULL && scene != NULL) {
        request.new_name = store_copy_name(name);
        request.new_name_size = name.size;
        result = request.new_name == NULL ? NULL : source;
    } else {
        request.replaced[1] = source;
        result = add_scene(store, name, scene);
    }
    if (result == NULL) {
        return lod_fail_memory(error);
    }
    if (source == NULL && scene != NULL) {
        store_journal_start_copy(&result->journal);
    }
    result->request = request;
    store_schedule_wake(store, result);
    return LOD_OK;
}

lod_status lod_store_drop(lod_store *store, lod_text name, lod_store_reply reply, lod_error *error)
{
    return lod_store_replace(store, name, name, NULL, 0, reply, error);
}

/* Listens to a move, and passes on what it hears. */
typedef struct relay {
    store_journal *journal;
    uint64_t revision;
    lod_listener next;
} relay;

static void on_changed(void *context, lod_key key)
{
    const relay *to = context;
    store_moved_add(&to->journal->moved, key);
    to->journal->revision = to->revision;
    if (to->next.changed != NULL) {
        to->next.changed(to->next.context, key);
    }
}

static void on_missing(void *context, size_t at)
{
    const relay *to = context;
    if (to->next.missing != NULL) {
        to->next.missing(to->next.context, at);
    }
}

lod_status lod_store_move(lod_store *store, lod_text name, lod_scene *scene, const lod_move *move,
                          uint64_t revision, const lod_listener *listener, lod_error *error)
{
    store_scene *stored = store_shelf_find(&store->shelf, name);
    if (stored == NULL) {
        return lod_scene_move(scene, move, listener, error);
    }
    if (store->is_closing) {
        return fail_closing(error);
    }
    const store_moved *moved = &stored->journal.moved;
    size_t were_waiting = moved->waiting.count;
    relay to = {&stored->journal, revision, listener == NULL ? (lod_listener){0} : *listener};
    lod_listener relaying = {.context = &to, .changed = on_changed, .missing = on_missing};
    if (lod_scene_move(scene, move, &relaying, error) != LOD_OK) {
        return error->status;
    }
    store_schedule_moved(store, stored, moved->waiting.count - were_waiting);
    return LOD_OK;
}
