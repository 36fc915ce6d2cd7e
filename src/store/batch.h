/* What the store holds, and one atomic write to it.
 *
 * A log is a run of numbered records. Replayed in order from `first`, on an empty scene, they give
 * the scene. Each scene's entry says which log its name stands for. */
#ifndef LOD_STORE_BATCH_H
#define LOD_STORE_BATCH_H

#include "base/list.h"
#include "store/receipt.h"
#include "wire/pack.h"

typedef struct store_entry {
    lod_text name;
    uint64_t log;   /* above 0 */
    uint64_t first; /* the records before this one are garbage */
    uint64_t end;   /* one past the last record */
    uint64_t revision;
} store_entry;

/* What is visited is borrowed. An error ends the visit. */
typedef lod_status store_entry_visitor(void *context, const store_entry *entry, lod_error *error);
typedef lod_status store_record_visitor(void *context, lod_text record, lod_error *error);

enum {
    STORE_MAX_FORGOTTEN = 2,
};

typedef struct store_batch {
    uint64_t forget[STORE_MAX_FORGOTTEN]; /* logs whose entries are to go; 0 for none */
    LOD_ARRAY(wire_buffer) records;       /* the last ones of the entry's log */
    store_entry entry;                    /* without a name, the log gets no entry yet */
    bool trims;                           /* the entry's `first` has advanced */
    bool is_new;                          /* the log has had no entry so far */
    store_receipt receipt;

    /* Unless NULL, a batch of another log that is written with this one, or fails with it. */
    struct store_batch *next;

    /* Starts as LOD_OK. A batch that has failed already is handed back unwritten. */
    lod_error outcome;

    /* Called from the loop, once the outcome is known. */
    void (*written)(void *context);
    void *context;

    /* Private. */
    uint64_t revision_bound; /* no revision above this has been given out */
    lod_link link;
} store_batch;

#endif
