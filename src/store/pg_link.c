#include "store/pg_link.h"

#include "log/log.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

static const char schema[] = {
#include "schema.inc"
};

static const char *const statements[PG_STATEMENT_COUNT] = {
    [PG_JOIN] = "SELECT * FROM lodd.join($1, $2, $3, $4, $5)",
    [PG_LEAVE] = "WITH gone AS (DELETE FROM lodd.daemons WHERE session = $1 RETURNING 1)"
                 " SELECT lodd.announce_daemons() FROM gone",
    /* One statement, so that all three are of one moment. */
    [PG_LIST] = "SELECT position, bound, NULL FROM lodd.state"
                " UNION ALL (SELECT number, session, NULL FROM lodd.daemons"
                "  WHERE (SELECT position FROM lodd.state) > $1 ORDER BY number)"
                " UNION ALL SELECT 0, 0, lodd.describe(s) FROM lodd.scenes s"
                " WHERE position > $1 AND (SELECT position FROM lodd.state) > $1",
    [PG_EVICT] = "SELECT lodd.evict($1)",
    [PG_APPEND] = "SELECT * FROM lodd.append($1, $2, $3, $4, $5, $6, $7, $8)",
    [PG_UPLOAD] = "SELECT lodd.upload($1, $2, $3)",
    [PG_REPLACE] = "SELECT * FROM lodd.replace($1, $2, $3, $4)",
    [PG_REBASE] = "SELECT * FROM lodd.rebase($1, $2, $3, $4, $5, $6, $7)",
    [PG_READ] = "SELECT number, parent, id, revision, body FROM"
                " (SELECT *, sum(length(body)) OVER (ORDER BY number) - length(body) AS before"
                "  FROM lodd.rows WHERE log = $1 AND number >= $2 AND number < least($3, $2 + 256))"
                " r WHERE before < 524288 ORDER BY number",
    /* While the session's lock is held, this is the server that took its writes, and it has not
     * crashed since. */
    [PG_BEAT] =
        "UPDATE lodd.daemons SET expires = now() + lodd.timeout(), profile = $2"
        " WHERE session = $1 AND lodd.is_connected($1)"
        " RETURNING (SELECT count(*) FROM lodd.daemons WHERE profile <> $2 AND session <> $1),"
        " (SELECT min(profile) FROM lodd.daemons WHERE profile <> $2 AND session <> $1)",
    [PG_TIDY] = "SELECT lodd.tidy()",
};

lod_status store_url_check(const char *url, lod_error *error)
{
    /* libpq's message would quote the URL. */
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    if (options == NULL) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "expected a URL such as postgresql://USER@HOST/DATABASE, or libpq's "
                        "KEY=VALUE pairs");
    }
    bool has_password = false;
    for (const PQconninfoOption *option = options; option->keyword != NULL; option++) {
        has_password |= option->val != NULL && strstr(option->keyword, "password") != NULL;
    }
    PQconninfoFree(options);
    return has_password ? lod_fail(error, LOD_BAD_REQUEST,
                                   "must not hold a password: put that in libpq's password file, "
                                   "or name a database_password_credential")
                        : LOD_OK;
}

bool pg_fail(pg_link *link, const char *cause)
{
    lod_fail(&link->error, LOD_UNAVAILABLE, "%.*s", (int)strcspn(cause, "\n"), cause);
    return false;
}

bool pg_fail_memory(pg_link *link)
{
    lod_fail_memory(&link->error);
    return false;
}

bool pg_consume(pg_link *link)
{
    return PQconsumeInput(link->connection) || pg_fail(link, PQerrorMessage(link->connection));
}

/* Sends what is left to send, and waits until a result can be taken. */
static bool await(pg_link *link)
{
    for (int unsent; (unsent = PQflush(link->connection)) != 0 || PQisBusy(link->connection);) {
        struct pollfd socket = {PQsocket(link->connection), POLLIN | (unsent ? POLLOUT : 0)};
        if (unsent < 0) {
            return pg_fail(link, PQerrorMessage(link->connection));
        }
        int ready = poll(&socket, 1, (int)link->settings->timeout_ms);
        if (ready == 0 || (ready < 0 && errno != EINTR)) {
            return pg_fail(link, "it does not answer");
        }
        if (!pg_consume(link)) {
            return false;
        }
    }
    return true;
}

/* Gives the last result of what has been sent. A commit may fail after its statement's result. */
static PGresult *collect(pg_link *link, bool was_sent)
{
    PGresult *last = NULL;
    bool ok = was_sent || pg_fail(link, PQerrorMessage(link->connection));
    for (PGresult *next; ok && (ok = await(link)) && (next = PQgetResult(link->connection));) {
        PQclear(last);
        last = next;
        if (PQresultStatus(last) != PGRES_TUPLES_OK && PQresultStatus(last) != PGRES_COMMAND_OK) {
            const char *cause = PQresultErrorField(last, PG_DIAG_MESSAGE_PRIMARY);
            ok = pg_fail(link, cause != NULL ? cause : PQerrorMessage(link->connection));
        }
    }
    if (!ok || link->error.status != LOD_OK) {
        PQclear(last);
        return NULL;
    }
    return last;
}

static bool discard(PGresult *result)
{
    bool ok = result != NULL;
    PQclear(result);
    return ok;
}

bool pg_run(pg_link *link, const char *sql)
{
    return discard(collect(link, PQsendQuery(link->connection, sql)));
}

typedef struct statement_name {
    char text[2];
} statement_name;

static statement_name name_of(pg_statement statement)
{
    return (statement_name){{(char)('a' + statement)}};
}

