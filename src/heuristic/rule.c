#include "heuristic/rule.h"

#include "base/memory.h"
#include "base/table.h"

#include <math.h>
#include <string.h>

/* Lays pieces out one after another. With no block it only measures, so that one routine can first
 * size a rule and then fill it. */
typedef struct packer {
    char *block;
    size_t size;
} packer;

static void *pack(packer *into, const void *from, size_t size)
{
    char *at = into->block == NULL ? NULL : into->block + into->size;
    into->size += (size + 7) / 8 * 8;
    if (at != NULL && from != NULL && size > 0) {
        memcpy(at, from, size);
    }
    return at;
}

static lod_text pack_text(packer *into, lod_text text)
{
    return (lod_text){pack(into, text.data, text.size), text.size};
}

static const lod_field *pack_fields(packer *into, const lod_field *fields, size_t count)
{
    lod_field *copies = pack(into, NULL, count * sizeof *copies);
    for (size_t at = 0; at < count; at++) {
        lod_field field = fields[at];
        field.name = pack_text(into, field.name);
        if (field.numbers != NULL) {
            field.numbers = pack(into, field.numbers, field.number_count * sizeof(double));
        }
        if (field.text.data != NULL) {
            field.text = pack_text(into, field.text);
        }
        if (copies != NULL) {
            copies[at] = field;
        }
    }
    return copies;
}

/* A custom type's thresholds come among its fields, as doubles. */
static const float *pack_field_floats(packer *into, const lod_heuristic *from, const char *name,
                                      size_t *count)
{
    *count = 0;
    for (size_t at = 0; at < from->field_count; at++) {
        const lod_field *field = &from->fields[at];
        if (lod_text_equal(field->name, lod_text_of(name))) {
            *count = field->number_count;
            float *floats = pack(into, NULL, *count * sizeof *floats);
            for (size_t number = 0; floats != NULL && number < *count; number++) {
                floats[number] = (float)field->numbers[number];
            }
            return floats;
        }
    }
    return NULL;
}

static lod_heuristic pack_built_in(packer *into, const lod_heuristic *from)
{
    lod_heuristic copy = *from;
    copy.thresholds = pack(into, from->thresholds, from->threshold_count * sizeof(float));
    copy.blend_thresholds =
        pack(into, from->blend_thresholds, from->blend_threshold_count * sizeof(float));
    copy.signal = pack_text(into, from->signal);
    if (from->type == LOD_HEURISTIC_SCREEN_ERROR) {
        copy.parts = pack(into, from->parts, from->part_count * sizeof *from->parts);
    } else {
        copy.parts = NULL;
        copy.part_count = 0;
        copy.outside = LOD_OUTSIDE_COARSEST;
    }
    copy.type_name = copy.source = (lod_text){0};
    copy.fields = NULL;
    copy.field_count = 0;
    return copy;
}

static lod_heuristic pack_other(packer *into, const lod_heuristic *from, bool known)
{
    lod_heuristic copy = lod_heuristic_default(LOD_HEURISTIC_OTHER);
    if (known) {
        copy.thresholds = pack_field_floats(into, from, "thresholds", &copy.threshold_count);
        copy.blend_thresholds =
            pack_field_floats(into, from, "blend_thresholds", &copy.blend_threshold_count);
    }
    copy.vanish = from->vanish;
    copy.type_name = pack_text(into, from->type_name);
    copy.source = pack_text(into, from->source);
    copy.fields = pack_fields(into, from->fields, from->field_count);
    copy.field_count = from->field_count;
    return copy;
}

/* Returns where the custom type's state goes. */
static void *pack_rule(packer *into, const lod_heuristic *from, const lod_custom_type *custom)
{
    lod_rule *rule = pack(into, NULL, sizeof *rule);
    lod_heuristic copy = from->type == LOD_HEURISTIC_OTHER ? pack_other(into, from, custom != NULL)
                                                           : pack_built_in(into, from);
    copy.domain = pack_text(into, from->domain);
    void *state = pack(into, NULL, custom == NULL ? 0 : custom->state_size);
    if (rule != NULL) {
        *rule = (lod_rule){.heuristic = copy, .custom = custom, .state = state, .size = into->size};
    }
    return state;
}

static lod_status parse_custom(const lod_rule *rule, void *state, lod_error *error)
{
    const lod_heuristic *heuristic = &rule->heuristic;
    size_t culprit = SIZE_MAX;
    const char *cause = NULL;
    for (size_t at = 0; at < heuristic->field_count; at++) {
        const lod_field *field = &heuristic->fields[at];
        if (field->numbers == NULL &&
            (lod_text_equal(field->name, lod_text_of("thresholds")) ||
             lod_text_equal(field->name, lod_text_of("blend_thresholds")))) {
            cause = "must be a list of numbers";
            culprit = at;
        }
    }
    if (cause == NULL) {
        cause = rule->custom->parse(heuristic->fields, heuristic->field_count, state, &culprit);
    }
    if (cause == NULL) {
        return LOD_OK;
    }
    lod_fail(error, LOD_BAD_REQUEST, "%s", cause);
    if (culprit < heuristic->field_count) {
        lod_error_within(error, "%s", lod_quote(heuristic->fields[culprit].name).text);
    }
    return LOD_BAD_REQUEST;
}

