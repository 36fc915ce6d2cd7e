/* The memory limit that systemd or a container has set for this process.
 *
 * libuv's uv_get_constrained_memory() reads only cgroup v1 before 1.45, and no version sees a limit
 * on a parent group, such as a systemd slice. */
#ifndef LOD_QUOTA_CGROUP_H
#define LOD_QUOTA_CGROUP_H

#include <stdint.h>

/* In bytes: the lowest limit on the process's cgroup and those above it, or UINT64_MAX. */
uint64_t lod_cgroup_memory_limit(void);

#endif
