#include "worker/supervise.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/family.h"
#include "worker/binding.h"
#include "worker/cgroup.h"
#include "worker/events.h"
#include "worker/spawn.h"

/* Lets a `tee` that the script left behind write its last lines. */
#define DRAIN_NS (100 * MB_MILLISECOND)
#define TERM_GRACE_NS (2 * MB_SECOND)
#define KILL_AGAIN_NS (10 * MB_MILLISECOND)
/* A process that we may not signal, or that hangs in the kernel, must not stop the sweep. */
#define KILL_PATIENCE_NS (60 * MB_SECOND)
#define SIGNAL_LAG_NS (100 * MB_MILLISECOND)
#define MEMORY_CHECK_NS (20 * MB_MILLISECOND)
/* Idle time is counted in hundredths of a second. */
#define FOREIGN_CPU_MIN_WALL_NS (250 * MB_MILLISECOND)

typedef struct {
    const mb_task *task;
    mb_outcome outcome;
    pid_t leader;
    bool leader_reaped;
    bool any_left;
    int wait_status;
    uint64_t started_ns;
} supervision;

static uint64_t microseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

static void reap(supervision *run)
{
    uint64_t now_ns = mb_now_ns();
    struct rusage usage;
    int status;
    pid_t pid;

    while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        uint64_t maxrss_kb = (uint64_t)(usage.ru_maxrss / mb_family_maxrss_per_kb);
        run->outcome.user_us += microseconds(usage.ru_utime);
        run->outcome.sys_us += microseconds(usage.ru_stime);
        if (maxrss_kb > run->outcome.maxrss_kb)
            run->outcome.maxrss_kb = maxrss_kb;
        if (pid == run->leader) {
            run->leader_reaped = true;
            run->wait_status = status;
            run->outcome.wall_ns = now_ns - run->started_ns;
        }
    }
    /* Where orphans cannot be adopted, only the process group shows them. */
    run->any_left = pid == 0 || (!mb_family_is_visible && kill(-run->leader, 0) == 0);
}

/* Returns the limit or stop that ended the wait, or MB_FINISHED if the leader exited. */
static mb_status await_leader(supervision *run, bool watch_memory)
{
    uint64_t timeout_at =
        run->task->timeout_ns ? run->started_ns + run->task->timeout_ns : MB_NEVER;
    uint64_t check_at = watch_memory ? run->started_ns + MEMORY_CHECK_NS : MB_NEVER;
    int times_over = 0;

    for (;;) {
        mb_events_wait(check_at < timeout_at ? check_at : timeout_at);
        reap(run);
        if (run->leader_reaped)
            return MB_FINISHED;
        if (mb_events_stop() != MB_CARRY_ON)
            return MB_INTERRUPTED;

        uint64_t now_ns = mb_now_ns();
        if (now_ns >= timeout_at)
            return MB_TIMEOUT;
        if (now_ns < check_at)
            continue;
        /* Twice in a row, because a child between vfork and exec shows its parent's memory. */
        times_over = mb_family_exceeds(run->task->memory_bytes) ? times_over + 1 : 0;
        if (times_over == 2)
            return MB_MEMOUT;
        /* A large tree is checked less often, to keep the watching under 2% of a core. */
        uint64_t pause_ns = times_over ? 0 : 50 * (mb_now_ns() - now_ns);
        check_at = now_ns + (pause_ns > MEMORY_CHECK_NS ? pause_ns : MEMORY_CHECK_NS);
    }
}

static void await_tree(supervision *run, uint64_t patience_ns, mb_stop cut_short_by)
{
    uint64_t deadline_ns = mb_now_ns() + patience_ns;

    while (run->any_left && mb_events_stop() < cut_short_by && mb_now_ns() < deadline_ns) {
        mb_events_wait(deadline_ns);
        reap(run);
    }
}

typedef struct {
    pid_t group;
    int signal;
} broadcast;

static void signal_stray(pid_t pid, void *context)
{
    const broadcast *sent = context;

    if (getpgid(pid) != sent->group)
        kill(pid, sent->signal);
}

static void signal_tree(const supervision *run, int signal)
{
    broadcast sent = {.group = run->leader, .signal = signal};

    mb_family_each_descendant(getpid(), signal_stray, &sent);
    kill(-run->leader, signal);
}

static void end_tree(supervision *run, mb_status cause)
{
    if (cause == MB_FINISHED)
        await_tree(run, DRAIN_NS, MB_STOP_GENTLY);
    if (run->any_left && cause != MB_MEMOUT && mb_events_stop() != MB_STOP_NOW) {
        signal_tree(run, SIGTERM);
        await_tree(run, TERM_GRACE_NS, MB_STOP_NOW);
    }
    for (uint64_t waited_ns = 0; run->any_left && waited_ns < KILL_PATIENCE_NS;
         waited_ns += KILL_AGAIN_NS) {
        signal_tree(run, SIGKILL);
        mb_events_wait(mb_now_ns() + KILL_AGAIN_NS);
        reap(run);
    }
}

