/* Decides whether an operation may start, and what it involves. */
#ifndef LOD_CATALOG_CHECK_H
#define LOD_CATALOG_CHECK_H

#include "catalog/catalog.h"

/* For an operation whose turn has come. Settles its `keep`, and sets `work.scene`, to a new one if
 * the operation creates it, or to NULL if there is nothing to do. */
lod_status lod_operation_check(lod_operation *operation, lod_error *error);

lod_status lod_fail_no_scene(lod_text name, lod_error *error);

#endif
