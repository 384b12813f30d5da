/* The stage that runs a sweep's repetitions and records them. */
#include "run/sweep_work.h"

#include "run/madgraph.h"
#include "run/outputs.h"
#include "run/staging.h"
#include "store/audit.h"
#include "store/summary.h"
#include "store/sweep_paths.h"
#include "util/copy.h"
#include "util/files.h"
#include "util/glob.h"
#include "util/text.h"

/* What all repetitions of a version share. */
typedef struct {
    char *scratch;
    GPtrArray *env;
} version_setting;

typedef struct {
    mb_sweep_work *work;
    const mb_try *try;
    mb_journal *journal;
    GArray *versions;
    guint64 n_started;
} measuring;

static void clear_version(void *data)
{
    g_free(((version_setting *)data)->scratch);
    g_ptr_array_unref(((version_setting *)data)->env);
}

static GArray *version_settings(const mb_sweep_work *work)
{
    GArray *settings = g_array_new(FALSE, FALSE, sizeof(version_setting));

    g_array_set_clear_func(settings, clear_version);
    for (size_t i = 0; i < work->sweep->n_versions; i++) {
        version_setting setting = {mb_sweep_scratch(work, i, NULL), mb_texts_new()};
        mb_texts_add(setting.env, "MADBENCH_INPUTS=%s/" MB_STAGED_DIR, setting.scratch);
        mb_texts_add(setting.env, "MADBENCH_PROCESSES=%s/" MB_PROCESSES_DIR, setting.scratch);
        mb_madgraph_add_variables(setting.env, work->base.workspace,
                                  mb_sweep_version(work->sweep, i));
        g_array_append_val(settings, setting);
    }
    return settings;
}

static const version_setting *setting_for(const measuring *job, size_t task)
{
    return &g_array_index(job->versions, version_setting,
                          mb_sweep_decode(job->work->sweep, task).version);
}

static void locate(const measuring *job, size_t task, const mb_task_name *name, mb_order *order)
{
    g_autofree char *logs = mb_repetition_dir(job->try->logs_dir, name);

    order->work_dir = mb_repetition_work_dir(setting_for(job, task)->scratch, name);
    order->stdout_path = g_strconcat(logs, "/" MB_STDOUT_LOG, NULL);
    order->stderr_path = g_strconcat(logs, "/" MB_STDERR_LOG, NULL);
}

static void foresee(void *context, size_t task, mb_order *order)
{
    const measuring *job = context;
    const mb_sweep_work *work = job->work;

    if (!mb_backlog_has(work->backlog, task) ||
        work->versions[mb_sweep_decode(work->sweep, task).version].blocked)
        return;

    mb_task_name name = mb_name_task(work->sweep, task);
    locate(job, task, &name, order);
}

static void describe(void *context, size_t task, unsigned warmup, mb_order *order)
{
    measuring *job = context;
    const mb_sweep_work *work = job->work;
    const version_setting *setting = setting_for(job, task);
    mb_task_name name = mb_name_task(work->sweep, task);
    g_autoptr(mb_value) args = mb_backlog_args(work->backlog, task);

    locate(job, task, &name, order);
    order->fresh_work_dir = true;
    if (mb_length(work->sweep->test->outputs) > 0)
        order->output_path = g_strconcat(order->work_dir, "/" MB_OUTPUT_JSON, NULL);

    g_ptr_array_add(order->argv, g_strdup(work->base.program));
    for (size_t i = 0; i < mb_length(args); i++)
        g_ptr_array_add(order->argv, g_strdup(mb_word(mb_item(args, i))));
    for (guint i = 0; i < setting->env->len; i++)
        g_ptr_array_add(order->env, g_strdup(setting->env->pdata[i]));
    mb_add_repetition_variables(order->env, order->work_dir, name.repetition.text, warmup);

    g_autofree char *command = mb_command_text(work->base.program, args);
    g_autofree char *label = mb_task_log_label(&name);
    g_autofree char *lines = g_strconcat(
        warmup ? "=== Warming up (" : "=== Running (", mb_format_padded(job->n_started, 1).text,
        "/", mb_format_padded(work->base.n_selected, 1).text, "): ", command, " [", label,
        "] ===\n  stdout: ", order->stdout_path, "\n  stderr: ", order->stderr_path, "\n", NULL);
    mb_narrator_log(work->base.narrator, lines);
}

static void warn_about(const measuring *job, const mb_task_name *name, const char *problem,
                       const char *consequence)
{
    g_autofree char *label = mb_task_label(name);

    mb_warn(&job->work->base.narrator->warnings, "%s: %s%s", label, problem, consequence);
}

static mb_value *read_outputs(const measuring *job, const mb_task_name *name,
                              const mb_outcome *outcome, const GString *bytes)
{
    const mb_value *declared = job->work->sweep->test->outputs;
    g_autoptr(GError) problem = NULL;

    /* A script that failed before it wrote anything needs no second complaint. */
    if (mb_length(declared) == 0 ||
        (outcome->exit_code && outcome->output_state == MB_OUTPUT_ABSENT))
        return NULL;

    mb_value *outputs = mb_outputs_parse(outcome, bytes, &problem);
    g_autofree char *mismatch = outputs ? mb_outputs_mismatch(outputs, declared) : NULL;
    if (problem)
        warn_about(job, name, problem->message, ". Its outputs are left blank");
    if (mismatch)
        warn_about(job, name, mismatch, "");
    return outputs;
}

