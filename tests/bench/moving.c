/* Worlds that move: a crowd's tick, edits far from a view, and whether the index decays. */
#include "base/array.h"
#include "sections.h"

#include <sys/param.h>

enum {
    VIEWS = 16,
    SETTLING_TICKS = 300,
};

/* Returns the time that the move took. */
static double crowd_move(crowd *all, lod_scene *scene, size_t step)
{
    lod_move move = crowd_at(all, step);
    double start = processor_time();
    must(lod_scene_move(scene, &move, NULL, &error));
    return processor_time() - start;
}

typedef struct tick_cost {
    double move, cameras;
} tick_cost;

static tick_cost time_ticks(const settings *given, const stage *on, lod_scene *scene, crowd *all,
                            const walk *walks, size_t view_count)
{
    static made_camera made;
    lod_stepper *stepper = must_have(lod_stepper_create());
    lod_view **views = must_have(calloc(view_count, sizeof(lod_view *)));
    for (size_t view = 0; view < view_count; view++) {
        lod_view_options options = stage_options(on, view);
        must(lod_view_open(scene, &options, given->evaluator, &views[view], &error));
    }
    const size_t warm = 16;
    tick_cost total = {0};
    size_t tick = 0;
    for (; tick < 3 * warm || total.move + total.cameras < given->duration; tick++) {
        total = tick == warm ? (tick_cost){0} : total;
        total.move += crowd_move(all, scene, tick);
        double start = processor_time();
        for (size_t view = 0; view < view_count; view++) {
            lod_changes changes;
            stage_camera(on, &walks[view], tick, &made);
            must(lod_view_step(views[view], &made.camera, stepper, &changes, &error));
        }
        total.cameras += processor_time() - start;
    }
    for (size_t view = 0; view < view_count; view++) {
        lod_view_close(views[view]);
    }
    free(views);
    lod_stepper_destroy(stepper);
    return (tick_cost){total.move / (double)(tick - warm), total.cameras / (double)(tick - warm)};
}

static void print_row(const char *what, double ours, const char *beside, double theirs,
                      double ratio)
{
    printf("| %s | %s | %s | %s | %s |\n", what, seconds(ours).text, beside, seconds(theirs).text,
           times(ratio).text);
}

static void bench_crowd(const settings *given, stage *on)
{
    static walk walks[CROWD_VIEWS];
    for (size_t view = 0; view < CROWD_VIEWS; view++) {
        walks[view] = stage_walk(on, view);
    }
    lod_scene *scene = stage_scene(on);
    crowd all = crowd_of(on, CROWD_MOVERS);
    tick_cost tick = time_ticks(given, on, scene, &all, walks, CROWD_VIEWS);
    double scans =
        CROWD_VIEWS * time_cameras(on, scene, LOD_EVALUATOR_REFERENCE, 1, given->duration).seconds;
    double ratio = scans / (tick.move + tick.cameras);
    print_row("One tick of `crowd`", tick.move + tick.cameras, "1,000 `scan`s", scans, ratio);
    print_row("Its move alone", tick.move, "the tick", tick.move + tick.cameras,
              tick.move / (tick.move + tick.cameras));
    want_at_least(ratio, 50, times, "One tick of `crowd` on one thread, against 1,000 `scan`s");

    lod_scene *restless = stage_scene(on);
    crowd everyone = crowd_of(on, on->root_count);
    everyone.shifts = on->root_count / CROWD_MOVERS;
    tick = time_ticks(given, on, restless, &everyone, walks, CROWD_VIEWS);
    ratio = scans / (tick.move + tick.cameras);
    print_row("A tick in which a different tenth of the roots moves", tick.move + tick.cameras,
              "1,000 `scan`s", scans, ratio);
    want_at_least(ratio, 50, times, "The same, with other roots moving in each tick");
    /* Above, roots were still leaving the index's tree for those that stand still. */
    for (size_t step = 0; step < SETTLING_TICKS; step++) {
        crowd_move(&everyone, restless, step);
    }
    tick = time_ticks(given, on, restless, &everyone, walks, CROWD_VIEWS);
    print_row("The same, 300 ticks on", tick.move + tick.cameras, "1,000 `scan`s", scans,
              scans / (tick.move + tick.cameras));
    crowd_free(&everyone);
    lod_scene_destroy(restless);

    /* The crowd keeps to one corner, and the views to the opposite one. */
    for (size_t at = 0; at < all.count; at++) {
        all.walks[at].side = on->side / 4;
    }
    for (size_t view = 0; view < CROWD_VIEWS; view++) {
        walks[view].side = on->side / 4;
        walks[view].corner = (lod_vec3){on->side * 0.75, 0, on->side * 0.75};
    }
    double beside = time_ticks(given, on, scene, &all, walks, CROWD_VIEWS).cameras / CROWD_VIEWS;
    all.count = 0;
    double still = time_ticks(given, on, scene, &all, walks, CROWD_VIEWS).cameras / CROWD_VIEWS;
    print_row("A camera, with 10,000 roots moving far away", beside, "with none", still,
              beside / still);
    crowd_free(&all);
    lod_scene_destroy(scene);
}

