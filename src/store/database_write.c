/* Writing batches, and giving back the space of what they made garbage. */
#include "store/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

enum {
    CHECKPOINT_PAGES = (4 << 20) / STORE_PAGE_SIZE,
    SPARE_PAGES = (1 << 20) / STORE_PAGE_SIZE, /* free ones that are never worth giving back */
    DELETED_RECORDS = 64,
};

static int run_with_bytes(store_database *database, store_statement which, const uint64_t *numbers,
                          int count, lod_text bytes)
{
    sqlite3_stmt *statement = database->statements[which];
    int code =
        which == STORE_PUT_ENTRY
            ? sqlite3_bind_text64(statement, count + 1, bytes.data, bytes.size, SQLITE_STATIC,
                                  SQLITE_UTF8)
            : sqlite3_bind_blob64(statement, count + 1, bytes.data, bytes.size, SQLITE_STATIC);
    return code == SQLITE_OK ? store_sql_run(database, which, numbers, count) : code;
}

/* An older lodd passes over this table, so it needs no new format. The oldest two make way. */
static int put_receipt(store_database *database, const store_receipt *receipt)
{
    long long now = time(NULL);
    char *sql = sqlite3_mprintf(
        "CREATE TABLE IF NOT EXISTS receipts (low INTEGER NOT NULL, high INTEGER NOT NULL,"
        " revision INTEGER NOT NULL, expires INTEGER NOT NULL);"
        "INSERT INTO receipts VALUES (%lld, %lld, %lld, %lld);"
        "DELETE FROM receipts WHERE rowid IN (SELECT rowid FROM receipts ORDER BY rowid LIMIT 2)"
        " AND (expires <= %lld OR rowid <= last_insert_rowid() - %d)",
        (long long)receipt->key[0], (long long)receipt->key[1], (long long)receipt->revision,
        now + STORE_RECEIPT_SECONDS, now, STORE_MOST_RECEIPTS);
    int code = sql == NULL ? SQLITE_NOMEM : sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
    return code;
}

static int put_batch(store_database *database, const store_batch *batch)
{
    const store_entry *entry = &batch->entry;
    int code = SQLITE_OK;
    for (size_t at = 0; at < STORE_MAX_FORGOTTEN && code == SQLITE_OK; at++) {
        if (batch->forget[at] != 0) {
            code = store_sql_run(database, STORE_FORGET_ENTRY, &batch->forget[at], 1);
        }
    }
    for (size_t at = 0; at < batch->records.count && code == SQLITE_OK; at++) {
        lod_text record = wire_buffer_bytes(&batch->records.at[at]);
        uint64_t number = entry->end - batch->records.count + at;
        uint64_t row[] = {entry->log, number, store_record_checksum(entry->log, number, record)};
        code = run_with_bytes(database, STORE_ADD_RECORD, row, LOD_COUNT_OF(row), record);
    }
    if (entry->name.size > 0 && code == SQLITE_OK) {
        uint64_t row[] = {entry->log, entry->first, entry->end, entry->revision,
                          store_entry_checksum(entry)};
        code = run_with_bytes(database, STORE_PUT_ENTRY, row, LOD_COUNT_OF(row), entry->name);
    }
    if (store_receipt_is_set(&batch->receipt) && code == SQLITE_OK) {
        code = put_receipt(database, &batch->receipt);
    }
    database->revision_bound = batch->revision_bound;
    return code;
}

/* Returns 0 or an errno. */
static int extend(int file, off_t wanted)
{
    off_t size = lseek(file, 0, SEEK_END);
    return size < wanted ? posix_fallocate(file, size, wanted - size) : 0;
}

/* Were a commit to take the last of the disk, no checkpoint could empty the write-ahead log again,
 * and not even a drop could be written. So take the room that its checkpoint will need first. */
static int reserve_room(store_database *database)
{
    uint64_t pages = 0;
    int code = store_sql_query(database, "PRAGMA page_count", &pages, 1);
    int failure = code == SQLITE_OK ? extend(database->file, (off_t)pages * STORE_PAGE_SIZE) : 0;
    if (failure == 0) {
        return code;
    }
    return failure == ENOSPC || failure == EDQUOT ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

/* Each format so far only adds to the last, so no record needs rewriting. */
static int raise_format(store_database *database)
{
    char sql[32];
    sqlite3_snprintf(sizeof sql, sql, "PRAGMA user_version = %d", STORE_FORMAT);
    return sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL);
}

/* One transaction, for the batches of a list from `first` up to `end`. */
static int commit(store_database *database, lod_link *first, const lod_link *end)
{
    int code = store_sql_run(database, STORE_BEGIN, NULL, 0);
    if (code == SQLITE_OK && database->has_old_format) {
        code = raise_format(database);
    }
    for (lod_link *link = first; link != end; link = link->next) {
        const store_batch *batch = LOD_OWNER(link, store_batch, link);
        for (const store_batch *each = batch->outcome.status == LOD_OK ? batch : NULL;
             each != NULL && code == SQLITE_OK; each = each->next) {
            code = put_batch(database, each);
        }
    }
    code = store_sql_finish(database, code == SQLITE_OK ? reserve_room(database) : code);
    database->has_old_format &= code != SQLITE_OK;
    return code;
}

