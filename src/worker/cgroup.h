/* A task's memory limit as a child of a delegated cgroup v2. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char path[PATH_MAX];
    int procs_fd; /* a process joins by writing "0" here; -1 when there is no cgroup */
} mb_cgroup;

/* Returns 0 or an errno value. Call mb_cgroup_close either way. */
int mb_cgroup_open(mb_cgroup *cgroup, const char *parent, uint64_t limit_bytes);

/* Whether the kernel killed anything in it for lack of memory. */
bool mb_cgroup_ran_out(const mb_cgroup *cgroup);

void mb_cgroup_close(mb_cgroup *cgroup);
