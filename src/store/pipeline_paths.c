#include "store/pipeline_paths.h"

#include <string.h>

#include "util/files.h"
#include "util/json.h"

#define MAX_REPORT_BYTES (256U << 20)

char *mb_pipeline_sources_dir(const mb_run_folder *folder)
{
    return g_build_filename(folder->dir, MB_SOURCES_DIR, NULL);
}

/* The Python MadBench tells the runs of one second apart by _01, _02... after the timestamp. */
char *mb_pipeline_scratch_dir(const mb_run_folder *folder, const char *workdir, const char *name)
{
    g_autofree char *clean_workdir = mb_path_from("/", workdir);
    g_autofree char *scratch =
        mb_run_folder_scratch(folder, clean_workdir[1] ? clean_workdir : "", name);
    const char *stamp = g_strrstr(strrchr(folder->dir, '/'), folder->timestamp);
    const char *suffix = stamp ? stamp + strlen(folder->timestamp) : "";

    return g_strconcat(scratch, g_regex_match_simple("^_\\d\\d$", suffix, 0, 0) ? suffix : "",
                       NULL);
}

char *mb_step_work_dir(const char *scratch, const mb_step_run *run)
{
    return g_strjoin("/", scratch, "steps", run->step->id, run->execution->id,
                     mb_format_padded(run->repetition, 2).text, NULL);
}

char *mb_step_log(const mb_try *try, const mb_step_run *run, const char *name)
{
    return g_strjoin("/", try->logs_dir, run->step->id, run->execution->id,
                     mb_format_padded(run->repetition, 2).text, name, NULL);
}

char *mb_step_published_path(const mb_run_folder *folder, const mb_pipeline *pipeline,
                             const mb_step_run *run, const char *name)
{
    return g_strjoin("/", folder->dir, "artifacts", run->step->id,
                     mb_pipeline_version(pipeline, run->execution),
                     mb_format_padded(run->repetition, 2).text, name, NULL);
}

char *mb_step_table_name(const char *step_id, bool summary)
{
    return g_strconcat(summary ? "summary_" : "results_", step_id, ".csv", NULL);
}

mb_value *mb_python_report_load(const char *try_dir)
{
    g_autofree char *own_record = g_build_filename(try_dir, MB_EXECUTIONS_LOG, NULL);
    g_autofree char *path = g_build_filename(try_dir, MB_REPORT_JSON, NULL);

    if (g_file_test(own_record, G_FILE_TEST_EXISTS) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;

    g_autoptr(mb_value) report = mb_json_load(path, MAX_REPORT_BYTES, NULL);
    return mb_kind_of(report) == MB_MAP ? g_steal_pointer(&report) : NULL;
}
