/* A custom heuristic type: the distance to a root's origin, with each world axis weighted. In a
 * building, a weight of 5 on height makes the next floor count as far away.
 *
 *     {type: weighted_distance, weights: [1, 5, 1], thresholds: [10, 40]} */
#include <lod/custom.h>

#include <math.h>
#include <string.h>

typedef struct weights {
    double x, y, z;
} weights;

static bool is_named(const lod_field *field, const char *name)
{
    return field->name.size == strlen(name) && memcmp(field->name.data, name, strlen(name)) == 0;
}

static const char *parse(const lod_field *fields, size_t count, void *state, size_t *culprit)
{
    weights *by = state;
    *by = (weights){1, 1, 1};
    for (size_t at = 0; at < count; at++) {
        const lod_field *field = &fields[at];
        *culprit = at;
        if (is_named(field, "thresholds") || is_named(field, "blend_thresholds")) {
            continue;
        }
        if (!is_named(field, "weights")) {
            return "unknown key: the type takes weights, thresholds and blend_thresholds";
        }
        if (field->number_count != 3) {
            return "must be three numbers";
        }
        *by = (weights){field->numbers[0], field->numbers[1], field->numbers[2]};
        if (!(by->x >= 0 && by->y >= 0 && by->z >= 0 && by->x + by->y + by->z < 1e6)) {
            return "must be 0 or more, and add up to less than a million";
        }
    }
    return NULL;
}

static double measure(const void *state, const lod_transform *transform, const lod_eye *eye)
{
    const weights *by = state;
    double x = by->x * (eye->position.x - transform->translation.x);
    double y = by->y * (eye->position.y - transform->translation.y);
    double z = by->z * (eye->position.z - transform->translation.z);
    return sqrt(x * x + y * y + z * z);
}

/* The metric is at least the distance times the least weight. A slope of 0 promises nothing. */
static double bound(const void *state, const lod_transform *transform, double *slope)
{
    const weights *by = state;
    (void)transform;
    *slope = fmin(by->x, fmin(by->y, by->z));
    return 0;
}

const lod_custom_type *const *lod_plugin_types(void)
{
    static const lod_custom_type type = {
        LOD_CUSTOM_VERSION, "weighted_distance", sizeof(weights), parse, measure, bound,
    };
    static const lod_custom_type *const types[] = {&type, NULL};
    return types;
}
