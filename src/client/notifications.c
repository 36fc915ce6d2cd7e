#include "client/notifications.h"

#include "wire/details.h"
#include "wire/reply.h"
#include "wire/scene.h"

#include <string.h>

typedef struct part {
    lod_update update;
    const wire_value *lods;
    bool more;
} part;

static lod_status read_roots(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    lod_update *update = out; /* an entry begins with its key */
    return wire_read_list(arena, value, wire_read_key, sizeof(lod_selected), &update->list,
                          &update->count, error);
}

static lod_status read_lods(const wire_value *lods, lod_selected *list, size_t count,
                            lod_error *error)
{
    if (lods->type != MSGPACK_OBJECT_ARRAY || lods->via.array.size != count) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected one selection for each root");
    }
    for (size_t i = 0; i < count; i++) {
        if (wire_read_selection(NULL, &lods->via.array.ptr[i], &list[i].selection, error) !=
            LOD_OK) {
            return lod_error_within(error, "[%zu]", i);
        }
    }
    return LOD_OK;
}

lod_status client_read_update(wire_arena *arena, const wire_value *value, lod_update *update,
                              bool *more, lod_error *error)
{
    enum {
        SEQ,
        COST,
        BIAS,
    };
    static const wire_field fields[] = {
        [SEQ] = WIRE_OPTIONAL("seq", wire_read_uint64, part, update.seq),
        [COST] = WIRE_OPTIONAL("cost", wire_read_uint64, part, update.cost),
        [BIAS] = WIRE_OPTIONAL("bias", wire_read_double, part, update.bias),
        WIRE_OPTIONAL("view", wire_read_uint32, part, update.view),
        WIRE_OPTIONAL("revision", wire_read_uint64, part, update.revision),
        WIRE_REQUIRED("roots", read_roots, part, update),
        WIRE_REQUIRED("lods", wire_read_value, part, lods),
        WIRE_OPTIONAL("reset", wire_read_bool, part, update.reset),
        WIRE_OPTIONAL("more", wire_read_bool, part, more),
        WIRE_OPTIONAL("over_budget", wire_read_bool, part, update.over_budget),
        WIRE_OPTIONAL("budget_state", wire_read_budget_state, part, update.budget_state),
        WIRE_OPTIONAL("meta", wire_read_opaque, part, update.meta),
    };
    part read = {0};
    wire_table table = WIRE_TABLE(fields, &read);
    if (wire_read_tables(arena, value, &table, 1, error) != LOD_OK) {
        return error->status;
    }
    *update = read.update;
    update->has_seq = table.given & 1U << SEQ;
    update->has_cost = table.given & 1U << COST;
    update->has_budget = table.given & 1U << BIAS;
    *more = read.more;
    if (read_lods(read.lods, (lod_selected *)update->list, update->count, error) != LOD_OK) {
        return lod_error_within(error, "lods");
    }
    for (wire_detail_kind kind = 0; kind < WIRE_DETAIL_KINDS; kind++) {
        if (wire_find(value, wire_detail_name(kind)) != NULL) {
            lod_details *details = wire_allocate(arena, 1, sizeof *details + sizeof *value, error);
            if (details == NULL) {
                return error->status;
            }
            *details = (lod_details){memcpy(details + 1, value, sizeof *value), 1};
            update->details = details;
            break;
        }
    }
    return LOD_OK;
}

static client_parts *find_parts(client_notifications *notifications, uint32_t view)
{
    for (size_t i = 0; i < notifications->unfinished.count; i++) {
        if (notifications->unfinished.at[i].view == view) {
            return &notifications->unfinished.at[i];
        }
    }
    return NULL;
}

static client_parts *begin_parts(client_notifications *notifications, const lod_update *first)
{
    client_parts parts = {.view = first->view, .reset = first->reset};
    if (!lod_array_reserve(&notifications->unfinished, 1) ||
        !wire_arena_init(&parts.texts, WIRE_PART_SIZE)) {
        return NULL;
    }
    notifications->unfinished.at[notifications->unfinished.count] = parts;
    return &notifications->unfinished.at[notifications->unfinished.count++];
}

void client_notifications_forget(client_notifications *notifications, uint32_t view)
{
    client_parts *parts = find_parts(notifications, view);
    if (parts != NULL) {
        lod_array_free(&parts->list);
        lod_array_free(&parts->details);
        wire_arena_close(&parts->texts);
        *parts = notifications->unfinished.at[--notifications->unfinished.count];
    }
}

/* NULL if memory ran out. */
static const char *copy_text(client_parts *parts, const char *text, size_t size)
{
    char *copy = msgpack_zone_malloc_no_align(&parts->texts.zone, size);
    return copy == NULL ? NULL : memcpy(copy, text, size);
}

/* The part's own tree goes with its message. */
static bool keep_details(client_parts *parts, wire_value tree)
{
    return wire_keep_value(&parts->texts, &tree) && lod_scratch_push(&parts->details, tree);
}

