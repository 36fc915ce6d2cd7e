/* The fast evaluator equals the reference scan where its margins are thinnest.
 *
 * In a crowd, a leaf is woken by the nearest of 16 boundaries and listed for the widest of 16
 * reaches, which hides a bound that is too tight. So here a root stands alone, and each step hunts
 * for the very place where its selection changes. */
#include "seeds.h"
#include "viewer.h"

#include "heuristic/frustum.h"

enum {
    SEEDS = 1000,
    STEPS = 100,
    MISSES_BEFORE_HURRYING = 3,
    CLOSE_ENOUGH = 12, /* halvings of the stride */
    SKIRTINGS = 8,
};

typedef enum mover {
    EYE_TRAVELS,
    EYE_TURNS,
    ROOT_SLIDES,
    EYE_KEEPS_A_COURSE,
    EYE_GRAZES,
} mover;

typedef struct hunt {
    world maker;
    lod_scene *scene;
    viewer viewer;
    lod_vec3 root, way;
    bool wants_outline;
} hunt;

/* A box much larger than its thresholds magnifies any error in its axes. */
static void enlarge(lod_transform *transform, dice *roll)
{
    double factor = magnitude(roll, 5, 50);
    for (size_t at = 0; at < 3; at++) {
        transform->axis[at] = lod_scale(transform->axis[at], factor);
    }
    transform->axis[2] = lod_add(transform->axis[2], any_point(roll, factor * 1e-6));
}

/* Under many thresholds at 0 the level is high, and so its float is coarse beside the metric's. */
static const lod_heuristic *high_band(void)
{
    static const float thresholds[24] = {0};
    static const float blends[24] = {[23] = 70};
    static lod_heuristic heuristic;
    heuristic = lod_heuristic_default(LOD_HEURISTIC_DISTANCE);
    heuristic.thresholds = thresholds;
    heuristic.blend_thresholds = blends;
    heuristic.threshold_count = heuristic.blend_threshold_count = LOD_COUNT_OF(thresholds);
    return &heuristic;
}

static bool is_outline(const lod_heuristic *heuristic)
{
    return heuristic->type == LOD_HEURISTIC_SCREEN_SIZE &&
           heuristic->projection == LOD_PROJECTED_EXTENT;
}

static void add_root(hunt *self)
{
    dice *roll = &self->maker.roll;
    lod_heuristic_use use;
    do {
        use = (lod_heuristic_use){.in_place = chance(roll, 0.05) ? high_band()
                                                                 : world_heuristic(&self->maker)};
    } while (self->wants_outline && !is_outline(use.in_place));
    lod_root root = {
        .path = TEXT("/alone"),
        .item_count = use.in_place->threshold_count + 1,
        .heuristics = &use,
        .heuristic_count = 1,
        .transform = world_transform(&self->maker),
    };
    if (chance(roll, 0.2)) {
        enlarge(&root.transform, roll);
    }
    self->root = root.transform.translation;
    self->scene = world_empty_scene();
    assert_ok(lod_scene_edit(self->scene, &(lod_edit){.roots = &root, .root_count = 1}, &error));
}

static lod_vec3 confined(lod_vec3 point)
{
    double most = LOD_MAX_COORDINATE;
    return (lod_vec3){lod_clamp(point.x, -most, most), lod_clamp(point.y, -most, most),
                      lod_clamp(point.z, -most, most)};
}

static void put_root(const hunt *self, lod_vec3 position)
{
    position = confined(position);
    lod_key key = lod_key_of_path(TEXT("/alone"));
    assert_ok(lod_scene_move(self->scene, &(lod_move){&key, &position, NULL, 1}, NULL, &error));
}

