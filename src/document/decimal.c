#include "document/decimal.h"

#include <float.h>
#include <math.h>

#ifdef __SIZEOF_INT128__

__extension__ typedef unsigned __int128 wide;

enum {
    MOST_PLACES = 19,
};

static uint64_t ten_to(int exponent)
{
    uint64_t power = 1;
    for (uint64_t square = 10; exponent > 0; exponent /= 2, square *= square) {
        power *= exponent % 2 == 1 ? square : 1;
    }
    return power;
}

bool document_decimal_value(document_decimal decimal, double *value)
{
    if (decimal.places > MOST_PLACES) {
        return false;
    }
    uint64_t power = ten_to(decimal.places);
    if (decimal.whole >> DBL_MANT_DIG == 0) {
        *value = (double)decimal.whole / (double)power; /* of two exact doubles */
        return true;
    }
    /* The quotient has 63 bits or more, so its last may stand for the remainder in rounding. */
    int shift = __builtin_clzll(decimal.whole) + 63 - __builtin_clzll(power);
    wide scaled = (wide)decimal.whole << shift;
    uint64_t quotient = (uint64_t)(scaled / power);
    *value = ldexp((double)(quotient | ((wide)quotient * power != scaled)), -shift);
    return true;
}

bool document_decimal_round(double value, int places, document_decimal *decimal)
{
    if (places > MOST_PLACES) {
        return false;
    }
    int exponent = 0;
    uint64_t mantissa = (uint64_t)(frexp(value, &exponent) * 0x1p53);
    int shift = DBL_MANT_DIG - exponent;
    wide scaled = (wide)mantissa * ten_to(places);
    wide below_half = ((wide)1 << (shift - 1)) - 1;
    wide is_odd = scaled >> shift & 1; /* a tie goes to the even one */
    *decimal = (document_decimal){(uint64_t)((scaled + below_half + is_odd) >> shift), places};
    return true;
}

#else

bool document_decimal_value(document_decimal decimal, double *value)
{
    (void)decimal;
    (void)value;
    return false;
}

bool document_decimal_round(double value, int places, document_decimal *decimal)
{
    (void)value;
    (void)places;
    (void)decimal;
    return false;
}

#endif
