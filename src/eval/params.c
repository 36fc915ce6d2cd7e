/* Turns a step's camera into the kernels' floats, and works out how far each clock advances. */
#include "eval/fast.h"

#include "heuristic/vector.h"

/* The kernels' floats hold any product of a few numbers within these. */
#define LEAST_FACTOR 1e-12
#define MOST_FACTOR 1e12
#define MOST_RELATIVE 0.99

/* A new turn weight makes every leaf of sizes due, so it changes seldom, and only if far off. */
#define WEIGHT_TOLERANCE 3
#define NEW_STEP_SHARE (1.0F / 16)
enum {
    WEIGHT_LIFE = 16,
};

static bool is_in_range(double factor)
{
    return factor > LEAST_FACTOR && factor < MOST_FACTOR;
}

static void put_floats(float to[3], lod_vec3 from)
{
    to[0] = (float)from.x;
    to[1] = (float)from.y;
    to[2] = (float)from.z;
}

static void set_lens(lod_pass *pass, lod_kernel_eye *eye, const lod_frustum *frustum)
{
    double magnify = pass->step->bias * pass->step->bias / frustum->window_area;
    pass->params.out_of_float_range |= !is_in_range(sqrt(magnify));
    eye->magnify = (float)magnify;
    const lod_motion *course = &pass->fast->lens_course.unit;
    lod_vec3 spin = lod_scale(course->turn, pass->params.turn_per_time);
    for (size_t at = 0; at < LOD_PLANES; at++) {
        put_floats(eye->normal[at], frustum->planes[at].normal);
        put_floats(eye->normal_rate[at], lod_cross(spin, frustum->planes[at].normal));
        eye->offset_rate[at] = (float)-lod_dot(course->travel, frustum->planes[at].normal);
        eye->offset[at] = (float)lod_clamp(frustum->planes[at].offset, -LOD_BIG / 2, LOD_BIG / 2);
    }
    eye->near = -eye->offset[0];
}

/* Rounded up, and infinite where a product with it could go wrong. */
static float widest(float so_far, double factor)
{
    double rounded = factor < MOST_FACTOR ? lod_max(factor, LEAST_FACTOR) * (1 + 1e-6) : INFINITY;
    return (float)lod_max(so_far, rounded);
}

/* The tangent of the angle to the window's farthest corner, or the distance to it, squared. */
static double corner_of(const lod_lens *lens)
{
    double across = lod_max(fabs(lens->left), fabs(lens->right));
    double up = lod_max(fabs(lens->bottom), fabs(lens->top));
    return across * across + up * up;
}

static double deepest_of(const lod_lens *lens)
{
    return lod_max(fabs(lens->near), fabs(lens->far));
}

/* To a perspective lens a screen error is a distance. An orthographic one sees it alike at any
 * distance, as far as the frustum goes. */
static void set_tolerance(lod_pass *pass, lod_kernel_eye *eye, const lod_lens *lens)
{
    double tolerance =
        pass->step->after->options->max_error / pass->step->bias * lod_pixel_size(lens);
    double scale = 1 / (tolerance * LOD_REACH_PER_ERROR);
    pass->params.out_of_float_range |= !is_in_range(tolerance);
    eye->tolerance = (float)tolerance;
    for (lod_shape shape = LOD_SHAPE_ERROR; shape <= LOD_SHAPE_UNCULLED_ERROR; shape++) {
        lod_horizon *horizon = &pass->horizons[shape];
        bool is_flat = lens->type == LOD_LENS_ORTHOGRAPHIC;
        bool is_bounded = is_flat && pass->params.cull && shape != LOD_SHAPE_UNCULLED_ERROR;
        float *factor = is_flat ? &horizon->flat_scale : &horizon->scale;
        double deepest = deepest_of(lens);
        *factor = widest(*factor, scale);
        horizon->limit = widest(horizon->limit,
                                is_bounded ? sqrt(deepest * deepest + corner_of(lens)) : INFINITY);
        horizon->spread = widest(horizon->spread, is_flat ? 2 : 1);
    }
}

/* Bounds for anything that is not wholly outside a plane. Such a thing, within a radius r of its
 * centre, is no shallower than (distance - 3 r secant) / secant, where the secant is that of the
 * angle to the window's farthest corner. An outline is at most the box's largest shadow times its
 * distance, over that depth cubed. Solving for the distance gives the scale and the spread. */
