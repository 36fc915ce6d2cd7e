#include "seeds.h"

#include "check.h"

#include <stdlib.h>

static bool in_hand;
static uint64_t last_seed;

seeds seeds_of(uint64_t usual_count)
{
    const char *rounds = getenv("LOD_TEST_ROUNDS");
    return (seeds){.count = usual_count * (rounds == NULL ? 1 : strtoul(rounds, NULL, 10))};
}

bool seeds_next(seeds *self, uint64_t *seed)
{
    in_hand = self->taken < self->count;
    if (in_hand) {
        *seed = last_seed = self->taken++;
    }
    return in_hand;
}

int name_failed_seed(void **state)
{
    (void)state;
    if (in_hand) {
        print_error("with seed %ju\n", (uintmax_t)last_seed);
    }
    in_hand = false;
    return 0;
}
