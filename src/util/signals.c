#include "util/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"

static int signal_pipe[2] = {-1, -1};
static volatile sig_atomic_t first_signal;

static void note_signal(int number)
{
    int saved_errno = errno;

    if (!first_signal) {
        first_signal = number;
        G_GNUC_UNUSED ssize_t written = write(signal_pipe[1], "", 1);
    }
    errno = saved_errno;
}

void mb_signals_catch(void)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART}, before;

    if (signal_pipe[0] >= 0 || !g_unix_open_pipe(signal_pipe, FD_CLOEXEC, NULL))
        return;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++) {
        sigaction(caught[i], NULL, &before);
        if (caught[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(caught[i], &action, NULL);
    }
}

int mb_signals_fd(void)
{
    return signal_pipe[0];
}

int mb_signals_received(void)
{
    return first_signal;
}

bool mb_signals_sleep(uint64_t ns)
{
    struct pollfd wake = {.fd = signal_pipe[0], .events = POLLIN};

    poll(&wake, 1, mb_poll_timeout(mb_now_ns() + ns));
    return !first_signal;
}
