#include "run/batch_job.h"

#include <signal.h>

#include "run/submit.h"
#include "slurm/client.h"
#include "util/files.h"
#include "util/signals.h"
#include "util/text.h"

/* The submitter keeps the lock until it knows the job's id, which a slow controller delays. */
#define LOCK_PATIENCE_NS (300 * MB_SECOND)

static bool is_awaited(const mb_try *try, gint64 job_id)
{
    const char *token = try ? mb_get_text(mb_get(try->record, "slurm"), "submission") : NULL;

    return token && g_strcmp0(token, g_getenv(MB_SUBMISSION_VARIABLE)) == 0 &&
           (mb_try_job_id(try) == job_id || mb_try_job_id(try) == 0);
}

static bool has_state(gint64 job_id, const char *state)
{
    g_autoptr(mb_value) job = mb_slurm_ask_about("job", job_id, NULL);

    return g_strcmp0(mb_get_text(job, "state"), state) == 0;
}

/* Slurm warns with USR1. If the limit came first all the same, it ended us with TERM. */
static bool hit_time_limit(gint64 job_id)
{
    if (mb_signals_received() == SIGUSR1)
        return !has_state(job_id, "CANCELLED");
    return mb_signals_received() == SIGTERM && has_state(job_id, "TIMEOUT");
}

/* Returns why the run ends here, or NULL if a new job carries it on or nothing is left. */
static char *carry_on(mb_attempt *attempt, gint64 job_id)
{
    mb_work *work = attempt->work;
    g_autoptr(GError) error = NULL;

    if (!mb_attempt_select(attempt, &error))
        return g_strdup(error->message);
    if (work->n_selected == 0)
        return NULL;
    if (!work->has_progressed)
        return g_strdup("the job reached its time limit having finished nothing, so no other was "
                        "submitted; retry with a longer --time");
    if (!mb_submit(attempt, job_id, &error))
        return g_strconcat("the job reached its time limit, and the next could not be submitted: ",
                           error->message, NULL);

    gint64 next_job = mb_try_job_id(attempt->try);
    if (has_state(job_id, "CANCELLED"))
        mb_value_unref(mb_slurm_ask_about("cancel", next_job, NULL));
    mb_narrate(work->narrator,
               "Time limit: submitted job %" G_GINT64_FORMAT " for the %" G_GUINT64_FORMAT
               " unfinished repetition%s",
               next_job, work->n_selected, mb_plural(work->n_selected));
    return NULL;
}

static bool close_try(mb_attempt *attempt, gint64 job_id, GError **error)
{
    bool out_of_time = mb_try_ending(attempt->try) == MB_TRY_INTERRUPTED && hit_time_limit(job_id);

    if (!mb_attempt_close_results(attempt, error))
        return false;

    /* Submitting comes before packing the logs, which may take more time than is left. */
    g_autoptr(mb_try) try = g_steal_pointer(&attempt->try);
    g_autofree char *reason = out_of_time ? carry_on(attempt, job_id) : NULL;
    if (out_of_time)
        mb_try_set_ending(try, attempt->work->n_selected ? MB_TRY_TIME_LIMIT : MB_TRY_FINISHED,
                          reason);
    return mb_attempt_close_logs(attempt->work, try, error);
}

static bool run_try(mb_attempt *attempt, gint64 job_id, GError **error)
{
    mb_work *work = attempt->work;
    g_autoptr(GError) failure = NULL;

    mb_set((mb_value *)mb_get(attempt->try->record, "slurm"), "job_id", mb_int(job_id));
    if (work->ops->check(work, false, &failure) &&
        mb_attempt_survey(attempt, job_id, false, &failure) && mb_attempt_begin(attempt, &failure))
        mb_attempt_execute(attempt, &failure);
    else if (!mb_signals_received())
        mb_try_set_ending(attempt->try, MB_TRY_REFUSED, failure->message);
    else
        mb_try_set_ending(attempt->try, MB_TRY_INTERRUPTED, NULL);

    bool failed = failure && mb_try_ending(attempt->try) != MB_TRY_INTERRUPTED;
    bool closed = close_try(attempt, job_id, failed ? NULL : error);
    if (failed)
        g_propagate_error(error, g_steal_pointer(&failure));
    return closed && !failed;
}

bool mb_batch_job_run(mb_work *work, GError **error)
{
    gint64 job_id = mb_slurm_own_job();
    g_auto(mb_attempt) attempt = {.work = work};

    if (!mb_run_folder_lock(work->folder, LOCK_PATIENCE_NS, error))
        return false;
    attempt.try = mb_try_latest(work->folder);
    for (uint64_t deadline_ns = mb_now_ns() + MB_SHARED_FILE_PATIENCE_NS;
         !is_awaited(attempt.try, job_id);) {
        if (mb_now_ns() > deadline_ns || !mb_signals_sleep(MB_SECOND))
            return mb_fail(error, MB_ERROR_INVALID,
                           "%s does not wait for this job; another has taken its place",
                           work->folder->dir);
        mb_try_free(attempt.try);
        attempt.try = mb_try_latest(work->folder);
    }
    g_unsetenv(MB_SUBMISSION_VARIABLE);

    g_autoptr(mb_value) record = mb_value_ref(attempt.try->record);
    bool requeued = mb_try_has_started(attempt.try) || mb_try_ending(attempt.try) != MB_TRY_OPEN;
    attempt.chain_start = mb_try_chain_start(attempt.try);
    attempt.force = mb_is_true(mb_get(record, "forced"));
    attempt.note = g_strdup(mb_get_text(record, "note"));
    attempt.settings = mb_settings_restore(mb_get(record, "settings"), error);
    work->scratch_dir = g_strdup(mb_word(mb_get(record, "workdir")));
    if (!attempt.settings ||
        !(requeued ? mb_repair_latest_try(work, error) : work->ops->catch_up(work, false, error)) ||
        !mb_attempt_select(&attempt, error))
        return false;
    if (requeued && work->n_selected == 0)
        return true;
    return (!requeued || mb_attempt_open(&attempt, mb_get(record, "slurm"), error)) &&
           run_try(&attempt, job_id, error);
}