static void widen_horizons(lod_pass *pass, const lod_frustum *frustum)
{
    const lod_lens *lens = &frustum->eye.lens;
    double corner = corner_of(lens);
    double deepest = deepest_of(lens);
    double scale = pass->step->bias / sqrt(frustum->window_area);
    bool cull = pass->params.cull;

    for (lod_shape shape = LOD_SHAPE_SPHERE; shape <= LOD_SHAPE_OUTLINE; shape++) {
        lod_horizon *horizon = &pass->horizons[shape];
        double limit = sqrt(deepest * deepest + corner);
        double spread = 2;
        if (lens->type == LOD_LENS_PERSPECTIVE) {
            double secant = sqrt(1 + corner);
            bool slanted = cull && shape == LOD_SHAPE_OUTLINE;
            horizon->scale = widest(horizon->scale, scale * (slanted ? secant * sqrt(secant) : 1));
            limit = deepest * secant;
            spread = 5 * secant;
        } else {
            horizon->flat_scale = widest(horizon->flat_scale, scale);
        }
        horizon->limit = widest(horizon->limit, cull ? limit : INFINITY);
        horizon->spread = widest(horizon->spread, cull ? spread : 0);
    }
}

/* Before any lens has widened it. */
static lod_horizon first_horizon(lod_shape shape, float bias)
{
    switch (shape) {
    case LOD_SHAPE_POINT:
    case LOD_SHAPE_BOX:
    case LOD_SHAPE_SKEWED:
        return (lod_horizon){bias, 0, INFINITY, 1};
    case LOD_SHAPE_SIGNAL:
        return (lod_horizon){1, 0, INFINITY, 1};
    case LOD_SHAPE_SPHERE:
    case LOD_SHAPE_OUTLINE:
    case LOD_SHAPE_ERROR:
    case LOD_SHAPE_PARTED_ERROR:
    case LOD_SHAPE_UNCULLED_ERROR:
        break;
    }
    return (lod_horizon){0};
}

static void set_eyes(lod_pass *pass)
{
    lod_fast_scratch *scratch = pass->scratch;
    for (size_t at = 0; at < pass->params.eye_count; at++) {
        const lod_frustum *frustum = &pass->step->stepper->frusta.at[at];
        lod_vec3 position = frustum->eye.position;
        lod_kernel_eye *eye = &scratch->eyes.at[at];
        eye->position = position;
        eye->error = (float)lod_min(lod_largest(position) * 0x1p-43 + 1e-15, LOD_BIG);
        eye->lens = frustum->eye.lens.type;
        if (pass->fast->uses_lens && lod_frustum_has_lens(frustum)) {
            set_lens(pass, eye, frustum);
            if (pass->fast->types >> LOD_HEURISTIC_SCREEN_SIZE & 1) {
                widen_horizons(pass, frustum);
            }
            if (pass->fast->types >> LOD_HEURISTIC_SCREEN_ERROR & 1) {
                set_tolerance(pass, eye, &frustum->eye.lens);
            }
        }
        lod_eye_group *group = &scratch->groups.at[at / LOD_LANES];
        size_t lane = at % LOD_LANES;
        group->at[0][lane] = (float)position.x;
        group->at[1][lane] = (float)position.y;
        group->at[2][lane] = (float)position.z;
        group->error[lane] = (float)(lod_largest(position) * 0x1p-22);
    }
}

/* The most that any direction fixed to the eye has moved, on a unit sphere. Sets the motion's turn,
 * with a weight of 1. */
static double turn_since(const lod_eye *before, const lod_frustum *after, lod_motion *motion)
{
    if (!lod_lens_equal(&before->lens, &after->eye.lens)) {
        return INFINITY;
    }
    if (!lod_frustum_has_lens(after)) {
        return 0;
    }
    lod_vec3 basis[3];
    lod_basis_of(before->rotation, basis);
    double squared = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        lod_vec3 moved = lod_sub(basis[axis], after->basis[axis]);
        squared += lod_dot(moved, moved);
        motion->turn =
            lod_add(motion->turn, lod_scale(lod_cross(basis[axis], after->basis[axis]), 0.5));
    }
    double chord = sqrt(squared / 2);
    motion->turn_error = chord * chord * chord; /* for the sine, in place of the angle */
    return chord;
}

/* True if the turn weight has changed. */
static bool update_motion(lod_motion_average *motion, double travel, double turn)
{
    if (travel < LOD_MAX_MAGNITUDE && turn < LOD_MAX_MAGNITUDE) {
        motion->travel += ((float)travel - motion->travel) * NEW_STEP_SHARE;
        motion->turn += ((float)turn - motion->turn) * NEW_STEP_SHARE;
    }
    bool moved = travel + turn > 0 && motion->travel + motion->turn > 0;
    float turn_weight =
        moved ? (float)lod_clamp(motion->travel / (motion->turn + 1e-30), 1e-4, 1e9) : 0;
    bool far_off = turn_weight > motion->turn_weight * WEIGHT_TOLERANCE ||
                   turn_weight * WEIGHT_TOLERANCE < motion->turn_weight;
    motion->age += motion->age < WEIGHT_LIFE;
    if (motion->turn_weight == 0) {
        *motion = (lod_motion_average){.turn_weight = 1, .age = WEIGHT_LIFE};
        return true;
    }
    if (moved && far_off && motion->age == WEIGHT_LIFE) {
        motion->turn_weight = turn_weight;
        motion->age = 0;
        return true;
    }
    return false;
}

