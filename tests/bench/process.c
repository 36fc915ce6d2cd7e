#include "process.h"

#include "report.h"

#include <fcntl.h>
#include <ftw.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[TEXT_SIZE / 2];
static pid_t owner;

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

void stop_process(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

static pid_t start_program(const char *const arguments[], int log)
{
    pid_t pid = start_child();
    if (pid == 0) {
        char path[TEXT_SIZE];
        (void)snprintf(path, sizeof path, "%s/%s", LOD_PROGRAM_DIR, arguments[0]);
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

server start_lodd(const char *settings)
{
    const char *config = scratch_path("lodd.yaml");
    const char *state = scratch_path("state");
    remove_tree(state);
    FILE *file = must_have(fopen(config, "w"));
    (void)fprintf(file, "listen: 127.0.0.1:0\nhttp: 127.0.0.1:0\n%s\n", settings);
    if (strstr(settings, "in_memory") == NULL) {
        (void)fprintf(file, "state_dir: %s\n", state);
    }
    if (fclose(file) != 0) {
        die("cannot write %s", config);
    }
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
    FILE *file = must_have(fdopen(log[0], "r"));
    for (char line[1024] = ""; strstr(line, "info: ready") == NULL;) {
        if (fgets(line, sizeof line, file) == NULL) {
            die("lodd did not start: %s", line);
        }
        take_address(line, "listening on ", "", started.address);
        take_address(line, "http on ", "ws://", started.web_address);
    }
    (void)fclose(file);
    return started;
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

double resident_bytes(pid_t pid)
{
    char text[TEXT_SIZE];
    (void)snprintf(text, sizeof text, "/proc/%d/statm", pid);
    FILE *file = must_have(fopen(text, "r"));
    const char *second = strchr(must_have(fgets(text, sizeof text, file)), ' ');
    (void)fclose(file);
    return strtod(must_have((void *)second), NULL) * (double)sysconf(_SC_PAGESIZE);
}

lod_client *connect_to(const server *to)
{
    lod_client *client = NULL;
    must(lod_client_connect(&(lod_client_config){.address = to->address}, &client, &error));
    return client;
}

void register_stage(lod_client *client, const char *scene, const stage *on, lod_keep keep)
{
    for (size_t first = 0; first < on->root_count; first += EDIT_SIZE) {
        lod_edit edit = stage_edit(on, first, on->root_count - first);
        must(lod_client_register(client, scene, &edit, keep, NULL, &error));
    }
}
