#include "store/pipeline_ledger.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/sweep_paths.h"
#include "util/files.h"
#include "util/json.h"

/* As text, a line takes a tenth of the memory that its tree would. */
typedef struct {
    mb_step_entry entry;
    char *line;
    double *metrics;
} slot;

/* How far the latest attempt has been read. */
typedef struct {
    guint32 try_after;
    char *path;
    FILE *file;
    off_t offset;
    unsigned n_lines;
    size_t n_measured;
    bool was_report;
} position;

struct mb_pipeline_ledger {
    const mb_pipeline *pipeline;
    const mb_warnings *warnings;
    slot *slots;
    mb_tally tally;
    position at;
    char *buffer;
    size_t capacity;
};

mb_pipeline_ledger *mb_pipeline_ledger_new(const mb_pipeline *pipeline, const mb_warnings *warnings)
{
    mb_pipeline_ledger *ledger = g_new(mb_pipeline_ledger, 1);

    *ledger = (mb_pipeline_ledger){
        .pipeline = pipeline,
        .warnings = warnings,
        .slots = g_new0(slot, pipeline->n_tasks),
        .tally = {.n_total = pipeline->n_planned, .n_unfinished = pipeline->n_planned}};
    return ledger;
}

static void close_file(position *at)
{
    if (at->file)
        fclose(g_steal_pointer(&at->file));
}

void mb_pipeline_ledger_free(mb_pipeline_ledger *ledger)
{
    if (!ledger)
        return;
    for (size_t task = 0; task < ledger->pipeline->n_tasks; task++) {
        g_free(ledger->slots[task].line);
        g_free(ledger->slots[task].metrics);
    }
    close_file(&ledger->at);
    g_free(ledger->at.path);
    free(ledger->buffer);
    g_free(ledger->slots);
    g_free(ledger);
}

bool mb_step_is_unfinished(mb_step_entry entry)
{
    return entry.status == MB_STEP_UNRECORDED || entry.status == MB_STEP_SKIPPED ||
           (entry.status == MB_STEP_FAILED && entry.exit_code == MB_EXIT_UNFINISHED);
}

static guint64 *counter_for(mb_tally *tally, mb_step_entry entry)
{
    if (mb_step_is_unfinished(entry))
        return &tally->n_unfinished;
    return entry.status == MB_STEP_SUCCESS ? &tally->n_successful : &tally->n_failed;
}

static double *read_metrics(const mb_step *step, const mb_value *line)
{
    const mb_value *execution = mb_get(line, "execution"), *wall = mb_get(line, "wall_s");
    size_t n_stats = mb_length(step->stats);
    double *metrics = g_new(double, n_stats + 1);

    for (size_t i = 0; i < n_stats; i++)
        metrics[i] = mb_parse_metric(
            mb_get_text(mb_get(execution, "outputs"), mb_text(mb_item(step->stats, i))));
    metrics[n_stats] = mb_parse_metric(mb_text(wall ? wall : mb_get(execution, "execution_time")));
    return metrics;
}

static bool identify(const mb_pipeline *pipeline, const mb_value *recorded, mb_step_run *run,
                     mb_step_status *status)
{
    const mb_execution *execution =
        g_hash_table_lookup(pipeline->executions, mb_word(mb_get(recorded, "execution_id")));
    gint64 repetition = mb_get_int(recorded, "repetition", 0);

    if (!execution || repetition < 1 || repetition > execution->plan->step->repeat)
        return false;
    *run = mb_execution_run(execution, (unsigned)repetition);
    for (*status = MB_STEP_SUCCESS; *status < MB_N_STEP_STATUSES; ++*status) {
        if (g_strcmp0(mb_get_text(recorded, "status"), mb_step_status_name(*status)) == 0)
            return true;
    }
    return false;
}

static bool enter(mb_pipeline_ledger *ledger, const mb_value *line, const char *text,
                  mb_step_listener *listen, void *context)
{
    const mb_value *recorded = mb_get(line, "execution");
    mb_step_entry entry = {.try_after = ledger->at.try_after,
                           .exit_code = (gint32)mb_get_int(recorded, "exit_code", 0),
                           .foreign_cpu = (float)mb_parse_metric(mb_get_text(line, "foreign_cpu"))};
    mb_step_run run;

    if (!identify(ledger->pipeline, recorded, &run, &entry.status))
        return false;

    slot *kept = &ledger->slots[run.task];
    if (run.execution->fate == MB_FATE_RUNS) {
        --*counter_for(&ledger->tally, kept->entry);
        ++*counter_for(&ledger->tally, entry);
        ledger->tally.n_rows_in_try++;
        ledger->tally.n_failed_in_try += entry.status != MB_STEP_SUCCESS;
    }
    g_free(kept->line);
    g_free(kept->metrics);
    *kept = (slot){entry, g_strdup(text), read_metrics(run.step, line)};
    if (listen)
        listen(context, &run, line);
    return true;
}

void mb_pipeline_ledger_read_on(mb_pipeline_ledger *ledger, mb_step_listener *listen, void *context)
{
    position *at = &ledger->at;
    ssize_t n = 0;

    while (at->file && (n = getline(&ledger->buffer, &ledger->capacity, at->file)) > 0 &&
           ledger->buffer[n - 1] == '\n') {
        g_autoptr(mb_value) line = mb_json_parse(NULL, ledger->buffer, (size_t)n, NULL);
        at->offset += n;
        at->n_lines++;
        at->n_measured += !line || mb_get(line, "wall_s");
        if (!enter(ledger, line, ledger->buffer, listen, context))
            mb_warn(ledger->warnings,
                    "%s:%u: this line is damaged, or not of this pipeline, and does not count",
                    mb_path_for_display(at->path), at->n_lines);
    }
    /* A last line without its end is torn, or still being written. */
    if (at->file && n > 0)
        fseeko(at->file, at->offset, SEEK_SET);
    else if (at->file)
        clearerr(at->file);
}

