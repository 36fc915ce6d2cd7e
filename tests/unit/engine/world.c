#include "world.h"

enum {
    NAMED = 12,
    ASSETS = 5,
    MOST_ITEMS = 40,
    PATH_SIZE = 96,
};

static const char *const domains[] = {"imaging", "imaging", "imaging", "physics", "audio", ""};

/* A custom type: the distance over the ground, times a factor. With a factor of 1 or more it gives
 * a bound, by also counting height. */
static const char *parse_scaled(const lod_field *fields, size_t count, void *state, size_t *culprit)
{
    *culprit = count - 1;
    *(double *)state = fields[count - 1].numbers[0];
    return *(double *)state > 0 ? NULL : "must be above 0";
}

static double measure_scaled(const void *state, const lod_transform *transform, const lod_eye *eye)
{
    double factor = *(const double *)state;
    lod_vec3 offset = lod_sub(eye->position, transform->translation);
    offset.y *= factor >= 1;
    return factor * lod_length(offset);
}

static double bound_scaled(const void *state, const lod_transform *transform, double *slope)
{
    (void)transform;
    *slope = *(const double *)state >= 1 ? *(const double *)state : 0;
    return 0;
}

lod_scene *world_empty_scene(void)
{
    static const lod_custom_type scaled = {LOD_CUSTOM_VERSION, "scaled",       sizeof(double),
                                           parse_scaled,       measure_scaled, bound_scaled};
    const lod_custom_type *types[] = {&scaled};
    return lod_scene_create(&(lod_scene_config){lod_limits_default(), types, 1});
}

static void *borrow(world *maker, size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (memory == NULL || !lod_array_push(&maker->memory, memory)) {
        give_up("out of memory");
    }
    return memory;
}

void world_forget(world *maker)
{
    for (size_t at = 0; at < maker->memory.count; at++) {
        free(maker->memory.at[at]);
    }
    lod_array_free(&maker->memory);
}

static lod_text numbered(world *maker, const char *prefix, size_t number)
{
    char *text = borrow(maker, 16, 1);
    return (lod_text){text, (size_t)snprintf(text, 16, "%s%zu", prefix, number)};
}

static double length(world *maker, double low, double high)
{
    double value = between(&maker->roll, low, high);
    if (maker->style.wild && chance(&maker->roll, 0.1)) {
        return value * magnitude(&maker->roll, 1e-12, 1e12);
    }
    return maker->style.whole ? round(value) : value * maker->style.unit;
}

lod_vec3 world_place(world *maker)
{
    double size = maker->style.size;
    lod_vec3 place;
    place.x = length(maker, -size, size);
    place.y = maker->style.whole ? 0 : length(maker, -6, 6);
    place.z = length(maker, -size, size);
    return lod_add(place, maker->style.origin);
}

static void make_thresholds(world *maker, lod_heuristic *heuristic)
{
    dice *roll = &maker->roll;
    size_t count = maker->style.uniform ? 3 : below(roll, chance(roll, 0.1) ? MOST_ITEMS : 5);
    float *thresholds = borrow(maker, count, sizeof(float));
    float *blends = borrow(maker, count, sizeof(float));
    bool sized = heuristic->type == LOD_HEURISTIC_SCREEN_SIZE;
    double at = sized ? 1 : chance(roll, 0.05) ? length(maker, -9, 0) : 0;
    for (size_t rung = 0; rung < count; rung++) {
        double gap = chance(roll, 0.08) ? 0 : 3 / fmax((double)count, 3);
        at = sized ? at / (1 + gap * between(roll, 1, 14)) : at + length(maker, 0, 30 * gap);
        if (sized && rung + 1 == count && chance(roll, 0.1)) {
            at = chance(roll, 0.8) ? 0 : -0.01;
        }
        thresholds[rung] = (float)at;
        blends[rung] = (float)(sized ? at * (chance(roll, 0.1) ? 0 : between(roll, 0.3, 1.1))
                                     : at + length(maker, -1, 8));
    }
    heuristic->thresholds = thresholds;
    heuristic->threshold_count = count;
    heuristic->blend_thresholds = blends;
    heuristic->blend_threshold_count = chance(roll, 0.5) ? 0 : count - below(roll, count / 2 + 1);
}

