#include "http/metrics.h"

#include "http/state.h"
#include "rpc/counters.h"

#include <inttypes.h>

enum {
    NANOSECONDS = 1000000000
};

static const lod_counter_info websockets = {"websockets", "Connections that are WebSockets",
                                            .is_gauge = true};
static const lod_counter_info refused_http = {
    "refused_http", "HTTP requests refused for their Host or Origin header"};
static const lod_counter_info resident_memory = {
    "resident_memory_bytes", "Memory that the whole process occupies", .is_gauge = true};

static bool print_metric(FILE *out, const lod_counter_info *info, uint64_t value)
{
    char name[128];
    char number[32];
    snprintf(name, sizeof name, "lodd_%s%s", info->name, info->is_gauge ? "" : "_total");
    if (info->is_seconds) {
        snprintf(number, sizeof number, "%" PRIu64 ".%09" PRIu64, value / NANOSECONDS,
                 value % NANOSECONDS);
    } else {
        snprintf(number, sizeof number, "%" PRIu64, value);
    }
    return fprintf(out, "# HELP %s %s\n# TYPE %s %s\n%s %s\n", name, info->help, name,
                   info->is_gauge ? "gauge" : "counter", name, number) >= 0;
}

static bool print_metrics(FILE *out, const lod_http *http)
{
    uint64_t values[LOD_COUNTER_COUNT];
    lod_server_count(http->server, values);
    for (size_t i = 0; i < LOD_COUNTER_COUNT; i++) {
        if (!print_metric(out, &lod_counter_infos[i], values[i])) {
            return false;
        }
    }
    size_t resident;
    if (uv_resident_set_memory(&resident) == 0 && !print_metric(out, &resident_memory, resident)) {
        return false;
    }
    return print_metric(out, &websockets, http->websocket_count) &&
           print_metric(out, &refused_http, http->refusal_count);
}

char *lod_metrics_format(const lod_http *http)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL) {
        return NULL;
    }
    bool printed = print_metrics(out, http);
    if (fclose(out) != 0 || !printed) {
        free(text);
        return NULL;
    }
    return text;
}
