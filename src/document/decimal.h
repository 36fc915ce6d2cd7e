/* Exact conversions for the usual numbers of a file, on which the C library spends most of the time
 * of reading or writing one. Each is false for a number that it leaves to that library. */
#ifndef LOD_DOCUMENT_DECIMAL_H
#define LOD_DOCUMENT_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

/* `whole` / 10^`places`. */
typedef struct document_decimal {
    uint64_t whole;
    int places;
} document_decimal;

/* The nearest double. */
bool document_decimal_value(document_decimal decimal, double *value);

/* The nearest decimal of so many places. `value` is from 1e-4 to 1e15, and the result must have at
 * most 19 digits. */
bool document_decimal_round(double value, int places, document_decimal *decimal);

#endif
