#include "quota/quota.h"

#include "base/memory.h"

#include <assert.h>
#include <sys/param.h>

enum {
    RESERVED_SHARE = 4,   /* one part in this many, of each resource */
    OVERDRAFT_SHARE = 12, /* of `memory`, and likewise the next three */
    MOST_WITHHELD_SHARE = 8,
    INPUT_SHARE = 4,
    OUTPUT_SHARE = 8,
    PROGRAM_SIZE = 16 << 20, /* code, stacks and libraries' own memory, which no account counts */
    ADMIN_CONNECTIONS = 16,  /* the overdraft of `connections` */
};

static const lod_account_kind daemon_kinds[] = {
    [LOD_CONNECTIONS] = {"connections", "the daemon", "connections"},
    [LOD_SCENES] = {"scenes", "the daemon", "scenes"},
    [LOD_VIEWS] = {"views", "the daemon", "views"},
};

static const lod_account_kind tenant_kinds[LOD_RESOURCE_COUNT] = {
    [LOD_VIEWS] = {"views", "a token", "views"},
    [LOD_VIEW_MEMORY] = {"view_memory", "a token", "bytes of memory in views"},
    [LOD_INPUT_MEMORY] = {"memory", "a token", "bytes of memory in unfinished messages"},
};

lod_status lod_quota_init(lod_quota *quota, lod_error *error)
{
    lod_list_init(&quota->tenants);
    quota->connection_views = (lod_account_kind){"views", "a connection", "views"};
    quota->connection_view_memory =
        (lod_account_kind){"view_memory", "a connection", "bytes of memory in views"};
    for (lod_resource resource = 0; resource < LOD_RESOURCE_COUNT; resource++) {
        quota->tenant_kinds[resource] = tenant_kinds[resource];
        lod_account_kind_set_terms(&quota->tenant_kinds[resource], (lod_account_terms){SIZE_MAX});
    }
    quota->totals[LOD_MEMORY] = lod_allocator_account();
    for (lod_resource resource = 0; resource < LOD_MEMORY; resource++) {
        quota->daemon_kinds[resource] = daemon_kinds[resource];
        quota->totals[resource] = lod_account_open(NULL, &quota->daemon_kinds[resource]);
        if (quota->totals[resource] == NULL) {
            return lod_fail_memory(error);
        }
    }
    quota->unowned_scenes =
        lod_account_open(quota->totals[LOD_MEMORY], &quota->tenant_kinds[LOD_SCENE_MEMORY]);
    return quota->unowned_scenes == NULL ? lod_fail_memory(error) : LOD_OK;
}

void lod_tenant_release(lod_tenant *tenant)
{
    if (tenant != NULL && --tenant->references == 0) {
        for (lod_resource resource = 0; resource < LOD_RESOURCE_COUNT; resource++) {
            lod_account_close(tenant->accounts[resource]);
        }
        lod_unlink(&tenant->in_quota);
        lod_free(tenant);
    }
}

lod_tenant *lod_tenant_retain(lod_tenant *tenant)
{
    tenant->references++;
    return tenant;
}

void lod_quota_close(lod_quota *quota)
{
    LOD_EACH (tenant, &quota->tenants, lod_tenant, in_quota) {
        assert(tenant->references == 1);
        lod_tenant_release(tenant);
    }
    for (lod_resource resource = 0; resource < LOD_MEMORY; resource++) {
        lod_account_close(quota->totals[resource]);
    }
    lod_account_close(quota->unowned_scenes);
}

static size_t reserve_of(size_t limit, size_t tenant_count)
{
    size_t reserve = limit / RESERVED_SHARE / tenant_count;
    bool is_one_too_many = limit / 2 < tenant_count;
    return tenant_count == 1 ? 0 : reserve > 0 ? reserve : !is_one_too_many;
}

static void set_reserves(const lod_tenant *tenant)
{
    const lod_server_limits *limits = &tenant->quota->limits;
    lod_error unused;
    bool publishes = lod_token_check_role(tenant->token, LOD_ROLE_PUBLISHER, &unused) == LOD_OK;
    const size_t totals[] = {
        [LOD_CONNECTIONS] = limits->connections,
        [LOD_SCENES] = publishes ? limits->scenes : 0,
        [LOD_VIEWS] = limits->views,
        [LOD_MEMORY] = limits->memory,
    };
    for (lod_resource resource = 0; resource <= LOD_MEMORY; resource++) {
        size_t total = tenant->is_revoked ? 0 : totals[resource];
        lod_account_set_reserve(tenant->accounts[resource],
                                reserve_of(total, tenant->quota->tenant_count));
    }
}

/* The quota keeps a reference to each tenant until it is revoked, for the sake of its reserves. */
static lod_tenant *find_or_add(lod_quota *quota, const lod_token *token)
{
    LOD_EACH (tenant, &quota->tenants, lod_tenant, in_quota) {
        if (tenant->token == token) {
            return tenant;
        }
    }
    lod_tenant *tenant = lod_malloc(sizeof *tenant);
    if (tenant == NULL) {
        return NULL;
    }
    *tenant = (lod_tenant){quota, token, .references = 1};
    lod_list_init(&tenant->detached);
    for (lod_resource resource = 0; resource < LOD_RESOURCE_COUNT; resource++) {
        lod_account *parent = resource <= LOD_MEMORY            ? quota->totals[resource]
                              : resource == LOD_DETACHED_MEMORY ? NULL
                                                                : tenant->accounts[LOD_MEMORY];
        tenant->accounts[resource] = lod_account_open(parent, &quota->tenant_kinds[resource]);
        if (tenant->accounts[resource] == NULL) {
            lod_tenant_release(tenant);
            return NULL;
        }
    }
    lod_list_append(&quota->tenants, &tenant->in_quota);
    set_reserves(tenant);
    return tenant;
}