lod_status lod_rule_create(const lod_heuristic *heuristic, const lod_custom_type *custom,
                           lod_rule **rule, lod_error *error)
{
    packer measured = {0};
    pack_rule(&measured, heuristic, custom);
    lod_rule *made = lod_calloc(1, measured.size);
    if (made == NULL) {
        return lod_fail_memory(error);
    }
    void *state = pack_rule(&(packer){(char *)made, 0}, heuristic, custom);
    if (lod_heuristic_check(&made->heuristic, error) ||
        (custom != NULL && parse_custom(made, state, error))) {
        lod_free(made);
        return error->status;
    }
    lod_type_traits traits = lod_traits_of(heuristic->type);
    bool is_unknown = heuristic->type == LOD_HEURISTIC_OTHER && custom == NULL;
    made->input = is_unknown ? LOD_INPUT_UNKNOWN : traits.input;
    if (heuristic->vanish || lod_rule_needs_view(made)) {
        made->vanish_level = (float)(made->heuristic.threshold_count + lod_rule_needs_view(made));
    }
    made->resting_level = lod_rule_level(made, traits.descends ? 0 : INFINITY);
    *rule = made;
    return LOD_OK;
}

static bool same_floats(const float *a, size_t a_count, const float *b, size_t b_count)
{
    size_t at = 0;
    while (at < a_count && at < b_count && a[at] == b[at]) {
        at++;
    }
    return at == a_count && at == b_count;
}

static bool same_point(lod_vec3 a, lod_vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static lod_text numbers_of(const lod_field *field)
{
    return (lod_text){(const char *)field->numbers, field->number_count * sizeof(double)};
}

static bool same_other(const lod_heuristic *a, const lod_heuristic *b)
{
    bool same = lod_text_equal(a->type_name, b->type_name) &&
                lod_text_equal(a->source, b->source) && a->field_count == b->field_count;
    for (size_t at = 0; same && at < a->field_count; at++) {
        same = lod_text_equal(a->fields[at].name, b->fields[at].name) &&
               lod_text_equal(a->fields[at].text, b->fields[at].text) &&
               lod_text_equal(numbers_of(&a->fields[at]), numbers_of(&b->fields[at]));
    }
    return same;
}

static lod_text bytes_of_parts(const lod_heuristic *heuristic)
{
    return (lod_text){(const char *)heuristic->parts, heuristic->part_count * sizeof(lod_part)};
}

static bool same_screen_error(const lod_heuristic *a, const lod_heuristic *b)
{
    return a->radius == b->radius && a->outside == b->outside &&
           lod_text_equal(bytes_of_parts(a), bytes_of_parts(b));
}

bool lod_heuristic_equal(const lod_heuristic *a, const lod_heuristic *b)
{
    if (a->type != b->type || a->vanish != b->vanish || !lod_text_equal(a->domain, b->domain)) {
        return false;
    }
    if (a->type == LOD_HEURISTIC_OTHER) {
        return same_other(a, b);
    }
    return same_floats(a->thresholds, a->threshold_count, b->thresholds, b->threshold_count) &&
           same_floats(a->blend_thresholds, a->blend_threshold_count, b->blend_thresholds,
                       b->blend_threshold_count) &&
           same_floats(a->center, 3, b->center, 3) && same_point(a->extent.min, b->extent.min) &&
           same_point(a->extent.max, b->extent.max) && a->projection == b->projection &&
           lod_text_equal(a->signal, b->signal) &&
           (a->type != LOD_HEURISTIC_SCREEN_ERROR || same_screen_error(a, b));
}

static uint32_t hash_text(lod_text text, uint32_t hash)
{
    return lod_hash(text.data, text.size, hash);
}

/* Adding 0 turns -0 into the 0 that it equals. */
static uint32_t hash_floats(const float *values, size_t count, uint32_t hash)
{
    for (size_t at = 0; at < count; at++) {
        float value = values[at] + 0.0F;
        hash = lod_hash(&value, sizeof value, hash);
    }
    return hash;
}

uint32_t lod_heuristic_hash(const lod_heuristic *heuristic)
{
    uint32_t hash = hash_text(heuristic->domain, heuristic->type);
    if (heuristic->type == LOD_HEURISTIC_OTHER) {
        for (size_t at = 0; at < heuristic->field_count; at++) {
            const lod_field *field = &heuristic->fields[at];
            hash = hash_text(numbers_of(field), hash_text(field->text, hash));
        }
        return hash_text(heuristic->source, hash_text(heuristic->type_name, hash));
    }
    if (heuristic->type == LOD_HEURISTIC_SCREEN_ERROR) {
        double radius = heuristic->radius + 0.0;
        hash = hash_text(bytes_of_parts(heuristic), lod_hash(&radius, sizeof radius, hash));
    }
    const lod_extent *extent = &heuristic->extent;
    double corners[] = {extent->min.x + 0.0, extent->min.y + 0.0, extent->min.z + 0.0,
                        extent->max.x + 0.0, extent->max.y + 0.0, extent->max.z + 0.0};
    hash = hash_floats(heuristic->thresholds, heuristic->threshold_count, hash);
    hash = hash_floats(heuristic->blend_thresholds, heuristic->blend_threshold_count, hash);
    hash = hash_floats(heuristic->center, 3, hash);
    return hash_text(heuristic->signal, lod_hash(corners, sizeof corners, hash));
}
