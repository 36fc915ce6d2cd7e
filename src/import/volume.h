/* 3D Tiles' bounding volumes: as a file gives them, and placed in the world. */
#ifndef LOD_IMPORT_VOLUME_H
#define LOD_IMPORT_VOLUME_H

#include "import/import.h"
#include "wire/read.h"

typedef enum import_shape {
    IMPORT_BOX,    /* the centre, then three half axes */
    IMPORT_REGION, /* west, south, east and north in radians, then two heights above WGS 84 */
    IMPORT_SPHERE, /* the centre, then the radius */
} import_shape;

typedef struct import_bounds {
    import_shape shape;
    double numbers[12];
} import_bounds;

/* A box or, with no half axes, a sphere. */
typedef struct import_volume {
    lod_vec3 centre, half[3];
    double radius;
} import_volume;

wire_reader import_read_bounds;    /* import_bounds */
wire_reader import_read_transform; /* lod_transform */

/* `inner`, and then `outer`. */
lod_transform import_compose(const lod_transform *outer, const lod_transform *inner);

/* The length of its longest axis. */
double import_scale_of(const lod_transform *transform);

/* A region becomes a box around it, and ignores the transform. LOD_BAD_REQUEST if the result is
 * beyond the largest coordinate. */
lod_status import_place(const import_bounds *bounds, const lod_transform *transform,
                        import_volume *volume, lod_error *error);

/* The cell at `position`, when a box or a region is halved `level` times along its first `axes`. */
import_bounds import_cell_of(const import_bounds *whole, unsigned axes, unsigned level,
                             const uint64_t position[3]);

/* False only if no part of the volume lies over the area. */
bool import_touches(const import_bounds *bounds, const import_volume *volume,
                    const import_area *area);

/* False if all of it lies deep inside the Earth, as one in a frame of its own does. */
bool import_reaches_ground(const import_volume *volume);

/* The vertical at a point, if that is near the Earth's surface in WGS 84's frame. */
bool import_up_at(lod_vec3 point, lod_vec3 *up);

/* The volume's centre and unit axes. Axes that it lacks are made square to the others. */
lod_transform import_frame_of(const import_volume *volume);

#endif
