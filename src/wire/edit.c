/* Edits, scene documents and overrides, in and out. */
#include "wire/scene.h"

lod_status wire_read_mode(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    const char *names[LOD_OVERRIDE_ALL_LOD + 1];
    for (size_t i = 0; i < LOD_COUNT_OF(names); i++) {
        names[i] = lod_override_mode_name((lod_override_mode)i);
    }
    size_t index = 0;
    lod_status status = wire_read_choice(value, names, LOD_COUNT_OF(names), &index, error);
    *(lod_override_mode *)out = (lod_override_mode)index;
    return status;
}

static lod_status read_override(wire_arena *arena, const wire_value *value, void *out,
                                lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("mode", wire_read_mode, lod_override, mode),
        WIRE_OPTIONAL("index", wire_read_float, lod_override, index),
    };
    if (value->type == MSGPACK_OBJECT_NIL) {
        ((lod_override *)out)->remove = true;
        return LOD_OK;
    }
    return wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error);
}

lod_status wire_read_overrides(wire_arena *arena, const wire_value *value,
                               const lod_override **overrides, size_t *count, lod_error *error)
{
    return wire_read_named(arena, value, read_override, sizeof **overrides, overrides, count,
                           error);
}

static lod_status read_edit_overrides(wire_arena *arena, const wire_value *value, void *out,
                                      lod_error *error)
{
    lod_edit *edit = out;
    return wire_read_overrides(arena, value, &edit->overrides, &edit->override_count, error);
}

static lod_status read_named_heuristic(wire_arena *arena, const wire_value *value, void *out,
                                       lod_error *error)
{
    if (value->type == MSGPACK_OBJECT_NIL) {
        return LOD_OK;
    }
    return wire_read_new_heuristic(arena, value, &((lod_named_heuristic *)out)->heuristic, error);
}

static lod_status read_heuristics(wire_arena *arena, const wire_value *value, void *out,
                                  lod_error *error)
{
    lod_edit *edit = out;
    return wire_read_named(arena, value, read_named_heuristic, sizeof *edit->heuristics,
                           &edit->heuristics, &edit->heuristic_count, error);
}

static lod_status read_named_asset(wire_arena *arena, const wire_value *value, void *out,
                                   lod_error *error)
{
    if (value->type == MSGPACK_OBJECT_NIL) {
        return LOD_OK;
    }
    lod_root *asset = wire_allocate(arena, 1, sizeof *asset, error);
    ((lod_named_asset *)out)->asset = asset;
    return asset == NULL ? error->status : wire_read_asset(arena, value, asset, error);
}

static lod_status read_assets(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    lod_edit *edit = out;
    return wire_read_named(arena, value, read_named_asset, sizeof *edit->assets, &edit->assets,
                           &edit->asset_count, error);
}

static lod_status read_roots(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    lod_edit *edit = out;
    return wire_read_list_part(arena, value, edit->first_root, wire_read_root, sizeof *edit->roots,
                               &edit->roots, &edit->root_count, error);
}

static lod_status read_remove(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    lod_edit *edit = out;
    return wire_read_list(arena, value, wire_read_key, sizeof *edit->remove, &edit->remove,
                          &edit->remove_count, error);
}

static lod_status read_remove_below(wire_arena *arena, const wire_value *value, void *out,
                                    lod_error *error)
{
    lod_edit *edit = out;
    return wire_read_list(arena, value, wire_read_text, sizeof *edit->remove_below,
                          &edit->remove_below, &edit->remove_below_count, error);
}

static lod_status read_update(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    lod_edit *edit = out;
    return wire_read_list(arena, value, wire_read_patch, sizeof *edit->update, &edit->update,
                          &edit->update_count, error);
}

static lod_status read_meta(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    if (value->type != MSGPACK_OBJECT_MAP) {
        return wire_fail_type(value, "a map", error);
    }
    lod_text *meta = wire_allocate(arena, 1, sizeof *meta, error);
    ((lod_edit *)out)->meta = meta;
    return meta == NULL ? error->status : wire_read_opaque(arena, value, meta, error);
}

