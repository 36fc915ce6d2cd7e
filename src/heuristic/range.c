#include "heuristic/range.h"

#include <math.h>

lod_status lod_check_finite(double value, const char *place, lod_error *error)
{
    if (isfinite(value)) {
        return LOD_OK;
    }
    lod_fail(error, LOD_BAD_REQUEST, "must be a finite number, not %s",
             isnan(value) ? "NaN" : "infinity");
    return lod_error_within(error, "%s", place);
}

lod_status lod_check_coordinate(double value, const char *place, lod_error *error)
{
    if (fabs(value) <= LOD_MAX_COORDINATE) {
        return LOD_OK;
    }
    if (!isfinite(value)) {
        return lod_check_finite(value, place, error);
    }
    lod_fail(error, LOD_BAD_REQUEST, "%g is beyond the largest coordinate, 1e15", value);
    return lod_error_within(error, "%s", place);
}

lod_status lod_check_point(lod_vec3 point, const char *place, lod_error *error)
{
    if (lod_check_coordinate(point.x, place, error) ||
        lod_check_coordinate(point.y, place, error) ||
        lod_check_coordinate(point.z, place, error)) {
        return error->status;
    }
    return LOD_OK;
}

lod_status lod_check_transform(const lod_transform *transform, lod_error *error)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (lod_check_point(transform->axis[axis], "", error)) {
            return error->status;
        }
    }
    return lod_check_point(transform->translation, "", error);
}
