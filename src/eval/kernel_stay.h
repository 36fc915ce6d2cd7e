/* Part of kernel.c: how long a reading stays within the range that keeps a lane's selection. */
#ifndef LOD_EVAL_KERNEL_STAY_H
#define LOD_EVAL_KERNEL_STAY_H

#include "eval/kernel_level.h"

/* How long a metric is sure to stay above the low end of a range, and below the high one. */
typedef struct stay {
    floats above, below;
} stay;

/* Over all eyes, whose least metric counts. */
typedef struct stays {
    stay anyhow, on_course;
} stays;

#define NO_STAYS ((stays){{splat(LOD_BIG), splat(-1)}, {splat(LOD_BIG), splat(-1)}})

static inline bool is_culled_error(lod_shape shape)
{
    return shape == LOD_SHAPE_ERROR || shape == LOD_SHAPE_PARTED_ERROR;
}

/* One eye's metric, with what the frustum hides. */
INLINE range culled_metric(lod_shape shape, const reading *one)
{
    range metric = {one->low, one->high};
    truths hidden = less(splat(0), one->frustum.outside);
    truths shown = less(splat(0), one->frustum.inside);
    if (is_culled_error(shape)) {
        metric.low = choose(hidden, splat(OUT_OF_VIEW), metric.low);
        metric.high = choose(less(splat(0), one->frustum.part_inside), metric.high,
                             most(metric.high, one->floor));
        metric.high = choose(shown, metric.high, splat(OUT_OF_VIEW));
    } else if (lod_shape_descends(shape)) {
        metric.low = choose(hidden, splat(0), choose(one->valid, metric.low, splat(-LOD_BIG)));
        metric.high = choose(one->valid & shown, metric.high, splat(0));
    }
    return metric;
}

/* Adds one eye's stay, which is `own` as far as the frustum does not matter. */
INLINE void take_stay(stay *all, lod_shape shape, const reading *one, stay own,
                      frustum_times frustum, range kept)
{
    floats above = least(own.above, one->lasts);
    floats below = least(own.below, one->lasts);
    truths hidden = less(splat(0), frustum.outside);
    if (is_culled_error(shape)) {
        /* Leaving the view only raises the metric, and so do parts that leave it. */
        above = choose(hidden, most(above, frustum.outside), above);
        below =
            least(below, choose(less(one->floor, kept.high), frustum.inside, frustum.part_inside));
    } else if (lod_shape_descends(shape)) {
        /* Out of view, the metric is 0, which is the most that it can be. */
        above = choose(one->valid, above, splat(-1));
        above = choose(hidden & at_most(kept.low, splat(0)), most(above, frustum.outside), above);
        below = choose(one->valid, least(below, frustum.inside), splat(-1));
    }
    *all = (stay){least(all->above, above), most(all->below, below)};
}

/* Below 0 if the gap is, or is NaN. */
INLINE floats time_to_close(lod_shape shape, const reading *one, floats gap)
{
    floats rate = lod_shape_descends(shape) ? one->rate + absolute(gap) * one->growth : one->rate;
    return most(gap * rough_inverse(rate), splat(-1));
}

INLINE void take_reading(stays *all, lod_shape shape, const reading *one, range kept,
                         bool has_course)
{
    stay own = {time_to_close(shape, one, one->low - kept.low),
                time_to_close(shape, one, kept.high - one->high)};
    take_stay(&all->anyhow, shape, one, own, one->frustum, kept);
    if (has_course) {
        own = (stay){on_course(own.above, one->trend.falling, one->trend.bend),
                     on_course(own.below, one->trend.rising, one->trend.bend)};
        take_stay(&all->on_course, shape, one, own, one->frustum_on_course, kept);
    }
}

INLINE truths has_no_low_end(range kept)
{
    return less(kept.low, splat(-UNBOUNDED));
}

INLINE truths has_no_high_end(range kept, bool sized)
{
    return less(splat(sized ? 0 : UNBOUNDED), kept.high);
}

/* How long both ends hold. */
INLINE floats least_stay(stay times, range kept, bool sized)
{
    floats above = choose(has_no_low_end(kept), splat(LOD_BIG), times.above);
    floats below = choose(has_no_high_end(kept, sized), splat(LOD_BIG), times.below);
    return choose(less(splat(0), above) & less(splat(0), below) & less(kept.low, splat(UNBOUNDED)),
                  least(above, below), splat(0));
}

#endif
