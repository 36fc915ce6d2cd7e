/* Heuristics, in and out. */
#include "wire/scene.h"
#include "wire/space.h"

#include <ctype.h>
#include <math.h>

static const char *const type_names[] = {
    [LOD_HEURISTIC_DISTANCE] = "distance",
    [LOD_HEURISTIC_SCREEN_SIZE] = "screen_size",
    [LOD_HEURISTIC_SIGNAL] = "signal",
    [LOD_HEURISTIC_SCREEN_ERROR] = "screen_error",
};

static const char *const outside_names[] = {
    [LOD_OUTSIDE_COARSEST] = "coarsest",
    [LOD_OUTSIDE_NONE] = "none",
    [LOD_OUTSIDE_MEASURE] = "measure",
};

/* How many numbers a part has: a centre, then three half axes or a radius. */
enum {
    BOX_NUMBERS = 12,
    SPHERE_NUMBERS = 4,
};

static const char *const projection_names[] = {
    [LOD_PROJECTED_SPHERE] = "projectedSphere",
    [LOD_PROJECTED_EXTENT] = "projectedExtent",
};

static lod_status read_thresholds(wire_arena *arena, const wire_value *value, void *out,
                                  lod_error *error)
{
    lod_heuristic *heuristic = out;
    return wire_read_list(arena, value, wire_read_float, sizeof(float), &heuristic->thresholds,
                          &heuristic->threshold_count, error);
}

static lod_status read_blend_thresholds(wire_arena *arena, const wire_value *value, void *out,
                                        lod_error *error)
{
    lod_heuristic *heuristic = out;
    return wire_read_list(arena, value, wire_read_float, sizeof(float),
                          &heuristic->blend_thresholds, &heuristic->blend_threshold_count, error);
}

static lod_status read_center(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    double checked[3];
    if (wire_read_doubles(value, checked, 3, error) != LOD_OK) {
        return error->status;
    }
    for (size_t i = 0; i < 3; i++) {
        if (wire_read_float(arena, &value->via.array.ptr[i], (float *)out + i, error) != LOD_OK) {
            return lod_error_within(error, "[%zu]", i);
        }
    }
    return LOD_OK;
}

static lod_status read_extent(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    if (value->type != MSGPACK_OBJECT_ARRAY || value->via.array.size != 2) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected two corners: [[x, y, z], [x, y, z]]");
    }
    lod_extent *extent = out;
    lod_vec3 *corners[] = {&extent->min, &extent->max};
    for (size_t i = 0; i < 2; i++) {
        if (wire_read_vec3(arena, &value->via.array.ptr[i], corners[i], error) != LOD_OK) {
            return lod_error_within(error, "[%zu]", i);
        }
    }
    return LOD_OK;
}

static lod_status read_projection(wire_arena *arena, const wire_value *value, void *out,
                                  lod_error *error)
{
    (void)arena;
    size_t index = 0;
    lod_status status =
        wire_read_choice(value, projection_names, LOD_COUNT_OF(projection_names), &index, error);
    *(lod_projection *)out = (lod_projection)index;
    return status;
}

static lod_status read_outside(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    (void)arena;
    size_t index = 0;
    lod_status status =
        wire_read_choice(value, outside_names, LOD_COUNT_OF(outside_names), &index, error);
    *(lod_outside *)out = (lod_outside)index;
    return status;
}

static lod_status read_part(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    size_t count = value->type == MSGPACK_OBJECT_ARRAY ? value->via.array.size : 0;
    if (count != BOX_NUMBERS && count != SPHERE_NUMBERS) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected a box's 12 numbers, or a sphere's 4");
    }
    lod_part *part = out;
    for (size_t i = 0; i < count; i++) {
        float *number = i < 3                  ? &part->center[i]
                        : count == BOX_NUMBERS ? &part->half_axes[i / 3 - 1][i % 3]
                                               : &part->radius;
        if (wire_read_float(arena, &value->via.array.ptr[i], number, error) != LOD_OK) {
            return lod_error_within(error, "[%zu]", i);
        }
    }
    return LOD_OK;
}

static lod_status read_parts(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    lod_heuristic *heuristic = out;
    return wire_read_list(arena, value, read_part, sizeof(lod_part), &heuristic->parts,
                          &heuristic->part_count, error);
}

