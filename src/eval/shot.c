#include "eval/shot.h"

#include "heuristic/range.h"
#include "scene/check.h"

#include <math.h>

static lod_text copy_text(char **end, lod_text text)
{
    lod_text copy = {*end, text.size};
    if (text.size > 0) {
        *end = mempcpy(*end, text.data, text.size);
    }
    return copy;
}

bool lod_shot_take(lod_shot *shot, const lod_camera *camera)
{
    size_t names_size = 0;
    for (size_t at = 0; at < camera->signal_count; at++) {
        names_size += camera->signals[at].name.size;
    }
    shot->eyes.count = shot->signals.count = 0;
    if (!lod_array_reserve(&shot->eyes, camera->eye_count) ||
        !lod_array_reserve(&shot->signals, camera->signal_count) ||
        !lod_array_reserve(&shot->names, names_size)) {
        return false;
    }

    shot->bias = camera->bias;
    shot->has_lens = false;
    for (size_t at = 0; at < camera->eye_count; at++) {
        shot->eyes.at[shot->eyes.count++] = camera->eyes[at];
        shot->has_lens |= camera->eyes[at].lens.type != LOD_LENS_NONE;
    }
    char *end = shot->names.at;
    for (size_t at = 0; at < camera->signal_count; at++) {
        shot->signals.at[shot->signals.count++] =
            (lod_signal){copy_text(&end, camera->signals[at].name), camera->signals[at].value};
    }
    return true;
}

void lod_shot_free(lod_shot *shot)
{
    lod_array_free(&shot->eyes);
    lod_array_free(&shot->signals);
    lod_array_free(&shot->names);
}

size_t lod_shot_memory(const lod_shot *shot)
{
    return lod_array_memory(&shot->eyes) + lod_array_memory(&shot->signals) +
           lod_array_memory(&shot->names);
}

const double *lod_shot_signal(const lod_shot *shot, lod_text name)
{
    for (size_t at = 0; at < shot->signals.count; at++) {
        if (lod_text_equal(shot->signals.at[at].name, name)) {
            return &shot->signals.at[at].value;
        }
    }
    return NULL;
}

bool lod_shot_offers_the_same(const lod_shot *a, const lod_shot *b)
{
    bool same = a->has_lens == b->has_lens && a->signals.count == b->signals.count;
    for (size_t at = 0; same && at < a->signals.count; at++) {
        /* Some languages' maps come in a new order each time. */
        same = lod_text_equal(a->signals.at[at].name, b->signals.at[at].name) ||
               (lod_shot_signal(b, a->signals.at[at].name) != NULL &&
                lod_shot_signal(a, b->signals.at[at].name) != NULL);
    }
    return same;
}

lod_view_options lod_view_options_default(void)
{
    static const lod_text imaging = {"imaging", sizeof "imaging" - 1};
    return (lod_view_options){.domains = &imaging, .domain_count = 1, .cull = true};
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

static lod_status check_options(const lod_view_options *options, lod_error *error)
{
    const lod_hysteresis_widths *widths = &options->hysteresis;
    if (check_width(widths->distance, INFINITY, "distance", error) ||
        check_width(widths->screen_size, INFINITY, "screen_size", error) ||
        check_width(widths->signal, INFINITY, "signal", error) ||
        check_width(widths->relative, 1, "relative", error) ||
        lod_check_limit(options->blend_steps, (lod_limit){LOD_MAX_BLEND_STEPS}, "steps",
                        "blend_steps", error) ||
        lod_check_limit(options->domain_count, (lod_limit){LOD_MAX_DOMAINS}, "domains", "domains",
                        error)) {
        return error->status;
    }
    for (size_t at = 0; at < options->domain_count; at++) {
        if (lod_check_limit(options->domains[at].size, (lod_limit){LOD_LONGEST_NAME}, "bytes", "",
                            error)) {
            return lod_error_within(error, "domains[%zu]", at);
        }
    }
    return LOD_OK;
}

lod_status lod_options_copy(const lod_view_options *options, lod_view_options **copy,
                            lod_error *error)
{
    if (check_options(options, error)) {
        return error->status;
    }
    size_t size = sizeof *options + options->domain_count * sizeof(lod_text);
    for (size_t at = 0; at < options->domain_count; at++) {
        size += options->domains[at].size;
    }
    lod_view_options *made = malloc(size);
    if (made == NULL) {
        return lod_fail_memory(error);
    }
    lod_text *domains = (lod_text *)(made + 1);
    char *end = (char *)(domains + options->domain_count);
    for (size_t at = 0; at < options->domain_count; at++) {
        domains[at] = copy_text(&end, options->domains[at]);
    }
    *made = *options;
    made->domains = domains;
    *copy = made;
    return LOD_OK;
}
