#include "catalog/record.h"

#include "sched/workers.h"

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

static bool was_read(wire_buffer *out, lod_status status)
{
    out->failed = out->failed || status == LOD_UNAVAILABLE;
    return status == LOD_OK;
}

static size_t begin_slice(wire_buffer *out, wire_section section)
{
    wire_pack_map(out, 1);
    return wire_begin_section(out, section);
}

void lod_record_pack_copy(wire_buffer *out, const lod_scene *scene, lod_copy_cursor *cursor,
                          lod_reader *reader)
{
    if (!cursor->has_begun) {
        pack_meta(out, scene);
        cursor->has_begun = true;
        return;
    }
    size_t begun = begin_slice(out, cursor->section);
    size_t count = 0;
    wire_entry_room room;
    wire_entry entry = {cursor->section};
    while (has_room(out) &&
           was_read(out, wire_next_entry(scene, &cursor->at, reader, &room, &entry))) {
        if (entry.section == WIRE_ROOTS && room.root.owner != 0) {
            lod_task_pause(true);
            continue;
        }
        wire_pack_entry(out, entry);
        count++;
    }
    wire_pack_end(out, begun, count);
    if (has_room(out)) {
        *cursor = (lod_copy_cursor){true, cursor->section + 1};
    }
    if (count == 0 &&
        !out->failed) { /* so that a scene which needs no newer key is stored with none */
        wire_buffer_rewind(out, 0);
        wire_pack_map(out, 0);
    }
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

void lod_record_pack_roots(wire_buffer *out, const lod_scene *scene, const lod_edit *edit,
                           lod_reader *reader)
{
    lod_moved seen = {0}; /* an edit may name a root only once */
    size_t begun = begin_slice(out, WIRE_ROOTS);
    for (size_t at = 0; at < edit->remove_count + edit->update_count; at++) {
        lod_key key =
            at < edit->remove_count ? edit->remove[at] : edit->update[at - edit->remove_count].root;
        lod_root root;
        lod_task_pause(true);
        if (was_read(out, lod_scene_find_root(scene, key, reader, &root)) &&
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
