#include "eval/options.h"

#include "base/memory.h"
#include "base/text.h"
#include "heuristic/range.h"
#include "heuristic/rule.h"
#include "scene/check.h"

#include <math.h>

enum {
    DEFAULT_MAX_ERROR = 16,
};

lod_view_options lod_view_options_default(void)
{
    static const lod_text imaging = {"imaging", sizeof "imaging" - 1};
    return (lod_view_options){
        .domains = &imaging, .domain_count = 1, .cull = true, .max_error = DEFAULT_MAX_ERROR};
}

static lod_status check_width(double width, double below, const char *name, lod_error *error)
{
    if (width >= 0 && width < below) {
        return LOD_OK;
    }
    if (lod_check_finite(width, "", error) == LOD_OK) {
        lod_fail(error, LOD_BAD_REQUEST, "must be %s, not %g", width < 0 ? "0 or more" : "below 1",
                 width);
    }
    return lod_error_within(error, "hysteresis.%s", name);
}

static lod_status check_error(const lod_view_options *options, lod_error *error)
{
    const lod_hysteresis_widths *widths = &options->hysteresis;
    if (options->max_error < 0) {
        lod_fail(error, LOD_BAD_REQUEST, "must be above 0, not %g", options->max_error);
        return lod_error_within(error, "max_error");
    }
    if (lod_check_coordinate(options->max_error, "max_error", error) ||
        check_width(widths->screen_error, INFINITY, "screen_error", error)) {
        return error->status;
    }
    if (widths->relative + widths->screen_error / options->max_error >= 1) {
        lod_fail(error, LOD_BAD_REQUEST, "must be below max_error%s, which is %g",
                 widths->relative > 0 ? " less its relative width" : "",
                 options->max_error * (1 - widths->relative));
        return lod_error_within(error, "hysteresis.screen_error");
    }
    return LOD_OK;
}

static lod_status check_options(const lod_view_options *options, lod_error *error)
{
    const lod_hysteresis_widths *widths = &options->hysteresis;
    if (check_width(widths->distance, INFINITY, "distance", error) ||
        check_width(widths->screen_size, INFINITY, "screen_size", error) ||
        check_width(widths->signal, INFINITY, "signal", error) ||
        check_width(widths->relative, 1, "relative", error) || check_error(options, error) ||
        lod_check_limit(options->blend_steps, (lod_limit){LOD_MAX_BLEND_STEPS}, "steps",
                        "blend_steps", error) ||
        lod_check_limit(options->domain_count, (lod_limit){LOD_MAX_DOMAINS}, "domains", "domains",
                        error)) {
        return error->status;
    }
    if (lod_check_limit(options->move_every_count, (lod_limit){LOD_MAX_MOVE_LEVELS}, "levels",
                        "move_every", error)) {
        return error->status;
    }
    for (size_t at = 0; at < options->move_every_count; at++) {
        if (options->move_every[at] == 0) {
            lod_fail(error, LOD_BAD_REQUEST, "must be 1 or more");
            return lod_error_within(error, "move_every[%zu]", at);
        }
    }
    for (size_t at = 0; at < options->domain_count; at++) {
        if (lod_check_limit(options->domains[at].size, (lod_limit){LOD_LONGEST_NAME}, "bytes", "",
                            error)) {
            return lod_error_within(error, "domains[%zu]", at);
        }
    }
    return LOD_OK;
}

lod_status lod_options_copy(const lod_view_options *given, lod_view_options **copy,
                            lod_error *error)
{
    lod_view_options filled = *given;
    filled.max_error = given->max_error == 0 ? DEFAULT_MAX_ERROR : given->max_error;
    const lod_view_options *options = &filled;
    if (check_options(options, error)) {
        return error->status;
    }
    size_t size = sizeof *options + options->domain_count * sizeof(lod_text);
    for (size_t at = 0; at < options->domain_count; at++) {
        size += options->domains[at].size;
    }
    lod_view_options *made = lod_malloc(size);
    if (made == NULL) {
        return lod_fail_memory(error);
    }
    lod_text *domains = (lod_text *)(made + 1);
    char *end = (char *)(domains + options->domain_count);
    for (size_t at = 0; at < options->domain_count; at++) {
        domains[at] = lod_text_append(&end, options->domains[at]);
    }
    *made = *options;
    made->domains = domains;
    *copy = made;
    return LOD_OK;
}
