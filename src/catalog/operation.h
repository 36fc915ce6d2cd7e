/* An operation is one change to a scene, whoever asks for it: a client, a file or the log. */
#ifndef LOD_CATALOG_OPERATION_H
#define LOD_CATALOG_OPERATION_H

#include "catalog/cluster.h"
#include "catalog/difference.h"
#include "catalog/hosted.h"
#include "catalog/stored_part.h"
#include "wire/request.h"

typedef enum lod_operation_kind {
    LOD_EDIT,    /* creates the scene if need be */
    LOD_REWRITE, /* the same, but `edit` is a document, and all that the scene is to hold */
    LOD_MOVE,
    LOD_REPLACE_SCENE,
    LOD_DROP,

    /* The catalog's own. */
    LOD_SAVE, /* logs waiting moves, and part of a copy */
    LOD_TIDY, /* takes in new limits, and frees what is no longer needed */
} lod_operation_kind;

typedef enum lod_origin {
    LOD_FROM_CLIENT,
    LOD_FROM_FILE, /* the scene is never stored, and clients cannot change it */
    LOD_FROM_LOG,  /* it is stored already, and has its revision */
    LOD_FROM_CATALOG,
} lod_origin;

typedef struct lod_operation lod_operation;
typedef struct lod_catalog_entry lod_catalog_entry;
typedef struct lod_owner lod_owner;
typedef struct lod_group lod_group;

/* An operation's place in one name's queue. */
typedef struct lod_operation_place {
    lod_operation *operation;
    lod_catalog_entry *entry;
    lod_link link;
} lod_operation_place;

/* What an operation holds on its way. See apply.h. */
typedef struct lod_operation_work {
    lod_hosted_scene *scene; /* for a replace, the new one */
    lod_scene_config config;
    uint64_t revision;
    bool is_logged;      /* a batch is to be packed */
    bool awaits_save;    /* before it can pack that */
    size_t copy_size;    /* in that batch */
    bool saves_moves;    /* for LOD_SAVE: even if there is no copy to go on with */
    bool closes_journal; /* since the scene is no longer stored, or failed to be */
    bool has_changed;    /* the scene, or for a prepared edit, that it will */
    bool needs_tidying;
    atomic_size_t *listener_count; /* who would hear of its keys */

    lod_difference difference;
    lod_stored_part stored;
    struct lod_sweep *sweep; /* owner.h's */
    wire_buffer record;
    lod_record_contents contents;
    lod_plan *plan;
    lod_meta meta; /* `packed` is NULL unless it changes */
    lod_blob *domains;
    lod_blob *report; /* NULL if nobody listened, or there is none */

    /* See share.h. */
    bool is_shared;
    bool starts_again;                 /* it has lost a race */
    bool is_missed;                    /* the log has it, but the scene could not take it */
    LOD_ARRAY(const lod_move *) moves; /* its own, and those that go along in its row */
    lod_operation *first;              /* of the `count` replacements that it is among */
    size_t count;
} lod_operation_work;

/* What an operation on a shared scene keeps from one attempt to the next, and until its answer. */
typedef struct lod_operation_sharing {
    bool has_turn;     /* or a place in the queue for one */
    bool has_yielded;  /* to the replica, since its last attempt */
    bool is_written;   /* before it started */
    bool is_indirect;  /* it comes to this daemon through the replica */
    uint64_t revision; /* with either of those two */
    store_request request;
    lod_barrier barrier;
    struct lod_catalog *catalog;
    void (*done)(lod_operation *operation); /* the caller's */
} lod_operation_sharing;

/* Set what the kind needs, and zero the rest. All that it points to must last until `done`. */
struct lod_operation {
    lod_operation_kind kind;
    lod_origin origin;
    lod_text name;
    lod_text from; /* LOD_REPLACE_SCENE */
    const lod_edit *edit;
    const lod_move *move;
    wire_keep keep;
    store_receipt
        receipt;      /* if that is remembered, its revision is the outcome, and nothing is done */
    lod_owner *owner; /* for WIRE_KEEP_CONNECTION, and an edit that has its number */
    const lod_tenant *tenant; /* who pays; NULL for the daemon */
    lod_priority priority;    /* for the daemon's memory; a tenant's follows from what is asked */
    const lod_scene_config *config; /* NULL for the catalog's */

    /* If set, an edit stops once it is sure to apply, and calls this. See lod_catalog_decide(). */
    void (*prepared)(lod_operation *operation);
    void (*done)(lod_operation *operation);

    /* The outcome. On an error nothing has changed, unless a shared store went away meanwhile. */
    lod_error error;   /* whose status is LOD_OK if there is none */
    uint64_t revision; /* the scene's; from the log, it is given */
    size_t root_count;
    wire_buffer missing; /* a move's keys that name no root, packed; the caller frees it */
    size_t missing_count;
    uint64_t spent; /* nanoseconds in tasks, with the freeing of a scene that it displaced */

    /* Private. */
    lod_operation_place places[2]; /* for `name`, and `from` */
    lod_group *group;
    bool has_started;
    bool names_keep; /* itself, and does not only inherit it */
    bool is_discarded;
    lod_operation_work work;
    lod_operation_sharing sharing;
    store_batch forgetting; /* the batch of one that only ends logs */
    lod_task task;
    lod_callback ending;
};

#endif
