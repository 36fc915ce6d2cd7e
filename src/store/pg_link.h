/* One connection to PostgreSQL. Its calls block, but give up after the settings' timeout of
 * silence. After any failure `error` says why, and the link is good only for closing. */
#ifndef LOD_STORE_PG_LINK_H
#define LOD_STORE_PG_LINK_H

#include "store/shared.h"

#include <libpq-fe.h>

enum {
    /* Raise this, here and in schema.sql, for any change to that file or to what rows hold. */
    PG_FORMAT = 1,

    PG_MOST_ARGUMENTS = 8,
};

typedef enum pg_statement {
    PG_JOIN,
    PG_LEAVE,
    PG_LIST,
    PG_EVICT,
    PG_APPEND,
    PG_UPLOAD,
    PG_REPLACE,
    PG_REBASE,
    PG_READ,
    PG_BEAT,
    PG_TIDY,
    PG_STATEMENT_COUNT,
} pg_statement;

/* Set `settings`, and zero the rest. */
typedef struct pg_link {
    const store_settings *settings;
    PGconn *connection; /* NULL while it is closed */
    lod_error error;
} pg_link;

/* Makes lodd's tables if need be, and checks their format. Commits wait for the disk if `syncs`. */
bool pg_open(pg_link *link, bool syncs);
void pg_close(pg_link *link);

/* True if the server takes connections, be it ours or not. */
bool pg_is_up(const store_settings *settings);

/* Bytes if `is_bytes`, and otherwise a number. */
typedef struct pg_argument {
    uint64_t number;
    lod_text bytes;
    bool is_bytes;
} pg_argument;

static inline pg_argument pg_bytes(lod_text bytes)
{
    return (pg_argument){.bytes = bytes, .is_bytes = true};
}

/* The result, to be cleared, or NULL. */
PGresult *pg_call_with(pg_link *link, pg_statement statement, const pg_argument *arguments,
                       size_t count);
#define pg_call(link, statement, ...)                           \
    pg_call_with(link, statement, (pg_argument[]){__VA_ARGS__}, \
                 LOD_COUNT_OF(((pg_argument[]){__VA_ARGS__})))

/* Runs statements that have no arguments. */
bool pg_run(pg_link *link, const char *sql);

/* Takes in what has arrived, without waiting. */
bool pg_consume(pg_link *link);

/* Each gives false. */
bool pg_fail(pg_link *link, const char *cause);
bool pg_fail_memory(pg_link *link);

/* Of a bigint, and of text or bytea. What is NULL or not there is 0 or empty. */
uint64_t pg_number_at(const PGresult *result, int row, int column);
lod_text pg_bytes_at(const PGresult *result, int row, int column);

#endif
