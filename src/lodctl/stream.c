/* fly and watch: a view's changes as they come. */
#include "lodctl/camera.h"
#include "lodctl/interrupt.h"
#include "lodctl/output.h"
#include "lodctl/values.h"
#include "wire/reply.h"
#include "wire/scene.h"
#include "wire/space.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum {
    DEFAULT_STEPS = 100,
    DEFAULT_RATE = 30,
};

typedef struct stream {
    const ctl_options *options;
    const lod_eye *eye; /* of a flight */
    size_t updates;
    lod_quoted closed; /* why, or empty */
    lod_error failure; /* in printing; LOD_OK until then */
} stream;

static lod_status print_json(const stream *self, const lod_update *update, lod_error *error)
{
    wire_buffer out = CTL_TEXT_BUFFER;
    wire_changes spending = {.has_budget = update->has_budget,
                             .bias = update->bias,
                             .cost = update->cost,
                             .over_budget = update->over_budget,
                             .has_cost = update->has_cost};
    wire_pack_map(&out, 5 + wire_spending_count(&spending) + (self->eye != NULL));
    wire_pack_string(&out, "seq");
    if (update->has_seq) {
        wire_pack_uint(&out, update->seq);
    } else {
        wire_pack_nil(&out);
    }
    if (self->eye != NULL) {
        wire_pack_string(&out, "position");
        wire_pack_vec3(&out, self->eye->position);
    }
    wire_put_uint(&out, "revision", update->revision);
    wire_put_bool(&out, "reset", update->reset);
    wire_put_spending(&out, &spending);
    wire_pack_string(&out, "roots");
    wire_pack_list(&out, update->count);
    for (size_t i = 0; i < update->count; i++) {
        wire_pack_key(&out, update->list[i].key);
    }
    wire_pack_string(&out, "lods");
    wire_pack_list(&out, update->count);
    for (size_t i = 0; i < update->count; i++) {
        wire_pack_selection(&out, update->list[i].selection);
    }
    return ctl_print_packed(&out, DOCUMENT_JSON, error);
}

static void print_text(const stream *self, const lod_update *update)
{
    printf("camera");
    if (update->has_seq) {
        printf(" %" PRIu64, update->seq);
    }
    if (self->eye != NULL) {
        lod_vec3 at = self->eye->position;
        printf(" at %.9g,%.9g,%.9g", at.x, at.y, at.z);
    }
    printf(update->reset ? ": snapshot of %zu root%s" : ": %zu change%s", update->count,
           update->count == 1 ? "" : "s");
    if (update->has_cost) {
        printf(", ");
        ctl_print_budget(stdout, update);
    }
    printf("\n");
    ctl_print_selections(update->list, update->count, &(ctl_listing){.indent = 2});
}

static bool is_done(const stream *self)
{
    return self->failure.status != LOD_OK || ferror(stdout) || ctl_is_interrupted() ||
           (self->options->count > 0 && self->updates == self->options->count);
}

static void on_changes(void *context, const lod_update *update)
{
    stream *self = context;
    if (is_done(self)) {
        return;
    }
    self->updates++;
    lod_update sorted = *update;
    lod_selected *list = ctl_sort_selections(update->list, update->count);
    sorted.list = list;
    if (list == NULL) {
        lod_fail_memory(&self->failure);
    } else if (self->options->json) {
        print_json(self, &sorted, &self->failure);
    } else {
        print_text(self, &sorted);
    }
    free(list);
    (void)fflush(stdout);
}

static void on_closed(void *context, uint32_t view, lod_text reason)
{
    (void)view;
    ((stream *)context)->closed = lod_quote(reason);
}

static bool is_open(const stream *self)
{
    return self->closed.text[0] == '\0' && !is_done(self);
}