static lod_passage follow(lod_course *course, const lod_motion *motions, size_t count, double time,
                          lod_kernel_course *out)
{
    lod_passage passage = lod_course_follow(course, motions, count, time);
    out->is_set = course->is_set;
    put_floats(out->velocity, course->unit.travel);
    return passage;
}

static void set_times(lod_pass *pass)
{
    const lod_step *step = pass->step;
    lod_fast *fast = pass->fast;
    const lod_frustum *frusta = step->stepper->frusta.at;
    const lod_camera_copy *before = step->before == NULL ? NULL : step->before->camera;
    bool comparable = before != NULL && before->eyes.count == pass->params.eye_count;
    double travel = comparable ? 0 : INFINITY;
    double turn = 0;
    lod_motion travels[LOD_FEW_EYES];
    lod_motion motions[LOD_FEW_EYES];
    for (size_t at = 0; comparable && at < before->eyes.count; at++) {
        const lod_eye *eye = &before->eyes.at[at];
        lod_motion *motion = &motions[at % LOD_FEW_EYES];
        *motion = travels[at % LOD_FEW_EYES] =
            (lod_motion){lod_sub(frusta[at].eye.position, eye->position)};
        travel = lod_max(travel, lod_length(motion->travel));
        turn = fast->uses_lens ? lod_max(turn, turn_since(eye, &frusta[at], motion)) : 0;
    }
    /* Many eyes have no one course. */
    size_t count = comparable && before->eyes.count <= LOD_FEW_EYES ? before->eyes.count : 0;
    bool all_due = step->resets_hysteresis || step->bias != fast->bias ||
                   step->least_relative != fast->least_relative;
    pass->travel = travel;
    pass->position_passage = follow(&fast->position_course, travels, count,
                                    all_due ? INFINITY : travel, &pass->params.position_course);
    if (fast->uses_lens) {
        all_due |= update_motion(&fast->motion, travel, turn);
        double weight = fast->motion.turn_weight;
        for (size_t at = 0; at < count; at++) {
            motions[at].turn = lod_scale(motions[at].turn, weight);
            motions[at].turn_error *= weight;
        }
        pass->params.turn_per_time = 1 / fast->motion.turn_weight;
        pass->lens_passage =
            follow(&fast->lens_course, motions, count,
                   all_due ? INFINITY : lod_max(travel, turn * weight), &pass->params.lens_course);
    }
    fast->bias = step->bias;
    fast->least_relative = step->least_relative;
}

static void set_width(lod_pass *pass, lod_heuristic_type type)
{
    lod_width width = lod_step_width_of(pass->step, type);
    pass->params.out_of_float_range |=
        width.relative > MOST_RELATIVE || width.fixed > LOD_MAX_MAGNITUDE;
    pass->params.widths[type] =
        (lod_kernel_width){(float)width.fixed, (float)width.relative,
                           (float)(1 / (1 + width.relative)), (float)(1 / (1 - width.relative))};
}

void lod_pass_set_params(lod_pass *pass)
{
    lod_step *step = pass->step;
    lod_fast_scratch *scratch = pass->scratch;
    const lod_view_options *options = step->after->options;
    size_t count = step->stepper->frusta.count;
    if (!lod_array_reserve(&scratch->eyes, count) ||
        !lod_array_reserve(&scratch->groups, count / LOD_LANES + 1)) {
        step->failed = true;
        return;
    }
    pass->params = (lod_kernel_params){
        .eyes = scratch->eyes.at,
        .groups = scratch->groups.at,
        .eye_count = count,
        .per_bias = (float)(1 / step->bias),
        .steps = options->blend ? (float)options->blend_steps : 1,
        .cull = options->cull,
        .out_of_float_range = !is_in_range(step->bias * step->bias),
    };
    for (unsigned type = 0; type < LOD_HEURISTIC_TYPES; type++) {
        if (pass->fast->types >> type & 1) {
            set_width(pass, type);
        }
    }
    float bias = widest(0, step->bias);
    for (unsigned shape = 0; shape < LOD_SHAPES; shape++) {
        pass->horizons[shape] = first_horizon(shape, bias);
    }
    set_times(pass);
    set_eyes(pass);
}
