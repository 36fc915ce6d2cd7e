#include "rpc/figures.h"

#include "base/text.h"
#include "session/model.h"

/* The columns that both tables begin with. */
enum {
    TIME,
    MEMORY,
};

static const lod_counter_info scene_columns[] = {
    [TIME] = {"processor_seconds", "Time in a scene's steps, edits and reads", false, true},
    [MEMORY] = {"memory_bytes", "Memory in a scene, less its views", true},
    {"roots", "Roots in a scene", true},
    {"views", "Views of a scene, with those that wait to be resumed", true},
    {"cameras", "Cameras evaluated in a scene"},
    {"edits", "Edits and replacements that changed a scene"},
    {"moves", "Calls of scene.move that moved something in a scene"},
};

static const lod_counter_info token_columns[] = {
    [TIME] = {"processor_seconds", "Time that a token's connections took", false, true},
    [MEMORY] = {"memory_bytes", "Memory that a token holds", true},
    {"connections", "Open connections of a token", true},
    {"views", "Views and watches of a token", true},
    {"messages", "Messages taken from a token"},
    {"errors", "Errors sent to a token"},
    {"received_bytes", "Bytes received from a token"},
    {"sent_bytes", "Bytes sent to a token"},
};

static int compare_rows(const void *left, const void *right)
{
    const lod_figure_row *a = left;
    const lod_figure_row *b = right;
    size_t column = a->values[TIME] != b->values[TIME] ? TIME : MEMORY;
    return a->values[column] == b->values[column]  ? lod_text_compare(a->name, b->name)
           : a->values[column] > b->values[column] ? -1
                                                   : 1;
}

static void keep_foremost(lod_figures *figures)
{
    if (figures->rows.count > LOD_MAX_FIGURE_ROWS) {
        qsort(figures->rows.at, figures->rows.count, sizeof *figures->rows.at, compare_rows);
        figures->omitted = figures->rows.count - LOD_MAX_FIGURE_ROWS;
        figures->rows.count = LOD_MAX_FIGURE_ROWS;
    }
}

/* Such a name ends at random, and each would leave series behind in the monitoring system. */
static bool is_staged(const lod_catalog_entry *entry)
{
    return memchr(entry->name.data, '~', entry->name.size) != NULL;
}

bool lod_figures_by_scene(const lod_sessions *sessions, const lod_token *asker,
                          lod_figures *figures)
{
    static const lod_audience nobody;
    const lod_map *entries = &sessions->catalog->entries;
    *figures = (lod_figures){"scene", scene_columns, LOD_COUNT_OF(scene_columns)};
    if (!lod_array_reserve(&figures->rows, entries->pairs.count)) {
        return false;
    }
    for (size_t at = 0; at < entries->pairs.count; at++) {
        const lod_catalog_entry *entry = entries->pairs.at[at].value;
        const lod_audience *audience =
            entry->observer_data != NULL ? entry->observer_data : &nobody;
        if (entry->scene != NULL && !is_staged(entry) && lod_token_covers(asker, entry->name)) {
            figures->rows.at[figures->rows.count++] = (lod_figure_row){
                entry->name,
                {entry->spent + audience->spent, lod_account_used(entry->scene->memory),
                 entry->scene->root_count, audience->view_count, audience->cameras, entry->edits,
                 entry->moves}};
        }
    }
    keep_foremost(figures);
    return true;
}

bool lod_figures_by_token(const lod_sessions *sessions, const lod_token *asker,
                          lod_figures *figures)
{
    *figures = (lod_figures){"token", token_columns, LOD_COUNT_OF(token_columns)};
    LOD_EACH (tenant, &sessions->quota->tenants, lod_tenant, in_quota) {
        const uint64_t *tallies = tenant->tallies;
        lod_figure_row row = {
            lod_text_of(tenant->token != NULL ? lod_token_name(tenant->token) : ""),
            {tallies[LOD_TALLY_TIME], lod_account_used(tenant->accounts[LOD_MEMORY]),
             lod_account_used(tenant->accounts[LOD_CONNECTIONS]),
             lod_account_used(tenant->accounts[LOD_VIEWS]), tallies[LOD_TALLY_MESSAGES],
             tallies[LOD_TALLY_ERRORS], tallies[LOD_TALLY_RECEIVED], tallies[LOD_TALLY_SENT]}};
        if (lod_token_includes(asker, tenant->token) && !lod_scratch_push(&figures->rows, row)) {
            return false;
        }
    }
    keep_foremost(figures);
    return true;
}
