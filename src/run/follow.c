#include "run/follow.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "run/attempt.h"
#include "slurm/client.h"
#include "util/files.h"
#include "util/number.h"
#include "util/signals.h"

#define FIRST_PAUSE_NS (20 * MB_MILLISECOND)
#define LONGEST_PAUSE_NS (500 * MB_MILLISECOND)
/* NFS may show a file's old attributes for a minute. */
#define LATE_FILES_PATIENCE_NS (60 * MB_SECOND)
#define CANCEL_PATIENCE_NS (300 * MB_SECOND)

/* How far the output of a batch job has been passed on. */
typedef struct {
    gint64 job_id;
    off_t offset;
    bool skip_earlier_lines;
} relay;

static void relay_line(const mb_watch *watch, const char *line)
{
    const mb_observer *observer = watch->work->narrator->observer;

    if (g_str_has_prefix(line, MB_WARNING_PREFIX)) {
        observer->warn(observer->context, line + strlen(MB_WARNING_PREFIX));
    } else if (g_str_has_prefix(line, MB_ERROR_PREFIX)) {
        /* An error that is in the record is reported from there. */
        g_autoptr(mb_try) try = mb_try_latest(watch->work->folder);
        if (!try || !mb_get(try->record, "reason"))
            observer->warn(observer->context, line + strlen(MB_ERROR_PREFIX));
    } else {
        observer->say(observer->context, line);
    }
}

static void relay_lines(const mb_watch *watch, relay *state)
{
    const mb_run_folder *folder = watch->work->folder;
    g_autofree char *path =
        state->job_id && folder->logs_dir
            ? mb_run_folder_job_output(folder, mb_format_padded((guint64)state->job_id, 1).text)
            : NULL;
    g_autoptr(FILE) output = path ? fopen(path, "re") : NULL;
    char *line = NULL;
    size_t capacity = 0;

    if (output && fseeko(output, state->offset, SEEK_SET) == 0) {
        for (ssize_t n; (n = getline(&line, &capacity, output)) > 0 && line[n - 1] == '\n';) {
            state->offset += n;
            if (!state->skip_earlier_lines)
                relay_line(watch, g_strchomp(line));
        }
    }
    free(line);
}

static void relay_output(const mb_watch *watch, relay *state)
{
    gint64 job_id = watch->try && mb_try_is_batch_job(watch->try) ? mb_try_job_id(watch->try) : 0;

    relay_lines(watch, state);
    if (job_id != state->job_id) {
        state->job_id = job_id;
        state->offset = 0;
        relay_lines(watch, state);
    }
    state->skip_earlier_lines = false;
}

static void report_state(const mb_watch *watch, char **last_said)
{
    mb_narrator *narrator = watch->work->narrator;
    mb_tally tally = watch->work->ops->tally(watch->work);
    g_autofree char *reason = mb_watch_is_over(watch) ? NULL : mb_watch_reason(watch);

    if (reason && g_strcmp0(reason, *last_said) != 0)
        mb_narrate(narrator, "Job %" G_GINT64_FORMAT " is %s; %s", mb_try_job_id(watch->try),
                   watch->state == MB_QUEUED ? "queued" : "running", reason);
    g_free(*last_said);
    *last_said = g_steal_pointer(&reason);
    narrator->progress.n_done = tally.n_rows_in_try;
    narrator->progress.n_failed = tally.n_failed_in_try;
    narrator->progress.waiting_for = watch->state == MB_QUEUED ? "waiting in the queue" : NULL;
    mb_narrator_report(narrator, NULL);
}

/* A job that exited as madbench does at its end has closed its try, whatever the files show yet. */
static bool files_are_late(const mb_watch *watch)
{
    const char *state = mb_get_text(watch->job, "state");

    return watch->state == MB_STOPPED && state && mb_try_ending(watch->try) == MB_TRY_OPEN &&
           mb_try_has_started(watch->try) &&
           (g_str_equal(state, "COMPLETED") ||
            (g_str_equal(state, "FAILED") && mb_get_int(watch->job, "exit_status", 0) == 1));
}

bool mb_follow(mb_watch *watch, bool from_start, GError **error)
{
    relay output = {.skip_earlier_lines = !from_start};
    g_autofree char *last_said = NULL;
    uint64_t give_up_ns = MB_NEVER;

    watch->announce = true;
    for (uint64_t pause_ns = FIRST_PAUSE_NS;; pause_ns = MIN(pause_ns * 5 / 4, LONGEST_PAUSE_NS)) {
        relay_lines(watch, &output);
        if (!mb_watch_look(watch, error))
            return false;
        relay_output(watch, &output);
        if (files_are_late(watch))
            give_up_ns = MIN(give_up_ns, mb_now_ns() + LATE_FILES_PATIENCE_NS);
        if (mb_watch_is_over(watch) && (!files_are_late(watch) || mb_now_ns() > give_up_ns))
            return true;
        report_state(watch, &last_said);
        if (!mb_signals_sleep(pause_ns))
            return true;
    }
}

/* `*stopped` remembers the job or process, so that each is asked once. */
static bool ask_to_stop(mb_watch *watch, gint64 *stopped, GError **error)
{
    const mb_try *try = watch->try;
    const mb_value *runner = try ? mb_get(try->record, "runner") : NULL;
    bool is_batch = try && mb_try_is_batch_job(try);
    gint64 target = is_batch ? mb_get_int(watch->job, "job_id", mb_try_job_id(try))
                             : mb_get_int(runner, "pid", 0);

    if (target <= 0 || target == *stopped)
        return true;
    *stopped = target;
    if (is_batch) {
        g_autoptr(mb_value) answer = mb_slurm_ask_about("cancel", target, error);
        watch->ask_from_ns = 0;
        watch->pause_ns = LONGEST_PAUSE_NS;
        return answer != NULL;
    }
    if (g_strcmp0(mb_get_text(runner, "host"), g_get_host_name()) != 0)
        return mb_fail(error, MB_ERROR_INVALID, "this run is executed on %s; cancel it there",
                       mb_word(mb_get(runner, "host")));
    return kill((pid_t)target, SIGTERM) == 0 || errno == ESRCH ||
           mb_fail_errno(error, errno, "cannot stop process %" G_GINT64_FORMAT, target);
}

bool mb_cancel(mb_watch *watch, GError **error)
{
    mb_work *work = watch->work;
    uint64_t deadline_ns = mb_now_ns() + CANCEL_PATIENCE_NS;
    gint64 stopped = 0;

    for (;;) {
        if (!mb_watch_look(watch, error))
            return false;
        if (mb_watch_is_over(watch))
            break;
        if (!ask_to_stop(watch, &stopped, error))
            return false;
        if (mb_now_ns() > deadline_ns || !mb_signals_sleep(FIRST_PAUSE_NS))
            return mb_fail(
                error, MB_ERROR_SYSTEM,
                "the run was told to stop but has not yet; check with 'madbench status'");
    }
    if (watch->silence) {
        g_propagate_error(error, g_steal_pointer(&watch->silence));
        return false;
    }
    return mb_run_folder_lock(work->folder, CANCEL_PATIENCE_NS, error) &&
           mb_repair_latest_try(work, error) && mb_watch_look(watch, error);
}
