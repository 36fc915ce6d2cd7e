#include "lodd/config.h"

#include "lodd/quantity.h"
#include "wire/request.h"

#include <stdio.h>
#include <string.h>

/* A key with nothing after it is a mistake, such as an unset variable in a template, and its reader
 * refuses the nil. WIRE_OPTIONAL is for the lists whose lines may all be commented out. */
#define SETTING(key, read, type, member) \
    WIRE_FIELD(key, read, offsetof(type, member), WIRE_IS_NULLABLE)
#define SECTION(key, read) WIRE_FIELD(key, read, 0, WIRE_IS_NULLABLE)

/* An empty string is far more often an unset variable in a template than a name. */
static lod_status read_word(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    if (value->type == MSGPACK_OBJECT_STR && wire_text(value).size == 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "must not be empty");
    }
    return wire_read_string(arena, value, out, error);
}

/* A list of strings, or one alone. */
static lod_status read_strings(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    lodd_strings *strings = out;
    if (value->type == MSGPACK_OBJECT_ARRAY) {
        return wire_read_list(arena, value, read_word, sizeof *strings->at, &strings->at,
                              &strings->count, error);
    }
    *strings = (lodd_strings){wire_allocate(arena, 1, sizeof *strings->at, error), 1};
    return strings->at == NULL ? error->status : read_word(arena, value, strings->at, error);
}

lod_status lodd_scene_name_check(lod_text name, lod_error *error)
{
    wire_value value = {MSGPACK_OBJECT_STR, .via.str = {(uint32_t)name.size, name.data}};
    return wire_read_name(NULL, &value, &name, error);
}

static lod_status read_scene(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    lodd_scene_file *scene = out;
    if (lodd_scene_name_check(scene->name, error) != LOD_OK) {
        return error->status;
    }
    return read_word(arena, value, &scene->path, error);
}

static lod_status read_scenes(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    lodd_scene_files *scenes = out;
    return wire_read_named(arena, value, read_scene, sizeof *scenes->at, &scenes->at,
                           &scenes->count, error);
}

static lod_status read_role(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    const char *names[] = {lod_role_name(LOD_ROLE_VIEWER), lod_role_name(LOD_ROLE_PUBLISHER),
                           lod_role_name(LOD_ROLE_ADMIN)};
    size_t role = 0;
    lod_status status = wire_read_choice(value, names, LOD_COUNT_OF(names), &role, error);
    *(lod_role *)out = (lod_role)role;
    return status;
}

static lod_status read_token_scenes(wire_arena *arena, const wire_value *value, void *out,
                                    lod_error *error)
{
    lod_token_config *token = out;
    lodd_strings scenes = {0};
    lod_status status = read_strings(arena, value, &scenes, error);
    token->scenes = scenes.at;
    token->scene_count = scenes.count;
    return status;
}

static lod_status read_token(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("name", read_word, lod_token_config, name),
        WIRE_REQUIRED("role", read_role, lod_token_config, role),
        WIRE_OPTIONAL("file", read_word, lod_token_config, file),
        WIRE_OPTIONAL("credential", read_word, lod_token_config, credential),
        SECTION("scenes", read_token_scenes),
    };
    return wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error);
}

static lod_status read_tokens(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    lodd_config *config = out;
    return wire_read_list(arena, value, read_token, sizeof *config->tokens, &config->tokens,
                          &config->token_count, error);
}

static lod_status check_pem(lodd_pem pem, const char *key, lod_error *error)
{
    if ((pem.file == NULL) == (pem.credential == NULL)) {
        return lod_fail(error, LOD_BAD_REQUEST, "give either \"%s\" or \"%s_credential\"", key,
                        key);
    }
    return LOD_OK;
}

