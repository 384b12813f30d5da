#include "run/sweep_work.h"

#include "config/script.h"
#include "store/audit.h"
#include "store/fingerprint.h"
#include "store/summary.h"
#include "store/sweep_paths.h"
#include "util/files.h"
#include "util/text.h"

char *mb_sweep_scratch(const mb_sweep_work *work, size_t version, const char *entry)
{
    g_autofree char *parent =
        mb_version_dir(work->base.scratch_dir, mb_sweep_version(work->sweep, version));
    g_autofree char *scratch = mb_run_folder_scratch(work->base.folder, parent, work->base.name);

    return g_build_filename(scratch, entry, NULL);
}

char *mb_sweep_script(const mb_sweep_work *work)
{
    const char *script = mb_text(work->sweep->test->script);

    if (work->base.program)
        return g_strdup(work->base.program);
    return work->base.workspace ? mb_path_from(work->base.workspace->scripts_dir, script)
                                : g_strdup(script);
}

void mb_sweep_announce(void *context, const mb_row *row)
{
    const mb_sweep_work *work = context;
    mb_narrator *narrator = work->base.narrator;
    mb_tally tally = mb_ledger_tally(work->ledger);
    g_autoptr(mb_value) args = mb_ledger_args(work->ledger, row->task);
    g_autofree char *command = mb_command_text(mb_text(work->sweep->test->script), args);
    g_autoptr(GString) line = g_string_sized_new(200);

    narrator->progress.n_done = tally.n_rows_in_try;
    narrator->progress.n_failed = tally.n_failed_in_try;
    mb_append_verdict(line, work->sweep, row, command, false);
    mb_narrator_report(narrator, line->str);
}

static bool catch_up(mb_work *base, bool announce, GError **error)
{
    mb_sweep_work *work = (mb_sweep_work *)base;

    return mb_ledger_catch_up(work->ledger, base->folder, announce ? mb_sweep_announce : NULL, work,
                              error);
}

static mb_tally tally(const mb_work *base)
{
    return mb_ledger_tally(((const mb_sweep_work *)base)->ledger);
}

static bool add_needs(const mb_sweep_work *work, size_t task, guint8 *seen_cells, mb_needs *needs,
                      GError **error)
{
    enum { UNSEEN, SEEN_SPECIAL, SEEN_PLAIN };
    size_t cell = task % work->sweep->n_cells;
    bool special = mb_backlog_is_special(work->backlog, task);

    needs->n_launches++;
    if (seen_cells[cell] == SEEN_PLAIN && !special)
        return true;

    /* The plan has checked its own arguments, but a retry may have others. */
    bool is_known = work->sweep->demand_is_fixed && !work->base.folder;
    g_autoptr(mb_value) args = is_known ? NULL : mb_backlog_args(work->backlog, task);
    mb_demand demand = work->sweep->fixed_demand;
    if (args && !mb_sweep_check_args(work->sweep, args, &demand, error))
        return false;
    mb_needs_add(needs, &demand, work->sweep->request_is_swept,
                 mb_get(work->base.file->root, "resources"));
    needs->n_launches += seen_cells[cell] == UNSEEN ? demand.warmup : 0;
    seen_cells[cell] = MAX(seen_cells[cell], special ? SEEN_SPECIAL : SEEN_PLAIN);
    return true;
}

static bool select_tasks(mb_work *base, unsigned chain_start, mb_needs *needs, GError **error)
{
    mb_sweep_work *work = (mb_sweep_work *)base;
    const mb_sweep *sweep = work->sweep;
    g_autofree guint8 *seen_cells = g_new0(guint8, sweep->n_cells);
    size_t n_cards = mb_length(sweep->test->proc_cards);

    mb_backlog_free(work->backlog);
    work->backlog = mb_backlog_new(work->ledger, base->folder, chain_start, error);
    if (!work->backlog)
        return false;
    base->n_selected = 0;
    for (size_t version = 0; version < sweep->n_versions; version++)
        work->versions[version] = (mb_version_state){0};
    for (size_t task = 0; task < sweep->n_tasks; task++) {
        if (!mb_backlog_has(work->backlog, task))
            continue;
        base->n_selected++;
        work->versions[mb_sweep_decode(sweep, task).version].selected = true;
        if (needs && !add_needs(work, task, seen_cells, needs, error))
            return false;
    }
    if (needs && n_cards > 0) {
        mb_needs_add(needs, &MB_PREPARATION_DEMAND, true, NULL);
        needs->n_launches += n_cards * sweep->n_versions;
    }
    return true;
}