static void read_python_report(mb_pipeline_ledger *ledger, const char *try_dir)
{
    g_autoptr(mb_value) report = mb_python_report_load(try_dir);
    const mb_value *executions = mb_get(report, "steps");

    ledger->at.was_report = report != NULL;
    for (size_t i = 0; i < mb_length(executions); i++) {
        g_autoptr(mb_value) line = mb_map();
        mb_set(line, "execution", mb_value_ref(mb_item(executions, i)));

        g_autofree char *text = mb_json_dump(line, MB_JSON_COMPACT);
        if (!enter(ledger, line, text, NULL, NULL))
            mb_warn(ledger->warnings,
                    "%s/" MB_REPORT_JSON ": %s is not an execution of this pipeline, and does not "
                    "count",
                    mb_path_for_display(try_dir),
                    mb_word(mb_get(mb_item(executions, i), "execution_id")));
    }
}

/* The file is opened afresh each time, which is when NFS looks for what another node wrote. */
static bool open_attempt(mb_pipeline_ledger *ledger, const mb_run_folder *folder, unsigned number,
                         GError **error)
{
    g_autofree char *dir = mb_try_dir(folder, number);
    position *at = &ledger->at;

    close_file(at);
    if (at->try_after != number + 1) {
        g_free(at->path);
        *at = (position){number + 1, .path = g_build_filename(dir, MB_EXECUTIONS_LOG, NULL)};
        ledger->tally.n_rows_in_try = ledger->tally.n_failed_in_try = 0;
    }
    if (!mb_check_no_link(dir, error) || !mb_check_no_link(at->path, error))
        return false;
    if (!g_file_test(at->path, G_FILE_TEST_IS_REGULAR)) {
        if (!at->was_report)
            read_python_report(ledger, dir);
        return true;
    }
    at->file = fopen(at->path, "re");
    return (at->file && fseeko(at->file, at->offset, SEEK_SET) == 0) ||
           mb_fail_errno(error, errno, "cannot read %s", at->path);
}

bool mb_pipeline_ledger_catch_up(mb_pipeline_ledger *ledger, const mb_run_folder *folder,
                                 mb_step_listener *listen, void *context, GError **error)
{
    g_autoptr(GArray) numbers = mb_try_numbers(folder);

    for (guint i = 0; i < numbers->len; i++) {
        unsigned number = g_array_index(numbers, unsigned, i);
        if (number + 1 < ledger->at.try_after)
            continue;
        if (!open_attempt(ledger, folder, number, error))
            return false;
        mb_pipeline_ledger_read_on(ledger, listen, context);
    }
    return mb_check_no_link(folder->tries_dir, error);
}

bool mb_pipeline_ledger_repair(const mb_pipeline_ledger *ledger, const mb_try *try, GError **error)
{
    const position *at = &ledger->at;
    size_t n_rows = at->n_measured;

    if (at->try_after != try->number + 1 || !at->file)
        return true;
    if (truncate(at->path, at->offset) != 0)
        return mb_fail_errno(error, errno, "cannot repair %s", at->path);
    return mb_trim_rows(try, MB_MEASUREMENTS_CSV, &n_rows, error);
}

const mb_pipeline *mb_pipeline_ledger_plan(const mb_pipeline_ledger *ledger)
{
    return ledger->pipeline;
}

mb_tally mb_pipeline_ledger_tally(const mb_pipeline_ledger *ledger)
{
    return ledger->tally;
}

mb_step_entry mb_pipeline_ledger_entry(const mb_pipeline_ledger *ledger, size_t task)
{
    return ledger->slots[task].entry;
}

mb_value *mb_pipeline_ledger_line(const mb_pipeline_ledger *ledger, size_t task)
{
    const char *text = ledger->slots[task].line;

    return text ? mb_json_parse(NULL, text, strlen(text), NULL) : NULL;
}

GArray *mb_pipeline_ledger_successes(const mb_pipeline_ledger *ledger,
                                     const mb_execution *execution, const mb_try *only_try)
{
    GArray *tasks = g_array_new(FALSE, FALSE, sizeof(size_t));

    for (unsigned repetition = 1; repetition <= execution->plan->step->repeat; repetition++) {
        size_t task = mb_execution_run(execution, repetition).task;
        mb_step_entry entry = ledger->slots[task].entry;
        if (entry.status == MB_STEP_SUCCESS &&
            (!only_try || entry.try_after == only_try->number + 1))
            g_array_append_val(tasks, task);
    }
    return tasks;
}

double *mb_pipeline_ledger_values(const mb_pipeline_ledger *ledger, const GArray *tasks,
                                  size_t metric)
{
    g_autofree double *values = g_new(double, tasks->len);

    for (guint i = 0; i < tasks->len; i++) {
        values[i] = ledger->slots[g_array_index(tasks, size_t, i)].metrics[metric];
        if (isnan(values[i]))
            return NULL;
    }
    return g_steal_pointer(&values);
}
