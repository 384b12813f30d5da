#include "run/madgraph.h"

#include <string.h>

#include "config/proc_card.h"
#include "config/sweep_test.h"
#include "util/digest.h"
#include "util/files.h"
#include "util/text.h"

#define MAX_CARD_BYTES (16U << 20)
#define SEARCHED_LOG_BYTES (1U << 20)

char *mb_madgraph_absence(const mb_workspace *workspace, const char *version)
{
    g_autofree char *program = mb_workspace_madgraph(workspace, version);

    if (g_file_test(program, G_FILE_TEST_IS_EXECUTABLE))
        return NULL;
    return g_strdup_printf("there is no executable %s; install or link MadGraph there", program);
}

GPtrArray *mb_madgraph_folders(const char *card_path)
{
    g_autoptr(GString) card = mb_file_read(card_path, MAX_CARD_BYTES, NULL);

    return mb_proc_card_outputs(card ? card->str : "");
}

static bool has_any_folder(const char *dir)
{
    g_autoptr(GPtrArray) names = mb_dir_list(dir, NULL);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            return true;
    }
    return false;
}

char *mb_madgraph_fault(const mb_workspace *workspace, const mb_generation *generation,
                        const mb_measurement *measurement)
{
    const char *work_dir = generation->work_dir;
    g_autofree char *stdout_text = mb_file_read_end(generation->stdout_path, SEARCHED_LOG_BYTES);
    g_autofree char *stderr_text = mb_file_read_end(generation->stderr_path, SEARCHED_LOG_BYTES);
    g_autofree char *complaint = mb_madgraph_complaint(stdout_text, stderr_text);
    g_autoptr(GPtrArray) folders = mb_madgraph_folders(generation->card);
    bool has_space = strchr(work_dir, ' ') || strchr(workspace->root, ' ');
    uint64_t deadline_ns = mb_now_ns() + (measurement->slurm_step ? MB_SHARED_FILE_PATIENCE_NS : 0);

    if (complaint)
        return g_strdup_printf("MadGraph reports: %s", complaint);
    if (measurement->outcome.exit_code != 0)
        return g_strdup_printf("MadGraph ended with exit code %d", measurement->outcome.exit_code);
    for (guint i = 0; i < folders->len; i++) {
        const char *name = folders->pdata[i];
        g_autofree char *path = mb_path_from(work_dir, name);
        if (*name ? !mb_path_await(path, deadline_ns) : !has_any_folder(work_dir))
            return g_strdup_printf("MadGraph did not make the folder %s%s",
                                   *name ? name : "that the card asks for",
                                   has_space ? "; it cannot work below a path with a space, so "
                                               "move the workspace and the workdir"
                                             : "");
    }
    return NULL;
}

void mb_madgraph_add_variables(GPtrArray *env, const mb_workspace *workspace, const char *version)
{
    g_autofree char *program =
        strcmp(version, MB_NO_VERSION) == 0 ? NULL : mb_workspace_madgraph(workspace, version);

    g_ptr_array_add(env, g_strconcat("MG_VERSION=", version, NULL));
    g_ptr_array_add(env, g_strconcat("MG_BIN=", program, NULL));
}

static char *installation_dir(const mb_workspace *workspace, const char *version)
{
    g_autofree char *program = mb_workspace_madgraph(workspace, version);
    g_autofree char *bin = g_path_get_dirname(program);

    return strcmp(version, MB_NO_VERSION) == 0 ? NULL : g_path_get_dirname(bin);
}

char *mb_madgraph_stamp(const mb_workspace *workspace, const char *version)
{
    static const char *const its_own[] = {"__pycache__",
                                          "*.pyc",
                                          "*.pkl",
                                          ".git",
                                          ".autoupdate",
                                          "make_opts",
                                          "mg5_configuration.txt",
                                          "default_run_card_*.dat",
                                          NULL};
    g_autofree char *dir = installation_dir(workspace, version);

    return dir ? mb_stamp_of(dir, its_own) : NULL;
}

mb_value *mb_madgraph_settings(const mb_workspace *workspace, const char *version)
{
    g_autofree char *personal =
        g_build_filename(g_get_home_dir(), ".mg5/mg5_configuration.txt", NULL);
    const char *const files[] = {personal,
                                 "input/mg5_configuration.txt",
                                 "input/default_run_card_lo.dat",
                                 "input/default_run_card_nlo.dat",
                                 "Template/LO/Source/make_opts",
                                 "Template/NLO/Source/make_opts"};
    g_autofree char *dir = installation_dir(workspace, version);
    mb_value *hashes = dir ? mb_list() : NULL;

    for (size_t i = 0; dir && i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = mb_path_from(dir, files[i]);
        mb_append(hashes, mb_string_take(mb_file_sha256(path)));
    }
    return hashes;
}
