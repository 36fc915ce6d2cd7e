/* Views: one viewer's options and hysteresis over a scene. Each step reports what changed.
 *
 * Different views of a scene may step at once on different threads, each with its own lod_stepper,
 * while the scene holds still. Opening and closing a view count as reading the scene. */
#ifndef LOD_VIEW_H
#define LOD_VIEW_H

#include <lod/scene.h>

LOD_BEGIN_API

/* An item's index, with a fraction while it blends into the next, or one of the three below. A
 * fraction past the last item that a vanishing heuristic reaches fades that item out. */
typedef float lod_selection;
#define LOD_INACTIVE (-1.0F) /* also removed, or left out by `sparse` or `matched_only` */
#define LOD_NONE (-2.0F)
#define LOD_ALL (-3.0F)

enum {
    LOD_MAX_DOMAINS = 64,
    LOD_MAX_BLEND_STEPS = 65536,
    LOD_MAX_MOVE_LEVELS = 16,
};

typedef struct lod_hysteresis_widths {
    double distance, screen_size, signal;
    double relative; /* a share of the metric, added to each of those; below 1 */

    /* In pixels. Its share of `max_error` and `relative` must add up to less than 1. */
    double screen_error;
} lod_hysteresis_widths;

/* Begin with lod_view_options_default(). A view copies its options. */
typedef struct lod_view_options {
    const lod_text *domains; /* in order of preference */
    size_t domain_count;
    lod_hysteresis_widths hysteresis;
    bool blend;
    uint32_t blend_steps; /* 0 means exact */
    bool sparse;       /* leave out vanished roots, and other top-level ones on their last item */
    bool matched_only; /* leave out roots with no heuristic for these domains */
    bool cull;         /* false: use no frustum, and measure every screen size as a sphere */
    bool has_budget;
    uint64_t budget;  /* the most that the shown items may cost */
    double max_error; /* in pixels, for screen errors; 0 for 16 */
    bool report_cost; /* add up what the shown items cost, as a budget does anyway */

    /* Each step also fills in its lod_descriptions. Changing this brings a snapshot. */
    bool describe;

    /* With `describe`, the moves of a root at level i are listed on one step in move_every[i]. The
     * last entry serves all coarser levels, and "none". With no entries, every move is listed. */
    uint32_t move_every[LOD_MAX_MOVE_LEVELS];
    size_t move_every_count;
} lod_view_options;

/* The domain "imaging", `cull`, an error of 16 pixels, and nothing else. */
lod_view_options lod_view_options_default(void);

/* Every evaluator gives the same changes, though in its own order. */
typedef enum lod_evaluator {
    LOD_EVALUATOR_FAST, /* the index, with the best kernels that this processor runs */
    LOD_EVALUATOR_PORTABLE,
    LOD_EVALUATOR_AVX2,
    LOD_EVALUATOR_AVX512,
    LOD_EVALUATOR_REFERENCE, /* decides every root on every step */
} lod_evaluator;

bool lod_evaluator_available(lod_evaluator evaluator);

/* "portable", "avx2", "avx512" or "reference"; for LOD_EVALUATOR_FAST, the one that it picks. */
const char *lod_evaluator_name(lod_evaluator evaluator);

typedef struct lod_change {
    lod_key key;
    lod_selection was; /* as last reported */
    lod_selection now;
} lod_change;

typedef struct lod_moved_root {
    lod_key key;
    const lod_transform *transform; /* lasts as long as the list */
} lod_moved_root;

/* What to read from the scene in order to hold the present state of every reported root. */
typedef struct lod_descriptions {
    const lod_key *roots; /* newly reported, or registered anew */
    size_t root_count;
    const lod_moved_root *moved; /* of the others */
    size_t moved_count;

    /* The names that those roots are the first to use, and any listed before that has changed. */
    const lod_text *assets, *heuristics;
    size_t asset_count, heuristic_count;
} lod_descriptions;

/* What a step changed: each root once, in no set order. The list is valid until its stepper is next
 * used, and the keys until the scene next changes. */
typedef struct lod_changes {
    const lod_change *list;
    size_t count;
    bool reset; /* a snapshot: drop all that was reported before */

    /* Only for a view with a budget. */
    bool over_budget;      /* not even the lowest bias fits */
    uint16_t budget_state; /* for lod_view_restore(); 0 while the camera's own bias fits */
    double bias;           /* that the step was taken at */

    bool has_cost; /* the view has a budget, or `report_cost` */
    uint64_t cost; /* of all that is shown, reported or not */

    /* Only with `describe`. A root that has taken over another's key is then in `list` even if the
     * selection is the same. */
    lod_descriptions descriptions;
} lod_changes;

/* A step's working memory, reused so that a steady step allocates nothing. One serves any number of
 * views and scenes, on one thread at a time. */
typedef struct lod_stepper lod_stepper;
lod_stepper *lod_stepper_create(void); /* NULL if memory ran out */
void lod_stepper_destroy(lod_stepper *stepper);

/* The bytes in its buffers, in constant time. They only grow, until it is trimmed. */
size_t lod_stepper_memory(const lod_stepper *stepper);

/* Frees each buffer, and allocates it again with its old size or `most` bytes, whichever is less.
 * Any buffer that cannot be allocated stays empty. */
void lod_stepper_trim(lod_stepper *stepper, size_t most);

typedef struct lod_view lod_view;