static lod_status read_built_in(wire_arena *arena, const wire_value *value,
                                lod_heuristic *heuristic, lod_error *error)
{
    static const wire_field distance[] = {
        WIRE_OPTIONAL("center", read_center, lod_heuristic, center),
        WIRE_OPTIONAL("extent", read_extent, lod_heuristic, extent),
    };
    static const wire_field screen_size[] = {
        WIRE_OPTIONAL("projection", read_projection, lod_heuristic, projection),
        WIRE_OPTIONAL("extent", read_extent, lod_heuristic, extent),
    };
    static const wire_field screen_error[] = {
        WIRE_OPTIONAL("center", read_center, lod_heuristic, center),
        WIRE_OPTIONAL("radius", wire_read_double, lod_heuristic, radius),
        WIRE_OPTIONAL("extent", read_extent, lod_heuristic, extent),
        WIRE_OPTIONAL("outside", read_outside, lod_heuristic, outside),
        WIRE_WHOLE("parts", read_parts),
    };
    static const wire_field signal[] = {
        WIRE_REQUIRED("signal", wire_read_text, lod_heuristic, signal),
    };
    static const wire_field common[] = {
        WIRE_REQUIRED("type", wire_read_text, lod_heuristic, type_name),
        WIRE_OPTIONAL("domain", wire_read_text, lod_heuristic, domain),
        WIRE_WHOLE("thresholds", read_thresholds),
        WIRE_WHOLE("blend_thresholds", read_blend_thresholds),
        WIRE_OPTIONAL("vanish", wire_read_bool, lod_heuristic, vanish),
    };
    const wire_table own[] = {
        [LOD_HEURISTIC_DISTANCE] = WIRE_TABLE(distance, heuristic),
        [LOD_HEURISTIC_SCREEN_SIZE] = WIRE_TABLE(screen_size, heuristic),
        [LOD_HEURISTIC_SIGNAL] = WIRE_TABLE(signal, heuristic),
        [LOD_HEURISTIC_SCREEN_ERROR] = WIRE_TABLE(screen_error, heuristic),
    };
    wire_table tables[] = {WIRE_TABLE(common, heuristic), own[heuristic->type]};
    lod_status status = wire_read_tables(arena, value, tables, LOD_COUNT_OF(tables), error);
    heuristic->type_name = (lod_text){0};
    return status;
}

/* Any value is allowed, since no one may know the type: only some are of use to a plug-in. */
static lod_status read_field(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    lod_field *field = out;
    field->text = wire_text(value);

    bool is_list = value->type == MSGPACK_OBJECT_ARRAY;
    const wire_value *values = is_list ? value->via.array.ptr : value;
    size_t count = is_list ? value->via.array.size : 1;
    double *numbers = wire_allocate(arena, count, sizeof *numbers, error);
    if (numbers == NULL) {
        return error->status;
    }
    for (size_t i = 0; i < count; i++) {
        if (!wire_number(&values[i], &numbers[i]) || !isfinite(numbers[i])) {
            return LOD_OK;
        }
    }
    field->numbers = numbers;
    field->number_count = count;
    return LOD_OK;
}

static lod_status read_other(wire_arena *arena, const wire_value *value, lod_heuristic *heuristic,
                             lod_error *error)
{
    const wire_value *domain = wire_find(value, "domain");
    if (domain != NULL && wire_read_text(arena, domain, &heuristic->domain, error) != LOD_OK) {
        return lod_error_within(error, "domain");
    }
    lod_field *fields = NULL;
    size_t count = 0;
    if (wire_read_opaque(arena, value, &heuristic->source, error) != LOD_OK ||
        wire_read_named(arena, value, read_field, sizeof *fields, &fields, &count, error) !=
            LOD_OK) {
        return error->status;
    }
    const wire_value *vanish = wire_find(value, "vanish");
    heuristic->vanish =
        vanish != NULL && vanish->type == MSGPACK_OBJECT_BOOLEAN && vanish->via.boolean;
    heuristic->fields = fields;
    for (size_t i = 0; i < count; i++) {
        if (!lod_text_equal(fields[i].name, lod_text_of("type")) &&
            !lod_text_equal(fields[i].name, lod_text_of("domain"))) {
            fields[heuristic->field_count++] = fields[i];
        }
    }
    return LOD_OK;
}

