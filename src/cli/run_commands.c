/* The commands that concern one run. */
#include "cli/commands.h"

#include "cli/present.h"
#include "run/batch_job.h"
#include "run/engines_work.h"
#include "run/follow.h"
#include "run/start.h"
#include "run/submit.h"
#include "slurm/steps.h"
#include "store/run_search.h"
#include "util/files.h"
#include "util/signals.h"

typedef struct {
    mb_workspace *workspace;
    mb_watch watch;
} open_run;

static void close_run(open_run *run)
{
    mb_watch_clear(&run->watch);
    mb_work_free(run->watch.work);
    mb_workspace_free(run->workspace);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(open_run, close_run)

typedef enum { TO_WRITE, TO_READ } opening;

static bool open_test(open_run *run, const char *operand, mb_narrator *narrator, GError **error)
{
    run->workspace = mb_workspace_find(NULL, &narrator->warnings, error);

    g_autofree char *path =
        run->workspace ? mb_workspace_test(run->workspace, operand, error) : NULL;
    return path && (run->watch.work = mb_work_from_test(path, run->workspace, narrator, error));
}

/* A test stands for its latest run. */
static bool open_operand(open_run *run, const char *operand, opening how, mb_console *console,
                         GError **error)
{
    mb_narrator *narrator = mb_console_narrator(console);

    if (mb_is_engines_run(operand))
        return (run->watch.work = mb_engines_work_open(operand, narrator, error)) != NULL;

    g_autoptr(GPtrArray) runs = mb_find_runs(operand, &narrator->warnings, error);
    if (!runs)
        return false;

    const char *path = runs->pdata[runs->len - 1];
    run->workspace = mb_workspace_find(path, &narrator->warnings, how == TO_READ ? NULL : error);
    return (run->workspace || how == TO_READ) &&
           (run->watch.work = mb_work_from_run(path, run->workspace, narrator, error));
}

static void show(const mb_watch *watch, const mb_options *options, mb_console *console)
{
    g_autoptr(mb_value) document = options->json ? mb_watch_describe(watch) : NULL;

    if (document)
        mb_print_json(document);
    else
        mb_present_run(watch, mb_console_stream(console));
}

/* Shows where a run stands, and gives the exit status of a command that has waited for it. */
static int conclude(const mb_watch *watch, const mb_options *options, mb_console *console,
                    GError **error)
{
    mb_ending ending = watch->try ? mb_try_ending(watch->try) : MB_TRY_OPEN;

    show(watch, options, console);
    if (options->json && !mb_watch_is_over(watch))
        mb_present_next_steps(watch, mb_console_stream(console));
    if (mb_signals_received())
        return 128 + mb_signals_received();
    if (ending == MB_TRY_REFUSED || ending == MB_TRY_ERROR)
        mb_set_error(error, MB_ERROR_INVALID, "%s", mb_word(mb_get(watch->try->record, "reason")));
    return options->detach || (mb_watch_is_well(watch) && mb_watch_is_over(watch)) ? MB_ALL_WELL
                                                                                   : MB_SOME_FAILED;
}

int mb_start_work(mb_watch *watch, const mb_options *options, mb_console *console, GError **error)
{
    bool is_new = !watch->work->folder;
    mb_start_options start_options = {.command_line = options->settings,
                                      .note = options->note,
                                      .force = options->force,
                                      .detach = options->detach};

    if (options->dry_run) {
        g_autoptr(mb_value) preview = mb_preview(watch->work, &start_options, error);
        if (preview && options->json)
            mb_print_json(preview);
        else if (preview)
            mb_present_preview(preview, stdout);
        return MB_ALL_WELL;
    }
    mb_signals_catch();
    if (!mb_start(watch, &start_options, error))
        return MB_BAD_INPUT;
    if (is_new || watch->work->n_selected > 0)
        return conclude(watch, options, console, error);
    mb_print_line(mb_console_stream(console), "Nothing to retry: every repetition has succeeded.");
    if (options->json)
        show(watch, options, console);
    return MB_ALL_WELL;
}

static int run_command(const mb_options *options, mb_console *console, GError **error)
{
    g_auto(open_run) run = {0};

    if (!open_test(&run, options->operand, mb_console_narrator(console), error))
        return MB_BAD_INPUT;
    return mb_start_work(&run.watch, options, console, error);
}

/* Who has mended a test and then retries it expects the mended one to run. */
static void warn_of_edited_test(const open_run *run, const char *operand)
{
    const mb_work *work = run->watch.work;
    g_autofree char *path =
        run->workspace ? mb_workspace_test(run->workspace, operand, NULL) : NULL;
    g_autoptr(mb_test_file) named = path ? mb_test_file_load(path, NULL) : NULL;

    if (named && mb_get(named->root, "name") && !mb_value_equal(named->root, work->file->root))
        mb_warn(&work->narrator->warnings,
                "%s has changed since this run began, and a retry uses the run's own copy; to "
                "use the changes, start a new run",
                mb_path_for_display(path));
}

static int retry_command(const mb_options *options, mb_console *console, GError **error)
{
    g_auto(open_run) run = {0};

    if (!open_operand(&run, options->operand, TO_WRITE, console, error))
        return MB_BAD_INPUT;
    warn_of_edited_test(&run, options->operand);
    return mb_start_work(&run.watch, options, console, error);
}

static int wait_command(const mb_options *options, mb_console *console, GError **error)
{
    g_auto(open_run) run = {0};

    mb_signals_catch();
    if (!open_operand(&run, options->operand, TO_READ, console, error) ||
        !mb_follow(&run.watch, false, error))
        return MB_BAD_INPUT;
    return conclude(&run.watch, options, console, error);
}

int mb_show_run_status(const mb_options *options, mb_console *console, GError **error)
{
    g_auto(open_run) run = {0};

    if (open_operand(&run, options->operand, TO_READ, console, error) &&
        mb_watch_look(&run.watch, error))
        show(&run.watch, options, console);
    return MB_ALL_WELL;
}

static int cancel_command(const mb_options *options, mb_console *console, GError **error)
{
    g_auto(open_run) run = {0};

    if (!open_operand(&run, options->operand, TO_WRITE, console, error) ||
        !mb_cancel(&run.watch, error))
        return MB_BAD_INPUT;
    show(&run.watch, options, console);
    if (run.watch.state == MB_DONE)
        mb_print_line(mb_console_stream(console), "Nothing was left to cancel.");
    return MB_ALL_WELL;
}

static int batch_job_command(const mb_options *options, mb_console *console, GError **error)
{
    g_auto(open_run) run = {0};

    mb_signals_catch();
    if (!open_operand(&run, options->operand, TO_WRITE, console, error) ||
        !mb_batch_job_run(run.watch.work, error))
        return MB_BAD_INPUT;
    if (mb_signals_received())
        return 128 + mb_signals_received();
    return mb_watch_is_well(&run.watch) ? MB_ALL_WELL : MB_SOME_FAILED;
}

static int survey_command(const mb_options *options, mb_console *console, GError **error)
{
    g_autofree char *answer = mb_slurm_answer_survey(options->operand);

    puts(answer);
    return MB_ALL_WELL;
}

#define STARTS (MB_TAKES_JSON | MB_TAKES_SITE | MB_TAKES_START)
#define A_RUN "results/scaling/laptop_20260516T120000"

const mb_subcommand mb_run_commands[] = {
    {run_command,
     {"run", "TEST", STARTS, "Run a test, on this machine or on Slurm",
      .example = "madbench run tests/scaling.yml --backend slurm --time 2h"}},
    {retry_command,
     {"retry", "RUN|TEST", STARTS, "Run again what failed or never ran, the same way as before",
      .example = "madbench retry " A_RUN}},
    {wait_command,
     {"wait", "RUN|TEST", MB_TAKES_JSON, "Follow a run until it is over",
      .example = "madbench wait " A_RUN}},
    {cancel_command,
     {"cancel", "RUN|TEST", MB_TAKES_JSON, "Stop a run, and leave it ready to retry",
      .example = "madbench cancel " A_RUN}},
    {batch_job_command, {.name = MB_BATCH_COMMAND, .operand = "RUN"}},
    {survey_command, {.name = MB_SURVEY_COMMAND, .operand = "REQUEST"}},
    {0},
};
