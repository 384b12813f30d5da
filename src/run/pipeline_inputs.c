/* The files that a pipeline starts from: found, staged, and hashed for the record. */
#include "run/pipeline_work.h"

#include <errno.h>

#include "config/script.h"
#include "run/madgraph.h"
#include "run/staging.h"
#include "store/pipeline_results.h"
#include "store/sweep_paths.h"
#include "util/digest.h"
#include "util/files.h"
#include "util/json.h"

static void locate_scratch(mb_pipeline_work *work)
{
    if (work->scratch)
        return;
    work->scratch =
        mb_pipeline_scratch_dir(work->base.folder, work->base.scratch_dir, work->base.name);
    work->staged = g_build_filename(work->scratch, MB_STAGED_DIR, NULL);
}

static void warn_of_absent_versions(const mb_pipeline_work *work, const mb_step_plan *plan)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < plan->executions->len; i++) {
        const char *version = mb_pipeline_version(work->pipeline, plan->executions->pdata[i]);
        if (!mb_pipeline_will_run(work, plan->first_task + i) ||
            !g_hash_table_add(seen, (char *)version))
            continue;

        g_autofree char *absence = mb_madgraph_absence(work->base.workspace, version);
        if (absence)
            mb_warn(&work->base.narrator->warnings, "step %s will fail for mg_version=%s: %s",
                    plan->step->id, version, absence);
    }
}

static bool check_step(mb_pipeline_work *work, const mb_step_plan *plan, bool with_warnings,
                       GError **error)
{
    const mb_step *step = plan->step;

    if (step->kind == MB_STEP_SCRIPT) {
        char *script = mb_script_locate(work->base.workspace, step->target, error);
        if (!script)
            return false;
        mb_set(work->scripts, step->id, mb_string_take(script));
    }
    if (with_warnings && step->kind == MB_STEP_PROCESS)
        warn_of_absent_versions(work, plan);
    if (with_warnings && step->cache.enabled && step->repeat > 1)
        mb_warn(&work->base.narrator->warnings,
                "step %s is repeated, so it measures afresh and its 'cache' has no effect",
                step->id);

    g_autoptr(GPtrArray) matches =
        mb_find_inputs(&work->base, step->cache.enabled ? step->cache.inputs : NULL, error);
    return matches != NULL;
}

static bool find_inputs(mb_pipeline_work *work, GError **error)
{
    const mb_pipeline_test *test = work->pipeline->test;

    g_clear_pointer(&work->inputs, g_ptr_array_unref);
    work->inputs = mb_find_inputs(&work->base, test->inputs, error);
    for (size_t i = 0; work->inputs && i < mb_length(test->labels); i++) {
        const mb_value *label = mb_item(test->labels, i);
        g_autofree char *path = mb_path_from(work->base.workspace->root, mb_text(label));
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return mb_fail_at(error, label,
                              "an input with an id is one file, and '%s' is not; list it without "
                              "an id, and pass it as {input: PATH}",
                              mb_text(label));
    }
    return work->inputs != NULL;
}

bool mb_pipeline_check(mb_work *base, bool will_stage, GError **error)
{
    mb_pipeline_work *work = (mb_pipeline_work *)base;

    if (base->folder) {
        locate_scratch(work);
        mb_pipeline_select_rebuilds(work);
    }
    for (size_t i = 0; i < work->pipeline->n_steps; i++) {
        const mb_step_plan *plan = &work->pipeline->steps[i];
        if (mb_pipeline_count_runs(work, plan) > 0 && !check_step(work, plan, will_stage, error))
            return false;
    }
    g_free(base->program);
    base->program = mb_length(work->scripts) > 0
                        ? g_strdup(mb_text(mb_item(work->scripts, 0)))
                        : g_build_filename(base->workspace->root, MB_WORKSPACE_FILE, NULL);
    return !will_stage || find_inputs(work, error);
}

bool mb_pipeline_stage(mb_work *base, GError **error)
{
    mb_pipeline_work *work = (mb_pipeline_work *)base;

    locate_scratch(work);
    return mb_pipeline_keep_sources(work->pipeline->test, base->folder, error) &&
           mb_stage_inputs(base, work->inputs, work->staged, error);
}

static bool list_file(const char *path, const char *relative, const struct stat *info, void *list,
                      GError **error)
{
    if (!S_ISREG(info->st_mode))
        return true;

    mb_value *entry = mb_append(list, mb_map());
    mb_set(entry, "path", mb_string(relative));
    return mb_text(mb_set(entry, "sha256", mb_string_take(mb_file_sha256(path)))) ||
           mb_fail_errno(error, errno, "cannot read %s", path);
}

static mb_value *hash_scripts(const mb_pipeline_work *work)
{
    mb_value *hashes = mb_map();

    for (size_t i = 0; i < work->pipeline->n_steps; i++) {
        const mb_step *step = work->pipeline->steps[i].step;
        g_autofree char *path =
            mb_path_from(work->base.workspace->scripts_dir, mb_text(step->target));
        if (step->kind == MB_STEP_SCRIPT)
            mb_set(hashes, step->id, mb_string_take(mb_file_sha256(path)));
    }
    return hashes;
}

bool mb_pipeline_seal(mb_work *base, mb_try *try, GError **error)
{
    mb_pipeline_work *work = (mb_pipeline_work *)base;
    g_autoptr(mb_value) files = mb_list();

    locate_scratch(work);
    if (!mb_await_staged(work->staged, error) ||
        !mb_tree_walk(work->staged, list_file, files, error))
        return false;
    mb_set(try->record, "n_planned", mb_int((gint64)base->n_selected));
    mb_set(try->record, "scripts_sha256", hash_scripts(work));
    if (mb_length(files) > 0)
        mb_set(try->record, "inputs_sha256", mb_string_take(mb_json_sha256(files)));
    mb_warn_of_changes(base, try, "the merged summary");
    return mb_pipeline_keep_input_list(try, files, error);
}
