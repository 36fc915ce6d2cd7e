/* Dead and slow peers on loopback. A peer dies by a socket filter that drops all that it gets. */
#include "net/liveness.h"

#include <errno.h>
#include <linux/filter.h>
#include <netinet/tcp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    TIMEOUT_MS = 500,
    PATIENCE_MS = 30000,
};

typedef struct rig {
    uv_loop_t loop;
    lod_liveness liveness;
    int listener;
} rig;

typedef struct pair {
    int ours, theirs;
} pair;

static int tcp_socket(void)
{
    int made = socket(AF_INET, SOCK_STREAM, 0);
    if (made < 0) {
        abort();
    }
    return made;
}

static int set_up(void **state)
{
    rig *made = *state = calloc(1, sizeof *made);
    assert_int_equal(uv_loop_init(&made->loop), 0);
    lod_liveness_init(&made->liveness, &made->loop, TIMEOUT_MS);
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    made->listener = tcp_socket();
    assert_int_equal(bind(made->listener, (struct sockaddr *)&address, sizeof address), 0);
    return listen(made->listener, 8);
}

static int tear_down(void **state)
{
    rig *self = *state;
    close(self->listener);
    lod_liveness_close(&self->liveness, NULL, NULL);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&self->loop), 0);
    free(self);
    return 0;
}

static pair connect_pair(const rig *self)
{
    struct sockaddr_in address;
    socklen_t size = sizeof address;
    assert_int_equal(getsockname(self->listener, (struct sockaddr *)&address, &size), 0);
    int theirs = tcp_socket();
    assert_int_equal(connect(theirs, (struct sockaddr *)&address, size), 0);
    return (pair){accept4(self->listener, NULL, NULL, SOCK_NONBLOCK), theirs};
}

/* The kernel is told never to give up, so that only polling can end the connection. */
static pair watched_pair(rig *self)
{
    pair made = connect_pair(self);
    assert_true(lod_liveness_add(&self->liveness, made.ours));
    int forever_ms = 10 * PATIENCE_MS;
    assert_int_equal(
        setsockopt(made.ours, IPPROTO_TCP, TCP_USER_TIMEOUT, &forever_ms, sizeof forever_ms), 0);
    return made;
}

static void close_pair(pair sockets)
{
    close(sockets.ours);
    close(sockets.theirs);
}

static void kill_peer(pair sockets)
{
    struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
    struct sock_fprog filter = {1, &drop};
    assert_int_equal(
        setsockopt(sockets.theirs, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter), 0);
}

static void fill_window(pair sockets)
{
    static const char bytes[1 << 16];
    while (write(sockets.ours, bytes, sizeof bytes) > 0) {
    }
    assert_int_equal(errno, EAGAIN);
}

static struct tcp_info info_of(pair sockets)
{
    struct tcp_info info;
    socklen_t size = sizeof info;
    assert_int_equal(getsockopt(sockets.ours, IPPROTO_TCP, TCP_INFO, &info, &size), 0);
    return info;
}

static bool is_connected(pair sockets)
{
    return info_of(sockets).tcpi_state == TCP_ESTABLISHED;
}

static void run_until_reset(rig *self, pair sockets)
{
    uint64_t deadline = uv_now(&self->loop) + PATIENCE_MS;
    while (is_connected(sockets)) {
        assert_true(uv_run(&self->loop, UV_RUN_ONCE) != 0 || !is_connected(sockets));
        assert_true(uv_now(&self->loop) < deadline);
    }
    char byte;
    assert_int_equal(read(sockets.ours, &byte, 1), -1);
    assert_int_equal(errno, ECONNRESET);
}

static void dead_peers_are_reset_and_live_ones_stay(void **state)
{
    pair idle = watched_pair(*state);
    pair slow = watched_pair(*state);
    fill_window(slow);

    pair dead_in_flight = watched_pair(*state);
    kill_peer(dead_in_flight);
    assert_int_equal(write(dead_in_flight.ours, "x", 1), 1);
    pair dead_idle = watched_pair(*state);
    kill_peer(dead_idle);
    run_until_reset(*state, dead_in_flight);
    run_until_reset(*state, dead_idle);
    assert_true(is_connected(idle));
    assert_true(is_connected(slow));

    kill_peer(slow);
    run_until_reset(*state, slow);
    assert_true(is_connected(idle));

    close_pair(idle);
    close_pair(slow);
    close_pair(dead_in_flight);
    close_pair(dead_idle);
}

static void a_reused_descriptor_is_forgotten(void **state)
{
    rig *self = *state;
    pair first = watched_pair(self);
    pair second = connect_pair(self);
    assert_int_equal(dup2(second.ours, first.ours), first.ours);
    kill_peer(second);
    assert_int_equal(write(second.ours, "x", 1), 1);
    assert_int_equal(uv_run(&self->loop, UV_RUN_DEFAULT), 0);
    assert_true(is_connected(second));
    close_pair(first);
    close_pair(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(dead_peers_are_reset_and_live_ones_stay, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_reused_descriptor_is_forgotten, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
