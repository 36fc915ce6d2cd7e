#include "sched/scheduler.h"

#include <assert.h>
#include <sys/param.h>

enum {
    CHEAPEST_NS = 32000,
    CLASS_RATIO = 8,
    TURN_NS = 100000, /* after this, a queue goes behind the others */
};

static void init_queue(lod_task_queue *queue, lod_lock *lock, size_t cost_class)
{
    *queue = (lod_task_queue){lock, cost_class};
    lod_list_init(&queue->waiting);
    lod_list_init(&queue->paused);
}

void lod_lock_init(lod_lock *lock)
{
    for (size_t at = 0; at < LOD_READER_QUEUES; at++) {
        init_queue(&lock->readers[at], lock, at / 2);
    }
    init_queue(&lock->writer, lock, 0);
}

void lod_scheduler_init(lod_scheduler *scheduler)
{
    *scheduler = (lod_scheduler){0};
    lod_list_init(&scheduler->turns[LOD_SHORT]);
    lod_list_init(&scheduler->turns[LOD_LONG]);
}

size_t lod_cost_class(uint64_t cost)
{
    size_t cost_class = 0;
    for (; cost >= CHEAPEST_NS && cost_class < LOD_COST_CLASSES - 1; cost /= CLASS_RATIO) {
        cost_class++;
    }
    return cost_class;
}

static size_t class_of(const lod_task *task)
{
    return lod_cost_class(MAX(task->expected, task->spent));
}

static lod_task_length length_of(const lod_task *task)
{
    return class_of(task) < LOD_SHORT_CLASSES ? LOD_SHORT : LOD_LONG;
}

static void assign_queue(lod_scheduler *scheduler, lod_task *task)
{
    task->queue = task->writes ? &task->lock->writer
                               : &task->lock->readers[2 * class_of(task) + !task->is_routine];
    lod_list_join(&scheduler->turns[length_of(task)], &task->queue->in_turns);
}

/* Without a share, a stream of writers would shut the readers out. */
static void owe_readers(lod_lock *lock, uint64_t now)
{
    for (size_t at = 0; at < LOD_READER_QUEUES; at++) {
        lod_task_queue *queue = &lock->readers[at];
        bool is_idle = queue->holder_count == 0 && queue->rests_until <= now;
        queue->owed = queue->cost_class < LOD_SHORT_CLASSES ? queue->waiting_count
                                                            : is_idle && queue->waiting_count > 0;
    }
}

void lod_scheduler_add(lod_scheduler *scheduler, lod_task *task, uint64_t now)
{
    if (task->writes) {
        assert(task->lock->writer.waiting_count + task->lock->writer.holder_count == 0);
        task->lock->writer_since = now;
        owe_readers(task->lock, now);
    }
    assign_queue(scheduler, task);
    lod_list_append(&task->queue->waiting, &task->link);
    task->queue->waiting_count++;
    scheduler->short_total += length_of(task) == LOD_SHORT ? task->expected : 0;
}

static bool may_write(const lod_lock *lock)
{
    for (size_t at = 0; at < LOD_READER_QUEUES; at++) {
        if (lock->readers[at].holder_count + lock->readers[at].owed > 0) {
            return false;
        }
    }
    return true;
}

static bool waits_for_dearer_reader(const lod_task_queue *queue)
{
    const lod_task_queue *readers = queue->lock->readers;
    bool is_routine = (queue - readers) % 2 == 0;
    for (size_t at = 2 * MAX(queue->cost_class + 1, LOD_SHORT_CLASSES); at < LOD_READER_QUEUES;
         at++) {
        if (readers[at].holder_count + readers[at].owed >
            (is_routine ? 0 : readers[at].guest_count)) {
            return true;
        }
    }
    return false;
}

static bool may_read(const lod_task_queue *queue, uint64_t now)
{
    const lod_task_queue *writer = &queue->lock->writer;
    return writer->holder_count == 0 &&
           (queue->owed > 0 || (queue->rests_until <= now &&
                                (writer->waiting_count == 0 || waits_for_dearer_reader(queue))));
}

static lod_task_queue *next_queue(const lod_scheduler *scheduler, lod_task_length length,
                                  uint64_t now)
{
    LOD_EACH (queue, &scheduler->turns[length], lod_task_queue, in_turns) {
        if (!lod_list_is_empty(&queue->paused) ||
            (queue == &queue->lock->writer ? may_write(queue->lock) : may_read(queue, now))) {
            return queue;
        }
    }
    return NULL;
}

bool lod_scheduler_can_take(const lod_scheduler *scheduler, lod_task_length length, uint64_t now)
{
    return next_queue(scheduler, length, now) != NULL;
}

lod_task *lod_scheduler_take(lod_scheduler *scheduler, lod_task_length length, uint64_t now)
{
    lod_task_queue *queue = next_queue(scheduler, length, now);
    if (queue == NULL) {
        return NULL;
    }
    /* Paused tasks come first, so that few hold their memory at once. */
    lod_task *task = LOD_POP(&queue->paused, lod_task, link);
    if (task == NULL) {
        task = LOD_POP(&queue->waiting, lod_task, link);
        queue->waiting_count--;
        task->started_at = now;
        task->is_guest = !task->writes && queue->owed == 0 && task->lock->writer.waiting_count > 0;
        queue->guest_count += task->is_guest;
        queue->holder_count++;
        queue->owed -= queue->owed > 0;
        scheduler->short_total -= length == LOD_SHORT ? task->expected : 0;
    }
    if (queue->waiting_count == 0 && lod_list_is_empty(&queue->paused)) {
        lod_unlink(&queue->in_turns);
    }
    task->resumed_at = now;
    return task;
}

/* Charges the task and its queue for the time since it was taken, and takes it off that queue. */
static void leave_queue(lod_scheduler *scheduler, lod_task *task, uint64_t now)
{
    lod_task_queue *queue = task->queue;
    uint64_t ran = now - MIN(task->resumed_at, now);
    assert(queue->holder_count > 0);
    queue->holder_count--;
    queue->guest_count -= task->is_guest;
    queue->used += ran;
    if (queue->used >= TURN_NS && lod_is_linked(&queue->in_turns)) {
        queue->used = 0;
        lod_list_append(&scheduler->turns[length_of(task)], &queue->in_turns);
    }
    task->spent += ran;
}

void lod_scheduler_pause(lod_scheduler *scheduler, lod_task *task, bool lets_read, uint64_t now)
{
    const lod_task_queue *old = task->queue;
    leave_queue(scheduler, task, now);
    if (task->writes && lets_read) {
        lod_scheduler_add(scheduler, task, now);
        return;
    }
    assign_queue(scheduler, task);
    task->queue->holder_count++;
    task->queue->guest_count += task->is_guest;
    (task->queue == old ? lod_list_prepend : lod_list_append)(&task->queue->paused, &task->link);
}

void lod_scheduler_end(lod_scheduler *scheduler, lod_task *task, uint64_t now)
{
    const lod_lock *lock = task->lock;
    if (!task->writes && length_of(task) == LOD_LONG && lock->writer.waiting_count > 0) {
        uint64_t waited = now - MIN(MAX(lock->writer_since, task->started_at), now);
        task->queue->rests_until = now + waited;
    }
    leave_queue(scheduler, task, now);
}
