/* A plug-in for test_plugins.py, which spoils it in several ways through these macros. Its metric
 * is the eye's height times a `factor`. */
#include <lod/custom.h>

#include <string.h>

#ifndef NAME
#define NAME "height"
#endif
#ifndef VERSION
#define VERSION LOD_CUSTOM_VERSION
#endif
#ifndef FIRST
#define FIRST (&type)
#endif

static const char *parse(const lod_field *fields, size_t count, void *state, size_t *culprit)
{
    for (size_t i = 0; i < count; i++) {
        if (fields[i].name.size == 6 && memcmp(fields[i].name.data, "factor", 6) == 0) {
            if (fields[i].number_count != 1) {
                *culprit = i;
                return "expected one number";
            }
            *(double *)state = fields[i].numbers[0];
        }
    }
    return NULL;
}

static double measure(const void *state, const lod_transform *transform, const lod_eye *eye)
{
    (void)transform;
    return *(const double *)state * eye->position.y;
}

const lod_custom_type *const *lod_plugin_types(void)
{
    static const lod_custom_type type = {VERSION, NAME, sizeof(double), parse, measure};
    static const lod_custom_type *const types[] = {FIRST, NULL};
    return types;
}
