#include "store/record.h"

#include "wire/frame.h"
#include "wire/scene.h"

static bool has_room(const wire_buffer *out)
{
    return out->count < STORE_SLICE_SIZE && !out->failed;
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

static bool pack_root_if_read(wire_buffer *out, lod_status status, const lod_root *root)
{
    if (status == LOD_OK) {
        wire_pack_root(out, root);
    }
    out->failed = out->failed || status == LOD_UNAVAILABLE;
    return status == LOD_OK;
}

static bool pack_next_root(wire_buffer *out, const lod_scene *scene, size_t *at, lod_reader *reader)
{
    lod_root root;
    return pack_root_if_read(out, lod_scene_next_root(scene, at, reader, &root), &root);
}

static size_t begin_slice(wire_buffer *out, store_part part)
{
    static const char *const keys[] = {
        [STORE_HEURISTICS] = "heuristics",
        [STORE_OVERRIDES] = "overrides",
        [STORE_ROOTS] = "roots",
    };
    wire_pack_map(out, 1);
    wire_pack_string(out, keys[part]);
    return part == STORE_ROOTS ? wire_begin_list(out) : wire_begin_map(out);
}

void store_pack_copy(wire_buffer *out, const lod_scene *scene, store_cursor *cursor,
                     lod_reader *reader)
{
    static entry_packer *const packers[] = {
        [STORE_HEURISTICS] = pack_next_heuristic,
        [STORE_OVERRIDES] = pack_next_override,
        [STORE_ROOTS] = pack_next_root,
    };
    if (cursor->part == STORE_META) {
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
    *cursor = (store_cursor){.part = cursor->part + 1};
}

void store_pack_moved(wire_buffer *out, const lod_scene *scene, store_moved *moved,
                      lod_reader *reader)
{
    size_t begun = begin_slice(out, STORE_ROOTS);
    size_t count = 0;
    for (lod_key key; has_room(out) && store_moved_take(moved, &key);) {
        lod_root root;
        count += pack_root_if_read(out, lod_scene_find_root(scene, key, reader, &root), &root);
    }
    wire_pack_end(out, begun, count);
}

store_contents store_contents_of(const lod_edit *edit, size_t size)
{
    store_contents contents = {.size = size, .root_count = edit->root_count};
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

lod_status store_replay(lod_scene *scene, lod_text record, store_contents *contents,
                        lod_error *error)
{
    if (wire_scan_value(record, error) != LOD_OK) {
        return error->status;
    }
    wire_arena arena;
    if (!wire_arena_init(&arena, WIRE_ARENA_SMALL)) {
        return lod_fail_memory(error);
    }
    arena.allowance = SIZE_MAX / 2; /* it was accepted once */
    wire_value value;
    lod_edit edit;
    bool applied = wire_unpack(&arena, record, &value, error) == LOD_OK &&
                   wire_read_edit(&arena, &value, &edit, error) == LOD_OK &&
                   lod_scene_edit(scene, &edit, error) == LOD_OK;
    if (applied) {
        *contents = store_contents_of(&edit, record.size);
    }
    wire_arena_close(&arena);
    return applied ? LOD_OK : error->status;
}