/* True if `name` differs from `known` at most in case, spaces and punctuation. */
static bool resembles(lod_text name, const char *known)
{
    for (size_t i = 0; i < name.size; i++) {
        unsigned char c = (unsigned char)name.data[i];
        if (!isspace(c) && !ispunct(c)) {
            known += *known == '_';
            if (*known == '\0' || tolower(c) != *known++) {
                return false;
            }
        }
    }
    return *known == '\0';
}

/* Taken as a type of its own, `Distance` would be kept and silently never used. */
static lod_status refuse_slip(lod_text name, const char *known, lod_error *error)
{
    lod_fail(error, LOD_BAD_REQUEST, "\"%s\" is written %s", lod_quote(name).text, known);
    return lod_error_within(error, "type");
}

/* A stored scene may have a custom type whose name has since been given to a built-in one. */
static bool may_be_custom(const wire_arena *arena, const lod_heuristic *read)
{
    return arena->is_stored && read->type == LOD_HEURISTIC_SCREEN_ERROR;
}

static bool stays_custom(const wire_arena *arena, const lod_heuristic *read, lod_status status)
{
    lod_error ignored;
    return may_be_custom(arena, read) &&
           (status == LOD_BAD_REQUEST ||
            (status == LOD_OK && lod_heuristic_check(read, &ignored) != LOD_OK));
}

lod_status wire_read_heuristic(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    if (value->type != MSGPACK_OBJECT_MAP) {
        return wire_fail_type(value, "a heuristic, which is a map", error);
    }
    const wire_value *type = wire_find(value, "type");
    lod_text name = {0};
    if (type == NULL) {
        return wire_fail_missing("type", error);
    }
    if (wire_read_text(arena, type, &name, error) != LOD_OK) {
        return lod_error_within(error, "type");
    }
    lod_heuristic *heuristic = out;
    for (size_t i = 0; i < LOD_COUNT_OF(type_names); i++) {
        bool is_same = type_names[i] != NULL && lod_text_equal(name, lod_text_of(type_names[i]));
        if (!is_same && (type_names[i] == NULL || !resembles(name, type_names[i]))) {
            continue;
        }
        *heuristic = lod_heuristic_default((lod_heuristic_type)i);
        /* Only its unknown keys may show that a stored one is custom, so a client heeds them. */
        bool was_lenient = arena->is_lenient;
        arena->is_lenient &= !may_be_custom(arena, heuristic);
        lod_status status = is_same ? read_built_in(arena, value, heuristic, error)
                                    : refuse_slip(name, type_names[i], error);
        arena->is_lenient = was_lenient;
        if (!stays_custom(arena, heuristic, status)) {
            return status;
        }
    }
    *heuristic = lod_heuristic_default(LOD_HEURISTIC_OTHER);
    heuristic->type_name = name;
    return read_other(arena, value, heuristic, error);
}

static void put_floats(wire_buffer *out, const char *key, const float *values, size_t count)
{
    wire_pack_string(out, key);
    wire_pack_list(out, count);
    for (size_t i = 0; i < count; i++) {
        wire_pack_float(out, values[i]);
    }
}

static void put_parts(wire_buffer *out, const lod_heuristic *heuristic)
{
    wire_pack_string(out, "parts");
    wire_pack_list(out, heuristic->part_count);
    for (size_t at = 0; at < heuristic->part_count; at++) {
        const lod_part *part = &heuristic->parts[at];
        bool is_box = part->radius == 0;
        wire_pack_list(out, is_box ? BOX_NUMBERS : SPHERE_NUMBERS);
        for (size_t i = 0; i < (is_box ? BOX_NUMBERS : 3); i++) {
            wire_pack_float(out, i < 3 ? part->center[i] : part->half_axes[i / 3 - 1][i % 3]);
        }
        if (!is_box) {
            wire_pack_float(out, part->radius);
        }
    }
}