lod_tenant *lod_tenant_acquire(lod_quota *quota, const lod_token *token)
{
    lod_tenant *tenant = find_or_add(quota, token);
    return tenant == NULL ? NULL : lod_tenant_retain(tenant);
}

void lod_quota_limit_memory(size_t limit)
{
    size_t withheld = MIN((size_t)PROGRAM_SIZE, limit / MOST_WITHHELD_SHARE);
    lod_account_kind_set_terms(lod_allocator_kind(),
                               (lod_account_terms){limit, limit / OVERDRAFT_SHARE, withheld});
}

static void set_limits(lod_quota *quota)
{
    const lod_server_limits *limits = &quota->limits;
    bool has_tokens = quota->tokens != NULL;
    const struct {
        lod_account_kind *kind;
        bool applies;
        size_t limit, overdraft;
    } rows[] = {
        {&quota->daemon_kinds[LOD_CONNECTIONS], true, limits->connections, ADMIN_CONNECTIONS},
        {&quota->daemon_kinds[LOD_SCENES], true, limits->scenes},
        {&quota->daemon_kinds[LOD_VIEWS], true, limits->views},
        {&quota->tenant_kinds[LOD_VIEWS], has_tokens, limits->views_per_token},
        {&quota->tenant_kinds[LOD_VIEW_MEMORY], has_tokens, limits->view_memory_per_token},
        {&quota->tenant_kinds[LOD_INPUT_MEMORY], has_tokens, limits->memory / INPUT_SHARE},
        {&quota->connection_views, true, limits->views_per_connection},
        {&quota->connection_view_memory, true, limits->view_memory_per_connection},
    };
    for (size_t at = 0; at < sizeof rows / sizeof *rows; at++) {
        size_t limit = rows[at].applies ? rows[at].limit : SIZE_MAX;
        lod_account_kind_set_terms(rows[at].kind, (lod_account_terms){limit, rows[at].overdraft});
    }
    lod_quota_limit_memory(limits->memory);
}

void lod_quota_configure(lod_quota *quota, const lod_server_limits *limits,
                         const lod_tokens *tokens, bool admits_tokenless)
{
    quota->limits = *limits;
    lod_limits_complete(&quota->limits);
    quota->tokens = tokens;
    size_t token_count = tokens == NULL ? 0 : lod_tokens_count(tokens);
    quota->tenant_count = token_count + (admits_tokenless || token_count == 0);
    set_limits(quota);

    LOD_EACH (tenant, &quota->tenants, lod_tenant, in_quota) {
        bool needs_token = tenant->token != NULL || !admits_tokenless;
        tenant->token = tenant->token == NULL || tokens == NULL
                            ? NULL
                            : lod_tokens_find_again(tokens, tenant->token);
        tenant->is_revoked = needs_token && tenant->token == NULL;
        set_reserves(tenant);
        if (tenant->is_revoked) {
            lod_unlink(&tenant->in_quota);
            lod_tenant_release(tenant);
        }
    }
    for (size_t at = 0; at < token_count; at++) {
        find_or_add(quota, lod_tokens_at(tokens, at)); /* or else when it is first used */
    }
}

bool lod_tenant_is_congested(const lod_tenant *tenant)
{
    size_t share = tenant->quota->limits.memory / OUTPUT_SHARE / tenant->quota->tenant_count;
    return tenant->awaited_size > share ||
           lod_account_used(tenant->accounts[LOD_OUTPUT_MEMORY]) / 2 > share;
}

bool lod_tenant_is_full(const lod_tenant *tenant, size_t size)
{
    return lod_account_check(tenant->accounts[LOD_MEMORY], size, LOD_GROWTH) != NULL;
}

bool lod_tenant_is_crowded(const lod_tenant *tenant)
{
    const lod_server_limits *limits = &tenant->quota->limits;
    lod_account *const *accounts = tenant->accounts;
    return tenant->detached_count > 0 && tenant->quota->tokens != NULL &&
           (lod_account_used(accounts[LOD_VIEWS]) + tenant->detached_count >
                limits->views_per_token ||
            lod_account_used(accounts[LOD_VIEW_MEMORY]) +
                    lod_account_used(accounts[LOD_DETACHED_MEMORY]) >
                limits->view_memory_per_token);
}

bool lod_quota_is_crowded(const lod_quota *quota)
{
    return quota->detached_count > 0 &&
           (lod_account_used(quota->totals[LOD_VIEWS]) + quota->detached_count >
                quota->limits.views ||
            lod_account_used(quota->totals[LOD_MEMORY]) +
                    lod_quota_used(quota, LOD_DETACHED_MEMORY) >
                quota->limits.memory);
}

size_t lod_quota_used(const lod_quota *quota, lod_resource resource)
{
    return lod_account_kind_total(&quota->tenant_kinds[resource]);
}
