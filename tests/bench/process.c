#include "process.h"

#include "report.h"

#include <fcntl.h>
#include <ftw.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char folder[TEXT_SIZE / 2];
static pid_t owner;
static FILE *lodd_log; /* of the last one started */

const char *lodd_path = LOD_PROGRAM_DIR "/lodd";

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *where)
{
    (void)about, (void)type, (void)where;
    return remove(path);
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void remove_folder(void)
{
    if (getpid() == owner) {
        remove_tree(folder);
    }
}

const char *scratch_path(const char *name)
{
    static char paths[4][TEXT_SIZE];
    static size_t turn;
    if (owner == 0) {
        /* Not /tmp, which is often in memory: the store should write to a real disk. */
        (void)snprintf(folder, sizeof folder, "/var/tmp/lod-bench-XXXXXX");
        owner = getpid();
        if (mkdtemp(folder) == NULL || atexit(remove_folder) != 0) {
            die("cannot make a folder in /var/tmp");
        }
    }
    char *path = paths[turn++ % 4];
    (void)snprintf(path, TEXT_SIZE, "%s/%s", folder, name);
    return path;
}

pid_t start_child(void)
{
    (void)fflush(stdout);
    pid_t pid = fork();
    if (pid < 0) {
        die("cannot start a process");
    }
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    return pid;
}

void give_way(void)
{
    if (sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}) != 0) {
        die("cannot lower a process's priority");
    }
}

void stop_process(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

void await_parent(void)
{
    (void)raise(SIGSTOP);
}

bool await_child(pid_t pid)
{
    int status = 0;
    return waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status);
}

void release_child(pid_t pid)
{
    kill(pid, SIGCONT);
}

void *share_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return must_have(memory == MAP_FAILED ? NULL : memory);
}

void unshare_memory(void *memory, size_t size)
{
    munmap(memory, size);
}

static pid_t start_program(const char *const arguments[], int log)
{
    pid_t pid = start_child();
    if (pid == 0) {
        char ours[TEXT_SIZE];
        (void)snprintf(ours, sizeof ours, "%s/%s", LOD_PROGRAM_DIR, arguments[0]);
        const char *path = strcmp(arguments[0], "lodd") == 0 ? lodd_path : ours;
        must_have(freopen("/dev/null", "w", stdout));
        dup2(log, STDERR_FILENO);
        execv(path, (char *const *)arguments);
        die("cannot run %s", path);
    }
    return pid;
}

double run_program(const char *const arguments[])
{
    double start = wall_time();
    int status = 0;
    waitpid(start_program(arguments, STDERR_FILENO), &status, 0);
    if (status != 0) {
        die("%s %s failed", arguments[0], arguments[1]);
    }
    return wall_time() - start;
}

static void take_address(const char *line, const char *after, const char *scheme, char *address)
{
    const char *found = strstr(line, after);
    if (found != NULL) {
        found += strlen(after);
        (void)snprintf(address, TEXT_SIZE, "%s%.*s", scheme, (int)strcspn(found, "\n"), found);
    }
}

void write_settings(const char *settings)
{
    const char *config = scratch_path("lodd.yaml");
    FILE *file = must_have(fopen(config, "w"));
    (void)fprintf(file, "listen: 127.0.0.1:0\nhttp: 127.0.0.1:0\n%s\n", settings);
    if (strstr(settings, "in_memory") == NULL && strstr(settings, "database") == NULL) {
        (void)fprintf(file, "state_dir: %s\n", scratch_path("state"));
    }
    if (fclose(file) != 0) {
        die("cannot write %s", config);
    }
}

server start_lodd(const char *settings)
{
    remove_tree(scratch_path("state"));
    write_settings(settings);
    return restart_lodd();
}

