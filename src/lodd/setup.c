#include "lodd/setup.h"

#include "quota/quota.h"

#include <stdlib.h>

static lod_status read_config(lodd_setup *setup, const lodd_options *options, lod_error *error)
{
    document_file *file = &setup->file;
    const char *path = options->config_path ? options->config_path : "the defaults";
    lod_status status = options->config_path ? document_load(file, path, error)
                                             : document_parse(file, path, lod_text_of(""), error);
    if (status != LOD_OK ||
        lodd_config_read(&file->arena, &file->value, path, &setup->config, error) != LOD_OK) {
        return error->status;
    }
    return lodd_options_apply(options, &file->arena, &setup->config, error);
}

static lod_status load_guard(lodd_setup *setup, lod_error *error)
{
    lodd_strings origins = setup->config.allowed_origins;
    lodd_strings hosts = setup->config.allowed_hosts;
    setup->guard = (lod_guard){origins.at, origins.count, hosts.at, hosts.count};
    return lod_guard_check(&setup->guard, error);
}

static lod_status load_tokens(lodd_setup *setup, const lodd_options *options, lod_error *error)
{
    const lodd_config *config = &setup->config;
    if (config->tokens != NULL) {
        return lod_tokens_load(config->tokens, config->token_count, &setup->tokens, error);
    }
    if (options->default_token == NULL) {
        return LOD_OK;
    }
    lod_token_config token = {"default", LOD_ROLE_ADMIN, options->default_token};
    lod_error cause;
    if (lod_tokens_load(&token, 1, &setup->tokens, &cause) != LOD_OK) {
        return lod_fail(error, cause.status,
                        "there are no \"tokens\", and --default-token fails: %s", cause.cause);
    }
    return LOD_OK;
}

/* Leaves `*path` NULL for a plain file. */
static lod_status find_credential(lodd_pem pem, const char *key, char **path, lod_error *error)
{
    if (pem.credential != NULL && lod_credential_path(pem.credential, path, error) != LOD_OK) {
        return lod_error_within(error, "tls.%s_credential", key);
    }
    return LOD_OK;
}

static lod_status load_tls(lodd_setup *setup, lod_error *error)
{
    const lodd_config *config = &setup->config;
    if (!config->has_tls) {
        return LOD_OK;
    }
    char *certificate = NULL;
    char *key = NULL;
    bool ok = find_credential(config->certificate, "certificate", &certificate, error) == LOD_OK &&
              find_credential(config->key, "key", &key, error) == LOD_OK &&
              lod_tls_server_context(certificate ? certificate : config->certificate.file,
                                     key ? key : config->key.file, &setup->tls, error) == LOD_OK;
    free(certificate);
    free(key);
    return ok ? LOD_OK : error->status;
}

static lod_status load_database_password(lodd_setup *setup, lod_error *error)
{
    const char *name = setup->config.database_password_credential;
    char *path = NULL;
    bool ok = name == NULL || setup->config.database == NULL ||
              (lod_credential_path(name, &path, error) == LOD_OK &&
               lod_secret_read(path, &setup->database_password, error) == LOD_OK);
    free(path);
    return ok ? LOD_OK : lod_error_within(error, "database_password_credential");
}

static bool load(lodd_setup *setup, const lodd_options *options, const lodd_setup *current)
{
    lod_error error;
    if (read_config(setup, options, &error) != LOD_OK || load_guard(setup, &error) != LOD_OK ||
        load_tokens(setup, options, &error) != LOD_OK || load_tls(setup, &error) != LOD_OK ||
        load_database_password(setup, &error) != LOD_OK) {
        return lodd_setup_complain(setup, &error);
    }
    if (current != NULL && setup->config.limits.memory > current->config.limits.memory) {
        lod_quota_limit_memory(setup->config.limits.memory);
    }
    return lodd_scenes_read(&setup->scenes, &setup->config, current ? &current->scenes : NULL);
}

lodd_setup *lodd_setup_load(const lodd_options *options, const lodd_setup *current)
{
    lodd_setup *setup = calloc(1, sizeof *setup);
    if (setup == NULL) {
        lod_log_error("cannot read the configuration: out of memory");
    } else if (!load(setup, options, current)) {
        lodd_setup_destroy(setup);
        setup = NULL;
    }
    return setup;
}

void lodd_setup_destroy(lodd_setup *setup)
{
    if (setup == NULL) {
        return;
    }
    lodd_scenes_close(&setup->scenes);
    lod_tls_context_destroy(setup->tls);
    lod_tokens_destroy(setup->tokens);
    document_close(&setup->file);
    free(setup);
}

bool lodd_setup_complain(const lodd_setup *setup, const lod_error *error)
{
    lod_log_error("%s", document_message(&setup->file, error).text);
    return false;
}
