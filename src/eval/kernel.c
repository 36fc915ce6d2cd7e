/* Compiled once for each instruction set, which LOD_KERNELS names. */
#include "eval/kernel_level.h"

/* Slack is cut to this share, for the roundings in working it out. */
#define SAFE_SHARE 0.999F

/* What lies within this share of the horizon beyond it counts as near, so that the search for near
 * leaves is not repeated on every step. */
#define NEAR_SHARE (1.0F / 12)

typedef struct bounds {
    points low, high;
    floats reach, radius;
} bounds;

/* Which are near; and for the others, how far the eye must travel to come within the horizon. */
INLINE truths find_near(bounds box, points eye, floats eye_error, const lod_horizon *horizon,
                        floats *slack)
{
    points gap = {most(most(box.low.x - eye.x, eye.x - box.high.x), splat(0)),
                  most(most(box.low.y - eye.y, eye.y - box.high.y), splat(0)),
                  most(most(box.low.z - eye.z, eye.z - box.high.z), splat(0))};
    floats limit = splat(horizon->limit);
    floats reach = choose(less(box.reach * horizon->flat_scale, splat(1)),
                          least(box.reach * horizon->scale, limit), limit);
    floats within = reach + box.radius * horizon->spread;
    *slack = root(dot(gap, gap)) * (1 - POINT_ERROR) - eye_error - within;
    return ~less(within * NEAR_SHARE, *slack);
}

static lod_lanes find_near_children(const lod_branch *branch, const lod_kernel_params *params,
                                    size_t eye, const lod_horizon *horizon, float *slack)
{
    const lod_eye_group *group = &params->groups[eye / LOD_LANES];
    size_t lane = eye % LOD_LANES;
    points from = {splat(group->at[0][lane]), splat(group->at[1][lane]), splat(group->at[2][lane])};
    unsigned children = (1U << branch->count) - 1;
    unsigned near = 0;
    floats nearest_gap = splat(*slack);
    for (size_t first = 0; first < LOD_LANES; first += WIDTH) {
        floats at[LOD_BOUNDS];
        for (size_t bound = 0; bound < LOD_BOUNDS; bound++) {
            at[bound] = load(branch->bounds[bound] + first);
        }
        bounds box = {{at[0], at[1], at[2]}, {at[3], at[4], at[5]}, at[LOD_REACH], at[LOD_RADIUS]};
        floats gap;
        truths is_near = find_near(box, from, splat(group->error[lane]), horizon, &gap);
        near |= bits_of(is_near) << first;
        nearest_gap = choose(~is_near & truths_of(children >> first),
                             least(gap * SAFE_SHARE, nearest_gap), nearest_gap);
    }
    *slack = least_lane(nearest_gap);
    return (lod_lanes)(near & children);
}

static void find_near_eyes(const lod_kernel_params *params, const lod_leaf *leaf,
                           const lod_horizon *horizon, lod_near_eyes *out)
{
    const float *at = leaf->bounds;
    bounds box = {splat_point(at + LOD_LOW_X), splat_point(at + LOD_HIGH_X), splat(at[LOD_REACH]),
                  splat(at[LOD_RADIUS])};
    floats slack = splat(LOD_BIG);
    out->count = 0;
    for (size_t first = 0; first < params->eye_count; first += WIDTH) {
        const lod_eye_group *group = &params->groups[first / LOD_LANES];
        size_t lane = first % LOD_LANES;
        size_t left = params->eye_count - first;
        unsigned present = (1U << (left < WIDTH ? left : WIDTH)) - 1;
        points from = {load(group->at[0] + lane), load(group->at[1] + lane),
                       load(group->at[2] + lane)};
        floats gap;
        truths near = find_near(box, from, load(group->error + lane), horizon, &gap);
        slack = choose(~near & truths_of(present), least(gap, slack), slack);
        LOD_EACH_LANE (eye, bits_of(near) & present) {
            out->eyes[out->count++] = (uint16_t)(first + eye);
        }
    }
    out->slack = least_lane(slack);
}

/* How long a metric is sure to stay above the low end of a range, and below the high one. */
typedef struct stay {
    floats above, below;
} stay;

/* Over all eyes: the metric, which is the least of theirs, and how long it keeps to a range. */
typedef struct over_eyes {
    range metric;
    stay anyhow, on_course;
} over_eyes;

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
INLINE floats time_to_close(const reading *one, floats gap)
{
    return most(gap / (one->rate + absolute(gap) * one->growth), splat(-1));
}

INLINE void take_reading(over_eyes *all, lod_shape shape, const reading *one, range kept,
                         bool has_course)
{
    range metric = culled_metric(shape, one);
    all->metric = (range){least(all->metric.low, metric.low), least(all->metric.high, metric.high)};
    stay own = {time_to_close(one, one->low - kept.low), time_to_close(one, kept.high - one->high)};
    take_stay(&all->anyhow, shape, one, own, one->frustum, kept);
    if (has_course) {
        own = (stay){on_course(own.above, one->trend.falling, one->trend.bend),
                     on_course(own.below, one->trend.rising, one->trend.bend)};
        take_stay(&all->on_course, shape, one, own, one->frustum_on_course, kept);
    }
}

