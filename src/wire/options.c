/* View options, in and out. */
#include "wire/view.h"

#include <string.h>

static lod_status read_domains(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    lod_view_options *view = out;
    return wire_read_list(arena, value, wire_read_text, sizeof(lod_text), &view->domains,
                          &view->domain_count, error);
}

static lod_status read_hysteresis(wire_arena *arena, const wire_value *value, void *out,
                                  lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_OPTIONAL("distance", wire_read_double, lod_hysteresis_widths, distance),
        WIRE_OPTIONAL("screen_size", wire_read_double, lod_hysteresis_widths, screen_size),
        WIRE_OPTIONAL("screen_error", wire_read_double, lod_hysteresis_widths, screen_error),
        WIRE_OPTIONAL("signal", wire_read_double, lod_hysteresis_widths, signal),
        WIRE_OPTIONAL("relative", wire_read_double, lod_hysteresis_widths, relative),
    };
    return wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error);
}

static lod_status read_budget(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    lod_view_options *view = out;
    view->has_budget = value->type != MSGPACK_OBJECT_NIL;
    return view->has_budget ? wire_read_uint64(arena, value, &view->budget, error) : LOD_OK;
}

static lod_status read_move_every(wire_arena *arena, const wire_value *value, void *out,
                                  lod_error *error)
{
    lod_view_options *view = out;
    const uint32_t *list = NULL;
    if (wire_read_list(arena, value, wire_read_uint32, sizeof *list, &list, &view->move_every_count,
                       error) != LOD_OK) {
        return error->status;
    }
    /* The engine refuses a count that is too high. */
    for (size_t at = 0; at < view->move_every_count && at < LOD_MAX_MOVE_LEVELS; at++) {
        view->move_every[at] = list[at];
    }
    return LOD_OK;
}

wire_table wire_options_table(wire_options *options)
{
    /* In the order of the WIRE_OPTION bits. */
    static const wire_field fields[] = {
        WIRE_OPTIONAL("domains", read_domains, wire_options, view),
        WIRE_OPTIONAL("hysteresis", read_hysteresis, wire_options, view.hysteresis),
        WIRE_OPTIONAL("blend", wire_read_bool, wire_options, view.blend),
        WIRE_OPTIONAL("blend_steps", wire_read_uint32, wire_options, view.blend_steps),
        WIRE_OPTIONAL("sparse", wire_read_bool, wire_options, view.sparse),
        WIRE_OPTIONAL("matched_only", wire_read_bool, wire_options, view.matched_only),
        WIRE_OPTIONAL("cull", wire_read_bool, wire_options, view.cull),
        WIRE_FIELD("budget", read_budget, offsetof(wire_options, view), WIRE_IS_NULLABLE),
        WIRE_OPTIONAL("lockstep", wire_read_bool, wire_options, lockstep),
        WIRE_OPTIONAL("max_error", wire_read_positive, wire_options, view.max_error),
        WIRE_OPTIONAL("report_cost", wire_read_bool, wire_options, view.report_cost),
        WIRE_OPTIONAL("describe", wire_read_bool, wire_options, view.describe),
        WIRE_OPTIONAL("move_every", read_move_every, wire_options, view),
    };
    *options = (wire_options){.view = lod_view_options_default()};
    return WIRE_TABLE(fields, options);
}

wire_options wire_options_of(const lod_view_options *view, bool lockstep)
{
    return (wire_options){view == NULL ? lod_view_options_default() : *view, lockstep,
                          WIRE_OPTION_ALL};
}

