#include "store/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    COUNT_DIGITS = 20,
};

bool store_directory_sync(const char *directory)
{
    int file = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    bool synced = fsync(file) == 0;
    int failure = errno;
    close(file);
    errno = failure;
    return synced;
}

static bool make_directory(const char *path)
{
    if (access(path, F_OK) == 0) {
        return true;
    }
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    const char *parent = dirname(copy);
    return errno == ENOENT && strcmp(parent, path) != 0 && make_directory(parent) &&
           (mkdir(path, S_IRWXU) == 0 || errno == EEXIST) && store_directory_sync(parent);
}

lod_status store_directory_lock(const char *directory, int *lock, lod_error *error)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/lock", directory) >= (int)sizeof path || !directory[0]) {
        return lod_fail(error, LOD_UNAVAILABLE, "its path is empty or too long");
    }
    if (!make_directory(directory)) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot make it: %s", strerror(errno));
    }
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot write in it: %s", strerror(errno));
    }
    if (flock(file, LOCK_EX | LOCK_NB) != 0) {
        int failure = errno;
        close(file);
        return failure == EWOULDBLOCK
                   ? lod_fail(error, LOD_CONFLICT, "it is in use by another lodd")
                   : lod_fail(error, LOD_UNAVAILABLE, "cannot lock it: %s", strerror(failure));
    }
    *lock = file;
    return LOD_OK;
}

uint64_t store_directory_commits(int lock)
{
    char text[COUNT_DIGITS + 1] = {0};
    bool whole = pread(lock, text, COUNT_DIGITS, 0) == COUNT_DIGITS &&
                 strspn(text, "0123456789") == COUNT_DIGITS;
    return whole ? strtoull(text, NULL, 10) : 0;
}

void store_directory_note_commits(int lock, uint64_t commits)
{
    char text[COUNT_DIGITS + 2];
    int size = snprintf(text, sizeof text, "%0*" PRIu64 "\n", COUNT_DIGITS, commits);
    ssize_t written = pwrite(lock, text, (size_t)size, 0);
    (void)written; /* if it fails, the count lags */
}
