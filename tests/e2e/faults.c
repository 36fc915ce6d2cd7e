/* Preloaded into lodd, fails or holds up its allocations and disk writes as a test directs. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

/* The file $LOD_FAULTS, which tests/e2e/faults.py maps too. */
typedef struct controls {
    _Atomic int64_t allocation; /* counts down, and the call that reaches 0 fails */
    _Atomic int64_t write;      /* likewise for writes and syncs */
    _Atomic int64_t lasting;    /* and so do all after it */
    _Atomic int64_t failure;    /* the errno of a write */
    _Atomic int64_t injected;
    _Atomic int64_t hold_syncs;
    _Atomic int64_t syncs_held;
    _Atomic int64_t writes_on_loop;
} controls;

static controls idle;
static controls *control = &idle;

/* If set, a directory that gets each file as it is synced: what a power cut is sure to leave. */
static const char *survivors;

__attribute__((constructor)) static void attach(void)
{
    const char *path = getenv("LOD_FAULTS");
    int file = path == NULL ? -1 : open(path, O_RDWR);
    void *mapped = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) {
        abort();
    }
    close(file);
    control = mapped;
    survivors = getenv("LOD_FAULTS_SURVIVORS");
}

static bool strikes(_Atomic int64_t *countdown, int failure)
{
    int64_t left = *countdown;
    while (left > 0 && !(left == 1 && control->lasting) &&
           !atomic_compare_exchange_weak(countdown, &left, left - 1)) {
    }
    if (left == 1) {
        control->injected++;
        errno = failure;
    }
    return left == 1;
}

/* glibc's own, which dlsym() could not find without allocating. */
void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *block, size_t size) __asm__("__libc_realloc");
void real_free(void *block) __asm__("__libc_free");
void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved

EXPORT void *malloc(size_t size)
{
    return strikes(&control->allocation, ENOMEM) ? NULL : real_malloc(size);
}

EXPORT void *calloc(size_t count, size_t size)
{
    return strikes(&control->allocation, ENOMEM) ? NULL : real_calloc(count, size);
}

EXPORT void *realloc(void *block, size_t size)
{
    return size > 0 && strikes(&control->allocation, ENOMEM) ? NULL : real_realloc(block, size);
}

/* The daemon's own would be jemalloc's. */
EXPORT void free(void *block)
{
    real_free(block);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return strikes(&control->allocation, ENOMEM) ? NULL : real_memalign(alignment, size);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = aligned_alloc(alignment, size);
    return *block == NULL ? ENOMEM : 0;
}

static bool write_fails(void)
{
    control->writes_on_loop += gettid() == getpid();
    return strikes(&control->write, (int)control->failure);
}

EXPORT ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
    return write_fails() ? -1 : syscall(SYS_pwrite64, file, bytes, size, offset);
}

EXPORT ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset)
{
    return pwrite64(file, bytes, size, offset);
}

EXPORT int ftruncate64(int file, off64_t size)
{
    return write_fails() ? -1 : (int)syscall(SYS_ftruncate, file, size);
}

/* Only ever used to extend a file. */
EXPORT int posix_fallocate(int file, off_t offset, off_t size)
{
    return write_fails() || syscall(SYS_ftruncate, file, offset + size) != 0 ? errno : 0;
}

static void keep_survivor(int file)
{
    char link[64], path[PATH_MAX] = {0}, draft[PATH_MAX], kept[PATH_MAX];
    struct stat facts;
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        readlink(link, path, sizeof path - 1) < 0) {
        return;
    }
    (void)snprintf(draft, sizeof draft, "%s.draft", survivors);
    (void)snprintf(kept, sizeof kept, "%s/%s", survivors, basename(path));
    int copy = open(draft, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    if (sendfile(copy, file, &(off_t){0}, (size_t)facts.st_size) != facts.st_size ||
        close(copy) != 0 || rename(draft, kept) != 0) {
        abort();
    }
}

/* The real sync is left out: it would change nothing that a test can see, but for its duration. */
EXPORT int fsync(int file)
{
    control->syncs_held += control->hold_syncs;
    while (control->hold_syncs) {
        usleep(1000);
    }
    if (write_fails()) {
        return -1;
    }
    if (survivors != NULL) {
        keep_survivor(file);
    }
    return 0;
}

EXPORT int fdatasync(int file)
{
    return fsync(file);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
