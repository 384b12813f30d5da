#include "run/watch.h"

#include "base/clock.h"
#include "run/submit.h"

#define FIRST_PAUSE_NS MB_SECOND
#define LONGEST_PAUSE_NS (15 * MB_SECOND)

void mb_watch_clear(mb_watch *watch)
{
    mb_try_free(watch->try);
    mb_value_unref(watch->job);
    g_clear_error(&watch->silence);
    g_free(watch->seen);
}

static char *signature(const mb_try *try)
{
    return try ? g_strdup_printf("%u %d %d", try->number, mb_try_has_started(try),
                                 mb_try_ending(try))
               : g_strdup("");
}

static void ask_slurm_if_due(mb_watch *watch, bool busy)
{
    g_autofree char *files = signature(watch->try);
    g_autofree char *seen = g_strdup_printf("%s %d", files, busy);
    bool runs_visibly = busy && mb_try_has_started(watch->try);

    if (g_strcmp0(seen, watch->seen) != 0) {
        watch->pause_ns = runs_visibly ? LONGEST_PAUSE_NS : FIRST_PAUSE_NS;
        watch->ask_from_ns = runs_visibly ? mb_now_ns() + LONGEST_PAUSE_NS : 0;
        g_clear_pointer(&watch->job, mb_value_unref);
        g_clear_error(&watch->silence);
        g_free(watch->seen);
        watch->seen = g_steal_pointer(&seen);
    }
    if (mb_now_ns() < watch->ask_from_ns)
        return;
    g_clear_error(&watch->silence);
    mb_value_unref(watch->job);
    watch->job = mb_job_of(watch->work->folder, watch->try, &watch->silence);
    watch->ask_from_ns = mb_now_ns() + watch->pause_ns;
    watch->pause_ns = MIN(3 * watch->pause_ns, LONGEST_PAUSE_NS);
}

static bool runs_here(const mb_try *try)
{
    return g_strcmp0(mb_get_text(mb_get(try->record, "runner"), "host"), g_get_host_name()) == 0;
}

static bool is_alive(mb_watch *watch)
{
    const mb_try *try = watch->try;
    mb_ending ending = try ? mb_try_ending(try) : MB_TRY_OPEN;
    bool is_batch = try && mb_try_is_batch_job(try);

    /* A job that was interrupted may have been requeued. */
    if (ending != MB_TRY_OPEN && !(is_batch && ending == MB_TRY_INTERRUPTED))
        return false;

    bool busy = mb_run_folder_is_busy(watch->work->folder);
    if (!try || (!is_batch && (busy || !mb_try_job_id(try) || runs_here(try))))
        return busy;

    /* Locks may not reach across nodes, and a dead node's may linger, so Slurm decides. */
    ask_slurm_if_due(watch, busy);
    if (watch->job)
        return mb_is_true(mb_get(watch->job, "alive")) || (busy && runs_here(try));
    return busy || (watch->silence && watch->silence->code == MB_ERROR_UNREACHABLE);
}

static mb_state live_state(const mb_watch *watch)
{
    const char *job_state = mb_get_text(watch->job, "state");

    if (!watch->try || !mb_try_is_batch_job(watch->try))
        return MB_RUNNING;
    if (job_state)
        return g_str_equal(job_state, "PENDING") ? MB_QUEUED : MB_RUNNING;
    return mb_try_has_started(watch->try) ? MB_RUNNING : MB_QUEUED;
}

bool mb_watch_look(mb_watch *watch, GError **error)
{
    mb_work *work = watch->work;
    bool alive;

    mb_try_free(watch->try);
    watch->try = mb_try_latest(work->folder);
    /* A runner that is gone may have written more just before it went. */
    while (!(alive = is_alive(watch))) {
        g_autofree char *before = signature(watch->try);
        mb_try_free(watch->try);
        watch->try = mb_try_latest(work->folder);

        g_autofree char *after = signature(watch->try);
        if (g_str_equal(before, after))
            break;
    }
    if (watch->try)
        work->narrator->progress.n_planned =
            (guint64)mb_get_int(watch->try->record, "n_planned", 0);
    if (!work->ops->catch_up(work, watch->announce, error))
        return false;

    bool complete = watch->try && (mb_try_is_from_python(watch->try)
                                       ? work->ops->tally(work).n_unfinished == 0
                                       : mb_try_ending(watch->try) == MB_TRY_FINISHED);
    watch->state = alive ? live_state(watch) : complete ? MB_DONE : MB_STOPPED;
    return true;
}