static lod_status fail_closed(const stream *self, lod_error *error)
{
    return lod_fail(error, LOD_UNAVAILABLE, "the view was closed (%s)", self->closed.text);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* With --retry, a lost connection is made again, and the view goes on. */
static lod_status ride_through(const ctl_context *context, lod_status status, lod_error *error)
{
    bool retries = ctl_number_or(context->options.retry, 0) > 0 && !ctl_is_interrupted();
    return status != LOD_OK && retries && !lod_client_is_connected(context->client)
               ? lod_client_reconnect(context->client, error)
               : status;
}

static lod_status poll_for(const ctl_context *context, int timeout_ms, lod_error *error)
{
    return ride_through(context, lod_client_poll(context->client, timeout_ms, error), error);
}

static lod_status listen_until(const ctl_context *context, double deadline, lod_error *error)
{
    for (double left; (left = deadline - now()) > 0 && !ctl_is_interrupted();) {
        if (poll_for(context, (int)ceil(fmin(left, 1) * 1000), error) != LOD_OK) {
            return error->status;
        }
    }
    return LOD_OK;
}

static lod_status fly(ctl_context *context, stream *self, const lod_camera *camera,
                      lod_error *error)
{
    const ctl_options *options = &context->options;
    lod_vec3 up;
    if (ctl_open_view(context, &up, error) != LOD_OK) {
        return error->status;
    }
    lod_vec3 from = ctl_point(options->from);
    lod_vec3 way = ctl_add(ctl_point(options->to), from, -1);
    uint64_t steps = options->steps > 0 ? options->steps : DEFAULT_STEPS;
    double rate = ctl_number_or(options->rate, DEFAULT_RATE);
    double start = now();
    lod_status status = LOD_OK;
    for (uint64_t step = 0; status == LOD_OK && step <= steps && is_open(self); step++) {
        status = rate > 0 ? listen_until(context, start + (double)step / rate, error) : LOD_OK;
        if (status == LOD_OK) {
            context->eyes.at[0].position = ctl_add(from, way, (double)step / (double)steps);
            ctl_turn_eyes(context, &way, up);
            status = lod_client_camera(context->client, context->view, camera, &step, error);
            status = ride_through(context, status, error); /* which sends the camera again */
        }
    }
    return self->closed.text[0] != '\0' ? fail_closed(self, error) : status;
}

static lod_status watch(ctl_context *context, stream *self, lod_error *error)
{
    lod_opened opened;
    lod_status status = lod_client_watch_in(context->client, context->options.scene,
                                            context->arguments[0], &opened, error);
    while (status == LOD_OK && is_open(self)) {
        status = poll_for(context, -1, error);
    }
    if (self->closed.text[0] == '\0') {
        return status;
    }
    /* Its owner's closing it is how a watch ends. */
    return strcmp(self->closed.text, "closed") == 0 ? LOD_OK : fail_closed(self, error);
}

/* A NULL camera watches. */
static lod_status run(ctl_context *context, const lod_camera *camera, lod_error *error)
{
    stream self = {.options = &context->options, .eye = context->eyes.at};
    lod_client_listener listener = {.context = &self, .changes = on_changes, .closed = on_closed};
    lod_status status = ctl_connect(context, &listener, error);
    if (status == LOD_OK) {
        status = camera != NULL ? fly(context, &self, camera, error) : watch(context, &self, error);
    }
    ctl_disconnect(context);
    if (self.failure.status != LOD_OK) {
        *error = self.failure;
        return error->status;
    }
    return status;
}

lod_status ctl_fly(ctl_context *context, lod_error *error)
{
    if (!context->options.from.given || !context->options.to.given) {
        return ctl_fail_usage(context, "--from and --to are needed", error);
    }
    lod_vec3 from = ctl_point(context->options.from);
    lod_camera camera;
    if (ctl_make_camera(context, &from, &camera, error) != LOD_OK) {
        return error->status;
    }
    return run(context, &camera, error);
}

lod_status ctl_watch(ctl_context *context, lod_error *error)
{
    return run(context, NULL, error);
}