/* Exact blends and hysteresis change the selection somewhere else each time, so they are rare. */
static void set_options(hunt *self)
{
    const lod_text domains[] = {TEXT("imaging"), TEXT("physics"), TEXT("audio")};
    lod_view_options options = world_options(&self->maker);
    options.domains = domains;
    options.domain_count = LOD_COUNT_OF(domains);
    options.has_budget = false;
    if (chance(&self->maker.roll, 0.8)) {
        options.hysteresis = (lod_hysteresis_widths){0};
        options.blend_steps += options.blend_steps == 0 ? 7 : 0;
    }
    viewer_set(&self->viewer, &options);
}

static double near_an_end(dice *roll, double low, double high)
{
    double share = magnitude(roll, 1e-3, 1);
    return low + (high - low) * (chance(roll, 0.5) ? share : 1 - share);
}

/* Puts the root in view, mostly towards a corner of the frustum, where bounds are hardest. Returns
 * the way from the eye to it. */
static lod_vec3 place_eye(hunt *self)
{
    dice *roll = &self->maker.roll;
    lod_eye *eye = self->viewer.eyes;
    const lod_lens *lens = &eye->lens;
    lod_vec3 sight = any_point(roll, 100 * self->maker.style.unit);
    if (lens->type != LOD_LENS_NONE) {
        lod_vec3 basis[3];
        lod_basis_of(eye->rotation, basis);
        sight.z = between(roll, lens->near, 1.2 * lens->far);
        double spread = lens->type == LOD_LENS_PERSPECTIVE ? sight.z : 1;
        sight.x = near_an_end(roll, lens->left, lens->right) * spread;
        sight.y = near_an_end(roll, lens->bottom, lens->top) * spread;
        sight = lod_combine(basis, sight);
    }
    eye->position = confined(lod_sub(self->root, sight));
    return sight;
}

static void advance(hunt *self, mover who, double stride)
{
    lod_eye *eye = self->viewer.eyes;
    lod_vec3 by = lod_scale(self->way, stride);
    if (who == EYE_TRAVELS) {
        eye->position = confined(lod_add(eye->position, by));
        self->viewer.signals[0].value = self->viewer.signals[1].value += stride * 50;
    } else if (who == ROOT_SLIDES) {
        self->root = lod_sub(self->root, by);
        put_root(self, self->root);
    } else {
        eye->rotation.x += stride;
    }
}

/* The view learns of the root from afar, and must still notice when the eye comes near. */
static void bring_root_from_afar(hunt *self)
{
    put_root(self, lod_add(self->root, lod_scale(self->way, 50)));
    viewer_step(&self->viewer, true);
    put_root(self, self->root);
}

/* Turns back with half the stride at each change. Returns how many there were. */
static size_t close_in(hunt *self, mover who)
{
    double stride = magnitude(&self->maker.roll, 0.003, 0.1);
    size_t changes = 0;
    size_t misses = 0;
    viewer_step(&self->viewer, true);
    for (size_t step = 0; step < STEPS; step++) {
        size_t before = self->viewer.changes_seen;
        advance(self, who, stride);
        viewer_step(&self->viewer, true);
        if (self->viewer.changes_seen > before) {
            stride /= -2;
            changes++;
            misses = 0;
        } else if (++misses > MISSES_BEFORE_HURRYING && fabs(stride) < 0.05) {
            stride *= 1.25;
        }
    }
    return changes;
}

/* Turns an eye about an axis of the world, by about the axis's length. */
static void turn_eye(lod_eye *eye, lod_vec3 axis)
{
    lod_vec3 half = lod_scale(axis, 0.5);
    lod_vec3 was = {eye->rotation.x, eye->rotation.y, eye->rotation.z};
    lod_vec3 now = lod_add(lod_add(was, lod_scale(half, eye->rotation.w)), lod_cross(half, was));
    eye->rotation = (lod_quaternion){now.x, now.y, now.z, eye->rotation.w - lod_dot(half, was)};
}

/* Goes steadily on in short steps, so that the leaf sleeps through many. The course may bend a
 * little or a lot, and the root may creep. Returns how many changes there were. */
