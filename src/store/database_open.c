/* Creating, opening and closing the database. */
#include "store/directory.h"
#include "store/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x6C6F6464, /* "lodd" */
};

static const char schema[] =
    "PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY;"
    "PRAGMA synchronous = FULL;"
    "BEGIN;"
    "PRAGMA application_id = %d; PRAGMA user_version = %d;"
    "CREATE TABLE state (commits INTEGER NOT NULL, revision_bound INTEGER NOT NULL,"
    " scenes INTEGER NOT NULL);"
    "CREATE TABLE scenes (log INTEGER PRIMARY KEY, first INTEGER NOT NULL, end INTEGER NOT NULL,"
    " revision INTEGER NOT NULL, checksum INTEGER NOT NULL, name TEXT NOT NULL);"
    "CREATE TABLE records (log INTEGER NOT NULL, number INTEGER NOT NULL,"
    " checksum INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (log, number));"
    "INSERT INTO state VALUES (0, 0, 0);"
    "COMMIT;"
    "PRAGMA journal_mode = WAL";

/* An exclusive lock spares SQLite its shared-memory file. Debian's default of zeroing deleted rows
 * would double the writes. */
static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL;"
                               "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;"
                               "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON";

typedef struct path {
    char text[PATH_MAX + 32];
} path;

static path path_in(const char *directory, const char *suffix)
{
    /* SQLite would take a relative path that begins with "file:" for a URI. */
    path made;
    (void)snprintf(made.text, sizeof made.text, "%s%s/scenes.db%s", directory[0] == '/' ? "" : "./",
                   directory, suffix);
    return made;
}

static bool is_missing(const char *file)
{
    struct stat facts;
    return lstat(file, &facts) != 0 && errno == ENOENT;
}

static int connect_to(store_database *database, const char *file)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    return sqlite3_open_v2(file, &database->sqlite, flags, NULL);
}

static lod_status write_schema(store_database *database, const char *file, lod_error *error)
{
    char *sql = sqlite3_mprintf(schema, STORE_PAGE_SIZE, APPLICATION_ID, STORE_FORMAT);
    int code = sql == NULL ? SQLITE_NOMEM : connect_to(database, file);
    if (code == SQLITE_OK) {
        code = sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL);
    }
    lod_status status = code == SQLITE_OK ? LOD_OK : store_sql_fail_write(database, code, error);
    sqlite3_free(sql);
    sqlite3_close(database->sqlite);
    database->sqlite = NULL;
    return status;
}

/* It gets its name only when whole, so a scenes.db that is not whole was damaged afterwards. */
static lod_status create(store_database *database, const char *directory, lod_error *error)
{
    path draft = path_in(directory, ".new");
    int file = open(draft.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        close(file);
        if (write_schema(database, draft.text, error) != LOD_OK) {
            return error->status;
        }
    }
    if (file < 0 || rename(draft.text, path_in(directory, "").text) != 0 ||
        !store_directory_sync(directory)) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot create the store: %s", strerror(errno));
    }
    return LOD_OK;
}