static void make_custom(world *maker, lod_heuristic *heuristic)
{
    double *numbers = borrow(maker, heuristic->threshold_count + 1, sizeof(double));
    for (size_t at = 0; at < heuristic->threshold_count; at++) {
        numbers[at + 1] = heuristic->thresholds[at];
    }
    numbers[0] = between(&maker->roll, 0.8, 2);
    lod_field *fields = borrow(maker, 2, sizeof *fields);
    fields[0] = (lod_field){TEXT("thresholds"), numbers + 1, heuristic->threshold_count};
    fields[1] = (lod_field){TEXT("factor"), numbers, 1};
    heuristic->type_name = chance(&maker->roll, 0.6) ? TEXT("scaled") : TEXT("unknown");
    heuristic->fields = fields;
    heuristic->field_count = 2;
}

static lod_vec3 corner(world *maker, double low, double high)
{
    lod_vec3 point;
    point.x = length(maker, low, high);
    point.y = chance(&maker->roll, 0.1) ? 0 : length(maker, low, high);
    point.z = length(maker, low, high);
    return point;
}

static void put_point(float to[3], lod_vec3 point)
{
    to[0] = (float)point.x;
    to[1] = (float)point.y;
    to[2] = (float)point.z;
}

static void make_screen_error(world *maker, lod_heuristic *heuristic)
{
    dice *roll = &maker->roll;
    heuristic->outside = (lod_outside)below(roll, 3);
    heuristic->radius = chance(roll, 0.4) ? fabs(length(maker, 0, 8)) : 0;
    if (chance(roll, 0.7)) {
        heuristic->extent = (lod_extent){corner(maker, -12, 0.1), corner(maker, 0, 12)};
    }
    heuristic->part_count = chance(roll, 0.5) ? 1 + below(roll, chance(roll, 0.7) ? 2 : 7) : 0;
    lod_part *parts = borrow(maker, heuristic->part_count, sizeof *parts);
    for (size_t at = 0; at < heuristic->part_count; at++) {
        put_point(parts[at].center, corner(maker, -8, 8));
        /* A tile's children mostly have its axes, or nearly so. */
        double askew = chance(roll, 0.4) ? 0 : magnitude(roll, 0.01, 4);
        for (size_t axis = 0; axis < 3; axis++) {
            put_point(parts[at].half_axes[axis], lod_scale(corner(maker, -1, 1), askew));
            parts[at].half_axes[axis][axis] += (float)length(maker, -4, 4);
        }
        parts[at].radius = chance(roll, 0.3) ? (float)fabs(length(maker, 0, 2)) : 0;
    }
    heuristic->parts = parts;
}

const lod_heuristic *world_heuristic(world *maker)
{
    dice *roll = &maker->roll;
    double pick = between(roll, 0, maker->style.uniform ? 0.85 : 1);
    lod_heuristic *heuristic = borrow(maker, 1, sizeof *heuristic);
    *heuristic = lod_heuristic_default(pick < 0.35   ? LOD_HEURISTIC_DISTANCE
                                       : pick < 0.6  ? LOD_HEURISTIC_SCREEN_ERROR
                                       : pick < 0.85 ? LOD_HEURISTIC_SCREEN_SIZE
                                       : pick < 0.92 ? LOD_HEURISTIC_SIGNAL
                                                     : LOD_HEURISTIC_OTHER);
    heuristic->domain = lod_text_of(domains[below(roll, maker->style.uniform ? 4 : 6)]);
    make_thresholds(maker, heuristic);
    heuristic->vanish = heuristic->threshold_count > 0 && chance(roll, 0.25);
    if (heuristic->type == LOD_HEURISTIC_SCREEN_ERROR) {
        make_screen_error(maker, heuristic);
    } else if (heuristic->type == LOD_HEURISTIC_OTHER) {
        make_custom(maker, heuristic);
    } else if (heuristic->type == LOD_HEURISTIC_SIGNAL) {
        heuristic->signal = numbered(maker, "s", below(roll, 2));
    } else if (heuristic->type == LOD_HEURISTIC_SCREEN_SIZE || chance(roll, 0.6)) {
        heuristic->extent.min = corner(maker, -3, 0.1);
        heuristic->extent.max = corner(maker, 0, 3);
    }
    heuristic->center[0] = (float)length(maker, -3, 3);
    heuristic->projection = chance(roll, 0.5) ? LOD_PROJECTED_EXTENT : LOD_PROJECTED_SPHERE;
    return heuristic;
}