server restart_lodd(void)
{
    const char *config = scratch_path("lodd.yaml");
    int log[2];
    if (pipe2(log, O_CLOEXEC) != 0) {
        die("cannot make a pipe");
    }
    server started = {start_program((const char *[]){"lodd", "--config", config, NULL}, log[1])};
    close(log[1]);
    if (lodd_log != NULL) {
        (void)fclose(lodd_log);
    }
    lodd_log = must_have(fdopen(log[0], "r"));
    /* A child may read on from here, so nothing must be read ahead. */
    (void)setvbuf(lodd_log, NULL, _IONBF, 0);
    for (char line[1024] = ""; strstr(line, "info: ready") == NULL;) {
        if (fgets(line, sizeof line, lodd_log) == NULL) {
            die("lodd did not start: %s", line);
        }
        take_address(line, "listening on ", "", started.address);
        take_address(line, "http on ", "ws://", started.web_address);
    }
    return started;
}

bool reload_lodd(const server *daemon)
{
    kill(daemon->pid, SIGHUP);
    for (char line[1024]; fgets(line, sizeof line, lodd_log) != NULL;) {
        bool has_worked = strstr(line, "info: reloaded") != NULL;
        if (has_worked || strstr(line, "reload failed") != NULL) {
            return has_worked;
        }
    }
    die("lodd ended while it reloaded");
}

server start_echo(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (void *)&address, size) != 0 ||
        listen(listener, SOMAXCONN) != 0 || getsockname(listener, (void *)&address, &size) != 0) {
        die("cannot listen on loopback");
    }
    server started = {start_child()};
    if (started.pid == 0) {
        run_echo(listener);
    }
    close(listener);
    (void)snprintf(started.address, TEXT_SIZE, "127.0.0.1:%d", ntohs(address.sin_port));
    return started;
}

static FILE *open_proc(pid_t pid, const char *name, const char *mode)
{
    char path[TEXT_SIZE];
    (void)snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    FILE *file = fopen(path, mode);
    if (file == NULL) {
        die("cannot open %s", path);
    }
    return file;
}

static double read_status(pid_t pid, const char *key)
{
    FILE *file = open_proc(pid, "status", "r");
    for (char line[TEXT_SIZE]; fgets(line, sizeof line, file) != NULL;) {
        if (strncmp(line, key, strlen(key)) == 0) {
            (void)fclose(file);
            return strtod(line + strlen(key), NULL) * 1024;
        }
    }
    die("lodd has ended");
}

double time_used_by(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) {
        die("cannot read a process's processor time");
    }
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

double resident_bytes(pid_t pid)
{
    return read_status(pid, "VmRSS:");
}

double peak_bytes(pid_t pid)
{
    return read_status(pid, "VmHWM:");
}

void forget_peak(pid_t pid)
{
    FILE *file = open_proc(pid, "clear_refs", "w");
    (void)fputs("5", file); /* see proc(5) */
    if (fclose(file) != 0) {
        die("cannot reset lodd's peak memory");
    }
}

double read_stat(const server *daemon, const char *name)
{
    lod_client *client = connect_to(daemon);
    const lod_stat *stats = NULL;
    size_t count = 0;
    must(lod_client_stats(client, &stats, &count, &error));
    for (size_t at = 0; at < count; at++) {
        if (lod_text_equal(stats[at].name, lod_text_of(name))) {
            double value = stats[at].value;
            lod_client_close(client);
            return value;
        }
    }
    die("lodd does not report %s", name);
}

lod_client *connect_to(const server *to)
{
    lod_client *client = NULL;
    lod_client_config config = {.address = to->address, .timeout_ms = 10 * 60 * 1000};
    must(lod_client_connect(&config, &client, &error));
    return client;
}

void register_stage(lod_client *client, const char *scene, const stage *on, lod_keep keep)
{
    for (size_t first = 0; first < on->root_count; first += EDIT_SIZE) {
        lod_edit edit = stage_edit(on, first, on->root_count - first);
        must(lod_client_register(client, scene, &edit, keep, NULL, &error));
    }
}
