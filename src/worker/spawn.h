/* Starts a task's program: its streams, environment and process group. */
#pragma once

#include <sys/types.h>

#include "worker/places.h"

typedef struct {
    mb_logs logs;
    char **envp;
} mb_spawn;

/* Does all that can be done before the clock starts. Returns 0, or an errno value with `*fault`
 * set. Call mb_spawn_release either way. */
int mb_spawn_prepare(mb_spawn *spawn, const mb_task *task, mb_setup_fault *fault);

/* Returns the leader of a new process group, or -1. If the program could not be executed,
 * `outcome` says why, and the leader exits with 126 or 127 as in a shell. */
pid_t mb_spawn_start(const mb_spawn *spawn, const mb_task *task, int cgroup_fd,
                     mb_outcome *outcome);

void mb_spawn_release(mb_spawn *spawn);
