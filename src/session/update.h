/* An update is what one step of a view has to tell. It is made once, and shared by the view's
 * subscribers until the last has been sent it. Its references are counted on the loop's thread. */
#ifndef LOD_SESSION_UPDATE_H
#define LOD_SESSION_UPDATE_H

#include "catalog/hosted.h"
#include "wire/changes.h"

enum {
    /* A list past either of these is large: merging it would hold up the loop. */
    LOD_LARGE_COUNT = 32768,
    LOD_LARGE_SIZE = 2 << 20,
};

/* What watchers may ask to know of a named view's owner. */
typedef struct lod_watched_camera {
    lod_blob *packed; /* NULL before the first */
    bool is_connected;
    uint64_t version; /* from 1; it grows when either changes */
} lod_watched_camera;

typedef struct lod_update {
    bool has_step;       /* otherwise only `camera` counts */
    wire_changes header; /* less `view` and `meta` */
    wire_change_list list;
    lod_meta meta;
    lod_watched_camera camera;

    size_t references;
    struct lod_update **cache; /* if not NULL, it points here, and is cleared when this is freed */

    bool uses_room; /* for its entries and then their keys, which therefore cannot grow */
    wire_change room[];
} lod_update;

/* An update with one reference, for a step's `changes` or with NULL for none. Their descriptions
 * are read from `scene`. It pauses. NULL if memory ran out. */
lod_update *lod_update_create(const lod_changes *changes, const lod_scene *scene, bool has_budget);

lod_update *lod_update_retain(lod_update *update);
void lod_update_release(lod_update *update); /* NULL is allowed */

/* Each retains what it is given. */
void lod_update_set_meta(lod_update *update, lod_meta meta);
void lod_update_set_camera(lod_update *update, lod_watched_camera camera);

static inline size_t lod_update_size(const lod_update *update)
{
    const wire_details *details = &update->list.details;
    return sizeof *update + details->bytes.count + details->entries.count * sizeof(wire_detail) +
           update->list.keys.count + update->list.entries.count * sizeof(wire_change);
}

static inline bool lod_update_is_large(const lod_update *update)
{
    return wire_change_list_count(&update->list) > LOD_LARGE_COUNT ||
           lod_update_size(update) > LOD_LARGE_SIZE;
}

#endif