PGresult *pg_call_with(pg_link *link, pg_statement statement, const pg_argument *arguments,
                       size_t count)
{
    uint64_t numbers[PG_MOST_ARGUMENTS];
    const char *values[PG_MOST_ARGUMENTS];
    int sizes[PG_MOST_ARGUMENTS];
    int are_binary[PG_MOST_ARGUMENTS];
    for (size_t at = 0; at < count; at++) {
        lod_text bytes = arguments[at].bytes;
        numbers[at] = htobe64(arguments[at].number);
        values[at] = bytes.size > 0 ? bytes.data : (const char *)&numbers[at];
        sizes[at] = (int)(arguments[at].is_bytes ? bytes.size : sizeof *numbers);
        are_binary[at] = 1;
    }
    return collect(link, PQsendQueryPrepared(link->connection, name_of(statement).text, (int)count,
                                             values, sizes, are_binary, 1));
}

lod_text pg_bytes_at(const PGresult *result, int row, int column)
{
    if (row >= PQntuples(result) || column >= PQnfields(result)) {
        return (lod_text){0};
    }
    return (lod_text){PQgetvalue(result, row, column), (size_t)PQgetlength(result, row, column)};
}

uint64_t pg_number_at(const PGresult *result, int row, int column)
{
    uint64_t number = 0;
    lod_text bytes = pg_bytes_at(result, row, column);
    if (bytes.size == sizeof number) {
        memcpy(&number, bytes.data, sizeof number);
    }
    return be64toh(number);
}

/* --- Opening --- */

typedef struct parameters {
    char seconds[24];
    const char *values[6];
} parameters;

/* The URL, as `dbname`, overrides what comes before it. */
static const char *const keywords[] = {"fallback_application_name",
                                       "connect_timeout",
                                       "target_session_attrs",
                                       "dbname",
                                       "password",
                                       NULL};

static const char *const *values_of(const store_settings *settings, parameters *room)
{
    *room = (parameters){
        .values = {"lodd", room->seconds, "read-write", settings->url, settings->password}};
    (void)snprintf(room->seconds, sizeof room->seconds, "%zu", (settings->timeout_ms + 999) / 1000);
    return room->values;
}

bool pg_is_up(const store_settings *settings)
{
    parameters room;
    return PQpingParams(keywords, values_of(settings, &room), 1) == PQPING_OK;
}

/* A commit whose wait for a standby was cancelled succeeds, with only this to say so. */
static void on_notice(void *context, const PGresult *notice)
{
    const char *state = PQresultErrorField(notice, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    if (state != NULL && message != NULL && strcmp(state, "57014") == 0) {
        pg_fail(context, message);
    }
    lod_log_debug("the database says: %s", message != NULL ? message : "");
}

/* Plans are made once, and must still suit tables that were then nearly empty. */
static bool configure(pg_link *link, bool syncs)
{
    size_t timeout = link->settings->timeout_ms;
    char sql[640];
    (void)snprintf(sql, sizeof sql,
                   "SET default_transaction_isolation = 'read committed'; SET jit = off;"
                   "SET statement_timeout = %zu; SET idle_in_transaction_session_timeout = %zu;"
                   "SET tcp_user_timeout = %zu; SET tcp_keepalives_idle = %zu;"
                   "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;"
                   "SELECT set_config('synchronous_commit', '%s', false)"
                   " WHERE current_setting('synchronous_commit') %s 'off'",
                   timeout, timeout, timeout, timeout / 1000 + 1, syncs ? "on" : "off",
                   syncs ? "=" : "<>");
    return pg_run(link, sql);
}

static bool ask_number(pg_link *link, const char *sql, uint64_t *number)
{
    PGresult *result =
        collect(link, PQsendQueryParams(link->connection, sql, 0, NULL, NULL, NULL, NULL, 1));
    *number = result != NULL ? pg_number_at(result, 0, 0) : 0;
    return discard(result);
}

static bool check_schema(pg_link *link)
{
    static const char count_tables[] =
        "SELECT count(*) FROM pg_tables WHERE schemaname = 'lodd' AND tablename = 'state'";
    uint64_t tables;
    uint64_t format;
    if (!pg_run(link, "BEGIN; SELECT pg_advisory_xact_lock(x'6C6F6464'::integer, 0)") ||
        !ask_number(link, count_tables, &tables) || (tables == 0 && !pg_run(link, schema)) ||
        !pg_run(link, "COMMIT") || !ask_number(link, "SELECT format FROM lodd.state", &format)) {
        return false;
    }
    if (format != PG_FORMAT) {
        lod_fail(&link->error, LOD_UNAVAILABLE,
                 "it has format %" PRIu64 ", and was left as it is. This lodd reads format %d",
                 format, PG_FORMAT);
    }
    return format == PG_FORMAT;
}

bool pg_open(pg_link *link, bool syncs)
{
    parameters room;
    link->error.status = LOD_OK;
    link->connection = PQconnectdbParams(keywords, values_of(link->settings, &room), 1);
    if (PQstatus(link->connection) != CONNECTION_OK || PQsetnonblocking(link->connection, 1) != 0) {
        return pg_fail(link, PQerrorMessage(link->connection));
    }
    if (PQserverVersion(link->connection) < 140000) {
        return pg_fail(link, "lodd needs PostgreSQL 14 or later");
    }
    PQsetNoticeReceiver(link->connection, on_notice, link);
    bool ok = configure(link, syncs) && check_schema(link);
    for (pg_statement at = 0; ok && at < PG_STATEMENT_COUNT; at++) {
        ok = discard(collect(
            link, PQsendPrepare(link->connection, name_of(at).text, statements[at], 0, NULL)));
    }
    return ok;
}

void pg_close(pg_link *link)
{
    PQfinish(link->connection);
    link->connection = NULL;
}
