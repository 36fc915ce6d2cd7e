#include "net/descriptors.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SPARE = 16384,
    MOST = 1 << 20,
};

/* A descriptor with a number as high as will be needed, or -1. */
static int open_highest(size_t connections)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) {
        return -1;
    }
    rlim_t count = (connections < MOST ? connections : MOST) + SPARE;
    int low = eventfd(0, EFD_CLOEXEC);
    if (low < 0) {
        return -1;
    }
    int high =
        fcntl(low, F_DUPFD_CLOEXEC, (int)(count < limit.rlim_cur ? count : limit.rlim_cur) - 1);
    close(low);
    return high;
}

static void on_nothing(uv_poll_t *poll, int status, int events)
{
    (void)poll;
    (void)status;
    (void)events;
}

static void on_closed(uv_handle_t *handle)
{
    free(handle);
}

void lod_descriptors_reserve(uv_loop_t *loop, size_t connections)
{
    int highest = open_highest(connections);
    if (highest < 0) {
        return;
    }
    uv_poll_t *poll = malloc(sizeof *poll);
    if (poll != NULL && uv_poll_init(loop, poll, highest) == 0) {
        uv_poll_start(poll, UV_READABLE, on_nothing);
        uv_close((uv_handle_t *)poll, on_closed);
    } else {
        free(poll);
    }
    close(highest);
}
