/* A mirror holds all that one describing view has been told: each reported root, whole and in its
 * present place, with its selection. Give it each of the view's updates, from the listener.
 *
 * What it hands out is borrowed until the next call on it. One thread may use it at a time. */
#ifndef LOD_MIRROR_H
#define LOD_MIRROR_H

#include <lod/client.h>

LOD_BEGIN_API

typedef struct lod_mirror lod_mirror;
lod_mirror *lod_mirror_create(void);         /* NULL if memory ran out */
void lod_mirror_destroy(lod_mirror *mirror); /* NULL is allowed */

typedef enum lod_root_event {
    LOD_ROOT_ADDED,
    LOD_ROOT_CHANGED, /* it or its asset was edited, and it may have moved too */
    LOD_ROOT_MOVED,
    LOD_ROOT_REMOVED, /* from the view, and perhaps not from the scene */
} lod_root_event;

typedef struct lod_root_news {
    lod_key key;
    lod_root_event event;
} lod_root_news;

/* Takes in an update, and lists what it did to the roots, each once. A snapshot is compared with
 * what was held. The list lasts until the next update. After an error, which is LOD_UNAVAILABLE or
 * LOD_BAD_REQUEST, the mirror is out of date until it is given a snapshot. */
lod_status lod_mirror_apply(lod_mirror *mirror, const lod_update *update,
                            const lod_root_news **news, size_t *count, lod_error *error);

/* The root has its asset's fields filled in. LOD_NOT_FOUND for a key that the view does not report,
 * or at the end. A cursor starts at 0, and lasts until the next update. */
lod_status lod_mirror_find(lod_mirror *mirror, lod_key key, lod_root *root,
                           lod_selection *selection, lod_error *error);
lod_status lod_mirror_next(lod_mirror *mirror, size_t *cursor, lod_root *root,
                           lod_selection *selection, lod_error *error);

/* The same for a heuristic that a root names. */
lod_status lod_mirror_find_heuristic(lod_mirror *mirror, lod_text name, lod_heuristic *heuristic,
                                     lod_error *error);

/* Quicker than finding the whole root. NULL for a key that the view does not report. */
const lod_transform *lod_mirror_transform(const lod_mirror *mirror, lod_key key);

size_t lod_mirror_count(const lod_mirror *mirror);

/* The scene's, once it has changed from what lod_opened gave; until then empty. */
lod_text lod_mirror_meta(const lod_mirror *mirror);

LOD_END_API

#endif
