#include "quota/cgroup.h"

#include "base/array.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

typedef struct limit_file {
    const char *marker; /* what comes before the group's path in /proc/self/cgroup */
    const char *mount;
    const char *name;
} limit_file;

static const limit_file limit_files[] = {
    {"0::", "/sys/fs/cgroup", "memory.max"},
    {"0::", "/sys/fs/cgroup", "memory.high"}, /* past this, the process is all but stopped */
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
};

/* Gives "" for a file that cannot be read. */
static void read_text(const char *path, char *text, size_t capacity)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, text, capacity - 1);
    text[MAX(size, 0)] = '\0';
    if (file >= 0) {
        close(file);
    }
}

static uint64_t read_limit(const limit_file *file, const char *group, size_t group_size)
{
    char path[PATH_MAX];
    char text[32];
    (void)snprintf(path, sizeof path, "%s%.*s/%s", file->mount, (int)group_size, group, file->name);
    read_text(path, text, sizeof text);
    char *end;
    uint64_t limit = strtoull(text, &end, 10);
    return end == text ? UINT64_MAX : limit; /* no limit is written "max" */
}

/* This also serves a container that mounts its own group at the top, but sees the host's path. */
static uint64_t lowest_along(const limit_file *file, const char *group)
{
    size_t size = strcspn(group, "\n");
    uint64_t lowest = UINT64_MAX;
    for (size_t end = 0; end <= size; end++) {
        if (end == size || group[end] == '/') {
            uint64_t limit = read_limit(file, group, end);
            lowest = MIN(lowest, limit);
        }
    }
    return lowest;
}

uint64_t lod_cgroup_memory_limit(void)
{
    char groups[4 * PATH_MAX];
    read_text("/proc/self/cgroup", groups, sizeof groups);
    uint64_t lowest = UINT64_MAX;
    for (size_t at = 0; at < LOD_COUNT_OF(limit_files); at++) {
        const limit_file *file = &limit_files[at];
        const char *line = strstr(groups, file->marker);
        if (line != NULL) {
            uint64_t limit = lowest_along(file, line + strlen(file->marker));
            lowest = MIN(lowest, limit);
        }
    }
    return lowest;
}
