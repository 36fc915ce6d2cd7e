/* One atomic write: all that passes from the loop to the disk.
 *
 * A log is a run of numbered records. Replayed in order from `first`, on an empty
 * scene, they give the scene. The catalogue says which log a scene's name stands for. */
#ifndef LOD_STORE_BATCH_H
#define LOD_STORE_BATCH_H

#include "wire/pack.h"

#include <sys/queue.h>

/* A scene's line in the catalogue. */
typedef struct store_entry {
    lod_text name;
    uint64_t log;   /* above 0 */
    uint64_t first; /* the records before this one are garbage */
    uint64_t end;   /* one past the last record */
    uint64_t revision;
} store_entry;

enum {
    STORE_MAX_FORGOTTEN = 2,
};

typedef struct store_batch {
    STAILQ_ENTRY(store_batch) link;
    void *owner;

    uint64_t forget[STORE_MAX_FORGOTTEN]; /* logs to strike from the catalogue; 0 for none */
    LOD_ARRAY(wire_buffer) records;       /* the last ones of the entry's log */
    store_entry entry;                    /* without a name, the log stays out of the catalogue */
    bool trims;                           /* the entry's `first` has advanced */
    bool is_new;                          /* the log is not in the catalogue yet */
    uint64_t revision_bound;              /* no revision above this has been given out */

    /* Starts as LOD_OK. A batch that has failed already is handed back unwritten. */
    lod_error outcome;
} store_batch;

typedef STAILQ_HEAD(store_batches, store_batch) store_batches;

#endif
