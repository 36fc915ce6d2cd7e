#include "access/tokens.h"

#include <stdlib.h>
#include <string.h>

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/sha.h>

typedef struct digest {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
} digest;

struct lod_token {
    digest digest;
    char *name;
    size_t index;
    lod_role role;
    char **scenes; /* NULL for all */
    size_t scene_count;
};

struct lod_tokens {
    size_t count;
    lod_token at[];
};

const char *lod_role_name(lod_role role)
{
    static const char *const names[] = {
        [LOD_ROLE_VIEWER] = "viewer",
        [LOD_ROLE_PUBLISHER] = "publisher",
        [LOD_ROLE_ADMIN] = "admin",
    };
    return names[role];
}

/* Digests are all of one length, so comparing them gives away no secret's length either. */
static lod_status make_digest(lod_text secret, digest *made, lod_error *error)
{
    if (SHA256((const unsigned char *)secret.data, secret.size, made->bytes) == NULL) {
        ERR_clear_error();
        return lod_fail_memory(error);
    }
    return LOD_OK;
}

static const lod_token *find_digest(const lod_token *tokens, size_t count, const digest *wanted)
{
    const lod_token *found = NULL;
    for (size_t at = 0; at < count; at++) {
        if (CRYPTO_memcmp(&tokens[at].digest, wanted, sizeof *wanted) == 0) {
            found = &tokens[at];
        }
    }
    return found;
}

static lod_status read_digest(const char *path, digest *made, lod_error *error)
{
    lod_secret secret;
    lod_status status = lod_secret_read(path, &secret, error);
    if (status == LOD_OK) {
        status = make_digest(lod_text_of(secret.text), made, error);
    }
    explicit_bzero(&secret, sizeof secret);
    return status;
}

static lod_status load_secret(lod_token *token, const lod_token_config *config, lod_error *error)
{
    if ((config->file == NULL) == (config->credential == NULL)) {
        return lod_fail(error, LOD_BAD_REQUEST, "give either `file` or `credential`");
    }
    if (config->file != NULL) {
        lod_status status = read_digest(config->file, &token->digest, error);
        return status == LOD_OK ? LOD_OK : lod_error_within(error, "file");
    }
    char *path;
    lod_status status = lod_credential_path(config->credential, &path, error);
    if (status == LOD_OK) {
        status = read_digest(path, &token->digest, error);
        free(path);
    }
    return status == LOD_OK ? LOD_OK : lod_error_within(error, "credential");
}

static lod_status load_scenes(lod_token *token, const lod_token_config *config, lod_error *error)
{
    if (config->scenes == NULL) {
        return LOD_OK;
    }
    token->scenes = calloc(config->scene_count + 1, sizeof *token->scenes); /* never 0 bytes */
    if (token->scenes == NULL) {
        return lod_fail_memory(error);
    }
    token->scene_count = config->scene_count;
    for (size_t at = 0; at < config->scene_count; at++) {
        const char *pattern = config->scenes[at];
        const char *star = strchr(pattern, '*');
        if (pattern[0] == '\0' || (star != NULL && star[1] != '\0')) {
            lod_fail(error, LOD_BAD_REQUEST, "expected a scene's name, with `*` only at its end");
            return lod_error_within(error, "scenes[%zu]", at);
        }
        token->scenes[at] = strdup(pattern);
        if (token->scenes[at] == NULL) {
            return lod_fail_memory(error);
        }
    }
    return LOD_OK;
}

static lod_status check_name(const lod_token_config *configs, size_t index, lod_error *error)
{
    if (configs[index].name[0] == '\0') {
        return lod_fail(error, LOD_BAD_REQUEST, "a token needs a name");
    }
    for (size_t at = 0; at < index; at++) {
        if (strcmp(configs[at].name, configs[index].name) == 0) {
            return lod_fail(error, LOD_CONFLICT, "tokens[%zu] has the same name", at);
        }
    }
    return LOD_OK;
}

static lod_status load_token(lod_tokens *tokens, size_t index, const lod_token_config *configs,
                             lod_error *error)
{
    const lod_token_config *config = &configs[index];
    lod_token *token = &tokens->at[index];
    token->index = index;
    token->role = config->role;
    if (check_name(configs, index, error) != LOD_OK) {
        return lod_error_within(error, "name");
    }
    token->name = strdup(config->name);
    if (token->name == NULL) {
        return lod_fail_memory(error);
    }
    if (load_scenes(token, config, error) != LOD_OK ||
        load_secret(token, config, error) != LOD_OK) {
        return error->status;
    }
    const lod_token *twin = find_digest(tokens->at, index, &token->digest);
    if (twin != NULL) {
        return lod_fail(error, LOD_CONFLICT, "tokens[%zu] has the same secret", twin->index);
    }
    return LOD_OK;
}

