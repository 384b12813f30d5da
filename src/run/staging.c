#include "run/staging.h"

#include <string.h>

#include "store/sweep_paths.h"
#include "util/copy.h"
#include "util/files.h"
#include "util/glob.h"
#include "util/text.h"

static bool add_matches(const mb_work *work, const mb_value *pattern, GPtrArray *inputs,
                        GError **error)
{
    const char *root = work->workspace->root;
    g_autoptr(GPtrArray) matches = mb_glob(root, mb_text(pattern));
    guint n_before = inputs->len;

    for (guint i = 0; i < matches->len; i++) {
        g_autofree char *path = mb_path_from(root, matches->pdata[i]);
        if (mb_path_is_within(work->scratch_dir, path))
            return mb_fail_at(error, pattern,
                              "the input '%s' takes in the scratch folder; name what the script "
                              "needs",
                              mb_text(pattern));
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(inputs, g_strdup(matches->pdata[i]));
    }
    return inputs->len > n_before ||
           mb_fail_at(error, pattern,
                      "the input '%s' matches nothing; it is relative to the workspace, %s",
                      mb_text(pattern), root);
}

GPtrArray *mb_find_inputs(const mb_work *work, const mb_value *patterns, GError **error)
{
    g_autoptr(GPtrArray) inputs = mb_texts_new();

    for (size_t i = 0; i < mb_length(patterns); i++) {
        if (!add_matches(work, mb_item(patterns, i), inputs, error))
            return NULL;
    }
    return g_steal_pointer(&inputs);
}

bool mb_stage_inputs(const mb_work *work, const GPtrArray *inputs, const char *staged,
                     GError **error)
{
    if (!mb_dir_remove(staged, error) || !mb_dir_ensure(staged, error))
        return false;
    for (guint i = 0; i < inputs->len; i++) {
        g_autofree char *from = mb_path_from(work->workspace->root, inputs->pdata[i]);
        g_autofree char *to = mb_path_from(staged, inputs->pdata[i]);
        if (!mb_copy_tree(from, to, NULL, error))
            return false;
    }
    return true;
}

bool mb_await_staged(const char *staged, GError **error)
{
    return mb_path_await(staged, mb_now_ns() + MB_SHARED_FILE_PATIENCE_NS) ||
           mb_fail(error, MB_ERROR_NOT_FOUND,
                   "%s cannot see %s, where the inputs were staged. The workdir must be on a file "
                   "system that all nodes share",
                   g_get_host_name(), staged);
}

static bool has_moved(const mb_value *run_dirs, const mb_value *before)
{
    for (size_t i = 0; i < mb_length(run_dirs); i++) {
        const mb_value *earlier = mb_get(before, mb_text(mb_key(run_dirs, i)));
        if (earlier && !mb_value_equal(earlier, mb_item(run_dirs, i)))
            return true;
    }
    return false;
}

void mb_warn_of_changes(const mb_work *work, const mb_try *try, const char *table)
{
    static const char *const watched[][2] = {{"script_sha256", "the script differs"},
                                             {"scripts_sha256", "a script differs"},
                                             {"inputs_sha256", "the inputs differ"},
                                             {"proc_cards_sha256", "the proc cards differ"},
                                             {"run_dirs", "the scratch folder differs"}};
    g_autoptr(mb_try) first = mb_try_reference(work->folder);

    for (size_t i = 0; first && first->number != try->number && i < G_N_ELEMENTS(watched); i++) {
        const mb_value *before = mb_get(first->record, watched[i][0]);
        const mb_value *now = mb_get(try->record, watched[i][0]);
        if (before && (g_str_equal(watched[i][0], "run_dirs") ? has_moved(now, before)
                                                              : !mb_value_equal(before, now)))
            mb_warn(&work->narrator->warnings,
                    "%s from %s's, and %s will average repetitions of both; start a new "
                    "run if the change affects the measurements",
                    watched[i][1], first->name, table);
    }
}

void mb_add_repetition_variables(GPtrArray *env, const char *work_dir, const char *repetition,
                                 unsigned warmup)
{
    g_ptr_array_add(env, g_strconcat("MADBENCH_WORKDIR=", work_dir, NULL));
    g_ptr_array_add(env, g_strconcat("MADBENCH_OUTPUT_FILE=", work_dir, "/" MB_OUTPUT_JSON, NULL));
    g_ptr_array_add(env, g_strconcat("MADBENCH_REPETITION=", repetition, NULL));
    g_ptr_array_add(env, g_strconcat("MADBENCH_WARMUP", warmup ? "=" : NULL,
                                     mb_format_padded(warmup, 1).text, NULL));
}

GPtrArray *mb_match_artifact(const char *work_dir, const char *literal, const char *pattern)
{
    g_autofree char *exact = mb_glob_escape(literal);
    g_autoptr(GPtrArray) matches = mb_glob(work_dir, exact);

    return matches->len > 0 || !pattern ? g_steal_pointer(&matches) : mb_glob(work_dir, pattern);
}

/* A folder from someone else may have a link where a folder on the way should be. */
bool mb_clear_kept(const mb_run_folder *folder, const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);

    for (; strlen(parent) > strlen(folder->dir); *strrchr(parent, '/') = '\0') {
        if (!mb_check_no_link(parent, error))
            return false;
    }
    return mb_dir_remove(path, error);
}
