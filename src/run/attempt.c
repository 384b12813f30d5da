#include "run/attempt.h"

#include <unistd.h>

#include "base/io.h"
#include "host/software.h"
#include "local/local.h"
#include "run/fleet_record.h"
#include "slurm/steps.h"
#include "util/files.h"
#include "util/number.h"
#include "util/signals.h"
#include "util/text.h"

void mb_attempt_clear(mb_attempt *attempt)
{
    mb_try_free(attempt->try);
    mb_fleet_free(attempt->fleet);
    mb_value_unref(attempt->git);
    mb_needs_free(attempt->needs);
    mb_settings_free(attempt->settings);
    g_free(attempt->note);
}

bool mb_attempt_select(mb_attempt *attempt, GError **error)
{
    g_clear_pointer(&attempt->fleet, mb_fleet_free);
    mb_needs_free(attempt->needs);
    attempt->needs = mb_needs_new();
    return attempt->work->ops->select(attempt->work, attempt->chain_start, attempt->needs, error);
}

/* Only a folder that is made now proves sharing: each node has a /tmp of its own. */
static bool add_marker(mb_value *markers, const char *dir, const char *what, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *path = g_strdup_printf("%s/.madbench-%s", dir, id);

    mb_set(markers, path, mb_string_take(g_strdup_printf("%s %s", what, dir)));
    return mb_dir_ensure(path, error);
}

bool mb_attempt_survey(mb_attempt *attempt, gint64 job_id, bool planning_only, GError **error)
{
    const mb_work *work = attempt->work;
    g_autoptr(mb_git_probe) git =
        attempt->try ? NULL
                     : mb_git_probe_start(work->workspace->root, work->workspace->results_dir);
    g_autoptr(mb_try) reference = attempt->is_new_run ? NULL : mb_try_reference(work->folder);
    g_autoptr(mb_value) markers = mb_map();
    g_autoptr(mb_value) shared = mb_map();
    bool marked = !job_id || planning_only ||
                  (add_marker(markers, work->scratch_dir, "the workdir", error) &&
                   add_marker(markers, work->workspace->logs_dir, "the workspace's folder", error));
    mb_fleet_options options = {.settings = attempt->settings,
                                .needs = attempt->needs,
                                .shared_paths = shared,
                                .reference = reference,
                                .force = attempt->force,
                                .skips_toolchain = work->tasks_file != NULL,
                                .planning_only = planning_only};

    mb_merge(shared, markers);
    mb_set(shared, work->program, mb_string(work->program));
    if (marked)
        attempt->fleet = mb_fleet_take(
            job_id
                ? mb_slurm_backend_new(job_id, attempt->settings->slurm.launch == MB_LAUNCH_PACKED)
                : mb_local_backend_new(),
            &options, &work->narrator->warnings, error);
    for (size_t i = 0; i < mb_length(markers); i++)
        rmdir(mb_text(mb_key(markers, i)));
    if (git)
        attempt->git = mb_git_probe_record(git);
    return attempt->fleet != NULL;
}

mb_value *mb_attempt_record(mb_attempt *attempt, unsigned number)
{
    const mb_work *work = attempt->work;
    mb_value *record = mb_map();

    if (!attempt->git) {
        g_autoptr(mb_git_probe) git =
            mb_git_probe_start(work->workspace->root, work->workspace->results_dir);
        attempt->git = mb_git_probe_record(git);
    }
    mb_set(record, "test_name", mb_string(work->name));
    mb_set(record, "timestamp",
           mb_string(number ? mb_format_timestamp(time(NULL)).text : work->folder->timestamp));
    mb_merge(record, attempt->git);
    work->ops->describe(work, record);
    if (number > 0)
        mb_set(record, "retry_of",
               mb_string_take(
                   g_strdup_printf("try_%u%s", number - 1,
                                   work->tries_subdir || work->tasks_file ? "" : "/failed.yml")));
    mb_set(record, "note", attempt->note ? mb_string(attempt->note) : NULL);
    if (attempt->chain_start < number)
        mb_set(record, "continues",
               mb_string_take(g_strdup_printf("try_%u", attempt->chain_start)));
    mb_set(record, "forced", attempt->force ? mb_bool(true) : NULL);
    mb_set(record, "n_planned", mb_int((gint64)work->n_selected));
    mb_set(record, "backend", mb_string(mb_backend_name(attempt->settings->backend)));
    mb_set(record, "settings", mb_settings_record(attempt->settings));
    mb_set(record, "workdir", mb_string(work->scratch_dir));
    return record;
}

static void record_runner(const mb_attempt *attempt)
{
    mb_value *runner = mb_set(attempt->try->record, "runner", mb_map());

    mb_set(runner, "host", mb_string(g_get_host_name()));
    mb_set(runner, "pid", mb_int(getpid()));
    if (attempt->fleet)
        mb_fleet_record(attempt->fleet, attempt->settings, attempt->try->record);
}

bool mb_attempt_open(mb_attempt *attempt, const mb_value *slurm, GError **error)
{
    mb_work *work = attempt->work;

    if (!work->folder && work->ops->claim) {
        if (!work->ops->claim(work, error))
            return false;
    } else if (!work->folder) {
        g_autoptr(GPtrArray) parents = work->ops->scratch_parents(work);
        work->folder =
            mb_run_folder_claim(work->workspace, work->name, parents, work->file->source, error);
        if (work->folder)
            mb_run_folder_nest_tries(work->folder, work->tries_subdir);
    }
    mb_try_free(attempt->try);
    attempt->try = work->folder ? mb_try_claim(work->folder, error) : NULL;
    if (attempt->try) {
        mb_try *try = attempt->try;
        mb_value_unref(try->record);
        try->record = mb_attempt_record(attempt, try->number);
        if (slurm)
            mb_merge(mb_set(try->record, "slurm", mb_map()), slurm);
        record_runner(attempt);
        if (mb_try_save(try, error) &&
            (attempt->chain_start < try->number || work->ops->stage(work, error)))
            return true;
    }
    mb_attempt_withdraw(attempt, false);
    return false;
}