lod_transform world_transform(world *maker)
{
    dice *roll = &maker->roll;
    lod_vec3 place = world_place(maker);
    if (maker->style.whole || chance(roll, 0.3)) {
        return lod_transform_at(place);
    }
    lod_transform transform = any_placement(roll, place, maker->style.wild ? 1e3 : 2);
    lod_vec3 *axis = transform.axis;
    if (chance(roll, 0.4)) {
        double shear = chance(roll, 0.3) ? magnitude(roll, 1e-7, 50) : between(roll, -2, 2);
        axis[0] = lod_add(axis[0], lod_scale(axis[1 + below(roll, 2)], shear));
    }
    if (chance(roll, 0.06)) {
        axis[2] = lod_scale(axis[1], (double)below(roll, 2));
    }
    return transform;
}

/* Few enough paths that edits keep meeting the same ones. Returns a number that only it has. */
static uint32_t make_path(world *maker, lod_text *path)
{
    dice *roll = &maker->roll;
    char *text = borrow(maker, PATH_SIZE, 1);
    size_t number = below(roll, maker->style.top_roots);
    size_t size = (size_t)snprintf(text, PATH_SIZE, "/zone%zu/r%zu", number % 5, number);
    size_t code = 0;
    for (size_t depth = 0; depth < 3 && chance(roll, maker->style.nesting); depth++) {
        size_t turn = below(roll, 4);
        size += (size_t)snprintf(text + size, PATH_SIZE - size, "/i%zu%s", turn / 2,
                                 turn % 2 ? "/i2" : "");
        code = code * 5 + turn + 1;
    }
    *path = (lod_text){text, size};
    return (uint32_t)(number * 125 + code);
}

static bool is_usual(world *maker)
{
    return maker->style.uniform && chance(&maker->roll, maker->style.quiet ? 0.998 : 0.9);
}

static void make_items(world *maker, lod_root *root)
{
    dice *roll = &maker->roll;
    bool nests = maker->style.nesting > 0;
    root->item_count =
        is_usual(maker) ? 4 : below(roll, chance(roll, 0.1) ? MOST_ITEMS - 2 : 4) + (nests ? 3 : 0);
    if (nests) {
        lod_text *names = borrow(maker, root->item_count, sizeof *names);
        size_t shift =
            chance(roll, maker->style.quiet ? 0.08 : 0.3) ? below(roll, root->item_count) : 0;
        for (size_t at = 0; at < root->item_count; at++) {
            names[at] = numbered(maker, "i", (at + shift) % root->item_count);
        }
        root->item_names = names;
    }
    if (chance(roll, 0.7)) {
        uint64_t *costs = borrow(maker, root->item_count, sizeof *costs);
        for (size_t at = 0; at < root->item_count; at++) {
            costs[at] = 100 / (1 + at * at * at);
        }
        if (maker->style.thrifty && !maker->style.uniform && root->item_count > 0) {
            costs[below(roll, root->item_count)] = below(roll, 60);
        }
        root->costs = costs;
    }
    root->default_index = maker->style.uniform ? 3 : (int32_t)below(roll, 6) - 1;
}

static void make_levels(world *maker, lod_root *root)
{
    dice *roll = &maker->roll;
    make_items(maker, root);
    root->heuristic_count = is_usual(maker) ? 1 : below(roll, 4);
    lod_heuristic_use *uses = borrow(maker, root->heuristic_count, sizeof *uses);
    for (size_t at = 0; at < root->heuristic_count; at++) {
        uses[at].name = numbered(maker, "h", below(roll, maker->style.uniform ? 4 : NAMED));
        uses[at].in_place =
            chance(roll, maker->style.uniform ? 0.01 : 0.3) ? world_heuristic(maker) : NULL;
    }
    root->heuristics = uses;
}

