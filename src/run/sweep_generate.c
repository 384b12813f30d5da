/* One stage per proc card, with a task for each version: a version's cards share a folder, and
 * so take turns. */
#include "run/sweep_work.h"

#include <string.h>

#include "base/io.h"
#include "run/madgraph.h"
#include "store/sweep_paths.h"
#include "util/copy.h"
#include "util/files.h"
#include "util/signals.h"
#include "util/text.h"

typedef struct {
    mb_sweep_work *work;
    const mb_try *try;
    size_t card;
} generation;

static const char *card_name(const generation *job)
{
    return mb_text(mb_item(job->work->sweep->test->proc_cards, job->card));
}

static char *log_path(const generation *job, size_t version, const char *suffix)
{
    g_autofree char *dir =
        mb_version_dir(job->try->logs_dir, mb_sweep_version(job->work->sweep, version));
    g_autofree char *stem = mb_sweep_card_stem(job->work->sweep->test, job->card);

    return g_strconcat(dir, "/" MB_GENERATION_LOGS_DIR "/", stem, ".", suffix, NULL);
}

/* Lets a try that carries on after a time limit skip what is generated already. */
static char *done_marker(const generation *job, size_t version)
{
    g_autofree char *copy = mb_sweep_card_copy(job->work, version, job->card);

    return g_strconcat(copy, ".done", NULL);
}

/* Why MadGraph cannot even be started; NULL if it can. */
static char *obstacle(const mb_sweep_work *work, size_t version, size_t card, const char *card_path)
{
    const char *name = mb_sweep_version(work->sweep, version);

    if (strcmp(name, MB_NO_VERSION) == 0)
        return g_strdup("proc_cards needs an mg_version; name a folder of MadGraph/");

    char *absence = mb_madgraph_absence(work->base.workspace, name);
    if (absence || g_file_test(card_path, G_FILE_TEST_IS_REGULAR))
        return absence;
    return g_strdup_printf("the proc card %s does not exist; it is relative to the workspace",
                           mb_text(mb_item(work->sweep->test->proc_cards, card)));
}

void mb_sweep_warn_of_generation(const mb_sweep_work *work)
{
    const mb_value *cards = work->sweep->test->proc_cards;

    for (size_t version = 0; version < work->sweep->n_versions; version++) {
        g_autofree char *reason = NULL;
        for (size_t i = 0; work->versions[version].selected && !reason && i < mb_length(cards);
             i++) {
            g_autofree char *path =
                mb_path_from(work->base.workspace->root, mb_text(mb_item(cards, i)));
            reason = obstacle(work, version, i, path);
        }
        if (reason)
            mb_warn(&work->base.narrator->warnings, "mg_version=%s will fail with exit code -3: %s",
                    mb_sweep_version(work->sweep, version), reason);
    }
}

/* A folder from an earlier try must not pass for this one's. */
static bool remove_old_output(const generation *job, size_t version, GError **error)
{
    g_autofree char *processes = mb_sweep_scratch(job->work, version, MB_PROCESSES_DIR);
    g_autofree char *card = mb_sweep_card_copy(job->work, version, job->card);
    g_autoptr(GPtrArray) folders = mb_madgraph_folders(card);

    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *path = mb_path_from(processes, folders->pdata[i]);
        if (mb_path_stays_inside(folders->pdata[i]) && strcmp(path, processes) != 0 &&
            !mb_dir_remove(path, error))
            return false;
    }
    return true;
}