static lod_status read_tls(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_OPTIONAL("certificate", read_word, lodd_config, certificate.file),
        WIRE_OPTIONAL("certificate_credential", read_word, lodd_config, certificate.credential),
        WIRE_OPTIONAL("key", read_word, lodd_config, key.file),
        WIRE_OPTIONAL("key_credential", read_word, lodd_config, key.credential),
    };
    lodd_config *config = out;
    config->has_tls = true;
    if (wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error) != LOD_OK ||
        check_pem(config->certificate, "certificate", error) != LOD_OK) {
        return error->status;
    }
    return check_pem(config->key, "key", error);
}

static lod_status set_limit(const wire_value *value, const lod_limit_info *info,
                            lod_server_limits *limits, lod_error *error)
{
    lod_server_limits ceilings;
    memset(&ceilings, 0xFF, sizeof ceilings);
    ceilings.scene = lod_limits_ceiling();
    size_t most = lod_limit_get(&ceilings, info);

    size_t limit = 0;
    if (lodd_quantity_read(value, info->unit, &limit, error) != LOD_OK) {
        return error->status;
    }
    if (limit < info->least) {
        return lod_fail(error, LOD_BAD_REQUEST, "must be at least %zu", info->least);
    }
    if (limit > most) {
        return lod_fail(error, LOD_BAD_REQUEST, "must be at most %zu", most);
    }
    lod_limit_set(limits, info, limit);
    return LOD_OK;
}

static lod_status read_limits(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    _Static_assert(LOD_LIMIT_COUNT <= 32, "a table has at most 32 fields");
    wire_field fields[LOD_LIMIT_COUNT];
    const wire_value *given[LOD_LIMIT_COUNT] = {0};
    for (size_t i = 0; i < LOD_LIMIT_COUNT; i++) {
        fields[i] = (wire_field){lod_text_of(lod_limit_infos[i].name), wire_read_value,
                                 i * sizeof(wire_value *), WIRE_IS_NULLABLE};
    }
    if (wire_read_fields(arena, value, fields, LOD_LIMIT_COUNT, given, NULL, error) != LOD_OK) {
        return error->status;
    }
    for (size_t i = 0; i < LOD_LIMIT_COUNT; i++) {
        if (given[i] != NULL && set_limit(given[i], &lod_limit_infos[i], out, error) != LOD_OK) {
            return lod_error_within(error, "%s", lod_limit_infos[i].name);
        }
    }
    return LOD_OK;
}

static lod_status read_threads(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    lod_status status = wire_read_size(arena, value, out, error);
    if (status == LOD_OK && *(size_t *)out > LOD_MAX_THREADS) {
        return lod_fail(error, LOD_BAD_REQUEST, "must be at most %d", LOD_MAX_THREADS);
    }
    return status;
}

static lod_status read_database(wire_arena *arena, const wire_value *value, void *out,
                                lod_error *error)
{
    lod_status status = read_word(arena, value, out, error);
    return status == LOD_OK ? store_url_check(*(const char **)out, error) : status;
}

static lod_status read_database_timeout(wire_arena *arena, const wire_value *value, void *out,
                                        lod_error *error)
{
    (void)arena;
    const size_t *timeout = out;
    lod_status status = lodd_quantity_read(value, LOD_UNIT_MILLISECONDS, out, error);
    if (status == LOD_OK && (*timeout < 500 || *timeout > 600000)) {
        return lod_fail(error, LOD_BAD_REQUEST, "must be from 500 ms to 10 minutes");
    }
    return status;
}

static lod_status read_log_level(wire_arena *arena, const wire_value *value, void *out,
                                 lod_error *error)
{
    (void)arena;
    size_t level = 0;
    lod_status status = wire_read_choice(value, lod_log_level_names, LOD_LOG_LEVELS, &level, error);
    *(lod_log_level *)out = (lod_log_level)level;
    return status;
}

/* Puts a folder before relative paths. After a failure it does nothing more. */
typedef struct anchor {
    wire_arena *arena;
    lod_text folder; /* with its final slash */
    lod_error *error;
    bool failed;
} anchor;

