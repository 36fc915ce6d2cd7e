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
