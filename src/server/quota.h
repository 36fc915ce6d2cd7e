/* Counts views and memory for each connection, each token and the server, against their limits.
 *
 * Views that have lost their connection are counted apart. They never cause a refusal: the oldest
 * are closed to make room instead. */
#ifndef LOD_SERVER_QUOTA_H
#define LOD_SERVER_QUOTA_H

#include "access/tokens.h"
#include "base/list.h"
#include "server/counters.h"
#include "server/transport.h"

typedef struct lod_usage {
    size_t views; /* watching one counts too */
    size_t memory;
} lod_usage;

/* What all connections with one token hold. */
typedef struct lod_account {
    const lod_token *token; /* NULL where there are none, or once it is revoked */
    lod_usage live, lost;
    size_t buffer_memory;
    lod_list lost_views; /* oldest first */
    size_t holders;
    lod_link in_quota;
} lod_account;

typedef struct lod_quota {
    lod_usage live, lost;
    size_t scene_memory, buffer_memory;
    lod_list accounts;
} lod_quota;

/* NULL if memory ran out. The last release frees the account; releasing NULL is allowed. */
lod_account *lod_account_acquire(lod_server *server, const lod_token *token);
void lod_account_release(lod_account *account);

/* Brings the totals up to date with a connection's views, waiting changes and buffers. */
void lod_quota_recount(lod_connection *connection);

size_t lod_quota_memory(const lod_server *server);

/* The bytes left below the limit on memory, once lost views have made way. */
size_t lod_quota_room(const lod_server *server);

/* How much a connection's buffer may hold: `usual`, unless many connections together have taken
 * more than their token's share of memory, or the server well past its limit. */
size_t lod_quota_allowance(const lod_connection *connection, size_t usual);

/* Counts a refusal, and gives LOD_LIMIT: "WHO may have at most LIMIT WHAT". */
lod_status lod_quota_refuse(lod_server *server, lod_counter counter, const char *who, size_t limit,
                            const char *what, lod_error *error);

/* The same, for the server's memory. */
lod_status lod_quota_refuse_memory(lod_server *server, lod_error *error);

/* Each check gives LOD_LIMIT, and counts it, unless there is room for `more` bytes. This one is of
 * the server's memory. */
lod_status lod_quota_check_memory(lod_server *server, size_t more, lod_error *error);

/* Of the server's memory and the token's share of it, for a buffer that is past its allowance. */
lod_status lod_quota_check_buffer(const lod_connection *connection, size_t more, lod_error *error);

/* Of the connection's view memory, and if `is_shared`, of its token's and the server's too. */
lod_status lod_quota_check_view_memory(lod_connection *connection, size_t more, bool is_shared,
                                       lod_error *error);

/* Of all those, and for one more view, which `giver` is about to lose unless it is NULL. */
lod_status lod_quota_check_view(lod_connection *connection, const lod_connection *giver,
                                size_t more, lod_error *error);

/* True if lost views take the account, or with NULL the server, past a limit. */
bool lod_quota_is_crowded(const lod_server *server, const lod_account *account);

#endif
