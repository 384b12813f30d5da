/* The stage that runs engines and appends their rows. */
#include "run/engines_work.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "store/capture.h"
#include "util/number.h"
#include "util/text.h"

typedef struct {
    mb_engines_work *work;
    const mb_try *try;
    mb_appender *appender;
    bool has_warned_of_exit_1;
} execution;

/* pycobench's line: engine, command, status, and for a run that ended by itself the rest. */
void mb_engines_announce(void *context, size_t number, const char *const *result)
{
    const mb_engines_work *work = context;
    const mb_roster_task *task = mb_roster_at(work->roster, number);
    mb_narrator *narrator = work->base.narrator;

    if (!mb_engine_of(work, number) ||
        task->n_parameters < mb_command_line_n_parameters(mb_engine_of(work, number)->command))
        return;

    g_autofree char *command = mb_engines_command_text(work, number);
    g_autofree char *label = g_ascii_strup(mb_status_name(task->status), -1);
    g_autoptr(GString) line = g_string_new("\t");
    mb_append_printable(line, task->fields[0]);
    g_string_append_printf(line, "\t[%s]:\t%s", command, label);
    if (task->status != MB_TIMEOUT)
        g_string_append_printf(line, "\tResult: %s\tTime: %s", result[MB_RETURN_CODE],
                               result[MB_TIME]);
    if (*result[MB_ANSWER])
        mb_append_printable(g_string_append(line, "\tAnswer: "), result[MB_ANSWER]);
    narrator->progress.n_done++;
    narrator->progress.n_failed += task->status != MB_FINISHED;
    mb_narrator_report(narrator, line->str);
}

static char *output_path(const execution *job, size_t task, const char *stream)
{
    return g_strconcat(job->try->logs_dir, "/" MB_ENGINE_OUTPUTS_DIR "/",
                       mb_format_padded(task + 1, 1).text, ".", stream, NULL);
}

static bool admit(void *context, size_t task, mb_ticket *ticket, GError **error)
{
    const mb_engines_work *work = ((const execution *)context)->work;

    if (mb_engines_selects(work, task))
        *ticket = (mb_ticket){.wanted = true,
                              .demand = mb_engines_demand(work, mb_engine_of(work, task))};
    return true;
}

static void describe(void *context, size_t task, unsigned warmup, mb_order *order)
{
    const execution *job = context;

    mb_engines_fill_argv(job->work, task, order->argv);
    order->work_dir = g_strdup(mb_get_text(job->work->definition, "directory"));
    order->stdout_path = output_path(job, task, "stdout");
    order->stderr_path = output_path(job, task, "stderr");
}

static void say_line(void *context, const char *line, size_t length, guint64 offset)
{
    const mb_observer *observer = context;

    observer->say(observer->context, line);
}

static char *take_output(const execution *job, size_t task, const char *stream)
{
    mb_narrator *narrator = job->work->base.narrator;
    g_autofree char *path = output_path(job, task, stream);
    bool is_stdout = g_str_equal(stream, "stdout");
    guint64 n_left_out;
    char *stored = mb_capture(path, is_stdout, &n_left_out);
    g_autofree char *command = n_left_out || mb_is_true(mb_get(job->work->definition, "verbose"))
                                   ? mb_engines_command_text(job->work, task)
                                   : NULL;

    if (mb_is_true(mb_get(job->work->definition, "verbose"))) {
        mb_narrate(narrator, "%s of %s:", stream, command);
        mb_each_line(path, 0, say_line, (void *)narrator->observer);
    }
    if (n_left_out)
        mb_warn(&narrator->warnings,
                "%s printed more 'key: value' lines than a row holds, so %" G_GUINT64_FORMAT
                " that repeat a key or come late are left out",
                command, n_left_out);
    unlink(path);
    return stored;
}

/* A bare number where it is whole, as pycobench wrote its limits. */
static mb_short_text format_limit(uint64_t ns)
{
    return ns % MB_SECOND ? mb_format_seconds(ns, 6) : mb_format_padded(ns / MB_SECOND, 1);
}

static void warn_of_exit_1(execution *job, const mb_engine *engine, const mb_outcome *outcome)
{
    if (outcome->exit_code != 1 || mb_get(engine->settings, "return_codes") ||
        job->has_warned_of_exit_1)
        return;
    job->has_warned_of_exit_1 = true;
    mb_warn(&job->work->base.narrator->warnings,
            "the engine '%s' exited with 1, which counts as finished unless its return_codes say "
            "otherwise; if that is an error, add 'return_codes: {0: finished}'",
            engine->name);
}

static bool append(const execution *job, size_t number, const mb_measurement *measurement,
                   const char *row, GError **error)
{
    const mb_roster_task *task = mb_roster_at(job->work->roster, number);
    g_autofree char *instance = g_strjoinv(";", task->fields + 1);

    return mb_appender_add(job->appender, (const char *[]){task->fields[0], instance, NULL},
                           measurement, row, error);
}

static bool record(void *context, size_t number, const mb_measurement *measurement,
                   const GString *output, GError **error)
{
    execution *job = context;
    mb_engines_work *work = job->work;
    const mb_engine *engine = mb_engine_of(work, number);
    const mb_outcome *outcome = &measurement->outcome;
    g_autofree char *out = take_output(job, number, "stdout");
    g_autofree char *err = take_output(job, number, "stderr");

    /* Without a row it stays to be done, which is what pycobench's readers understand. */
    if (outcome->exit_code == MB_EXIT_UNFINISHED)
        return append(job, number, measurement, "", error);

    mb_measurement judged = *measurement;
    const char *answer;
    mb_status status = judged.outcome.status = mb_engine_judge(engine, outcome, &answer);
    bool timed_out = status == MB_TIMEOUT;
    mb_short_text code =
        mb_format_padded(outcome->exit_code < 0 ? 128 + SIGKILL : (uint64_t)outcome->exit_code, 1);
    mb_short_text time = timed_out ? format_limit(engine->timeout_ns)
                                   : mb_format_seconds(outcome->user_us * 1000, 3);
    mb_short_text maxrss = mb_format_padded(outcome->maxrss_kb, 1);
    const char *result[] = {
        timed_out ? "" : code.text, out, err, time.text, timed_out ? "" : maxrss.text,
        answer ? answer : ""};
    g_autoptr(GString) row = g_string_new(NULL);
    mb_roster_format_result(work->roster, number, status, result, row);
    if (!append(job, number, &judged, row->str, error))
        return false;
    mb_roster_note_appended(work->roster, number, status, result, row->len);
    work->base.has_progressed = true;
    warn_of_exit_1(job, engine, outcome);
    mb_engines_announce(work, number, result);
    return true;
}

bool mb_engines_execute(mb_work *base, const mb_try *try, mb_scheduler *scheduler, GError **error)
{
    mb_engines_work *work = (mb_engines_work *)base;

    if (!base->ops->catch_up(base, false, error) ||
        !mb_roster_cut_torn_row(work->roster, work->tasks_file, error))
        return false;

    g_autoptr(mb_appender) appender =
        mb_appender_create(try, "engine,instance", work->tasks_file, NULL, error);
    execution job = {.work = work, .try = try, .appender = appender};
    mb_stage stage = {.context = &job,
                      .n_tasks = work->roster->tasks->len,
                      .n_points = 1,
                      .admit = admit,
                      .describe = describe,
                      .record = record};
    return appender && mb_scheduler_run(scheduler, &stage, error) &&
           mb_appender_close(appender, error);
}