static void pack_built_in(wire_buffer *out, const lod_heuristic *heuristic)
{
    const float *center = heuristic->center;
    lod_extent usual = lod_heuristic_default(heuristic->type).extent;
    bool has_domain = heuristic->domain.size > 0;
    bool has_blend = heuristic->blend_threshold_count > 0;
    bool has_signal = heuristic->type == LOD_HEURISTIC_SIGNAL;
    bool has_projection = heuristic->type == LOD_HEURISTIC_SCREEN_SIZE &&
                          heuristic->projection != LOD_PROJECTED_SPHERE;
    bool is_error = heuristic->type == LOD_HEURISTIC_SCREEN_ERROR;
    bool has_radius = is_error && heuristic->radius != 0;
    bool has_outside = is_error && heuristic->outside != LOD_OUTSIDE_COARSEST;
    bool has_parts = is_error && heuristic->part_count > 0;
    bool has_center = (heuristic->type == LOD_HEURISTIC_DISTANCE || is_error) &&
                      (center[0] != 0 || center[1] != 0 || center[2] != 0);
    bool has_extent = !has_signal && !(wire_vec3_equal(heuristic->extent.min, usual.min) &&
                                       wire_vec3_equal(heuristic->extent.max, usual.max));

    wire_pack_map(out, (size_t)2 + has_domain + has_signal + has_projection + has_blend +
                           heuristic->vanish + has_center + has_radius + has_extent + has_outside +
                           has_parts);
    wire_put_string(out, "type", type_names[heuristic->type]);
    if (has_domain) {
        wire_put_text(out, "domain", heuristic->domain);
    }
    if (has_signal) {
        wire_put_text(out, "signal", heuristic->signal);
    }
    if (has_projection) {
        wire_put_string(out, "projection", projection_names[heuristic->projection]);
    }
    put_floats(out, "thresholds", heuristic->thresholds, heuristic->threshold_count);
    if (has_blend) {
        put_floats(out, "blend_thresholds", heuristic->blend_thresholds,
                   heuristic->blend_threshold_count);
    }
    if (heuristic->vanish) {
        wire_put_bool(out, "vanish", true);
    }
    if (has_center) {
        put_floats(out, "center", center, 3);
    }
    if (has_radius) {
        wire_put_double(out, "radius", heuristic->radius);
    }
    if (has_extent) {
        wire_pack_string(out, "extent");
        wire_pack_list(out, 2);
        wire_pack_vec3(out, heuristic->extent.min);
        wire_pack_vec3(out, heuristic->extent.max);
    }
    if (has_outside) {
        wire_put_string(out, "outside", outside_names[heuristic->outside]);
    }
    if (has_parts) {
        put_parts(out, heuristic);
    }
}

/* For a heuristic that a C program wrote, which has fields and no source. */
static void pack_fields(wire_buffer *out, const lod_heuristic *heuristic)
{
    bool has_domain = heuristic->domain.size > 0;
    wire_pack_map(out, 1 + heuristic->field_count + has_domain + heuristic->vanish);
    wire_put_text(out, "type", heuristic->type_name);
    if (heuristic->vanish) {
        wire_put_bool(out, "vanish", true);
    }
    if (has_domain) {
        wire_put_text(out, "domain", heuristic->domain);
    }
    for (size_t i = 0; i < heuristic->field_count; i++) {
        const lod_field *field = &heuristic->fields[i];
        wire_pack_text(out, field->name);
        if (field->text.data != NULL) {
            wire_pack_text(out, field->text);
        } else {
            wire_pack_doubles(out, field->numbers, field->number_count);
        }
    }
}

void wire_pack_heuristic(wire_buffer *out, const lod_heuristic *heuristic)
{
    if (heuristic == NULL) {
        wire_pack_nil(out);
    } else if (heuristic->type != LOD_HEURISTIC_OTHER) {
        pack_built_in(out, heuristic);
    } else if (heuristic->source.size > 0) {
        wire_pack_raw(out, heuristic->source);
    } else {
        pack_fields(out, heuristic);
    }
}

lod_status wire_read_new_heuristic(wire_arena *arena, const wire_value *value, void *out,
                                   lod_error *error)
{
    lod_heuristic *heuristic = wire_allocate(arena, 1, sizeof *heuristic, error);
    *(const lod_heuristic **)out = heuristic;
    return heuristic == NULL ? error->status : wire_read_heuristic(arena, value, heuristic, error);
}
