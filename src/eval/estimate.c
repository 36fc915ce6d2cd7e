/* Guesses what an unusual step will cost, from the tops of the index's trees and a sample of the
 * scene's kinds. Nothing here affects a selection, and the camera may hold any numbers at all. */
#include "eval/view.h"
#include "heuristic/vector.h"

#include <float.h>

/* Times, in nanoseconds. */
enum {
    NEW_LEAF_TIME = 350, /* for listing a leaf and reporting its roots */
    KNOWN_LEAF_TIME = 40,
    SEARCH_TIME = 15, /* for each eye that finds a leaf */
    LISTED_ROOT_TIME = 12,
    EDITED_ROOT_TIME = 15,
    SPARSE_EDITED_ROOT_TIME = 4, /* since a sparse view passes over most */
    SCANNED_ROOT_TIME = 25,
    KIND_TIME = 50,
    ORDINARY_TIME = 10000, /* less than this is not worth telling */
};

enum {
    SAMPLED_TREES = 16,
    SAMPLED_KINDS = 16,
    SAMPLED_EYES = 3,
    SAMPLED_NODES = 32,

    ROOTS_PER_LEAF = 14,
    BUDGET_FACTOR = 4, /* for its trials */
    MANY_MOVES = 1 << 14,
    JUMP_SHARE = 16, /* travel of the reach over this is a jump */
};

/* The cosine of half of 10 degrees, squared. */
#define SMALL_TURN 0.9924

/* How the camera differs from the last one. */
typedef struct camera_change {
    bool finds_anew;      /* the leaves near the eyes are new to the view */
    bool classifies_anew; /* they are known, but all are due */
    double travel;
} camera_change;

static bool has_turned(lod_quaternion a, lod_quaternion b)
{
    double dot = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    return dot * dot < SMALL_TURN * (a.x * a.x + a.y * a.y + a.z * a.z + a.w * a.w) *
                           (b.x * b.x + b.y * b.y + b.z * b.z + b.w * b.w);
}

static bool is_far_from(double a, double b)
{
    return !(a < 1.25 * b && b < 1.25 * a);
}

static double window_area(const lod_lens *lens)
{
    return lens->type == LOD_LENS_NONE ? 1
                                       : (lens->right - lens->left) * (lens->top - lens->bottom);
}

static camera_change compare(const lod_camera_copy *last, const lod_camera *camera)
{
    camera_change found = {
        .finds_anew =
            camera->eye_count != last->eyes.count || is_far_from(camera->bias, last->bias),
        .classifies_anew = camera->cut || camera->bias != last->bias,
    };
    for (size_t at = 0; !found.finds_anew && at < camera->eye_count; at++) {
        const lod_eye *was = &last->eyes.at[at];
        const lod_eye *now = &camera->eyes[at];
        found.travel = lod_max(found.travel, lod_largest(lod_sub(now->position, was->position)));
        if (!lod_lens_equal(&was->lens, &now->lens)) {
            found.classifies_anew = true;
            found.finds_anew = was->lens.type != now->lens.type ||
                               is_far_from(window_area(&was->lens), window_area(&now->lens));
        } else if (now->lens.type != LOD_LENS_NONE) {
            found.classifies_anew |= has_turned(was->rotation, now->rotation);
        }
    }
    return found;
}

static double reach_through(const lod_lens *lens, double reach)
{
    double scaled = reach / sqrt(window_area(lens));
    if (lens->type == LOD_LENS_ORTHOGRAPHIC) {
        return scaled < 1 ? 0 : lens->far;
    }
    return lens->type == LOD_LENS_NONE ? 0 : lod_min(scaled, lens->far);
}

