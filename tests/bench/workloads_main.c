/* The workloads that the targets name. */
#include "base/array.h"
#include "report.h"
#include "workload.h"

#include <stdio.h>
#include <string.h>

#define EARTH_RADIUS 6371e3

enum {
    TOWN_SIZE = 5000,
};

void set_thresholds(made_heuristic *made, lod_heuristic_type type, double first, double second,
                    double third)
{
    *made =
        (made_heuristic){lod_heuristic_default(type), {(float)first, (float)second, (float)third}};
    made->heuristic.domain = lod_text_of("imaging");
    made->heuristic.thresholds = made->thresholds;
    made->heuristic.threshold_count = 3;
}

static void set_reach(made_heuristic *made, double reach)
{
    set_thresholds(made, LOD_HEURISTIC_DISTANCE, 0.1 * reach, 0.3 * reach, reach);
}

static const lod_extent building = {{-3, 0, -3}, {3, 10, 3}};

void plain_heuristic(size_t number, made_heuristic *made)
{
    set_reach(made, 500 * (0.5 + (double)number / (MOST_NAMED - 1)));
}

void box_heuristic(size_t number, made_heuristic *made)
{
    plain_heuristic(number, made);
    made->heuristic.extent = building;
}

static void blend_heuristic(size_t number, made_heuristic *made)
{
    box_heuristic(number, made);
    for (size_t at = 0; at < 3; at++) {
        made->blends[at] = made->thresholds[at] * 1.1F;
    }
    made->heuristic.blend_thresholds = made->blends;
    made->heuristic.blend_threshold_count = 3;
}

static void blend_options(size_t view, lod_view_options *options)
{
    (void)view;
    options->blend = true;
    options->blend_steps = 16;
}

void sphere_heuristic(size_t number, made_heuristic *made)
{
    (void)number;
    set_thresholds(made, LOD_HEURISTIC_SCREEN_SIZE, 0.02, 0.002, 0.0002);
    made->heuristic.extent = building;
}

void outline_heuristic(size_t number, made_heuristic *made)
{
    sphere_heuristic(number, made);
    made->heuristic.projection = LOD_PROJECTED_EXTENT;
}

void turn_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    (void)on, (void)number, (void)made;
    root->transform = any_placement(roll, root->transform.translation, 2);
}

/* Reach runs from 30 m to 30 km. */
static void town_heuristic(size_t number, made_heuristic *made)
{
    set_reach(made, 30 * pow(1000, (double)number / (MOST_NAMED - 1)));
    made->heuristic.extent = building;
}

static void town_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    dice town = dice_of(~(uint64_t)(number / TOWN_SIZE));
    lod_vec3 place = {6.4e6 + between(&town, 0, 1e6), 0, 0};
    place.z = -6.4e6 + between(&town, 0, 1e6);
    place.x += between(roll, 0, 350);
    place.z += between(roll, 0, 350);
    root->transform.translation = place;
    turn_root(on, number, roll, root, made);
    /* Each tenfold reach is a tenth as common. */
    double rank = -log10(between(roll, 0.001, 1)) / 3;
    made->uses[0].name = heuristic_name((size_t)(rank * (MOST_NAMED - 1)));
}

enum {
    DISTRICT,
    BLOCK,
    BUILDING,
    PROP,
    COLLIDER,
    CITY_HEURISTICS,

    PROPS = 7,
    BUILDING_ROOTS = 1 + PROPS,
    BLOCK_ROOTS = 1 + 16 * BUILDING_ROOTS,
    DISTRICT_ROOTS = 1 + 64 * BLOCK_ROOTS,
    LOT = 28, /* metres */
};

static void city_heuristic(size_t number, made_heuristic *made)
{
    lod_heuristic *heuristic = &made->heuristic;
    if (number == DISTRICT) {
        set_thresholds(made, LOD_HEURISTIC_DISTANCE, 600, 1500, 3000);
        heuristic->extent = (lod_extent){{0, 0, 0}, {32 * LOT, 40, 32 * LOT}};
    } else if (number == BLOCK) {
        set_thresholds(made, LOD_HEURISTIC_SCREEN_SIZE, 0.03, 0.01, 0.003);
        heuristic->extent = (lod_extent){{0, 0, 0}, {4 * LOT, 30, 4 * LOT}};
    } else if (number == BUILDING) {
        outline_heuristic(number, made);
        heuristic->extent = (lod_extent){{-9, 0, -9}, {9, 30, 9}};
    } else {
        set_reach(made, number == PROP ? 200 : 60);
        heuristic->domain = lod_text_of(number == PROP ? "imaging" : "physics");
    }
}

