/* Tokens: who may do what, to which scenes. Only digests of the secrets are kept, and no error
 * quotes one. */
#ifndef LOD_ACCESS_TOKENS_H
#define LOD_ACCESS_TOKENS_H

#include "access/secret.h"

/* Each may do all that those before it may, so roles compare with `>=`. */
typedef enum lod_role {
    LOD_ROLE_VIEWER,    /* reads scenes, and has views */
    LOD_ROLE_PUBLISHER, /* registers, moves, replaces and drops */
    LOD_ROLE_ADMIN,     /* watches over the daemon and its clients, backs up and restores */
} lod_role;

/* "viewer", "publisher" or "admin". Static storage. */
const char *lod_role_name(lod_role role);

/* A token as the configuration gives it. */
typedef struct lod_token_config {
    const char *name; /* for logs and limits; no secret */
    lod_role role;

    /* Exactly one: a file that holds the secret alone, or the name of a systemd credential. */
    const char *file;
    const char *credential;

    /* Scene names, in which a final `*` stands for any ending. NULL means every scene. A name also
     * covers its staging scenes: itself, then `~`, then anything. */
    const char *const *scenes;
    size_t scene_count;
} lod_token_config;

typedef struct lod_tokens lod_tokens;
typedef struct lod_token lod_token; /* lives as long as its lod_tokens */

/* Reads the secrets, and copies the rest. An error's place is like `tokens[2].file`. */
lod_status lod_tokens_load(const lod_token_config *configs, size_t count, lod_tokens **tokens,
                           lod_error *error);
void lod_tokens_destroy(lod_tokens *tokens); /* NULL is allowed */

/* Finds the token with this secret, in a time that tells nothing of any token's secret.
 * LOD_UNAUTHORIZED if there is none. */
lod_status lod_tokens_find(const lod_tokens *tokens, lod_text secret, const lod_token **token,
                           lod_error *error);

/* After a reload: the token with the secret that `old` has, or NULL if that is revoked. */
const lod_token *lod_tokens_find_again(const lod_tokens *tokens, const lod_token *old);

size_t lod_tokens_count(const lod_tokens *tokens);
const lod_token *lod_tokens_at(const lod_tokens *tokens, size_t index);

const char *lod_token_name(const lod_token *token);
size_t lod_token_index(const lod_token *token); /* its place among the configs */

/* A NULL token, as on a daemon that has none, passes all three. The checks give LOD_FORBIDDEN. */
bool lod_token_covers(const lod_token *token, lod_text scene);
lod_status lod_token_check_scene(const lod_token *token, lod_text scene, lod_error *error);
lod_status lod_token_check_role(const lod_token *token, lod_role needed, lod_error *error);

/* True if `token` covers every scene that `other` does. NULL stands for a token that covers all. */
bool lod_token_includes(const lod_token *token, const lod_token *other);

#endif
