/* Tasks on real threads. No test depends on how long anything takes. */
#include "sched/sched.h"

#include "base/array.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>

#include <cmocka.h>

enum {
    READERS = 8,
    ROUNDS = 40,
};

typedef struct rig {
    uv_loop_t loop;
    lod_sched *sched;
    lod_lock lock;
    size_t busy_count;
    atomic_bool may_end;
    uint64_t left, right; /* under the lock; equal whenever they may be read */
    atomic_size_t torn_reads;
} rig;

typedef struct work {
    lod_task task;
    rig *on;
    size_t rounds;
} work;

static work *work_of(lod_task *task)
{
    return LOD_OWNER(task, work, task);
}

static void submit(rig *on, work *next, lod_task task, size_t rounds)
{
    task.lock = &on->lock;
    *next = (work){task, on, rounds};
    on->busy_count++;
    lod_sched_submit(on->sched, &next->task);
}

static void finish(lod_task *task)
{
    work *done = work_of(task);
    done->on->busy_count--;
    if (done->rounds > 0) {
        submit(done->on, done, (lod_task){task->run, finish, .writes = task->writes},
               done->rounds - 1);
    }
}

static void run_until_busy(rig *on, size_t count)
{
    while (on->busy_count > count) {
        uv_run(&on->loop, UV_RUN_ONCE);
    }
}

static int setup(void **state)
{
    rig *on = *state = test_calloc(1, sizeof *on);
    lod_error error;
    lod_lock_init(&on->lock);
    return uv_loop_init(&on->loop) != 0 ||
           (on->sched = lod_sched_create(&on->loop, 3, free)) == NULL ||
           lod_sched_start(on->sched, &error) != LOD_OK;
}

static int teardown(void **state)
{
    rig *on = *state;
    lod_sched_close(on->sched);
    bool failed = uv_run(&on->loop, UV_RUN_DEFAULT) != 0 || uv_loop_close(&on->loop) != 0;
    test_free(on);
    return failed;
}

static void spin_until_told(lod_task *task)
{
    while (!work_of(task)->on->may_end) {
        lod_task_pause(true);
    }
}

static void do_nothing(lod_task *task)
{
    (void)task;
}

static void a_task_that_turns_out_long_leaves_the_loop(void **state)
{
    rig *on = *state;
    work endless[READERS];
    work brief;
    for (size_t at = 0; at < READERS; at++) {
        submit(on, &endless[at], (lod_task){spin_until_told, finish}, 0);
    }
    submit(on, &brief, (lod_task){do_nothing, finish}, ROUNDS);
    run_until_busy(on, READERS);
    on->may_end = true;
    run_until_busy(on, 0);
    for (size_t at = 0; at < READERS; at++) {
        assert_true(endless[at].task.ran_on_worker && endless[at].task.spent >= LOD_QUANTUM_NS);
    }
}

/* Lasts long enough to be suspended at least once. */
static void outlast_quantum(bool lets_read)
{
    for (uint64_t end = uv_hrtime() + LOD_QUANTUM_NS; uv_hrtime() < end;) {
    }
    lod_task_pause(lets_read);
}

static void write_twice(lod_task *task)
{
    rig *on = work_of(task)->on;
    for (int half = 0; half < 2; half++) {
        on->left++;
        outlast_quantum(false);
        on->right++;
        outlast_quantum(true);
    }
}

static void read_both(lod_task *task)
{
    rig *on = work_of(task)->on;
    uint64_t left = on->left;
    if (work_of(task)->rounds % 8 == 0) {
        outlast_quantum(true);
    }
    on->torn_reads += left != on->right;
}

static void readers_never_see_half_a_write(void **state)
{
    rig *on = *state;
    work writer;
    work readers[READERS];
    submit(on, &writer, (lod_task){write_twice, finish, .writes = true}, ROUNDS - 1);
    for (size_t at = 0; at < READERS; at++) {
        submit(on, &readers[at], (lod_task){read_both, finish}, (size_t)4 * ROUNDS);
    }
    run_until_busy(on, 0);
    assert_int_equal(on->torn_reads, 0);
    assert_int_equal(on->right, 2 * ROUNDS);
}

static void claim_to_be_long(lod_task *task)
{
    work_of(task)->on->left += lod_task_defer(task, UINT64_MAX) ? 1 : 10;
}

static void a_deferred_task_runs_again_on_a_worker(void **state)
{
    rig *on = *state;
    work deferred;
    submit(on, &deferred, (lod_task){claim_to_be_long, finish}, 0);
    run_until_busy(on, 0);
    assert_int_equal(on->left, 11);
    assert_true(deferred.task.ran_on_worker);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

typedef struct errand {
    lod_callback callback;
    lod_sched *sched;
    uint64_t *account;
    bool takes_it_back;
    uint64_t began, ended;
} errand;

static void run_errand(lod_callback *callback)
{
    errand *self = LOD_OWNER(callback, errand, callback);
    self->began = lod_sched_now(self->sched);
    if (self->account != NULL) {
        lod_sched_charge(self->sched, self->account);
    }
    if (self->takes_it_back) {
        lod_sched_charge(self->sched, NULL);
    }
    while ((self->ended = uv_hrtime()) == self->began) {
    }
    assert_int_equal(lod_sched_now(self->sched), self->began);
}

static void a_callback_is_charged_for_its_own_time(void **state)
{
    rig *on = *state;
    uint64_t paid = 0;
    uint64_t unpaid = 0;
    errand errands[] = {{{run_errand}, on->sched, &paid},
                        {{run_errand}, on->sched},
                        {{run_errand}, on->sched, &unpaid, .takes_it_back = true}};
    for (size_t at = 0; at < LOD_COUNT_OF(errands); at++) {
        lod_sched_post(on->sched, &errands[at].callback, LOD_NORMAL);
    }
    while (errands[2].ended == 0) {
        uv_run(&on->loop, UV_RUN_NOWAIT);
    }
    assert_in_range(paid, errands[0].ended - errands[0].began, errands[1].began - errands[0].began);
    assert_int_equal(unpaid, 0);
    assert_true(lod_sched_now(on->sched) >= errands[2].ended);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(a_task_that_turns_out_long_leaves_the_loop),
        RIGGED(readers_never_see_half_a_write),
        RIGGED(a_deferred_task_runs_again_on_a_worker),
        RIGGED(a_callback_is_charged_for_its_own_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
