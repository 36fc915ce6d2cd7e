#include "lodd/service.h"

#include "base/table.h"
#include "lodd/process.h"

#include <stdlib.h>
#include <string.h>

static const char *const fixed_keys[LODD_FIXED_KEYS] = {"listen",    "http",    "plugins",
                                                        "state_dir", "threads", "database"};

static uint32_t hash_strings(lodd_strings strings)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < strings.count; i++) {
        hash = lod_hash(strings.at[i], strlen(strings.at[i]), hash);
    }
    return hash;
}

static void hash_fixed_keys(const lodd_config *config, uint32_t hashes[LODD_FIXED_KEYS])
{
    const char *state_dir = config->state_dir ? config->state_dir : "";
    hashes[0] = hash_strings(config->listen);
    hashes[1] = hash_strings(config->http);
    hashes[2] = hash_strings(config->plugins);
    hashes[3] = lod_hash(state_dir, strlen(state_dir), config->in_memory);
    hashes[4] = (uint32_t)config->threads;
    const char *database = config->database ? config->database : "";
    hashes[5] = lod_hash(database, strlen(database), (uint32_t)config->database_timeout_ms);
}

static void warn_of_fixed_keys(const lodd_service *service)
{
    uint32_t hashes[LODD_FIXED_KEYS];
    hash_fixed_keys(&service->setup->config, hashes);
    for (size_t i = 0; i < LODD_FIXED_KEYS; i++) {
        if (hashes[i] != service->fixed[i]) {
            lod_log_warning("the change to \"%s\" waits for a restart", fixed_keys[i]);
        }
    }
}

static lod_server_settings settings_of(const lodd_service *service)
{
    lod_server_settings settings = {0};
    settings.limits = service->setup->config.limits;
    settings.tokens = service->setup->tokens;
    settings.trusts_unix = service->setup->config.tokens == NULL;
    settings.tls = service->setup->tls;
    settings.state_dir = service->state_dir;
    const char *password = service->database_password.text;
    settings.database =
        (store_settings){service->database_url, password[0] ? password : NULL,
                         service->setup->config.database_timeout_ms, service->type_names};
    settings.plugin_digest = service->plugins.digest;
    settings.threads = service->setup->config.threads;
    settings.custom_types = service->plugins.types.at;
    settings.custom_type_count = service->plugins.types.count;
    return settings;
}

static bool load_plugins(lodd_service *service)
{
    lodd_strings paths = service->setup->config.plugins;
    for (size_t i = 0; i < paths.count; i++) {
        lod_error error;
        if (lod_plugins_load(&service->plugins, paths.at[i], &error) != LOD_OK) {
            lod_error_within(&error, "plugins[%zu]", i);
            return lodd_setup_complain(service->setup, &error);
        }
    }
    for (size_t i = 0; i < service->plugins.types.count; i++) {
        lod_log_info("custom heuristic type \"%s\"", service->plugins.types.at[i]->name);
    }
    return true;
}

static int compare_types(const void *left, const void *right)
{
    return strcmp((*(const lod_custom_type *const *)left)->name,
                  (*(const lod_custom_type *const *)right)->name);
}

static lod_status choose_database(lodd_service *service, lod_error *error)
{
    lod_plugins *plugins = &service->plugins;
    if (plugins->types.count > 0) {
        qsort(plugins->types.at, plugins->types.count, sizeof(lod_custom_type *), compare_types);
    }
    wire_buffer names = {0};
    for (size_t i = 0; i < plugins->types.count; i++) {
        wire_pack_raw(&names, lod_text_of(i > 0 ? ", " : ""));
        wire_pack_raw(&names, lod_text_of(plugins->types.at[i]->name));
    }
    wire_pack_raw(&names, (lod_text){"", 1});
    service->type_names = names.at;
    service->database_url = strdup(service->setup->config.database);
    service->database_password = service->setup->database_password;
    return names.failed || service->database_url == NULL ? lod_fail_memory(error) : LOD_OK;
}

static lod_status create_server(lodd_service *service, uv_loop_t *loop, bool checking,
                                lod_error *error)
{
    const lodd_config *config = &service->setup->config;
    if (!checking) {
        if (lodd_process_state_dir(config, &service->state_dir, error) != LOD_OK ||
            (config->database != NULL && choose_database(service, error) != LOD_OK)) {
            return error->status;
        }
        lod_log_info("keeping scenes in %s", config->database != NULL ? "PostgreSQL"
                                             : config->in_memory      ? "memory"
                                                                      : service->state_dir);
        lodd_process_fit_file_limit(config->limits.connections);
        lodd_process_check_file_limit(config->limits.connections);
    }
    lod_server_settings settings = settings_of(service);
    if (lod_server_create(loop, &settings, &service->server, error) != LOD_OK) {
        return error->status;
    }
    if (checking || !lodd_listeners_have_http(&service->listeners)) {
        return LOD_OK;
    }
    if (lod_http_create(loop, service->server, &service->http, error) != LOD_OK) {
        return error->status;
    }
    lod_http_configure(service->http, &settings, &service->setup->guard);
    return LOD_OK;
}

