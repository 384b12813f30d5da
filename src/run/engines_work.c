#include "run/engines_work.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "host/machine.h"
#include "host/system.h"
#include "run/start.h"
#include "store/fingerprint.h"
#include "util/copy.h"
#include "util/files.h"

const mb_engine *mb_engine_of(const mb_engines_work *work, size_t task)
{
    size_t index;

    if (!mb_find_key(mb_get(work->definition, "engines"),
                     mb_roster_at(work->roster, task)->fields[0], &index))
        return NULL;
    return &g_array_index(work->engines, mb_engine, index);
}

bool mb_engines_selects(const mb_engines_work *work, size_t task)
{
    const mb_roster_task *entry = mb_roster_at(work->roster, task);

    return (!entry->has_result || (work->redoes_failures && entry->status != MB_FINISHED)) &&
           mb_engine_of(work, task);
}

mb_demand mb_engines_demand(const mb_engines_work *work, const mb_engine *engine)
{
    return (mb_demand){.request = {.cores = mb_is_true(mb_get(work->definition, "bind_to_cpu")),
                                   .gpus = MB_ALL_GPUS},
                       .timeout_ns = engine->timeout_ns,
                       .memory_bytes = engine->memory_bytes};
}

static bool catch_up(mb_work *base, bool announce, GError **error)
{
    mb_engines_work *work = (mb_engines_work *)base;

    return mb_roster_read(work->roster, work->tasks_file, announce ? mb_engines_announce : NULL,
                          work, error);
}

/* A try starts by removing the rows that it replaces, so all failures are its own. */
static mb_tally tally(const mb_work *base)
{
    const mb_engines_work *work = (const mb_engines_work *)base;
    guint64 n_planned = base->narrator->progress.n_planned;
    mb_tally counts = {0};

    for (guint i = 0; i < work->roster->tasks->len; i++) {
        const mb_roster_task *task = mb_roster_at(work->roster, i);
        if (!mb_engine_of(work, i))
            continue;
        counts.n_total++;
        ++*(!task->has_result             ? &counts.n_unfinished
            : task->status == MB_FINISHED ? &counts.n_successful
                                          : &counts.n_failed);
    }
    counts.n_rows_in_try = n_planned - MIN(n_planned, counts.n_unfinished);
    counts.n_failed_in_try = counts.n_failed;
    return counts;
}

static bool select_tasks(mb_work *base, unsigned chain_start, mb_needs *needs, GError **error)
{
    mb_engines_work *work = (mb_engines_work *)base;

    work->redoes_failures = !base->folder || chain_start == mb_try_next_number(base->folder);
    base->n_selected = 0;
    for (guint i = 0; i < work->roster->tasks->len; i++)
        base->n_selected += mb_engines_selects(work, i);
    for (guint i = 0; needs && i < work->engines->len; i++) {
        mb_demand demand = mb_engines_demand(work, &g_array_index(work->engines, mb_engine, i));
        mb_needs_add(needs, &demand,
                     demand.request.cores && mb_is_true(mb_get(work->definition, "fit_jobs")),
                     NULL);
        needs->n_launches = base->n_selected;
    }
    return true;
}

/* Locally pycobench's defaults hold: a job per CPU, unbound. On a cluster, madbench's do. */
static void adjust(mb_work *base, mb_settings *settings)
{
    mb_engines_work *work = (mb_engines_work *)base;
    g_autoptr(mb_bitmap) chosen = mb_bitmap_parse(settings->cpu_affinity);
    g_autoptr(mb_value) cpus = mb_map();
    bool binds = mb_is_true(mb_get(work->definition, "bind_to_cpu"));

    work->job_finds_programs =
        settings->backend == MB_BACKEND_SLURM && mb_length(settings->slurm.setup) > 0;
    if (binds)
        settings->bind = true;
    if (settings->backend != MB_BACKEND_LOCAL)
        return;
    settings->bind = binds;
    mb_system_add_cpus(cpus);
    if (!mb_get(settings->merged, "jobs"))
        settings->jobs = (unsigned)(chosen && !hwloc_bitmap_iszero(chosen)
                                        ? hwloc_bitmap_weight(chosen)
                                        : mb_get_int(cpus, "cpu_count_available",
                                                     mb_get_int(cpus, "cpu_count_logical", 1)));
}

/* A tasks file and its folder, whichever of them exists. */
static bool move_run(const char *from, const char *to, GError **error)
{
    g_autofree char *from_dir = mb_tasks_run_dir(from);
    g_autofree char *to_dir = mb_tasks_run_dir(to);

    if ((rename(from, to) != 0 && errno != ENOENT) ||
        (rename(from_dir, to_dir) != 0 && errno != ENOENT))
        return mb_fail_errno(error, errno, "cannot move %s to %s", from, to);
    return true;
}

