/* scene.get. The pages run through the sections of a document in order. */
#include "rpc/methods.h"

#include "rpc/reading.h"
#include "wire/scene.h"

#include <sys/param.h>

enum {
    DEFAULT_LIMIT = 2000,
    PAGE_SIZE_BYTES = 256 << 10, /* a page ends with the entry that reaches this */
    CONGESTED_PAGE_SIZE = 32 << 10,
    ROOT_NS = 400,
};

/* A cursor is the engine's 32 bits, then the section counted from 1, then the scene's serial. It
 * stays below 2^53, for the sake of JavaScript. */
enum {
    SECTION_SHIFT = 32,
    SERIAL_SHIFT = 35,
    SERIAL_MASK = (1 << 18) - 1,
};

typedef struct page {
    const lod_scene *scene;
    lod_reader *reader;
    wire_buffer *out;
    size_t page_size, max_size;
    wire_section section; /* WIRE_SECTIONS once there is no more */
    size_t cursor;
} page;

static lod_status read_cursor(const lod_hosted_scene *hosted, uint64_t cursor, page *next,
                              lod_error *error)
{
    if (cursor == 0) {
        return LOD_OK;
    }
    next->cursor = (uint32_t)cursor;
    next->section = (wire_section)(((cursor >> SECTION_SHIFT) - 1) & 7);
    if (next->section >= WIRE_SECTIONS || cursor >> SERIAL_SHIFT > SERIAL_MASK) {
        lod_fail(error, LOD_BAD_REQUEST, "not a cursor that scene.get gave");
        return lod_error_within(error, "cursor");
    }
    if (cursor >> SERIAL_SHIFT != (hosted->serial & SERIAL_MASK)) {
        lod_fail(error, LOD_CONFLICT, "the scene has been replaced; start again without a cursor");
        return lod_error_within(error, "cursor");
    }
    return LOD_OK;
}

static void put_cursor(const lod_hosted_scene *hosted, const page *done)
{
    wire_pack_string(done->out, "cursor");
    if (done->section == WIRE_SECTIONS) {
        wire_pack_nil(done->out);
        return;
    }
    uint64_t serial = hosted->serial & SERIAL_MASK;
    wire_pack_uint(done->out, serial << SERIAL_SHIFT |
                                  ((uint64_t)done->section + 1) << SECTION_SHIFT | done->cursor);
}

static bool has_room(const page *open)
{
    lod_task_pause(true);
    return !open->out->failed && open->out->count < open->page_size;
}

/* Packs what this page has of a section, and returns how many keys that made: `assets` is left out
 * if it is empty. It reads one past the page, so that the last page is known to be the last. */
static size_t put_section(page *open, wire_section section, size_t limit)
{
    wire_buffer *out = open->out;
    size_t start = out->count;
    size_t begun = wire_begin_section(out, section);
    size_t count = 0;
    while (open->section == section) {
        size_t after = open->cursor;
        wire_entry_room room;
        wire_entry entry = {section};
        lod_status status = wire_next_entry(open->scene, &after, open->reader, &room, &entry);
        out->failed |= status == LOD_UNAVAILABLE;
        if (status == LOD_NOT_FOUND) {
            open->section++;
            open->cursor = 0;
        } else if (count < limit && has_room(open)) {
            wire_pack_entry(out, entry);
            open->cursor = after;
            count++;
        } else {
            break;
        }
    }
    wire_pack_end(out, begun, count);
    bool is_left_out = section == WIRE_ASSETS && count == 0 && !out->failed;
    out->count = is_left_out ? start : out->count;
    return !is_left_out;
}

static lod_status pack_page(const lod_hosted_scene *hosted, const wire_request *request, page *open,
                            lod_error *error)
{
    if (read_cursor(hosted, request->get.cursor, open, error) != LOD_OK) {
        return error->status;
    }
    wire_buffer *out = open->out;
    lod_text meta = request->get.cursor == 0 ? lod_scene_meta(hosted->scene) : (lod_text){0};
    size_t begun = wire_begin_map(out);
    size_t keys = meta.size > 0 ? 3 : 2;
    wire_put_uint(out, "revision", hosted->revision);
    if (meta.size > 0) {
        wire_pack_string(out, "meta");
        wire_pack_raw(out, meta);
    }
    size_t limit = request->get.limit > 0 ? request->get.limit : DEFAULT_LIMIT;
    for (wire_section section = 0; section < WIRE_SECTIONS; section++) {
        keys += put_section(open, section, section == WIRE_ROOTS ? limit : SIZE_MAX);
    }
    put_cursor(hosted, open);
    wire_pack_end(out, begun, keys);
    return LOD_OK;
}

