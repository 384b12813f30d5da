#include "run/pipeline_work.h"

#include "store/pipeline_results.h"
#include "util/text.h"

static bool catch_up(mb_work *base, bool announce, GError **error)
{
    mb_pipeline_work *work = (mb_pipeline_work *)base;

    return mb_pipeline_ledger_catch_up(work->ledger, base->folder,
                                       announce ? mb_pipeline_announce : NULL, work, error);
}

static mb_tally tally(const mb_work *base)
{
    return mb_pipeline_ledger_tally(((const mb_pipeline_work *)base)->ledger);
}

static GPtrArray *scratch_parents(const mb_work *base)
{
    GPtrArray *parents = mb_texts_new();

    g_ptr_array_add(parents, g_strdup(base->scratch_dir));
    return parents;
}

static void describe(const mb_work *base, mb_value *record)
{
    /* Filled in once the nodes are known, but this is their place in the file. */
    mb_set(record, "hardware", mb_null());
    mb_set(record, "software", mb_null());
    mb_set(record, "scratch_dir",
           mb_string_take(mb_pipeline_scratch_dir(base->folder, base->scratch_dir, base->name)));
    mb_set(record, "test_yml", mb_string(MB_TEST_COPY));
}

static bool write_metadata(const mb_work *base, GError **error)
{
    return mb_pipeline_write_metadata(base->folder, base->name, error);
}

static bool close_results(mb_work *base, const mb_try *try, bool died, GError **error)
{
    const mb_pipeline_work *work = (const mb_pipeline_work *)base;

    if (!catch_up(base, false, error) ||
        (died && !mb_pipeline_ledger_repair(work->ledger, try, error)) ||
        !mb_pipeline_write_results(work->ledger, base->folder, try, error))
        return false;
    if (!died)
        mb_pipeline_report_noise(work);
    return true;
}

static bool close_logs(mb_work *base, const mb_try *try, GError **error)
{
    return mb_pipeline_write_audit(try, error);
}

static void free_work(mb_work *base)
{
    mb_pipeline_work *work = (mb_pipeline_work *)base;

    mb_value_unref(work->documents);
    g_free(work->staged);
    g_free(work->scratch);
    g_clear_pointer(&work->inputs, g_ptr_array_unref);
    mb_value_unref(work->scripts);
    g_free(work->roles);
    mb_pipeline_ledger_free(work->ledger);
    mb_pipeline_free(work->pipeline);
    g_free(work);
}

mb_work *mb_pipeline_work_take(mb_test_file *file, const char *sources_dir, mb_narrator *narrator,
                               GError **error)
{
    static const mb_work_ops ops = {.catch_up = catch_up,
                                    .tally = tally,
                                    .select = mb_pipeline_select,
                                    .check = mb_pipeline_check,
                                    .scratch_parents = scratch_parents,
                                    .describe = describe,
                                    .stage = mb_pipeline_stage,
                                    .seal = mb_pipeline_seal,
                                    .execute = mb_pipeline_execute,
                                    .write_metadata = write_metadata,
                                    .close_results = close_results,
                                    .close_logs = close_logs,
                                    .preview = mb_pipeline_preview,
                                    .report = mb_pipeline_report,
                                    .free = free_work};
    mb_pipeline *pipeline = mb_pipeline_take(file, sources_dir, &narrator->warnings, error);

    if (!pipeline)
        return NULL;

    mb_pipeline_work *work = g_new(mb_pipeline_work, 1);
    *work = (mb_pipeline_work){.base = {.ops = &ops,
                                        .name = pipeline->test->name,
                                        .plot = pipeline->test->plot,
                                        .tries_subdir = MB_ATTEMPTS_DIR,
                                        .file = pipeline->test->file,
                                        .narrator = narrator},
                               .pipeline = pipeline,
                               .ledger = mb_pipeline_ledger_new(pipeline, &narrator->warnings),
                               .roles = g_new0(guint8, pipeline->n_tasks),
                               .scripts = mb_map(),
                               .documents = mb_map()};
    return &work->base;
}
