/* Hands a pipeline's steps to the scheduler, one stage each, and records what comes of them. */
#include "run/pipeline_work.h"

#include "run/pipeline_turn.h"
#include "store/pipeline_results.h"
#include "util/json.h"
#include "util/text.h"

typedef struct {
    mb_pipeline_work *work;
    const mb_try *try;
    mb_appender *journal;
    mb_keys *keys;
    const mb_step_plan *plan;
    GHashTable *turns;   /* by task, for those that are with the scheduler */
    GHashTable *started; /* those among them whose work folder has been used */
    GError *failure;     /* from `describe`, which cannot report one itself */
    gint64 stamped_s;    /* formatting a time is slow enough to remember the last */
    char *stamp;
} stepping;

static void log_line(stepping *job, const char *text)
{
    if (job->stamped_s != time(NULL)) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        g_free(job->stamp);
        job->stamp = g_date_time_format(now, "[%Y-%m-%d %H:%M:%S] ");
        job->stamped_s = g_date_time_to_unix(now);
    }

    g_autofree char *line = g_strconcat(job->stamp, text, "\n", NULL);
    mb_narrator_log(job->work->base.narrator, line);
}

static void log_and_announce(void *context, const mb_step_run *run, const mb_value *line)
{
    stepping *job = context;
    g_autofree char *verdict = mb_pipeline_verdict(job->work->pipeline, run, line);
    g_autoptr(GString) printable = g_string_new(NULL);

    mb_append_printable(printable, verdict);
    log_line(job, printable->str);
    mb_pipeline_announce(job->work, run, line);
}

static bool write_record(stepping *job, const mb_step_result *result,
                         const mb_measurement *measurement, GError **error)
{
    mb_pipeline_work *work = job->work;

    /* Rebuilding is no progress, or jobs that had time for nothing else would chain for ever. */
    work->base.has_progressed |= work->roles[result->run.task] == MB_ROLE_SELECTED &&
                                 result->exit_code != MB_EXIT_UNFINISHED;
    if (result->problem) {
        g_autofree char *label = mb_pipeline_label(work->pipeline, result->run.task, false);
        mb_warn(&work->base.narrator->warnings, "%s failed: %s", label, result->problem);
    }
    if (!mb_pipeline_journal_append(job->journal, result, measurement, error))
        return false;
    mb_pipeline_ledger_read_on(work->ledger, log_and_announce, job);
    return true;
}

static mb_turn *new_turn(const stepping *job, size_t task)
{
    mb_turn *turn = g_new(mb_turn, 1);

    *turn = (mb_turn){.work = job->work,
                      .try = job->try,
                      .keys = job->keys,
                      .result.run = mb_pipeline_decode(job->work->pipeline, task)};
    return turn;
}

static bool admit(void *context, size_t task, mb_ticket *ticket, GError **error)
{
    stepping *job = context;

    if (!mb_pipeline_will_run(job->work, job->plan->first_task + task))
        return true;

    g_autoptr(mb_turn) turn = new_turn(job, job->plan->first_task + task);
    const mb_execution *execution = turn->result.run.execution;
    if (!mb_turn_begin(turn, error))
        return false;
    if (turn->result.status != MB_STEP_UNRECORDED)
        return write_record(job, &turn->result, NULL, error);
    *ticket = (mb_ticket){.wanted = true, .demand = execution->demand, .point = execution->index};
    g_hash_table_insert(job->turns, GSIZE_TO_POINTER(task), g_steal_pointer(&turn));
    return true;
}

static void describe(void *context, size_t task, unsigned warmup, mb_order *order)
{
    stepping *job = context;
    mb_turn *turn = g_hash_table_lookup(job->turns, GSIZE_TO_POINTER(task));
    const mb_step_result *result = &turn->result;
    g_autofree char *dimensions = mb_json_dump(result->dimensions, MB_JSON_CANONICAL);
    g_autofree char *lines = g_strconcat(
        warmup ? "Warming up " : "Running ", result->run.execution->id, " (",
        mb_format_padded(task + 1, 1).text, "/", mb_format_padded(job->plan->n_tasks, 1).text,
        ") rep=", mb_format_padded(result->run.repetition, 2).text, " ", dimensions,
        "\n  stdout: ", result->stdout_path, "\n  stderr: ", result->stderr_path, NULL);

    if (!g_hash_table_add(job->started, turn) && !job->failure)
        mb_turn_reset_work_dir(turn, &job->failure);
    mb_turn_describe(turn, warmup, order);
    log_line(job, lines);
}

