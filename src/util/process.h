/* Starts madbench's own helpers and probes. User code starts only in the worker. */
#pragma once

#include <poll.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

/* A child with a pipe on each standard stream. Our ends do not block, and are -1 once closed. */
typedef struct {
    pid_t pid; /* 0 once reaped */
    int in_fd, out_fd, err_fd;
} mb_process;

/* The child gets a session of its own, so that Ctrl-C reaches it only through us.
 * argv[0] is looked up on PATH. A NULL `envp` passes on our environment. */
bool mb_process_start(mb_process *process, const char *const *argv, const char *const *envp,
                      GError **error);

#define MB_PROCESS_FDS 3

/* For its stdin, stdout and stderr. A NULL `process` waits for nothing. */
void mb_process_prepare_poll(const mb_process *process, bool has_input,
                             struct pollfd fds[MB_PROCESS_FDS]);

/* Appends what can be read now, and closes `*fd` at the end of input. */
void mb_process_read(int *fd, GString *into);

/* Writes and removes from `pending` what fits now. A closed pipe swallows it all. */
void mb_process_write(int fd, GString *pending);

void mb_close_fd(int *fd);

/* Closes the pipes, kills the child's process group if asked to, and reaps it.
 * Returns its exit status, or 128+n for signal n. */
int mb_process_finish(mb_process *process, bool kill_it);

/* A program that is run for its output. */
typedef struct {
    mb_process process;
    GString *input, *out, *err;
    int status;     /* as mb_process_finish; 127, with the reason in `err`, if it did not start */
    bool timed_out; /* or was cut short by a signal */
} mb_command;

/* Starts it. `input` may be NULL. */
mb_command *mb_command_start(const char *const *argv, const char *const *envp, const char *input);
void mb_command_free(mb_command *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_command, mb_command_free)

/* Waits for all of them side by side, and kills those that outlast `timeout_ns`, or a signal
 * that arrives meanwhile if `interruptible`. NULL entries are passed over. */
void mb_commands_wait(mb_command *const *commands, size_t n, uint64_t timeout_ns,
                      bool interruptible);

/* The absolute path of the running program. */
char *mb_own_program(void);

/* A file of the installation, given relative to its prefix. */
char *mb_installed_path(const char *relative);
