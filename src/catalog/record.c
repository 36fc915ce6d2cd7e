#include "catalog/record.h"

#include "wire/scene.h"

#include <string.h>

static bool has_room(const wire_buffer *out)
{
    return out->count < LOD_RECORD_SIZE && !out->failed;
}

static void pack_meta(wire_buffer *out, const lod_scene *scene)
{
    lod_text meta = lod_scene_meta(scene);
    wire_pack_edit(out, &(lod_edit){.meta = meta.size > 0 ? &meta : NULL});
}

/* Each of these packs the entry at `*at`, or gives false at the end. */
typedef bool entry_packer(wire_buffer *out, const lod_scene *scene, size_t *at, lod_reader *reader);

static bool pack_next_heuristic(wire_buffer *out, const lod_scene *scene, size_t *at,
                                lod_reader *reader)
{
    (void)reader;
    lod_named_heuristic named;
    if (!lod_scene_next_heuristic(scene, at, &named)) {
        return false;
    }
    wire_pack_text(out, named.name);
    wire_pack_heuristic(out, named.heuristic);
    return true;
}

static bool pack_next_override(wire_buffer *out, const lod_scene *scene, size_t *at,
                               lod_reader *reader)
{
    (void)reader;
    lod_override override;
    if (!lod_scene_next_override(scene, at, &override)) {
        return false;
    }
    wire_pack_text(out, override.path);
    wire_pack_override(out, &override);
    return true;
}

static bool was_read(wire_buffer *out, lod_status status)
{
    out->failed = out->failed || status == LOD_UNAVAILABLE;
    return status == LOD_OK;
}

static bool pack_next_root(wire_buffer *out, const lod_scene *scene, size_t *at, lod_reader *reader)
{
    lod_root root;
    if (!was_read(out, lod_scene_next_root(scene, at, reader, &root))) {
        return false;
    }
    wire_pack_root(out, &root);
    return true;
}

static size_t begin_slice(wire_buffer *out, lod_copy_part part)
{
    static const char *const keys[] = {
        [LOD_COPY_HEURISTICS] = "heuristics",
        [LOD_COPY_OVERRIDES] = "overrides",
        [LOD_COPY_ROOTS] = "roots",
    };
    wire_pack_map(out, 1);
    wire_pack_string(out, keys[part]);
    return part == LOD_COPY_ROOTS ? wire_begin_list(out) : wire_begin_map(out);
}

void lod_record_pack_copy(wire_buffer *out, const lod_scene *scene, lod_copy_cursor *cursor,
                          lod_reader *reader)
{
    static entry_packer *const packers[] = {
        [LOD_COPY_HEURISTICS] = pack_next_heuristic,
        [LOD_COPY_OVERRIDES] = pack_next_override,
        [LOD_COPY_ROOTS] = pack_next_root,
    };
    if (cursor->part == LOD_COPY_META) {
        pack_meta(out, scene);
    } else {
        size_t begun = begin_slice(out, cursor->part);
        size_t count = 0;
        while (has_room(out) && packers[cursor->part](out, scene, &cursor->at, reader)) {
            count++;
        }
        wire_pack_end(out, begun, count);
        if (!has_room(out)) {
            return;
        }
    }
    *cursor = (lod_copy_cursor){.part = cursor->part + 1};
}

static void pack_place(wire_buffer *out, const lod_transform *transform)
{
    static const double identity[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    double numbers[LOD_TRANSFORM_NUMBERS];
    memcpy(numbers, transform, sizeof numbers);
    size_t same = 0;
    while (same < LOD_COUNT_OF(identity) && numbers[same] == identity[same]) {
        same++;
    }
    size_t skipped = same == LOD_COUNT_OF(identity) ? same : 0;
    wire_pack_doubles(out, numbers + skipped, LOD_COUNT_OF(numbers) - skipped);
}

void lod_record_pack_moved(wire_buffer *out, const lod_scene *scene, lod_moved *moved,
                           lod_reader *reader)
{
    size_t begun = wire_begin_list(out);
    size_t count = 0;
    for (lod_key key; has_room(out) && lod_moved_take(moved, &key);) {
        lod_root root;
        if (was_read(out, lod_scene_find_root(scene, key, reader, &root))) {
            wire_pack_key(out, key);
            pack_place(out, &root.transform);
            count += 2;
        }
    }
    wire_pack_bool(out, moved->waiting.count > 0);
    wire_pack_end(out, begun, count + 1);
}

void lod_record_pack_roots(wire_buffer *out, const lod_scene *scene, const lod_key *keys,
                           size_t count, lod_reader *reader)
{
    lod_moved seen = {0}; /* an edit may name a root only once */
    size_t begun = begin_slice(out, LOD_COPY_ROOTS);
    for (size_t at = 0; at < count; at++) {
        lod_root root;
        if (was_read(out, lod_scene_find_root(scene, keys[at], reader, &root)) &&
            lod_moved_add(&seen, lod_key_of_path(root.path))) {
            wire_pack_root(out, &root);
        }
    }
    wire_pack_end(out, begun, seen.waiting.count);
    out->failed = out->failed || seen.incomplete;
    lod_moved_free(&seen);
}

lod_record_contents lod_record_contents_of(const lod_edit *edit, size_t size)
{
    lod_record_contents contents = {.size = size, .root_count = edit->root_count};
    if (edit->root_count > 0) {
        lod_edit rest = *edit;
        rest.root_count = 0;
        wire_buffer packed = {0};
        wire_pack_edit(&packed, &rest);
        contents.root_size = packed.count < size ? size - packed.count : 0;
        wire_buffer_free(&packed);
    }
    return contents;
}