static bool record(void *context, size_t task, const mb_measurement *measurement,
                   const GString *output, GError **error)
{
    stepping *job = context;
    g_autoptr(mb_turn) turn = g_hash_table_lookup(job->turns, GSIZE_TO_POINTER(task));
    mb_measurement judged = *measurement;

    g_hash_table_steal(job->turns, GSIZE_TO_POINTER(task));
    g_hash_table_remove(job->started, turn);
    if (job->failure) {
        g_propagate_error(error, g_steal_pointer(&job->failure));
        return false;
    }
    if (!mb_turn_conclude(turn, measurement, output, error))
        return false;
    if (turn->result.status == MB_STEP_FAILED && judged.outcome.status == MB_FINISHED)
        judged.outcome.status = MB_ERRORED;
    return write_record(job, &turn->result, &judged, error);
}

static bool refresh(void *context, GError **error)
{
    const stepping *job = context;

    return mb_pipeline_write_results(job->work->ledger, job->work->base.folder, job->try, error);
}

/* These go first, so that a run whose real work is done has all its rows. */
static bool record_what_never_runs(stepping *job, GError **error)
{
    const mb_pipeline_work *work = job->work;

    for (size_t task = 0; task < work->pipeline->n_tasks; task++) {
        if (mb_pipeline_decode(work->pipeline, task).execution->fate == MB_FATE_RUNS ||
            mb_pipeline_ledger_entry(work->ledger, task).try_after > 0)
            continue;

        g_autoptr(mb_turn) turn = new_turn(job, task);
        if (!mb_turn_begin(turn, error) || !write_record(job, &turn->result, NULL, error))
            return false;
    }
    return true;
}

static bool run_steps(stepping *job, mb_scheduler *scheduler, GError **error)
{
    const mb_pipeline *pipeline = job->work->pipeline;

    for (size_t i = 0; i < pipeline->n_steps && !mb_scheduler_was_stopped(scheduler); i++) {
        const mb_step_plan *plan = job->plan = &pipeline->steps[i];
        size_t n_runs = mb_pipeline_count_runs(job->work, plan);
        mb_stage stage = {.context = job,
                          .n_tasks = plan->n_tasks,
                          .n_points = plan->executions->len,
                          .admit = admit,
                          .describe = describe,
                          .record = record,
                          .refresh = refresh,
                          .starts_stale = i > 0};
        if (n_runs == 0)
            continue;
        mb_narrate(job->work->base.narrator, "Step %zu/%zu, %s: %zu run%s", i + 1,
                   pipeline->n_steps, plan->step->id, n_runs, mb_plural(n_runs));
        if (!mb_scheduler_run(scheduler, &stage, error))
            return false;
    }
    return true;
}

bool mb_pipeline_execute(mb_work *base, const mb_try *try, mb_scheduler *scheduler, GError **error)
{
    mb_pipeline_work *work = (mb_pipeline_work *)base;
    g_autoptr(mb_appender) journal = mb_pipeline_journal_create(try, error);
    g_autoptr(mb_keys) keys = mb_keys_new(work, try);
    g_autoptr(GHashTable) turns =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)mb_turn_free);
    g_autoptr(GHashTable) started = g_hash_table_new(NULL, NULL);
    g_autofree char *folders =
        g_strdup_printf("Pipeline %s\n  results: %s\n  logs: %s\n  work: %s", base->name,
                        base->folder->dir, try->logs_dir, work->scratch);
    stepping job = {work, try, journal, keys, .turns = turns, .started = started};

    log_line(&job, folders);

    bool executed = journal && base->ops->catch_up(base, false, error) &&
                    record_what_never_runs(&job, error) && refresh(&job, error) &&
                    run_steps(&job, scheduler, error) && mb_appender_close(journal, error);
    g_clear_error(&job.failure);
    g_free(job.stamp);
    return executed;
}