/* Leaves the last eye's reading in `one`. If that is the only eye, a second call may `reuse` it. */
INLINE over_eyes measure(lod_shape shape, const lod_kernel_params *params,
                         const lod_kernel_input *input, threshold_set levels, range kept,
                         reading *one, bool reuse)
{
    floats highest = splat(levels.sized ? 0 : LOD_BIG);
    stay none = {splat(LOD_BIG), splat(-1)};
    over_eyes all = {{highest, highest}, none, none};
    lod_input needs = lod_shape_input(shape);
    if (needs == LOD_INPUT_SIGNAL) {
        *one = read_signal(input->signal);
        take_reading(&all, shape, one, kept, false);
        all.on_course = all.anyhow;
        return all;
    }
    bool has_course =
        needs == LOD_INPUT_LENS ? params->lens_course.is_set : params->position_course.is_set;
    const lod_near_eyes *eyes = input->near_eyes;
    size_t count = eyes == NULL ? params->eye_count : eyes->count;
    for (size_t at = 0; at < count; at++) {
        const lod_kernel_eye *eye = &params->eyes[eyes == NULL ? at : eyes->eyes[at]];
        if (needs == LOD_INPUT_LENS && eye->lens == LOD_LENS_NONE) {
            continue;
        }
        if (!reuse || count > 1) {
            *one = read_shape(shape, levels.lanes, params, eye);
        }
        take_reading(&all, shape, one, kept, has_course);
    }
    if (count < params->eye_count) {
        /* An eye that was left out is past the last band; for a distance, by the near share. */
        floats edge = resting_edge(levels);
        all.metric.low =
            least(all.metric.low, edge * (needs == LOD_INPUT_POSITION ? 1 + NEAR_SHARE : 1));
    }
    all.on_course = has_course ? all.on_course : all.anyhow;
    return all;
}

/* How long both ends hold. An end that is unbounded always does. */
INLINE floats least_stay(stay times, range kept, bool sized)
{
    floats above = choose(less(kept.low, splat(-UNBOUNDED)), splat(LOD_BIG), times.above);
    floats below =
        choose(less(splat(sized ? 0 : UNBOUNDED), kept.high), splat(LOD_BIG), times.below);
    return choose(less(splat(0), above) & less(splat(0), below), least(above, below), splat(0));
}

INLINE hysteresis hysteresis_for(lod_shape shape, const lod_kernel_params *params, truths fresh)
{
    lod_kernel_width width = params->widths[lod_shape_traits_of(shape).type];
    return (hysteresis){
        choose(fresh, splat(0), splat(width.fixed)),
        choose(fresh, splat(0), splat(width.relative)),
        choose(fresh, splat(1), splat(width.shrink)),
        choose(fresh, splat(1), splat(width.grow)),
    };
}

/* Finds the lanes whose new selection is certain. Hysteresis holds a rising selection back at the
 * metric's lower allowance, and a falling one at its upper allowance. */
INLINE truths find_new_selection(threshold_set levels, range metric, hysteresis allowed, floats was,
                                 floats *now)
{
    floats width = allowed.width + allowed.relative * absolute(metric.low);
    *now = least(most(was, guess_selection(levels, metric.low - width)),
                 guess_selection(levels, metric.low + width));
    range edge = range_of(levels, *now, allowed.width);
    truths rose = less(was, *now);
    floats low = choose(rose, raised(edge.low, allowed), lowered(edge.low, allowed));
    floats high = choose(rose, raised(edge.high, allowed), lowered(edge.high, allowed));
    return (rose | less(*now, was)) & at_most(low, metric.low) & less(metric.high, high);
}

/* What has been found in the parts of a leaf so far. */
typedef struct findings {
    unsigned changed, unchanged;
    floats slack, slack_on_course;
} findings;

INLINE floats held_selections(const lod_kernel_input *input, size_t first, floats resting)
{
    floats held = input->has_column ? load(input->selections.column->at + first)
                                    : load_nibbles(input->selections.nibbles >> 4 * first);
    return choose(truths_of((unsigned)input->held >> first), held, resting);
}

