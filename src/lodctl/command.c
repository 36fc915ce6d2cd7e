#include "lodctl/command.h"

#include "lodctl/camera.h"
#include "lodctl/domains.h"
#include "lodctl/fetch.h"
#include "lodctl/interrupt.h"
#include "lodctl/output.h"
#include "lodctl/values.h"

#include <limits.h>
#include <math.h>
#include <string.h>

lod_status ctl_fail_usage(ctl_context *context, const char *cause, lod_error *error)
{
    context->is_misused = true;
    return lod_fail(error, LOD_BAD_REQUEST, "%s", cause);
}

static const char *option_or_variable(const char *option, const char *name)
{
    const char *variable = getenv(name);
    return option != NULL || variable == NULL || variable[0] == '\0' ? option : variable;
}

lod_status ctl_configure(ctl_context *context, lod_client_config *config, lod_error *error)
{
    const ctl_options *options = &context->options;
    *config = (lod_client_config){
        .address = option_or_variable(options->address, "LODD_ADDRESS"),
        .token = option_or_variable(NULL, "LODD_TOKEN"),
        .ca_file = options->ca_file,
        .insecure = options->insecure,
        .retry_ms = (int)ceil(fmin(ctl_number_or(options->retry, 0) * 1000, INT_MAX)),
    };
    if (options->timeout.given) {
        double seconds = options->timeout.at[0];
        config->timeout_ms = seconds == 0 ? -1 : (int)ceil(seconds * 1000);
    }
    /* The variable may be meant for another daemon, so an address without TLS ignores it. */
    if (config->address != NULL && strstr(config->address, "s://") != NULL) {
        config->ca_file = option_or_variable(options->ca_file, "LODD_CA_FILE");
    }
    const char *token_file = options->token_file;
    if (config->token == NULL) {
        token_file = option_or_variable(token_file, "LODD_TOKEN_FILE");
    }
    if (token_file == NULL) {
        return LOD_OK;
    }
    config->token = context->token.text;
    return lod_secret_read(token_file, &context->token, error);
}

lod_status ctl_connect(ctl_context *context, const lod_client_listener *listener, lod_error *error)
{
    lod_client_config config;
    if (ctl_configure(context, &config, error) != LOD_OK) {
        return error->status;
    }
    if (listener != NULL) {
        config.listener = *listener;
    }
    return lod_client_connect(&config, &context->client, error);
}

static bool is_unknown(const lod_heuristic *heuristic, const lod_plugins *plugins)
{
    if (heuristic == NULL || heuristic->type != LOD_HEURISTIC_OTHER) {
        return false;
    }
    for (size_t i = 0; i < plugins->types.count; i++) {
        if (lod_text_equal(heuristic->type_name, lod_text_of(plugins->types.at[i]->name))) {
            return false;
        }
    }
    return true;
}

static const lod_heuristic *find_unknown(const lod_edit *scene, const lod_plugins *plugins)
{
    for (size_t i = 0; i < scene->heuristic_count; i++) {
        if (is_unknown(scene->heuristics[i].heuristic, plugins)) {
            return scene->heuristics[i].heuristic;
        }
    }
    for (size_t i = 0; i < scene->asset_count + scene->root_count; i++) {
        const lod_root *root =
            i < scene->asset_count ? scene->assets[i].asset : &scene->roots[i - scene->asset_count];
        for (size_t use = 0; root != NULL && use < root->heuristic_count; use++) {
            if (is_unknown(root->heuristics[use].in_place, plugins)) {
                return root->heuristics[use].in_place;
            }
        }
    }
    return NULL;
}

static void print_note(void *context, const char *text)
{
    (void)context;
    ctl_progress_clear();
    (void)fprintf(stderr, "lodctl: note: %s\n", text);
}

lod_status ctl_load(ctl_context *context, const char *location, lod_edit *scene, lod_error *error)
{
    const ctl_options *options = &context->options;
    const double *degrees = options->area.at;
    double radians = M_PI / 180;
    import_area area = {degrees[0] * radians, degrees[1] * radians, degrees[2] * radians,
                        degrees[3] * radians};
    ctl_fetcher fetcher = {.timeout = (long)ceil(ctl_number_or(options->timeout, 60))};
    import_options how = {
        .depth = options->depth,
        .area = options->area.given ? &area : NULL,
        .triangle_pixels = ctl_number_or(options->triangle_pixels, 0),
        .base_uri = options->base_uri,
        .context = &fetcher,
        .fetch = ctl_fetch,
        .note = print_note,
    };
    ctl_progress("Reading the file", 0, 0);
    lod_status status = import_load(&context->file, location, &how, scene, error);
    ctl_fetcher_close(&fetcher);
    context->error_is_in_file = status != LOD_OK;
    const lod_heuristic *unknown = status == LOD_OK ? find_unknown(scene, &context->plugins) : NULL;
    if (unknown != NULL) {
        /* It is allowed, but may be a typing error. */
        ctl_progress_clear();
        (void)fprintf(stderr,
                      "lodctl: note: the heuristic type \"%s\" is not built in, and is passed over "
                      "without its plug-in\n",
                      lod_quote(unknown->type_name).text);
    }
    return status;
}

lod_status ctl_open_view(ctl_context *context, lod_vec3 *up, lod_error *error)
{
    const ctl_options *options = &context->options;
    lod_view_request request = {.options = &options->view, .name = options->name};
    lod_opened opened;
    ctl_defer_interrupts();
    if (ctl_check_daemon_domains(context, error) != LOD_OK ||
        lod_client_open_view(context->client, context->arguments[0], &request, &opened, error) !=
            LOD_OK) {
        return error->status;
    }
    context->has_view = true;
    context->view = opened.view;
    if (ctl_read_up(&opened.meta, up, error) != LOD_OK) {
        return error->status;
    }
    if (options->overrides.count == 0) {
        return LOD_OK;
    }
    return lod_client_override(context->client, context->view, options->overrides.at,
                               options->overrides.count, error);
}

void ctl_disconnect(ctl_context *context)
{
    if (context->has_view) {
        /* Left open, it would wait in the daemon to be resumed. */
        lod_error ignored;
        (void)lod_client_close_view(context->client, context->view, &ignored);
    }
    lod_client_close(context->client);
    context->client = NULL;
    context->has_view = false;
}

void ctl_context_close(ctl_context *context)
{
    ctl_disconnect(context);
    import_close(&context->file);
    lod_plugins_close(&context->plugins);
    lod_array_free(&context->eyes);
    ctl_options_free(&context->options);
    explicit_bzero(&context->token, sizeof context->token);
}