/* LOD_BAD_REQUEST or LOD_LIMIT for bad options; LOD_UNAVAILABLE for memory, or an evaluator that
 * this processor lacks. */
lod_status lod_view_open(lod_scene *scene, const lod_view_options *options, lod_evaluator evaluator,
                         lod_view **view, lod_error *error);
void lod_view_close(lod_view *view); /* NULL is allowed */

/* Moves a view, with its options, overrides and last camera, to another scene. It starts afresh,
 * with a snapshot. This reads both scenes, and cannot fail. */
void lod_view_switch_scene(lod_view *view, lod_scene *scene);

/* For each call on the view but opening, closing and switching. The scene is always readable. */
void lod_view_set_pause(lod_view *view, lod_pause pause);

/* Drops the view's overrides, its camera and all that it remembers. Closing frees the same, but
 * does not pause. */
void lod_view_clear(lod_view *view);

/* Limits each step's work, of which one unit takes roughly a nanosecond. Work is counted and not
 * timed, so the same steps always fail. What counts is searching the index, measuring roots, and
 * all of a budget's work. Deciding each root once for one eye, and listing it, are free, so a
 * scene's size alone never reaches the limit. There is none at first. */
void lod_view_set_step_limit(lod_view *view, uint64_t work);
#define LOD_DEFAULT_STEP_WORK ((uint64_t)300000000)

/* Each applies whole or not at all, and shows in the next step. New options restart hysteresis. */
lod_status lod_view_set(lod_view *view, const lod_view_options *options, lod_error *error);
lod_status lod_view_override(lod_view *view, const lod_override *overrides, size_t count,
                             lod_error *error);

/* What another view has reported, as its client holds it. */
typedef struct lod_held {
    const lod_key *roots;
    const lod_selection *selections; /* none is LOD_INACTIVE */
    size_t count;
    uint16_t budget_state; /* of that view's last step */
} lod_held;

/* Has a new view go on from where another left off, which had the same options and overrides. Its
 * first step is still a snapshot, but keeps the hysteresis of these selections. A long list may
 * come in several calls, and is copied.
 *
 * The scene may have changed. Roots that it lacks are passed over, as is a root's second mention,
 * and no selection is kept unless hysteresis allows it. A cut, new options or another scene drop
 * them all. docs/selection.md says what a budget's leftover cannot restore. LOD_CONFLICT once the
 * view has had a camera. */
lod_status lod_view_restore(lod_view *view, const lod_held *held, lod_error *error);

/* The options last given. Borrowed until the next lod_view_set() or step. */
const lod_view_options *lod_view_get_options(const lod_view *view);

/* Takes one step. A NULL camera repeats the last one, less any cut, to take in edits; it is
 * LOD_CONFLICT before the first. A bad camera changes nothing. After LOD_UNAVAILABLE the view
 * starts afresh, with a snapshot. So may one that has not stepped while its scene was rewritten
 * several times over. After LOD_LIMIT with the limit "step_work", it has no camera either. */
lod_status lod_view_step(lod_view *view, const lod_camera *camera, lod_stepper *stepper,
                         lod_changes *changes, lod_error *error);

/* Roughly how many nanoseconds a step would take beyond an ordinary one, if it is the first, or
 * follows new settings or many edits, or the camera jumps, cuts or changes its bias, lens or eyes.
 * Otherwise 0. The camera may be NULL, and need not have been checked. */
uint64_t lod_view_estimate(const lod_view *view, const lod_camera *camera);

/* Lists all that the view reported as of its last step, for a newcomer, and changes nothing.
 * Descriptions are of the scene as it is, so with `describe` it leaves out roots that have been
 * removed since. LOD_CONFLICT if its next step will be a snapshot anyway. */
lod_status lod_view_snapshot(const lod_view *view, lod_stepper *stepper, lod_changes *changes,
                             lod_error *error);

/* True if the view has had a camera, and it or its scene has been edited since its last step. */
bool lod_view_has_edits(const lod_view *view);

/* True if `move_every` is holding moves back. A step with no camera and no edits lists them all. */
bool lod_view_holds_moves(const lod_view *view);

size_t lod_view_memory(const lod_view *view); /* bytes */

typedef enum lod_reason {
    LOD_REASON_INACTIVE, /* its parent does not show the item that it lies in */
    LOD_REASON_NO_ITEMS,
    LOD_REASON_OVERRIDE,
    LOD_REASON_HEURISTIC,
    LOD_REASON_DEFAULT,
} lod_reason;

/* Borrows from the scene and the view, until either changes. */
typedef struct lod_explanation {
    lod_text path;
    lod_text parent; /* empty at the top level */
    lod_reason reason;
    lod_selection selection;
    bool reported;      /* false if inactive, or left out by an option */
    bool from_leftover; /* the selection is an item that a budget's leftover paid for */

    bool override_is_views; /* LOD_REASON_OVERRIDE */
    lod_override override;

    const lod_heuristic *heuristic; /* LOD_REASON_HEURISTIC */
    lod_text heuristic_name;        /* empty if written in place */
    size_t heuristic_index;         /* in the root's list */
    double metric;                  /* after bias, before hysteresis */
    double bias;
} lod_explanation;

/* Says how the last camera decides a root, with any waiting edits, and changes nothing.
 * LOD_NOT_FOUND for no such root; LOD_CONFLICT before the first camera. */
lod_status lod_view_explain(const lod_view *view, lod_key key, lod_explanation *explanation,
                            lod_error *error);

LOD_END_API

#endif
