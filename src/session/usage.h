/* What one client has cost the daemon. It also counts towards its tenant's totals. */
#ifndef LOD_SESSION_USAGE_H
#define LOD_SESSION_USAGE_H

#include "session/model.h"

/* Charges the client for the loop's callback that is under way, and for `spent` nanoseconds of
 * tasks. The client must outlast that callback, or be closed in it. It reads no clock. */
void lod_usage_charge(lod_session *client, uint64_t spent);

/* The share of one processor that it has taken in the last 5 to 10 seconds. */
double lod_usage_load(const lod_session *client);

/* For a client that is about to be freed. */
void lod_usage_close(lod_session *client);

static inline void lod_usage_count(lod_session *client, lod_tally what, uint64_t amount)
{
    client->usage.tallies[what] += amount;
    if (client->tenant != NULL) {
        client->tenant->tallies[what] += amount;
    }
}

/* The bytes of its views, its unsent output, and the scenes that last as long as it does. */
size_t lod_usage_memory(const lod_session *client);

#endif
