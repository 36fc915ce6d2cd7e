#include "quota/allocator.h"

#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void a_reserve_cannot_be_taken_by_others(void **state)
{
    (void)state;
    lod_account_kind kind = {"views", "the daemon", "views"};
    lod_account_kind_set_terms(&kind, (lod_account_terms){100, 10});
    lod_account *all = lod_account_open(NULL, &kind);
    lod_account *greedy = lod_account_open(all, NULL);
    lod_account *modest = lod_account_open(all, NULL);
    lod_account_set_reserve(greedy, 20);
    lod_account_set_reserve(modest, 20);

    assert_int_equal(lod_account_room(greedy), 90);
    assert_null(lod_account_take(greedy, 80, LOD_GROWTH));
    assert_ptr_equal(lod_account_take(greedy, 1, LOD_GROWTH), all);
    lod_error error;
    assert_int_equal(lod_account_refuse(all, &error), LOD_LIMIT);
    assert_string_equal(error.cause,
                        "the daemon may have at most 100 views, and keeps 20 for other tokens");

    assert_null(lod_account_take(modest, 20, LOD_GROWTH));
    assert_ptr_equal(lod_account_take(modest, 1, LOD_GROWTH), all);
    assert_null(lod_account_take(modest, 10, LOD_UPKEEP));
    assert_ptr_equal(lod_account_take(modest, 1, LOD_UPKEEP), all);
    assert_null(lod_account_take(modest, 5, LOD_ESSENTIAL));
    assert_int_equal(lod_account_kind_total(&kind), 115);

    lod_account_give_back(greedy, 80);
    lod_account_close(greedy);
    assert_null(lod_account_check(modest, 65, LOD_GROWTH));
    lod_account_give_back(modest, 35);
    lod_account_close(modest);
    assert_int_equal(lod_account_used(all), 0);
    lod_account_close(all);
}

static void a_block_is_charged_to_its_payer_until_it_is_freed(void **state)
{
    (void)state;
    lod_account_kind kind = {"view_memory", "a connection", "bytes"};
    lod_account_kind_set_terms(&kind, (lod_account_terms){12000, .withheld = 2000});
    lod_account *first = lod_account_open(lod_allocator_account(), &kind);
    lod_account *second = lod_account_open(lod_allocator_account(), &kind);

    lod_payer_set((lod_payer){first, LOD_GROWTH});
    char *block = lod_calloc(4000, 1);
    void *aligned = lod_aligned_alloc(64, 4096);
    assert_int_equal((uintptr_t)aligned % 64, 0);
    assert_int_equal(lod_account_used(first), 4096 + 5120); /* with headers, in size classes */
    lod_error error;
    assert_int_equal(lod_payer_explain(lod_fail_memory(&error), &error), LOD_UNAVAILABLE);
    assert_null(lod_realloc(block, 8000, 1));
    assert_int_equal(lod_payer_explain(lod_fail_memory(&error), &error), LOD_LIMIT);
    assert_string_equal(error.limit, "view_memory");

    lod_payer_set((lod_payer){second, LOD_GROWTH});
    block = lod_realloc(block, 8000, 1);
    assert_int_equal(block[3999], 0);
    assert_int_equal(lod_account_used(first), 5120);
    assert_int_equal(lod_account_used(second), 8192);

    /* Blocks may outlive their accounts' owners. */
    lod_payer_set((lod_payer){0});
    lod_account_close(first);
    lod_account_close(second);
    lod_free(block);
    lod_free(aligned);
    assert_int_equal(lod_account_used(lod_allocator_account()), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reserve_cannot_be_taken_by_others),
        cmocka_unit_test(a_block_is_charged_to_its_payer_until_it_is_freed),
    };
    return !lod_allocator_install() || cmocka_run_group_tests(tests, NULL, NULL);
}
