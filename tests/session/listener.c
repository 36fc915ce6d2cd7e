#include "listener.h"

#include "client/notifications.h"
#include "wire/scene.h"

#include <lod/mirror.h>

struct listener {
    client_notifications notifications;
    wire_arena arena;
    lod_mirror *mirror;
    size_t count; /* of roots, by the news alone */
};

static void on_changes(void *context, const lod_update *update)
{
    listener *self = context;
    const lod_root_news *news = NULL;
    size_t count = 0;
    assert_ok(lod_mirror_apply(self->mirror, update, &news, &count, &error));
    for (size_t at = 0; at < count; at++) {
        bool is_removed = news[at].event == LOD_ROOT_REMOVED;
        self->count += (size_t)(news[at].event == LOD_ROOT_ADDED) - is_removed;
        assert_int_equal(lod_mirror_transform(self->mirror, news[at].key) == NULL, is_removed);
    }
    assert_int_equal(self->count, lod_mirror_count(self->mirror));
}

listener *listener_create(void)
{
    listener *self = calloc(1, sizeof *self);
    if (self == NULL || !wire_arena_init(&self->arena, WIRE_ARENA_SMALL)) {
        give_up("out of memory");
    }
    self->notifications.listener = (lod_client_listener){self, on_changes};
    self->arena.is_lenient = true;
    self->mirror = lod_mirror_create();
    return self;
}

void listener_destroy(listener *self)
{
    client_notifications_close(&self->notifications);
    wire_arena_close(&self->arena);
    lod_mirror_destroy(self->mirror);
    free(self);
}

void listener_hear(listener *self, lod_text message)
{
    wire_message read;
    wire_arena_clear(&self->arena);
    assert_ok(wire_message_read(&self->arena, message, &read, &error));
    assert_ok(client_notifications_handle(&self->notifications, &self->arena, &read, &error));
}

/* A custom heuristic's numbers may come back in a shorter encoding. */
static wire_buffer shortest(listener *self, wire_buffer *packed)
{
    wire_value value;
    wire_buffer out = {0};
    wire_arena_clear(&self->arena);
    assert_ok(wire_unpack(&self->arena, wire_buffer_bytes(packed), &value, &error));
    wire_pack_value(&out, &value);
    wire_buffer_free(packed);
    return out;
}

static void assert_same_values(listener *self, wire_buffer packed[2])
{
    wire_buffer held = shortest(self, &packed[0]);
    wire_buffer wanted = shortest(self, &packed[1]);
    assert_true(lod_text_equal(wire_buffer_bytes(&held), wire_buffer_bytes(&wanted)));
    wire_buffer_free(&held);
    wire_buffer_free(&wanted);
}

/* With its asset's name and fields, and without its place. */
static wire_buffer pack_whole(lod_root root)
{
    wire_buffer out = {0};
    root.transform = lod_transform_at((lod_vec3){0});
    wire_pack_list(&out, 2);
    wire_pack_root(&out, &root);
    wire_pack_asset(&out, &root);
    return out;
}

static void check_heuristic(listener *self, const lod_scene *scene, lod_text name)
{
    const lod_heuristic *wanted = lod_scene_find_heuristic(scene, name);
    lod_heuristic held;
    assert_ok(lod_mirror_find_heuristic(self->mirror, name, &held, &error));
    wire_buffer packed[2] = {0};
    wire_pack_heuristic(&packed[0], &held);
    wire_pack_heuristic(&packed[1], wanted);
    assert_same_values(self, packed);
}

static bool is_same_place(const lod_transform *a, const lod_transform *b)
{
    double matrices[2][16];
    lod_transform_to_matrix(a, matrices[0]);
    lod_transform_to_matrix(b, matrices[1]);
    size_t at = 0;
    while (at < 16 && matrices[0][at] == matrices[1][at]) {
        at++;
    }
    return at == 16;
}

size_t listener_check(listener *self, const lod_scene *scene, const change_list *selections,
                      bool has_all_moves)
{
    assert_int_equal(lod_mirror_count(self->mirror), selections->count);
    lod_reader *reader = lod_reader_create();
    size_t outdated = 0;
    for (size_t at = 0; at < selections->count; at++) {
        lod_root held;
        lod_root wanted;
        lod_selection selection;
        assert_ok(lod_mirror_find(self->mirror, selections->at[at].key, &held, &selection, &error));
        assert_ok(lod_scene_find_root(scene, selections->at[at].key, reader, &wanted));
        assert_true(selection == selections->at[at].now);
        outdated += !is_same_place(&held.transform, &wanted.transform);
        wire_buffer packed[] = {pack_whole(held), pack_whole(wanted)};
        assert_same_values(self, packed);
        for (size_t use = 0; use < wanted.heuristic_count; use++) {
            if (wanted.heuristics[use].in_place == NULL) {
                check_heuristic(self, scene, wanted.heuristics[use].name);
            }
        }
    }
    lod_reader_destroy(reader);
    assert_true(outdated == 0 || !has_all_moves);
    return outdated;
}
