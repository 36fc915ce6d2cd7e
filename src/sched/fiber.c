#include "sched/fiber.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

/* The sanitizers must be told when the stack changes. Without them these are NULL. */
#include <sanitizer/asan_interface.h>
#include <sanitizer/tsan_interface.h>
#pragma weak __asan_unpoison_memory_region
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber
#pragma weak __tsan_create_fiber
#pragma weak __tsan_destroy_fiber
#pragma weak __tsan_get_current_fiber
#pragma weak __tsan_switch_to_fiber

enum {
    STACK_SIZE = 8 << 20, /* as a thread has; pages that are never touched cost nothing */
    GUARD_SIZE = 64 << 10,
};

/* One side of a switch. */
typedef struct side {
    ucontext_t registers;
    const void *stack;
    size_t stack_size;
    void *tsan_fiber;
} side;

struct lod_fiber {
    side inside, outside;
    void (*run)(void *context);
    void *context;
};

/* makecontext() cannot pass a pointer. */
static _Thread_local lod_fiber *resumed;

static void arrive(void *asan_state, side *from)
{
    if (__sanitizer_finish_switch_fiber != NULL) {
        __sanitizer_finish_switch_fiber(asan_state, &from->stack, &from->stack_size);
    }
}

static void switch_sides(side *from, side *to)
{
    void *asan_state = NULL;
    if (__sanitizer_start_switch_fiber != NULL) {
        __sanitizer_start_switch_fiber(&asan_state, to->stack, to->stack_size);
    }
    if (__tsan_switch_to_fiber != NULL) {
        from->tsan_fiber = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->tsan_fiber, 0);
    }
    swapcontext(&from->registers, &to->registers);
    arrive(asan_state, to);
}

static void begin(void)
{
    lod_fiber *self = resumed;
    arrive(NULL, &self->outside);
    self->run(self->context);
    abort();
}

/* Apart from its caller, whose variables the compiler would fear for around getcontext(). */
__attribute__((noinline)) static void set_entry(ucontext_t *registers, void *stack)
{
    getcontext(registers);
    registers->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    makecontext(registers, begin, 0);
}

lod_fiber *lod_fiber_create(void (*run)(void *context), void *context)
{
    lod_fiber *fiber = calloc(1, sizeof *fiber);
    void *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (fiber == NULL || stack == MAP_FAILED || mprotect(stack, GUARD_SIZE, PROT_NONE) != 0) {
        munmap(stack, STACK_SIZE);
        free(fiber);
        return NULL;
    }
    fiber->run = run;
    fiber->context = context;
    fiber->inside.stack = stack;
    fiber->inside.stack_size = STACK_SIZE;
    set_entry(&fiber->inside.registers, stack);
    if (__tsan_create_fiber != NULL) {
        fiber->inside.tsan_fiber = __tsan_create_fiber(0);
    }
    return fiber;
}

void lod_fiber_destroy(lod_fiber *fiber)
{
    if (__tsan_destroy_fiber != NULL) {
        __tsan_destroy_fiber(fiber->inside.tsan_fiber);
    }
    if (__asan_unpoison_memory_region != NULL) {
        __asan_unpoison_memory_region(fiber->inside.stack, STACK_SIZE);
    }
    munmap((void *)fiber->inside.stack, STACK_SIZE);
    free(fiber);
}

void lod_fiber_resume(lod_fiber *fiber)
{
    resumed = fiber;
    switch_sides(&fiber->outside, &fiber->inside);
}

void lod_fiber_suspend(lod_fiber *self)
{
    switch_sides(&self->inside, &self->outside);
}
