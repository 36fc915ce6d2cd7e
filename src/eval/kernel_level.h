/* Part of kernel.c: the range of the metric that gives each lane a selection. Ranges are narrowed
 * by more than any rounding, here or in lod_level(), so what lies within one is certain. */
#ifndef LOD_EVAL_KERNEL_LEVEL_H
#define LOD_EVAL_KERNEL_LEVEL_H

#include "eval/kernel_metric.h"

#define THRESHOLD_ERROR 6e-7F

/* Anything past this stands for no bound. */
#define UNBOUNDED (LOD_BIG / 10)

typedef struct threshold_set {
    part lanes;
    size_t starts; /* the first column; the bands' widths follow the starts */
    size_t threshold_room;
    bool banded, sized;
    float steps;
} threshold_set;

typedef struct range {
    floats low, high;
} range;

/* Hysteresis: the metric x may be taken as anything within width + relative * |x|. */
typedef struct hysteresis {
    floats width, relative;
    floats shrink, grow; /* 1 / (1 + relative), and 1 / (1 - relative) */
} hysteresis;

INLINE floats band_start(threshold_set levels, size_t at)
{
    return column(levels.lanes, levels.starts + at);
}

INLINE floats band_width(threshold_set levels, size_t at)
{
    return levels.banded ? column(levels.lanes, levels.starts + levels.threshold_room + at)
                         : splat(0);
}

INLINE floats resting_selection(threshold_set levels)
{
    floats count = splat(0);
    for (size_t at = 0; at < levels.threshold_room; at++) {
        count = choose(less(band_start(levels, at), splat(UNBOUNDED)), count + 1, count);
    }
    return count;
}

/* Where the last band ends. */
INLINE floats resting_edge(threshold_set levels)
{
    floats edge = splat(-LOD_BIG);
    for (size_t at = 0; at < levels.threshold_room; at++) {
        floats start = band_start(levels, at);
        edge = choose(less(start, splat(UNBOUNDED)), start + band_width(levels, at), edge);
    }
    return edge;
}

INLINE floats whole_part(floats a)
{
    floats whole = nearest(a);
    return choose(less(a, whole), whole - 1, whole);
}

INLINE range range_of(threshold_set levels, floats selection, floats hysteresis_width)
{
    bool stepped = levels.banded && levels.steps > 0;
    float half = stepped ? 0.5F / levels.steps : 0.5F;
    floats below = stepped ? whole_part(selection - half) : selection - 1;
    floats above = stepped ? whole_part(selection + half) : selection;
    range edge = {splat(-LOD_BIG), splat(LOD_BIG)};
    range width = {splat(0), splat(0)};
    for (size_t at = 0; at < levels.threshold_room; at++) {
        truths is_below = equal(below, splat((float)at));
        truths is_above = equal(above, splat((float)at));
        edge.low = choose(is_below, band_start(levels, at), edge.low);
        edge.high = choose(is_above, band_start(levels, at), edge.high);
        width.low = choose(is_below, band_width(levels, at), width.low);
        width.high = choose(is_above, band_width(levels, at), width.high);
    }

    range uncertainty = {hysteresis_width, hysteresis_width};
    if (levels.banded) {
        edge.low += stepped ? width.low * (selection - half - below) : width.low;
        edge.high += stepped ? width.high * (selection + half - above) : splat(0);
        uncertainty.low += width.low * (selection + 1);
        uncertainty.high += width.high * (selection + 1);
    }
    range sure = {edge.low + (absolute(edge.low) + uncertainty.low) * THRESHOLD_ERROR,
                  edge.high - (absolute(edge.high) + uncertainty.high) * THRESHOLD_ERROR};
    /* No band of a size ends past 0, and all that is out of view has exactly that size. */
    sure.low = levels.sized ? least(sure.low, hysteresis_width * THRESHOLD_ERROR) : sure.low;
    if (levels.banded && !stepped) {
        /* An exact blend changes with any move at all. */
        sure.low = choose(equal(selection, nearest(selection)), sure.low, splat(UNBOUNDED));
    }
    return sure;
}

/* The x whose upper allowance reaches `edge`. */
INLINE floats lowered(floats edge, hysteresis allowed)
{
    floats fixed = edge - allowed.width;
    return fixed * choose(less(fixed, splat(0)), allowed.grow, allowed.shrink);
}

/* The x whose lower allowance reaches `edge`. */
INLINE floats raised(floats edge, hysteresis allowed)
{
    floats fixed = edge + allowed.width;
    return fixed * choose(less(fixed, splat(0)), allowed.shrink, allowed.grow);
}

/* About the selection for a metric. Only range_of() can confirm it. */
INLINE floats guess_selection(threshold_set levels, floats metric)
{
    floats level = splat(0);
    for (size_t at = 0; at < levels.threshold_room; at++) {
        floats past = metric - band_start(levels, at);
        floats width = band_width(levels, at);
        floats share =
            levels.banded ? choose(less(splat(0), past), past / width, splat(0)) : splat(0);
        level += choose(at_most(width, past), splat(1), share);
    }
    return levels.banded && levels.steps > 0 ? nearest(level * levels.steps) / levels.steps
                                             : nearest(level);
}

#endif