static uint32_t make_root(world *maker, lod_root *root)
{
    uint32_t number = make_path(maker, &root->path);
    root->has_id = number / 125 % 3 == 0;
    root->id = number;
    if (chance(&maker->roll, 0.2)) {
        root->asset = numbered(maker, "a", below(&maker->roll, ASSETS));
    } else {
        make_levels(maker, root);
    }
    root->transform = world_transform(maker);
    return number;
}

static void make_roots(world *maker, lod_edit *edit, size_t tries)
{
    lod_root *roots = borrow(maker, tries, sizeof *roots);
    bool *taken = borrow(maker, maker->style.top_roots * 125, sizeof *taken);
    for (size_t at = 0; at < tries; at++) {
        lod_root root = {0};
        uint32_t number = make_root(maker, &root);
        if (!taken[number]) {
            taken[number] = true;
            roots[edit->root_count++] = root;
        }
    }
    edit->roots = roots;
}

static void make_named(world *maker, lod_edit *edit, size_t first, size_t count)
{
    lod_named_heuristic *named = borrow(maker, count, sizeof *named);
    for (size_t at = 0; at < count; at++) {
        named[at].name = numbered(maker, "h", first + at);
        named[at].heuristic = world_heuristic(maker);
    }
    edit->heuristics = named;
    edit->heuristic_count = count;
}

static void make_assets(world *maker, lod_edit *edit, size_t first, size_t count)
{
    lod_named_asset *named = borrow(maker, count, sizeof *named);
    lod_root *assets = borrow(maker, count, sizeof *assets);
    for (size_t at = 0; at < count; at++) {
        make_levels(maker, &assets[at]);
        named[at] = (lod_named_asset){numbered(maker, "a", first + at), &assets[at]};
    }
    edit->assets = named;
    edit->asset_count = count;
}

const lod_override *world_overrides(world *maker, size_t count)
{
    dice *roll = &maker->roll;
    lod_override *overrides = borrow(maker, count, sizeof *overrides);
    for (size_t at = 0; at < count; at++) {
        lod_override *override = &overrides[at];
        make_path(maker, &override->path);
        bool wide = chance(roll, 0.25);
        if (wide) {
            override->path.size = chance(roll, 0.3) ? 1 : sizeof "/zone0" - 1;
        }
        override->mode = (lod_override_mode)below(roll, 5);
        override->index = (float)between(roll, -1, 4);
        override->remove = chance(roll, wide ? 0.7 : 0.2);
    }
    return overrides;
}

static lod_key make_key(world *maker)
{
    lod_text path;
    uint32_t number = make_path(maker, &path);
    return chance(&maker->roll, 0.3) ? lod_key_of_id(number) : lod_key_of_path(path);
}

lod_scene *world_scene(world *maker)
{
    lod_scene *scene = world_empty_scene();
    lod_edit edit = {0};
    /* Half the worlds go on loading until their next edit or tidying. */
    if (chance(&(dice){maker->roll.state}, 0.5)) {
        lod_scene_begin_load(scene);
    }
    make_named(maker, &edit, 0, NAMED);
    make_assets(maker, &edit, 0, ASSETS);
    make_roots(maker, &edit, maker->style.top_roots * 2);
    assert_ok(lod_scene_edit(scene, &edit, &error));
    world_forget(maker);
    return scene;
}

