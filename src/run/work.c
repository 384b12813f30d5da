#include "run/work.h"

#include "run/pipeline_work.h"
#include "run/sweep_work.h"

/* `sources_dir` has the files that a pipeline's matrix names. */
static mb_work *load(const char *path, const char *sources_dir, const mb_workspace *workspace,
                     mb_narrator *narrator, GError **error)
{
    mb_test_file *file = mb_test_file_load(path, error);

    if (!file)
        return NULL;

    mb_work *work = mb_is_pipeline(file) ? mb_pipeline_work_take(file, sources_dir, narrator, error)
                                         : mb_sweep_work_take(file, narrator, error);
    if (work)
        work->workspace = workspace;
    return work;
}

mb_work *mb_work_from_test(const char *path, const mb_workspace *workspace, mb_narrator *narrator,
                           GError **error)
{
    return load(path, workspace->root, workspace, narrator, error);
}

mb_work *mb_work_from_run(const char *path, const mb_workspace *workspace, mb_narrator *narrator,
                          GError **error)
{
    g_autoptr(mb_run_folder) folder = mb_run_folder_open(path, error);
    g_autofree char *test = folder ? g_build_filename(folder->dir, MB_TEST_COPY, NULL) : NULL;
    g_autofree char *sources = folder ? mb_pipeline_sources_dir(folder) : NULL;
    g_autoptr(mb_work) work = test ? load(test, sources, workspace, narrator, error) : NULL;

    if (!work)
        return NULL;
    if (workspace)
        mb_run_folder_find_logs(folder, workspace, work->name);
    mb_run_folder_nest_tries(folder, work->tries_subdir);
    work->folder = g_steal_pointer(&folder);
    return work->ops->catch_up(work, false, error) ? g_steal_pointer(&work) : NULL;
}

void mb_work_free(mb_work *work)
{
    if (!work)
        return;
    mb_run_folder_free(work->folder);
    g_free(work->scratch_dir);
    g_free(work->program);
    work->ops->free(work);
}
