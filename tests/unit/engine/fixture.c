#include "fixture.h"

lod_scene *scene;
lod_view *view;
lod_changes changes;
lod_stepper *stepper;

lod_heuristic near_heuristic(void)
{
    static const float thresholds[] = {10, 20, 30};
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_DISTANCE);
    heuristic.domain = TEXT("imaging");
    heuristic.thresholds = thresholds;
    heuristic.threshold_count = 3;
    return heuristic;
}

int set_up(void **state)
{
    (void)state;
    scene = lod_scene_create(NULL);
    stepper = lod_stepper_create();
    lod_heuristic heuristic = near_heuristic();
    lod_view_options options = lod_view_options_default();
    assert_ok(put_heuristic("h", &heuristic));
    assert_ok(lod_view_open(scene, &options, LOD_EVALUATOR_FAST, &view, &error));
    return 0;
}

int tear_down(void **state)
{
    (void)state;
    assert_valid(scene);
    lod_view_close(view);
    lod_stepper_destroy(stepper);
    lod_scene_destroy(scene);
    return 0;
}

lod_root root_at(const char *path, double x)
{
    static const lod_text items[] = {{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}};
    static const lod_heuristic_use use = {{"h", 1}};
    return (lod_root){
        .path = lod_text_of(path),
        .item_count = 4,
        .item_names = items,
        .heuristics = &use,
        .heuristic_count = 1,
        .transform = lod_transform_at((lod_vec3){x, 0, 0}),
    };
}

lod_status put_root(lod_root root)
{
    return lod_scene_edit(scene, &(lod_edit){.roots = &root, .root_count = 1}, &error);
}

void put_many(const char *prefix, uint32_t first, uint32_t count, double spacing)
{
    lod_root *roots = calloc(count, sizeof *roots);
    char(*paths)[32] = calloc(count, sizeof *paths);
    if (roots == NULL || paths == NULL) {
        give_up("out of memory");
    }
    for (uint32_t at = 0; at < count; at++) {
        (void)snprintf(paths[at], sizeof *paths, "%s%u", prefix, first + at);
        roots[at] = root_at(paths[at], (first + at) * spacing);
        roots[at].has_id = true;
        roots[at].id = first + at;
    }
    lod_status status =
        lod_scene_edit(scene, &(lod_edit){.roots = roots, .root_count = count}, &error);
    free(paths);
    free(roots);
    assert_ok(status);
}

void remove_many(uint32_t count, uint32_t spared)
{
    LOD_ARRAY(lod_key) keys = {0};
    for (uint32_t id = 0; id < count; id++) {
        assert_true((spared > 0 && id % spared == 0) || lod_array_push(&keys, lod_key_of_id(id)));
    }
    assert_ok(
        lod_scene_edit(scene, &(lod_edit){.remove = keys.at, .remove_count = keys.count}, &error));
    lod_array_free(&keys);
}

lod_status put_heuristic(const char *name, const lod_heuristic *heuristic)
{
    lod_named_heuristic named = {lod_text_of(name), heuristic};
    return lod_scene_edit(scene, &(lod_edit){.heuristics = &named, .heuristic_count = 1}, &error);
}

lod_status put_override(const char *path, lod_override_mode mode, float index)
{
    lod_override override = {lod_text_of(path), mode, index};
    return lod_scene_edit(scene, &(lod_edit){.overrides = &override, .override_count = 1}, &error);
}

lod_status remove_root(const char *path)
{
    lod_key key = lod_key_of_path(lod_text_of(path));
    return lod_scene_edit(scene, &(lod_edit){.remove = &key, .remove_count = 1}, &error);
}

lod_status move_root(const char *path, double x)
{
    lod_key key = lod_key_of_path(lod_text_of(path));
    return lod_scene_move(scene, &(lod_move){&key, &(lod_vec3){x, 0, 0}, NULL, 1}, NULL, &error);
}

const char *look_with(const lod_camera *camera)
{
    static char text[1024];
    assert_ok(lod_view_step(view, camera, stepper, &changes, &error));
    if (changes.count > sizeof text) {
        return "(many)";
    }
    change_list list = {0};
    change_list_set(&list, &changes);
    text[0] = '\0';
    for (size_t at = 0, size = 0; at < list.count; at++, size = strlen(text)) {
        lod_change change = list.at[at];
        char id[16];
        char level[16];
        (void)snprintf(id, sizeof id, "#%u", change.key.id);
        (void)snprintf(level, sizeof level, "%g", (double)change.now);
        lod_text key = change.key.path == NULL ? lod_text_of(id)
                                               : (lod_text){change.key.path, change.key.path_size};
        const char *word = change.now == LOD_ALL ? "all" : change.now == LOD_NONE ? "none" : "nil";
        (void)snprintf(text + size, sizeof text - size, "%s%.*s=%s", at == 0 ? "" : " ",
                       (int)key.size, key.data, change.now >= 0 ? level : word);
    }
    change_list_free(&list);
    return text;
}

const char *look_from(double x)
{
    lod_eye eye = lod_eye_at((lod_vec3){x, 0, 0});
    lod_camera camera = lod_camera_of(&eye);
    return look_with(&camera);
}
