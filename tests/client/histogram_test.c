#include "load/histogram.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void quantiles_are_within_a_percent(void **state)
{
    (void)state;
    for (uint64_t unit = 1; unit < UINT64_MAX / 10000; unit *= 7) {
        load_histogram histogram = {0};
        assert_int_equal(load_histogram_quantile(&histogram, 0.5), 0);
        for (uint64_t i = 1; i <= 1000; i++) {
            load_histogram_add(&histogram, i * unit);
        }
        assert_in_range(load_histogram_quantile(&histogram, 0), unit, unit + unit / 100);
        assert_in_range(load_histogram_quantile(&histogram, 0.5), 500 * unit, 505 * unit);
        assert_in_range(load_histogram_quantile(&histogram, 0.75), 750 * unit, 757 * unit);
        assert_int_equal(load_histogram_quantile(&histogram, 1), 1000 * unit);
    }
}

static void the_extremes_have_buckets(void **state)
{
    (void)state;
    load_histogram histogram = {0};
    load_histogram_add(&histogram, 0);
    load_histogram_add(&histogram, UINT64_MAX);
    assert_int_equal(load_histogram_quantile(&histogram, 0.5), 0);
    assert_int_equal(load_histogram_quantile(&histogram, 1), UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_within_a_percent),
        cmocka_unit_test(the_extremes_have_buckets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
