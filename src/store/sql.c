#include "store/sql.h"

#include "store/directory.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

#include <xxhash.h>

int store_sql_prepare_all(store_database *database)
{
    static const char *const texts[STORE_STATEMENT_COUNT] = {
        [STORE_BEGIN] = "BEGIN",
        [STORE_COMMIT] = "COMMIT",
        [STORE_ROLLBACK] = "ROLLBACK",
        [STORE_ADD_RECORD] =
            "INSERT INTO records (log, number, checksum, body) VALUES (?, ?, ?, ?)",
        [STORE_PUT_ENTRY] = "REPLACE INTO scenes (log, first, end, revision, checksum, name)"
                            " VALUES (?, ?, ?, ?, ?, ?)",
        [STORE_FORGET_ENTRY] = "DELETE FROM scenes WHERE log = ?",
        [STORE_PUT_STATE] = "UPDATE state SET commits = ?, revision_bound = ?,"
                            " scenes = (SELECT count(*) FROM scenes)",
        [STORE_DELETE_GARBAGE] =
            "DELETE FROM records WHERE rowid IN"
            " (SELECT rowid FROM records WHERE log = ? AND number < ? LIMIT ?)",
    };
    int code = SQLITE_OK;
    for (size_t at = 0; at < STORE_STATEMENT_COUNT && code == SQLITE_OK; at++) {
        code = sqlite3_prepare_v3(database->sqlite, texts[at], -1, SQLITE_PREPARE_PERSISTENT,
                                  &database->statements[at], NULL);
    }
    return code;
}

int store_sql_bind(sqlite3_stmt *statement, const uint64_t *numbers, int count)
{
    int code = SQLITE_OK;
    for (int at = 0; at < count && code == SQLITE_OK; at++) {
        code = sqlite3_bind_int64(statement, at + 1, (sqlite3_int64)numbers[at]);
    }
    return code;
}

int store_sql_run(store_database *database, store_statement which, const uint64_t *numbers,
                  int count)
{
    sqlite3_stmt *statement = database->statements[which];
    int code = store_sql_bind(statement, numbers, count);
    if (code == SQLITE_OK) {
        code = sqlite3_step(statement);
    }
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return code == SQLITE_DONE ? SQLITE_OK : code;
}

int store_sql_query(store_database *database, const char *sql, uint64_t *numbers, int count)
{
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(database->sqlite, sql, -1, &statement, NULL);
    if (code == SQLITE_OK) {
        code = sqlite3_step(statement);
    }
    for (int at = 0; at < count && code == SQLITE_ROW; at++) {
        numbers[at] = (uint64_t)sqlite3_column_int64(statement, at);
    }
    sqlite3_finalize(statement);
    if (code == SQLITE_DONE) {
        return SQLITE_CORRUPT;
    }
    return code == SQLITE_ROW ? SQLITE_OK : code;
}

int store_sql_finish(store_database *database, int code)
{
    const uint64_t state[] = {database->commits + 1, database->revision_bound};
    if (code == SQLITE_OK) {
        code = store_sql_run(database, STORE_PUT_STATE, state, LOD_COUNT_OF(state));
    }
    if (code == SQLITE_OK) {
        code = store_sql_run(database, STORE_COMMIT, NULL, 0);
    }
    if (code == SQLITE_OK) {
        store_directory_note_commits(database->lock, ++database->commits);
    } else if (!sqlite3_get_autocommit(database->sqlite)) {
        /* Should this fail as well, so will the next BEGIN, which then comes here again. */
        (void)store_sql_run(database, STORE_ROLLBACK, NULL, 0);
    }
    return code;
}

int store_sql_checkpoint(store_database *database)
{
    int code = sqlite3_wal_checkpoint(database->sqlite, NULL);
    if (code == SQLITE_OK) {
        database->pages_in_wal = 0;
        database->has_failed = false;
    }
    return code;
}

int store_sql_limit_wal(store_database *database, int size)
{
    char sql[64];
    (void)snprintf(sql, sizeof sql, "PRAGMA journal_size_limit = %d", size);
    return sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL);
}

lod_status store_fail_damaged(lod_error *error, const char *how)
{
    return lod_fail(error, LOD_UNAVAILABLE,
                    "the store is damaged (%s), and was left as it is. Restore the directory from "
                    "a backup, or move it away to start with no scenes",
                    how);
}

static const char *describe(store_database *database, int code)
{
    int failure = sqlite3_system_errno(database->sqlite);
    bool from_system = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    if (code == SQLITE_FULL) {
        return "the disk is full";
    }
    return from_system && failure != 0 ? strerror(failure) : sqlite3_errstr(code);
}

lod_status store_sql_fail_read(store_database *database, int code, lod_error *error)
{
    switch (code) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return store_fail_damaged(error, sqlite3_errstr(code));
    case SQLITE_ERROR:
        return store_fail_damaged(error, "its tables are not as they should be");
    default:
        return lod_fail(error, LOD_UNAVAILABLE, "cannot read the store: %s",
                        describe(database, code));
    }
}

lod_status store_sql_fail_write(store_database *database, int code, lod_error *error)
{
    return lod_fail(error, LOD_UNAVAILABLE, "cannot write to the store: %s",
                    describe(database, code));
}

static uint64_t mix(uint64_t checksum, uint64_t number)
{
    uint64_t bytes = htole64(number);
    return XXH3_64bits_withSeed(&bytes, sizeof bytes, checksum);
}

uint64_t store_record_checksum(uint64_t log, uint64_t number, lod_text record)
{
    return mix(mix(XXH3_64bits(record.data, record.size), log), number);
}

uint64_t store_entry_checksum(const store_entry *entry)
{
    uint64_t checksum = store_record_checksum(entry->log, entry->first, entry->name);
    return mix(mix(checksum, entry->end), entry->revision);
}
