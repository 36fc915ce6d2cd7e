/* glTF 2.0: a root for each node that has the extension MSFT_lod. */
#ifndef LOD_IMPORT_GLTF_H
#define LOD_IMPORT_GLTF_H

#include "import/buffer.h"

#include <math.h>

#define IMPORT_NO_EXTENT \
    ((lod_extent){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

typedef struct import_mesh {
    uint64_t triangles;
    lod_extent extent; /* empty if the file does not tell */
} import_mesh;

/* Reads the file that `part` holds. The edit lies in the source's arena. */
lod_status import_gltf(import_source *source, import_part *part, lod_edit *edit, lod_error *error);

/* `value` is `meshes[at]`. Errors have their whole place. */
lod_status import_read_mesh(import_source *source, import_part *part, const wire_value *value,
                            size_t at, import_mesh *mesh, lod_error *error);

/* Grows an extent to hold a point. */
void import_extend(lod_extent *extent, lod_vec3 point);

#endif
