/* bench: many viewers walking about a daemon's scene. */
#include "load/load.h"
#include "lodctl/camera.h"
#include "lodctl/domains.h"
#include "lodctl/interrupt.h"
#include "lodctl/output.h"
#include "lodctl/values.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>

enum {
    DEFAULT_CONNECTIONS = 50,
    DEFAULT_SECONDS = 5,
    STEPS_PER_TURN = 720,
};

/* Each view walks in a circle, from one of the scene's roots. */
typedef struct walk {
    lod_camera camera;
    lod_vec3 up;
    lod_vec3 *starts;
    size_t view_count;
    lod_vec3 offsets[STEPS_PER_TURN];
    lod_quaternion rotations[STEPS_PER_TURN];
    double seconds;
} walk;

static void lay_circle(walk *self, double stride)
{
    lod_vec3 offset = {0};
    for (size_t i = 0; i < STEPS_PER_TURN; i++) {
        double angle = 2 * M_PI * (double)i / (double)STEPS_PER_TURN;
        lod_vec3 way = {cos(angle), sin(angle) * self->up.z, sin(angle) * self->up.y};
        self->offsets[i] = offset;
        self->rotations[i] = ctl_face(way, self->up);
        offset = ctl_add(offset, way, stride);
    }
}

static void aim(void *context, size_t view, uint64_t step, lod_eye *eye, lod_camera *camera)
{
    const walk *self = context;
    size_t at = (size_t)((step + view * 97) % STEPS_PER_TURN);
    *eye = (lod_eye){ctl_add(self->starts[view], self->offsets[at], 1), self->rotations[at],
                     self->camera.eyes[0].lens};
    *camera = self->camera;
    camera->eyes = eye;
}

static void show_progress(void *context, double seconds)
{
    ctl_progress("Measuring", (size_t)(seconds * 1000),
                 (size_t)(((walk *)context)->seconds * 1000));
}

/* Reservoir sampling, so that the views are spread as the roots are. */
static lod_status pick_starts(ctl_context *context, walk *self, lod_error *error)
{
    unsigned short random[3] = {1, 2, 3};
    size_t seen = 0;
    for (lod_page page = {.has_more = true}; page.has_more;) {
        bool is_first = page.cursor == 0;
        if (lod_client_get(context->client, context->arguments[0], page.cursor, 0, &page, error) !=
                LOD_OK ||
            (is_first && ctl_read_up(page.content.meta, &self->up, error) != LOD_OK)) {
            return error->status;
        }
        for (size_t i = 0; i < page.content.root_count; i++, seen++) {
            size_t slot =
                seen < self->view_count ? seen : (size_t)(erand48(random) * (double)(seen + 1));
            if (slot < self->view_count) {
                self->starts[slot] = page.content.roots[i].transform.translation;
            }
        }
        ctl_progress("Reading roots", seen, 0);
    }
    for (size_t i = seen; seen > 0 && i < self->view_count; i++) {
        self->starts[i] = self->starts[i % seen];
    }
    return LOD_OK;
}

static lod_status place_views(ctl_context *context, walk *self, lod_error *error)
{
    const ctl_options *options = &context->options;
    self->up = (lod_vec3){0, 1, 0};
    if (options->positions.count == 0) {
        lod_status status = ctl_connect(context, NULL, error);
        status = status == LOD_OK ? ctl_check_daemon_domains(context, error) : status;
        status = status == LOD_OK ? pick_starts(context, self, error) : status;
        ctl_disconnect(context);
        return status;
    }
    /* The address may be a WebSocket's, which only the load generator can reach. */
    if (options->domains.count > 0 && ctl_connect(context, NULL, error) == LOD_OK) {
        (void)ctl_check_daemon_domains(context, error);
        ctl_disconnect(context);
    }
    for (size_t i = 0; i < self->view_count; i++) {
        self->starts[i] = options->positions.at[i % options->positions.count];
    }
    return LOD_OK;
}