static void note_served(void *outcome, bool ok)
{
    *(int *)outcome = ok;
}

/* Nobody is being served yet, so this thread does it all. */
static bool serve_first_files(lodd_setup *setup, lod_catalog *catalog)
{
    int ok = -1;
    lodd_scenes_serve(&setup->scenes, catalog, note_served, &ok);
    lod_sched_drain(catalog->sched);
    /* A file waits if a shared scene has its name, and is being followed. */
    while (ok < 0) {
        lod_store_wait(catalog->store);
        lod_sched_drain(catalog->sched);
    }
    return ok;
}

bool lodd_service_start(lodd_service *service, uv_loop_t *loop, const lodd_options *options)
{
    lodd_setup *setup = service->setup = lodd_setup_load(options, NULL);
    if (setup == NULL) {
        return false;
    }
    lod_log_set_level(setup->config.log_level);
    hash_fixed_keys(&setup->config, service->fixed);
    if (!lodd_listeners_choose(&service->listeners, options, setup) ||
        !lodd_listeners_are_safe(&service->listeners, setup) || !load_plugins(service)) {
        return false;
    }
    bool checking = options->action == LODD_CHECK;
    lod_error error;
    if (create_server(service, loop, checking, &error) != LOD_OK) {
        lod_log_error("%s", lod_error_message(&error).text);
        return false;
    }
    lod_catalog *catalog = lod_server_catalog(service->server);
    if (!serve_first_files(setup, catalog)) {
        return false;
    }
    if (!checking && lod_sched_start(catalog->sched, &error) != LOD_OK) {
        lod_log_error("%s", lod_error_message(&error).text);
        return false;
    }
    return checking ||
           lodd_listeners_open(&service->listeners, loop, service->server, service->http);
}

/* A file that was caught half written must not drop every scene, or let everyone in. */
static bool looks_whole(const lodd_service *service, const lodd_setup *setup)
{
    if (service->setup->config.tokens != NULL && setup->config.tokens == NULL) {
        lod_log_error("the configuration has lost \"tokens\"; only a restart turns them off");
        return false;
    }
    if (!service->setup->config.is_empty && setup->config.is_empty) {
        lod_log_error("the configuration is now empty; to go back to the defaults, write {} in it");
        return false;
    }
    return true;
}

static void take_settings(lodd_service *service, lodd_setup *setup)
{
    lodd_setup *old = service->setup;
    service->setup = setup;
    lod_server_settings settings = settings_of(service);
    lod_server_reload(service->server, &settings);
    if (service->http != NULL) {
        lod_http_configure(service->http, &settings, &setup->guard);
    }
    lod_log_set_level(setup->config.log_level);
    warn_of_fixed_keys(service);
    lodd_process_check_file_limit(setup->config.limits.connections);
    lodd_setup_destroy(old);
}

static void end_reload(void *context, bool ok)
{
    lodd_service *service = context;
    lodd_setup *setup = service->next_setup;
    service->next_setup = NULL;
    if (ok && !service->is_stopping) {
        take_settings(service, setup);
    } else {
        lodd_setup_destroy(setup);
    }
    service->reloaded(service->context, ok);
}

void lodd_service_reload(lodd_service *service, lodd_setup *setup)
{
    service->next_setup = setup;
    if (lodd_listeners_are_safe(&service->listeners, setup) && looks_whole(service, setup)) {
        lodd_scenes_serve(&setup->scenes, lod_server_catalog(service->server), end_reload, service);
    } else {
        end_reload(service, false);
    }
}

static void server_stopped(void *context, lod_status status)
{
    lodd_service *service = context;
    service->lost_data = status != LOD_OK;
    lod_http_close(service->http);
}

void lodd_service_stop(lodd_service *service)
{
    service->is_stopping = true;
    lodd_listeners_close(&service->listeners);
    if (service->server != NULL) {
        lod_server_stop(service->server, server_stopped, service);
    }
}

void lodd_service_free(lodd_service *service)
{
    lod_http_destroy(service->http);
    lod_server_destroy(service->server);
    free(service->state_dir);
    free(service->database_url);
    lod_free(service->type_names);
    lod_plugins_close(&service->plugins);
    lodd_setup_destroy(service->setup);
}