static lod_status find_or_create(store_database *database, const char *directory, bool has_wal,
                                 lod_error *error)
{
    path file = path_in(directory, "");
    if (is_missing(file.text)) {
        bool was_there = has_wal || store_directory_commits(database->lock) > 0;
        return was_there ? store_fail_damaged(error, "scenes.db is missing")
                         : create(database, directory, error);
    }
    /* SQLite would take this for a new database, and delete its write-ahead log. */
    struct stat facts;
    if (stat(file.text, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size < STORE_PAGE_SIZE) {
        return store_fail_damaged(error, "scenes.db is cut short");
    }
    return LOD_OK;
}

static lod_status check_format(store_database *database, lod_error *error)
{
    uint64_t application = 0;
    uint64_t version = 0;
    int code = store_sql_query(database, "PRAGMA application_id", &application, 1);
    if (code == SQLITE_OK) {
        code = store_sql_query(database, "PRAGMA user_version", &version, 1);
    }
    if (code != SQLITE_OK) {
        return store_sql_fail_read(database, code, error);
    }
    if (application != APPLICATION_ID || version == 0) {
        return store_fail_damaged(error, "scenes.db is not lodd's");
    }
    if (version > STORE_FORMAT) {
        return lod_fail(error, LOD_UNAVAILABLE,
                        "the store has format %" PRIu64 ", from a newer lodd, and was left as it "
                        "is. This lodd reads up to format %d",
                        version, STORE_FORMAT);
    }
    database->has_old_format = version < STORE_FORMAT;
    return LOD_OK;
}

/* Stands in for SQLite's own checkpoints, which would come before a commit is answered. */
static int on_commit(void *context, sqlite3 *sqlite, const char *name, int pages)
{
    (void)sqlite, (void)name;
    ((store_database *)context)->pages_in_wal = pages;
    return SQLITE_OK;
}

static lod_status open_locked(store_database *database, const char *directory,
                              store_summary *summary, lod_error *error)
{
    bool has_wal = !is_missing(path_in(directory, "-wal").text);
    if (find_or_create(database, directory, has_wal, error) != LOD_OK) {
        return error->status;
    }
    int code = connect_to(database, path_in(directory, "").text);
    if (code == SQLITE_OK) {
        /* Closing would fold the log into a database that we may yet refuse. */
        sqlite3_db_config(database->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_wal, NULL);
        sqlite3_wal_hook(database->sqlite, on_commit, database);
        code = sqlite3_exec(database->sqlite, settings, NULL, NULL, NULL);
    }
    if (code == SQLITE_OK) {
        code = store_sql_limit_wal(database, STORE_USUAL_WAL_SIZE);
    }
    if (code != SQLITE_OK) {
        return store_sql_fail_read(database, code, error);
    }
    if (check_format(database, error) != LOD_OK ||
        store_database_check(database, summary, error) != LOD_OK) {
        return error->status;
    }
    database->file = open(path_in(directory, "").text, O_RDWR | O_CLOEXEC);
    database->wal = open(path_in(directory, "-wal").text, O_RDWR | O_CLOEXEC);
    if (database->file < 0 || database->wal < 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot write to the store: %s", strerror(errno));
    }
    code = store_sql_prepare_all(database);
    return code == SQLITE_OK ? LOD_OK : store_sql_fail_read(database, code, error);
}

lod_status store_database_open(const char *directory, store_database **database,
                               store_summary *summary, lod_error *error)
{
    store_database *opened = calloc(1, sizeof *opened);
    if (opened == NULL) {
        return lod_fail_memory(error);
    }
    opened->lock = opened->file = opened->wal = -1;
    if (store_directory_lock(directory, &opened->lock, error) != LOD_OK ||
        open_locked(opened, directory, summary, error) != LOD_OK) {
        store_database_close(opened);
        return error->status;
    }
    *database = opened;
    return LOD_OK;
}

/* SQLite ignores a write-ahead log without a valid header. That must be on disk before the log is
 * cut, or its older half could be replayed. */
static bool empty_wal(int wal)
{
    static const char no_header[32];
    return pwrite(wal, no_header, sizeof no_header, 0) == sizeof no_header &&
           (lseek(wal, 0, SEEK_END) <= STORE_LEAST_WAL_SIZE ||
            (fdatasync(wal) == 0 && ftruncate(wal, STORE_LEAST_WAL_SIZE) == 0));
}

/* SQLite would delete the write-ahead log, and another program could then take its room. */
static void close_sqlite(store_database *database)
{
    bool is_spent = false;
    if (database->has_written) {
        sqlite3_db_config(database->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        is_spent = store_sql_checkpoint(database) == SQLITE_OK;
    }
    sqlite3_close(database->sqlite);
    if (is_spent) {
        (void)empty_wal(database->wal); /* or the next start reads it again, to no effect */
    }
}

void store_database_close(store_database *database)
{
    if (database == NULL) {
        return;
    }
    for (size_t at = 0; at < STORE_STATEMENT_COUNT; at++) {
        sqlite3_finalize(database->statements[at]);
    }
    close_sqlite(database);
    if (database->wal >= 0) {
        close(database->wal);
    }
    if (database->file >= 0) {
        close(database->file); /* only now, since this ends SQLite's lock on the file too */
    }
    if (database->lock >= 0) {
        close(database->lock);
    }
    lod_array_free(&database->garbage);
    free(database);
}