void wire_options_apply(const wire_options *options, lod_view_options *view, bool *lockstep)
{
    const lod_view_options *from = &options->view;
    uint32_t given = options->given;
    if (given & WIRE_OPTION_DOMAINS) {
        view->domains = from->domains;
        view->domain_count = from->domain_count;
    }
    if (given & WIRE_OPTION_BUDGET) {
        view->has_budget = from->has_budget;
        view->budget = from->budget;
    }
    if (given & WIRE_OPTION_MOVE_EVERY) {
        memcpy(view->move_every, from->move_every, sizeof view->move_every);
        view->move_every_count = from->move_every_count;
    }
    view->describe = (given & WIRE_OPTION_DESCRIBE ? from : view)->describe;
    view->hysteresis = (given & WIRE_OPTION_HYSTERESIS ? from : view)->hysteresis;
    view->blend = (given & WIRE_OPTION_BLEND ? from : view)->blend;
    view->blend_steps = (given & WIRE_OPTION_BLEND_STEPS ? from : view)->blend_steps;
    view->sparse = (given & WIRE_OPTION_SPARSE ? from : view)->sparse;
    view->matched_only = (given & WIRE_OPTION_MATCHED_ONLY ? from : view)->matched_only;
    view->cull = (given & WIRE_OPTION_CULL ? from : view)->cull;
    view->max_error = (given & WIRE_OPTION_MAX_ERROR ? from : view)->max_error;
    view->report_cost = (given & WIRE_OPTION_REPORT_COST ? from : view)->report_cost;
    *lockstep = given & WIRE_OPTION_LOCKSTEP ? options->lockstep : *lockstep;
}

static void put_flag(wire_buffer *out, bool given, const char *key, bool value)
{
    if (given) {
        wire_put_bool(out, key, value);
    }
}

size_t wire_put_options(wire_buffer *out, const wire_options *options)
{
    const lod_view_options *view = &options->view;
    uint32_t given = options->given;
    if (given & WIRE_OPTION_DOMAINS) {
        wire_pack_string(out, "domains");
        wire_pack_list(out, view->domain_count);
        for (size_t i = 0; i < view->domain_count; i++) {
            wire_pack_text(out, view->domains[i]);
        }
    }
    if (given & WIRE_OPTION_HYSTERESIS) {
        wire_pack_string(out, "hysteresis");
        wire_pack_map(out, 5);
        wire_put_double(out, "distance", view->hysteresis.distance);
        wire_put_double(out, "screen_size", view->hysteresis.screen_size);
        wire_put_double(out, "screen_error", view->hysteresis.screen_error);
        wire_put_double(out, "signal", view->hysteresis.signal);
        wire_put_double(out, "relative", view->hysteresis.relative);
    }
    if (given & WIRE_OPTION_MAX_ERROR) {
        double usual = lod_view_options_default().max_error;
        wire_put_double(out, "max_error", view->max_error == 0 ? usual : view->max_error);
    }
    if (given & WIRE_OPTION_BLEND_STEPS) {
        wire_put_uint(out, "blend_steps", view->blend_steps);
    }
    if (given & WIRE_OPTION_BUDGET) {
        wire_pack_string(out, "budget");
        if (view->has_budget) {
            wire_pack_uint(out, view->budget);
        } else {
            wire_pack_nil(out);
        }
    }
    if (given & WIRE_OPTION_MOVE_EVERY) {
        wire_pack_string(out, "move_every");
        wire_pack_list(out, view->move_every_count);
        for (size_t at = 0; at < view->move_every_count; at++) {
            wire_pack_uint(out, at < LOD_MAX_MOVE_LEVELS ? view->move_every[at] : 0);
        }
    }
    put_flag(out, given & WIRE_OPTION_DESCRIBE, "describe", view->describe);
    put_flag(out, given & WIRE_OPTION_BLEND, "blend", view->blend);
    put_flag(out, given & WIRE_OPTION_SPARSE, "sparse", view->sparse);
    put_flag(out, given & WIRE_OPTION_MATCHED_ONLY, "matched_only", view->matched_only);
    put_flag(out, given & WIRE_OPTION_CULL, "cull", view->cull);
    put_flag(out, given & WIRE_OPTION_REPORT_COST, "report_cost", view->report_cost);
    put_flag(out, given & WIRE_OPTION_LOCKSTEP, "lockstep", options->lockstep);
    return (size_t)__builtin_popcount(given);
}