static bool admit(void *context, size_t version, mb_ticket *ticket, GError **error)
{
    const generation *job = context;
    mb_version_state *state = &job->work->versions[version];
    g_autofree char *marker = done_marker(job, version);

    if (!state->selected || state->blocked || g_file_test(marker, G_FILE_TEST_EXISTS))
        return true;

    g_autofree char *copy = mb_sweep_card_copy(job->work, version, job->card);
    g_autofree char *reason = obstacle(job->work, version, job->card, copy);
    g_autofree char *kept = log_path(job, version, reason ? MB_STDERR_LOG : "card");
    if (reason) {
        g_autofree char *line = g_strconcat("madbench: ", reason, "\n", NULL);
        state->blocked = true;
        mb_narrate(job->work->base.narrator, "SKIP mg_version=%s: %s",
                   mb_sweep_version(job->work->sweep, version), reason);
        mb_mkdir_parent(kept);
        return mb_file_replace(kept, line, strlen(line), error);
    }
    *ticket = (mb_ticket){.wanted = true, .demand = MB_PREPARATION_DEMAND};
    return remove_old_output(job, version, error) && mb_copy_tree(copy, kept, NULL, error);
}

static void describe(void *context, size_t version, unsigned warmup, mb_order *order)
{
    const generation *job = context;
    const char *name = mb_sweep_version(job->work->sweep, version);

    g_ptr_array_add(order->argv, mb_workspace_madgraph(job->work->base.workspace, name));
    g_ptr_array_add(order->argv, mb_sweep_card_copy(job->work, version, job->card));
    order->work_dir = mb_sweep_scratch(job->work, version, MB_PROCESSES_DIR);
    order->stdout_path = log_path(job, version, MB_STDOUT_LOG);
    order->stderr_path = log_path(job, version, MB_STDERR_LOG);

    g_autofree char *lines =
        g_strdup_printf("  stdout: %s\n  stderr: %s\n", order->stdout_path, order->stderr_path);
    mb_narrate(job->work->base.narrator, "Generating processes: %s [mg_version=%s]", card_name(job),
               name);
    mb_narrator_log(job->work->base.narrator, lines);
}

static char *find_fault(const generation *job, size_t version, const mb_measurement *measurement)
{
    g_autofree char *card = mb_sweep_card_copy(job->work, version, job->card);
    g_autofree char *processes = mb_sweep_scratch(job->work, version, MB_PROCESSES_DIR);
    g_autofree char *stdout_path = log_path(job, version, MB_STDOUT_LOG);
    g_autofree char *stderr_path = log_path(job, version, MB_STDERR_LOG);

    return mb_madgraph_fault(job->work->base.workspace,
                             &(mb_generation){card, processes, stdout_path, stderr_path},
                             measurement);
}

static bool record(void *context, size_t version, const mb_measurement *measurement,
                   const GString *output, GError **error)
{
    const generation *job = context;

    /* The scheduler is stopping, and the repetitions count as not yet run. */
    if (measurement->outcome.status == MB_INTERRUPTED && mb_signals_received())
        return true;

    g_autofree char *fault = find_fault(job, version, measurement);
    g_autofree char *path =
        fault ? log_path(job, version, MB_STDERR_LOG) : done_marker(job, version);
    job->work->base.has_progressed |= !fault;
    if (!fault)
        return mb_file_replace(path, "", 0, error);
    job->work->versions[version].blocked = true;
    mb_warn(&job->work->base.narrator->warnings,
            "%s failed, so mg_version=%s gets exit code -3. %s. See %s", card_name(job),
            mb_sweep_version(job->work->sweep, version), fault, mb_path_for_display(path));
    return true;
}

bool mb_sweep_generate(mb_sweep_work *work, const mb_try *try, mb_scheduler *scheduler,
                       GError **error)
{
    generation job = {.work = work, .try = try};
    mb_stage stage = {.context = &job,
                      .n_tasks = work->sweep->n_versions,
                      .n_points = 1,
                      .admit = admit,
                      .describe = describe,
                      .record = record};
    bool recorded = true;

    work->base.narrator->progress.waiting_for = "generating processes";
    for (; recorded && job.card < mb_length(work->sweep->test->proc_cards); job.card++)
        recorded = mb_scheduler_run(scheduler, &stage, error);
    work->base.narrator->progress.waiting_for = NULL;
    return recorded;
}