/* Only a string that begins with `scheme` is a path. */
static void anchor_path(anchor *base, const char *scheme, const char **string)
{
    size_t skip = strlen(scheme);
    if (base->failed || *string == NULL || strncmp(*string, scheme, skip) != 0 ||
        (*string)[skip] == '/' || (*string)[skip] == '\0') {
        return;
    }
    size_t size = strlen(*string) + base->folder.size + 1;
    char *joined = wire_allocate(base->arena, size, 1, base->error);
    base->failed = joined == NULL;
    if (joined != NULL) {
        (void)snprintf(joined, size, "%s%.*s%s", scheme, (int)base->folder.size, base->folder.data,
                       *string + skip);
        *string = joined;
    }
}

static void anchor_each(anchor *base, const char *scheme, lodd_strings strings)
{
    for (size_t i = 0; i < strings.count; i++) {
        anchor_path(base, scheme, &strings.at[i]);
    }
}

static lod_status anchor_paths(wire_arena *arena, const char *path, lodd_config *config,
                               lod_error *error)
{
    const char *slash = strrchr(path, '/');
    anchor base = {arena, {path, slash == NULL ? 0 : (size_t)(slash - path) + 1}, error};

    anchor_each(&base, "unix:", config->listen);
    anchor_each(&base, "unix:", config->http);
    anchor_each(&base, "", config->plugins);
    anchor_path(&base, "", &config->state_dir);
    anchor_path(&base, "", &config->certificate.file);
    anchor_path(&base, "", &config->key.file);
    for (size_t i = 0; i < config->scenes.count; i++) {
        anchor_path(&base, "", &config->scenes.at[i].path);
    }
    for (size_t i = 0; i < config->token_count; i++) {
        anchor_path(&base, "", &config->tokens[i].file);
    }
    return base.failed ? error->status : LOD_OK;
}

lod_status lodd_config_read(wire_arena *arena, const wire_value *value, const char *path,
                            lodd_config *config, lod_error *error)
{
    static const wire_field fields[] = {
        SETTING("listen", read_strings, lodd_config, listen),
        SETTING("http", read_strings, lodd_config, http),
        WIRE_OPTIONAL("allowed_origins", read_strings, lodd_config, allowed_origins),
        WIRE_OPTIONAL("allowed_hosts", read_strings, lodd_config, allowed_hosts),
        WIRE_OPTIONAL("scenes", read_scenes, lodd_config, scenes),
        SETTING("state_dir", read_word, lodd_config, state_dir),
        SETTING("in_memory", wire_read_bool, lodd_config, in_memory),
        SETTING("database", read_database, lodd_config, database),
        SETTING("database_password_credential", read_word, lodd_config,
                database_password_credential),
        SETTING("database_timeout_ms", read_database_timeout, lodd_config, database_timeout_ms),
        SECTION("tokens", read_tokens),
        SECTION("tls", read_tls),
        SETTING("tls_proxy", wire_read_bool, lodd_config, tls_proxy),
        WIRE_OPTIONAL("limits", read_limits, lodd_config, limits),
        SETTING("threads", read_threads, lodd_config, threads),
        WIRE_OPTIONAL("plugins", read_strings, lodd_config, plugins),
        SETTING("log_level", read_log_level, lodd_config, log_level),
    };
    *config = (lodd_config){
        .is_empty = value->type == MSGPACK_OBJECT_NIL,
        .limits = lod_server_limits_default(),
        .database_timeout_ms = 5000,
        .log_level = LOD_LOG_INFO,
    };
    if (config->is_empty) {
        return LOD_OK;
    }
    if (wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), config, NULL, error) !=
        LOD_OK) {
        return error->status;
    }
    if (config->in_memory && config->state_dir != NULL) {
        lod_fail(error, LOD_BAD_REQUEST, "cannot go with \"state_dir\"");
        return lod_error_within(error, "in_memory");
    }
    if (config->database != NULL && (config->in_memory || config->state_dir != NULL)) {
        lod_fail(error, LOD_BAD_REQUEST, "cannot go with \"state_dir\" or \"in_memory\"");
        return lod_error_within(error, "database");
    }
    return anchor_paths(arena, path, config, error);
}
