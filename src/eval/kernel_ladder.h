/* Part of kernel.c: the range of the metric that gives each lane a selection. Ranges are narrowed
 * by more than any rounding, here or in lod_level(), so what lies within one is certain. */
#ifndef LOD_EVAL_KERNEL_LADDER_H
#define LOD_EVAL_KERNEL_LADDER_H

#include "eval/kernel_metric.h"

#define LADDER_ERROR 6e-7F

/* Anything past this stands for no bound. */
#define UNBOUNDED (LOD_BIG / 10)

typedef struct ladder {
    part lanes;
    size_t starts; /* the first column; the bands' widths follow the starts */
    size_t rungs;
    bool banded, sized;
    float steps;
} ladder;

typedef struct range {
    floats low, high;
} range;

/* Hysteresis: the metric x may be taken as anything within width + relative * |x|. */
typedef struct leeway {
    floats width, relative;
    floats shrink, grow; /* 1 / (1 + relative), and 1 / (1 - relative) */
} leeway;

INLINE floats rung_start(ladder steps, size_t rung)
{
    return column(steps.lanes, steps.starts + rung);
}

INLINE floats rung_width(ladder steps, size_t rung)
{
    return steps.banded ? column(steps.lanes, steps.starts + steps.rungs + rung) : splat(0);
}

INLINE floats resting_selection(ladder steps)
{
    floats count = splat(0);
    for (size_t rung = 0; rung < steps.rungs; rung++) {
        count = choose(less(rung_start(steps, rung), splat(UNBOUNDED)), count + 1, count);
    }
    return count;
}

/* Where the last band ends. */
INLINE floats resting_edge(ladder steps)
{
    floats edge = splat(-LOD_BIG);
    for (size_t rung = 0; rung < steps.rungs; rung++) {
        floats start = rung_start(steps, rung);
        edge = choose(less(start, splat(UNBOUNDED)), start + rung_width(steps, rung), edge);
    }
    return edge;
}

INLINE floats whole_part(floats a)
{
    floats whole = nearest(a);
    return choose(less(a, whole), whole - 1, whole);
}

INLINE range range_of(ladder steps, floats selection, floats hysteresis_width)
{
    bool stepped = steps.banded && steps.steps > 0;
    float half = stepped ? 0.5F / steps.steps : 0.5F;
    floats below = stepped ? whole_part(selection - half) : selection - 1;
    floats above = stepped ? whole_part(selection + half) : selection;
    range edge = {splat(-LOD_BIG), splat(LOD_BIG)};
    range width = {splat(0), splat(0)};
    for (size_t rung = 0; rung < steps.rungs; rung++) {
        truths is_below = equal(below, splat((float)rung));
        truths is_above = equal(above, splat((float)rung));
        edge.low = choose(is_below, rung_start(steps, rung), edge.low);
        edge.high = choose(is_above, rung_start(steps, rung), edge.high);
        width.low = choose(is_below, rung_width(steps, rung), width.low);
        width.high = choose(is_above, rung_width(steps, rung), width.high);
    }

    range doubt = {hysteresis_width, hysteresis_width};
    if (steps.banded) {
        edge.low += stepped ? width.low * (selection - half - below) : width.low;
        edge.high += stepped ? width.high * (selection + half - above) : splat(0);
        doubt.low += width.low * (selection + 1);
        doubt.high += width.high * (selection + 1);
    }
    range sure = {edge.low + (absolute(edge.low) + doubt.low) * LADDER_ERROR,
                  edge.high - (absolute(edge.high) + doubt.high) * LADDER_ERROR};
    /* No band of a size ends past 0, and all that is out of view has exactly that size. */
    sure.low = steps.sized ? least(sure.low, hysteresis_width * LADDER_ERROR) : sure.low;
    if (steps.banded && !stepped) {
        /* An exact blend changes with any move at all. */
        sure.low = choose(equal(selection, nearest(selection)), sure.low, splat(UNBOUNDED));
    }
    return sure;
}

/* The x whose upper allowance reaches `edge`. */
INLINE floats lowered(floats edge, leeway allowed)
{
    floats fixed = edge - allowed.width;
    return fixed * choose(less(fixed, splat(0)), allowed.grow, allowed.shrink);
}

/* The x whose lower allowance reaches `edge`. */
INLINE floats raised(floats edge, leeway allowed)
{
    floats fixed = edge + allowed.width;
    return fixed * choose(less(fixed, splat(0)), allowed.shrink, allowed.grow);
}

/* About the selection for a metric. Only range_of() can confirm it. */
INLINE floats guess_selection(ladder steps, floats metric)
{
    floats level = splat(0);
    for (size_t rung = 0; rung < steps.rungs; rung++) {
        floats past = metric - rung_start(steps, rung);
        floats width = rung_width(steps, rung);
        floats share =
            steps.banded ? choose(less(splat(0), past), past / width, splat(0)) : splat(0);
        level += choose(at_most(width, past), splat(1), share);
    }
    return steps.banded && steps.steps > 0 ? nearest(level * steps.steps) / steps.steps
                                           : nearest(level);
}

#endif
