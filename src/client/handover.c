/* Views may be closed during any call, so each is found again by its number after one. */
#include "client/handover.h"

#include "wire/scene.h"

#include <stdlib.h>

enum {
    PART_BYTES = 1 << 20,
    ENTRY_BYTES = 48, /* more than an override or a selection takes, less its path */
};

lod_status client_read_opening(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("view", wire_read_uint32, lod_opened, view),
        WIRE_OPTIONAL("meta", wire_read_opaque, lod_opened, meta),
        WIRE_OPTIONAL("resume", wire_read_text, lod_opened, resume),
        WIRE_OPTIONAL("scene", wire_read_text, lod_opened, scene),
    };
    const client_opening *opening = out;
    lod_opened *opened = opening->opened;
    *opened = (lod_opened){0};
    lod_status status = wire_read_tables(arena, value, &WIRE_TABLE(fields, opened), 1, error);
    client_view *view = client_kept_find(&opening->client->kept, opening->number);
    if (status == LOD_OK && view != NULL) {
        if (opened->view == CLIENT_UNATTACHED) {
            return lod_fail(error, LOD_BAD_REQUEST, "a view's number is out of range");
        }
        view->remote = opened->view;
        opened->view = view->number;
        if (opened->resume.size > 0) {
            wire_buffer_rewind(&view->secret, 0);
            wire_pack_raw(&view->secret, opened->resume);
        }
    }
    return status;
}

static size_t put_fields(wire_buffer *out, const client_fields *fields)
{
    wire_pack_raw(out, wire_buffer_bytes(&fields->bytes));
    out->failed |= fields->bytes.failed;
    return fields->count;
}

/* By view.open, view.watch or view.resume. */
static lod_status attach(lod_client *client, uint32_t number, wire_method method, lod_error *error)
{
    const client_view *view = client_kept_find(&client->kept, number);
    wire_buffer *out = &client->request;
    if (client_begin_call(client, method, error) != LOD_OK) {
        return error->status;
    }
    size_t map = wire_begin_map(out);
    size_t count = 1;
    if (method == WIRE_VIEW_RESUME) {
        wire_put_text(out, "resume", wire_buffer_bytes(&view->secret));
    } else {
        count = put_fields(out, &view->names);
        count += put_fields(out, &view->options);
    }
    wire_pack_end(out, map, count);
    lod_opened opened;
    client_opening opening = {client, number, &opened};
    return client_finish_call(client, (client_result){client_read_opening, &opening}, error);
}

static size_t end_of_part(const lod_client *client, const client_entries *entries, size_t first)
{
    size_t most = client->message_size / 2 < PART_BYTES ? client->message_size / 2 : PART_BYTES;
    size_t end = first;
    for (size_t size = 0; end < entries->all.count && size < most; end++) {
        lod_key key = entries->all.at[end].key.key;
        size += ENTRY_BYTES + (key.path == NULL ? 0 : key.path_size);
    }
    return end;
}

static lod_status send_overrides(lod_client *client, const client_view *view, size_t first,
                                 size_t count, lod_error *error)
{
    lod_override *list = calloc(count + 1, sizeof *list);
    if (list == NULL) {
        return lod_fail_memory(error);
    }
    for (size_t at = 0; at < count; at++) {
        const client_entry *entry = &view->overrides.all.at[first + at];
        lod_key key = entry->key.key;
        list[at] = (lod_override){{key.path, key.path_size}, entry->mode, entry->value};
    }
    wire_request request = {.method = WIRE_VIEW_OVERRIDE,
                            .view = view->remote,
                            .edit = {.overrides = list, .override_count = count}};
    lod_status status = client_call(client, &request, (client_result){0}, error);
    free(list);
    return status;
}

static lod_status send_selections(lod_client *client, const client_view *view, size_t first,
                                  size_t count, lod_error *error)
{
    lod_key *roots = calloc(count + 1, sizeof *roots);
    lod_selection *selections = calloc(count + 1, sizeof *selections);
    bool has_room = roots != NULL && selections != NULL;
    for (size_t at = 0; has_room && at < count; at++) {
        roots[at] = view->selections.all.at[first + at].key.key;
        selections[at] = view->selections.all.at[first + at].value;
    }
    wire_request request = {.method = WIRE_VIEW_RESTORE,
                            .view = view->remote,
                            .restore.held = {roots, selections, count, view->budget_state}};
    lod_status status = has_room ? client_call(client, &request, (client_result){0}, error)
                                 : lod_fail_memory(error);
    free(roots);
    free(selections);
    return status;
}

