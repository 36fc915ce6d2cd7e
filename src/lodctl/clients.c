/* clients and disconnect. */
#include "client/call.h"
#include "lodctl/command.h"
#include "lodctl/output.h"

#include <inttypes.h>
#include <sys/param.h>

typedef enum unit {
    COUNT,
    SHARE,
    SECONDS,
    BYTES,
} unit;

/* The figures of client.list. The first two give the default order. */
static const struct column {
    const char *name; /* for --sort; in capitals, the heading */
    const char *key;
    unit unit;
} columns[] = {
    {"load", "load", SHARE},
    {"time", "processor_seconds", SECONDS},
    {"views", "views", COUNT},
    {"memory", "memory_bytes", BYTES},
    {"received", "received_bytes", BYTES},
    {"sent", "sent_bytes", BYTES},
    {"messages", "messages", COUNT},
    {"errors", "errors", COUNT},
    {"age", "age_seconds", SECONDS},
};

enum {
    COLUMN_WIDTH = 9,
};

typedef struct row {
    double number;
    double figures[LOD_COUNT_OF(columns)];
    wire_buffer address, token;
    wire_buffer packed; /* as it came */
} row;

typedef struct listing {
    LOD_ARRAY(row) rows;
    uint64_t cursor;
} listing;

static double number_at(const wire_value *map, const char *key)
{
    const wire_value *value = wire_find(map, key);
    double number = 0;
    return value != NULL && wire_number(value, &number) ? number : 0;
}

static bool add_row(listing *all, const wire_value *client)
{
    if (!lod_scratch_push(&all->rows, (row){number_at(client, "client")})) {
        return false;
    }
    row *added = &all->rows.at[all->rows.count - 1];
    for (size_t at = 0; at < LOD_COUNT_OF(columns); at++) {
        added->figures[at] = number_at(client, columns[at].key);
    }
    const wire_value *websocket = wire_find(client, "websocket");
    if (websocket != NULL && websocket->type == MSGPACK_OBJECT_BOOLEAN && websocket->via.boolean) {
        wire_pack_raw(&added->address, lod_text_of("ws://"));
    }
    lod_text address = wire_text(wire_find(client, "address"));
    lod_text token = wire_text(wire_find(client, "token"));
    wire_pack_raw(&added->address, address.size > 0 ? address : lod_text_of("-"));
    wire_pack_raw(&added->token, token.size > 0 ? token : lod_text_of("-"));
    wire_pack_value(&added->packed, client);
    return !added->address.failed && !added->token.failed && !added->packed.failed;
}

static lod_status read_page(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    listing *all = out;
    const wire_value *clients = wire_find(value, "clients");
    const wire_value *cursor = wire_find(value, "cursor");
    if (clients == NULL || clients->type != MSGPACK_OBJECT_ARRAY) {
        return wire_fail_missing("clients", error);
    }
    for (size_t at = 0; at < clients->via.array.size; at++) {
        if (!add_row(all, &clients->via.array.ptr[at])) {
            return lod_fail_memory(error);
        }
    }
    all->cursor = 0;
    return cursor == NULL ? LOD_OK : wire_read_uint64(arena, cursor, &all->cursor, error);
}

static int compare_rows(const void *left, const void *right, void *column)
{
    const row *a = left;
    const row *b = right;
    const size_t order[] = {*(size_t *)column, 0, 1};
    for (size_t at = 0; at < LOD_COUNT_OF(order); at++) {
        if (a->figures[order[at]] != b->figures[order[at]]) {
            return a->figures[order[at]] > b->figures[order[at]] ? -1 : 1;
        }
    }
    return (a->number > b->number) - (a->number < b->number);
}

static void print_figure(double value, unit in)
{
    static const char *const prefixes[] = {"B", "kB", "MB", "GB", "TB"};
    size_t prefix = 0;
    char text[32];
    switch (in) {
    case COUNT:
        (void)snprintf(text, sizeof text, "%.0f", value);
        break;
    case SHARE:
        (void)snprintf(text, sizeof text, "%.1f%%", 100 * value);
        break;
    case SECONDS:
        (void)snprintf(text, sizeof text, "%.*f s", value < 100 ? 3 : 0, value);
        break;
    case BYTES:
        for (; value >= 1000 && prefix + 1 < LOD_COUNT_OF(prefixes); prefix++) {
            value /= 1000;
        }
        (void)snprintf(text, sizeof text, "%.*f %s", prefix > 0, value, prefixes[prefix]);
        break;
    }
    printf(" %*s", COLUMN_WIDTH, text);
}