static void remove_with_empty_parent(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);

    mb_remove_tree(path);
    rmdir(parent);
}

void mb_attempt_withdraw(mb_attempt *attempt, bool keep_logs)
{
    mb_work *work = attempt->work;

    if (attempt->try) {
        g_autofree char *archive = mb_try_archive_path(work->folder, attempt->try);
        mb_remove_tree(attempt->try->dir);
        mb_remove_tree(attempt->try->logs_dir);
        mb_remove_tree(archive);
        work->ops->write_metadata(work, NULL);
        g_clear_pointer(&attempt->try, mb_try_free);
    }
    if (!attempt->is_new_run || !work->folder)
        return;
    if (work->ops->discard) {
        work->ops->discard(work);
        return;
    }

    g_autoptr(GPtrArray) parents = work->ops->scratch_parents(work);
    for (guint i = 0; i < parents->len; i++) {
        g_autofree char *scratch =
            mb_run_folder_scratch(work->folder, parents->pdata[i], work->name);
        mb_remove_tree(scratch);
    }
    mb_run_folder_unlock(work->folder);
    if (!keep_logs)
        remove_with_empty_parent(work->folder->logs_dir);
    remove_with_empty_parent(work->folder->dir);
    g_clear_pointer(&work->folder, mb_run_folder_free);
}

bool mb_attempt_begin(mb_attempt *attempt, GError **error)
{
    mb_work *work = attempt->work;
    mb_try *try = attempt->try;
    g_autofree char *log = mb_try_main_log(try);

    if (!mb_narrator_open_log(work->narrator, log, error))
        return false;
    mb_fleet_introduce(attempt->fleet, work->narrator);
    if (attempt->note)
        mb_narrate(work->narrator, "Note: %s", attempt->note);
    if (try->number > 0)
        mb_narrate(work->narrator, "Retry of: %s", mb_get_text(try->record, "retry_of"));
    mb_narrate(work->narrator, "%s %" G_GUINT64_FORMAT " repetition%s as %s",
               try->number ? "Retrying" : "Running", work->n_selected, mb_plural(work->n_selected),
               mb_path_for_display(try->dir));
    if (!work->ops->seal(work, try, error))
        return false;
    record_runner(attempt);
    return mb_try_save(try, error) && work->ops->write_metadata(work, error);
}

bool mb_attempt_execute(mb_attempt *attempt, GError **error)
{
    mb_work *work = attempt->work;
    g_autoptr(mb_scheduler) scheduler = mb_scheduler_new(attempt->fleet, work->narrator);
    g_autoptr(GError) failure = NULL;

    attempt->started_ns = mb_now_ns();
    work->narrator->progress = (mb_progress){.n_planned = work->n_selected};
    if (!work->ops->execute(work, attempt->try, scheduler, &failure)) {
        mb_try_set_ending(attempt->try, MB_TRY_ERROR, failure->message);
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!mb_scheduler_was_stopped(scheduler))
        mb_try_set_ending(attempt->try, MB_TRY_FINISHED, NULL);
    else
        mb_try_set_ending(attempt->try, MB_TRY_INTERRUPTED,
                          mb_signals_received() ? NULL : "no node is left to run on");
    return true;
}

bool mb_attempt_close_results(mb_attempt *attempt, GError **error)
{
    mb_work *work = attempt->work;
    uint64_t total_ns = attempt->started_ns ? mb_now_ns() - attempt->started_ns : 0;
    const char *reason = mb_get_text(attempt->try->record, "reason");
    bool closed = work->ops->close_results(work, attempt->try, false, error) &&
                  work->ops->write_metadata(work, error);
    g_autofree char *line = g_strdup_printf(
        "\n[madbench] Run %s in %ss%s%s\n",
        mb_try_ending(attempt->try) == MB_TRY_FINISHED ? "complete" : "stopped",
        mb_format_seconds(total_ns, 1).text, reason ? ": " : "", reason ? reason : "");

    mb_set(attempt->try->record, "total_wall_time", mb_number(mb_format_seconds(total_ns, 2).text));
    mb_narrator_log(work->narrator, line);
    return closed;
}

bool mb_attempt_close_logs(mb_work *work, const mb_try *try, GError **error)
{
    mb_narrator_close_log(work->narrator);
    if (work->ops->close_logs &&
        (!work->ops->close_logs(work, try, error) || !mb_try_archive(work->folder, try, error)))
        return false;
    return mb_try_save(try, error);
}

bool mb_repair_latest_try(mb_work *work, GError **error)
{
    g_autoptr(mb_try) try = mb_try_latest(work->folder);

    if (!work->ops->catch_up(work, false, error))
        return false;
    /* The Python MadBench wrote try.yml last, so a try that has one is complete. */
    if (!try || mb_try_ending(try) != MB_TRY_OPEN || mb_try_is_from_python(try))
        return true;
    if (!work->ops->select(work, mb_try_chain_start(try), NULL, error))
        return false;
    if (!mb_get(try->record, "test_name")) {
        mb_set(try->record, "test_name", mb_string(work->name));
        mb_set(try->record, "timestamp", mb_string(work->folder->timestamp));
    }
    mb_try_set_ending(try, work->n_selected ? MB_TRY_STOPPED : MB_TRY_FINISHED, NULL);
    return work->ops->close_results(work, try, true, error) &&
           work->ops->write_metadata(work, error) && mb_attempt_close_logs(work, try, error);
}
