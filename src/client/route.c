#include "client/route.h"

#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 5000,
    DIAL_MS = 5000, /* for a daemon to answer, where there is another to try */
};

static size_t random_below(size_t end)
{
    uint64_t number = 0;
    return (size_t)((client_random(&number) ? number : client_now_ms()) % end);
}

static char *copy_of(const char *string)
{
    char *copy = malloc(strlen(string) + 1);
    return copy == NULL ? NULL : memcpy(copy, string, strlen(string) + 1);
}

/* Ends the first address of a list, and gives the next or NULL. A path may have commas. */
static char *split(char *names)
{
    char *comma = strncmp(names, "unix:", strlen("unix:")) == 0 ? NULL : strchr(names, ',');
    if (comma != NULL) {
        *comma++ = '\0';
    }
    return comma;
}

static lod_status add_target(client_route *route, const lod_client_config *config, lod_error *error)
{
    client_target target;
    if (!lod_array_reserve(&route->targets, 1)) {
        return lod_fail_memory(error);
    }
    if (client_target_init(&target, config, error) != LOD_OK) {
        return error->status;
    }
    client_target *all = route->targets.at;
    size_t last = route->targets.count++;
    size_t place = last == 0 ? 0 : random_below(last + 1);
    all[last] = place == last ? target : all[place];
    all[place] = target;
    return LOD_OK;
}

lod_status client_route_init(client_route *route, const lod_client_config *config, lod_error *error)
{
    *route = (client_route){
        .names = copy_of(config->address == NULL ? LOD_DEFAULT_ADDRESS : config->address),
        .token = config->token == NULL ? NULL : copy_of(config->token),
        .timeout_ms = client_timeout_ms(config),
        .retry_ms = config->retry_ms,
    };
    if (route->names == NULL || (config->token != NULL && route->token == NULL)) {
        return lod_fail_memory(error);
    }
    if (config->retry_ms < 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "retry_ms may not be negative");
    }
    lod_client_config one = *config;
    for (char *name = route->names, *next = NULL; name != NULL; name = next) {
        next = split(name);
        bool is_alone = name == route->names && next == NULL;
        bool is_brief = route->timeout_ms >= 0 && route->timeout_ms < DIAL_MS;
        one.address = name;
        one.timeout_ms = is_alone || is_brief ? route->timeout_ms : DIAL_MS;
        if (add_target(route, &one, error) != LOD_OK) {
            return error->status;
        }
    }
    return LOD_OK;
}

void client_route_close(client_route *route)
{
    for (size_t at = 0; at < route->targets.count; at++) {
        client_target_close(&route->targets.at[at]);
    }
    if (route->token != NULL) {
        lod_wipe(route->token, strlen(route->token));
    }
    lod_array_free(&route->targets);
    free(route->token);
    free(route->names);
}

const client_target *client_route_next(client_route *route)
{
    route->turn = (route->turn + 1) % route->targets.count;
    return &route->targets.at[route->turn];
}

client_attempts client_attempts_begin(const client_route *route, int time_ms)
{
    return (client_attempts){client_now_ms() + (uint64_t)time_ms, 0, route->targets.count,
                             FIRST_PAUSE_MS};
}

bool client_attempts_go_on(client_attempts *attempts, size_t failures)
{
    attempts->failures += failures;
    if (attempts->failures < attempts->round) {
        return true;
    }
    uint64_t now = client_now_ms();
    if (now >= attempts->deadline_ms) {
        return false;
    }
    int longest = attempts->longest_pause_ms;
    int pause = longest - (int)random_below((size_t)longest / 2);
    int left = (int)(attempts->deadline_ms - now);
    attempts->failures = 0;
    attempts->longest_pause_ms = 2 * longest < LONGEST_PAUSE_MS ? 2 * longest : LONGEST_PAUSE_MS;
    return client_sleep(pause < left ? pause : left);
}
