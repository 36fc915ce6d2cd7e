/* Sizes and times as people write them: 4096, "1.5 GiB", "30s". */
#ifndef LOD_LODD_QUANTITY_H
#define LOD_LODD_QUANTITY_H

#include "quota/limits.h"
#include "wire/value.h"

/* A whole number of `unit`s, or a decimal number and a suffix that suits `unit`, rounded down. */
lod_status lodd_quantity_read(const wire_value *value, lod_unit unit, size_t *quantity,
                              lod_error *error);

#endif