static double reach_for(lod_shape shape, double reach, const lod_eye *eye, double bias)
{
    switch (shape) {
    case LOD_SHAPE_POINT:
    case LOD_SHAPE_BOX:
    case LOD_SHAPE_SKEWED:
    case LOD_SHAPE_SIGNAL:
        break;
    case LOD_SHAPE_SPHERE:
        return reach_through(&eye->lens, reach * bias);
    case LOD_SHAPE_ERROR:
    case LOD_SHAPE_PARTED_ERROR:
    case LOD_SHAPE_UNCULLED_ERROR: /* at 16 pixels */
        return reach * bias / (LOD_REACH_PER_ERROR * 16 * lod_pixel_size(&eye->lens) + DBL_MIN);
    case LOD_SHAPE_OUTLINE: /* is stretched at the window's edge */
        return reach_through(&eye->lens, 2 * reach * bias);
    }
    return reach * bias;
}

/* The share of a tree within an eye's reach, if its top's children are each filled evenly. */
static double near_share(const lod_branch *top, lod_class class, const lod_eye *eye, double bias)
{
    double centre[] = {eye->position.x, eye->position.y, eye->position.z};
    double total = 0;
    for (unsigned child = 0; child < top->count; child++) {
        /* Roots that are found by their parents are active about as far as those reach. */
        double own = class.by_parent ? ldexp(4, class.octave) : top->bounds[LOD_REACH][child];
        double reach = reach_for(class.shape, own, eye, bias) + top->bounds[LOD_RADIUS][child];
        double share = 1;
        for (size_t axis = 0; axis < 3 && share > 0; axis++) {
            double low = top->bounds[LOD_LOW_X + axis][child];
            double high = top->bounds[LOD_HIGH_X + axis][child];
            double inside =
                lod_min(high, centre[axis] + reach) - lod_max(low, centre[axis] - reach);
            share *= inside >= 0 ? (inside + DBL_MIN) / (high - low + DBL_MIN) : 0;
        }
        total += share;
    }
    return total / top->count;
}

static double tree_time(const lod_index *index, uint32_t handle, const lod_camera *camera,
                        camera_change change)
{
    const lod_tree *tree = lod_index_tree(index, handle);
    double leaves = (double)lod_index_tree_size(index, handle) / ROOTS_PER_LEAF;
    size_t sampled = camera->eye_count < SAMPLED_EYES ? camera->eye_count : SAMPLED_EYES;
    double pairs = 0; /* of a leaf by an eye */
    for (size_t at = 0; at < sampled; at++) {
        const lod_eye *eye = &camera->eyes[at * camera->eye_count / sampled];
        pairs += near_share(lod_index_branch(index, tree->top), tree->class, eye, camera->bias) *
                 leaves * (double)camera->eye_count / (double)sampled;
    }
    double moved = change.travel / ldexp(camera->bias, tree->class.octave);
    double listed = change.finds_anew ? 1 : lod_min(2 * moved, 1);
    double classified = change.finds_anew || change.classifies_anew ? 1 : lod_min(8 * moved, 1);
    return lod_min(pairs, leaves) * (listed * NEW_LEAF_TIME + classified * KNOWN_LEAF_TIME) +
           pairs * classified * (double)(SEARCH_TIME + lod_shape_traits_of(tree->class.shape).work);
}

static double near_time(const lod_policy_cache *cache, const lod_camera *camera,
                        camera_change change)
{
    const lod_index *index = &cache->scene->index;
    double time = 0;
    size_t sampled = 0;
    LOD_EACH_TREE (handle, index) {
        if (lod_can_use_tree(cache, lod_index_tree(index, handle))) {
            time += tree_time(index, handle, camera, change);
        }
        if (++sampled == SAMPLED_TREES) {
            return time * (double)lod_index_tree_count(index) / SAMPLED_TREES;
        }
    }
    return time;
}

