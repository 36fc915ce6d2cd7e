/* Defaults and checks for heuristics and for custom types of them. */
#include "heuristic/level.h"
#include "heuristic/range.h"
#include "heuristic/vector.h"

#include <lod/custom.h>

lod_heuristic lod_heuristic_default(lod_heuristic_type type)
{
    lod_vec3 low = {-1, -1, -1};
    lod_vec3 high = {1, 1, 1};
    bool has_extent = lod_traits_of(type).has_extent;
    return (lod_heuristic){.type = type,
                           .extent = {has_extent ? low : high, has_extent ? high : low}};
}

static lod_status check_floats(const float *values, size_t count, const char *name,
                               lod_error *error)
{
    for (size_t at = 0; at < count; at++) {
        if (!isfinite(values[at])) {
            lod_fail(error, LOD_BAD_REQUEST, "must be a finite number that a 32-bit float holds");
            return lod_error_within(error, "%s[%zu]", name, at);
        }
    }
    return LOD_OK;
}

static lod_status check_order(const lod_heuristic *heuristic, lod_error *error)
{
    const float *thresholds = heuristic->thresholds;
    float direction = lod_direction(heuristic);
    for (size_t at = 1; at < heuristic->threshold_count; at++) {
        if (direction * thresholds[at] < direction * thresholds[at - 1]) {
            lod_fail(error, LOD_BAD_REQUEST, "thresholds must %s%s, but %g follows %g",
                     direction > 0 ? "ascend" : "descend for ",
                     direction > 0 ? "" : lod_traits_of(heuristic->type).name,
                     (double)thresholds[at], (double)thresholds[at - 1]);
            return lod_error_within(error, "thresholds[%zu]", at);
        }
    }
    return LOD_OK;
}

static lod_status check_extent(const lod_extent *extent, lod_error *error)
{
    /* USD writes an empty extent with the largest floats, far past any coordinate. */
    lod_vec3 span = lod_sub(extent->max, extent->min);
    if (lod_extent_is_empty(extent) && isfinite(span.x + span.y + span.z)) {
        return LOD_OK;
    }
    if (lod_check_point(extent->min, "extent", error)) {
        return error->status;
    }
    return lod_check_point(extent->max, "extent", error);
}

static lod_status check_radius(double radius, lod_error *error)
{
    if (radius < 0) {
        lod_fail(error, LOD_BAD_REQUEST, "must be 0 or more, not %g", radius);
        return lod_error_within(error, "radius");
    }
    return lod_check_coordinate(radius, "radius", error);
}

static lod_status check_part(const lod_part *part, lod_error *error)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (lod_check_point(lod_vec3_of(part->half_axes[axis]), "", error)) {
            return error->status;
        }
    }
    return lod_check_point(lod_vec3_of(part->center), "", error)
               ? error->status
               : check_radius(part->radius, error);
}

static lod_status check_screen_error(const lod_heuristic *heuristic, lod_error *error)
{
    if ((unsigned)heuristic->outside > LOD_OUTSIDE_MEASURE) {
        lod_fail(error, LOD_BAD_REQUEST, "%d is not a lod_outside", (int)heuristic->outside);
        return lod_error_within(error, "outside");
    }
    for (size_t at = 0; at < heuristic->part_count; at++) {
        if (check_part(&heuristic->parts[at], error)) {
            return lod_error_within(error, "parts[%zu]", at);
        }
    }
    return check_radius(heuristic->radius, error);
}

lod_status lod_heuristic_check(const lod_heuristic *heuristic, lod_error *error)
{
    if ((unsigned)heuristic->type >= LOD_HEURISTIC_TYPES) {
        lod_fail(error, LOD_BAD_REQUEST, "%d is not a type of heuristic", (int)heuristic->type);
        return lod_error_within(error, "type");
    }
    if (check_floats(heuristic->thresholds, heuristic->threshold_count, "thresholds", error) ||
        check_floats(heuristic->blend_thresholds, heuristic->blend_threshold_count,
                     "blend_thresholds", error) ||
        check_order(heuristic, error) ||
        lod_check_point(lod_vec3_of(heuristic->center), "center", error) ||
        check_extent(&heuristic->extent, error)) {
        return error->status;
    }
    if (lod_traits_of(heuristic->type).input == LOD_INPUT_SIGNAL && heuristic->signal.size == 0) {
        lod_fail(error, LOD_BAD_REQUEST, "a signal heuristic needs the name of its signal");
        return lod_error_within(error, "signal");
    }
    if (heuristic->vanish && heuristic->threshold_count == 0 &&
        heuristic->type != LOD_HEURISTIC_OTHER) {
        lod_fail(error, LOD_BAD_REQUEST, "needs a threshold to vanish past");
        return lod_error_within(error, "vanish");
    }
    return heuristic->type == LOD_HEURISTIC_SCREEN_ERROR ? check_screen_error(heuristic, error)
                                                         : LOD_OK;
}

lod_status lod_custom_type_check(const lod_custom_type *type, lod_error *error)
{
    if (type->version != LOD_CUSTOM_VERSION) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "built for version %u of the custom type interface, but this is version %d",
                        type->version, LOD_CUSTOM_VERSION);
    }
    if (type->name == NULL || type->name[0] == '\0' || type->parse == NULL ||
        type->measure == NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "a custom type needs a name, parse and measure");
    }
    for (unsigned built_in = 0; built_in < LOD_HEURISTIC_TYPES; built_in++) {
        if (lod_text_equal(lod_text_of(lod_traits_of(built_in).name), lod_text_of(type->name))) {
            return lod_fail(error, LOD_BAD_REQUEST, "the type \"%s\" is built in", type->name);
        }
    }
    if (type->state_size > LOD_CUSTOM_MAX_STATE) {
        return lod_fail(error, LOD_BAD_REQUEST, "a state of %zu bytes is past the limit of %d",
                        type->state_size, LOD_CUSTOM_MAX_STATE);
    }
    return LOD_OK;
}