static void commit_alone(store_database *database, store_batch *batch)
{
    int code = commit(database, &batch->link, batch->link.next);
    if (code == SQLITE_FULL && store_sql_checkpoint(database) == SQLITE_OK) {
        if (batch->entry.log == 0) {
            batch->receipt = (store_receipt){0}; /* a drop must need no room */
        }
        code = commit(database, &batch->link, batch->link.next);
    }
    if (code != SQLITE_OK) {
        store_sql_fail_write(database, code, &batch->outcome);
    }
}

static void discard(store_database *database, uint64_t log, uint64_t end)
{
    /* Without the memory, it stays until the store is next opened. */
    (void)lod_array_push(&database->garbage, (store_garbage){log, end});
}

static void note_garbage(store_database *database, const store_batch *batch, bool was_written)
{
    if (!was_written) {
        if (batch->is_new) {
            discard(database, batch->entry.log, INT64_MAX);
        }
        return;
    }
    for (size_t at = 0; at < STORE_MAX_FORGOTTEN; at++) {
        if (batch->forget[at] != 0) {
            discard(database, batch->forget[at], INT64_MAX);
        }
    }
    if (batch->trims) {
        discard(database, batch->entry.log, batch->entry.first);
    }
    database->records_written += batch->records.count;
}

void store_database_write(store_database *database, lod_list *batches)
{
    database->has_written = true;
    (void)extend(database->wal, STORE_LEAST_WAL_SIZE); /* or at the next write */

    /* Batches share one sync if they can. If not, one that is too big must not fail the rest. */
    lod_link *ends = &batches->ends;
    bool shared = ends->next != ends->previous && commit(database, ends->next, ends) == SQLITE_OK;
    bool failed = false;
    LOD_EACH (batch, batches, store_batch, link) {
        if (!shared && batch->outcome.status == LOD_OK) {
            commit_alone(database, batch);
        }
        failed = failed || batch->outcome.status != LOD_OK;
        for (const store_batch *each = batch; each != NULL; each = each->next) {
            note_garbage(database, each, batch->outcome.status == LOD_OK);
        }
    }
    /* A commit that failed only in its sync is whole in the write-ahead log, and would come to life
     * after a crash. An empty one overwrites it. */
    if (failed) {
        database->has_failed = true;
        (void)commit(database, NULL, NULL);
    }
}

static bool delete_garbage(store_database *database)
{
    store_garbage garbage = database->garbage.at[database->garbage.count - 1];
    uint64_t most = DELETED_RECORDS + 2 * database->records_written;
    uint64_t range[] = {garbage.log, garbage.end, most};
    int code = store_sql_run(database, STORE_BEGIN, NULL, 0);
    if (code == SQLITE_OK) {
        code = store_sql_run(database, STORE_DELETE_GARBAGE, range, LOD_COUNT_OF(range));
    }
    bool was_last = (uint64_t)sqlite3_changes(database->sqlite) < most;
    if (store_sql_finish(database, code) != SQLITE_OK) {
        return false;
    }
    database->garbage.count -= was_last;
    return true;
}

/* A scene that keeps changing takes up to three times its size, so leave it that much to reuse. */
static bool is_mostly_free(store_database *database)
{
    uint64_t pages[2];
    const char *sql = "SELECT * FROM pragma_page_count, pragma_freelist_count";
    return store_sql_query(database, sql, pages, LOD_COUNT_OF(pages)) == SQLITE_OK &&
           pages[1] > 3 * (pages[0] - pages[1]) + SPARE_PAGES;
}

static bool shrink_wal(store_database *database)
{
    bool worked = store_sql_checkpoint(database) == SQLITE_OK &&
                  store_sql_limit_wal(database, STORE_LEAST_WAL_SIZE) == SQLITE_OK &&
                  commit(database, NULL, NULL) == SQLITE_OK;
    return store_sql_limit_wal(database, STORE_USUAL_WAL_SIZE) == SQLITE_OK && worked;
}

/* A step fits in the smallest write-ahead log. */
static bool shrink(store_database *database)
{
    uint64_t left = 0;
    if (sqlite3_exec(database->sqlite, "PRAGMA incremental_vacuum(64)", NULL, NULL, NULL) !=
            SQLITE_OK ||
        store_sql_query(database, "PRAGMA freelist_count", &left, 1) != SQLITE_OK) {
        return false;
    }
    database->shrinking = left > 0;
    return database->shrinking || shrink_wal(database);
}

bool store_database_tidy(store_database *database)
{
    /* What fails here is tried again if a checkpoint makes room, or else after the next write. */
    bool worked = true;
    if (database->garbage.count > 0) {
        worked = delete_garbage(database);
        database->shrinking =
            database->shrinking || (database->garbage.count == 0 && is_mostly_free(database));
    } else if (database->shrinking) {
        worked = shrink(database);
    }
    database->records_written = 0;
    bool made_room = false;
    if (database->pages_in_wal >= CHECKPOINT_PAGES || database->has_failed || !worked) {
        bool was_in_use = database->pages_in_wal > 0;
        made_room = store_sql_checkpoint(database) == SQLITE_OK && was_in_use;
    }
    return (worked || made_room) && (database->garbage.count > 0 || database->shrinking);
}
