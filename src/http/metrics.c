#include "http/metrics.h"

#include "http/state.h"
#include "rpc/figures.h"
#include "session/model.h"

#include <inttypes.h>

enum {
    NANOSECONDS = 1000000000
};

typedef struct short_text {
    char text[128];
} short_text;

static short_text format_value(uint64_t value, bool is_seconds)
{
    short_text number;
    if (is_seconds) {
        (void)snprintf(number.text, sizeof number.text, "%" PRIu64 ".%09" PRIu64,
                       value / NANOSECONDS, value % NANOSECONDS);
    } else {
        (void)snprintf(number.text, sizeof number.text, "%" PRIu64, value);
    }
    return number;
}

/* Errors in writing stay in the stream, which is checked once. */
static void print_heading(FILE *out, const char *name, const char *help, const char *type)
{
    (void)fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* Returns the metric's name. */
static short_text begin_metric(FILE *out, const char *prefix, const lod_counter_info *info)
{
    short_text name;
    (void)snprintf(name.text, sizeof name.text, "lodd_%s%s%s", prefix, info->name,
                   info->is_gauge ? "" : "_total");
    print_heading(out, name.text, info->help, info->is_gauge ? "gauge" : "counter");
    return name;
}

static void print_metric(FILE *out, const char *prefix, const lod_counter_info *info,
                         uint64_t value)
{
    short_text name = begin_metric(out, prefix, info);
    (void)fprintf(out, "%s %s\n", name.text, format_value(value, info->is_seconds).text);
}

static void print_gauge(FILE *out, const char *name, const char *help, uint64_t value)
{
    print_metric(out, "", &(lod_counter_info){name, help, .is_gauge = true}, value);
}

static void print_totals(FILE *out, const lod_http *http)
{
    static const lod_counter_info refused_http = {
        "refused_http", "HTTP requests refused for their Host or Origin header"};
    uint64_t values[LOD_COUNTER_COUNT];
    lod_server_count(http->server, values);
    for (size_t i = 0; i < LOD_COUNTER_COUNT; i++) {
        print_metric(out, "", &lod_counter_infos[i], values[i]);
    }
    size_t resident;
    if (uv_resident_set_memory(&resident) == 0) {
        print_gauge(out, "resident_memory_bytes", "Memory that the whole process occupies",
                    resident);
    }
    print_gauge(out, "websockets", "Connections that are WebSockets", http->websocket_count);
    print_metric(out, "", &refused_http, http->refusal_count);

    const lod_server_limits *limits = &lod_server_sessions(http->server)->quota->limits;
    print_gauge(out, "max_memory_bytes", "The limit on memory", limits->memory);
    print_gauge(out, "max_connections", "The limit on connections", limits->connections);
    print_gauge(out, "max_scenes", "The limit on scenes", limits->scenes);
    print_gauge(out, "max_views", "The limit on views", limits->views);
}

static void print_durations(FILE *out, const lod_durations *all)
{
    static const char name[] = "lodd_request_duration_seconds";
    short_text bounds[LOD_DURATION_BUCKETS] = {[LOD_DURATION_BUCKETS - 1] = {"+Inf"}};
    for (size_t at = 0; at + 1 < LOD_DURATION_BUCKETS; at++) {
        (void)snprintf(bounds[at].text, sizeof bounds[at].text, "%g",
                       (double)lod_duration_bounds[at] / NANOSECONDS);
    }
    print_heading(out, name, "Time from a request to its answer", "histogram");
    for (wire_method method = 0; method < WIRE_METHOD_COUNT; method++) {
        const char *label = wire_method_name(method);
        uint64_t count = 0;
        for (size_t at = 0; at < LOD_DURATION_BUCKETS; at++) {
            count += all[method].counts[at];
            (void)fprintf(out, "%s_bucket{method=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, label,
                          bounds[at].text, count);
        }
        (void)fprintf(out, "%s_sum{method=\"%s\"} %s\n%s_count{method=\"%s\"} %" PRIu64 "\n", name,
                      label, format_value(all[method].sum, true).text, name, label, count);
    }
}

static void print_label_value(FILE *out, lod_text text)
{
    for (const char *at = text.data; at < text.data + text.size; at++) {
        if (*at == '\\' || *at == '"' || *at == '\n') {
            (void)putc_unlocked('\\', out);
        }
        (void)putc_unlocked(*at == '\n' ? 'n' : *at, out);
    }
}

static void print_figures(FILE *out, const lod_figures *figures)
{
    static const lod_counter_info omitted = {"omitted", "How many have no series, for want of room",
                                             .is_gauge = true};
    char prefix[16];
    (void)snprintf(prefix, sizeof prefix, "by_%s_", figures->subject);
    for (size_t column = 0; column < figures->column_count; column++) {
        const lod_counter_info *info = &figures->columns[column];
        short_text name = begin_metric(out, prefix, info);
        for (size_t at = 0; at < figures->rows.count; at++) {
            const lod_figure_row *row = &figures->rows.at[at];
            (void)fprintf(out, "%s{%s=\"", name.text, figures->subject);
            print_label_value(out, row->name);
            (void)fprintf(out, "\"} %s\n",
                          format_value(row->values[column], info->is_seconds).text);
        }
    }
    print_metric(out, prefix, &omitted, figures->omitted);
}

static bool print_metrics(FILE *out, const lod_http *http, const lod_token *asker)
{
    static lod_figures_reader *const readers[] = {lod_figures_by_scene, lod_figures_by_token};
    print_totals(out, http);
    print_durations(out, lod_server_durations(http->server));
    bool is_whole = true;
    for (size_t at = 0; at < LOD_COUNT_OF(readers); at++) {
        lod_figures figures;
        is_whole &= readers[at](lod_server_sessions(http->server), asker, &figures);
        print_figures(out, &figures);
        lod_array_free(&figures.rows);
    }
    return is_whole && !ferror(out);
}

char *lod_metrics_format(const lod_http *http, const lod_token *asker)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL) {
        return NULL;
    }
    bool printed = print_metrics(out, http, asker);
    if (fclose(out) != 0 || !printed) {
        free(text);
        return NULL;
    }
    return text;
}
