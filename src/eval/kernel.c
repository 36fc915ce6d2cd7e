/* Compiled once for each instruction set, which LOD_KERNELS names. */
#include "eval/kernel_stay.h"

/* Slack is cut to this share, for the roundings in working it out. */
#define SAFE_SHARE 0.995F

/* What lies within this share of the horizon beyond it counts as near, so that the search for near
 * leaves is not repeated on every step. */
#define NEAR_SHARE (1.0F / 12)

enum {
    PARTS = LOD_LANES / WIDTH,
};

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

/* What is known of one part of a leaf, as its classification goes on. */
typedef struct progress {
    hysteresis allowed;
    floats selection, resting;
    range kept;    /* the metrics that keep the selection */
    range metric;  /* the least of the eyes' */
    reading first; /* eye's, which is mostly the only one */
    truths is_kept;
    threshold_set levels;
} progress;

/* Out of line, since it is seldom needed. */
static __attribute__((noinline)) void read_other(lod_shape shape, part lanes,
                                                 const lod_kernel_params *params,
                                                 const lod_kernel_eye *eye, reading *out)
{
    *out = read_shape(shape, lanes, params, eye);
}

/* The eyes that measure a leaf. */
typedef struct eye_list {
    const lod_kernel_params *params;
    const uint16_t *positions; /* NULL for all */
    size_t first, count;       /* those before `first` have no lens, and need one */
} eye_list;

/* NULL if it cannot measure the shape. */
INLINE const lod_kernel_eye *eye_at(const eye_list *eyes, size_t at, lod_shape shape)
{
    const lod_kernel_eye *eye = &eyes->params->eyes[eyes->positions ? eyes->positions[at] : at];
    return lod_shape_input(shape) == LOD_INPUT_LENS && eye->lens == LOD_LENS_NONE ? NULL : eye;
}

INLINE eye_list list_eyes(lod_shape shape, const lod_kernel_params *params,
                          const lod_near_eyes *near)
{
    eye_list eyes = {params, near == NULL ? NULL : near->eyes, 0,
                     near == NULL ? params->eye_count : near->count};
    eyes.count = shape == LOD_SHAPE_SIGNAL ? 1 : eyes.count;
    while (eyes.first < eyes.count && eye_at(&eyes, eyes.first, shape) == NULL) {
        eyes.first++;
    }
    return eyes;
}

INLINE void set_kept(progress *job)
{
    range edge = range_of(job->levels, job->selection, job->allowed.width);
    job->kept = (range){
        choose(less(edge.low, splat(UNBOUNDED)), lowered(edge.low, job->allowed), splat(LOD_BIG)),
        raised(edge.high, job->allowed)};
}

INLINE void measure(lod_shape shape, const eye_list *eyes, const lod_kernel_input *input,
                    progress *job)
{
    const lod_kernel_params *params = eyes->params;
    part lanes = job->levels.lanes;
    job->resting = resting_selection(job->levels);
    floats held = input->has_column ? load(input->selections.column->at + lanes.first)
                                    : load_nibbles(input->selections.nibbles >> 4 * lanes.first);
    job->selection = choose(truths_of((unsigned)input->held >> lanes.first), held, job->resting);
    job->allowed = hysteresis_for(shape, params, truths_of((unsigned)input->fresh >> lanes.first));
    set_kept(job);

    range metric = {splat(job->levels.sized ? 0 : LOD_BIG), splat(job->levels.sized ? 0 : LOD_BIG)};
    if (eyes->first == eyes->count) {
        job->first = (reading){0};
    } else {
        job->first = shape == LOD_SHAPE_SIGNAL
                         ? read_signal(input->signal)
                         : read_shape(shape, lanes, params, eye_at(eyes, eyes->first, shape));
        metric = culled_metric(shape, &job->first);
    }
    for (size_t at = eyes->first + 1; at < eyes->count; at++) {
        if (eye_at(eyes, at, shape) != NULL) {
            reading other;
            read_other(shape, lanes, params, eye_at(eyes, at, shape), &other);
            range own = culled_metric(shape, &other);
            metric = (range){least(metric.low, own.low), least(metric.high, own.high)};
        }
    }
    job->metric = metric;
    job->is_kept =
        (has_no_low_end(job->kept) | at_most(job->kept.low, metric.low)) &
        less(job->kept.low, splat(UNBOUNDED)) &
        (has_no_high_end(job->kept, job->levels.sized) | less(metric.high, job->kept.high));
}

/* Returns the lanes that have certainly changed, and gives them their new selections. */
INLINE truths change(lod_shape shape, const eye_list *eyes, progress *job,
                     lod_kernel_output *output)
{
    range metric = job->metric;
    if (shape != LOD_SHAPE_SIGNAL && eyes->count < eyes->params->eye_count) {
        /* An eye that was left out is past the last band; for a distance, by the near share. */
        float beyond = lod_shape_input(shape) == LOD_INPUT_POSITION ? 1 + NEAR_SHARE : 1;
        metric.low = least(metric.low, resting_edge(job->levels) * beyond);
    }
    floats now;
    truths changed =
        find_new_selection(job->levels, metric, job->allowed, job->selection, &now) & ~job->is_kept;
    size_t first = job->levels.lanes.first;
    store(output->was + first, job->selection);
    store(output->now + first, now);
    store(output->resting + first, job->resting);
    job->selection = choose(changed, now, job->selection);
    set_kept(job);
    return changed;
}

