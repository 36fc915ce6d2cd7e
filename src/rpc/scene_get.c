/* scene.get. The pages run through the named heuristics, the overrides and then the roots. */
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

typedef enum section {
    HEURISTICS = 1,
    OVERRIDES,
    ROOTS,
    FINISHED,
} section;

/* A cursor is the engine's 32 bits, then the section, then the scene's serial. It stays below
 * 2^53, for the sake of JavaScript. */
enum {
    SECTION_SHIFT = 32,
    SERIAL_SHIFT = 34,
    SERIAL_MASK = (1 << 19) - 1,
};

typedef struct page {
    const lod_scene *scene;
    lod_reader *reader;
    wire_buffer *out;
    size_t page_size, max_size;
    section section;
    size_t cursor;
} page;

static lod_status read_cursor(const lod_hosted_scene *hosted, uint64_t cursor, page *next,
                              lod_error *error)
{
    if (cursor == 0) {
        return LOD_OK;
    }
    next->cursor = (uint32_t)cursor;
    next->section = (section)(cursor >> SECTION_SHIFT & 3);
    if (next->section < HEURISTICS || cursor >> SERIAL_SHIFT > SERIAL_MASK) {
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
    if (done->section == FINISHED) {
        wire_pack_nil(done->out);
        return;
    }
    uint64_t serial = hosted->serial & SERIAL_MASK;
    wire_pack_uint(done->out, serial << SERIAL_SHIFT | (uint64_t)done->section << SECTION_SHIFT |
                                  done->cursor);
}

static bool has_room(const page *open, section wanted)
{
    lod_task_pause(true);
    return open->section == wanted && !open->out->failed && open->out->count < open->page_size;
}

static void end_section(page *open)
{
    open->section++;
    open->cursor = 0;
}

static void put_heuristics(page *open)
{
    wire_buffer *out = open->out;
    wire_pack_string(out, "heuristics");
    size_t begun = wire_begin_map(out);
    size_t count = 0;
    for (lod_named_heuristic named; has_room(open, HEURISTICS); count++) {
        if (!lod_scene_next_heuristic(open->scene, &open->cursor, &named)) {
            end_section(open);
            break;
        }
        wire_pack_text(out, named.name);
        wire_pack_heuristic(out, named.heuristic);
    }
    wire_pack_end(out, begun, count);
}

static void put_overrides(page *open)
{
    wire_buffer *out = open->out;
    wire_pack_string(out, "overrides");
    size_t begun = wire_begin_map(out);
    size_t count = 0;
    for (lod_override override; has_room(open, OVERRIDES); count++) {
        if (!lod_scene_next_override(open->scene, &open->cursor, &override)) {
            end_section(open);
            break;
        }
        wire_pack_text(out, override.path);
        wire_pack_override(out, &override);
    }
    wire_pack_end(out, begun, count);
}

static lod_status put_roots(page *open, size_t limit, lod_error *error)
{
    wire_buffer *out = open->out;
    wire_pack_string(out, "roots");
    size_t begun = wire_begin_list(out);
    size_t count = 0;
    /* It reads one past the page, so that the last page is known to be the last. */
    while (open->section == ROOTS) {
        size_t after = open->cursor;
        lod_root root;
        lod_status status = lod_scene_next_root(open->scene, &after, open->reader, &root);
        if (status == LOD_NOT_FOUND) {
            end_section(open);
        } else if (status != LOD_OK) {
            return lod_fail_memory(error);
        } else if (count < limit && has_room(open, ROOTS)) {
            wire_pack_root(out, &root);
            open->cursor = after;
            count++;
        } else {
            break;
        }
    }
    wire_pack_end(out, begun, count);
    return LOD_OK;
}

static lod_status pack_page(const lod_hosted_scene *hosted, const wire_request *request, page *open,
                            lod_error *error)
{
    if (read_cursor(hosted, request->get.cursor, open, error) != LOD_OK) {
        return error->status;
    }
    wire_buffer *out = open->out;
    lod_text meta = request->get.cursor == 0 ? lod_scene_meta(hosted->scene) : (lod_text){0};
    wire_pack_map(out, meta.size > 0 ? 6 : 5);
    wire_put_uint(out, "revision", hosted->revision);
    if (meta.size > 0) {
        wire_pack_string(out, "meta");
        wire_pack_raw(out, meta);
    }
    put_heuristics(open);
    put_overrides(open);
    lod_status status =
        put_roots(open, request->get.limit > 0 ? request->get.limit : DEFAULT_LIMIT, error);
    put_cursor(hosted, open);
    return status;
}

static bool fits(const page *open)
{
    lod_task_pause(true);
    return open->out->count <= open->max_size && !open->out->failed;
}

/* Notes in `used` the names of the heuristics that they use. */
static lod_status put_asked_roots(const wire_request *request, const page *open, lod_map *used,
                                  lod_error *error)
{
    wire_buffer *out = open->out;
    wire_pack_string(out, "roots");
    size_t begun = wire_begin_list(out);
    size_t count = 0;
    for (size_t at = 0; at < request->get.root_count && fits(open); at++) {
        lod_root root;
        lod_status status =
            lod_scene_find_root(open->scene, request->get.roots[at], open->reader, &root);
        if (status == LOD_NOT_FOUND) {
            continue;
        }
        for (size_t use = 0; status == LOD_OK && use < root.heuristic_count; use++) {
            const lod_heuristic_use *listed = &root.heuristics[use];
            if (listed->in_place == NULL && !lod_map_put(used, listed->name, used)) {
                status = LOD_UNAVAILABLE;
            }
        }
        if (status != LOD_OK) {
            return lod_fail_memory(error);
        }
        wire_pack_root(out, &root);
        count++;
    }
    wire_pack_end(out, begun, count);
    return LOD_OK;
}

static void put_used_heuristics(const page *open, const lod_map *used)
{
    wire_buffer *out = open->out;
    wire_pack_string(out, "heuristics");
    wire_pack_map(out, used->pairs.count);
    for (size_t at = 0; at < used->pairs.count && fits(open); at++) {
        lod_text name = used->pairs.at[at].key;
        wire_pack_text(out, name);
        wire_pack_heuristic(out, lod_scene_find_heuristic(open->scene, name));
    }
}

static lod_status pack_asked(const lod_hosted_scene *hosted, const wire_request *request,
                             page *open, lod_error *error)
{
    open->section = FINISHED;
    wire_pack_map(open->out, 4);
    wire_put_uint(open->out, "revision", hosted->revision);
    put_cursor(hosted, open);
    lod_map used = {0};
    lod_status status = put_asked_roots(request, open, &used, error);
    put_used_heuristics(open, &used);
    lod_map_free(&used);
    return status;
}

static void read_page(lod_task *task)
{
    lod_call *call = LOD_OWNER(task, lod_call, task);
    const lod_hosted_scene *hosted = call->reading.scene;
    size_t max_size = call->reading.max_size;
    size_t page_size = call->reading.is_congested ? CONGESTED_PAGE_SIZE : PAGE_SIZE_BYTES;
    wire_buffer *out = lod_reading_begin_result(call);
    page open = {hosted->scene, lod_reader_create(), out, MIN(page_size, max_size / 2),
                 max_size,      HEURISTICS};
    if (open.reader == NULL) {
        lod_fail_memory(&call->error);
    } else {
        (call->request.get.roots == NULL ? pack_page : pack_asked)(hosted, &call->request, &open,
                                                                   &call->error);
    }
    lod_reader_destroy(open.reader);
    lod_reading_end_result(call, out, "ask for fewer roots");
}

lod_status lod_start_get(lod_call *call)
{
    return lod_reading_start(call, read_page, call->request.get.root_count * ROOT_NS);
}