static bool check(mb_work *base, bool will_stage, GError **error)
{
    mb_sweep_work *work = (mb_sweep_work *)base;
    const mb_sweep_test *test = work->sweep->test;

    g_free(base->program);
    base->program = mb_script_locate(base->workspace, test->script, error);
    if (!base->program || (will_stage && !mb_sweep_find_inputs(work, error)))
        return false;
    if (will_stage)
        mb_sweep_warn_of_generation(work);
    if (!test->stats_declared && test->repeat > 1 && mb_length(test->outputs) > 0)
        mb_warn(&base->narrator->warnings,
                "'stats' is not set, so summary.csv averages all outputs; list the measurements "
                "under 'stats'");
    return true;
}

static GPtrArray *scratch_parents(const mb_work *base)
{
    const mb_sweep *sweep = ((const mb_sweep_work *)base)->sweep;
    GPtrArray *parents = mb_texts_new();

    for (size_t version = 0; version < sweep->n_versions; version++)
        g_ptr_array_add(parents,
                        mb_version_dir(base->scratch_dir, mb_sweep_version(sweep, version)));
    return parents;
}

static void describe(const mb_work *base, mb_value *record)
{
    const mb_sweep_work *work = (const mb_sweep_work *)base;
    mb_value *versions = mb_set(record, "mg_versions", mb_list());

    /* Filled in once the nodes are known, but this is their place in the file. */
    mb_set(record, "hardware", mb_null());
    mb_set(record, "software", mb_null());

    mb_value *run_dirs = mb_set(record, "run_dirs", mb_map());
    for (size_t i = 0; i < work->sweep->n_versions; i++) {
        if (!work->versions[i].selected)
            continue;
        mb_append(versions, mb_string(mb_sweep_version(work->sweep, i)));
        mb_set(run_dirs, mb_sweep_version(work->sweep, i),
               mb_string_take(mb_sweep_scratch(work, i, NULL)));
    }
    mb_set(record, "test_yml", mb_string(MB_TEST_COPY));
}

static bool execute(mb_work *base, const mb_try *try, mb_scheduler *scheduler, GError **error)
{
    mb_sweep_work *work = (mb_sweep_work *)base;

    return catch_up(base, false, error) && mb_sweep_generate(work, try, scheduler, error) &&
           mb_sweep_measure(work, try, scheduler, error);
}

static bool write_metadata(const mb_work *base, GError **error)
{
    return mb_metadata_write(base->folder, base->name, error);
}

static bool close_results(mb_work *base, const mb_try *try, bool died, GError **error)
{
    mb_sweep_work *work = (mb_sweep_work *)base;

    if ((died && !mb_journal_repair(try, error)) || !catch_up(base, false, error) ||
        !mb_backlog_write_failures(work->backlog, try, error) ||
        !mb_summary_write(work->ledger, base->folder, died ? NULL : &base->narrator->warnings,
                          error))
        return false;
    if (!died)
        mb_sweep_report_noise(work);
    return true;
}

static bool close_logs(mb_work *base, const mb_try *try, GError **error)
{
    const mb_sweep_work *work = (const mb_sweep_work *)base;
    g_autofree char *script = mb_sweep_script(work);

    return mb_audit_write(work->ledger, base->folder, try, script, error);
}

static void free_work(mb_work *base)
{
    mb_sweep_work *work = (mb_sweep_work *)base;

    g_clear_pointer(&work->inputs, g_ptr_array_unref);
    g_free(work->versions);
    mb_backlog_free(work->backlog);
    mb_ledger_free(work->ledger);
    mb_sweep_free(work->sweep);
    g_free(work);
}

mb_work *mb_sweep_work_take(mb_test_file *file, mb_narrator *narrator, GError **error)
{
    static const mb_work_ops ops = {.catch_up = catch_up,
                                    .tally = tally,
                                    .select = select_tasks,
                                    .check = check,
                                    .scratch_parents = scratch_parents,
                                    .describe = describe,
                                    .stage = mb_sweep_stage,
                                    .seal = mb_sweep_seal,
                                    .execute = execute,
                                    .write_metadata = write_metadata,
                                    .close_results = close_results,
                                    .close_logs = close_logs,
                                    .preview = mb_sweep_preview,
                                    .report = mb_sweep_report,
                                    .free = free_work};
    g_autoptr(mb_sweep) sweep = mb_sweep_take(file, &narrator->warnings, error);
    mb_ledger *ledger = sweep ? mb_ledger_new(sweep, &narrator->warnings, error) : NULL;

    if (!ledger)
        return NULL;

    mb_sweep_work *work = g_new(mb_sweep_work, 1);
    *work = (mb_sweep_work){.base = {.ops = &ops,
                                     .name = sweep->test->name,
                                     .plot = sweep->test->plot,
                                     .file = sweep->test->file,
                                     .narrator = narrator},
                            .ledger = ledger,
                            .versions = g_new0(mb_version_state, sweep->n_versions)};
    work->sweep = g_steal_pointer(&sweep);
    return &work->base;
}
