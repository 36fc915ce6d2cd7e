/* Daemons that share a scratch PostgreSQL, beside one on SQLite and beside the database alone. */
#include "base/array.h"
#include "peer.h"
#include "sections.h"
#include "ticks.h"
#include "viewers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <libpq-fe.h>

enum {
    CONNECTIONS = 500,
    ROUNDS = 5, /* of cameras, taking turns, since the machine's speed drifts */
    SAMPLES = 201,
    DAEMONS = 3,
    WRITERS = 60,
};

typedef struct database {
    pid_t pid;
    int input; /* it stops when this is closed */
    char url[TEXT_SIZE / 2];
    char settings[TEXT_SIZE];
} database;

static database start_database(void)
{
    int input[2];
    int output[2];
    if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0) {
        die("cannot make a pipe");
    }
    /* Not start_child(), whose children are killed before they can clear up. */
    (void)fflush(stdout);
    database made = {fork(), input[1]};
    if (made.pid == 0) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execlp("python3", "python3", LOD_SOURCE_DIR "/tests/e2e/postgres.py", (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    close(input[0]);
    close(output[1]);
    FILE *told = must_have(fdopen(output[0], "r"));
    if (fgets(made.url, sizeof made.url, told) == NULL) {
        die("PostgreSQL did not start");
    }
    (void)fclose(told);
    made.url[strcspn(made.url, "\n")] = '\0';
    (void)snprintf(made.settings, sizeof made.settings, "database: %s", made.url);
    return made;
}

static int by_value(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

static double print_times(const char *what, double ours, const char *beside, double theirs)
{
    printf("| %s | %s | %s | %s | %s |\n", what, seconds(ours).text, beside, seconds(theirs).text,
           times(ours / theirs).text);
    return ours / theirs;
}

static void bench_cameras(const stage *on, const server *shared, double duration)
{
    server alone = serve_stage(on, "");
    ticker *tickers[] = {start_ticker(on, shared, CONNECTIONS),
                         start_ticker(on, &alone, CONNECTIONS)};
    double costs[2][ROUNDS];
    for (size_t at = 0; at < (size_t)2 * ROUNDS; at++) {
        costs[at % 2][at / 2] = run_ticker(tickers[at % 2], duration).server_time;
    }
    stop_ticker(tickers[0]);
    stop_ticker(tickers[1]);
    stop_process(alone.pid);
    double ratio = print_times("A camera of `ids`, in processor time", median(costs[0], ROUNDS),
                               "on SQLite", median(costs[1], ROUNDS));
    want_at_most(ratio, 1.1, times, "A camera on PostgreSQL, against SQLite");
}

/* --- From one daemon to another --- */

typedef struct relay {
    lod_client *editor, *viewer;
    uint32_t view;
    uint64_t revision;
    PGconn *inserter, *listener;
} relay;

static void run_sql(PGconn *connection, const char *sql)
{
    PGresult *result = PQexec(connection, sql);
    if (PQresultStatus(result) != PGRES_COMMAND_OK) {
        die("%s", PQerrorMessage(connection));
    }
    PQclear(result);
}

static void send_request(const lod_client *client, wire_request request, wire_buffer *out,
                         double *start)
{
    wire_buffer_rewind(out, 0);
    wire_begin_request(out, 0, wire_method_name(request.method));
    wire_pack_params(out, &request);
    struct pollfd socket = {lod_client_socket(client), POLLOUT};
    *start = wall_time();
    for (size_t sent = 0; sent < out->count && poll(&socket, 1, -1) > 0;) {
        ssize_t more = write(socket.fd, out->at + sent, out->count - sent);
        sent += more > 0 ? (size_t)more : 0;
    }
}

/* Until the other daemon has answered a camera that waits for the change. */
static double time_change(relay *self, wire_request change, const lod_camera *camera,
                          wire_buffer *sent)
{
    double start;
    wire_request look = {WIRE_VIEW_CAMERA, .view = self->view, .camera = *camera};
    look.camera.after = ++self->revision;
    send_request(self->viewer, look, sent, &start);
    rest(2e-3);
    send_request(self->editor, change, sent, &start);
    exchange(self->viewer, (lod_text){0}, 1);
    double spent = wall_time() - start;
    exchange(self->editor, (lod_text){0}, 1);
    return spent;
}

/* Until another connection has the notification. */
static double time_insert(const relay *self, const wire_buffer *body)
{
    const char *values[] = {body->at};
    rest(2e-3);
    double start = wall_time();
    PQsendQueryPrepared(self->inserter, "", 1, values, (int[]){(int)body->count}, (int[]){1}, 1);
    PGnotify *notification;
    struct pollfd socket = {PQsocket(self->listener), POLLIN};
    while ((notification = PQnotifies(self->listener)) == NULL) {
        if (poll(&socket, 1, 10000) <= 0 || !PQconsumeInput(self->listener)) {
            die("no notification came");
        }
    }
    double spent = wall_time() - start;
    PQfreemem(notification);
    for (PGresult *result; (result = PQgetResult(self->inserter)) != NULL;) {
        PQclear(result);
    }
    return spent;
}

static double compare_changes(relay *self, const stage *on, const char *what, size_t movers)
{
    static made_camera made;
    walk path = stage_walk(on, 0);
    crowd walkers = crowd_of(on, movers > 0 ? movers : 1);
    wire_buffer sent = {0};
    double spent[2][SAMPLES];
    for (size_t at = 0; at < SAMPLES; at++) {
        lod_move move = crowd_at(&walkers, at + 1);
        lod_patch patch = {move.roots[0], move.positions};
        wire_request change = {WIRE_SCENE_MOVE, lod_text_of(SCENE), .move = move};
        if (movers == 0) {
            change = (wire_request){WIRE_SCENE_REGISTER, lod_text_of(SCENE),
                                    .edit = {.update = &patch, .update_count = 1}};
        }
        stage_camera(on, &path, at, &made);
        spent[0][at] = time_change(self, change, &made.camera, &sent);
        spent[1][at] = time_insert(self, &sent);
    }
    wire_buffer_free(&sent);
    crowd_free(&walkers);
    return print_times(what, median(spent[0], SAMPLES), "a bare insert and notify",
                       median(spent[1], SAMPLES));
}

static void bench_changes(const stage *on, const server *daemons, const char *url)
{
    relay self = {connect_to(&daemons[0]), connect_to(&daemons[1]), .inserter = PQconnectdb(url),
                  .listener = PQconnectdb(url)};
    run_sql(self.listener, "LISTEN bare");
    run_sql(self.inserter, "CREATE TABLE bare (number bigserial PRIMARY KEY, body bytea);"
                           "ALTER TABLE bare ALTER body SET STORAGE EXTERNAL");
    PQclear(PQprepare(self.inserter, "",
                      "WITH added AS (INSERT INTO bare (body) VALUES ($1) RETURNING number)"
                      " SELECT pg_notify('bare', number::text) FROM added",
                      0, NULL));
    lod_receipt receipt;
    lod_opened opened;
    lod_view_options options = stage_options(on, 0);
    must(lod_client_register(self.editor, SCENE, &(lod_edit){0}, LOD_KEEP_DEFAULT, &receipt,
                             &error));
    must(lod_client_ping(self.viewer, &error));
    must(lod_client_open_view(self.viewer, SCENE, &(lod_view_request){&options}, &opened, &error));
    self.revision = receipt.revision;
    self.view = opened.view;

    want_at_most(compare_changes(&self, on, "An edit reaches another daemon's viewer", 0), 2, times,
                 "An edit reaches another daemon's viewer, against a bare insert and notify");
    compare_changes(&self, on, "A move of 10,000 roots does", CROWD_MOVERS);
    lod_client_close(self.editor);
    lod_client_close(self.viewer);
    PQfinish(self.inserter);
    PQfinish(self.listener);
}

/* Returns the seconds for each change, with the writers spread over the first few daemons. */
static double time_writers(const stage *on, const server *daemons, size_t count, bool moves,
                           double duration)
{
    static size_t tick;
    peer *writers = must_have(calloc(WRITERS, sizeof *writers));
    crowd walkers = crowd_of(on, WRITERS);
    for (size_t at = 0; at < WRITERS; at++) {
        peer_connect(&writers[at], &daemons[at % count], PEER_PLAIN);
    }
    double start = wall_time();
    size_t made = 0;
    for (; made == 0 || wall_time() < start + duration; made += WRITERS) {
        lod_move all = crowd_at(&walkers, SAMPLES + ++tick);
        for (size_t at = 0; at < WRITERS; at++) {
            lod_patch patch = {all.roots[at], &all.positions[at]};
            peer_ask(&writers[at],
                     moves ? (wire_request){WIRE_SCENE_MOVE, lod_text_of(SCENE),
                                            .move = {&patch.root, patch.position, NULL, 1}}
                           : (wire_request){WIRE_SCENE_REGISTER, lod_text_of(SCENE),
                                            .edit = {.update = &patch, .update_count = 1}});
        }
        peers_finish(writers, WRITERS);
    }
    double spent = wall_time() - start;
    for (size_t at = 0; at < WRITERS; at++) {
        if (writers[at].refusals > 0) {
            die("lodd refused a change");
        }
        peer_hang_up(&writers[at]);
    }
    free(writers);
    crowd_free(&walkers);
    return spent / (double)made;
}

void bench_cluster(const settings *given)
{
    database shared = start_database();
    stage on = stage_of(workload_named("ids"), full_size(given));
    server daemons[DAEMONS] = {serve_stage(&on, shared.settings)};
    print_heading("Several daemons on PostgreSQL", "What | Time | Beside | Its time | Ratio");
    double start = wall_time();
    daemons[1] = restart_lodd();
    printf("| A new daemon loads %s roots | %s | | | |\n", amount((double)on.root_count).text,
           seconds(wall_time() - start).text);
    bench_cameras(&on, &daemons[0], given->duration);
    bench_changes(&on, daemons, shared.url);

    daemons[2] = start_lodd(shared.settings);
    for (int moves = 0; moves < 2; moves++) {
        double apart = time_writers(&on, daemons, DAEMONS, moves, 4 * given->duration);
        double together = time_writers(&on, daemons, 1, moves, 4 * given->duration);
        print_times(moves ? "Each small move of 60 writers to one scene, through 3 daemons"
                          : "Each small edit of 60 writers to one scene, through 3 daemons",
                    apart, "through one of them", together);
    }
    for (size_t at = 0; at < DAEMONS; at++) {
        stop_process(daemons[at].pid);
    }
    close(shared.input);
    waitpid(shared.pid, NULL, 0);
}