lod_edit world_edit(world *maker, size_t most_roots)
{
    dice *roll = &maker->roll;
    lod_edit edit = {0};
    if (chance(roll, 0.4)) {
        edit.remove_count = below(roll, 2 * most_roots) + 1;
        lod_key *keys = borrow(maker, edit.remove_count, sizeof *keys);
        for (size_t at = 0; at < edit.remove_count; at++) {
            keys[at] = make_key(maker);
        }
        edit.remove = keys;
    }
    make_named(maker, &edit, below(roll, NAMED), chance(roll, 0.1));
    size_t asset = below(roll, ASSETS);
    make_assets(maker, &edit, asset, chance(roll, 0.1));
    make_roots(maker, &edit, chance(roll, 0.7) ? below(roll, most_roots) + 1 : 0);
    edit.override_count = chance(roll, maker->style.quiet ? 0.02 : 0.15) ? below(roll, 3) + 1 : 0;
    edit.overrides = world_overrides(maker, edit.override_count);
    return edit;
}

static void make_patch(world *maker, const lod_root *old, lod_patch *patch)
{
    dice *roll = &maker->roll;
    lod_root *values = borrow(maker, 1, sizeof *values);
    make_levels(maker, values);
    values->transform = old->transform;
    values->transform.translation = lod_add(old->transform.translation, corner(maker, -2, 2));
    values->transform = chance(roll, 0.3) ? world_transform(maker) : values->transform;
    values->data = (lod_text){"\x07", below(roll, 2)};
    patch->transform = chance(roll, 0.3) ? &values->transform : NULL;
    patch->position =
        patch->transform == NULL && chance(roll, 0.4) ? &values->transform.translation : NULL;
    patch->data = chance(roll, 0.5) ? &values->data : NULL;
    patch->levels = values;
    if (chance(roll, 0.1)) {
        values->asset = numbered(maker, "a", below(roll, ASSETS));
        patch->asset = &values->asset;
    } else if (chance(roll, 0.4)) {
        patch->asset = &values->asset;
        patch->fields = chance(roll, 0.5) ? LOD_PATCH_ITEMS | LOD_PATCH_COSTS : 0U;
        patch->fields |= chance(roll, 0.3) ? LOD_PATCH_HEURISTICS : LOD_PATCH_DEFAULT_INDEX;
    }
}

lod_edit world_update(world *maker, const lod_scene *scene, size_t most_roots)
{
    dice *roll = &maker->roll;
    if (chance(roll, 0.1)) {
        lod_text *path = borrow(maker, 1, sizeof *path);
        make_path(maker, path);
        path->size -= path->data[path->size - 2] == 'i' ? sizeof "/i0" - 1 : 0;
        return (lod_edit){.remove_below = path, .remove_below_count = 1};
    }
    lod_patch *patches = borrow(maker, most_roots, sizeof *patches);
    lod_edit edit = {.update = patches};
    make_named(maker, &edit, below(roll, NAMED), chance(roll, 0.1));
    size_t asset = below(roll, ASSETS);
    make_assets(maker, &edit, asset, chance(roll, 0.1));
    lod_reader *reader = lod_reader_create();
    lod_root root;
    for (size_t cursor = below(roll, lod_scene_root_count(scene) + 1);
         edit.update_count < most_roots &&
         lod_scene_next_root(scene, &cursor, reader, &root) == LOD_OK;) {
        char *path = memcpy(borrow(maker, root.path.size, 1), root.path.data, root.path.size);
        lod_patch *patch = &patches[edit.update_count++];
        patch->root = root.has_id ? lod_key_of_id(root.id)
                                  : lod_key_of_path((lod_text){path, root.path.size});
        make_patch(maker, &root, patch);
    }
    lod_reader_destroy(reader);
    return edit;
}

lod_edit world_purge(world *maker, const lod_scene *scene)
{
    lod_key *keys = borrow(maker, lod_scene_root_count(scene), sizeof *keys);
    lod_edit edit = {.remove = keys};
    lod_reader *reader = lod_reader_create();
    lod_root root;
    for (size_t cursor = 0; lod_scene_next_root(scene, &cursor, reader, &root) == LOD_OK;) {
        if (chance(&maker->roll, 0.8)) {
            keys[edit.remove_count++] = lod_key_of_path(root.path);
        }
    }
    lod_reader_destroy(reader);
    return edit;
}

