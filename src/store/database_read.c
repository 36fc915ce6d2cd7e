/* Checking the database and reading it back, at start-up. */
#include "store/directory.h"
#include "store/sql.h"

#include <stdio.h>

typedef lod_status row_reader(void *context, sqlite3_stmt *row, lod_error *error);

typedef struct query {
    const char *sql;
    const uint64_t *numbers;
    int count;
} query;

static lod_status for_each_row(store_database *database, query asked, row_reader *read,
                               void *context, lod_error *error)
{
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(database->sqlite, asked.sql, -1, &statement, NULL);
    if (code == SQLITE_OK) {
        code = store_sql_bind(statement, asked.numbers, asked.count);
    }
    lod_status status = LOD_OK;
    if (code == SQLITE_OK) {
        while (status == LOD_OK && (code = sqlite3_step(statement)) == SQLITE_ROW) {
            status = read(context, statement, error);
        }
    }
    if (status == LOD_OK && code != SQLITE_DONE) {
        status = store_sql_fail_read(database, code, error);
    }
    sqlite3_finalize(statement);
    return status;
}

static uint64_t number_in(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

static lod_text bytes_in(sqlite3_stmt *row, int column)
{
    const char *data = sqlite3_column_blob(row, column);
    return (lod_text){data, data == NULL ? 0 : (size_t)sqlite3_column_bytes(row, column)};
}

static lod_status read_integrity(void *context, sqlite3_stmt *row, lod_error *error)
{
    (void)context;
    lod_text result = bytes_in(row, 0);
    return lod_text_equal(result, lod_text_of("ok"))
               ? LOD_OK
               : store_fail_damaged(error, "it fails SQLite's integrity check");
}

static lod_status read_state(store_database *database, store_summary *summary, lod_error *error)
{
    static const char sql[] =
        "SELECT commits, revision_bound, scenes = (SELECT count(*) FROM scenes),"
        " (SELECT max(log) FROM (SELECT log FROM scenes UNION ALL SELECT log FROM records))"
        " FROM state";
    uint64_t state[4];
    int code = store_sql_query(database, sql, state, LOD_COUNT_OF(state));
    if (code != SQLITE_OK) {
        return store_sql_fail_read(database, code, error);
    }
    database->commits = state[0];
    database->revision_bound = state[1];
    *summary = (store_summary){.revision_bound = state[1], .last_log = state[3]};

    if (!state[2]) {
        return store_fail_damaged(error, "a scene is missing");
    }
    /* Far past any date or count, yet with room to go on below 2^53. */
    const uint64_t unlikely = (uint64_t)7 << 50;
    if (database->commits > unlikely || summary->revision_bound > unlikely ||
        summary->last_log > unlikely) {
        return store_fail_damaged(error, "a counter is out of range");
    }
    if (database->commits < store_directory_commits(database->lock)) {
        return store_fail_damaged(error, "its latest writes are missing; to go on without them, "
                                         "delete the file \"lock\"");
    }
    return LOD_OK;
}

static lod_status read_garbage(void *context, sqlite3_stmt *row, lod_error *error)
{
    store_database *database = context;
    store_garbage garbage = {.log = number_in(row, 0), .end = number_in(row, 1)};
    return lod_array_push(&database->garbage, garbage) ? LOD_OK : lod_fail_memory(error);
}

lod_status store_database_check(store_database *database, store_summary *summary, lod_error *error)
{
    static const query integrity = {"PRAGMA integrity_check(1)"};
    static const query garbage = {
        "SELECT log, max(number) + 1 FROM records LEFT JOIN scenes USING (log)"
        " WHERE first IS NULL OR number < first GROUP BY log"};
    if (for_each_row(database, integrity, read_integrity, NULL, error) != LOD_OK ||
        read_state(database, summary, error) != LOD_OK) {
        return error->status;
    }
    return for_each_row(database, garbage, read_garbage, database, error);
}

typedef struct entry_reading {
    store_entry_visitor *visit;
    void *context;
} entry_reading;

static lod_status read_entry(void *context, sqlite3_stmt *row, lod_error *error)
{
    const entry_reading *reading = context;
    store_entry entry = {
        .log = number_in(row, 0),
        .first = number_in(row, 1),
        .end = number_in(row, 2),
        .revision = number_in(row, 3),
        .name = bytes_in(row, 5),
    };
    if (entry.name.size == 0 || store_entry_checksum(&entry) != number_in(row, 4)) {
        return store_fail_damaged(error, "a scene's entry has the wrong checksum");
    }
    return reading->visit(reading->context, &entry, error);
}

lod_status store_database_read_entries(store_database *database, store_entry_visitor *visit,
                                       void *context, lod_error *error)
{
    static const query entries = {
        "SELECT log, first, end, revision, checksum, name FROM scenes ORDER BY log"};
    entry_reading reading = {visit, context};
    return for_each_row(database, entries, read_entry, &reading, error);
}

typedef struct log_reading {
    const store_entry *entry;
    uint64_t next;
    store_record_visitor *visit;
    void *context;
} log_reading;

static lod_status fail_record(const store_entry *entry, lod_error *error)
{
    char how[LOD_QUOTE_SIZE + 64];
    (void)snprintf(how, sizeof how, "a record of the scene \"%s\" is missing or altered",
                   lod_quote(entry->name).text);
    return store_fail_damaged(error, how);
}

static lod_status read_record(void *context, sqlite3_stmt *row, lod_error *error)
{
    log_reading *reading = context;
    lod_text record = bytes_in(row, 1);
    if (store_record_checksum(reading->entry->log, reading->next++, record) != number_in(row, 0)) {
        return fail_record(reading->entry, error);
    }
    return reading->visit(reading->context, record, error);
}

lod_status store_database_read_log(store_database *database, const store_entry *entry,
                                   store_record_visitor *visit, void *context, lod_error *error)
{
    const uint64_t start[] = {entry->log, entry->first};
    const query records = {
        "SELECT checksum, body FROM records WHERE log = ? AND number >= ? ORDER BY number", start,
        LOD_COUNT_OF(start)};
    log_reading reading = {entry, entry->first, visit, context};
    if (for_each_row(database, records, read_record, &reading, error) != LOD_OK) {
        return error->status;
    }
    return reading.next == entry->end ? LOD_OK : fail_record(entry, error);
}

typedef struct receipt_reading {
    store_receipt_visitor *visit;
    void *context;
} receipt_reading;

static lod_status read_receipt(void *context, sqlite3_stmt *row, lod_error *error)
{
    (void)error;
    const receipt_reading *reading = context;
    store_receipt receipt = {{number_in(row, 0), number_in(row, 1)}, number_in(row, 2)};
    reading->visit(reading->context, &receipt);
    return LOD_OK;
}

lod_status store_database_read_receipts(store_database *database, store_receipt_visitor *visit,
                                        void *context, lod_error *error)
{
    static const query receipts = {"SELECT low, high, revision FROM receipts WHERE expires > 0 + "
                                   "strftime('%s') ORDER BY rowid"};
    uint64_t tables = 0;
    int code = store_sql_query(
        database, "SELECT count(*) FROM sqlite_schema WHERE name = 'receipts'", &tables, 1);
    if (code != SQLITE_OK) {
        return store_sql_fail_read(database, code, error);
    }
    receipt_reading reading = {visit, context};
    return tables == 0 ? LOD_OK : for_each_row(database, receipts, read_receipt, &reading, error);
}