static bool move_aside(mb_engines_work *work, const char *dir, GError **error)
{
    bool has_file = g_file_test(work->tasks_file, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
    g_autoptr(mb_work) earlier =
        has_file ? mb_engines_work_open(work->tasks_file, work->base.narrator, NULL) : NULL;
    g_autoptr(mb_run_folder) folder = mb_run_folder_open(dir, NULL);

    if (!has_file && !g_file_test(dir, G_FILE_TEST_EXISTS))
        return true;
    if ((earlier && !mb_check_is_over(earlier, error)) ||
        (folder && !mb_run_folder_lock(folder, MB_SECOND, error)))
        return false;
    work->backup = mb_tasks_backup_name(work->tasks_file);
    if (has_file)
        mb_warn(&work->base.narrator->warnings, "the existing %s is kept as %s", work->name,
                mb_path_for_display(work->backup));
    return move_run(work->tasks_file, work->backup, error);
}

static void discard(mb_work *base)
{
    mb_engines_work *work = (mb_engines_work *)base;

    mb_run_folder_unlock(base->folder);
    mb_remove_tree(base->folder->dir);
    unlink(work->tasks_file);
    if (work->backup)
        move_run(work->backup, work->tasks_file, NULL);
    g_clear_pointer(&base->folder, mb_run_folder_free);
}

/* The file is written at once, so that a kill at any later moment leaves one to resume. */
static bool claim(mb_work *base, GError **error)
{
    mb_engines_work *work = (mb_engines_work *)base;
    g_autofree char *dir = mb_tasks_run_dir(work->tasks_file);
    bool is_own_source = g_strcmp0(work->source, work->tasks_file) == 0;

    if (!move_aside(work, dir, error) ||
        !(base->folder = mb_run_folder_claim_at(dir, work->config->source, error)))
        return false;
    if (mb_roster_write(work->roster, is_own_source ? work->backup : work->source, work->tasks_file,
                        error) &&
        catch_up(base, false, error))
        return true;
    discard(base);
    return false;
}

static void describe(const mb_work *base, mb_value *record)
{
    const mb_engines_work *work = (const mb_engines_work *)base;

    mb_set(record, "tasks_file", mb_string(work->tasks_file));
    mb_set(record, "definition", mb_value_ref(work->definition));
}

/* pycobench's tabulator cannot read two rows for one task, so those to be redone go first. */
static bool drop_rows_to_redo(mb_work *base, GError **error)
{
    mb_engines_work *work = (mb_engines_work *)base;
    bool drops_any = false;

    work->roster->inode = 0;
    if (!catch_up(base, false, error))
        return false;
    for (guint i = 0; i < work->roster->tasks->len; i++) {
        mb_roster_task *task = mb_roster_at(work->roster, i);
        if (task->has_result && mb_engines_selects(work, i)) {
            task->has_result = false;
            drops_any = true;
        }
    }
    work->redoes_failures = false;
    if (!drops_any)
        return true;

    g_autoptr(mb_try) try = mb_try_latest(base->folder);
    g_autofree char *kept = g_build_filename(try->dir, "before.tasks", NULL);
    return mb_copy_tree(work->tasks_file, kept, NULL, error) &&
           mb_roster_write(work->roster, kept, work->tasks_file, error);
}

static bool write_metadata(const mb_work *base, GError **error)
{
    return mb_metadata_write(base->folder, base->name, error);
}

static bool close_results(mb_work *base, const mb_try *try, bool died, GError **error)
{
    mb_engines_work *work = (mb_engines_work *)base;
    g_autofree char *outputs = g_build_filename(try->logs_dir, MB_ENGINE_OUTPUTS_DIR, NULL);

    mb_remove_tree(outputs);
    return catch_up(base, false, error) &&
           (!died || mb_roster_cut_torn_row(work->roster, work->tasks_file, error));
}

static void free_work(mb_work *base)
{
    mb_engines_work *work = (mb_engines_work *)base;

    g_clear_pointer(&work->programs, g_hash_table_unref);
    g_clear_pointer(&work->engines, g_array_unref);
    mb_roster_free(work->roster);
    mb_value_unref(work->definition);
    mb_test_file_free(work->config);
    mb_workspace_free(work->workspace);
    g_free(work->tasks_file);
    g_free(work->name);
    g_free(work->source);
    g_free(work->backup);
    g_free(work->listing);
    g_free(work);
}

const mb_work_ops mb_engines_ops = {.catch_up = catch_up,
                                    .tally = tally,
                                    .select = select_tasks,
                                    .adjust = adjust,
                                    .check = mb_engines_check,
                                    .claim = claim,
                                    .discard = discard,
                                    .describe = describe,
                                    .stage = drop_rows_to_redo,
                                    .seal = mb_engines_seal,
                                    .execute = mb_engines_execute,
                                    .write_metadata = write_metadata,
                                    .close_results = close_results,
                                    .preview = mb_engines_preview,
                                    .report = mb_engines_report,
                                    .free = free_work};