/* For the roots that are reported even far from the eyes. */
static double resting_time(lod_policy_cache *cache)
{
    const lod_scene *scene = cache->scene;
    size_t sampled = 0;
    double roots = 1;
    double listed = 0;
    LOD_EACH_KIND (kind, scene) {
        lod_policy policy = lod_kind_policy(cache, kind);
        double count = (double)lod_census_count(lod_scene_census(scene, kind), LOD_CHILDLESS);
        bool nested = lod_scene_kind(scene, kind)->nested;
        roots += count;
        listed += !nested && lod_reported(policy, policy.resting) != LOD_INACTIVE ? count : 0;
        if (++sampled == SAMPLED_KINDS) {
            break;
        }
    }
    return listed / roots * (double)scene->root_count * LISTED_ROOT_TIME +
           (double)lod_scene_kind_count(scene) * KIND_TIME;
}

/* True if the view's new overrides reach more than a few roots. */
static bool overrides_many(const lod_view *view)
{
    size_t count = view->overrides.waiting.count;
    size_t cursor = 0;
    for (uint32_t top; count > 0 && count < SAMPLED_NODES &&
                       (top = lod_overrides_next_node(&view->overrides, true, view->scene, &cursor,
                                                      NULL)) != LOD_NIL;) {
        for (uint32_t node = top; node != LOD_NIL && count < SAMPLED_NODES; count++) {
            node = lod_scene_walk(view->scene, top, node, true);
        }
    }
    return count >= SAMPLED_NODES;
}

static double unusual_time(const lod_view *view, const lod_camera *camera, camera_change change,
                           bool is_full)
{
    const lod_scene *scene = view->scene;
    if (view->evaluator == LOD_EVALUATOR_REFERENCE) {
        return (double)scene->root_count * (double)camera->eye_count * SCANNED_ROOT_TIME;
    }
    lod_camera_copy copy = {
        .has_lens = camera->eyes[0].lens.type != LOD_LENS_NONE,
        .signals = {(lod_signal *)camera->signals, camera->signal_count},
    };
    lod_policy_cache cache;
    lod_policy_cache_init(&cache, scene, view->options, &copy, &view->overrides, LOD_AFTER, NULL);
    return near_time(&cache, camera, change) + (is_full ? resting_time(&cache) : 0);
}

uint64_t lod_view_estimate(const lod_view *view, const lod_camera *camera)
{
    const lod_scene *scene = view->scene;
    const lod_camera_copy *last = view->camera;
    lod_camera repeated = {0};
    lod_view_prefetch(view);
    if (camera == NULL && last != NULL) {
        repeated = (lod_camera){last->eyes.at, last->eyes.count, last->signals.at,
                                last->signals.count, last->bias};
    }
    camera = camera == NULL ? &repeated : camera;
    if (camera->eye_count - 1 >= LOD_MAX_EYES || camera->signal_count > LOD_MAX_SIGNALS) {
        return 0; /* the step fails at once */
    }

    bool is_full = !lod_view_remembers(view) || view->options != view->stepped_options ||
                   camera->signal_count != last->signals.count;
    camera_change change = is_full ? (camera_change){.finds_anew = true} : compare(last, camera);
    change.finds_anew |= scene->index.packed_at > view->reader.seen;
    change.classifies_anew |= scene->moved_roots - view->moved_roots > MANY_MOVES;

    double time = 0;
    if (lod_view_remembers(view)) {
        uint64_t edited = scene->edited_roots - view->edited_roots;
        time = lod_min((double)edited, (double)lod_scene_version_count(scene)) *
               (view->options->sparse ? SPARSE_EDITED_ROOT_TIME : EDITED_ROOT_TIME);
    }
    if (overrides_many(view)) {
        time += (double)scene->root_count * LISTED_ROOT_TIME;
    }
    if (change.finds_anew || change.classifies_anew ||
        change.travel * JUMP_SHARE > view->least_reach * camera->bias) {
        time += unusual_time(view, camera, change, is_full);
    }
    time *= view->options->has_budget ? BUDGET_FACTOR : 1;
    return time >= ORDINARY_TIME ? (uint64_t)lod_min(time, 1e18) : 0;
}