lod_move world_move(world *maker, const lod_scene *scene, size_t most_roots)
{
    dice *roll = &maker->roll;
    size_t count = below(roll, most_roots) + 1;
    lod_key *keys = borrow(maker, count, sizeof *keys);
    lod_vec3 *positions = borrow(maker, count, sizeof *positions);
    lod_transform *transforms = borrow(maker, count, sizeof *transforms);
    lod_reader *reader = lod_reader_create();
    for (size_t at = 0; at < count; at++) {
        lod_root root;
        keys[at] = make_key(maker);
        transforms[at] = world_transform(maker);
        if (chance(roll, 0.7) && lod_scene_find_root(scene, keys[at], reader, &root) == LOD_OK) {
            transforms[at].translation = lod_add(root.transform.translation, corner(maker, -2, 2));
        }
        positions[at] = transforms[at].translation;
    }
    lod_reader_destroy(reader);
    return chance(roll, 0.6) ? (lod_move){keys, positions, NULL, count}
                             : (lod_move){keys, NULL, transforms, count};
}

lod_view_options world_options(world *maker)
{
    static const uint32_t steps[] = {0, 0, 1, 3, 16, LOD_MAX_BLEND_STEPS};
    dice *roll = &maker->roll;
    lod_view_options options = lod_view_options_default();
    options.domain_count = chance(roll, 0.05) ? 0 : 1 + below(roll, 3);
    lod_text *list = borrow(maker, options.domain_count, sizeof *list);
    for (size_t at = 0; at < options.domain_count; at++) {
        list[at] = lod_text_of(domains[below(roll, 5)]);
    }
    options.domains = list;
    if (chance(roll, 0.7)) {
        options.hysteresis.distance = length(maker, 0, 4);
        options.hysteresis.screen_size = magnitude(roll, 1e-5, 1e-2);
        options.hysteresis.signal = length(maker, 0, 3);
    }
    options.hysteresis.relative = chance(roll, 0.3) ? magnitude(roll, 0.01, 0.999) : 0;
    /* With the lenses' heights, an error then reaches about as far as a distance does. */
    options.max_error = magnitude(roll, 8, 200);
    if (chance(roll, 0.5)) {
        options.hysteresis.screen_error =
            between(roll, 0, 0.5) * options.max_error * (1 - options.hysteresis.relative);
    }
    options.blend = chance(roll, 0.5);
    options.blend_steps = steps[below(roll, LOD_COUNT_OF(steps))];
    options.sparse = chance(roll, maker->style.quiet ? 0.9 : 0.6);
    options.matched_only = chance(roll, 0.3);
    options.cull = chance(roll, 0.8);
    options.has_budget = chance(roll, maker->style.thrifty ? 0.9 : 0.12);
    options.report_cost = !options.cull || options.matched_only;
    options.budget = (uint64_t)(between(roll, 5, 60) * (double)maker->style.top_roots);
    if (maker->style.thrifty) {
        options.budget = (uint64_t)(magnitude(roll, 1, 40) * (double)maker->style.top_roots);
    }
    return options;
}

lod_lens world_lens(world *maker)
{
    dice *roll = &maker->roll;
    lod_lens lens = {0};
    if (chance(roll, 0.1)) {
        return lens;
    }
    double near = fabs(length(maker, 0.5, 3));
    double far = 2 * near + fabs(length(maker, 20, 400));
    double fov = maker->style.whole ? 90 : between(roll, 10, 160);
    assert_ok(lod_lens_from_fov(fov, between(roll, 1, 2), near, far, &lens, &error));
    if (chance(roll, 0.3)) {
        double shift = between(roll, -2, 2) * lens.top;
        lens.left += shift;
        lens.right += shift;
    }
    if (chance(roll, 0.2)) {
        double half = length(maker, 5, 60);
        lens = (lod_lens){LOD_LENS_ORTHOGRAPHIC, -half / 2, -half, half, half, -near, far};
    }
    bool is_flat = lens.type == LOD_LENS_ORTHOGRAPHIC;
    lens.height = chance(roll, 0.1) ? 0 : magnitude(roll, 20, is_flat ? 2000 : 300);
    return lens;
}
