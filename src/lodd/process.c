#include "lodd/process.h"

#include "base/memory.h"
#include "quota/allocator.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <openssl/crypto.h>
#include <uv.h>

enum {
    SPARE_FILES = 1024,   /* for listeners, the store, and connections being turned away */
    MOST_FILES = 1 << 20, /* libwebsockets sizes its tables by the limit */
    SLICE_NS = 100000,    /* the least that Linux allows */
};

/* jemalloc's settings: a thread of its own gives back pages that have been free for 100 ms, and one
 * arena lets any thread reuse them meanwhile. */
__attribute__((visibility("default"))) const char *malloc_conf =
    "background_thread:true,dirty_decay_ms:100,muzzy_decay_ms:0,narenas:1";

/* A TLS connection holds more memory in OpenSSL than it does in the daemon. */
static void *openssl_allocate(size_t size, const char *file, int line)
{
    (void)file, (void)line;
    return lod_malloc(size);
}

static void *openssl_reallocate(void *block, size_t size, const char *file, int line)
{
    (void)file, (void)line;
    return lod_realloc(block, size, 1);
}

static void openssl_free(void *block, const char *file, int line)
{
    (void)file, (void)line;
    lod_free(block);
}

bool lodd_process_prepare(void)
{
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++) {
        if (fcntl(standard, F_GETFD) < 0 && open("/dev/null", O_RDWR) != standard) {
            return false;
        }
    }
    /* This fails if some library has used OpenSSL already; its memory then goes uncounted. */
    (void)CRYPTO_set_mem_functions(openssl_allocate, openssl_reallocate, openssl_free);
    return lod_allocator_install() && signal(SIGPIPE, SIG_IGN) != SIG_ERR &&
           signal(SIGXFSZ, SIG_IGN) != SIG_ERR;
}

void lodd_process_shorten_slices(void)
{
    /* The kernel's struct sched_attr, which glibc declares only from 2.41. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.flags = 1; /* SCHED_FLAG_RESET_ON_FORK */
        attributes.runtime = SLICE_NS;
        (void)syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

static rlim_t least_of(rlim_t a, rlim_t b)
{
    return a < b ? a : b;
}

void lodd_process_fit_file_limit(size_t connections)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) {
        return;
    }
    rlim_t needed = least_of(connections, MOST_FILES) + SPARE_FILES;
    rlim_t wanted = files.rlim_cur > needed ? files.rlim_cur : needed;
    files.rlim_cur = least_of(wanted, least_of(files.rlim_max, MOST_FILES));
    (void)setrlimit(RLIMIT_NOFILE, &files);
}

void lodd_process_check_file_limit(size_t connections)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < connections) {
        lod_log_info(
            "%ju files may be open, so there can be fewer connections than the limit of %zu",
            (uintmax_t)files.rlim_cur, connections);
    }
}

/* The XDG Base Directory Specification has a relative path ignored. */
static const char *absolute_path_in(const char *variable)
{
    const char *value = getenv(variable);
    return value != NULL && value[0] == '/' ? value : NULL;
}

static lod_status join(lod_text folder, const char *rest, char **path, lod_error *error)
{
    if (asprintf(path, "%.*s%s", (int)folder.size, folder.data, rest) < 0) {
        *path = NULL;
        return lod_fail_memory(error);
    }
    return LOD_OK;
}

lod_status lodd_process_state_dir(const lodd_config *config, char **path, lod_error *error)
{
    *path = NULL;
    if (config->in_memory || config->database != NULL) {
        return LOD_OK;
    }
    if (config->state_dir != NULL) {
        return join(lod_text_of(config->state_dir), "", path, error);
    }
    const char *units = absolute_path_in("STATE_DIRECTORY");
    if (units != NULL) {
        return join((lod_text){units, strcspn(units, ":")}, "", path, error);
    }
    const char *users = absolute_path_in("XDG_STATE_HOME");
    if (users != NULL) {
        return join(lod_text_of(users), "/lodd", path, error);
    }
    char home[PATH_MAX];
    size_t size = sizeof home;
    if (uv_os_homedir(home, &size) == 0 && home[0] == '/') {
        return join(lod_text_of(home), "/.local/state/lodd", path, error);
    }
    return lod_fail(error, LOD_UNAVAILABLE,
                    "there is no home folder to store scenes in: give --state-dir or --in-memory");
}
