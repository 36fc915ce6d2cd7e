/* Cameras, from the options. */
#ifndef LOD_LODCTL_CAMERA_H
#define LOD_LODCTL_CAMERA_H

#include "lodctl/command.h"

/* The scene's up: its meta's `up` at length 1, or +Z for `up_axis: Z`, or +Y. `meta` may be NULL.
 */
lod_status ctl_read_up(const lod_text *meta, lod_vec3 *up, lod_error *error);

/* Faces along `forward`, upright. A `forward` of no length gives no rotation. */
lod_quaternion ctl_face(lod_vec3 forward, lod_vec3 up);

/* A checked camera with an eye at each position, or at `place` if that is not NULL. The
 * eyes are the context's. */
lod_status ctl_make_camera(ctl_context *context, const lod_vec3 *place, lod_camera *camera,
                           lod_error *error);

/* Turns the context's eyes as the options say, or else along `forward`, which may be NULL. */
void ctl_turn_eyes(ctl_context *context, const lod_vec3 *forward, lod_vec3 up);

/* a + b * scale */
static inline lod_vec3 ctl_add(lod_vec3 a, lod_vec3 b, double scale)
{
    return (lod_vec3){a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale};
}

#endif
