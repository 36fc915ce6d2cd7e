/* Shares the daemon's resources among tokens.
 *
 * A tenant is all that one token holds; a daemon without tokens has a single one. A quarter of each
 * resource is divided equally into the tenants' reserves, and the rest goes to whoever asks first.
 * The functions here are for the loop's thread. */
#ifndef LOD_QUOTA_QUOTA_H
#define LOD_QUOTA_QUOTA_H

#include "access/tokens.h"
#include "base/list.h"
#include "quota/allocator.h"
#include "quota/limits.h"

/* A tenant has one account for each. */
typedef enum lod_resource {
    LOD_CONNECTIONS,
    LOD_SCENES,
    LOD_VIEWS, /* watches too */
    LOD_MEMORY,

    /* The parts of its memory. */
    LOD_SCENE_MEMORY,
    LOD_VIEW_MEMORY,
    LOD_INPUT_MEMORY,
    LOD_OUTPUT_MEMORY,

    /* Of views that wait to be resumed. It counts towards no limit, so that such views never cause
     * a refusal; lod_tenant_is_crowded() says when they must go. */
    LOD_DETACHED_MEMORY,
    LOD_RESOURCE_COUNT,
} lod_resource;

/* What is counted for each connection, and for each tenant. */
typedef enum lod_tally {
    LOD_TALLY_TIME, /* nanoseconds, on the loop and in tasks */
    LOD_TALLY_MESSAGES,
    LOD_TALLY_RECEIVED, /* bytes */
    LOD_TALLY_SENT,
    LOD_TALLY_ERRORS,
    LOD_TALLY_COUNT,
} lod_tally;

typedef struct lod_quota {
    lod_server_limits limits;
    const lod_tokens *tokens; /* NULL if there are none */
    lod_list tenants;
    size_t detached_count; /* of all tenants */
    size_t tenant_count;   /* less those whose token is revoked */

    lod_account *totals[LOD_MEMORY + 1];
    lod_account *unowned_scenes; /* the memory of those from files, and from the store */
    lod_account_kind daemon_kinds[LOD_MEMORY];
    lod_account_kind tenant_kinds[LOD_RESOURCE_COUNT];
    lod_account_kind connection_view_memory, connection_views;
} lod_quota;

typedef struct lod_tenant {
    lod_quota *quota;
    const lod_token *token; /* NULL for clients that need none, and once it is revoked */
    bool is_revoked;
    lod_account *accounts[LOD_RESOURCE_COUNT];
    size_t awaited_size; /* of the shared output that its clients have yet to read, for each */
    lod_list detached;   /* its views that wait to be resumed, oldest first */
    size_t detached_count;
    size_t references;
    uint64_t tallies[LOD_TALLY_COUNT];
    lod_link in_quota;
} lod_tenant;

/* Starts from all zero, with no limits and no tenants. Close it after a failure too. */
lod_status lod_quota_init(lod_quota *quota, lod_error *error);

/* Every tenant that was acquired must have been released. */
void lod_quota_close(lod_quota *quota);

/* Borrows `tokens` until the next call, during which it still needs the old ones. A tenant whose
 * secret is not among the new ones is revoked, and so is that of no token unless
 * `admits_tokenless`. */
void lod_quota_configure(lod_quota *quota, const lod_server_limits *limits,
                         const lod_tokens *tokens, bool admits_tokenless);

/* Sets the limit on memory alone, until the quota is next configured. Any thread may call it. */
void lod_quota_limit_memory(size_t limit);

/* The tenant of a token, or of NULL for clients that need none. NULL if memory ran out. */
lod_tenant *lod_tenant_acquire(lod_quota *quota, const lod_token *token);
lod_tenant *lod_tenant_retain(lod_tenant *tenant);
void lod_tenant_release(lod_tenant *tenant); /* NULL is allowed */

/* True if its clients together have so much output waiting that it should not be given more than
 * it can be without. */
bool lod_tenant_is_congested(const lod_tenant *tenant);

/* True if `size` more bytes would take it into the overdraft. */
bool lod_tenant_is_full(const lod_tenant *tenant, size_t size);

/* True if views that wait to be resumed take the tenant, or the daemon, past a limit. */
bool lod_tenant_is_crowded(const lod_tenant *tenant);
bool lod_quota_is_crowded(const lod_quota *quota);

/* What all tenants use of a resource. */
size_t lod_quota_used(const lod_quota *quota, lod_resource resource);

#endif