static size_t glide(hunt *self)
{
    dice *roll = &self->maker.roll;
    double pace = lod_length(self->way) * magnitude(roll, 0.002, 0.02);
    lod_vec3 velocity = any_point(roll, chance(roll, 0.2) ? 0 : pace);
    lod_vec3 spin = any_point(roll, chance(roll, 0.3) ? 0 : magnitude(roll, 0.001, 0.03));
    lod_vec3 creep = any_point(roll, pace / 10);
    lod_vec3 bend = any_point(roll, chance(roll, 0.5) ? 0 : magnitude(roll, 1e-3, 0.1));
    bool creeps = chance(roll, 0.15);
    if (self->wants_outline && chance(roll, 0.7)) {
        /* At a steady depth, an outline changes only as its faces turn to the eye. */
        lod_vec3 basis[3];
        lod_basis_of(self->viewer.eyes->rotation, basis);
        velocity = lod_cross(basis[2], any_point(roll, pace));
        spin = (lod_vec3){0};
    }
    self->viewer.camera.eye_count = 1;
    viewer_step(&self->viewer, true);
    size_t before = self->viewer.changes_seen;
    for (size_t step = 0; step < 3 * (size_t)STEPS; step++) {
        lod_eye *eye = self->viewer.eyes;
        eye->position = confined(lod_add(eye->position, velocity));
        turn_eye(eye, spin);
        if (creeps) {
            put_root(self, self->root = lod_add(self->root, creep));
        }
        size_t seen = self->viewer.changes_seen;
        viewer_step(&self->viewer, true);
        velocity = lod_add(velocity, lod_cross(bend, velocity));
        spin = lod_add(spin, lod_cross(bend, spin));
        if (chance(roll, self->viewer.changes_seen > seen ? 0.3 : 0.005)) {
            velocity = lod_scale(velocity, -1);
            spin = lod_scale(spin, -1);
        }
    }
    return self->viewer.changes_seen - before;
}

static double either_sign(dice *roll, double low, double high)
{
    double size = magnitude(roll, low, high);
    return chance(roll, 0.5) ? size : -size;
}

/* Goes along a boundary and close beside it, where a course lets the leaf sleep longest. Then the
 * eye veers across it, or the root slides. Returns how many changes there were. */
static size_t skirt(hunt *self, lod_vec3 start, lod_vec3 along)
{
    dice *roll = &self->maker.roll;
    lod_vec3 across = lod_scale(self->way, either_sign(roll, 1e-4, 1e-3));
    double pace = lod_length(across) * between(roll, 0.2, 1);
    lod_vec3 velocity = lod_scale(along, pace);
    lod_vec3 veer = lod_scale(across, pace / lod_length(across) * magnitude(roll, 0.02, 0.2));
    lod_vec3 creep = lod_scale(across, chance(roll, 0.3) ? -magnitude(roll, 0.02, 0.5) : 0);
    size_t veers_at = 4 + below(roll, 12);

    /* A second eye may skirt, while the first, far away, keeps the course or stops. */
    lod_eye *eyes = self->viewer.eyes;
    size_t last = below(roll, 2);
    bool first_stops = chance(roll, 0.5);
    self->viewer.camera.eye_count = last + 1;
    eyes[1] = eyes[0];
    eyes[0].position = confined(lod_sub(start, lod_scale(self->way, 100)));
    eyes[last].position = confined(lod_sub(start, across));
    put_root(self, self->root);
    viewer_step(&self->viewer, true);

    size_t before = self->viewer.changes_seen;
    for (size_t step = 0; step < STEPS && self->viewer.changes_seen == before; step++) {
        bool is_late = step >= veers_at;
        if (last > 0 && !(is_late && first_stops)) {
            eyes[0].position = confined(lod_add(eyes[0].position, velocity));
        }
        lod_vec3 by = is_late ? lod_add(velocity, veer) : velocity;
        eyes[last].position = confined(lod_add(eyes[last].position, by));
        if (is_late && lod_length(creep) > 0) {
            put_root(self, self->root = lod_add(self->root, creep));
        }
        viewer_step(&self->viewer, true);
    }
    return self->viewer.changes_seen - before;
}

