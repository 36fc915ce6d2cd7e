/* Each request as a statement, and its result as an outcome. */
#include "store/pg_notice.h"
#include "store/postgres.h"

#include <inttypes.h>
#include <stdio.h>

/* As the JSON that lodd.replace() takes. */
static void pack_replacements(wire_buffer *out, const store_request *first)
{
    for (const store_request *each = first; each != NULL; each = each->next) {
        char numbers[192];
        (void)snprintf(numbers, sizeof numbers,
                       "%c{\"snapshot\":%" PRIu64 ",\"row_count\":%" PRIu64 ",\"roots\":%" PRIu64
                       ",\"revision\":%" PRIu64 ",\"name\":\"\\\\x",
                       each == first ? '[' : ',', each->head.snapshot, each->head.snapshot_rows,
                       each->root_count, each->head.revision);
        wire_pack_raw(out, lod_text_of(numbers));
        pg_pack_hex(out, each->name);
        wire_pack_raw(out, lod_text_of("\",\"source\":\"\\\\x"));
        pg_pack_hex(out, each->from);
        wire_pack_raw(out, lod_text_of(each->next != NULL ? "\"}" : "\"}]"));
    }
}

static PGresult *call_replace(pg_link *link, const store_request *request)
{
    wire_buffer json = {0};
    PGresult *result = NULL;
    pack_replacements(&json, request);
    if (json.failed) {
        pg_fail_memory(link);
    } else {
        result = pg_call(link, PG_REPLACE, {request->session}, pg_bytes(wire_buffer_bytes(&json)),
                         {request->receipt.key[0]}, {request->receipt.key[1]});
    }
    wire_buffer_free(&json);
    return result;
}

static PGresult *call(pg_link *link, const store_request *request)
{
    const store_head *head = &request->head;
    switch (request->kind) {
    case STORE_APPEND:
        return pg_call(link, PG_APPEND, {request->session}, pg_bytes(request->name), {head->tip},
                       {head->revision}, {request->root_count}, pg_bytes(request->body),
                       {request->receipt.key[0]}, {request->receipt.key[1]});
    case STORE_UPLOAD:
        return pg_call(link, PG_UPLOAD, {head->snapshot}, {head->snapshot_rows},
                       pg_bytes(request->body));
    case STORE_REPLACE:
        return call_replace(link, request);
    case STORE_REBASE:
        return pg_call(link, PG_REBASE, pg_bytes(request->name), {head->log}, {head->end},
                       {head->tip}, {head->snapshot}, {head->snapshot_rows}, {request->root_count});
    case STORE_READ:
        return pg_call(link, PG_READ, {head->log}, {head->first}, {head->end});
    case STORE_POLL:
    case STORE_SYNC:
        break;
    }
    abort();
}

/* Stops at the first that is missing. */
static bool take_rows(pg_link *link, const PGresult *result, store_request *request)
{
    for (int at = 0; at < PQntuples(result) &&
                     pg_number_at(result, at, 0) == request->head.first + (uint64_t)at;
         at++) {
        store_row row = {pg_number_at(result, at, 1), pg_number_at(result, at, 2),
                         pg_number_at(result, at, 3)};
        lod_text body = pg_bytes_at(result, at, 4);
        if (body.size > 0) {
            wire_buffer copy = {0};
            wire_pack_raw(&copy, body);
            row.body = wire_buffer_share(&copy);
        }
        if ((body.size > 0 && row.body == NULL) || !lod_array_push(&request->rows, row)) {
            lod_blob_release(row.body);
            return pg_fail_memory(link);
        }
    }
    return true;
}

static bool take_outcome(pg_link *link, const PGresult *result, store_request *request)
{
    request->verdict = (store_verdict)pg_number_at(result, 0, 0);
    request->receipt.revision = pg_number_at(result, 0, 1);
    int at = 0;
    do {
        store_notice notice;
        if (!pg_notice_read(pg_bytes_at(result, at, 2), &notice)) {
            return pg_fail(link, "its answer makes no sense");
        }
        lod_blob_release(notice.row.body);
        request->head = notice.head;
    } while (++at < PQntuples(result) && (request = request->next) != NULL);
    return true;
}

bool pg_request_run(pg_link *link, store_request *request)
{
    PGresult *result = call(link, request);
    bool ok = result != NULL;
    if (ok && request->kind == STORE_UPLOAD) {
        request->head.snapshot = pg_number_at(result, 0, 0);
        request->head.snapshot_rows++;
    } else if (ok) {
        ok = (request->kind == STORE_READ ? take_rows : take_outcome)(link, result, request);
    }
    PQclear(result);
    return ok;
}
