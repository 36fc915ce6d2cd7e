#include "catalog/files.h"

#include "log/log.h"

typedef struct lod_file_operation {
    lod_operation operation;
    lod_file_load *load;
    bool is_prepared;
} file_operation;

static bool is_named(const lod_file_load *load, lod_text name)
{
    size_t at = 0;
    while (at < load->count && !lod_text_equal(load->scenes[at].name, name)) {
        at++;
    }
    return at < load->count;
}

static void on_done(lod_operation *operation);

/* `operations` has room for one for each file scene that the catalog had. */
static void drop_unnamed(lod_file_load *load)
{
    file_operation *drop = load->operations + load->count;
    const lod_map *entries = &load->catalog->entries;
    for (size_t at = 0; at < entries->pairs.count; at++) {
        const lod_catalog_entry *entry = entries->pairs.at[at].value;
        if (entry->scene != NULL && entry->is_file && !is_named(load, entry->name)) {
            lod_log_warning("dropped scene \"%s\": the configuration no longer names it",
                            lod_quote(entry->name).text);
            *drop = (file_operation){{LOD_DROP, LOD_FROM_FILE, entry->name, .done = on_done}, load};
            load->awaited += lod_catalog_submit(load->catalog, &drop++->operation) == LOD_OK;
        }
    }
}

static void decide(lod_file_load *load)
{
    bool commits = load->error.status == LOD_OK;
    load->is_decided = true;
    for (size_t at = 0; at < load->count; at++) {
        file_operation *file = &load->operations[at];
        if (file->is_prepared) {
            load->awaited++;
            lod_catalog_decide(&file->operation, commits);
        }
    }
    if (commits) {
        drop_unnamed(load);
    }
}

/* One more operation has been prepared, or has ended. */
static void count_in(lod_file_load *load)
{
    if (--load->awaited == 0 && !load->is_decided) {
        decide(load);
    }
    if (load->awaited == 0) {
        lod_free(load->operations);
        load->done(load);
    }
}

static void on_prepared(lod_operation *operation)
{
    file_operation *file = LOD_OWNER(operation, file_operation, operation);
    file->is_prepared = true;
    count_in(file->load);
}

static void on_done(lod_operation *operation)
{
    const file_operation *file = LOD_OWNER(operation, file_operation, operation);
    lod_file_load *load = file->load;
    size_t at = (size_t)(file - load->operations);
    if (operation->error.status != LOD_OK && at < load->culprit) {
        load->error = operation->error;
        load->culprit = at;
    }
    count_in(load);
}

void lod_catalog_load_files(lod_catalog *catalog, lod_file_load *load)
{
    size_t file_count = 0;
    for (size_t at = 0; at < catalog->entries.pairs.count; at++) {
        file_count += ((const lod_catalog_entry *)catalog->entries.pairs.at[at].value)->is_file;
    }
    load->catalog = catalog;
    load->culprit = load->count;
    load->config = catalog->config;
    load->config.limits = load->limits;
    load->operations = lod_calloc(load->count + file_count + 1, sizeof *load->operations);
    if (load->operations == NULL) {
        lod_fail_memory(&load->error);
        load->done(load);
        return;
    }
    load->awaited = load->count + 1;
    for (size_t at = 0; at < load->count; at++) {
        file_operation *file = &load->operations[at];
        *file = (file_operation){{LOD_REWRITE, LOD_FROM_FILE, load->scenes[at].name,
                                  .edit = load->scenes[at].document, .keep = WIRE_KEEP_MEMORY,
                                  .priority = load->priority, .config = &load->config,
                                  .prepared = on_prepared, .done = on_done},
                                 load};
        if (load->scenes[at].document == NULL ||
            lod_catalog_submit(catalog, &file->operation) != LOD_OK) {
            on_done(&file->operation);
        }
    }
    count_in(load);
}
