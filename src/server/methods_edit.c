/* The methods that change scenes. Each is checked, then logged if the scene is kept on disk, and
 * then applied. Between the last two the scene is locked, and only its editors wait. */
#include "server/methods.h"

#include "server/registry.h"
#include "server/state.h"
#include "wire/scene.h"

/* What a client gets when it asks for `keep`: a daemon without a store has only memory. */
static wire_keep granted(const lod_server *server, wire_keep keep)
{
    return keep == WIRE_KEEP_DISK && !lod_store_is_durable(server->store) ? WIRE_KEEP_MEMORY : keep;
}

static wire_keep granted_to_new(const lod_server *server, wire_keep keep)
{
    return granted(server, keep == WIRE_KEEP_UNSAID ? WIRE_KEEP_DISK : keep);
}

/* Finds the scene to edit, which is NULL if there is none. May put the call off. */
static lod_status find_editable(lod_call *call, lod_text name, lod_entry **entry, lod_error *error)
{
    *entry = lod_registry_find(call->server, name);
    if (*entry != NULL && (*entry)->is_file) {
        return lod_fail(error, LOD_CONFLICT,
                        "scene \"%s\" comes from a file: change the file and reload, or publish "
                        "under another name",
                        lod_quote(name).text);
    }
    if (*entry != NULL && (*entry)->is_locked) {
        lod_registry_wait(*entry, call->caller.connection);
        call->put_off = LOD_STALLED;
    }
    return LOD_OK;
}

/* The same, for a scene that must be there. */
static lod_status get_editable(lod_call *call, lod_text name, lod_entry **entry, lod_error *error)
{
    lod_status status = find_editable(call, name, entry, error);
    return status == LOD_OK && *entry == NULL ? lod_registry_get(call->server, name, entry, error)
                                              : status;
}

static void set_keep(lod_entry *entry, wire_keep keep, lod_connection *creator)
{
    entry->keep = keep;
    lod_unlink(&entry->in_creator);
    if (keep == WIRE_KEEP_CONNECTION) {
        lod_list_append(&creator->scenes, &entry->in_creator);
    }
}

static void apply(const lod_commit *commit)
{
    lod_entry *entry = commit->entry;
    if (commit->caller.method == WIRE_SCENE_DROP) {
        lod_registry_drop(entry);
        lod_reply_nil(&commit->caller);
        return;
    }
    if (commit->keep != WIRE_KEEP_UNSAID) {
        set_keep(entry, commit->keep, commit->caller.connection);
    }
    if (commit->from != NULL) {
        lod_registry_replace(entry, commit->from, commit->revision);
    } else {
        lod_registry_commit(entry, commit->plan, commit->revision);
    }
    wire_buffer *out = lod_reply_begin(&commit->caller);
    wire_pack_map(out, 2);
    wire_put_uint(out, "revision", entry->revision);
    wire_put_uint(out, "roots", lod_scene_root_count(entry->scene));
    lod_registry_unlock(entry);
}

static void abandon(const lod_commit *commit)
{
    if (commit->plan != NULL) {
        lod_registry_discard(commit->entry, commit->plan);
    }
    if (commit->from != NULL) {
        lod_registry_unlock(commit->from);
    }
    lod_registry_unlock(commit->entry);
}

static void on_logged(void *context, const lod_error *failure)
{
    uint64_t start = uv_hrtime();
    lod_connection *connection = context;
    lod_commit commit = connection->commit;
    connection->commit = (lod_commit){0};
    if (failure == NULL) {
        apply(&commit);
    } else {
        abandon(&commit);
        lod_reply_status(&commit.caller, failure->status, failure);
    }
    lod_turn_wake(connection);
    lod_turn_charge(connection->server, connection, start);
}

static lod_status start_logging(const lod_call *call, const lod_commit *commit, lod_error *error)
{
    lod_store *store = call->server->store;
    const lod_entry *entry = commit->entry;
    lod_store_reply reply = {on_logged, call->caller.connection};
    if (commit->caller.method == WIRE_SCENE_DROP) {
        return lod_store_drop(store, entry->name, reply, error);
    }
    if (commit->from == NULL) {
        return lod_store_edit(store, entry->name, entry->scene, &call->request.edit,
                              commit->revision, reply, error);
    }
    wire_keep keep = commit->keep == WIRE_KEEP_UNSAID ? entry->keep : commit->keep;
    const lod_scene *scene = keep == WIRE_KEEP_DISK ? commit->from->scene : NULL;
    return lod_store_replace(store, entry->name, commit->from->name, scene, commit->revision, reply,
                             error);
}

static lod_status carry_out(const lod_call *call, const lod_commit *commit, bool touches_disk,
                            lod_error *error)
{
    if (!touches_disk) {
        apply(commit);
        return LOD_OK;
    }
    if (start_logging(call, commit, error) != LOD_OK) {
        abandon(commit);
        return error->status;
    }
    commit->entry->is_locked = true;
    if (commit->from != NULL) {
        commit->from->is_locked = true;
    }
    call->caller.connection->commit = *commit;
    return LOD_OK;
}

static lod_status create(lod_server *server, lod_text name, lod_entry **entry, lod_error *error)
{
    size_t limit = server->settings.limits.scenes;
    if (server->scenes.pairs.count >= limit) {
        lod_quota_refuse(server, LOD_COUNTER_LIMIT_SCENES, "the daemon", limit, "scenes", error);
        return LOD_LIMIT;
    }
    return lod_registry_add(server, name, NULL, entry, error);
}

