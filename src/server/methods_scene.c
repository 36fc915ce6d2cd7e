/* The methods that ask about scenes, but for scene.get. */
#include "server/methods.h"

#include "server/registry.h"
#include "server/state.h"
#include "server/viewer.h"

static lod_follow *find_follow(const lod_connection *connection, const lod_entry *entry)
{
    LOD_EACH (follow, &connection->follows, lod_follow, in_connection) {
        if (follow->entry == entry) {
            return follow;
        }
    }
    return NULL;
}

static lod_status start_following(lod_connection *connection, lod_entry *entry, bool moves,
                                  lod_error *error)
{
    lod_follow *follow = find_follow(connection, entry);
    if (follow == NULL) {
        follow = malloc(sizeof *follow);
        if (follow == NULL) {
            return lod_fail_memory(error);
        }
        *follow = (lod_follow){{.outbox = &connection->outbox}, entry};
        lod_feed_init(&follow->follower.feed, &connection->outbox, 0, 0);
        lod_list_append(&entry->followers, &follow->follower.in_scene);
        lod_list_append(&connection->follows, &follow->in_connection);
        connection->server->counters[LOD_COUNTER_FOLLOWERS]++;
    }
    follow->follower.moves = moves;
    return LOD_OK;
}

lod_status lod_method_follow(lod_call *call, lod_error *error)
{
    lod_connection *connection = call->caller.connection;
    const wire_request *request = &call->request;
    lod_entry *entry;
    if (lod_registry_get(call->server, request->scene, &entry, error) != LOD_OK) {
        return error->status;
    }
    lod_follow *follow = find_follow(connection, entry);
    if (!request->follow.stop) {
        if (start_following(connection, entry, request->follow.moves, error) != LOD_OK) {
            return error->status;
        }
    } else if (follow != NULL) {
        lod_follow_end(follow);
    }
    /* Too small to take back: the draft is for its place before `edited`. */
    wire_buffer *out = lod_draft_begin(&call->caller).out;
    wire_pack_map(out, 1);
    wire_put_uint(out, "revision", entry->revision);
    return LOD_OK;
}

/* Lists the names of its oldest views, up to `names_size` bytes, and half as much of domains. */
static void pack_listing(wire_buffer *out, const lod_entry *entry, size_t names_size)
{
    wire_pack_map(out, 7);
    wire_put_domains(out, entry->scene, names_size / 2);
    wire_put_text(out, "scene", entry->name);
    wire_put_uint(out, "roots", lod_scene_root_count(entry->scene));
    wire_put_uint(out, "revision", entry->revision);
    wire_put_string(out, "keep", entry->is_file ? "file" : wire_keep_name(entry->keep));

    size_t views = 0;
    size_t names = 0;
    wire_pack_string(out, "names");
    size_t begun = wire_begin_list(out);
    size_t names_end = out->count + names_size;
    LOD_EACH (viewer, &entry->viewers, lod_viewer, in_scene) {
        views += viewer->owner != NULL;
        if (viewer->name_size > 0 && out->count + viewer->name_size <= names_end) {
            wire_pack_text(out, (lod_text){viewer->name, viewer->name_size});
            names++;
        }
    }
    wire_pack_end(out, begun, names);
    wire_put_uint(out, "views", views);
}

static int compare_names(const void *left, const void *right)
{
    lod_text a = ((const lod_pair *)left)->key;
    lod_text b = ((const lod_pair *)right)->key;
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

lod_status lod_method_list(lod_call *call, lod_error *error)
{
    const lod_map *scenes = &call->server->scenes;
    lod_pair *shown = malloc((scenes->pairs.count + 1) * sizeof *shown);
    if (shown == NULL) {
        return lod_fail_memory(error);
    }
    size_t count = 0;
    for (size_t at = 0; at < scenes->pairs.count; at++) {
        const lod_entry *entry = scenes->pairs.at[at].value;
        if (entry->revision != 0 && lod_token_covers(lod_call_token(call), entry->name)) {
            shown[count++] = scenes->pairs.at[at];
        }
    }
    qsort(shown, count, sizeof *shown, compare_names);

    lod_draft draft = lod_draft_begin(&call->caller);
    wire_pack_list(draft.out, count);
    for (size_t at = 0; at < count; at++) {
        /* Whatever views others open, their names leave room for the scenes. */
        pack_listing(draft.out, shown[at].value, draft.max_size / 2 / count);
    }
    free(shown);
    return lod_draft_end(&draft, LOD_OK, "use a token with fewer scenes", error);
}

static lod_status reply_evaluation(const lod_call *call, const lod_changes *changes,
                                   lod_error *error)
{
    static const char advice[] = "use sparse";
    lod_draft draft = lod_draft_begin(&call->caller);
    /* What is sure to be too large is refused before it takes any memory. */
    size_t least_size = 2 * changes->count;
    for (size_t at = 0; at < changes->count; at++) {
        least_size += changes->list[at].key.path == NULL ? 0 : changes->list[at].key.path_size;
    }
    if (least_size > draft.max_size || changes->count > WIRE_MAX_VALUES / 2 - 16) {
        lod_fail(error, LOD_LIMIT, "%zu selections would not fit a message; %s", changes->count,
                 advice);
        return lod_draft_end(&draft, LOD_LIMIT, advice, error);
    }
    wire_pack_evaluation(draft.out, changes, call->request.options.view.has_budget);
    return lod_draft_end(&draft, LOD_OK, advice, error);
}

lod_status lod_method_evaluate(lod_call *call, lod_error *error)
{
    lod_server *server = call->server;
    const wire_request *request = &call->request;
    lod_entry *entry;
    lod_view *view;
    if (lod_registry_get(server, request->scene, &entry, error) != LOD_OK ||
        lod_view_open(entry->scene, &request->options.view, LOD_EVALUATOR_FAST, &view, error) !=
            LOD_OK) {
        return error->status;
    }
    lod_changes changes;
    lod_status status =
        lod_view_step(view, &request->camera, lod_batch_stepper(&server->batch), &changes, error);
    if (status == LOD_OK) {
        status = reply_evaluation(call, &changes, error);
    }
    lod_view_close(view);
    return status;
}
