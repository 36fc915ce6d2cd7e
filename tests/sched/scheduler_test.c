/* The scheduler's fairness, on a simulated loop and worker, with no real time. */
#include "sched/scheduler.h"

#include "base/array.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/param.h>

#include <cmocka.h>

#define US UINT64_C(1000)
#define MS (1000 * US)

enum {
    MOST_CLIENTS = 1100,
};

/* Has one task at a time, and asks again `gap` after each has ended. With a gap, they are routine.
 */
typedef struct client {
    lod_task task;
    lod_lock *lock;
    bool writes, lets_read;
    uint64_t cost, expected, gap;

    bool is_waiting;
    uint64_t asks_at, left;
    uint64_t longest_wait; /* beyond its own cost */
    size_t served;
} client;

typedef struct thread {
    client *running;
    uint64_t until;
} thread;

typedef struct world {
    lod_scheduler scheduler;
    lod_lock locks[2];
    client clients[MOST_CLIENTS];
    size_t count;
    thread threads[2]; /* by lod_task_length */
    uint64_t now;
} world;

static int setup(void **state)
{
    world *w = *state = test_calloc(1, sizeof *w);
    lod_scheduler_init(&w->scheduler);
    lod_lock_init(&w->locks[0]);
    lod_lock_init(&w->locks[1]);
    return 0;
}

static int teardown(void **state)
{
    test_free(*state);
    return 0;
}

/* Returns the first. */
static client *add(world *w, size_t count, client model)
{
    client *first = &w->clients[w->count];
    while (count-- > 0) {
        w->clients[w->count++] = model;
    }
    return first;
}

static client *add_bystander(world *w, lod_lock *lock)
{
    return add(w, 1, (client){.lock = lock, .cost = 5 * US, .expected = 5 * US, .gap = MS});
}

static void check_exclusion(const world *w, const client *started)
{
    for (const client *other = w->clients; other < w->clients + w->count; other++) {
        bool is_running = other == w->threads[0].running || other == w->threads[1].running;
        bool is_paused = other->is_waiting && other->left < other->cost;
        if (other != started && other->lock == started->lock &&
            (other->writes || started->writes)) {
            assert_false(is_running || (is_paused && !other->lets_read));
        }
    }
}

static void stop(world *w, thread *on)
{
    client *self = on->running;
    on->running = NULL;
    if (self->left > 0) {
        lod_scheduler_pause(&w->scheduler, &self->task, self->lets_read, w->now);
        return;
    }
    lod_scheduler_end(&w->scheduler, &self->task, w->now);
    self->longest_wait = MAX(self->longest_wait, w->now - self->asks_at - self->cost);
    self->served++;
    self->is_waiting = false;
    self->asks_at = w->now + self->gap;
}

static void start(world *w, lod_task_length length)
{
    lod_task *task = lod_scheduler_take(&w->scheduler, length, w->now);
    if (task != NULL) {
        client *self = LOD_OWNER(task, client, task);
        uint64_t slice = MIN(self->left, (uint64_t)LOD_QUANTUM_NS);
        check_exclusion(w, self);
        self->left -= slice;
        w->threads[length] = (thread){self, w->now + slice};
    }
}

/* Returns when the next client will ask. */
static uint64_t let_clients_ask(world *w)
{
    uint64_t next = UINT64_MAX;
    for (client *self = w->clients; self < w->clients + w->count; self++) {
        if (!self->is_waiting && self->asks_at <= w->now) {
            self->task =
                (lod_task){NULL, NULL, self->lock, self->writes, self->expected, self->gap > 0};
            self->is_waiting = true;
            self->left = self->cost;
            lod_scheduler_add(&w->scheduler, &self->task, w->now);
        } else if (!self->is_waiting) {
            next = MIN(next, self->asks_at);
        }
    }
    return next;
}

static void run_for(world *w, uint64_t duration)
{
    while (w->now < duration) {
        uint64_t next = let_clients_ask(w);
        next = MIN(next, w->now + MS);
        for (lod_task_length length = LOD_SHORT; length <= LOD_LONG; length++) {
            if (w->threads[length].running == NULL) {
                start(w, length);
            }
            next = w->threads[length].running != NULL ? MIN(next, w->threads[length].until) : next;
        }
        w->now = next;
        for (thread *on = w->threads; on < w->threads + LOD_COUNT_OF(w->threads); on++) {
            if (on->running != NULL && on->until == w->now) {
                stop(w, on);
            }
        }
    }
    /* One that is still waiting counts too. */
    for (client *self = w->clients; self < w->clients + w->count; self++) {
        if (self->is_waiting && w->now > self->asks_at + self->cost) {
            self->longest_wait = MAX(self->longest_wait, w->now - self->asks_at - self->cost);
        }
    }
}

static void a_cheap_task_passes_crowds_of_dearer_ones(void **state)
{
    world *w = *state;
    lod_lock *lock = &w->locks[0];
    client *short_one = add(w, 500, (client){.lock = lock, .cost = 200 * US, .expected = 200 * US});
    client *long_one = add(w, 500, (client){.lock = lock, .cost = 50 * MS, .expected = 50 * MS});
    const client *same = add_bystander(w, lock);
    const client *other = add_bystander(w, &w->locks[1]);
    run_for(w, 300 * MS);
    assert_in_range(same->longest_wait, 0, 250 * US);
    assert_in_range(other->longest_wait, 0, 250 * US);
    assert_true(short_one->served >= 2 && long_one->served == 1);
}

