#include "run/start.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <unistd.h>

#include "run/fleet_record.h"
#include "run/follow.h"
#include "run/submit.h"
#include "slurm/client.h"
#include "util/files.h"
#include "util/number.h"
#include "util/signals.h"
#include "util/text.h"

/* A runner saves its ending a moment before it lets go. */
#define LOCK_PATIENCE_NS MB_SECOND

bool mb_check_is_over(mb_work *work, GError **error)
{
    g_auto(mb_watch) watch = {.work = work};

    if (!mb_watch_look(&watch, error))
        return false;
    if (mb_watch_is_over(&watch))
        return true;

    g_autofree char *run = mb_shell_word(mb_path_for_display(mb_run_handle(work)));
    return mb_fail(error, MB_ERROR_INVALID,
                   "this run %s; follow it with 'madbench wait %s', or stop it with 'madbench "
                   "cancel %s'",
                   watch.silence ? "may still be queued or running, as Slurm does not answer"
                   : watch.state == MB_QUEUED ? "is queued already"
                                              : "is running already",
                   run, run);
}

/* The first option that only a new job can honour. */
static const char *shaping_option(const mb_value *command_line)
{
    const mb_value *slurm = mb_get(command_line, "slurm");

    for (size_t i = 0; i < mb_length(slurm); i++) {
        if (!g_str_equal(mb_text(mb_key(slurm, i)), "launch"))
            return mb_text(mb_key(slurm, i));
    }
    return NULL;
}

static bool resolve_settings(mb_attempt *attempt, const mb_start_options *options, GError **error)
{
    mb_work *work = attempt->work;
    g_autoptr(mb_try) first = work->folder ? mb_try_load(work->folder, 0) : NULL;
    g_autoptr(mb_try) previous = work->folder ? mb_try_latest(work->folder) : NULL;
    g_autoptr(mb_value) local = mb_map();
    const mb_value *recorded = previous ? mb_get(previous->record, "settings") : NULL;
    mb_settings_sources sources = {.command_line = options->command_line,
                                   .previous_try = recorded,
                                   .test = work->file->root,
                                   .workspace = work->workspace};

    /* The Python MadBench ran only locally. */
    mb_set(local, "backend", mb_string(mb_backend_name(MB_BACKEND_LOCAL)));
    if (previous && mb_try_is_from_python(previous))
        sources.previous_try = local;
    attempt->note =
        g_strdup(options->note || !first ? options->note : mb_get_text(first->record, "note"));
    attempt->settings = mb_settings_resolve(&sources, &work->narrator->warnings, error);
    if (!attempt->settings)
        return false;

    if (work->ops->adjust)
        work->ops->adjust(work, attempt->settings);

    const mb_value *slurm_options = mb_get(options->command_line, "slurm");
    if (attempt->settings->backend == MB_BACKEND_LOCAL && mb_length(slurm_options) > 0)
        return mb_fail(error, MB_ERROR_INVALID, "--%s is an option for Slurm; add --backend slurm",
                       mb_text(mb_key(slurm_options, 0)));
    work->scratch_dir = mb_settings_scratch_dir(attempt->settings, work->workspace, error);
    return work->scratch_dir != NULL;
}

static bool plan(mb_attempt *attempt, const mb_start_options *options, GError **error)
{
    mb_work *work = attempt->work;

    attempt->force = options->force;
    attempt->is_new_run = !work->folder;
    attempt->chain_start = work->folder ? mb_try_next_number(work->folder) : 0;
    return mb_attempt_select(attempt, error) &&
           ((work->n_selected == 0 && !attempt->is_new_run) ||
            (resolve_settings(attempt, options, error) && work->ops->check(work, true, error)));
}

/* Sets `*job_id` to the running job that we are inside and should use, or to 0. */
static bool find_allocation(const mb_attempt *attempt, const mb_start_options *options,
                            gint64 *job_id, GError **error)
{
    *job_id = 0;
    if (attempt->settings->backend != MB_BACKEND_SLURM || !attempt->is_new_run || options->detach ||
        shaping_option(options->command_line) || !mb_slurm_own_job())
        return true;

    g_autoptr(mb_value) job = mb_slurm_ask_about("job", mb_slurm_own_job(), error);
    if (g_strcmp0(mb_get_text(job, "state"), "RUNNING") != 0)
        return job != NULL;
    *job_id = mb_slurm_own_job();

    /* A retry goes out as a job of its own, and should find the same kind of node. */
    mb_value *slurm = (mb_value *)mb_get(attempt->settings->merged, "slurm");
    for (const char *const *key = (const char *[]){"partition", "account", NULL}; *key; key++) {
        if (!mb_get(slurm, *key) && mb_get_text(job, *key))
            mb_set(slurm, *key, mb_value_ref(mb_get(job, *key)));
    }
    return true;
}

/* `*gate` is -1 in the caller. In the new process, closing it lets the caller go on. */
static bool detach(int *gate, GError **error)
{
    int ends[2];
    char byte;

    fflush(NULL);
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return false;

    pid_t child = fork();
    int failure = errno;
    close(ends[child == 0 ? 0 : 1]);
    if (child != 0) {
        while (child > 0 && read(ends[0], &byte, 1) > 0)
            continue;
        close(ends[0]);
        return child > 0 || mb_fail_errno(error, failure, "cannot detach");
    }

    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    setsid();
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    close(nothing);
    *gate = ends[1];
    return true;
}