static const struct {
    const char *name;
    double share;
} quantiles[] = {{"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}, {"max", 1}};

static double microseconds(const load_result *result, size_t quantile)
{
    return (double)load_histogram_quantile(&result->latency, quantiles[quantile].share) / 1e3;
}

static lod_status print_json(const load_plan *plan, const load_result *result, lod_error *error)
{
    wire_buffer out = CTL_TEXT_BUFFER;
    wire_pack_map(&out, 9);
    wire_put_uint(&out, "connections", plan->connections);
    wire_put_uint(&out, "views", plan->connections * plan->views);
    wire_put_double(&out, "seconds", result->seconds);
    wire_put_uint(&out, "cameras", result->cameras);
    wire_put_double(&out, "cameras_per_second", (double)result->cameras / result->seconds);
    wire_put_uint(&out, "skipped", result->skipped);
    wire_put_uint(&out, "updates", result->notifications);
    wire_put_uint(&out, "bytes_received", result->bytes_received);
    wire_pack_string(&out, "latency_us");
    wire_pack_map(&out, LOD_COUNT_OF(quantiles));
    for (size_t i = 0; i < LOD_COUNT_OF(quantiles); i++) {
        wire_put_double(&out, quantiles[i].name, microseconds(result, i));
    }
    return ctl_print_packed(&out, DOCUMENT_JSON, error);
}

static void print_text(const load_plan *plan, const load_result *result)
{
    printf("views     %zu, on %zu connection%s\n", plan->connections * plan->views,
           plan->connections, plan->connections == 1 ? "" : "s");
    printf("cameras   %.0f a second (%" PRIu64 " in %.1f s)\n",
           (double)result->cameras / result->seconds, result->cameras, result->seconds);
    if (plan->rate > 0) {
        printf("skipped   %" PRIu64 ", due while the last was unanswered\n", result->skipped);
    }
    printf("updates   %.0f a second, %.2f MB/s received\n",
           (double)result->notifications / result->seconds,
           (double)result->bytes_received / result->seconds / 1e6);
    printf("latency  ");
    for (size_t i = 0; i < LOD_COUNT_OF(quantiles); i++) {
        printf("%s %s %.0f us", i == 0 ? "" : ",", quantiles[i].name, microseconds(result, i));
    }
    printf("\n");
}

static lod_status run(ctl_context *context, load_plan *plan, walk *self, lod_error *error)
{
    if (ctl_make_camera(context, &(lod_vec3){0}, &self->camera, error) != LOD_OK ||
        place_views(context, self, error) != LOD_OK ||
        ctl_configure(context, &plan->connection, error) != LOD_OK) {
        return error->status;
    }
    lay_circle(self, ctl_number_or(context->options.stride, 0.25));
    (void)signal(SIGPIPE, SIG_IGN);
    ctl_defer_interrupts();
    ctl_progress("Connecting", 0, 0);
    load_result result;
    if (load_run(plan, &result, error) != LOD_OK) {
        return error->status;
    }
    ctl_progress_clear();
    if (ctl_is_interrupted()) {
        return LOD_OK;
    }
    if (context->options.json) {
        return print_json(plan, &result, error);
    }
    print_text(plan, &result);
    return LOD_OK;
}

lod_status ctl_bench(ctl_context *context, lod_error *error)
{
    ctl_options *options = &context->options;
    walk self = {.seconds = ctl_number_or(options->seconds, DEFAULT_SECONDS)};
    options->view.sparse = !options->dense;
    load_plan plan = {
        .scene = context->arguments[0],
        .options = &options->view,
        .connections = options->connections > 0 ? options->connections : DEFAULT_CONNECTIONS,
        .views = options->views > 0 ? options->views : 1,
        .rate = ctl_number_or(options->rate, 0),
        .warm_up = fmin(self.seconds / 5, 1),
        .seconds = self.seconds,
        .aim = aim,
        .progress = show_progress,
        .context = &self,
        .should_stop = ctl_is_interrupted,
    };
    self.view_count = plan.connections * plan.views;
    self.starts = calloc(self.view_count, sizeof *self.starts);
    lod_status status =
        self.starts == NULL ? lod_fail_memory(error) : run(context, &plan, &self, error);
    free(self.starts);
    return status;
}
