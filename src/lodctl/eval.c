/* eval and evaluate: what one camera selects, in a file or in a daemon's scene. */
#include "lodctl/camera.h"
#include "lodctl/domains.h"
#include "lodctl/output.h"
#include "lodctl/uris.h"

#include <math.h>

static lod_status print_result(const ctl_options *options, const lod_update *result,
                               const ctl_listing *listing, lod_error *error)
{
    lod_selected *sorted = ctl_sort_selections(result->list, result->count);
    if (sorted == NULL) {
        return lod_fail_memory(error);
    }
    lod_status status = LOD_OK;
    ctl_progress_clear();
    if (options->json) {
        status = ctl_print_selections_json(sorted, result->count, error);
    } else {
        ctl_print_selections(sorted, result->count, listing);
    }
    if (result->has_cost) {
        FILE *file = options->json ? stderr : stdout;
        ctl_print_budget(file, result);
        (void)fputc('\n', file);
    }
    free(sorted);
    return status;
}

lod_status ctl_evaluate(ctl_context *context, lod_error *error)
{
    const char *scene = context->arguments[0];
    lod_camera camera;
    if (ctl_make_camera(context, NULL, &camera, error) != LOD_OK ||
        ctl_connect(context, NULL, error) != LOD_OK ||
        ctl_check_daemon_domains(context, error) != LOD_OK) {
        return error->status;
    }
    if (context->options.look_at.given) {
        lod_page page;
        lod_vec3 up;
        if (lod_client_get(context->client, scene, 0, 1, &page, error) != LOD_OK ||
            ctl_read_up(page.content.meta, &up, error) != LOD_OK) {
            return error->status;
        }
        ctl_turn_eyes(context, NULL, up);
    }
    lod_update result;
    if (lod_client_evaluate(context->client, scene, &camera, &context->options.view, &result,
                            error) != LOD_OK) {
        return error->status;
    }
    return print_result(&context->options, &result, &(ctl_listing){0}, error);
}

typedef struct engine {
    lod_scene *scene;
    lod_reader *reader;
    lod_stepper *stepper;
    lod_view *view;
    lod_selected *selections;
    bool is_tileset;
    lod_vec3 middle; /* of a tileset */
} engine;

static lod_status start_engine(engine *self, ctl_context *context, lod_error *error)
{
    const ctl_options *options = &context->options;
    for (size_t i = 0; i < options->plugins.count; i++) {
        if (lod_plugins_load(&context->plugins, options->plugins.at[i], error) != LOD_OK) {
            return error->status;
        }
    }
    /* How much a scene may hold is a daemon's choice; how it must be written is not. */
    lod_scene_config config = {lod_limits_default(), context->plugins.types.at,
                               context->plugins.types.count};
    config.limits.roots = lod_limits_ceiling().roots;
    config.limits.named_heuristics = lod_limits_ceiling().named_heuristics;
    config.limits.overrides = lod_limits_ceiling().overrides;
    self->scene = lod_scene_create(&config);
    self->reader = lod_reader_create();
    self->stepper = lod_stepper_create();
    if (self->scene == NULL || self->reader == NULL || self->stepper == NULL) {
        return lod_fail_memory(error);
    }
    return LOD_OK;
}

static void stop_engine(engine *self)
{
    free(self->selections);
    lod_view_close(self->view);
    lod_stepper_destroy(self->stepper);
    lod_reader_destroy(self->reader);
    lod_scene_destroy(self->scene);
}

/* The first root stands for all, as a tileset's does. */
static bool measures_error(const lod_edit *edit)
{
    const lod_heuristic *first = edit->root_count > 0 && edit->roots[0].heuristic_count > 0
                                     ? edit->roots[0].heuristics[0].in_place
                                     : NULL;
    return first != NULL && first->type == LOD_HEURISTIC_SCREEN_ERROR;
}

