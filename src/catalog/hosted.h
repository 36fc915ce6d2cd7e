/* An engine scene as the daemon holds it, with the lock that its tasks take and the account that
 * pays for it. It has no name: a replace passes it from one to another, and a dropped one lives on
 * until the last view or task lets go of it. The functions are for the loop's thread. */
#ifndef LOD_CATALOG_HOSTED_H
#define LOD_CATALOG_HOSTED_H

#include "base/blob.h"
#include "catalog/journal.h"
#include "catalog/tracking.h"
#include "quota/quota.h"
#include "sched/sched.h"
#include "store/shared.h"

/* A scene's `meta` as clients get it, and a hash to tell it from another. */
typedef struct lod_meta {
    lod_blob *packed;
    uint64_t hash;
} lod_meta;

typedef LOD_ARRAY(uint64_t) lod_owner_numbers; /* ascending */

typedef struct lod_hosted_scene {
    lod_lock lock;

    /* For tasks that hold the lock. */
    lod_scene *scene;
    uint64_t revision;
    lod_journal journal;
    lod_trackings trackings;

    uint32_t serial; /* tells it from others that have had its name */

    /* For the loop: as of the last operation to have finished. */
    size_t root_count;
    lod_meta meta;
    lod_blob *domains; /* from wire_put_domains() */
    uint64_t log_size;
    store_head head;          /* of a shared one: the rows that it has, or is being given */
    lod_owner_numbers owners; /* of its roots, and perhaps some more */
    bool is_loading;

    lod_account *memory;
    lod_account *counted_in; /* the account of scenes that it counts in, until it is retired */
    bool has_tenant;
    uint64_t *freeing_time; /* unless NULL, the nanoseconds that it takes to free are added here */

    /* Private. */
    lod_sched *sched;
    size_t references;
    lod_task freeing;
    lod_callback *on_freed;
} lod_hosted_scene;

/* An empty one, with one reference. `tenant` pays, or with NULL the daemon, which is never refused.
 */
lod_status lod_hosted_create(lod_sched *sched, const lod_quota *quota, const lod_tenant *tenant,
                             const lod_scene_config *config, lod_hosted_scene **hosted,
                             lod_error *error);

/* Has `tenant` pay for it from now on, if so far the daemon has. */
void lod_hosted_adopt(lod_hosted_scene *hosted, const lod_tenant *tenant);

/* Releases the creator's reference, and stops counting it against the limit on scenes. Unless it is
 * NULL, `on_freed` is posted once its memory is free. */
void lod_hosted_retire(lod_hosted_scene *hosted, lod_callback *on_freed);

lod_hosted_scene *lod_hosted_retain(lod_hosted_scene *hosted);
void lod_hosted_release(lod_hosted_scene *hosted); /* NULL is allowed */

/* Copies packed bytes, of which none stand for `{}`. `packed` is NULL if memory ran out. */
lod_meta lod_meta_create(lod_text bytes);

/* For `domains`. NULL if memory ran out. */
lod_blob *lod_domains_create(const lod_scene *scene);

/* Has the engine's long calls pause the task that makes them. */
extern const lod_pause lod_pause_task;

#endif
