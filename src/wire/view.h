/* Cameras and view options, to and from the engine's structs. */
#ifndef LOD_WIRE_VIEW_H
#define LOD_WIRE_VIEW_H

#include "wire/pack.h"
#include "wire/read.h"

#include <lod/view.h>

/* Bits of wire_options.given. */
enum {
    WIRE_OPTION_DOMAINS = 1 << 0,
    WIRE_OPTION_HYSTERESIS = 1 << 1,
    WIRE_OPTION_BLEND = 1 << 2,
    WIRE_OPTION_BLEND_STEPS = 1 << 3,
    WIRE_OPTION_SPARSE = 1 << 4,
    WIRE_OPTION_MATCHED_ONLY = 1 << 5,
    WIRE_OPTION_CULL = 1 << 6,
    WIRE_OPTION_BUDGET = 1 << 7,
    WIRE_OPTION_LOCKSTEP = 1 << 8,
    WIRE_OPTION_MAX_ERROR = 1 << 9,
    WIRE_OPTION_REPORT_COST = 1 << 10,
    WIRE_OPTION_DESCRIBE = 1 << 11,
    WIRE_OPTION_MOVE_EVERY = 1 << 12,
    WIRE_OPTION_ALL = (1 << 13) - 1,
};

typedef struct wire_options {
    lod_view_options view; /* with the defaults where nothing was given */
    bool lockstep;
    uint32_t given;
} wire_options;

/* For a client: all of `view`, or the defaults if it is NULL. */
wire_options wire_options_of(const lod_view_options *view, bool lockstep);

/* For view.set: changes what `options` gives, and leaves the rest. */
void wire_options_apply(const wire_options *options, lod_view_options *view, bool *lockstep);

/* Sets `options` to the defaults. After reading, copy the table's `given` to it. */
wire_table wire_options_table(wire_options *options);

/* Reads a map of camera fields and, unless it is NULL, those of `others`. */
lod_status wire_read_camera(wire_arena *arena, const wire_value *value, wire_table *others,
                            lod_camera *camera, lod_error *error);

/* Keys and values alone, for a map that has others too. Each returns how many. */
size_t wire_put_options(wire_buffer *out, const wire_options *options);
size_t wire_put_camera(wire_buffer *out, const lod_camera *camera);

void wire_pack_camera(wire_buffer *out, const lod_camera *camera);

#endif