static bool fits(const page *open)
{
    lod_task_pause(true);
    return open->out->count <= open->max_size && !open->out->failed;
}

/* The names of what some roots refer to. */
typedef struct used_names {
    lod_map heuristics, assets;
} used_names;

static bool note_names(const lod_root *root, used_names *used)
{
    bool is_whole = root->asset.size == 0 || lod_map_put(&used->assets, root->asset, used);
    for (size_t at = 0; is_whole && at < root->heuristic_count; at++) {
        const lod_heuristic_use *use = &root->heuristics[at];
        is_whole = use->in_place != NULL || lod_map_put(&used->heuristics, use->name, used);
    }
    return is_whole;
}

static void put_asked_roots(const wire_request *request, const page *open, used_names *used)
{
    wire_buffer *out = open->out;
    size_t begun = wire_begin_section(out, WIRE_ROOTS);
    size_t count = 0;
    for (size_t at = 0; at < request->get.root_count && fits(open); at++) {
        lod_root root;
        lod_status status =
            lod_scene_find_root(open->scene, request->get.roots[at], open->reader, &root);
        if (status == LOD_OK && note_names(&root, used)) {
            wire_pack_root(out, &root);
            count++;
        } else {
            out->failed |= status != LOD_NOT_FOUND;
        }
    }
    wire_pack_end(out, begun, count);
}

static void put_used(const page *open, wire_section section, const lod_map *names)
{
    wire_buffer *out = open->out;
    size_t begun = wire_begin_section(out, section);
    for (size_t at = 0; at < names->pairs.count && fits(open); at++) {
        lod_root asset;
        wire_entry entry = {section, names->pairs.at[at].key, &asset};
        if (section == WIRE_HEURISTICS) {
            entry.value = lod_scene_find_heuristic(open->scene, entry.name);
        } else if (lod_scene_find_asset(open->scene, entry.name, open->reader, &asset) != LOD_OK) {
            out->failed = true;
            break;
        }
        wire_pack_entry(out, entry);
    }
    wire_pack_end(out, begun, names->pairs.count);
}

static void pack_asked(const lod_hosted_scene *hosted, const wire_request *request, page *open)
{
    open->section = WIRE_SECTIONS;
    size_t begun = wire_begin_map(open->out);
    wire_put_uint(open->out, "revision", hosted->revision);
    put_cursor(hosted, open);
    used_names used = {0};
    put_asked_roots(request, open, &used);
    put_used(open, WIRE_HEURISTICS, &used.heuristics);
    bool has_assets = used.assets.pairs.count > 0;
    if (has_assets) {
        put_used(open, WIRE_ASSETS, &used.assets);
    }
    wire_pack_end(open->out, begun, (size_t)4 + has_assets);
    lod_map_free(&used.heuristics);
    lod_map_free(&used.assets);
}

static void read_page(lod_task *task)
{
    lod_call *call = LOD_OWNER(task, lod_call, task);
    const lod_hosted_scene *hosted = call->reading.scene;
    size_t max_size = call->reading.max_size;
    size_t page_size = call->reading.is_congested ? CONGESTED_PAGE_SIZE : PAGE_SIZE_BYTES;
    wire_buffer *out = lod_reading_begin_result(call);
    page open = {hosted->scene, lod_reader_create(), out, MIN(page_size, max_size / 2),
                 max_size,      WIRE_HEURISTICS};
    if (open.reader == NULL) {
        lod_fail_memory(&call->error);
    } else if (call->request.get.roots == NULL) {
        pack_page(hosted, &call->request, &open, &call->error);
    } else {
        pack_asked(hosted, &call->request, &open);
    }
    lod_reader_destroy(open.reader);
    lod_reading_end_result(call, out, "ask for fewer roots");
}

lod_status lod_start_get(lod_call *call)
{
    return lod_reading_start(call, read_page, call->request.get.root_count * ROOT_NS);
}
