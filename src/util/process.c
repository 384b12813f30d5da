#include "util/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "util/signals.h"

#define MAX_COMMAND_OUTPUT_BYTES (64U << 20)

extern char **environ; // NOLINT(readability-redundant-declaration): not in macOS's headers

static int spawn_with(pid_t *pid, const char *const *argv, const char *const *envp,
                      const int child_fds[3])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, child_fds[fd], fd);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    int failure = posix_spawnp(pid, argv[0], &actions, &attributes, (char *const *)argv,
                               envp ? (char *const *)envp : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool mb_process_start(mb_process *process, const char *const *argv, const char *const *envp,
                      GError **error)
{
    int ours[3] = {-1, -1, -1}, theirs[3] = {-1, -1, -1}, failure = 0;
    pid_t pid = 0;

    for (int stream = 0; stream < 3 && !failure; stream++) {
        int ends[2];
        if (!g_unix_open_pipe(ends, FD_CLOEXEC, NULL)) {
            failure = errno;
            break;
        }
        ours[stream] = ends[stream == STDIN_FILENO];
        theirs[stream] = ends[stream != STDIN_FILENO];
        g_unix_set_fd_nonblocking(ours[stream], TRUE, NULL);
    }
    if (!failure)
        failure = spawn_with(&pid, argv, envp, theirs);
    for (int stream = 0; stream < 3; stream++) {
        mb_close_fd(&theirs[stream]);
        if (failure)
            mb_close_fd(&ours[stream]);
    }
    *process = (mb_process){failure ? 0 : pid, ours[0], ours[1], ours[2]};
    return !failure || mb_fail_errno(error, failure, "cannot start %s", argv[0]);
}

void mb_close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void mb_process_prepare_poll(const mb_process *process, bool has_input,
                             struct pollfd fds[MB_PROCESS_FDS])
{
    fds[0] = (struct pollfd){.fd = process && has_input ? process->in_fd : -1, .events = POLLOUT};
    fds[1] = (struct pollfd){.fd = process ? process->out_fd : -1, .events = POLLIN};
    fds[2] = (struct pollfd){.fd = process ? process->err_fd : -1, .events = POLLIN};
}

void mb_process_read(int *fd, GString *into)
{
    char chunk[65536];
    ssize_t n = read(*fd, chunk, sizeof chunk);

    if (n > 0)
        g_string_append_len(into, chunk, n);
    else if (n == 0 || (errno != EAGAIN && errno != EINTR))
        mb_close_fd(fd);
}

void mb_process_write(int fd, GString *pending)
{
    ssize_t n = write(fd, pending->str, pending->len);

    if (n >= 0 || (errno != EAGAIN && errno != EINTR))
        g_string_erase(pending, 0, n);
}

int mb_process_finish(mb_process *process, bool kill_it)
{
    int status = 0;

    if (kill_it && process->pid > 0)
        kill(-process->pid, SIGKILL);
    mb_close_fd(&process->in_fd);
    mb_close_fd(&process->out_fd);
    mb_close_fd(&process->err_fd);
    while (process->pid > 0 && waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    process->pid = 0;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

mb_command *mb_command_start(const char *const *argv, const char *const *envp, const char *input)
{
    mb_command *command = g_new0(mb_command, 1);
    g_autoptr(GError) error = NULL;

    command->input = g_string_new(input);
    command->out = g_string_new(NULL);
    command->err = g_string_new(NULL);
    if (!mb_process_start(&command->process, argv, envp, &error)) {
        command->status = 127;
        g_string_assign(command->err, error->message);
    }
    if (!input)
        mb_close_fd(&command->process.in_fd);
    return command;
}

void mb_command_free(mb_command *command)
{
    if (!command)
        return;
    mb_process_finish(&command->process, true);
    g_string_free(command->input, TRUE);
    g_string_free(command->out, TRUE);
    g_string_free(command->err, TRUE);
    g_free(command);
}

static bool is_running(const mb_command *command)
{
    return command && command->process.pid > 0;
}

static void exchange(mb_command *command, const struct pollfd ready[MB_PROCESS_FDS])
{
    mb_process *process = &command->process;

    if (ready[0].revents)
        mb_process_write(process->in_fd, command->input);
    if (command->input->len == 0)
        mb_close_fd(&process->in_fd);
    if (ready[1].revents)
        mb_process_read(&process->out_fd, command->out);
    if (ready[2].revents)
        mb_process_read(&process->err_fd, command->err);

    bool flooding = command->out->len + command->err->len > MAX_COMMAND_OUTPUT_BYTES;
    if (flooding || (process->out_fd < 0 && process->err_fd < 0))
        command->status = mb_process_finish(process, flooding);
}

void mb_commands_wait(mb_command *const *commands, size_t n, uint64_t timeout_ns,
                      bool interruptible)
{
    g_autofree struct pollfd *fds = g_new(struct pollfd, MB_PROCESS_FDS * n + 1);
    uint64_t deadline_ns = mb_now_ns() + timeout_ns;

    fds[MB_PROCESS_FDS * n] =
        (struct pollfd){.fd = interruptible ? mb_signals_fd() : -1, .events = POLLIN};
    while (mb_now_ns() < deadline_ns && !(interruptible && mb_signals_received())) {
        bool any_running = false;
        for (size_t i = 0; i < n; i++) {
            bool runs = is_running(commands[i]);
            mb_process_prepare_poll(runs ? &commands[i]->process : NULL, true,
                                    fds + MB_PROCESS_FDS * i);
            any_running |= runs;
        }
        if (!any_running)
            return;
        poll(fds, MB_PROCESS_FDS * n + 1, mb_poll_timeout(deadline_ns));
        for (size_t i = 0; i < n; i++) {
            if (is_running(commands[i]))
                exchange(commands[i], fds + MB_PROCESS_FDS * i);
        }
    }
    for (size_t i = 0; i < n; i++) {
        if (is_running(commands[i])) {
            commands[i]->status = mb_process_finish(&commands[i]->process, true);
            commands[i]->timed_out = true;
        }
    }
}

char *mb_installed_path(const char *relative)
{
    g_autofree char *program = mb_own_program();
    g_autofree char *bin = g_path_get_dirname(program);
    g_autofree char *prefix = g_path_get_dirname(bin);

    return g_build_filename(prefix, relative, NULL);
}