static const wire_field edit_fields[] = {
    WIRE_WHOLE("meta", read_meta),
    WIRE_WHOLE("heuristics", read_heuristics),
    WIRE_WHOLE("assets", read_assets),
    WIRE_WHOLE("roots", read_roots),
    WIRE_WHOLE("overrides", read_edit_overrides),
    /* A document lacks the last three. */
    WIRE_WHOLE("remove", read_remove),
    WIRE_WHOLE("remove_below", read_remove_below),
    WIRE_WHOLE("update", read_update),
};

wire_table wire_edit_table(lod_edit *edit)
{
    *edit = (lod_edit){0};
    return WIRE_TABLE(edit_fields, edit);
}

wire_table wire_scene_table(lod_edit *edit)
{
    wire_table table = wire_edit_table(edit);
    table.count -= 3;
    return table;
}

lod_status wire_read_edit(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    wire_table table = wire_edit_table(out);
    return wire_read_tables(arena, value, &table, 1, error);
}

void wire_pack_override(wire_buffer *out, const lod_override *override)
{
    if (override->remove) {
        wire_pack_nil(out);
        return;
    }
    bool has_index = override->mode == LOD_OVERRIDE_INDEXED_LOD || override->index != 0;
    wire_pack_map(out, (size_t)1 + has_index);
    wire_put_string(out, "mode", lod_override_mode_name(override->mode));
    if (has_index) {
        wire_pack_string(out, "index");
        wire_pack_float(out, override->index);
    }
}

void wire_pack_overrides(wire_buffer *out, const lod_override *overrides, size_t count)
{
    wire_pack_map(out, count);
    for (size_t i = 0; i < count; i++) {
        wire_pack_text(out, overrides[i].path);
        wire_pack_override(out, &overrides[i]);
    }
}

size_t wire_put_edit(wire_buffer *out, const lod_edit *edit)
{
    size_t count = 0;
    if (edit->remove_count > 0) {
        count++;
        wire_pack_string(out, "remove");
        wire_pack_keys(out, edit->remove, edit->remove_count);
    }
    if (edit->remove_below_count > 0) {
        count++;
        wire_pack_string(out, "remove_below");
        wire_pack_list(out, edit->remove_below_count);
        for (size_t at = 0; at < edit->remove_below_count; at++) {
            wire_pack_text(out, edit->remove_below[at]);
        }
    }
    if (edit->update_count > 0) {
        count++;
        wire_pack_string(out, "update");
        wire_pack_list(out, edit->update_count);
        for (size_t at = 0; at < edit->update_count; at++) {
            wire_pack_patch(out, &edit->update[at]);
        }
    }
    if (edit->meta != NULL) {
        count++;
        wire_pack_string(out, "meta");
        if (edit->meta->size == 0) {
            wire_pack_map(out, 0);
        }
        wire_pack_raw(out, *edit->meta);
    }
    for (size_t place = 0; place < WIRE_SECTIONS; place++) {
        wire_section section = wire_section_in_document(place);
        size_t entries = wire_section_count(edit, section);
        if (entries == 0) {
            continue;
        }
        count++;
        wire_pack_string(out, wire_section_key(section));
        (section == WIRE_ROOTS ? wire_pack_list : wire_pack_map)(out, entries);
        for (size_t at = 0; at < entries; at++) {
            wire_pack_entry(out, wire_entry_at(edit, section, at));
        }
    }
    return count;
}

size_t wire_edit_entry_count(const lod_edit *edit)
{
    return edit->remove_count + edit->remove_below_count + edit->remove_owner_count +
           edit->heuristic_count + edit->asset_count + edit->root_count + edit->update_count +
           edit->override_count;
}

void wire_pack_edit(wire_buffer *out, const lod_edit *edit)
{
    size_t map = wire_begin_map(out);
    wire_pack_end(out, map, wire_put_edit(out, edit));
}
