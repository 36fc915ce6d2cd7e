/* Scenes on disk, as one log of edits for each scene's name.
 *
 *     lod_scene_prepare(scene, edit, &plan, error);
 *     lod_store_edit(store, name, scene, edit, revision, reply, error);
 *     ... and in the reply: lod_plan_commit(plan, listener), or on failure lod_plan_discard(plan)
 *
 * Every call is made on the loop's thread, and only opening and closing wait for the disk. The
 * store reads a stored scene between calls, a slice at a time, so it must live until it is dropped
 * or replaced or the store is closed, and must change in no way but these. */
#ifndef LOD_STORE_STORE_H
#define LOD_STORE_STORE_H

#include <lod/scene.h>

#include <uv.h>

typedef struct lod_store lod_store;

typedef struct lod_store_config {
    const char *directory;  /* made if need be. NULL stores nothing, and only gives out revisions */
    lod_scene_config scene; /* for recovered scenes, which may be past its limits */
    void *context;

    /* Takes over a stored scene, during lod_store_open(). `name` is borrowed. If this fails, the
     * scene remains the store's, and opening fails with the same error. */
    lod_status (*recovered)(void *context, lod_text name, lod_scene *scene, uint64_t revision,
                            lod_error *error);

    /* Something for the operator's log, such as that writes fail or work again. May be NULL. */
    void (*notice)(void *context, const char *message);
} lod_store_config;

/* Locks the directory and recovers its scenes. LOD_CONFLICT if another process has it, and
 * LOD_UNAVAILABLE if it is damaged, newer than this program or unreadable; nothing is overwritten.
 * After a failure too, let the loop run before closing it. */
lod_status lod_store_open(uv_loop_t *loop, const lod_store_config *config, lod_store **store,
                          lod_error *error);

/* Writes what is waiting and gives every reply that is due; changes asked for from within those are
 * refused. Fails if some moves could not be written. Either way the store lets go of its scenes,
 * and is freed when the loop next runs. Not to be called from a reply. NULL is allowed. */
lod_status lod_store_close(lod_store *store, lod_error *error);

/* False without a directory. Edits, replacements and drops are then not to be logged. */
bool lod_store_is_durable(const lod_store *store);

/* A number below 2^53, above all that were given out before, in this run or an earlier one. For
 * scenes of every `keep`. */
uint64_t lod_store_next_revision(lod_store *store);

/* Called once, from the loop and never from within the call that it was given to. `failure` is NULL
 * if the change is safe on disk; otherwise it is LOD_UNAVAILABLE, and nothing has changed. */
typedef struct lod_store_reply {
    void (*call)(void *context, const lod_error *failure);
    void *context;
} lod_store_reply;

/* The next three either fail at once and never reply, or return LOD_OK and reply later. Until then,
 * the names and scenes given to them take no other change, moves included. Names and `edit` are
 * borrowed for the call alone. */

/* Logs an edit that is prepared on `scene`, even one whose plan is empty: an unwritten move may be
 * what made it so. The first edit of a name, on an empty scene, creates it. */
lod_status lod_store_edit(lod_store *store, lod_text name, const lod_scene *scene,
                          const lod_edit *edit, uint64_t revision, lod_store_reply reply,
                          lod_error *error);

/* In one step, forgets what is stored as `name` and as `from`, if anything, and stores `scene` as
 * `name`. `scene` is the one that was called `from`, or NULL if the result is not kept on disk. */
lod_status lod_store_replace(lod_store *store, lod_text name, lod_text from, const lod_scene *scene,
                             uint64_t revision, lod_store_reply reply, lod_error *error);

lod_status lod_store_drop(lod_store *store, lod_text name, lod_store_reply reply, lod_error *error);

/* lod_scene_move(), for any scene. If `name` is stored, the outcome reaches disk within a second,
 * and no later than the scene's next edit. A move that finds none of its roots leaves the revision.
 */
lod_status lod_store_move(lod_store *store, lod_text name, lod_scene *scene, const lod_move *move,
                          uint64_t revision, const lod_listener *listener, lod_error *error);

typedef struct lod_store_stats {
    uint64_t bytes;    /* of the records that a restart would read */
    uint64_t writes;   /* that reached the disk */
    uint64_t failures; /* writes that did not */
    uint64_t compactions;
    bool failing; /* the latest write failed */
} lod_store_stats;

lod_store_stats lod_store_get_stats(const lod_store *store);

#endif
