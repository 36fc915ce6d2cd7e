#include "wire/details.h"

#include "wire/scene.h"
#include "wire/space.h"

#include <string.h>

const char *wire_detail_name(wire_detail_kind kind)
{
    static const char *const names[] = {
        [WIRE_DETAIL_HEURISTIC] = "heuristics",
        [WIRE_DETAIL_ASSET] = "assets",
        [WIRE_DETAIL_ROOT] = "described",
        [WIRE_DETAIL_MOVE] = "moved",
    };
    return names[kind];
}

/* Most roots of a large world have only this, and their keys would double its size. */
static void pack_description(wire_buffer *out, const lod_root *root)
{
    if (root->asset.size == 0 || root->data.size > 0) {
        wire_pack_root(out, root);
        return;
    }
    wire_pack_list(out, 4);
    wire_pack_text(out, root->path);
    if (root->has_id) {
        wire_pack_uint(out, root->id);
    } else {
        wire_pack_nil(out);
    }
    wire_pack_text(out, root->asset);
    wire_pack_place(out, &root->transform);
}

lod_status wire_read_description(wire_arena *arena, const wire_value *value, void *out,
                                 lod_error *error)
{
    if (value->type != MSGPACK_OBJECT_ARRAY || value->via.array.size < 4) {
        return wire_read_root(arena, value, out, error);
    }
    const wire_value *list = value->via.array.ptr;
    lod_root *root = out;
    *root = (lod_root){.has_id = list[1].type != MSGPACK_OBJECT_NIL};
    if (wire_read_text(arena, &list[0], &root->path, error) != LOD_OK ||
        (root->has_id && wire_read_uint32(arena, &list[1], &root->id, error) != LOD_OK) ||
        wire_read_text(arena, &list[2], &root->asset, error) != LOD_OK) {
        return error->status;
    }
    return wire_read_place(arena, &list[3], &root->transform, error);
}

static void end_key(const wire_buffer *out, wire_detail *entry, wire_detail_kind kind)
{
    entry->kind = (uint8_t)kind;
    entry->key_size = (uint16_t)(out->count - entry->start);
}

static bool pack_entry(wire_buffer *out, wire_detail *entry, const lod_descriptions *list,
                       size_t at, const lod_scene *scene, lod_reader *reader)
{
    if (at < list->moved_count) {
        wire_pack_key(out, list->moved[at].key);
        end_key(out, entry, WIRE_DETAIL_MOVE);
        wire_pack_place(out, list->moved[at].transform);
        return true;
    }
    lod_root root;
    if ((at -= list->moved_count) < list->root_count) {
        if (lod_scene_find_root(scene, list->roots[at], reader, &root) != LOD_OK) {
            return false;
        }
        wire_pack_key(out, list->roots[at]);
        end_key(out, entry, WIRE_DETAIL_ROOT);
        pack_description(out, &root);
    } else if ((at -= list->root_count) < list->asset_count) {
        if (lod_scene_find_asset(scene, list->assets[at], reader, &root) != LOD_OK) {
            return false;
        }
        wire_pack_text(out, list->assets[at]);
        end_key(out, entry, WIRE_DETAIL_ASSET);
        wire_pack_asset(out, &root);
    } else {
        lod_text name = list->heuristics[at - list->asset_count];
        wire_pack_text(out, name);
        end_key(out, entry, WIRE_DETAIL_HEURISTIC);
        wire_pack_heuristic(out, lod_scene_find_heuristic(scene, name));
    }
    return true;
}

static bool is_sound(const wire_buffer *bytes)
{
    return !bytes->failed && bytes->count <= UINT32_MAX;
}

bool wire_details_add(wire_details *details, const lod_descriptions *list, size_t at,
                      const lod_scene *scene, lod_reader *reader)
{
    wire_detail entry = {(uint32_t)details->bytes.count};
    bool was_read = pack_entry(&details->bytes, &entry, list, at, scene, reader);
    entry.size = (uint32_t)details->bytes.count - entry.start;
    return was_read && is_sound(&details->bytes) && lod_scratch_push(&details->entries, entry);
}

bool wire_details_replace(wire_details *details, wire_detail *entry, const wire_details *from,
                          const wire_detail *other)
{
    uint32_t start = entry->start;
    if (other->size > entry->size) {
        start = (uint32_t)details->bytes.count;
        wire_buffer_extend(&details->bytes, other->size);
    }
    if (!is_sound(&details->bytes)) {
        return false;
    }
    memcpy(details->bytes.at + start, from->bytes.at + other->start, other->size);
    *entry = *other;
    entry->start = start;
    return true;
}

static bool put_kind(wire_buffer *out, const wire_details *details, wire_detail_kind kind,
                     size_t first, size_t end)
{
    const wire_detail *entries = details->entries.at;
    size_t count = 0;
    size_t size = 0;
    for (const wire_detail *entry = entries + first; entry < entries + end; entry++) {
        bool is_sent = entry->kind == kind && !entry->is_dropped;
        count += is_sent;
        size += is_sent ? entry->size - (kind == WIRE_DETAIL_ROOT ? entry->key_size : 0U) : 0;
    }
    if (count == 0) {
        return false;
    }
    wire_pack_string(out, wire_detail_name(kind));
    if (kind <= WIRE_DETAIL_ASSET) {
        wire_pack_map(out, count);
    } else {
        wire_pack_list(out, kind == WIRE_DETAIL_MOVE ? 2 * count : count);
    }
    char *at = wire_buffer_extend(out, size);
    for (const wire_detail *entry = entries + first; at != NULL && entry < entries + end; entry++) {
        if (entry->kind == kind && !entry->is_dropped) {
            size_t skipped = kind == WIRE_DETAIL_ROOT ? entry->key_size : 0;
            memcpy(at, details->bytes.at + entry->start + skipped, entry->size - skipped);
            at += entry->size - skipped;
        }
    }
    return true;
}

size_t wire_put_details(wire_buffer *out, const wire_details *details, size_t first, size_t end)
{
    size_t keys = 0;
    for (wire_detail_kind kind = 0; first < end && kind < WIRE_DETAIL_KINDS; kind++) {
        keys += put_kind(out, details, kind, first, end);
    }
    return keys;
}

void wire_details_free(wire_details *details)
{
    lod_array_free(&details->entries);
    wire_buffer_free(&details->bytes);
}
