#include "heuristic/range.h"

#include <math.h>

/* Matrices that were inverted or multiplied in 32-bit floats are affine only this nearly. */
#define AFFINE_TOLERANCE 1e-6

lod_transform lod_transform_at(lod_vec3 position)
{
    return (lod_transform){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, position};
}

lod_status lod_transform_from_matrix(const double matrix[16], lod_transform *transform,
                                     lod_error *error)
{
    for (size_t at = 0; at < 16; at++) {
        if (lod_check_coordinate(matrix[at], "", error)) {
            return error->status;
        }
    }
    if (fabs(matrix[3]) > AFFINE_TOLERANCE || fabs(matrix[7]) > AFFINE_TOLERANCE ||
        fabs(matrix[11]) > AFFINE_TOLERANCE || fabs(matrix[15] - 1) > AFFINE_TOLERANCE) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "not affine: numbers 3, 7, 11 and 15 must be 0, 0, 0 and 1, not %g, %g, %g "
                        "and %g. It may be transposed: the translation belongs at 12, 13 and 14",
                        matrix[3], matrix[7], matrix[11], matrix[15]);
    }
    for (size_t row = 0; row < 4; row++) {
        lod_vec3 *to = row < 3 ? &transform->axis[row] : &transform->translation;
        *to = (lod_vec3){matrix[4 * row], matrix[4 * row + 1], matrix[4 * row + 2]};
    }
    return LOD_OK;
}

void lod_transform_to_matrix(const lod_transform *transform, double matrix[16])
{
    for (size_t row = 0; row < 4; row++) {
        lod_vec3 from = row < 3 ? transform->axis[row] : transform->translation;
        matrix[4 * row] = from.x;
        matrix[4 * row + 1] = from.y;
        matrix[4 * row + 2] = from.z;
        matrix[4 * row + 3] = row == 3;
    }
}
