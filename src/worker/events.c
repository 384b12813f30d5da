#include "worker/events.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"

static volatile sig_atomic_t signalled, continued;
static struct {
    int fd;
    bool needs_nudges;
    mb_stop stop;
} runner;

static void note_signal(int number)
{
    if (number == SIGCONT)
        continued = true;
    else if (number != SIGCHLD && number != SIGPIPE && number != SIGXFSZ)
        signalled = true;
}

/* Handled rather than ignored, because exec resets handlers but passes ignoring on. */
void mb_events_init(int runner_fd, bool needs_nudges)
{
    static const int handled[] = {SIGCHLD, SIGCONT, SIGTERM, SIGINT,  SIGHUP,
                                  SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_NOCLDSTOP};
    sigset_t blocked;

    sigemptyset(&blocked);
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++) {
        sigaddset(&blocked, handled[i]);
        sigaction(handled[i], &action, NULL);
    }
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    runner.fd = runner_fd;
    runner.needs_nudges = needs_nudges;
}

mb_stop mb_events_stop(void)
{
    return runner.stop == MB_CARRY_ON && signalled ? MB_STOP_GENTLY : runner.stop;
}

static bool await_runner(uint64_t deadline_ns)
{
    uint64_t now = deadline_ns == MB_NEVER ? 0 : mb_now_ns();
    uint64_t left_ns = deadline_ns > now ? deadline_ns - now : 0;
    struct timespec left = {.tv_sec = (time_t)(left_ns / MB_SECOND),
                            .tv_nsec = (long)(left_ns % MB_SECOND)};
    sigset_t none;
    fd_set readable;

    sigemptyset(&none);
    FD_ZERO(&readable);
    if (runner.stop != MB_STOP_NOW)
        FD_SET(runner.fd, &readable);
    return pselect(runner.fd + 1, &readable, NULL, NULL, deadline_ns == MB_NEVER ? NULL : &left,
                   &none) > 0;
}

void mb_events_wait(uint64_t deadline_ns)
{
    char heard[64] = "";

    if (!await_runner(deadline_ns))
        return;
    /* While a task runs, the only frame that the runner sends is a stop. */
    if (read(runner.fd, heard, sizeof heard - 1) <= 0)
        runner.stop = MB_STOP_NOW;
    else if (heard[strspn(heard, MB_NUDGE)])
        runner.stop = MB_STOP_GENTLY;
}

static void nudge_unless_more_has_come(void)
{
    if (runner.needs_nudges && !await_runner(0))
        mb_write_all(STDOUT_FILENO, MB_NUDGE, strlen(MB_NUDGE));
}

bool mb_events_read(void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t n = read(runner.fd, (char *)bytes + done, size - done);
        if (n == 0 || (n < 0 && errno != EINTR))
            return false;
        done += n > 0 ? (size_t)n : 0;
        if (done < size)
            nudge_unless_more_has_come();
    }
    return true;
}

bool mb_events_read_header(mb_frame_header *header)
{
    char *bytes = (char *)header;

    while (mb_events_read(bytes, 1)) {
        if (*bytes != *MB_NUDGE)
            return mb_events_read(bytes + 1, sizeof *header - 1);
        nudge_unless_more_has_come();
    }
    return false;
}

/* Slurm ends a job with CONT to every process and then TERM to each in turn. A script that got
 * its TERM first may have exited, even with 0, before ours arrives. */
void mb_events_settle(uint64_t patience_ns)
{
    if (continued)
        patience_ns = 500 * MB_MILLISECOND;
    continued = false;
    if (!patience_ns)
        return;

    uint64_t deadline_ns = mb_now_ns() + patience_ns;
    while (mb_events_stop() == MB_CARRY_ON && mb_now_ns() < deadline_ns)
        mb_events_wait(deadline_ns);
}
