/* What every fuzzer shares. */
#ifndef LOD_TESTS_FUZZ_H
#define LOD_TESTS_FUZZ_H

#include "wire/read.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) require((condition), #condition, __LINE__)

static inline void require(bool holds, const char *condition, int line)
{
    if (!holds) {
        (void)fprintf(stderr, "line %d requires: %s\n", line, condition);
        abort();
    }
}

/* Whatever was sent, its error can be sent back as a string. */
static inline void require_fit_message(const lod_error *error)
{
    lod_error ignored;
    REQUIRE(error->status != LOD_OK && error->cause[0] != '\0');
    REQUIRE(wire_check_text(lod_text_of(lod_error_message(error).text), &ignored) == LOD_OK);
}

#endif
