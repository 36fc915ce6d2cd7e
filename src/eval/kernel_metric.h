/* Part of kernel.c: the reading for each shape. */
#ifndef LOD_EVAL_KERNEL_METRIC_H
#define LOD_EVAL_KERNEL_METRIC_H

#include "eval/kernel_error.h"
#include "eval/kernel_size.h"

INLINE reading read_signal(float signal)
{
    floats error = splat(fabsf(signal) * POINT_ERROR + LEAST_SIZE);
    return (reading){.valid = truths_of(~0U),
                     .low = signal - error,
                     .high = signal + error,
                     .rate = splat(1),
                     .lasts = splat(LOD_BIG)};
}

INLINE reading read_shape(lod_shape shape, part lanes, const lod_kernel_params *params,
                          const lod_kernel_eye *eye)
{
    points offset = offsets_from(lanes, eye);
    switch (shape) {
    case LOD_SHAPE_POINT:
        return read_point(params, eye, offset);
    case LOD_SHAPE_BOX:
        return read_box(lanes, params, eye, offset);
    case LOD_SHAPE_SKEWED:
        return read_skewed(lanes, params, eye, offset);
    case LOD_SHAPE_SPHERE:
        return read_sphere(params, eye, offset, column(lanes, 0), splat(0));
    case LOD_SHAPE_OUTLINE:
        return read_outline(lanes, params, eye, offset);
    case LOD_SHAPE_ERROR:
        return read_error(lanes, params, eye, offset, params->cull, false);
    case LOD_SHAPE_PARTED_ERROR:
        return read_error(lanes, params, eye, offset, params->cull, true);
    case LOD_SHAPE_UNCULLED_ERROR:
        return read_error(lanes, params, eye, offset, false, false);
    case LOD_SHAPE_SIGNAL:
        break; /* no eye reads it */
    }
    __builtin_unreachable();
}

#endif
