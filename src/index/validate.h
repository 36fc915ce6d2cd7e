/* Checks all of an index against its invariants. This takes long, and is for tests. */
#ifndef LOD_INDEX_VALIDATE_H
#define LOD_INDEX_VALIDATE_H

#include "index/index.h"

/* In a function that returns the first invariant that is broken, as text, or else NULL. */
#define LOD_REQUIRE(condition) \
    do {                       \
        if (!(condition)) {    \
            return #condition; \
        }                      \
    } while (false)

const char *lod_index_validate(const lod_index *index);

#endif
