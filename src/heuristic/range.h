/* Checks that numbers are ones the engine can work with. Each fails with LOD_BAD_REQUEST. */
#ifndef LOD_HEURISTIC_RANGE_H
#define LOD_HEURISTIC_RANGE_H

#include <lod/camera.h>

/* `place` may be empty. */
lod_status lod_check_finite(double value, const char *place, lod_error *error);
lod_status lod_check_coordinate(double value, const char *place, lod_error *error);
lod_status lod_check_point(lod_vec3 point, const char *place, lod_error *error);
lod_status lod_check_transform(const lod_transform *transform, lod_error *error);

#endif