static void classify(supervision *run, mb_status cause)
{
    mb_outcome *outcome = &run->outcome;

    outcome->status = cause;
    if (cause == MB_TIMEOUT) {
        outcome->exit_code = MB_EXIT_TIMEOUT;
    } else if (cause == MB_MEMOUT) {
        outcome->exit_code = MB_EXIT_MEMOUT;
    } else if (cause == MB_INTERRUPTED) {
        outcome->exit_code = MB_EXIT_UNFINISHED;
    } else if (WIFSIGNALED(run->wait_status)) {
        outcome->status = MB_CRASHED;
        outcome->exit_code = 128 + WTERMSIG(run->wait_status);
    } else {
        outcome->exit_code = WEXITSTATUS(run->wait_status);
        outcome->status = outcome->exit_code ? MB_ERRORED : MB_FINISHED;
    }
}

/* Whatever was neither idle nor ours went to another process or to the hypervisor. */
static double foreign_share(const supervision *run, uint64_t idle_before_ns)
{
    uint64_t idle_ns, elapsed_ns = mb_now_ns() - run->started_ns;
    unsigned n_cpus;

    if (run->outcome.wall_ns < FOREIGN_CPU_MIN_WALL_NS || !mb_binding_idle_time(&idle_ns, &n_cpus))
        return -1;

    double own_ns = (double)(run->outcome.user_us + run->outcome.sys_us) * 1000;
    double share =
        1 - ((double)(idle_ns - idle_before_ns) + own_ns) / ((double)elapsed_ns * n_cpus);
    return share < 0 ? 0 : share > 1 ? 1 : share;
}

/* Slurm signals a step's processes one by one, so what ended the script may be about to reach us.
 * A script that traps it exits as usual; waiting for that case costs at most 1% of its time. */
static uint64_t doubt_about_end_ns(const supervision *run)
{
    uint64_t share_ns = run->outcome.wall_ns / 100;

    if (!getenv("SLURM_STEP_ID"))
        return 0;
    if (WIFSIGNALED(run->wait_status) || share_ns > SIGNAL_LAG_NS)
        return SIGNAL_LAG_NS;
    return share_ns < MB_MILLISECOND ? 0 : share_ns;
}

static void run_prepared(supervision *run, const mb_spawn *spawn, const mb_cgroup *cgroup)
{
    const mb_task *task = run->task;
    bool watch_memory = task->memory_bytes && cgroup->procs_fd < 0;
    uint64_t idle_before_ns = 0;
    unsigned n_cpus;
    bool knows_idle = task->cpus && mb_binding_idle_time(&idle_before_ns, &n_cpus);

    run->started_ns = mb_now_ns();
    run->leader = mb_spawn_start(spawn, task, cgroup->procs_fd, &run->outcome);
    if (run->leader < 0)
        return;
    /* The watching should not compete for the CPUs that are being measured. */
    if (watch_memory)
        mb_binding_apply(NULL, task->numa);

    mb_status cause = await_leader(run, watch_memory);
    if (cause == MB_FINISHED) {
        mb_events_settle(doubt_about_end_ns(run));
        cause = mb_events_stop() == MB_CARRY_ON ? cause : MB_INTERRUPTED;
    }
    end_tree(run, cause);

    /* The peak also catches a spike between two checks. */
    bool peaked = watch_memory && run->outcome.maxrss_kb > task->memory_bytes / 1024;
    classify(run,
             cause == MB_FINISHED && (peaked || mb_cgroup_ran_out(cgroup)) ? MB_MEMOUT : cause);
    run->outcome.measured = run->leader_reaped;
    if (knows_idle && mb_binding_apply(task->cpus, task->numa) == 0)
        run->outcome.foreign_cpu = foreign_share(run, idle_before_ns);
}

mb_outcome mb_supervise(const mb_task *task)
{
    supervision run = {
        .task = task,
        .outcome = {.status = MB_ERRORED, .exit_code = 126, .foreign_cpu = -1},
    };
    mb_outcome *outcome = &run.outcome;
    mb_cgroup cgroup;
    mb_spawn spawn;

    cgroup.path[0] = '\0';
    cgroup.procs_fd = -1;
    outcome->started_s = time(NULL);
    outcome->start_errno = mb_spawn_prepare(&spawn, task, &outcome->setup_fault);
    if (!outcome->start_errno && (outcome->start_errno = mb_binding_apply(task->cpus, task->numa)))
        outcome->setup_fault = MB_SETUP_BINDING;
    if (!outcome->start_errno && task->cgroup && task->memory_bytes &&
        (outcome->start_errno = mb_cgroup_open(&cgroup, task->cgroup, task->memory_bytes)))
        outcome->setup_fault = MB_SETUP_CGROUP;
    if (!outcome->start_errno)
        run_prepared(&run, &spawn, &cgroup);
    mb_cgroup_close(&cgroup);
    mb_spawn_release(&spawn);
    return run.outcome;
}