static bool run_here(mb_attempt *attempt, gint64 job_id, bool detached, GError **error)
{
    mb_work *work = attempt->work;
    int gate = -1;

    if (!mb_attempt_survey(attempt, job_id, false, error))
        return false;
    if (mb_signals_received())
        return mb_fail(error, MB_ERROR_SYSTEM, "interrupted before anything ran");
    if (!mb_attempt_open(attempt, NULL, error))
        return false;
    if (!mb_attempt_begin(attempt, error) || (detached && !detach(&gate, error))) {
        mb_attempt_withdraw(attempt, false);
        return false;
    }
    if (detached && gate < 0) {
        /* The new process shares the lock, and keeps it. */
        mb_run_folder_unlock(work->folder);
        return true;
    }
    if (detached) {
        mb_set((mb_value *)mb_get(attempt->try->record, "runner"), "pid", mb_int(getpid()));
        mb_try_save(attempt->try, NULL);
        close(gate);
    }

    bool executed = mb_attempt_execute(attempt, error);
    GError **first_error = executed ? error : NULL;
    return mb_attempt_close_results(attempt, first_error) &&
           mb_attempt_close_logs(work, attempt->try, first_error) && executed;
}

/* A job that could not begin is a refusal like any other: it leaves nothing but its output. */
static bool check_job_began(mb_attempt *attempt, const mb_watch *watch, GError **error)
{
    const mb_try *try = watch->try;
    bool failed_early = try && mb_try_ending(try) == MB_TRY_OPEN && !mb_try_has_started(try) &&
                        g_strcmp0(mb_get_text(watch->job, "state"), "FAILED") == 0;

    if (!try || watch->state != MB_STOPPED || try->number != attempt->try->number ||
        (!failed_early && mb_try_ending(try) != MB_TRY_REFUSED))
        return true;

    g_autofree char *output = mb_run_folder_job_output(
        attempt->work->folder, mb_format_padded((guint64)mb_try_job_id(try), 1).text);
    if (!failed_early)
        mb_set_error(error, MB_ERROR_INVALID, "%s", mb_word(mb_get(try->record, "reason")));
    else if (g_file_test(output, G_FILE_TEST_EXISTS))
        mb_set_error(error, MB_ERROR_INVALID, "the job failed before anything ran; see %s",
                     mb_path_for_display(output));
    else
        mb_set_error(error, MB_ERROR_INVALID,
                     "the job failed without writing %s, so its node cannot see the workspace. It "
                     "must be on a file system that all nodes share",
                     output);
    if (mb_run_folder_lock(attempt->work->folder, LOCK_PATIENCE_NS, NULL) &&
        mb_try_next_number(attempt->work->folder) == try->number + 1)
        mb_attempt_withdraw(attempt, true);
    return false;
}

static bool run_as_job(mb_attempt *attempt, mb_watch *watch, bool detached, GError **error)
{
    mb_work *work = attempt->work;

    if (!mb_submit(attempt, 0, error))
        return false;
    mb_run_folder_unlock(work->folder);
    mb_narrate(work->narrator, "Submitted job %" G_GINT64_FORMAT " for %s",
               mb_try_job_id(attempt->try), mb_path_for_display(mb_run_handle(work)));
    if (detached)
        return mb_watch_look(watch, error);
    return mb_follow(watch, true, error) && check_job_began(attempt, watch, error);
}

bool mb_start(mb_watch *watch, const mb_start_options *options, GError **error)
{
    mb_work *work = watch->work;
    g_auto(mb_attempt) attempt = {.work = work};
    gint64 job_id;

    /* The lock speaks for a live runner, and Slurm for a job that has yet to take it. */
    if (work->folder && (!mb_run_folder_lock(work->folder, LOCK_PATIENCE_NS, error) ||
                         !mb_check_is_over(work, error) || !mb_repair_latest_try(work, error)))
        return false;
    if (!plan(&attempt, options, error))
        return false;
    if (!attempt.settings)
        return mb_watch_look(watch, error);
    if (!find_allocation(&attempt, options, &job_id, error))
        return false;
    if (attempt.settings->backend == MB_BACKEND_SLURM && !job_id)
        return run_as_job(&attempt, watch, options->detach, error);
    return run_here(&attempt, job_id, options->detach, error) && mb_watch_look(watch, error);
}

mb_value *mb_preview(mb_work *work, const mb_start_options *options, GError **error)
{
    g_auto(mb_attempt) attempt = {.work = work};
    gint64 job_id = 0;

    if (!plan(&attempt, options, error))
        return NULL;
    if (!attempt.settings && !resolve_settings(&attempt, options, error))
        return NULL;
    if (!find_allocation(&attempt, options, &job_id, error))
        return NULL;

    /* A new job's nodes are not known yet, unless the user has given us their topology. */
    bool is_new_job = attempt.settings->backend == MB_BACKEND_SLURM && !job_id;
    attempt.force |= is_new_job;
    if (work->n_selected > 0 && (!is_new_job || mb_survey_is_redirected()) &&
        !mb_attempt_survey(&attempt, job_id, true, error))
        return NULL;
    attempt.force = options->force;
    if (!work->folder)
        work->folder = mb_run_folder_imagine(work->workspace, work->name);

    mb_value *document = mb_attempt_record(&attempt, attempt.chain_start);
    if (attempt.fleet) {
        mb_fleet_record(attempt.fleet, attempt.settings, document);
        mb_set(document, "placement", mb_fleet_layouts(attempt.fleet, true));
    }
    mb_set(document, "dry_run", mb_bool(true));
    mb_set(document, "run_dir", mb_string(mb_run_handle(work)));
    mb_set(document, "n_total", mb_int((gint64)work->ops->tally(work).n_total));
    mb_set(document, "job", is_new_job ? mb_job_shape(attempt.settings, attempt.needs) : NULL);
    work->ops->preview(work, attempt.needs, mb_get(document, "placement"), document);
    return document;
}