static void print_table(const row *rows, size_t count)
{
    size_t address_width = strlen("ADDRESS");
    size_t token_width = strlen("TOKEN");
    for (const row *each = rows; each < rows + count; each++) {
        address_width = MAX(address_width, ctl_width(wire_buffer_bytes(&each->address)));
        token_width = MAX(token_width, ctl_width(wire_buffer_bytes(&each->token)));
    }
    printf("%8s  %-*s  %-*s", "CLIENT", (int)address_width, "ADDRESS", (int)token_width, "TOKEN");
    for (size_t at = 0; at < LOD_COUNT_OF(columns); at++) {
        printf(" %*s", COLUMN_WIDTH - (int)strlen(columns[at].name), "");
        for (const char *letter = columns[at].name; *letter != '\0'; letter++) {
            printf("%c", *letter - 'a' + 'A');
        }
    }
    printf("\n");
    for (const row *each = rows; each < rows + count; each++) {
        printf("%8.0f  ", each->number);
        ctl_print_padded(wire_buffer_bytes(&each->address), address_width + 2);
        ctl_print_padded(wire_buffer_bytes(&each->token), token_width);
        for (size_t at = 0; at < LOD_COUNT_OF(columns); at++) {
            print_figure(each->figures[at], columns[at].unit);
        }
        printf("\n");
    }
}

static lod_status print_rows(const ctl_options *options, const listing *all, lod_error *error)
{
    size_t count = options->count > 0 ? MIN(options->count, all->rows.count) : all->rows.count;
    if (!options->json) {
        print_table(all->rows.at, count);
        return LOD_OK;
    }
    wire_buffer out = CTL_TEXT_BUFFER;
    wire_pack_list(&out, count);
    for (size_t at = 0; at < count; at++) {
        wire_pack_raw(&out, wire_buffer_bytes(&all->rows.at[at].packed));
    }
    return ctl_print_packed(&out, DOCUMENT_JSON, error);
}

lod_status ctl_clients(ctl_context *context, lod_error *error)
{
    const char *sort = context->options.sort;
    size_t column = 0;
    while (sort != NULL && strcmp(sort, columns[column].name) != 0) {
        if (++column == LOD_COUNT_OF(columns)) {
            return ctl_fail_usage(context,
                                  "--sort: expected load, time, views, memory, received, sent, "
                                  "messages, errors or age",
                                  error);
        }
    }
    listing all = {0};
    lod_status status = ctl_connect(context, NULL, error);
    for (bool has_more = true; status == LOD_OK && has_more; has_more = all.cursor != 0) {
        status =
            client_call(context->client, &(wire_request){WIRE_CLIENT_LIST, .client = all.cursor},
                        (client_result){read_page, &all}, error);
    }
    if (status == LOD_OK && all.rows.count > 0) {
        qsort_r(all.rows.at, all.rows.count, sizeof *all.rows.at, compare_rows, &column);
    }
    if (status == LOD_OK) {
        status = print_rows(&context->options, &all, error);
    }
    for (size_t at = 0; at < all.rows.count; at++) {
        wire_buffer_free(&all.rows.at[at].address);
        wire_buffer_free(&all.rows.at[at].token);
        wire_buffer_free(&all.rows.at[at].packed);
    }
    lod_array_free(&all.rows);
    return status;
}

lod_status ctl_disconnect_client(ctl_context *context, lod_error *error)
{
    const char *text = context->arguments[0];
    if (text[0] == '\0' || text[strspn(text, "0123456789")] != '\0') {
        return ctl_fail_usage(context, "expected a number that lodctl clients has shown", error);
    }
    uint64_t number = strtoull(text, NULL, 10);
    if (ctl_connect(context, NULL, error) != LOD_OK ||
        client_call(context->client, &(wire_request){WIRE_CLIENT_CLOSE, .client = number},
                    (client_result){0}, error) != LOD_OK) {
        return error->status;
    }
    if (context->options.json) {
        wire_buffer out = CTL_TEXT_BUFFER;
        wire_pack_map(&out, 1);
        wire_put_uint(&out, "disconnected", number);
        return ctl_print_packed(&out, DOCUMENT_JSON, error);
    }
    printf("Disconnected client %" PRIu64 "\n", number);
    return LOD_OK;
}
