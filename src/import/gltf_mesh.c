/* A glTF mesh's triangles and bounds. */
#include "import/gltf.h"

#include "heuristic/vector.h"

#include <string.h>

enum {
    TRIANGLES = 4,
    TRIANGLE_STRIP,
    TRIANGLE_FAN
};
enum {
    BYTE = 5120,
    UNSIGNED_BYTE,
    SHORT,
    UNSIGNED_SHORT,
    FLOAT = 5126
};

typedef struct component {
    uint32_t type;
    size_t size;
    double unit; /* what stands for 1 if it is normalized */
} component;

static const component components[] = {
    {FLOAT, 4, 1},
    {BYTE, 1, INT8_MAX},
    {UNSIGNED_BYTE, 1, UINT8_MAX},
    {SHORT, 2, INT16_MAX},
    {UNSIGNED_SHORT, 2, UINT16_MAX},
};

typedef struct accessor {
    size_t index;
    const wire_value *view, *min, *max;
    size_t offset;
    uint32_t type, count;
    bool is_normalized;
} accessor;

typedef struct primitive {
    const wire_value *attributes, *indices;
    uint32_t mode;
} primitive;

void import_extend(lod_extent *extent, lod_vec3 point)
{
    lod_vec3 min = extent->min;
    lod_vec3 max = extent->max;
    *extent = (lod_extent){
        {lod_min(point.x, min.x), lod_min(point.y, min.y), lod_min(point.z, min.z)},
        {lod_max(point.x, max.x), lod_max(point.y, max.y), lod_max(point.z, max.z)},
    };
}

static lod_status read_accessor(import_part *part, const wire_value *index, accessor *out,
                                lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_OPTIONAL("bufferView", wire_read_value, accessor, view),
        WIRE_OPTIONAL("byteOffset", wire_read_size, accessor, offset),
        WIRE_REQUIRED("componentType", wire_read_uint32, accessor, type),
        WIRE_OPTIONAL("normalized", wire_read_bool, accessor, is_normalized),
        WIRE_REQUIRED("count", wire_read_uint32, accessor, count),
        WIRE_OPTIONAL("min", wire_read_value, accessor, min),
        WIRE_OPTIONAL("max", wire_read_value, accessor, max),
    };
    const wire_value *value = NULL;
    *out = (accessor){0};
    if (import_look_up(part, "accessors", index, &value, &out->index, error) != LOD_OK) {
        return error->status;
    }
    return IMPORT_READ_FIELDS(part, value, fields, out, error) == LOD_OK
               ? LOD_OK
               : lod_error_within(error, "accessors[%zu]", out->index);
}

static double component_at(const char *bytes, const component *kind)
{
    uint32_t bits = 0;
    for (size_t at = 0; at < kind->size; at++) {
        bits |= (uint32_t)(unsigned char)bytes[at] << 8 * at;
    }
    float number = 0;
    memcpy(&number, &bits, sizeof number);
    bool is_negative = (kind->type == BYTE || kind->type == SHORT) && bits > kind->unit;
    return kind->type == FLOAT ? number : bits - (is_negative ? 2 * (kind->unit + 1) : 0);
}

static lod_status scan_positions(import_view view, const accessor *positions, const component *kind,
                                 double scale, lod_extent *extent, lod_error *error)
{
    size_t size = 3 * kind->size;
    size_t stride = view.stride > 0 ? view.stride : size;
    if (view.bytes.size < size || positions->offset > view.bytes.size - size ||
        positions->count - 1 > (view.bytes.size - size - positions->offset) / stride) {
        lod_fail(error, LOD_BAD_REQUEST, "it ends past its buffer view");
        return lod_error_within(error, "accessors[%zu]", positions->index);
    }
    for (size_t at = 0; at < positions->count; at++) {
        const char *bytes = view.bytes.data + positions->offset + at * stride;
        lod_vec3 point = {component_at(bytes, kind), component_at(bytes + kind->size, kind),
                          component_at(bytes + 2 * kind->size, kind)};
        import_extend(extent, lod_scale(point, scale));
    }
    return LOD_OK;
}

/* The specification asks for `min` and `max`, but some writers leave them out. */
static lod_status measure(import_source *source, import_part *part, const accessor *positions,
                          lod_extent *extent, lod_error *error)
{
    const component *kind = components;
    while (kind->type != positions->type) {
        if (++kind == components + LOD_COUNT_OF(components)) {
            lod_fail(error, LOD_BAD_REQUEST, "positions cannot be of this type");
            return lod_error_within(error, "accessors[%zu].componentType", positions->index);
        }
    }
    double scale = positions->is_normalized ? 1 / kind->unit : 1;
    if (positions->min != NULL && positions->max != NULL) {
        for (int is_max = 0; is_max < 2; is_max++) {
            double xyz[3];
            if (wire_read_doubles(is_max ? positions->max : positions->min, xyz, 3, error) !=
                LOD_OK) {
                return lod_error_within(error, "accessors[%zu].%s", positions->index,
                                        is_max ? "max" : "min");
            }
            import_extend(extent, lod_scale((lod_vec3){xyz[0], xyz[1], xyz[2]}, scale));
        }
        return LOD_OK;
    }
    import_view view = {0};
    if (positions->view != NULL &&
        import_read_view(source, part, positions->view, &view, error) != LOD_OK) {
        return error->status;
    }
    return view.bytes.data == NULL || positions->count == 0
               ? LOD_OK
               : scan_positions(view, positions, kind, scale, extent, error);
}

static uint64_t triangles_of(uint32_t mode, uint32_t vertices)
{
    if (mode == TRIANGLE_STRIP || mode == TRIANGLE_FAN) {
        return vertices > 2 ? vertices - 2 : 0;
    }
    return mode == TRIANGLES ? vertices / 3 : 0;
}

lod_status import_read_mesh(import_source *source, import_part *part, const wire_value *value,
                            size_t at, import_mesh *mesh, lod_error *error)
{
    static const wire_field mesh_fields[] = {
        WIRE_FIELD("primitives", import_read_list, 0, WIRE_IS_REQUIRED),
    };
    static const wire_field fields[] = {
        WIRE_REQUIRED("attributes", wire_read_value, primitive, attributes),
        WIRE_OPTIONAL("indices", wire_read_value, primitive, indices),
        WIRE_OPTIONAL("mode", wire_read_uint32, primitive, mode),
    };
    import_list primitives = {0};
    if (IMPORT_READ_FIELDS(part, value, mesh_fields, &primitives, error) != LOD_OK) {
        return lod_error_within(error, "meshes[%zu]", at);
    }
    *mesh = (import_mesh){0, IMPORT_NO_EXTENT};
    for (size_t i = 0; i < primitives.count; i++) {
        primitive read = {.mode = TRIANGLES};
        if (IMPORT_READ_FIELDS(part, &primitives.at[i], fields, &read, error) != LOD_OK) {
            return lod_error_within(error, "meshes[%zu].primitives[%zu]", at, i);
        }
        const wire_value *position = wire_find(read.attributes, "POSITION");
        accessor vertices;
        if (position == NULL) {
            continue;
        }
        if (read_accessor(part, position, &vertices, error) != LOD_OK ||
            measure(source, part, &vertices, &mesh->extent, error) != LOD_OK ||
            (read.indices != NULL &&
             read_accessor(part, read.indices, &vertices, error) != LOD_OK)) {
            return error->status;
        }
        mesh->triangles += triangles_of(read.mode, vertices.count);
    }
    return LOD_OK;
}