INLINE stays find_stays(lod_shape shape, const eye_list *eyes, const progress *job)
{
    const lod_kernel_params *params = eyes->params;
    bool has_course = lod_shape_input(shape) == LOD_INPUT_LENS
                          ? params->lens_course.is_set
                          : shape != LOD_SHAPE_SIGNAL && params->position_course.is_set;
    stays all = NO_STAYS;
    if (eyes->first < eyes->count) {
        take_reading(&all, shape, &job->first, job->kept, has_course);
    }
    for (size_t at = eyes->first + 1; at < eyes->count; at++) {
        if (eye_at(eyes, at, shape) != NULL) {
            reading other;
            read_other(shape, job->levels.lanes, params, eye_at(eyes, at, shape), &other);
            take_reading(&all, shape, &other, job->kept, has_course);
        }
    }
    all.on_course = has_course ? all.on_course : all.anyhow;
    return all;
}

static inline bool has_any(unsigned lanes, size_t part_number)
{
    return (lanes >> part_number * WIDTH & ((1U << WIDTH) - 1)) != 0;
}

/* Each stage goes through all parts before the next, so that their long chains overlap. */
INLINE void classify_shape(lod_shape shape, size_t threshold_room, bool banded,
                           const lod_kernel_params *params, const lod_kernel_input *input,
                           lod_kernel_output *output)
{
    eye_list eyes = list_eyes(shape, params, input->near_eyes);
    unsigned requested = input->requested & ~(unsigned)input->leaf->needs_exact;
    progress jobs[PARTS];
    size_t count = 0;
    unsigned unchanged = 0;
    for (size_t at = 0; at < PARTS; at++) {
        if (!has_any(requested, at)) {
            continue;
        }
        progress *job = &jobs[count++];
        job->levels = (threshold_set){{input->leaf, at * WIDTH},
                                      lod_geometry_columns(shape),
                                      threshold_room,
                                      banded,
                                      lod_shape_descends(shape),
                                      params->steps};
        measure(shape, &eyes, input, job);
        unchanged |= bits_of(job->is_kept) << at * WIDTH;
    }
    unsigned changed = 0;
    for (progress *job = jobs; job < jobs + count; job++) {
        size_t first = job->levels.lanes.first;
        if (has_any(requested & ~unchanged, first / WIDTH)) {
            changed |= bits_of(change(shape, &eyes, job, output)) << first;
        }
    }
    output->changed = (lod_lanes)(changed & requested);
    output->uncertain = (lod_lanes)(input->requested & ~((unchanged | changed) & requested));
    output->slack = (lod_slack){0, 0};
    if (output->uncertain != 0) {
        return;
    }

    floats anyhow = splat(input->near_eyes == NULL ? LOD_BIG : input->near_eyes->slack);
    floats longer = anyhow;
    for (const progress *job = jobs; job < jobs + count; job++) {
        stays all = find_stays(shape, &eyes, job);
        truths counts = truths_of(requested >> job->levels.lanes.first);
        bool sized = lod_shape_descends(shape);
        anyhow = choose(counts, least(least_stay(all.anyhow, job->kept, sized), anyhow), anyhow);
        longer = choose(counts, least(least_stay(all.on_course, job->kept, sized), longer), longer);
    }
    output->slack = (lod_slack){least_lane(anyhow) * SAFE_SHARE, least_lane(longer) * SAFE_SHARE};
}

typedef void classifier(const lod_kernel_params *params, const lod_kernel_input *input,
                        lod_kernel_output *output);

#define CLASSIFIER(name, shape, threshold_room, banded)                              \
    static void name(const lod_kernel_params *params, const lod_kernel_input *input, \
                     lod_kernel_output *output)                                      \
    {                                                                                \
        classify_shape(shape, threshold_room, banded, params, input, output);        \
    }

/* The first does for any class. The common classes get code of their own, which is quicker. */
CLASSIFIER(classify_any, input->class.shape, input->class.threshold_room, input->class.banded)
CLASSIFIER(classify_points, LOD_SHAPE_POINT, LOD_FEW_THRESHOLDS, false)
CLASSIFIER(classify_boxes, LOD_SHAPE_BOX, LOD_FEW_THRESHOLDS, false)
CLASSIFIER(classify_spheres, LOD_SHAPE_SPHERE, LOD_FEW_THRESHOLDS, false)
CLASSIFIER(classify_outlines, LOD_SHAPE_OUTLINE, LOD_FEW_THRESHOLDS, false)
CLASSIFIER(classify_errors, LOD_SHAPE_ERROR, LOD_FEW_THRESHOLDS, false)
CLASSIFIER(classify_parted_errors, LOD_SHAPE_PARTED_ERROR, LOD_FEW_THRESHOLDS, false)
CLASSIFIER(classify_banded_points, LOD_SHAPE_POINT, LOD_FEW_THRESHOLDS, true)
CLASSIFIER(classify_banded_boxes, LOD_SHAPE_BOX, LOD_FEW_THRESHOLDS, true)

static void classify(const lod_kernel_params *params, const lod_kernel_input *input,
                     lod_kernel_output *output)
{
    static classifier *const common[LOD_SHAPES][2] = {
        [LOD_SHAPE_POINT] = {classify_points, classify_banded_points},
        [LOD_SHAPE_BOX] = {classify_boxes, classify_banded_boxes},
        [LOD_SHAPE_SPHERE] = {classify_spheres},
        [LOD_SHAPE_OUTLINE] = {classify_outlines},
        [LOD_SHAPE_ERROR] = {classify_errors},
        [LOD_SHAPE_PARTED_ERROR] = {classify_parted_errors},
    };
    lod_class class = input->class;
    classifier *own =
        class.threshold_room == LOD_FEW_THRESHOLDS ? common[class.shape][class.banded] : NULL;
    (own != NULL ? own : classify_any)(params, input, output);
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
