/* explain: why a root shows what it does. */
#include "lodctl/camera.h"
#include "lodctl/output.h"
#include "lodctl/values.h"
#include "wire/reply.h"
#include "wire/scene.h"

#include <float.h>
#include <math.h>

static void print_label(const char *label)
{
    printf("  %-11s", label);
}

static void print_override(const lod_explanation *why)
{
    printf("the %s's override at ", why->override_is_views ? "view" : "scene");
    ctl_print_text(stdout, why->override.path);
    printf(": %s", lod_override_mode_name(why->override.mode));
    if (why->override.mode == LOD_OVERRIDE_INDEXED_LOD) {
        printf(" %g", (double)why->override.index);
    }
    printf("\n");
}

static lod_status print_heuristic(const lod_explanation *why, lod_error *error)
{
    if (why->heuristic_name.size > 0) {
        printf("the heuristic ");
        ctl_print_text(stdout, why->heuristic_name);
        printf("\n");
    } else {
        printf("its own heuristics[%zu]\n", why->heuristic_index);
    }
    print_label("metric");
    if (why->heuristic->type != LOD_HEURISTIC_SCREEN_ERROR) {
        printf("%.9g, at bias %g and before hysteresis\n", why->metric, why->bias);
    } else if (why->metric > LOD_MOST_ERROR) {
        printf("none: it is out of view\n");
    } else {
        printf("an error of %.9g is allowed, at bias %g and before hysteresis\n", why->metric,
               why->bias);
    }

    if (why->from_leftover) {
        print_label("budget");
        printf("what that bias leaves pays for this item\n");
    }

    print_label("heuristic");
    wire_buffer definition = CTL_TEXT_BUFFER;
    wire_pack_heuristic(&definition, why->heuristic);
    return ctl_print_packed(&definition, DOCUMENT_YAML, error);
}

static lod_status print_text(const lod_explanation *why, lod_error *error)
{
    ctl_print_text(stdout, why->path);
    printf("\n");
    print_label("selection");
    ctl_print_selection(why->selection);
    printf("%s\n", why->reported || why->reason == LOD_REASON_INACTIVE
                       ? ""
                       : ", which the view leaves out");
    if (why->parent.size > 0) {
        print_label("parent");
        ctl_print_text(stdout, why->parent);
        printf("\n");
    }
    print_label("because of");
    switch (why->reason) {
    case LOD_REASON_INACTIVE:
        printf("its parent, which does not show the item that it lies in\n");
        break;
    case LOD_REASON_NO_ITEMS:
        printf("its having no items\n");
        break;
    case LOD_REASON_DEFAULT:
        printf("its default_index: no heuristic suits these domains and this camera\n");
        break;
    case LOD_REASON_OVERRIDE:
        print_override(why);
        break;
    case LOD_REASON_HEURISTIC:
        return print_heuristic(why, error);
    }
    return LOD_OK;
}

static lod_status look(ctl_context *context, uint32_t *view, lod_error *error)
{
    lod_camera camera;
    lod_vec3 up;
    if (context->argument_count != 2 || context->options.scene != NULL) {
        return ctl_fail_usage(context, "give a scene and a root, or --view and a root", error);
    }
    if (ctl_make_camera(context, NULL, &camera, error) != LOD_OK ||
        ctl_connect(context, NULL, error) != LOD_OK ||
        ctl_open_view(context, &up, error) != LOD_OK) {
        return error->status;
    }
    *view = context->view;
    ctl_turn_eyes(context, NULL, up);
    return lod_client_camera(context->client, *view, &camera, NULL, error);
}

static lod_status watch(ctl_context *context, uint32_t *view, lod_error *error)
{
    if (context->argument_count != 1 ||
        ctl_options_find_stray(&context->options,
                               CTL_COMMON | CTL_CONNECTION | CTL_EXPLAIN | CTL_SCENE)) {
        return ctl_fail_usage(
            context, "--view stands in place of a scene, a camera and view options", error);
    }
    lod_opened opened;
    if (ctl_connect(context, NULL, error) != LOD_OK ||
        lod_client_watch_in(context->client, context->options.scene, context->options.watched,
                            &opened, error) != LOD_OK) {
        return error->status;
    }
    *view = opened.view;
    return LOD_OK;
}

lod_status ctl_explain(ctl_context *context, lod_error *error)
{
    lod_key root;
    if (ctl_parse_key(context->arguments[context->argument_count - 1], &root, error) != LOD_OK) {
        context->is_misused = true;
        return error->status;
    }
    uint32_t view = 0;
    lod_explanation why;
    if ((context->options.watched != NULL ? watch : look)(context, &view, error) != LOD_OK ||
        lod_client_explain(context->client, view, root, &why, error) != LOD_OK) {
        return error->status;
    }
    if (!context->options.json) {
        return print_text(&why, error);
    }
    why.metric = fmax(-DBL_MAX, fmin(why.metric, DBL_MAX)); /* JSON has no infinity */
    wire_buffer out = CTL_TEXT_BUFFER;
    wire_pack_explanation(&out, &why);
    return ctl_print_packed(&out, DOCUMENT_JSON, error);
}
