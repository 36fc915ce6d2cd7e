/* The queries against values from Pixar's own code. */
#include "check.h"

#include <jansson.h>
#include <math.h>

enum {
    MOST_NUMBERS = 64,
};

static double number_at(const json_t *list, size_t at)
{
    return json_number_value(json_array_get(list, at));
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static lod_vec3 point(const json_t *list)
{
    return (lod_vec3){number_at(list, 0), number_at(list, 1), number_at(list, 2)};
}

static size_t read_floats(const json_t *object, const char *key, float *floats)
{
    const json_t *list = json_object_get(object, key);
    for (size_t at = 0; at < json_array_size(list); at++) {
        floats[at] = (float)number_at(list, at);
    }
    return json_array_size(list);
}

static lod_transform read_transform(const json_t *line)
{
    double matrix[16];
    for (size_t at = 0; at < 16; at++) {
        matrix[at] = number_at(json_object_get(line, "transform"), at);
    }
    lod_transform transform;
    assert_ok(lod_transform_from_matrix(matrix, &transform, &error));
    return transform;
}

static lod_heuristic read_heuristic(const json_t *line, lod_heuristic_type type)
{
    lod_heuristic heuristic = lod_heuristic_default(type);
    const json_t *extent = json_object_get(line, "extent");
    read_floats(line, "center", heuristic.center);
    if (json_is_array(extent)) {
        heuristic.extent =
            (lod_extent){point(json_array_get(extent, 0)), point(json_array_get(extent, 1))};
    }
    assert_ok(lod_heuristic_check(&heuristic, &error));
    return heuristic;
}

static lod_eye read_eye(const json_t *camera)
{
    lod_eye eye = lod_eye_at(point(json_object_get(camera, "position")));
    const json_t *turn = json_object_get(camera, "rotation");
    const json_t *lens = json_object_get(camera, "lens");
    const json_t *window = json_object_get(lens, "window");
    if (turn != NULL) {
        eye.rotation = (lod_quaternion){number_at(turn, 0), number_at(turn, 1), number_at(turn, 2),
                                        number_at(turn, 3)};
    }
    if (window == NULL) {
        assert_ok(lod_lens_from_fov(number(lens, "fov_y"), number(lens, "aspect"),
                                    number(lens, "near"), number(lens, "far"), &eye.lens, &error));
        return eye;
    }
    bool flat = json_is_true(json_object_get(lens, "orthographic"));
    eye.lens = (lod_lens){flat ? LOD_LENS_ORTHOGRAPHIC : LOD_LENS_PERSPECTIVE,
                          number_at(window, 0),
                          number_at(window, 1),
                          number_at(window, 2),
                          number_at(window, 3),
                          number(lens, "near"),
                          number(lens, "far")};
    return eye;
}

static void assert_close(double got, double wanted, double tolerance, const json_t *line)
{
    if (!(fabs(got - wanted) <= tolerance)) {
        give_up("got %.17g, wanted %.17g, for %s", got, wanted, json_dumps(line, 0));
    }
}

static void assert_metric(double got, const json_t *line, const char *key)
{
    assert_close(got, number(line, key), 1e-7 * (1 + number(line, key)), line);
}

static void check_distance(const json_t *line)
{
    lod_heuristic heuristic = read_heuristic(line, LOD_HEURISTIC_DISTANCE);
    lod_transform transform = read_transform(line);
    lod_vec3 viewpoint = point(json_object_get(line, "viewpoint"));
    assert_metric(lod_distance(&heuristic, &transform, viewpoint), line, "distance");
}

static void check_screen_size(const json_t *line)
{
    lod_heuristic heuristic = read_heuristic(line, LOD_HEURISTIC_SCREEN_SIZE);
    lod_transform transform = read_transform(line);
    lod_eye eye = read_eye(json_object_get(line, "camera"));
    assert_metric(lod_screen_size(&heuristic, &transform, &eye), line, "projectedSphere");
    heuristic.projection = LOD_PROJECTED_EXTENT;
    assert_metric(lod_screen_size(&heuristic, &transform, &eye), line, "projectedExtent");
}

static void check_levels(const json_t *line)
{
    bool sized = strcmp(json_string_value(json_object_get(line, "type")), "screen_size") == 0;
    lod_heuristic heuristic =
        lod_heuristic_default(sized ? LOD_HEURISTIC_SCREEN_SIZE : LOD_HEURISTIC_DISTANCE);
    float thresholds[MOST_NUMBERS];
    float blends[MOST_NUMBERS];
    heuristic.thresholds = thresholds;
    heuristic.threshold_count = read_floats(line, "thresholds", thresholds);
    heuristic.blend_thresholds = blends;
    heuristic.blend_threshold_count = read_floats(line, "blend_thresholds", blends);
    const json_t *metrics = json_object_get(line, "metrics");
    for (size_t at = 0; at < json_array_size(metrics); at++) {
        assert_close(lod_level(&heuristic, number_at(metrics, at)),
                     number_at(json_object_get(line, "levels"), at), 1e-6, line);
    }
}

/* Returns the number of lines. */
static size_t check_file(const char *path, void (*check)(const json_t *line))
{
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        give_up("cannot open %s", path);
    }
    size_t count = 0;
    for (json_t *line; (line = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)) != NULL; count++) {
        check(line);
        json_decref(line);
    }
    (void)fclose(file);
    return count;
}

static void distances(void **state)
{
    (void)state;
    assert_int_equal(check_file(LOD_TEST_DATA "/conformance/distance.jsonl", check_distance), 328);
}

static void screen_sizes(void **state)
{
    (void)state;
    assert_int_equal(check_file(LOD_TEST_DATA "/conformance/screen_size.jsonl", check_screen_size),
                     471);
}

static void levels(void **state)
{
    (void)state;
    assert_int_equal(check_file(LOD_TEST_DATA "/conformance/levels.jsonl", check_levels), 71);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distances),
        cmocka_unit_test(screen_sizes),
        cmocka_unit_test(levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
