#include "import/subtree.h"

#include <inttypes.h>

static lod_status read_availability(import_source *source, import_part *part, const char *key,
                                    const wire_value *value, uint64_t count,
                                    import_availability *availability, lod_error *error)
{
    if (value == NULL) {
        return wire_fail_missing(key, error);
    }
    const wire_value *constant = wire_find(value, "constant");
    double number = 0;
    if (constant != NULL && wire_number(constant, &number) && (number == 0 || number == 1)) {
        *availability = (import_availability){.constant = number == 1};
        return LOD_OK;
    }
    /* The second is its name in the extension to 1.0. */
    const wire_value *index = wire_find(value, "bitstream");
    index = index != NULL ? index : wire_find(value, "bufferView");
    if (index == NULL) {
        lod_fail(error, LOD_BAD_REQUEST, "expected a bitstream, or a constant of 0 or 1");
        return lod_error_within(error, "%s", key);
    }
    import_view view;
    if (import_read_view(source, part, index, &view, error) != LOD_OK) {
        return error->status;
    }
    if (view.bytes.size < (count + 7) / 8) {
        lod_fail(error, LOD_BAD_REQUEST,
                 "its bitstream has %zu bytes, but subtreeLevels calls for %" PRIu64,
                 view.bytes.size, (count + 7) / 8);
        return lod_error_within(error, "%s", key);
    }
    *availability = (import_availability){.bits = view.bytes.data};
    return LOD_OK;
}

/* The extension to 1.0 has one alone, or a list in another extension. */
static import_list find_contents(const wire_value *top)
{
    const wire_value *extension =
        wire_find(wire_find(top, "extensions"), "3DTILES_multiple_contents");
    const wire_value *value = wire_find(extension != NULL ? extension : top, "contentAvailability");
    if (value != NULL && value->type == MSGPACK_OBJECT_ARRAY) {
        return (import_list){value->via.array.ptr, value->via.array.size};
    }
    return (import_list){value, value != NULL};
}

lod_status import_read_subtree(import_source *source, import_part *part, uint64_t tile_count,
                               size_t content_count, uint64_t child_count, import_subtree *subtree,
                               lod_error *error)
{
    const wire_value *top = &part->json.value;
    subtree->contents =
        import_new(&part->json.arena, content_count * sizeof *subtree->contents, error);
    if (subtree->contents == NULL ||
        read_availability(source, part, "tileAvailability", wire_find(top, "tileAvailability"),
                          tile_count, &subtree->tiles, error) != LOD_OK ||
        read_availability(source, part, "childSubtreeAvailability",
                          wire_find(top, "childSubtreeAvailability"), child_count,
                          &subtree->children, error) != LOD_OK) {
        return error->status;
    }
    import_list contents = find_contents(top);
    for (size_t at = 0; at < content_count && at < contents.count; at++) {
        if (read_availability(source, part, "contentAvailability", &contents.at[at], tile_count,
                              &subtree->contents[at], error) != LOD_OK) {
            return error->status;
        }
    }
    return LOD_OK;
}
