/* Sizes and times as people write them: 4096, "64 MiB", "30s". */
#ifndef LOD_LODD_QUANTITY_H
#define LOD_LODD_QUANTITY_H

#include "server/settings.h"
#include "wire/value.h"

/* A whole number of `unit`s, or a string of digits and a suffix that suits `unit`. */
lod_status lodd_quantity_read(const wire_value *value, lod_unit unit, size_t *quantity,
                              lod_error *error);

#endif