static bool add_part(client_parts *parts, const lod_update *update)
{
    if (update->details != NULL && !keep_details(parts, *update->details->parts)) {
        return false;
    }
    if (update->meta.size > 0) {
        parts->meta.data = copy_text(parts, update->meta.data, update->meta.size);
        parts->meta.size = update->meta.size;
        if (parts->meta.data == NULL) {
            return false;
        }
    }
    if (!lod_array_reserve(&parts->list, update->count)) {
        return false;
    }
    for (size_t i = 0; i < update->count; i++) {
        lod_selected entry = update->list[i];
        if (entry.key.path != NULL) {
            entry.key.path = copy_text(parts, entry.key.path, entry.key.path_size);
            if (entry.key.path == NULL) {
                return false;
            }
        }
        parts->list.at[parts->list.count++] = entry;
    }
    return true;
}

static lod_status handle_changes(client_notifications *notifications, wire_arena *arena,
                                 const wire_value *params, lod_error *error)
{
    lod_update update = {0};
    lod_details details;
    bool more = false;
    if (client_read_update(arena, params, &update, &more, error) != LOD_OK) {
        return error->status;
    }
    if (update.reset) {
        client_notifications_forget(notifications, update.view);
    }
    client_parts *parts = find_parts(notifications, update.view);
    if (parts != NULL || more) {
        parts = parts != NULL ? parts : begin_parts(notifications, &update);
        if (parts == NULL || !add_part(parts, &update)) {
            return lod_fail_memory(error);
        }
        update.reset = parts->reset;
        update.meta = parts->meta;
        update.list = parts->list.at;
        update.count = parts->list.count;
        details = (lod_details){parts->details.at, parts->details.count};
        update.details = details.count > 0 ? &details : NULL;
    }
    if (!more) {
        notifications->listener.changes(notifications->listener.context, &update);
        client_notifications_forget(notifications, update.view);
    }
    return LOD_OK;
}

static lod_status read_changed(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    lod_edited *edited = out;
    return wire_read_list(arena, value, wire_read_key, sizeof(lod_key), &edited->roots,
                          &edited->root_count, error);
}

static lod_status read_removed(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    lod_edited *edited = out;
    return wire_read_list(arena, value, wire_read_key, sizeof(lod_key), &edited->removed,
                          &edited->removed_count, error);
}

static lod_status handle_edited(client_notifications *notifications, wire_arena *arena,
                                const wire_value *params, lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("scene", wire_read_text, lod_edited, scene),
        WIRE_REQUIRED("revision", wire_read_uint64, lod_edited, revision),
        WIRE_WHOLE("roots", read_changed),
        WIRE_WHOLE("removed", read_removed),
        WIRE_OPTIONAL("reset", wire_read_bool, lod_edited, reset),
        WIRE_OPTIONAL("meta", wire_read_opaque, lod_edited, meta),
    };
    lod_edited edited = {0};
    if (wire_read_tables(arena, params, &WIRE_TABLE(fields, &edited), 1, error) != LOD_OK) {
        return error->status;
    }
    notifications->listener.edited(notifications->listener.context, &edited);
    return LOD_OK;
}

typedef struct closing {
    uint32_t view;
    lod_text reason;
} closing;

static lod_status handle_closed(client_notifications *notifications, wire_arena *arena,
                                const wire_value *params, lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("view", wire_read_uint32, closing, view),
        WIRE_REQUIRED("reason", wire_read_text, closing, reason),
    };
    closing closed = {0};
    if (wire_read_tables(arena, params, &WIRE_TABLE(fields, &closed), 1, error) != LOD_OK) {
        return error->status;
    }
    client_notifications_forget(notifications, closed.view);
    if (notifications->listener.closed != NULL) {
        notifications->listener.closed(notifications->listener.context, closed.view, closed.reason);
    }
    return LOD_OK;
}

static bool is_named(const wire_message *message, const char *name)
{
    return lod_text_equal(message->method, lod_text_of(name));
}

lod_status client_notifications_handle(client_notifications *notifications, wire_arena *arena,
                                       const wire_message *message, lod_error *error)
{
    const lod_client_listener *listener = &notifications->listener;
    const wire_value *params = NULL;
    if (wire_message_params(message, &params, error) != LOD_OK) {
        return LOD_OK; /* not one that we know */
    }
    if (is_named(message, "changes") && listener->changes != NULL) {
        return handle_changes(notifications, arena, params, error);
    }
    if (is_named(message, "edited") && listener->edited != NULL) {
        return handle_edited(notifications, arena, params, error);
    }
    if (is_named(message, "closed")) {
        return handle_closed(notifications, arena, params, error);
    }
    if (is_named(message, "error")) {
        lod_error *first = wire_find(params, "method") == NULL ? &notifications->close_reason
                                                               : &notifications->refusal;
        if (first->status == LOD_OK) {
            wire_error_read(params, first);
        }
    } else if (is_named(message, "shutdown")) {
        lod_fail(&notifications->close_reason, LOD_UNAVAILABLE, "the daemon shut down");
        if (listener->shutdown != NULL) {
            listener->shutdown(listener->context);
        }
    }
    return LOD_OK;
}

void client_notifications_close(client_notifications *notifications)
{
    while (notifications->unfinished.count > 0) {
        client_notifications_forget(notifications, notifications->unfinished.at[0].view);
    }
    lod_array_free(&notifications->unfinished);
}