lod_status lod_method_register(lod_call *call, lod_error *error)
{
    const wire_request *request = &call->request;
    lod_commit commit = {call->caller};
    lod_status status = find_editable(call, request->scene, &commit.entry, error);
    if (status != LOD_OK || call->put_off != LOD_WENT_ON) {
        return status;
    }
    if (commit.entry == NULL) {
        commit.keep = granted_to_new(call->server, request->keep);
        status = create(call->server, request->scene, &commit.entry, error);
    } else if (request->keep != WIRE_KEEP_UNSAID &&
               granted(call->server, request->keep) != commit.entry->keep) {
        lod_fail(error, LOD_CONFLICT, "scene \"%s\" exists already, with keep: %s",
                 lod_quote(request->scene).text, wire_keep_name(commit.entry->keep));
        status = lod_error_within(error, "keep");
    }
    if (status != LOD_OK) {
        return status;
    }
    if (lod_registry_prepare(commit.entry, &request->edit, &commit.plan, error) != LOD_OK) {
        lod_registry_unlock(commit.entry);
        return error->status;
    }
    commit.revision = lod_registry_revision_for(commit.entry, commit.plan);
    wire_keep keep = commit.keep == WIRE_KEEP_UNSAID ? commit.entry->keep : commit.keep;
    return carry_out(call, &commit, keep == WIRE_KEEP_DISK, error);
}

static lod_status find_both(lod_call *call, lod_commit *commit, lod_error *error)
{
    const wire_request *request = &call->request;
    if (lod_token_check_scene(lod_call_token(call), request->from, error) != LOD_OK) {
        return error->status;
    }
    if (lod_text_equal(request->scene, request->from)) {
        lod_fail(error, LOD_BAD_REQUEST, "a scene cannot replace itself");
        return lod_error_within(error, "from");
    }
    if (get_editable(call, request->from, &commit->from, error) != LOD_OK) {
        return lod_error_within(error, "from");
    }
    return call->put_off == LOD_WENT_ON ? find_editable(call, request->scene, &commit->entry, error)
                                        : LOD_OK;
}

lod_status lod_method_replace(lod_call *call, lod_error *error)
{
    lod_server *server = call->server;
    lod_commit commit = {call->caller, .keep = granted(server, call->request.keep)};
    lod_status status = find_both(call, &commit, error);
    if (status != LOD_OK || call->put_off != LOD_WENT_ON) {
        return status;
    }
    if (commit.entry == NULL) {
        if (lod_registry_add(server, call->request.scene, NULL, &commit.entry, error) != LOD_OK) {
            return error->status;
        }
        commit.entry->keep = granted_to_new(server, commit.keep);
    }
    commit.revision = lod_store_next_revision(server->store);
    bool touches_disk = commit.keep == WIRE_KEEP_DISK || commit.entry->keep == WIRE_KEEP_DISK ||
                        commit.from->keep == WIRE_KEEP_DISK;
    return carry_out(call, &commit, touches_disk, error);
}

lod_status lod_method_drop(lod_call *call, lod_error *error)
{
    lod_commit commit = {call->caller};
    lod_status status = get_editable(call, call->request.scene, &commit.entry, error);
    if (status != LOD_OK || call->put_off != LOD_WENT_ON) {
        return status;
    }
    return carry_out(call, &commit, commit.entry->keep == WIRE_KEEP_DISK, error);
}

typedef struct move_notes {
    const lod_key *asked;
    lod_key *missing;
    size_t missing_count;
    bool has_moved;
    lod_listener followers;
} move_notes;

static void on_moved(void *context, lod_key key)
{
    move_notes *notes = context;
    notes->has_moved = true;
    if (notes->followers.changed != NULL) {
        notes->followers.changed(notes->followers.context, key);
    }
}

static void on_missing(void *context, size_t at)
{
    move_notes *notes = context;
    notes->missing[notes->missing_count++] = notes->asked[at];
}

static lod_status move_roots(lod_entry *entry, const lod_move *move, move_notes *notes,
                             lod_error *error)
{
    lod_store *store = entry->server->store;
    lod_report report = {.is_move = true};
    notes->followers = lod_report_listener(&report, &entry->followers);
    lod_listener listener = {notes, .changed = on_moved, .missing = on_missing};
    uint64_t revision = lod_store_next_revision(store);
    lod_status status =
        lod_store_move(store, entry->name, entry->scene, move, revision, &listener, error);
    if (notes->has_moved) {
        entry->server->counters[LOD_COUNTER_MOVES]++;
        lod_registry_changed(entry, revision, &report);
    }
    return status;
}

lod_status lod_method_move(lod_call *call, lod_error *error)
{
    const lod_move *move = &call->request.move;
    lod_entry *entry;
    lod_status status = get_editable(call, call->request.scene, &entry, error);
    if (status != LOD_OK || call->put_off != LOD_WENT_ON) {
        return status;
    }
    move_notes notes = {move->roots, malloc((move->count + 1) * sizeof *notes.missing)};
    if (notes.missing == NULL) {
        return lod_fail_memory(error);
    }
    status = move_roots(entry, move, &notes, error);
    if (status == LOD_OK) {
        wire_buffer *out = lod_reply_begin(&call->caller);
        wire_pack_map(out, 2);
        wire_put_uint(out, "revision", entry->revision);
        wire_pack_string(out, "missing");
        wire_pack_keys(out, notes.missing, notes.missing_count);
    }
    free(notes.missing);
    return status;
}
