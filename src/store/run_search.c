#include "store/run_search.h"

#include <string.h>

#include "config/test_file.h"
#include "store/run_folder.h"
#include "util/files.h"
#include "util/text.h"

static bool is_run(const char *path)
{
    g_autofree char *copy = g_build_filename(path, MB_TEST_COPY, NULL);

    return g_file_test(copy, G_FILE_TEST_IS_REGULAR);
}

/* Messages name tries and their files, so those get pasted too. */
static char *enclosing_run(const char *operand)
{
    g_autofree char *path = mb_path_resolve(operand);

    if (!path || is_run(path))
        return g_steal_pointer(&path);
    for (bool is_above_try = false; *path;) {
        char *slash = strrchr(path, '/');
        is_above_try |= g_regex_match_simple("^/try_\\d+$", slash, 0, 0);
        *slash = '\0';
        if (is_above_try && is_run(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static GPtrArray *runs_in_folder(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);

    return mb_run_folders_of(&(mb_workspace){.results_dir = parent}, name);
}

static GPtrArray *runs_of_test(const char *operand, const mb_warnings *warnings, GError **error)
{
    bool is_name = !g_file_test(operand, G_FILE_TEST_EXISTS) && mb_is_folder_name(operand) &&
                   !mb_is_yaml_name(operand);
    g_autoptr(mb_test_file) file = is_name ? NULL : mb_test_file_load(operand, error);

    if (!is_name && !file)
        return NULL;

    g_autoptr(mb_workspace) workspace =
        mb_workspace_find(is_name ? NULL : operand, warnings, is_name ? NULL : error);
    if (!workspace)
        return is_name ? mb_texts_new() : NULL;
    return mb_run_folders_of(workspace, is_name ? operand : mb_word(mb_get(file->root, "name")));
}

GPtrArray *mb_find_runs(const char *operand, const mb_warnings *warnings, GError **error)
{
    g_autofree char *resolved =
        g_file_test(operand, G_FILE_TEST_IS_DIR) ? mb_path_resolve(operand) : NULL;
    g_autoptr(GPtrArray) runs = mb_texts_new();

    char *enclosing = enclosing_run(operand);

    if (enclosing) {
        g_ptr_array_add(runs, enclosing);
        return g_steal_pointer(&runs);
    }

    g_autoptr(GPtrArray) found =
        resolved ? runs_in_folder(resolved) : runs_of_test(operand, warnings, error);
    if (!found)
        return NULL;
    for (guint i = 0; i < found->len; i++) {
        if (is_run(found->pdata[i]))
            g_ptr_array_add(runs, g_strdup(found->pdata[i]));
        else
            mb_warn(warnings, "%s has no " MB_TEST_COPY ", and is left out",
                    mb_path_for_display(found->pdata[i]));
    }
    if (runs->len > 0)
        return g_steal_pointer(&runs);
    mb_set_error(error, MB_ERROR_NOT_FOUND,
                 "%s has no runs; name a test that has been run, or a run's folder such as "
                 "results/TEST/HOST_TIMESTAMP",
                 operand);
    return NULL;
}