static bool keep_artifacts(const measuring *job, size_t task, const mb_task_name *name,
                           const mb_value *args, const mb_measurement *measurement, GError **error)
{
    const mb_sweep *sweep = job->work->sweep;
    g_autofree char *work_dir = mb_repetition_work_dir(setting_for(job, task)->scratch, name);
    g_autofree char *kept_dir = mb_repetition_dir(job->work->base.folder->dir, name);
    bool succeeded = measurement->outcome.exit_code == 0;

    if (job->try->number > 0 && !mb_clear_kept(job->work->base.folder, kept_dir, error))
        return false;
    if (succeeded && measurement->slurm_step)
        mb_path_await(work_dir, mb_now_ns() + MB_SHARED_FILE_PATIENCE_NS);
    for (size_t i = 0;
         measurement->outcome.status != MB_BLOCKED && i < mb_length(sweep->test->artifacts); i++) {
        g_autofree char *literal = mb_sweep_artifact(sweep, i, args, false, NULL);
        g_autofree char *pattern =
            mb_is_glob(literal) ? mb_sweep_artifact(sweep, i, args, true, NULL) : NULL;
        g_autoptr(GPtrArray) matches = mb_match_artifact(work_dir, literal, pattern);
        if (matches->len == 0 && succeeded)
            warn_about(job, name, "this artifact is missing from the work folder: ", literal);
        for (guint k = 0; k < matches->len; k++) {
            g_autofree char *from = mb_path_from(work_dir, matches->pdata[k]);
            g_autofree char *to = mb_path_from(kept_dir, matches->pdata[k]);
            if (!mb_copy_tree(from, to, &job->work->base.narrator->warnings, error))
                return false;
        }
    }
    return true;
}

static bool record(void *context, size_t task, const mb_measurement *measurement,
                   const GString *output, GError **error)
{
    const measuring *job = context;
    mb_sweep_work *work = job->work;
    mb_task_name name = mb_name_task(work->sweep, task);
    g_autoptr(mb_value) args = mb_backlog_args(work->backlog, task);
    g_autoptr(mb_value) outputs = read_outputs(job, &name, &measurement->outcome, output);

    work->base.has_progressed |= measurement->outcome.exit_code != MB_EXIT_UNFINISHED;
    /* The row goes last: once it exists, a retry assumes that the artifacts do too. */
    return (mb_length(work->sweep->test->artifacts) == 0 ||
            keep_artifacts(job, task, &name, args, measurement, error)) &&
           mb_journal_append(job->journal, task, args, outputs, measurement, error) &&
           mb_ledger_read_on(work->ledger, mb_sweep_announce, work, error);
}

static bool admit(void *context, size_t task, mb_ticket *ticket, GError **error)
{
    measuring *job = context;
    const mb_sweep_work *work = job->work;
    mb_coordinates at = mb_sweep_decode(work->sweep, task);

    if (!mb_backlog_has(work->backlog, task))
        return true;
    job->n_started++;
    if (work->versions[at.version].blocked) {
        mb_task_name name = mb_name_task(work->sweep, task);
        g_autofree char *label = mb_task_log_label(&name);
        g_autofree char *line = g_strconcat("[madbench] SKIP ", label, "\n", NULL);
        mb_narrator_log(work->base.narrator, line);

        mb_outcome blocked = {
            .status = MB_BLOCKED, .exit_code = MB_EXIT_BLOCKED, .started_s = time(NULL)};
        return record(job, task, &(mb_measurement){.outcome = blocked}, NULL, error);
    }

    g_autoptr(mb_value) args = mb_backlog_args(work->backlog, task);
    *ticket = (mb_ticket){.wanted = true, .point = at.cell};
    return mb_sweep_demand(work->sweep, args, &ticket->demand, error);
}

static bool refresh(void *context, GError **error)
{
    const mb_sweep_work *work = ((const measuring *)context)->work;

    return mb_summary_write(work->ledger, work->base.folder, NULL, error);
}

bool mb_sweep_measure(mb_sweep_work *work, const mb_try *try, mb_scheduler *scheduler,
                      GError **error)
{
    g_autoptr(mb_journal) journal = mb_journal_create(work->sweep, try, error);
    g_autoptr(GArray) versions = version_settings(work);
    measuring job = {.work = work, .try = try, .journal = journal, .versions = versions};
    mb_stage stage = {.context = &job,
                      .n_tasks = work->sweep->n_tasks,
                      .n_points = work->sweep->n_cells,
                      .admit = admit,
                      .describe = describe,
                      .foresee = foresee,
                      .record = record,
                      .refresh = refresh};

    return journal && mb_scheduler_run(scheduler, &stage, error) &&
           mb_journal_close(journal, error);
}
