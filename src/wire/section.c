/* The sections of a scene document, for all who write one in parts. */
#include "wire/scene.h"

const char *wire_section_key(wire_section section)
{
    static const char *const keys[] = {
        [WIRE_HEURISTICS] = "heuristics",
        [WIRE_ASSETS] = "assets",
        [WIRE_OVERRIDES] = "overrides",
        [WIRE_ROOTS] = "roots",
    };
    return keys[section];
}

wire_section wire_section_in_document(size_t place)
{
    static const wire_section order[] = {WIRE_HEURISTICS, WIRE_ASSETS, WIRE_ROOTS, WIRE_OVERRIDES};
    return order[place];
}

size_t wire_section_count(const lod_edit *edit, wire_section section)
{
    const size_t counts[] = {
        [WIRE_HEURISTICS] = edit->heuristic_count,
        [WIRE_ASSETS] = edit->asset_count,
        [WIRE_OVERRIDES] = edit->override_count,
        [WIRE_ROOTS] = edit->root_count,
    };
    return counts[section];
}

size_t wire_begin_section(wire_buffer *out, wire_section section)
{
    wire_pack_string(out, wire_section_key(section));
    return section == WIRE_ROOTS ? wire_begin_list(out) : wire_begin_map(out);
}

wire_entry wire_entry_at(const lod_edit *edit, wire_section section, size_t at)
{
    switch (section) {
    case WIRE_HEURISTICS:
        return (wire_entry){section, edit->heuristics[at].name, edit->heuristics[at].heuristic};
    case WIRE_ASSETS:
        return (wire_entry){section, edit->assets[at].name, edit->assets[at].asset};
    case WIRE_OVERRIDES:
        return (wire_entry){section, edit->overrides[at].path, &edit->overrides[at]};
    case WIRE_ROOTS:
    case WIRE_SECTIONS:
        break;
    }
    return (wire_entry){section, edit->roots[at].path, &edit->roots[at]};
}

lod_status wire_next_entry(const lod_scene *scene, size_t *cursor, lod_reader *reader,
                           wire_entry_room *room, wire_entry *entry)
{
    lod_status status = LOD_NOT_FOUND;
    lod_named_heuristic named;
    switch (entry->section) {
    case WIRE_HEURISTICS:
        if (lod_scene_next_heuristic(scene, cursor, &named)) {
            *entry = (wire_entry){WIRE_HEURISTICS, named.name, named.heuristic};
            return LOD_OK;
        }
        break;
    case WIRE_ASSETS:
        if ((status = lod_scene_next_asset(scene, cursor, reader, &room->root)) == LOD_OK) {
            *entry = (wire_entry){WIRE_ASSETS, room->root.asset, room};
        }
        break;
    case WIRE_OVERRIDES:
        if (lod_scene_next_override(scene, cursor, &room->override)) {
            *entry = (wire_entry){WIRE_OVERRIDES, room->override.path, room};
            return LOD_OK;
        }
        break;
    case WIRE_ROOTS:
        if ((status = lod_scene_next_root(scene, cursor, reader, &room->root)) == LOD_OK) {
            *entry = (wire_entry){WIRE_ROOTS, room->root.path, room};
        }
        break;
    case WIRE_SECTIONS:
        break;
    }
    return status;
}

void wire_pack_entry_value(wire_buffer *out, wire_entry entry)
{
    switch (entry.section) {
    case WIRE_HEURISTICS:
        wire_pack_heuristic(out, entry.value);
        break;
    case WIRE_ASSETS:
        wire_pack_asset(out, entry.value);
        break;
    case WIRE_OVERRIDES:
        wire_pack_override(out, entry.value);
        break;
    case WIRE_ROOTS:
    case WIRE_SECTIONS:
        wire_pack_root(out, entry.value);
        break;
    }
}

void wire_pack_entry(wire_buffer *out, wire_entry entry)
{
    if (entry.section != WIRE_ROOTS) {
        wire_pack_text(out, entry.name);
    }
    wire_pack_entry_value(out, entry);
}