static lod_status send_camera(lod_client *client, const client_view *view, lod_error *error)
{
    if (client_begin_call(client, WIRE_VIEW_CAMERA, error) != LOD_OK) {
        return error->status;
    }
    wire_pack_map(&client->request, 1 + view->camera.count);
    wire_put_uint(&client->request, "view", view->remote);
    put_fields(&client->request, &view->camera);
    lod_status status = client_finish_call(client, (client_result){0}, error);
    /* Then it was refused the first time too. */
    return status == LOD_BAD_REQUEST && lod_client_is_connected(client) ? LOD_OK : status;
}

/* Gives a new view all that the old one had. */
static lod_status restore(lod_client *client, uint32_t number, lod_error *error)
{
    size_t overrides = 0;
    size_t selections = 0;
    bool has_begun = false;
    lod_status status = LOD_OK;
    for (const client_view *view;
         status == LOD_OK && (view = client_kept_find(&client->kept, number)) != NULL;) {
        if (overrides < view->overrides.all.count) {
            size_t first = overrides;
            overrides = end_of_part(client, &view->overrides, first);
            status = send_overrides(client, view, first, overrides - first, error);
        } else if (view->has_stepped && (!has_begun || selections < view->selections.all.count)) {
            size_t first = selections;
            selections = end_of_part(client, &view->selections, first);
            has_begun = true;
            status = send_selections(client, view, first, selections - first, error);
        } else {
            return view->camera.count == 0 || view->is_lockstep ? LOD_OK
                                                                : send_camera(client, view, error);
        }
    }
    return status;
}

static lod_status bring_back(lod_client *client, uint32_t number, bool *has_caught_up,
                             lod_error *error)
{
    const client_view *view = client_kept_find(&client->kept, number);
    bool can_open = view->method == WIRE_VIEW_OPEN && !view->is_incomplete;
    bool is_watch = view->method == WIRE_VIEW_WATCH;
    lod_status status = LOD_NOT_FOUND;
    if (view->secret.count > 0 || !can_open) {
        status = attach(client, number, is_watch ? WIRE_VIEW_WATCH : WIRE_VIEW_RESUME, error);
    }
    if (status != LOD_NOT_FOUND || !can_open) {
        return status;
    }
    if (!*has_caught_up) {
        /* A daemon that lags catches up first. One that cannot is still better than none. */
        (void)client_call(client, &(wire_request){.method = WIRE_PING}, (client_result){0}, error);
        *has_caught_up = true;
    }
    status = attach(client, number, WIRE_VIEW_OPEN, error);
    status = status == LOD_OK ? restore(client, number, error) : status;
    client_view *opened = client_kept_find(&client->kept, number);
    if (status != LOD_OK && opened != NULL) {
        wire_buffer_rewind(&opened->secret, 0); /* half a view is not to be resumed */
    }
    return status;
}

static void give_up_on(lod_client *client, uint32_t number, lod_status status)
{
    client_kept *kept = &client->kept;
    client_view *view = client_kept_find(kept, number);
    if (view == NULL) {
        return;
    }
    const char *missing = view->method == WIRE_VIEW_OPEN ? "dropped" : "closed";
    const char *reason = status == LOD_NOT_FOUND ? missing : lod_status_name(status);
    wire_request request = {.method = WIRE_VIEW_CLOSE, .view = view->remote};
    client_kept_remove(kept, view);
    if (request.view != CLIENT_UNATTACHED) {
        lod_error ignored;
        (void)client_call(client, &request, (client_result){0}, &ignored);
    }
    if (kept->listener.closed != NULL) {
        client->is_busy = true;
        kept->listener.closed(kept->listener.context, number, lod_text_of(reason));
        client->is_busy = false;
    }
}

/* The number of the first view that has yet to be attached, or 0. */
static uint32_t first_unattached(const client_kept *kept)
{
    size_t low = 0;
    for (size_t high = kept->views.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (kept->views.at[middle].remote == CLIENT_UNATTACHED) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low < kept->views.count ? kept->views.at[low].number : 0;
}

lod_status client_hand_over(lod_client *client, lod_error *error)
{
    client_kept *kept = &client->kept;
    bool only_watches = true;
    for (size_t at = 0; at < kept->views.count; at++) {
        kept->views.at[at].remote = CLIENT_UNATTACHED;
        only_watches &= kept->views.at[at].method == WIRE_VIEW_WATCH;
    }
    bool has_caught_up = false;
    for (uint32_t number; (number = first_unattached(kept)) != 0;) {
        lod_status status = bring_back(client, number, &has_caught_up, error);
        if (!lod_client_is_connected(client)) {
            *error = client->loss;
            return error->status;
        }
        if (status == LOD_NOT_FOUND && only_watches && number == kept->views.at[0].number) {
            return status;
        }
        if (status != LOD_OK) {
            give_up_on(client, number, status);
        }
    }
    return LOD_OK;
}
