#include "run/work.h"

#include "run/sweep_work.h"

mb_work *mb_work_from_test(const char *path, const mb_workspace *workspace, mb_narrator *narrator,
                           GError **error)
{
    mb_test_file *file = mb_test_file_load(path, error);
    mb_work *work = file ? mb_sweep_work_take(file, narrator, error) : NULL;

    if (work)
        work->workspace = workspace;
    return work;
}

mb_work *mb_work_from_run(const char *path, const mb_workspace *workspace, mb_narrator *narrator,
                          GError **error)
{
    g_autoptr(mb_run_folder) folder = mb_run_folder_open(path, error);
    g_autofree char *test = folder ? g_build_filename(folder->dir, MB_TEST_COPY, NULL) : NULL;
    g_autoptr(mb_work) work = test ? mb_work_from_test(test, workspace, narrator, error) : NULL;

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
