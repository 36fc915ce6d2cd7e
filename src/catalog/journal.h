/* Packs the changes to one stored scene into batches for its log, one at a time.
 *
 * A batch holds every move that is waiting, so each leaves on disk the scene as it was at one
 * revision, and an edit never overtakes a move.
 *
 * To compact a log, a copy of the scene is appended to it, while edits and moves go on and are
 * logged between the slices. To a replay from the old start, the slices change nothing. A replay
 * from the first slice holds, at each point, all of the heuristics and some of the roots, on which
 * any edit is as valid as on the whole; by the last slice it holds everything. Then the start moves
 * up. A scene that was never stored is copied in the same way, and named only at the end.
 *
 * Owned roots are in no record. Once a scene has had some, each batch ends with a mark. */
#ifndef LOD_CATALOG_JOURNAL_H
#define LOD_CATALOG_JOURNAL_H

#include "catalog/log_size.h"
#include "store/batch.h"

typedef struct lod_journal_copy {
    bool is_active;
    lod_copy_cursor cursor;
    uint64_t first;    /* the record that it begins with */
    lod_log_size size; /* of the log from there on */
} lod_journal_copy;

/* What a batch changes, and a failed one must leave as it was. */
typedef struct lod_journal_state {
    uint64_t first, end;
    lod_log_size size;
    lod_journal_copy copy;
    bool is_marked; /* the last record is the mark */
} lod_journal_state;

/* All zero is that of a scene that is not stored. To store it, set `log`. */
typedef struct lod_journal {
    uint64_t log;
    bool has_entry;   /* in the store */
    bool omits_roots; /* the scene has had owned ones */
    lod_journal_state written, packed;
    lod_moved moved;

    store_batch batch;
    bool has_batch;    /* which is not yet settled */
    bool is_repairing; /* it holds a whole copy, in place of moves that were not all noted */
    bool is_failing;   /* the last one failed */
} lod_journal;

/* Leaves it all zero. */
void lod_journal_close(lod_journal *journal);

/* Starts a copy of the scene, unless one is under way. */
void lod_journal_start_copy(lod_journal *journal);
bool lod_journal_is_copying(const lod_journal *journal);
bool lod_journal_has_moves(const lod_journal *journal);

/* True if the log lacks its mark, or has one that it no longer needs. Any batch mends that. */
bool lod_journal_is_mismarked(const lod_journal *journal);

/* Takes account of an edit that has been logged and committed, or with all zero of moves, and
 * starts a copy if the log has grown too long. */
void lod_journal_review(lod_journal *journal, const lod_record_contents *edit, size_t root_count);

/* Makes `batch`, but for its entry's name and revision: about `copy_size` bytes of any copy, the
 * waiting moves, and then, unless `edit` is NULL, that prepared edit, whose `record` it takes over.
 * If memory runs out, the batch's outcome says so. It pauses, and lets the scene be read. */
void lod_journal_pack(lod_journal *journal, const lod_scene *scene, size_t copy_size,
                      const lod_edit *edit, wire_buffer *record);

/* Takes in the batch's outcome, if there is a batch. The moves and the part of a copy in one that
 * failed go in a later one. */
void lod_journal_settle(lod_journal *journal);

#endif
