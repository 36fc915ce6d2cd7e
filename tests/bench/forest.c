/* The scenes of the events. Every path ends in its root's number. */
#include "event.h"
#include "report.h"

#include <stdio.h>

#define TILE_SIDE 250.0

void forest_heuristic(double reach, made_heuristic *made)
{
    set_thresholds(made, LOD_HEURISTIC_DISTANCE, 50, 150, reach);
}

static void tree_heuristic(size_t number, made_heuristic *made)
{
    (void)number;
    forest_heuristic(FOREST_REACH, made);
}

static void name_tree(const stage *on, const char *top, size_t number, lod_root *root,
                      made_root *made)
{
    lod_vec3 at = root->transform.translation;
    double tile = floor(at.z / TILE_SIDE) * ceil(on->side / TILE_SIDE) + floor(at.x / TILE_SIDE);
    (void)snprintf(made->path, sizeof made->path, "%s/Tile%zu/Tree%zu", top, (size_t)tile, number);
    root->has_id = false;
}

static void tree_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    (void)roll;
    name_tree(on, "/World", number, root, made);
}

/* Root 0 is the town, and the next `nested` are in it. */
static void nest(const stage *on, size_t nested, size_t number, lod_root *root, made_root *made)
{
    static const lod_text items[] = {{"inside", 6}, {"outside", 7}};
    name_tree(on, number <= nested ? TOWN "/inside" : "/World", number, root, made);
    if (number == 0) {
        double reach = on->side * 0.4;
        (void)snprintf(made->path, sizeof made->path, TOWN);
        set_thresholds(&made->own, LOD_HEURISTIC_DISTANCE, reach, reach, reach);
        made->uses[0] = (lod_heuristic_use){.in_place = &made->own.heuristic};
        root->item_count = 2;
        root->item_names = items;
        root->transform = lod_transform_at((lod_vec3){on->side / 2, 0, on->side / 2});
    }
}

static void nest_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    (void)roll;
    nest(on, 1, number, root, made);
}

static void town_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    (void)roll;
    nest(on, on->root_count / 10, number, root, made);
}

static void town_only_root(const stage *on, size_t number, dice *roll, lod_root *root,
                           made_root *made)
{
    (void)roll;
    nest(on, on->root_count, number, root, made);
}

static void costly_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    static const uint64_t costs[] = {1000, 100, 10, 1};
    tree_root(on, number, roll, root, made);
    root->costs = costs;
}

/* So that what a view shows follows from its last camera alone, and can be checked. */
static void no_hysteresis(size_t view, lod_view_options *options)
{
    (void)view;
    options->hysteresis = (lod_hysteresis_widths){0};
}

const workload forest = {"forest", 1, tree_heuristic, tree_root, no_hysteresis};
const workload forest_with_nest = {"forest", 1, tree_heuristic, nest_root, no_hysteresis};
const workload forest_with_town = {"forest", 1, tree_heuristic, town_root, no_hysteresis};
const workload town_alone = {"forest", 1, tree_heuristic, town_only_root, no_hysteresis};
const workload forest_of_outlines = {
    "forest", 1, outline_heuristic, costly_root, no_hysteresis, .has_lens = true,
};

void write_forest(const char *path, const stage *on, double reach)
{
    made_heuristic made;
    forest_heuristic(reach, &made);
    const char *name = heuristic_name(0).data;
    FILE *file = must_have(fopen(path, "w"));
    (void)fprintf(file,
                  "heuristics:\n  %s: {type: distance, domain: imaging, thresholds: [%g, %g, %g]}\n"
                  "roots:\n",
                  name, made.thresholds[0], made.thresholds[1], made.thresholds[2]);
    for (size_t first = 0; first < on->root_count; first += EDIT_SIZE) {
        lod_edit edit = stage_edit(on, first, on->root_count - first);
        for (const lod_root *root = edit.roots; root < edit.roots + edit.root_count; root++) {
            lod_vec3 at = root->transform.translation;
            (void)fprintf(
                file, "  - {path: %s, items: %zu, heuristics: [%s], position: [%.17g, 0, %.17g]}\n",
                root->path.data, root->item_count, name, at.x, at.z);
        }
    }
    if (fclose(file) != 0) {
        die("cannot write %s", path);
    }
}