bool mb_watch_is_over(const mb_watch *watch)
{
    return watch->state == MB_DONE || watch->state == MB_STOPPED;
}

bool mb_watch_is_well(const mb_watch *watch)
{
    mb_tally tally = watch->work->ops->tally(watch->work);

    return tally.n_unfinished == 0 && (tally.n_failed == 0 || watch->work->tasks_file);
}

static char *expected_start(const mb_watch *watch)
{
    gint64 epoch_s = watch->state == MB_QUEUED ? mb_get_int(watch->job, "start_time", 0) : 0;
    g_autoptr(GDateTime) start = epoch_s > 0 ? g_date_time_new_from_unix_local(epoch_s) : NULL;

    return start ? g_date_time_format(start, "%Y-%m-%d %H:%M") : NULL;
}

char *mb_watch_reason(const mb_watch *watch)
{
    const char *recorded = watch->try ? mb_get_text(watch->try->record, "reason") : NULL;
    const char *queue_reason = mb_get_text(watch->job, "reason");
    g_autofree char *start = expected_start(watch);

    if (watch->state == MB_DONE || (watch->state == MB_STOPPED && recorded))
        return g_strdup(recorded);
    if (watch->silence)
        return g_strdup_printf("its job's state is unknown: %s", watch->silence->message);
    if (watch->state == MB_QUEUED)
        return g_strconcat(queue_reason ? "reason: " : "waiting for the scheduler",
                           queue_reason ? queue_reason : "", start ? "; expected start: " : NULL,
                           start, NULL);
    if (watch->state == MB_RUNNING || !watch->try || mb_try_is_from_python(watch->try))
        return NULL;
    if (mb_get_text(watch->job, "state"))
        return g_strdup_printf("its job ended as %s", mb_get_text(watch->job, "state"));
    return g_strdup(mb_try_ending(watch->try) == MB_TRY_INTERRUPTED ? "it was interrupted"
                    : mb_try_is_batch_job(watch->try)               ? "its job is gone"
                                                                    : "its process is gone");
}

mb_value *mb_watch_describe(const mb_watch *watch)
{
    static const char *const state_names[] = {[MB_QUEUED] = "queued",
                                              [MB_RUNNING] = "running",
                                              [MB_DONE] = "finished",
                                              [MB_STOPPED] = "stopped"};
    const mb_work *work = watch->work;
    mb_tally tally = work->ops->tally(work);
    gint64 job_id = mb_get_int(watch->job, "job_id", watch->try ? mb_try_job_id(watch->try) : 0);
    char *reason = mb_watch_reason(watch), *start = expected_start(watch);
    mb_value *document = mb_map();

    mb_set(document, "test_name", mb_string(work->name));
    mb_set(document, "run_dir", mb_string(work->folder->dir));
    mb_set(document, "tasks_file", work->tasks_file ? mb_string(work->tasks_file) : NULL);
    mb_set(document, "state", mb_string(state_names[watch->state]));
    mb_set(document, "n_total", mb_int((gint64)tally.n_total));
    mb_set(document, "n_successful", mb_int((gint64)tally.n_successful));
    /* Once the run is over, what is unfinished is in failed.yml like the rest. */
    mb_set(document, "n_failed",
           mb_int((gint64)(tally.n_failed + (mb_watch_is_over(watch) ? tally.n_unfinished : 0))));
    mb_set(document, "n_unfinished", mb_int((gint64)tally.n_unfinished));
    mb_set(document, "n_tries", mb_int(watch->try ? watch->try->number + 1 : 0));
    mb_set(document, "backend",
           watch->try ? mb_value_ref(mb_get(watch->try->record, "backend")) : NULL);
    mb_set(document, "job_id", job_id ? mb_int(job_id) : NULL);
    mb_set(document, "reason", reason ? mb_string_take(reason) : NULL);
    mb_set(document, "expected_start", start ? mb_string_take(start) : NULL);
    return document;
}