INLINE void classify_part(lod_shape shape, threshold_set levels, truths requested,
                          const lod_kernel_params *params, const lod_kernel_input *input,
                          lod_kernel_output *output, findings *found)
{
    size_t first = levels.lanes.first;
    floats resting = resting_selection(levels);
    floats selection = held_selections(input, first, resting);
    hysteresis allowed = hysteresis_for(shape, params, truths_of((unsigned)input->fresh >> first));
    reading one = {0};

    /* After a change, a second round finds how long the new selections hold. */
    for (bool is_second = false;; is_second = true) {
        range edge = range_of(levels, selection, allowed.width);
        range kept = {lowered(edge.low, allowed), raised(edge.high, allowed)};
        over_eyes all = measure(shape, params, input, levels, kept, &one, is_second);
        floats slack = least_stay(all.anyhow, kept, levels.sized);
        truths in_range = less(splat(0), slack) & less(edge.low, splat(UNBOUNDED));
        if (!is_second) {
            found->unchanged |= bits_of(in_range) << first;
        }
        if (is_second || bits_of(requested & ~in_range) == 0) {
            floats longer = least_stay(all.on_course, kept, levels.sized);
            found->slack = choose(requested, least(choose(in_range, slack, splat(0)), found->slack),
                                  found->slack);
            found->slack_on_course =
                choose(requested, least(choose(in_range, longer, splat(0)), found->slack_on_course),
                       found->slack_on_course);
            return;
        }
        floats now;
        truths changed =
            find_new_selection(levels, all.metric, allowed, selection, &now) & ~in_range;
        found->changed |= bits_of(changed) << first;
        store(output->was + first, selection);
        store(output->now + first, now);
        store(output->resting + first, resting);
        selection = choose(changed, now, selection);
    }
}

INLINE void classify_shape(lod_shape shape, size_t threshold_room, bool banded,
                           const lod_kernel_params *params, const lod_kernel_input *input,
                           lod_kernel_output *output)
{
    unsigned requested = input->requested & ~(unsigned)input->leaf->needs_exact;
    floats most_slack = splat(input->near_eyes == NULL ? LOD_BIG : input->near_eyes->slack);
    findings found = {0, 0, most_slack, most_slack};
    for (size_t first = 0; first < LOD_LANES; first += WIDTH) {
        threshold_set levels = {{input->leaf, first},
                                lod_geometry_columns(shape),
                                threshold_room,
                                banded,
                                lod_shape_descends(shape),
                                params->steps};
        if ((requested >> first & ((1U << WIDTH) - 1)) != 0) {
            classify_part(shape, levels, truths_of(requested >> first), params, input, output,
                          &found);
        }
    }
    output->changed = (lod_lanes)(found.changed & requested);
    output->uncertain =
        (lod_lanes)(input->requested & ~((found.unchanged | found.changed) & requested));
    output->slack = output->uncertain != 0
                        ? (lod_slack){0, 0}
                        : (lod_slack){least_lane(found.slack) * SAFE_SHARE,
                                      least_lane(found.slack_on_course) * SAFE_SHARE};
}

/* Most heuristics have up to three plain thresholds, so that case gets code of its own. */
INLINE void classify_class(lod_shape shape, const lod_kernel_params *params,
                           const lod_kernel_input *input, lod_kernel_output *output)
{
    lod_class class = input->class;
    if (class.threshold_room == LOD_FEW_THRESHOLDS && !class.banded) {
        classify_shape(shape, LOD_FEW_THRESHOLDS, false, params, input, output);
    } else {
        classify_shape(shape, class.threshold_room, class.banded, params, input, output);
    }
}

static void classify(const lod_kernel_params *params, const lod_kernel_input *input,
                     lod_kernel_output *output)
{
    switch ((lod_shape)input->class.shape) {
    case LOD_SHAPE_POINT:
        classify_class(LOD_SHAPE_POINT, params, input, output);
        break;
    case LOD_SHAPE_BOX:
        classify_class(LOD_SHAPE_BOX, params, input, output);
        break;
    case LOD_SHAPE_SKEWED:
        classify_class(LOD_SHAPE_SKEWED, params, input, output);
        break;
    case LOD_SHAPE_SPHERE:
        classify_class(LOD_SHAPE_SPHERE, params, input, output);
        break;
    case LOD_SHAPE_OUTLINE:
        classify_class(LOD_SHAPE_OUTLINE, params, input, output);
        break;
    case LOD_SHAPE_ERROR:
        classify_class(LOD_SHAPE_ERROR, params, input, output);
        break;
    case LOD_SHAPE_PARTED_ERROR:
        classify_class(LOD_SHAPE_PARTED_ERROR, params, input, output);
        break;
    case LOD_SHAPE_UNCULLED_ERROR:
        classify_class(LOD_SHAPE_UNCULLED_ERROR, params, input, output);
        break;
    case LOD_SHAPE_SIGNAL:
        classify_class(LOD_SHAPE_SIGNAL, params, input, output);
        break;
    }
}

static size_t find_due(const float *times, size_t count, float now, uint32_t *due, float *next)
{
    floats soonest = splat(INFINITY);
    size_t found = 0;
    for (size_t first = 0; first < count; first += WIDTH) {
        size_t left = count - first;
        truths present = truths_of((1U << (left < WIDTH ? left : WIDTH)) - 1);
        floats time = load(times + first);
        truths is_due = at_most(time, splat(now));
        soonest = choose(present & ~is_due, least(time, soonest), soonest);
        found += list_lanes(is_due & present, (uint32_t)first, due + found);
    }
    *next = least_lane(soonest);
    return found;
}

const lod_kernels LOD_KERNELS = {classify, find_near_eyes, find_near_children, find_due};