/* Two nearby points of a boundary give a way along it. */
static size_t graze(hunt *self)
{
    lod_eye *eye = self->viewer.eyes;
    self->viewer.camera.eye_count = 1;
    if (close_in(self, EYE_TRAVELS) < CLOSE_ENOUGH) {
        return 0;
    }
    lod_vec3 start = eye->position;
    eye->position =
        confined(lod_add(start, any_point(&self->maker.roll, lod_length(self->way) / 200)));
    close_in(self, EYE_TRAVELS);
    lod_vec3 chord = lod_sub(eye->position, start);
    lod_vec3 root = self->root;
    size_t changes = 0;
    for (size_t pass = 0; pass < SKIRTINGS && lod_length(chord) > 0; pass++) {
        self->root = root;
        changes += skirt(self, start, lod_scale(chord, 1 / lod_length(chord)));
    }
    return changes;
}

static size_t play_seed(uint64_t seed, mover who, bool wants_outline)
{
    hunt self = {{{.top_roots = 1, .size = 50, .unit = 1}, dice_of(seed)},
                 .wants_outline = wants_outline};
    dice *roll = &self.maker.roll;
    if (chance(roll, 0.2)) {
        self.maker.style.origin = (lod_vec3){6.4e6, -6.4e6, 3.1e6};
        self.maker.style.unit = magnitude(roll, 1e-3, 1);
    }
    self.maker.style.wild = chance(roll, 0.1);
    add_root(&self);
    viewer_open(&self.viewer, &self.maker, self.scene);
    set_options(&self);
    self.viewer.camera.signal_count = LOD_COUNT_OF(self.viewer.signals);
    self.viewer.camera.bias = chance(roll, 0.5) ? 1 : magnitude(roll, 0.2, 5);
    self.way = place_eye(&self);
    if (chance(roll, 0.3)) {
        bring_root_from_afar(&self);
    }
    if (chance(roll, 0.3)) {
        self.way = lod_add(self.way, any_point(roll, lod_length(self.way)));
    }
    size_t changes = who == EYE_KEEPS_A_COURSE ? glide(&self)
                     : who == EYE_GRAZES       ? graze(&self)
                                               : close_in(&self, who);
    viewer_close(&self.viewer);
    lod_scene_destroy(self.scene);
    world_forget(&self.maker);
    return changes;
}

static void play_with(mover who, bool wants_outline)
{
    seeds run = seeds_of(SEEDS);
    size_t changes = 0;
    for (uint64_t seed = 0; seeds_next(&run, &seed);) {
        changes += play_seed(seed, who, wants_outline);
    }
    assert_true(changes > run.count); /* or the hunts find too little to tell anything */
}

static void play(mover who)
{
    play_with(who, false);
}

static void the_eye_travels(void **state)
{
    (void)state;
    play(EYE_TRAVELS);
}

static void the_eye_turns(void **state)
{
    (void)state;
    play(EYE_TURNS);
}

static void the_root_slides(void **state)
{
    (void)state;
    play(ROOT_SLIDES);
}

static void the_eye_keeps_a_course(void **state)
{
    (void)state;
    play(EYE_KEEPS_A_COURSE);
}

static void the_eye_grazes_a_boundary(void **state)
{
    (void)state;
    play(EYE_GRAZES);
}

/* Their bounds have the most terms, and each is tight only in rare poses. */
static void outlines(void **state)
{
    (void)state;
    play_with(EYE_TURNS, true);
    play_with(EYE_KEEPS_A_COURSE, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_eye_travels, name_failed_seed),
        cmocka_unit_test_teardown(the_eye_turns, name_failed_seed),
        cmocka_unit_test_teardown(the_root_slides, name_failed_seed),
        cmocka_unit_test_teardown(the_eye_keeps_a_course, name_failed_seed),
        cmocka_unit_test_teardown(the_eye_grazes_a_boundary, name_failed_seed),
        cmocka_unit_test_teardown(outlines, name_failed_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
