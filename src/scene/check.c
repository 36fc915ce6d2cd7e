#include "scene/check.h"

#include "base/pool.h"
#include "heuristic/range.h"
#include "scene/extras.h"

/* With the ceiling on roots, this keeps any view's total cost within 63 bits. */
#define MOST_COST ((uint64_t)1 << 36)

enum {
    MOST_URI_BYTES = 1 << 20, /* of a root, so that it fits any message */
    FEW_ITEMS = 16,           /* quicker to compare in pairs than to hash */
};

static lod_status refuse(lod_error *error, const char *place, const char *cause)
{
    lod_fail(error, LOD_BAD_REQUEST, "%s", cause);
    return lod_error_within(error, "%s", place);
}

lod_status lod_check_limit(size_t count, lod_limit limit, const char *unit, const char *place,
                           lod_error *error)
{
    if (count <= limit.most) {
        return LOD_OK;
    }
    lod_fail(error, LOD_LIMIT, "%zu %s is past the limit of %zu", count, unit, limit.most);
    error->limit = limit.name;
    return lod_error_within(error, "%s", place);
}

lod_status lod_check_growth(size_t before, size_t after, lod_limit limit, const char *what,
                            lod_error *error)
{
    return after <= before ? LOD_OK : lod_check_limit(after, limit, what, what, error);
}

lod_status lod_check_path(lod_text path, const lod_limits *limits, lod_error *error)
{
    if (lod_check_limit(path.size, LOD_LIMIT_OF(*limits, path_size), "bytes", "", error)) {
        return error->status;
    }
    const char *cause = path.size == 0 || path.data[0] != '/' ? "must start with /" : NULL;
    size_t depth = 0;
    for (size_t at = 0; cause == NULL && path.size > 1 && at < path.size; at++) {
        if (path.data[at] != '/') {
            continue;
        }
        depth++;
        if (at + 1 == path.size) {
            cause = "must not end with /";
        } else if (path.data[at + 1] == '/') {
            cause = "has an empty component";
        }
    }
    if (cause != NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "the path \"%s\" %s", lod_quote(path).text, cause);
    }
    return lod_check_limit(depth, LOD_LIMIT_OF(*limits, depth), "path components", "", error);
}

/* The first name that an earlier one equals, `count` if none, or SIZE_MAX if memory ran out. */
static size_t first_repeat(const lod_text *names, size_t count, lod_meter *meter)
{
    size_t at = 0;
    if (count <= FEW_ITEMS) {
        for (; at < count; at++) {
            for (size_t earlier = 0; earlier < at; earlier++) {
                if (lod_text_equal(names[earlier], names[at])) {
                    return at;
                }
            }
        }
        return count;
    }
    lod_pool seen = {.meter = meter};
    uint32_t handle = 0;
    while (at < count && (handle = lod_pool_intern(&seen, names[at])) == at) {
        at++;
    }
    lod_pool_free(&seen);
    return handle == LOD_NIL ? SIZE_MAX : at;
}

static lod_status check_item_names(const lod_root *root, const lod_limits *limits, lod_meter *meter,
                                   lod_error *error)
{
    for (size_t at = 0; at < root->item_count; at++) {
        lod_text name = root->item_names[at];
        lod_meter_spend(meter, 20 + name.size / 8);
        if (name.size == 0 || memchr(name.data, '/', name.size) != NULL) {
            refuse(error, "", "an item's name is one path component: not empty, and without /");
            return lod_error_within(error, "items[%zu]", at);
        }
        if (lod_check_limit(name.size, LOD_LIMIT_OF(*limits, path_size), "bytes", "", error)) {
            return lod_error_within(error, "items[%zu]", at);
        }
    }
    size_t repeat = first_repeat(root->item_names, root->item_count, meter);
    if (repeat == SIZE_MAX) {
        return lod_fail_memory(error);
    }
    if (repeat < root->item_count) {
        lod_fail(error, LOD_BAD_REQUEST, "two items are named \"%s\"",
                 lod_quote(root->item_names[repeat]).text);
        return lod_error_within(error, "items[%zu]", repeat);
    }
    return LOD_OK;
}

static lod_status check_costs(const lod_root *root, lod_error *error)
{
    uint64_t left = MOST_COST;
    for (size_t at = 0; at < root->item_count; at++) {
        if (root->costs[at] > left) {
            lod_fail(error, LOD_LIMIT, "a root's costs may add up to at most 2^36");
            return lod_error_within(error, "costs[%zu]", at);
        }
        left -= root->costs[at];
    }
    return LOD_OK;
}

lod_status lod_check_levels(const lod_root *root, const lod_limits *limits, lod_meter *meter,
                            lod_error *error)
{
    if (lod_check_limit(root->item_count, LOD_LIMIT_OF(*limits, items), "items", "items", error) ||
        lod_check_limit(root->heuristic_count, LOD_LIMIT_OF(*limits, heuristics_per_root),
                        "heuristics", "heuristics", error) ||
        (root->item_names != NULL && check_item_names(root, limits, meter, error)) ||
        (root->costs != NULL && check_costs(root, error))) {
        return error->status;
    }
    size_t uri_bytes = root->uris == NULL ? 0 : lod_uris_size(root);
    lod_meter_spend(meter, uri_bytes / 4);
    return lod_check_limit(uri_bytes, (lod_limit){MOST_URI_BYTES}, "bytes", "uris", error);
}

lod_status lod_check_root(const lod_root *root, const lod_limits *limits, lod_meter *meter,
                          lod_error *error)
{
    if (lod_check_path(root->path, limits, error)) {
        return lod_error_within(error, "path");
    }
    if (root->path.size == 1) {
        return refuse(error, "path", "/ itself cannot be a root");
    }
    if ((root->asset.size == 0 && lod_check_levels(root, limits, meter, error)) ||
        lod_check_limit(root->data.size, LOD_LIMIT_OF(*limits, data_size), "bytes", "data",
                        error)) {
        return error->status;
    }
    if (lod_check_transform(&root->transform, error)) {
        lod_transform moved = lod_transform_at(root->transform.translation);
        bool only_moved =
            memcmp((const char *)&moved, (const char *)&root->transform, sizeof moved.axis) == 0;
        return lod_error_within(error, only_moved ? "position" : "transform");
    }
    return LOD_OK;
}

lod_status lod_check_override(const lod_override *override, const lod_limits *limits,
                              lod_error *error)
{
    if (!override->remove && (unsigned) override->mode > LOD_OVERRIDE_ALL_LOD) {
        lod_fail(error, LOD_BAD_REQUEST, "%d is not a mode of override", (int) override->mode);
        return lod_error_within(error, "overrides.%s.mode", lod_quote(override->path).text);
    }
    if (lod_check_path(override->path, limits, error) ||
        (!override->remove && lod_check_finite(override->index, "index", error))) {
        return lod_error_within(error, "overrides.%s", lod_quote(override->path).text);
    }
    return LOD_OK;
}