static lod_status load_scene(engine *self, ctl_context *context, lod_error *error)
{
    lod_edit edit;
    lod_vec3 up;
    if (ctl_load(context, context->arguments[0], &edit, error) != LOD_OK ||
        ctl_read_up(edit.meta, &up, error) != LOD_OK) {
        return error->status;
    }
    ctl_turn_eyes(context, NULL, up);
    ctl_progress("Evaluating", 0, 0);
    if (lod_scene_edit(self->scene, &edit, error) != LOD_OK) {
        context->error_is_in_file = true;
        return error->status;
    }
    self->is_tileset = measures_error(&edit);
    self->middle = self->is_tileset ? edit.roots[0].transform.translation : (lod_vec3){0};
    if (context->eyes.at[0].lens.type == LOD_LENS_NONE && self->is_tileset) {
        ctl_progress_clear();
        (void)fputs("lodctl: note: error on screen needs a lens, such as --fov 60\n", stderr);
    }
    import_close(&context->file);
    return ctl_check_scene_domains(&context->options, self->scene, error);
}

static void print_item_names(void *context, const lod_selected *entry)
{
    engine *self = context;
    lod_root root;
    if (entry->selection < 0 ||
        lod_scene_find_root(self->scene, entry->key, self->reader, &root) != LOD_OK ||
        root.item_names == NULL) {
        return;
    }
    size_t first = (size_t)floorf(entry->selection);
    for (size_t item = first; item <= (size_t)ceilf(entry->selection); item++) {
        printf("%s", item == first ? "  " : " + ");
        ctl_print_text(stdout, root.item_names[item]);
    }
}

/* A file's reader knows its roots by path, whether or not they have ids. */
static lod_status list_by_path(engine *self, const lod_changes *changes, lod_error *error)
{
    self->selections = calloc(changes->count + 1, sizeof *self->selections);
    if (self->selections == NULL) {
        return lod_fail_memory(error);
    }
    for (size_t i = 0; i < changes->count; i++) {
        lod_key key = changes->list[i].key;
        lod_root root;
        if (key.path == NULL) {
            if (lod_scene_find_root(self->scene, key, self->reader, &root) != LOD_OK) {
                return lod_fail_memory(error);
            }
            key = lod_key_of_path(root.path);
        }
        self->selections[i] = (lod_selected){key, changes->list[i].now};
    }
    return LOD_OK;
}

/* Most tilesets lie on the Earth, far from where a first camera is put. */
static void note_if_unseen(const engine *self, const lod_changes *changes)
{
    for (size_t at = 0; at < changes->count; at++) {
        if (changes->list[at].now != LOD_NONE) {
            return;
        }
    }
    ctl_progress_clear();
    (void)fprintf(stderr,
                  "lodctl: note: the tileset is out of view or too far away; its middle is at "
                  "%.10g,%.10g,%.10g\n",
                  self->middle.x, self->middle.y, self->middle.z);
}

static lod_status run_engine(engine *self, ctl_context *context, lod_error *error)
{
    const ctl_options *options = &context->options;
    lod_camera camera;
    lod_changes changes;
    if (ctl_make_camera(context, NULL, &camera, error) != LOD_OK ||
        start_engine(self, context, error) != LOD_OK ||
        load_scene(self, context, error) != LOD_OK ||
        lod_view_open(self->scene, &options->view, LOD_EVALUATOR_FAST, &self->view, error) !=
            LOD_OK ||
        lod_view_override(self->view, options->overrides.at, options->overrides.count, error) !=
            LOD_OK ||
        lod_view_step(self->view, &camera, self->stepper, &changes, error) != LOD_OK) {
        return error->status;
    }
    if (self->is_tileset && !options->view.sparse && !options->view.matched_only &&
        options->overrides.count == 0) {
        note_if_unseen(self, &changes);
    }
    if (options->uris) {
        return ctl_print_uris(self->scene, self->reader, &changes, options->json, error);
    }
    if (list_by_path(self, &changes, error) != LOD_OK) {
        return error->status;
    }
    lod_update result = {
        .list = self->selections,
        .count = changes.count,
        .has_budget = options->view.has_budget,
        .bias = changes.bias,
        .has_cost = changes.has_cost,
        .cost = changes.cost,
        .over_budget = changes.over_budget,
    };
    return print_result(options, &result, &(ctl_listing){0, print_item_names, self}, error);
}

lod_status ctl_eval(ctl_context *context, lod_error *error)
{
    if (context->options.uris && context->options.view.sparse) {
        return ctl_fail_usage(context, "--uris lists all that is drawn, so it takes no --sparse",
                              error);
    }
    engine self = {0};
    lod_status status = run_engine(&self, context, error);
    stop_engine(&self);
    return status;
}
