/* A client's bytes, through framing and decoding and on into the engine. */
#include "fuzz.h"
#include "wire/frame.h"
#include "wire/reply.h"
#include "wire/request.h"

typedef struct world {
    wire_arena arena;
    lod_scene *scene;
    lod_view *view;
    lod_stepper *stepper;
} world;

/* Returns the message's size, or 0 if it has no end. */
static size_t skip_bytewise(lod_text bytes)
{
    wire_skipper skipper = {0};
    lod_error error;
    size_t at = 0;
    bool is_done = false;
    for (size_t end = 0; end <= bytes.size && !is_done; end++) {
        size_t used = 0;
        if (wire_skip(&skipper, (lod_text){bytes.data + at, end - at}, &used, &is_done, &error) !=
            LOD_OK) {
            return 0;
        }
        at += used;
    }
    return is_done ? at : 0;
}

/* A message ends in the same place, or fails in the same way, however it is split. */
static size_t scan_both_ways(lod_text bytes)
{
    wire_scanner at_once = {0};
    wire_scanner bytewise = {0};
    size_t size = 0;
    size_t size_bytewise = 0;
    lod_error error;
    lod_status status = wire_scan(&at_once, bytes, WIRE_MAX_MESSAGE_SIZE, &size, &error);
    lod_status status_bytewise = LOD_OK;
    for (size_t i = 0; i <= bytes.size && status_bytewise == LOD_OK && size_bytewise == 0; i++) {
        status_bytewise = wire_scan(&bytewise, (lod_text){bytes.data, i}, WIRE_MAX_MESSAGE_SIZE,
                                    &size_bytewise, &error);
    }
    REQUIRE(status == status_bytewise && size == size_bytewise);
    size_t skipped = skip_bytewise(bytes);
    REQUIRE(status != LOD_OK || skipped == size);
    (void)wire_message_peek(bytes, &(wire_message){0});
    return size;
}

static void pack_request(wire_buffer *out, const wire_request *request)
{
    wire_begin_notification(out, wire_method_name(request->method));
    wire_pack_params(out, request);
}

/* What was decoded packs to something that decodes to the same. */
static void check_round_trip(wire_arena *arena, const wire_request *request)
{
    wire_buffer first = {0};
    wire_buffer second = {0};
    wire_message message;
    wire_request again;
    lod_error error;
    pack_request(&first, request);
    REQUIRE(wire_scan_value(wire_buffer_bytes(&first), &error) == LOD_OK);
    REQUIRE(wire_message_read(arena, wire_buffer_bytes(&first), &message, &error) == LOD_OK);
    REQUIRE(wire_request_read(arena, request->method, &message, &again, &error) == LOD_OK);
    pack_request(&second, &again);
    REQUIRE(lod_text_equal(wire_buffer_bytes(&first), wire_buffer_bytes(&second)));
    wire_buffer_free(&first);
    wire_buffer_free(&second);
}

static lod_status step(world *self, const wire_request *request, wire_buffer *out, lod_error *error)
{
    lod_changes changes;
    if (lod_view_step(self->view, &request->camera, self->stepper, &changes, error) != LOD_OK) {
        return error->status;
    }
    wire_change_list list = {0};
    REQUIRE(wire_change_list_add(&list, changes.list, changes.count));
    wire_pack_changes(out, &(wire_changes){.has_budget = true}, &list, 0, WIRE_PART_SIZE);
    wire_change_list_free(&list);
    return LOD_OK;
}

static lod_status apply(world *self, const wire_request *request, wire_buffer *out,
                        lod_error *error)
{
    lod_explanation explanation;
    lod_view_options options = *lod_view_get_options(self->view);
    bool lockstep = false;
    switch (request->method) {
    case WIRE_SCENE_REGISTER:
        return lod_scene_edit(self->scene, &request->edit, error);
    case WIRE_SCENE_MOVE:
        return lod_scene_move(self->scene, &request->move, NULL, error);
    case WIRE_VIEW_OPEN:
    case WIRE_VIEW_SET:
        wire_options_apply(&request->options, &options, &lockstep);
        return lod_view_set(self->view, &options, error);
    case WIRE_VIEW_OVERRIDE:
        return lod_view_override(self->view, request->edit.overrides, request->edit.override_count,
                                 error);
    case WIRE_VIEW_RESTORE:
        return lod_view_restore(self->view, &request->restore.held, error);
    case WIRE_VIEW_CAMERA:
    case WIRE_SCENE_EVALUATE:
        return step(self, request, out, error);
    case WIRE_VIEW_EXPLAIN:
        if (lod_view_explain(self->view, request->root, &explanation, error) != LOD_OK) {
            return error->status;
        }
        wire_pack_explanation(out, &explanation);
        return LOD_OK;
    default:
        return LOD_OK;
    }
}

static lod_status handle(world *self, lod_text bytes, lod_error *error)
{
    wire_message message;
    wire_method method;
    wire_request request;
    lod_status status = wire_message_read(&self->arena, bytes, &message, error);
    REQUIRE(status != LOD_UNAVAILABLE);
    if (status != LOD_OK || message.kind == WIRE_RESPONSE) {
        return status;
    }
    wire_message peeked;
    REQUIRE(wire_message_peek(bytes, &peeked) && peeked.kind == message.kind &&
            peeked.id == message.id && lod_text_equal(peeked.method, message.method));
    if (wire_method_find(message.method, &method, error) != LOD_OK ||
        wire_request_read(&self->arena, method, &message, &request, error) != LOD_OK) {
        return error->status;
    }
    check_round_trip(&self->arena, &request);
    wire_buffer reply = {0};
    status = apply(self, &request, &reply, error);
    REQUIRE(reply.count == 0 || wire_scan_value(wire_buffer_bytes(&reply), error) == LOD_OK);
    wire_buffer_free(&reply);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    world self = {.scene = lod_scene_create(NULL), .stepper = lod_stepper_create()};
    lod_view_options options = lod_view_options_default();
    lod_error error;
    REQUIRE(wire_arena_init(&self.arena, WIRE_ARENA_SMALL));
    REQUIRE(lod_view_open(self.scene, &options, LOD_EVALUATOR_FAST, &self.view, &error) == LOD_OK);

    lod_text rest = {(const char *)data, size};
    for (size_t next; (next = scan_both_ways(rest)) > 0;) {
        if (handle(&self, (lod_text){rest.data, next}, &error) != LOD_OK) {
            require_fit_message(&error);
        }
        wire_arena_clear(&self.arena);
        rest = (lod_text){rest.data + next, rest.size - next};
    }
    lod_view_close(self.view);
    lod_stepper_destroy(self.stepper);
    lod_scene_destroy(self.scene);
    wire_arena_close(&self.arena);
    return 0;
}
