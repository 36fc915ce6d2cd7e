/* What the files that implement database.h share. */
#ifndef LOD_STORE_SQL_H
#define LOD_STORE_SQL_H

#include "store/database.h"

#include <sqlite3.h>

enum {
    /* Raise this for any change that an older lodd would misread, the scene document's included,
     * and add a fixture for it to tests/data/store. */
    STORE_FORMAT = 2,

    STORE_PAGE_SIZE = 8192,

    /* The write-ahead log never gets smaller than this, even between runs. However full the disk
     * is, there is then room to start, to drop a scene and to give back its space. */
    STORE_LEAST_WAL_SIZE = 2 << 20,
    STORE_USUAL_WAL_SIZE = 8 << 20, /* what it is cut back to after a large write */
};

/* The statements that a running store repeats. */
typedef enum store_statement {
    STORE_BEGIN,
    STORE_COMMIT,
    STORE_ROLLBACK,
    STORE_ADD_RECORD,
    STORE_PUT_ENTRY,
    STORE_FORGET_ENTRY,
    STORE_PUT_STATE,
    STORE_DELETE_GARBAGE,
    STORE_STATEMENT_COUNT,
} store_statement;

/* The records of `log` that come before `end`. */
typedef struct store_garbage {
    uint64_t log, end;
} store_garbage;

struct store_database {
    sqlite3 *sqlite;
    sqlite3_stmt *statements[STORE_STATEMENT_COUNT];
    int lock;
    int file, wal; /* scenes.db and scenes.db-wal, to reserve room in */
    bool has_written;

    uint64_t commits;
    uint64_t revision_bound;

    LOD_ARRAY(store_garbage) garbage; /* found afresh on opening, so it need not be stored */
    size_t records_written;           /* since garbage was last deleted, which must keep up */
    bool shrinking;
    bool has_failed; /* since the last checkpoint */
    int pages_in_wal;
    bool has_old_format; /* until its next commit */
};

/* The functions that return an int return SQLite's code, with SQLITE_OK for success. */

int store_sql_prepare_all(store_database *database);

/* Binds `numbers` to the first parameters. */
int store_sql_bind(sqlite3_stmt *statement, const uint64_t *numbers, int count);

/* Binds likewise, runs a statement that yields no rows, and leaves it ready for the next time. */
int store_sql_run(store_database *database, store_statement which, const uint64_t *numbers,
                  int count);

/* Reads the first `count` columns of the first row. SQLITE_CORRUPT if there is none. */
int store_sql_query(store_database *database, const char *sql, uint64_t *numbers, int count);

/* Commits if `code` is SQLITE_OK, and otherwise, or if that fails, rolls back. */
int store_sql_finish(store_database *database, int code);

/* Copies the write-ahead log into the database, so that the next commit reuses its room. */
int store_sql_checkpoint(store_database *database);

/* The first commit after a checkpoint cuts the write-ahead log back to `size`. */
int store_sql_limit_wal(store_database *database, int size);

/* Each gives LOD_UNAVAILABLE. */
lod_status store_sql_fail_read(store_database *database, int code, lod_error *error);
lod_status store_sql_fail_write(store_database *database, int code, lod_error *error);

/* SQLite checks its own structure, but not the values in it. A checksum covers where a value is,
 * too. */
uint64_t store_record_checksum(uint64_t log, uint64_t number, lod_text record);
uint64_t store_entry_checksum(const store_entry *entry);

/* Checks all but the records, and reads the state of the store. */
lod_status store_database_check(store_database *database, store_summary *summary, lod_error *error);

#endif
