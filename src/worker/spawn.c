#include "worker/spawn.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/family.h"

extern char **environ; // NOLINT(readability-redundant-declaration): not in macOS's headers

static bool is_overridden(const char *variable, const char *const *changes)
{
    for (; *changes; changes++) {
        if (**changes != *variable)
            continue;
        size_t length = strcspn(*changes, "=");
        if (strncmp(variable, *changes, length) == 0 && variable[length] == '=')
            return true;
    }
    return false;
}

static char **merge_environment(const char *const *changes)
{
    size_t capacity = 1, n = 0;

    for (char **variable = environ; *variable; variable++)
        capacity++;
    for (const char *const *change = changes; *change; change++)
        capacity++;

    char **merged = calloc(capacity, sizeof *merged);
    if (!merged)
        abort();
    for (char **variable = environ; *variable; variable++) {
        if (!is_overridden(*variable, changes))
            merged[n++] = *variable;
    }
    for (const char *const *change = changes; *change; change++) {
        if (strchr(*change, '='))
            merged[n++] = (char *)*change;
    }
    return merged;
}

int mb_spawn_prepare(mb_spawn *spawn, const mb_task *task, mb_setup_fault *fault)
{
    spawn->envp = merge_environment(task->env);
    return mb_places_open(&task->places, task->fresh_work_dir, &spawn->logs, fault);
}

/* Runs in the parent's memory, between vfork and exec: system calls only. */
static _Noreturn void become_task(const mb_spawn *spawn, const mb_task *task, int cgroup_fd,
                                  volatile mb_outcome *outcome)
{
    sigset_t none;

    sigemptyset(&none);
    setpgid(0, 0);
    mb_family_die_with_parent();
    if (cgroup_fd >= 0 && write(cgroup_fd, "0", 1) != 1)
        outcome->setup_fault = MB_SETUP_CGROUP;
    else if (dup2(spawn->logs.stdout_fd, STDOUT_FILENO) < 0 ||
             dup2(spawn->logs.stderr_fd, STDERR_FILENO) < 0)
        outcome->setup_fault = MB_SETUP_LOGS;
    else if (chdir(task->places.work_dir) != 0)
        outcome->setup_fault = MB_SETUP_WORK_DIR;
    else if (sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        execve(task->argv[0], (char *const *)task->argv, spawn->envp);
    outcome->start_errno = errno;
    _exit(errno == ENOENT ? 127 : 126);
}

pid_t mb_spawn_start(const mb_spawn *spawn, const mb_task *task, int cgroup_fd, mb_outcome *outcome)
{
    /* NOLINTBEGIN(clang-analyzer-*fork): posix_spawn cannot join a cgroup or die with us. */
    pid_t leader = vfork();
    if (leader == 0)
        become_task(spawn, task, cgroup_fd, outcome);
    /* NOLINTEND(clang-analyzer-*fork) */
    if (leader < 0)
        outcome->start_errno = errno;
    if (outcome->start_errno)
        dprintf(spawn->logs.stderr_fd, "madbench: cannot execute %s: %s\n", task->argv[0],
                strerror(outcome->start_errno));
    return leader;
}

void mb_spawn_release(mb_spawn *spawn)
{
    mb_logs_close(&spawn->logs);
    free(spawn->envp);
}
