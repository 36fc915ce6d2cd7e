/* view.explain's result, in and out. */
#include "wire/reply.h"
#include "wire/scene.h"

static const char *const reason_names[] = {
    [LOD_REASON_INACTIVE] = "inactive", [LOD_REASON_NO_ITEMS] = "no_items",
    [LOD_REASON_OVERRIDE] = "override", [LOD_REASON_HEURISTIC] = "heuristic",
    [LOD_REASON_DEFAULT] = "default",
};

static void put_text_or_nil(wire_buffer *out, const char *key, lod_text text)
{
    wire_pack_string(out, key);
    if (text.size == 0) {
        wire_pack_nil(out);
    } else {
        wire_pack_text(out, text);
    }
}

void wire_pack_explanation(wire_buffer *out, const lod_explanation *explanation)
{
    size_t map = wire_begin_map(out);
    size_t count = 6;
    wire_put_text(out, "path", explanation->path);
    put_text_or_nil(out, "parent", explanation->parent);
    wire_put_string(out, "reason", reason_names[explanation->reason]);
    wire_pack_string(out, "selection");
    wire_pack_selection(out, explanation->selection);
    wire_put_bool(out, "reported", explanation->reported);
    wire_put_double(out, "bias", explanation->bias);
    if (explanation->from_leftover) {
        count += 1;
        wire_put_bool(out, "from_leftover", true);
    }

    if (explanation->reason == LOD_REASON_OVERRIDE) {
        count += 1;
        wire_pack_string(out, "override");
        wire_pack_map(out, 4);
        wire_put_text(out, "path", explanation->override.path);
        wire_put_string(out, "mode", lod_override_mode_name(explanation->override.mode));
        wire_pack_string(out, "index");
        wire_pack_float(out, explanation->override.index);
        wire_put_string(out, "from", explanation->override_is_views ? "view" : "scene");
    } else if (explanation->reason == LOD_REASON_HEURISTIC) {
        count += 2;
        wire_put_double(out, "metric", explanation->metric);
        wire_pack_string(out, "heuristic");
        wire_pack_map(out, 3);
        put_text_or_nil(out, "name", explanation->heuristic_name);
        wire_put_uint(out, "index", explanation->heuristic_index);
        wire_pack_string(out, "definition");
        wire_pack_heuristic(out, explanation->heuristic);
    }
    wire_pack_end(out, map, count);
}

static lod_status read_reason(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    (void)arena;
    size_t index = 0;
    lod_status status =
        wire_read_choice(value, reason_names, LOD_COUNT_OF(reason_names), &index, error);
    *(lod_reason *)out = (lod_reason)index;
    return status;
}

static lod_status read_from(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    size_t index = 0;
    lod_status status =
        wire_read_choice(value, (const char *[]){"scene", "view"}, 2, &index, error);
    *(bool *)out = index == 1;
    return status;
}

/* A custom type's metric may be infinite. */
static lod_status read_metric(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    (void)arena;
    return wire_number(value, out) ? LOD_OK : wire_fail_type(value, "a number", error);
}

static lod_status read_override(wire_arena *arena, const wire_value *value, void *out,
                                lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("path", wire_read_text, lod_explanation, override.path),
        WIRE_REQUIRED("mode", wire_read_mode, lod_explanation, override.mode),
        WIRE_REQUIRED("index", wire_read_float, lod_explanation, override.index),
        WIRE_REQUIRED("from", read_from, lod_explanation, override_is_views),
    };
    return wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error);
}

static lod_status read_heuristic(wire_arena *arena, const wire_value *value, void *out,
                                 lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_OPTIONAL("name", wire_read_text, lod_explanation, heuristic_name),
        WIRE_REQUIRED("index", wire_read_size, lod_explanation, heuristic_index),
        WIRE_REQUIRED("definition", wire_read_new_heuristic, lod_explanation, heuristic),
    };
    return wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error);
}

lod_status wire_read_explanation(wire_arena *arena, const wire_value *value, void *out,
                                 lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("path", wire_read_text, lod_explanation, path),
        WIRE_OPTIONAL("parent", wire_read_text, lod_explanation, parent),
        WIRE_REQUIRED("reason", read_reason, lod_explanation, reason),
        WIRE_REQUIRED("selection", wire_read_selection, lod_explanation, selection),
        WIRE_REQUIRED("reported", wire_read_bool, lod_explanation, reported),
        WIRE_REQUIRED("bias", wire_read_double, lod_explanation, bias),
        WIRE_OPTIONAL("from_leftover", wire_read_bool, lod_explanation, from_leftover),
        WIRE_OPTIONAL("metric", read_metric, lod_explanation, metric),
        WIRE_WHOLE("override", read_override),
        WIRE_WHOLE("heuristic", read_heuristic),
    };
    lod_explanation *explanation = out;
    *explanation = (lod_explanation){0};
    if (wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error) != LOD_OK) {
        return error->status;
    }
    if (explanation->reason == LOD_REASON_HEURISTIC && explanation->heuristic == NULL) {
        return wire_fail_missing("heuristic", error);
    }
    return LOD_OK;
}
