/* A view's own copy of its options. */
#ifndef LOD_EVAL_OPTIONS_H
#define LOD_EVAL_OPTIONS_H

#include <lod/view.h>

/* Checks options and copies them into one block; lod_free() it. */
lod_status lod_options_copy(const lod_view_options *given, lod_view_options **copy,
                            lod_error *error);

#endif
