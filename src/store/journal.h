/* Turns the changes to one scene into batches, one at a time, in short steps.
 *
 * A batch is ready only when no moved root is left waiting, so each leaves on disk the scene as it
 * was at one revision, and an edit never overtakes a move.
 *
 * To compact a log, a copy of the scene is appended to it, while edits and moves go on and are
 * logged between the slices. To a replay from the old start, the slices change nothing. A replay
 * from the first slice holds, at each point, all of the heuristics and some of the roots, on which
 * any edit is as valid as on the whole; by the last slice it holds everything. Then the start moves
 * up. A scene that was never stored is copied in the same way, and named only at the end. */
#ifndef LOD_STORE_JOURNAL_H
#define LOD_STORE_JOURNAL_H

#include "store/batch.h"
#include "store/weight.h"

typedef struct store_copy {
    bool active;
    store_cursor cursor;
    uint64_t first;      /* the record that it begins with */
    store_weight weight; /* of the log from there on */
} store_copy;

/* What a batch changes, and a failed one must leave as it was. */
typedef struct store_progress {
    uint64_t first, end;
    store_weight weight;
    store_copy copy;
} store_progress;

typedef struct store_journal {
    const lod_scene *scene; /* NULL for a log that stays empty */
    lod_reader *reader;
    uint64_t log;
    uint64_t revision; /* of the scene as it is */
    store_progress written, packed;
    store_moved moved;

    wire_buffer edit;        /* waiting to end the next batch, unless empty */
    wire_buffer doomed;      /* the roots that it removes, to be registered just before it */
    store_contents contents; /* of the latest edit */

    store_batch batch;
    size_t copied; /* bytes of the copy in this batch */
    bool repairing;
    bool failing; /* the last batch failed */
} store_journal;

/* `reader` is borrowed, and may be shared with other journals. */
void store_journal_init(store_journal *journal, const lod_scene *scene, uint64_t log,
                        lod_reader *reader);
void store_journal_close(store_journal *journal);

/* Starts a copy of the scene, unless one is under way. */
void store_journal_start_copy(store_journal *journal);

/* Takes account of edits since committed, and starts a copy if the log has grown too long. */
void store_journal_review(store_journal *journal);

/* Has the next batch to be ready end with a prepared edit. False if memory ran out. */
bool store_journal_add_edit(store_journal *journal, const lod_edit *edit);

bool store_journal_has_moves(const store_journal *journal);
bool store_journal_is_copying(const store_journal *journal);

/* True if the next step is a slice of the copy. */
bool store_journal_copies_next(const store_journal *journal);

/* Packs one more record, or gives false when the batch is ready, or has failed for want of memory.
 * Then it takes no more steps until it is settled. */
bool store_journal_step(store_journal *journal);

/* The batch has its outcome. If it failed, its moves and its part of a copy go in a later one. */
void store_journal_settle(store_journal *journal);

#endif