/* The same roots in one edit, in the order in which the worn scene lists them. */
static lod_scene *rebuild(const stage *on, const lod_scene *worn)
{
    lod_scene *scene = stage_empty_scene();
    lod_edit edit = stage_edit(on, 0, 0);
    lod_reader *reader = must_have(lod_reader_create());
    lod_root *roots = must_have(calloc(on->root_count + 1, sizeof *roots));
    lod_heuristic_use *uses = must_have(calloc(on->root_count, sizeof *uses));
    for (size_t cursor = 0, at = 0;
         lod_scene_next_root(worn, &cursor, reader, &roots[at]) == LOD_OK; at++) {
        uses[at] = roots[at].heuristics[0];
        roots[at].heuristics = &uses[at];
    }
    edit.roots = roots;
    edit.root_count = on->root_count;
    must(lod_scene_edit(scene, &edit, &error));
    free(uses);
    free(roots);
    lod_reader_destroy(reader);
    return scene;
}

static void compare_with_fresh(const settings *given, stage *on, lod_scene *worn, const char *what)
{
    lod_scene *fresh = rebuild(on, worn);
    double after = time_cameras(on, worn, given->evaluator, VIEWS, given->duration).seconds;
    double before = time_cameras(on, fresh, given->evaluator, VIEWS, given->duration).seconds;
    print_row(what, after, "a fresh build", before, after / before);
    want_at_most(after / before, 1.5, times, "%s, over a fresh build", what);
    lod_scene_destroy(fresh);
    lod_scene_destroy(worn);
}

static void bench_decay(const settings *given, stage *on)
{
    /* An hour at 60 ticks a second, of which every hundredth is applied. */
    lod_scene *scene = stage_scene(on);
    crowd all = crowd_of(on, CROWD_MOVERS);
    for (size_t tick = 0; tick < (size_t)3600 * 60; tick += 100) {
        crowd_move(&all, scene, tick);
    }
    crowd_free(&all);
    compare_with_fresh(given, on, scene, "A camera after an hour of `crowd`");

    scene = stage_scene(on);
    for (size_t second = 0, oldest = 0; second < 3600; second++) {
        lod_edit edit = churn_edit(on, &oldest, on->root_count / 100);
        must(lod_scene_edit(scene, &edit, &error));
    }
    compare_with_fresh(given, on, scene, "A camera after an hour of `churn`");

    scene = stage_empty_scene();
    for (size_t first = 0; first < on->root_count; first += 10) {
        lod_edit edit = stage_edit(on, first, 10);
        must(lod_scene_edit(scene, &edit, &error));
    }
    compare_with_fresh(given, on, scene, "A camera after random edits of 10 roots");
}

static void domain_heuristic(size_t number, made_heuristic *made)
{
    static const char *const domains[] = {"imaging", "physics", "audio"};
    plain_heuristic(number, made);
    made->heuristic.domain = lod_text_of(domains[number % LOD_COUNT_OF(domains)]);
}

static void use_domains(size_t count, dice *roll, lod_root *root, made_root *made)
{
    size_t first = 3 * below(roll, MOST_NAMED / 3);
    for (root->heuristic_count = 0; root->heuristic_count < count; root->heuristic_count++) {
        made->uses[root->heuristic_count].name = heuristic_name(first + root->heuristic_count);
    }
}

static void one_domain(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    (void)on, (void)number;
    use_domains(1, roll, root, made);
}

static void three_domains(const stage *on, size_t number, dice *roll, lod_root *root,
                          made_root *made)
{
    (void)on, (void)number;
    use_domains(3, roll, root, made);
}

/* The views use `imaging` alone, and step between the moves. */
static double time_moves(const settings *given, const workload *work)
{
    stage on = stage_of(work, full_size(given));
    walk walks[VIEWS];
    for (size_t view = 0; view < VIEWS; view++) {
        walks[view] = stage_walk(&on, view);
    }
    lod_scene *scene = stage_scene(&on);
    crowd all = crowd_of(&on, MIN((size_t)CROWD_MOVERS, on.root_count));
    double move = time_ticks(given, &on, scene, &all, walks, VIEWS).move;
    crowd_free(&all);
    lod_scene_destroy(scene);
    return move;
}

static void bench_domains(const settings *given)
{
    workload work = {"movers", MOST_NAMED, domain_heuristic, one_domain, .has_ids = true};
    double one = time_moves(given, &work);
    work.root = three_domains;
    double three = time_moves(given, &work);
    char what[128];
    (void)snprintf(what, sizeof what, "Moving 10,000 of %s roots, with one of three domains viewed",
                   amount((double)full_size(given)).text);
    print_row(what, three, "with one domain", one, three / one);
    want_at_most(three / one, 1.3, times, "A move with three domains, over one");
}

void bench_moving(const settings *given)
{
    print_heading("Moving worlds, at 100k roots", "What | Time | Beside | Its time | Ratio");
    stage on = stage_of(workload_named("ids"), CROWD_ROOTS);
    if (is_wanted(given, "crowd")) {
        bench_crowd(given, &on);
    }
    if (is_wanted(given, "decay")) {
        bench_decay(given, &on);
    }
    if (is_wanted(given, "domains")) {
        bench_domains(given);
    }
}
