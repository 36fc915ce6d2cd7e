#include "client/kept.h"

#include <stdlib.h>
#include <string.h>

static uint32_t hash_of(lod_key key)
{
    return (uint32_t)lod_key_hash(key);
}

static void remove_entry(client_entries *entries, uint32_t position)
{
    client_entry *all = entries->all.at;
    uint32_t last = (uint32_t)--entries->all.count;
    lod_table_remove(&entries->positions, hash_of(all[position].key.key), position);
    lod_kept_key_free(all[position].key);
    if (position != last) {
        all[position] = all[last];
        lod_table_remove(&entries->positions, hash_of(all[position].key.key), last);
        lod_table_insert(&entries->positions, hash_of(all[position].key.key), position);
    }
}

/* Sets a key's entry or, with NULL, removes it. False if memory ran out. */
static bool set_entry(client_entries *entries, lod_key key, const client_entry *value)
{
    lod_search search = lod_table_search(&entries->positions, hash_of(key));
    uint32_t at;
    do {
        at = lod_search_next(&search);
    } while (at != LOD_NIL && !lod_key_equal(entries->all.at[at].key.key, key));
    if (value == NULL) {
        if (at != LOD_NIL) {
            remove_entry(entries, at);
        }
        return true;
    }
    if (at == LOD_NIL) {
        at = (uint32_t)entries->all.count;
        if (!lod_array_reserve(&entries->all, 1) || !lod_table_reserve(&entries->positions, 1) ||
            !lod_key_keep(key, &entries->all.at[at].key)) {
            return false;
        }
        entries->all.count++;
        lod_table_insert(&entries->positions, search.hash, at);
    }
    entries->all.at[at].value = value->value;
    entries->all.at[at].mode = value->mode;
    return true;
}

static void free_entries(client_entries *entries)
{
    for (size_t at = 0; at < entries->all.count; at++) {
        lod_kept_key_free(entries->all.at[at].key);
    }
    lod_array_free(&entries->all);
    lod_table_free(&entries->positions);
}

void client_view_note(client_view *view, const wire_request *request)
{
    if (request->method == WIRE_VIEW_CAMERA) {
        lod_camera again = request->camera;
        again.cut = false;
        again.after = 0;
        wire_buffer_rewind(&view->camera.bytes, 0);
        view->camera.count = wire_put_camera(&view->camera.bytes, &again) + request->has_seq;
        if (request->has_seq) {
            wire_put_uint(&view->camera.bytes, "seq", request->seq);
        }
    } else if (request->method == WIRE_VIEW_OVERRIDE) {
        for (size_t at = 0; at < request->edit.override_count; at++) {
            const lod_override *each = &request->edit.overrides[at];
            client_entry entry = {.value = each->index, .mode = each->mode};
            view->is_incomplete |= !set_entry(&view->overrides, lod_key_of_path(each->path),
                                              each->remove ? NULL : &entry);
        }
    } else {
        wire_buffer_rewind(&view->options.bytes, 0);
        view->options.count = wire_put_options(&view->options.bytes, &request->options);
        view->is_lockstep = request->options.lockstep;
    }
}

/* --- The list --- */

static int compare(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int by_number(const void *number, const void *view)
{
    return compare(*(const uint32_t *)number, ((const client_view *)view)->number);
}

static int by_remote(const void *number, const void *view)
{
    return compare(*(const uint32_t *)number, ((const client_view *)view)->remote);
}

static client_view *find(const client_kept *kept, uint32_t number,
                         int (*by)(const void *, const void *))
{
    return kept->views.count == 0 || number == CLIENT_UNATTACHED
               ? NULL
               : bsearch(&number, kept->views.at, kept->views.count, sizeof(client_view), by);
}

client_view *client_kept_find(const client_kept *kept, uint32_t number)
{
    return find(kept, number, by_number);
}

static void add_name(client_fields *names, const char *key, lod_text name)
{
    if (name.data != NULL) {
        wire_put_text(&names->bytes, key, name);
        names->count++;
    }
}

client_view *client_kept_add(client_kept *kept, const wire_request *request)
{
    client_view made = {++kept->last_number, CLIENT_UNATTACHED, request->method};
    if (!lod_array_push(&kept->views, made)) {
        return NULL;
    }
    client_view *view = &kept->views.at[kept->views.count - 1];
    add_name(&view->names, "scene", request->scene);
    add_name(&view->names, "name", request->name);
    if (request->method == WIRE_VIEW_OPEN) {
        client_view_note(view, request);
    } else if (request->method == WIRE_VIEW_RESUME) {
        wire_pack_raw(&view->secret, request->resume);
    }
    return view;
}

void client_kept_remove(client_kept *kept, client_view *view)
{
    wire_buffer_free(&view->secret);
    wire_buffer_free(&view->names.bytes);
    wire_buffer_free(&view->options.bytes);
    wire_buffer_free(&view->camera.bytes);
    free_entries(&view->overrides);
    free_entries(&view->selections);
    size_t later = --kept->views.count - (size_t)(view - kept->views.at);
    memmove(view, view + 1, later * sizeof *view);
}

void client_kept_close(client_kept *kept)
{
    while (kept->views.count > 0) {
        client_kept_remove(kept, &kept->views.at[kept->views.count - 1]);
    }
    lod_array_free(&kept->views);
}

/* --- Listening --- */

static void take_step(client_view *view, const lod_update *update)
{
    if (update->reset) {
        free_entries(&view->selections);
    }
    for (size_t at = 0; at < update->count; at++) {
        const lod_selected *each = &update->list[at];
        client_entry entry = {.value = each->selection};
        view->is_incomplete |= !set_entry(&view->selections, each->key,
                                          each->selection == LOD_INACTIVE ? NULL : &entry);
    }
    view->budget_state = update->budget_state;
    view->has_stepped = true;
}

static void on_changes(void *context, const lod_update *update)
{
    const client_kept *kept = context;
    client_view *view = find(kept, update->view, by_remote);
    if (view == NULL) {
        return;
    }
    if (view->method == WIRE_VIEW_OPEN) {
        take_step(view, update);
    }
    if (kept->listener.changes != NULL) {
        lod_update renumbered = *update;
        renumbered.view = view->number;
        kept->listener.changes(kept->listener.context, &renumbered);
    }
}

static void on_edited(void *context, const lod_edited *edited)
{
    const lod_client_listener *listener = &((const client_kept *)context)->listener;
    if (listener->edited != NULL) {
        listener->edited(listener->context, edited);
    }
}

static void on_closed(void *context, uint32_t remote, lod_text reason)
{
    client_kept *kept = context;
    client_view *view = find(kept, remote, by_remote);
    if (view == NULL) {
        return;
    }
    uint32_t number = view->number;
    client_kept_remove(kept, view);
    if (kept->listener.closed != NULL) {
        kept->listener.closed(kept->listener.context, number, reason);
    }
}

static void on_shutdown(void *context)
{
    const lod_client_listener *listener = &((const client_kept *)context)->listener;
    if (listener->shutdown != NULL) {
        listener->shutdown(listener->context);
    }
}

lod_client_listener client_kept_listener(client_kept *kept)
{
    return (lod_client_listener){kept, on_changes, on_edited, on_closed, on_shutdown};
}
