/* A daemon's bytes, through the client's framing and its readers of notifications and results. */
#include "client/inbox.h"
#include "client/kept.h"
#include "client/notifications.h"
#include "fuzz.h"
#include "wire/reply.h"
#include "wire/scene.h"

#include <lod/mirror.h>

static lod_mirror *mirror;

/* Packing touches every byte that a callback may. */
static void on_changes(void *out, const lod_update *update)
{
    for (size_t i = 0; i < update->count; i++) {
        wire_pack_key(out, update->list[i].key);
        wire_pack_selection(out, update->list[i].selection);
    }
    const lod_root_news *news = NULL;
    size_t count = 0;
    lod_error error;
    if (lod_mirror_apply(mirror, update, &news, &count, &error) == LOD_OK) {
        for (size_t i = 0; i < count; i++) {
            wire_pack_key(out, news[i].key);
        }
    }
    lod_root root;
    lod_selection selection;
    for (size_t cursor = 0; cursor < lod_mirror_count(mirror);) {
        if (lod_mirror_next(mirror, &cursor, &root, &selection, &error) == LOD_OK) {
            wire_pack_root(out, &root);
            wire_pack_asset(out, &root);
        }
    }
}

static void on_edited(void *out, const lod_edited *edited)
{
    wire_pack_keys(out, edited->roots, edited->root_count);
    wire_pack_keys(out, edited->removed, edited->removed_count);
}

static void on_closed(void *out, uint32_t view, lod_text reason)
{
    (void)view;
    wire_pack_text(out, reason);
}

static void handle_response(wire_arena *arena, const wire_message *message, wire_buffer *out)
{
    lod_error error;
    lod_explanation explanation;
    if (message->error != NULL) {
        REQUIRE(wire_error_read(message->error, &error) != LOD_OK);
    } else if (wire_read_explanation(arena, message->result, &explanation, &error) == LOD_OK) {
        wire_pack_explanation(out, &explanation);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wire_buffer out = {0};
    client_kept kept = {.listener = {&out, on_changes, on_edited, on_closed}};
    for (uint32_t remote = 1; remote <= 3; remote++) {
        client_view *view = client_kept_add(&kept, &(wire_request){.method = WIRE_VIEW_OPEN});
        REQUIRE(view != NULL);
        view->remote = remote;
    }
    client_notifications notifications = {.listener = client_kept_listener(&kept)};
    client_inbox inbox = {0};
    wire_arena arena;
    REQUIRE(wire_arena_init(&arena, WIRE_ARENA_SMALL));
    arena.is_lenient = true;
    REQUIRE((mirror = lod_mirror_create()) != NULL);

    lod_error error;
    lod_status status = LOD_OK;
    for (size_t at = 0; at < size && status == LOD_OK; at += 50) {
        wire_pack_raw(&inbox.bytes,
                      (lod_text){(const char *)data + at, size - at < 50 ? size - at : 50});
        lod_text bytes;
        while ((status = client_inbox_take(&inbox, &bytes, &error)) == LOD_OK && bytes.size > 0) {
            wire_message message;
            wire_arena_clear(&arena);
            if (wire_message_read(&arena, bytes, &message, &error) != LOD_OK) {
                continue;
            }
            if (message.kind == WIRE_RESPONSE) {
                handle_response(&arena, &message, &out);
            } else {
                client_notifications_handle(&notifications, &arena, &message, &error);
            }
        }
    }
    client_notifications_close(&notifications);
    client_kept_close(&kept);
    lod_mirror_destroy(mirror);
    wire_arena_close(&arena);
    wire_buffer_free(&inbox.bytes);
    wire_buffer_free(&out);
    return 0;
}
