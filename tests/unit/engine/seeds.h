/* The seeds of a property test. LOD_TEST_ROUNDS=N runs N times as many. */
#ifndef LOD_TESTS_ENGINE_SEEDS_H
#define LOD_TESTS_ENGINE_SEEDS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct seeds {
    uint64_t count, taken;
} seeds;

seeds seeds_of(uint64_t usual_count);
bool seeds_next(seeds *self, uint64_t *seed);

/* A teardown, which prints the seed that a failed test was on. */
int name_failed_seed(void **state);

#endif
