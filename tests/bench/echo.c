/* The baseline: what a libuv server costs when it does no work. It finds where each request ends,
 * and copies the request's id into an answer. */
#include "process.h"
#include "report.h"
#include "wire/frame.h"

#include <signal.h>
#include <string.h>

#include <uv.h>

enum {
    BUFFER_SIZE = 1 << 14,
};

typedef struct peer {
    uv_tcp_t tcp;
    wire_scanner scanner;
    size_t count;
    char bytes[BUFFER_SIZE];
} peer;

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    peer *from = (peer *)handle;
    *buffer = uv_buf_init(from->bytes + from->count, (unsigned)(BUFFER_SIZE - from->count));
}

static void on_close(uv_handle_t *handle)
{
    free(handle);
}

/* [0, id, ...] becomes [1, id, nil, nil]. */
static char *answer(char *out, const char *request)
{
    unsigned char tag = (unsigned char)request[2];
    out = mempcpy(out, "\x94\x01", 2);
    out = mempcpy(out, request + 2, tag < 0x80 ? 1 : 1 + ((size_t)1 << (tag - 0xCC)));
    return mempcpy(out, "\xC0\xC0", 2);
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer)
{
    static char answers[BUFFER_SIZE];
    (void)buffer;
    peer *from = (peer *)stream;
    if (count < 0) {
        uv_close((uv_handle_t *)stream, on_close);
        return;
    }
    from->count += (size_t)count;
    char *end = answers;
    size_t used = 0;
    for (size_t size = 1; size > 0 && used < from->count; used += size) {
        must(wire_scan(&from->scanner, (lod_text){from->bytes + used, from->count - used},
                       BUFFER_SIZE, &size, &error));
        end = size > 0 ? answer(end, from->bytes + used) : end;
    }
    from->count -= used;
    memmove(from->bytes, from->bytes + used, from->count);
    uv_buf_t out = uv_buf_init(answers, (unsigned)(end - answers));
    if (out.len > 0) {
        uv_try_write(stream, &out, 1); /* one request is in flight, so the socket has room */
    }
}

static void on_connection(uv_stream_t *listener, int status)
{
    (void)status;
    peer *from = must_have(calloc(1, sizeof *from));
    uv_tcp_init(listener->loop, &from->tcp);
    uv_accept(listener, (uv_stream_t *)from);
    uv_tcp_nodelay(&from->tcp, 1);
    uv_read_start((uv_stream_t *)from, on_alloc, on_read);
}

void run_echo(int socket)
{
    uv_loop_t loop;
    uv_tcp_t listener;
    (void)signal(SIGPIPE, SIG_IGN);
    uv_loop_init(&loop);
    uv_tcp_init(&loop, &listener);
    uv_tcp_open(&listener, socket);
    uv_listen((uv_stream_t *)&listener, SOMAXCONN, on_connection);
    uv_run(&loop, UV_RUN_DEFAULT);
    die("the echo server stopped");
}
