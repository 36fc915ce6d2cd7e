#include "lodctl/interrupt.h"

#include "base/array.h"

#include <signal.h>
#include <unistd.h>

enum {
    GRACE_SECONDS = 2,
};

static volatile sig_atomic_t caught;

bool ctl_is_interrupted(void)
{
    return caught != 0;
}

void ctl_exit_if_interrupted(void)
{
    if (caught != 0) {
        (void)signal(caught, SIG_DFL);
        (void)raise(caught);
    }
}

static void on_signal(int number)
{
    if (number == SIGALRM) {
        ctl_exit_if_interrupted();
    } else if (caught == 0) {
        caught = number;
        alarm(GRACE_SECONDS);
    }
}

void ctl_defer_interrupts(void)
{
    static const int numbers[] = {SIGALRM, SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < LOD_COUNT_OF(numbers); i++) {
        /* One that is ignored, as under nohup, stays so. */
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) {
            (void)sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
        }
    }
}