lod_status lod_tokens_load(const lod_token_config *configs, size_t count, lod_tokens **tokens,
                           lod_error *error)
{
    lod_tokens *loaded = calloc(1, sizeof *loaded + count * sizeof loaded->at[0]);
    if (loaded == NULL) {
        return lod_fail_memory(error);
    }
    loaded->count = count;
    for (size_t at = 0; at < count; at++) {
        if (load_token(loaded, at, configs, error) != LOD_OK) {
            lod_tokens_destroy(loaded);
            return lod_error_within(error, "tokens[%zu]", at);
        }
    }
    *tokens = loaded;
    return LOD_OK;
}

void lod_tokens_destroy(lod_tokens *tokens)
{
    for (size_t at = 0; tokens != NULL && at < tokens->count; at++) {
        lod_token *token = &tokens->at[at];
        for (size_t scene = 0; scene < token->scene_count; scene++) {
            free(token->scenes[scene]);
        }
        free(token->scenes);
        free(token->name);
    }
    free(tokens);
}

lod_status lod_tokens_find(const lod_tokens *tokens, lod_text secret, const lod_token **token,
                           lod_error *error)
{
    if (secret.size == 0) {
        return lod_fail(error, LOD_UNAUTHORIZED, "this daemon needs a token");
    }
    digest offered;
    if (make_digest(secret, &offered, error) != LOD_OK) {
        return error->status;
    }
    const lod_token *found = find_digest(tokens->at, tokens->count, &offered);
    if (found == NULL) {
        return lod_fail(error, LOD_UNAUTHORIZED, "the token is not one of this daemon's");
    }
    *token = found;
    return LOD_OK;
}

const lod_token *lod_tokens_find_again(const lod_tokens *tokens, const lod_token *old)
{
    return find_digest(tokens->at, tokens->count, &old->digest);
}

size_t lod_tokens_count(const lod_tokens *tokens)
{
    return tokens->count;
}

const lod_token *lod_tokens_at(const lod_tokens *tokens, size_t index)
{
    return &tokens->at[index];
}

const char *lod_token_name(const lod_token *token)
{
    return token->name;
}

size_t lod_token_index(const lod_token *token)
{
    return token->index;
}

static bool matches(const char *pattern, lod_text scene)
{
    size_t size = strcspn(pattern, "*");
    if (scene.size < size || (size > 0 && memcmp(pattern, scene.data, size) != 0)) {
        return false;
    }
    return pattern[size] == '*' || scene.size == size || scene.data[size] == '~';
}

bool lod_token_covers(const lod_token *token, lod_text scene)
{
    if (token == NULL || token->scenes == NULL) {
        return true;
    }
    for (size_t at = 0; at < token->scene_count; at++) {
        if (matches(token->scenes[at], scene)) {
            return true;
        }
    }
    return false;
}

static bool includes_pattern(const lod_token *token, const char *pattern)
{
    lod_text start = {pattern, strcspn(pattern, "*")};
    for (size_t at = 0; at < token->scene_count; at++) {
        /* "city" matches the start of "city*", but not all that may follow. */
        bool is_narrower =
            pattern[start.size] == '*' && lod_text_equal(start, lod_text_of(token->scenes[at]));
        if (matches(token->scenes[at], start) && !is_narrower) {
            return true;
        }
    }
    return false;
}

bool lod_token_includes(const lod_token *token, const lod_token *other)
{
    if (token == NULL || token->scenes == NULL) {
        return true;
    }
    if (other == NULL || other->scenes == NULL) {
        return includes_pattern(token, "*");
    }
    for (size_t at = 0; at < other->scene_count; at++) {
        if (!includes_pattern(token, other->scenes[at])) {
            return false;
        }
    }
    return true;
}

lod_status lod_token_check_scene(const lod_token *token, lod_text scene, lod_error *error)
{
    if (lod_token_covers(token, scene)) {
        return LOD_OK;
    }
    return lod_fail(error, LOD_FORBIDDEN, "the token does not cover the scene \"%s\"",
                    lod_quote(scene).text);
}

lod_status lod_token_check_role(const lod_token *token, lod_role needed, lod_error *error)
{
    if (token == NULL || token->role >= needed) {
        return LOD_OK;
    }
    return lod_fail(error, LOD_FORBIDDEN, "this needs the role %s, and the token's is %s",
                    lod_role_name(needed), lod_role_name(token->role));
}