static void a_routine_task_passes_a_burst_of_its_own_cost(void **state)
{
    world *w = *state;
    client each = {.lock = &w->locks[0], .cost = 400 * US, .expected = 400 * US};
    add(w, 1000, each);
    each.gap = MS;
    const client *viewer = add(w, 1, each);
    run_for(w, 100 * MS);
    assert_in_range(viewer->longest_wait, 0, 400 * US);
}

static void tasks_that_claim_to_be_cheap_cost_another_lock_one_quantum(void **state)
{
    world *w = *state;
    add(w, 1000, (client){.lock = &w->locks[0], .cost = 100 * MS, .expected = US});
    const client *other = add_bystander(w, &w->locks[1]);
    run_for(w, 800 * MS);
    assert_in_range(other->longest_wait, 0, LOD_QUANTUM_NS);
}

static void locks_share_the_workers_however_many_tasks_each_has(void **state)
{
    world *w = *state;
    client heavy = {.lock = &w->locks[0], .cost = 20 * MS, .expected = 20 * MS};
    add(w, 100, heavy);
    heavy.lock = &w->locks[1];
    const client *alone = add(w, 1, heavy);
    run_for(w, 1000 * MS);
    assert_in_range(alone->served, 24, 25);
}

static void readers_go_on_while_an_edit_is_prepared(void **state)
{
    world *w = *state;
    const client *editor = add(w, 1,
                               (client){.lock = &w->locks[0],
                                        .writes = true,
                                        .lets_read = true,
                                        .cost = 500 * MS,
                                        .expected = 500 * MS});
    const client *opener =
        add(w, 1, (client){.lock = &w->locks[0], .cost = MS, .expected = MS, .gap = 20 * MS});
    const client *same = add_bystander(w, &w->locks[0]);
    run_for(w, 600 * MS);
    assert_in_range(same->longest_wait, 0, LOD_QUANTUM_NS);
    assert_in_range(opener->longest_wait, 0, 2 * MS);
    assert_int_equal(editor->served, 1);
}

static void a_commit_holds_up_its_own_lock_alone(void **state)
{
    world *w = *state;
    add(w, 1, (client){.lock = &w->locks[0], .writes = true, .cost = 100 * MS, .gap = 50 * MS});
    const client *same = add_bystander(w, &w->locks[0]);
    const client *other = add_bystander(w, &w->locks[1]);
    run_for(w, 400 * MS);
    assert_in_range(same->longest_wait, 90 * MS, 100 * MS);
    assert_in_range(other->longest_wait, 0, LOD_QUANTUM_NS);
}

static void a_writer_that_waits_for_a_heavy_reader_does_not_stop_cheap_ones(void **state)
{
    world *w = *state;
    lod_lock *lock = &w->locks[0];
    const client *heavy = add(w, 5, (client){.lock = lock, .cost = 200 * MS, .expected = 200 * MS});
    const client *mover =
        add(w, 1, (client){.lock = lock, .writes = true, .cost = 50 * US, .gap = 10 * MS});
    const client *same = add_bystander(w, lock);
    run_for(w, 2000 * MS);
    assert_in_range(same->longest_wait, 0, 50 * US);
    /* The writer waits for one heavy task at a time, and has about half of the time to itself. */
    assert_in_range(mover->longest_wait, 150 * MS, 201 * MS);
    assert_in_range(mover->served, 80, 120);
    assert_int_equal(heavy[4].served, 1);
}

static void neither_side_can_shut_the_other_out(void **state)
{
    world *w = *state;
    lod_lock *lock = &w->locks[0];
    const client *writer = add(w, 1, (client){.lock = lock, .writes = true, .cost = 100 * US});
    const client *cheap = add(w, 200, (client){.lock = lock, .cost = 10 * US, .expected = 10 * US});
    const client *dear = add(w, 2, (client){.lock = lock, .cost = 5 * MS, .expected = 5 * MS});
    run_for(w, 200 * MS);
    assert_in_range(writer->longest_wait, 0, 8 * MS);
    assert_in_range(cheap->longest_wait, 0, 3 * MS);
    assert_in_range(dear->longest_wait, 0, 25 * MS);
}

/* Each would let the next one in, by turning out long while the writer waits. */
static void readers_that_outlast_their_estimates_cannot_shut_a_writer_out(void **state)
{
    world *w = *state;
    add(w, 4, (client){.lock = &w->locks[0], .cost = 3 * MS});
    client *writer =
        add(w, 1, (client){.lock = &w->locks[0], true, .cost = 10 * US, .gap = 5 * MS});
    client *viewer = add_bystander(w, &w->locks[0]);
    run_for(w, 500 * MS);
    assert_in_range(writer->served, 10, 100);
    assert_in_range(writer->longest_wait, 0, 30 * MS);
    assert_in_range(viewer->longest_wait, 0, 3 * MS);
}

#define SIMULATED(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SIMULATED(a_cheap_task_passes_crowds_of_dearer_ones),
        SIMULATED(a_routine_task_passes_a_burst_of_its_own_cost),
        SIMULATED(tasks_that_claim_to_be_cheap_cost_another_lock_one_quantum),
        SIMULATED(locks_share_the_workers_however_many_tasks_each_has),
        SIMULATED(readers_go_on_while_an_edit_is_prepared),
        SIMULATED(a_commit_holds_up_its_own_lock_alone),
        SIMULATED(a_writer_that_waits_for_a_heavy_reader_does_not_stop_cheap_ones),
        SIMULATED(readers_that_outlast_their_estimates_cannot_shut_a_writer_out),
        SIMULATED(neither_side_can_shut_the_other_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
