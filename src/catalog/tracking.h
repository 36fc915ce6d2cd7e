/* Tracks which entries of a scene are changed, for whoever copies it in slices while edits go on.
 * The slices, less those entries, and with those entries as they then are, give the scene at one
 * revision.
 *
 * All of this is for tasks. Only stopping needs no lock on the scene. */
#ifndef LOD_CATALOG_TRACKING_H
#define LOD_CATALOG_TRACKING_H

#include "base/list.h"
#include "base/map.h"
#include "quota/account.h"
#include "wire/scene.h"

#include <stdatomic.h>

/* Those of one scene. All zero is none. */
typedef struct lod_trackings {
    atomic_bool may_have_some;
    struct lod_tracking *first;
} lod_trackings;

/* All zero is a stopped one. */
typedef struct lod_tracking {
    lod_error error;    /* once it has missed a change, for want of memory */
    size_t added_count; /* of entries that became changed; the caller may reset it */

    /* Private. */
    lod_trackings *of;
    struct lod_tracking *next;
    lod_account *account;
    size_t room;
    lod_map changed[WIRE_SECTIONS];
} lod_tracking;

/* `account` pays for up to `room` bytes, and must stay open until it is stopped. */
void lod_tracking_start(lod_tracking *tracking, lod_trackings *of, lod_account *account,
                        size_t room);

/* Frees all that it holds. It pauses. */
void lod_tracking_stop(lod_tracking *tracking);

bool lod_tracking_is_of(const lod_tracking *tracking, const lod_trackings *of);

/* A root's key as text: its path, or "#" and its id in `room`. */
typedef struct lod_key_room {
    char text[sizeof "#4294967295"];
} lod_key_room;
lod_text lod_key_text(lod_key key, lod_key_room *room);

static inline lod_key lod_key_of_root(const lod_root *root)
{
    return root->has_id ? lod_key_of_id(root->id) : lod_key_of_path(root->path);
}

/* Gives the changed roots in turn, or false past the last. The key lasts until the next change. */
bool lod_tracking_root_at(const lod_tracking *tracking, size_t at, lod_key *key);

/* Takes one changed entry, or gives false if there is none. Appends its name or key to `key`, and
 * its present value to `value`: nothing if it is gone, or is an owned root. */
bool lod_tracking_take(lod_tracking *tracking, const lod_scene *scene, lod_reader *reader,
                       wire_section *section, wire_buffer *key, wire_buffer *value);

/* For whoever changes the scene: a root was changed, moved or removed; an edit, with whatever else
 * it changed, was committed; the scene is being destroyed. */
void lod_trackings_note_root(lod_trackings *all, lod_key key);
void lod_trackings_note_edit(lod_trackings *all, const lod_edit *edit);
void lod_trackings_close(lod_trackings *all);

#endif