static lod_vec3 grid_place(lod_vec3 corner, size_t number, size_t across, double pitch)
{
    size_t row = number / across;
    return lod_add(corner, (lod_vec3){(double)(number % across) * pitch, 0, (double)row * pitch});
}

static void city_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    static const lod_text items[] = {{"high", 4}, {"medium", 6}, {"low", 3}, {"card", 4}};
    static const size_t below_each[] = {DISTRICT_ROOTS, BLOCK_ROOTS, BUILDING_ROOTS, 1};
    static const double pitches[] = {32 * LOT, 4 * LOT, LOT, 0};
    static const char *const names[] = {"/City/District", "/high/Block", "/high/Building",
                                        "/high/Prop"};
    size_t across[] = {(size_t)ceil(on->side / pitches[DISTRICT]), 8, 4, 1};

    lod_vec3 place = {0, 0, 0};
    size_t level = DISTRICT;
    size_t size = 0;
    for (size_t left = number;; left = left % below_each[level++] - 1) {
        size_t index = left / below_each[level];
        place = grid_place(place, index, across[level], pitches[level]);
        size += (size_t)snprintf(made->path + size, sizeof made->path - size, "%s%zu", names[level],
                                 index);
        if (level == PROP || left % below_each[level] == 0) {
            break;
        }
    }
    root->item_names = items;
    root->transform = lod_transform_at(level == PROP ? lod_add(place, any_point(roll, 12)) : place);
    root->heuristic_count = level == PROP ? 2 : 1;
    made->uses[0] = (lod_heuristic_use){heuristic_name(level)};
    made->uses[1] = (lod_heuristic_use){heuristic_name(COLLIDER)};
}

typedef struct place {
    double latitude, longitude, population;
} place;

static LOD_ARRAY(place) places;

/* LOD_PLACES names the file that places.py writes. */
size_t earth_place_count(void)
{
    const char *path = getenv("LOD_PLACES");
    FILE *file = places.count > 0 || path == NULL ? NULL : fopen(path, "rb");
    if (file != NULL) {
        for (place one; fread(&one, sizeof one, 1, file) == 1;) {
            must_have(lod_array_push(&places, one) ? &places : NULL);
        }
        (void)fclose(file);
    }
    return places.count;
}

/* From a hamlet, seen from 5 km, to a city of 25 million, seen from 2,500 km. */
static void earth_heuristic(size_t number, made_heuristic *made)
{
    set_reach(made, 5e3 * pow(500, (double)number / (MOST_NAMED - 1)));
}

static void earth_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    (void)roll;
    place at = places.at[number * places.count / on->root_count];
    double north = at.latitude * M_PI / 180;
    double east = at.longitude * M_PI / 180;
    lod_vec3 up = {cos(north) * cos(east), sin(north), -cos(north) * sin(east)};
    root->transform = lod_transform_at(lod_scale(up, EARTH_RADIUS));
    double rank = lod_clamp(log(sqrt(at.population + 1) / 10) / log(500), 0, 1);
    made->uses[0].name = heuristic_name((size_t)(rank * (MOST_NAMED - 1)));
}

static void jump(const stage *on, size_t view, size_t step, made_camera *made)
{
    dice roll = dice_of(view << 32 | step);
    made->eyes[0].position.x = between(&roll, 0, on->side);
    made->eyes[0].position.z = between(&roll, 0, on->side);
}

/* It swerves at every step, and so keeps to no course. */
static void sway(const stage *on, size_t view, size_t step, made_camera *made)
{
    (void)on;
    dice roll = dice_of(view << 32 | step);
    made->eyes[0].position = lod_add(made->eyes[0].position, any_point(&roll, 0.05));
}

const workload main_workloads[] = {
    {"plain", MOST_NAMED, plain_heuristic},
    {"boxes", MOST_NAMED, box_heuristic, turn_root},
    {"blend", MOST_NAMED, blend_heuristic, turn_root, blend_options},
    {"spheres", 1, sphere_heuristic, .has_lens = true},
    {"outlines", 1, outline_heuristic, .has_lens = true},
    {"city", CITY_HEURISTICS, city_heuristic, city_root, .has_lens = true, .clustered = true},
    {"earth", MOST_NAMED, earth_heuristic, earth_root, .clustered = true},
    {"towns", MOST_NAMED, town_heuristic, town_root, .clustered = true},
    {"quadtree", .has_lens = true, .is_quadtree = true},
    {"churn", MOST_NAMED, plain_heuristic, .has_ids = true, .churns = true},
    {"sways", MOST_NAMED, plain_heuristic, .camera = sway},
    {"jumps", MOST_NAMED, plain_heuristic, .camera = jump},
    {NULL},
};
