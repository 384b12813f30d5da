#include "config/pipeline_test.h"

#include "config/fields.h"
#include "config/reference.h"
#include "util/glob.h"

bool mb_is_pipeline(const mb_test_file *file)
{
    return mb_get(file->root, "steps") != NULL;
}

static bool check_keys(const mb_value *root, const mb_warnings *warnings, GError **error)
{
    static const char *const known[] = {"name", "description",      "workdir", "matrix",
                                        "zip",  "inputs",           "steps",   "slurm",
                                        "plot", "higher_is_better", NULL};
    static const char *const misplaced[][2] = {
        {"mg_version", "in a pipeline, 'mg_version' belongs under 'matrix'"},
        {"args", "a pipeline has no 'args'; put the values under 'matrix', and name them in a "
                 "step's 'with'"},
        {"proc_cards", "a pipeline has no 'proc_cards'; add a step with the action "
                       "madgraph/process"},
        {"exclude", "a pipeline has no 'exclude'; give the step an 'if'"},
        {"repeat", "in a pipeline, 'repeat' belongs to the last step"},
        {"script", "in a pipeline, 'script' belongs to a step"},
        {"outputs", "in a pipeline, 'outputs' belongs to a step"},
        {"stats", "in a pipeline, 'stats' belongs to a step"},
        {"artifacts", "in a pipeline, 'artifacts' belongs to a step"},
        {"cache", "'cache' belongs to a step"},
        {"resources", "in a pipeline, 'resources' belongs to a step"},
        {"timeout", "in a pipeline, 'timeout' belongs to a step"},
        {"warmup", "in a pipeline, 'warmup' belongs to a step"},
        {NULL},
    };

    return mb_check_misplaced_keys(root, misplaced, error) &&
           mb_check_keys(root, known, warnings, error) &&
           (mb_get(root, "name") || mb_fail_at(error, root, "the pipeline lacks 'name'"));
}

static bool read_label(mb_pipeline_test *test, const mb_value *item, GError **error)
{
    static const char *const keys[] = {"id", "path", NULL};
    const mb_value *id = mb_get(item, "id"), *path = mb_get(item, "path");

    if (!mb_check_keys(item, keys, NULL, error))
        return false;
    if (!id || !mb_text(path))
        return mb_fail_at(error, item, "write a labelled input as {id: NAME, path: FILE}");
    if (!mb_check_id(id, "an input's id", "-", error))
        return false;
    if (mb_get(test->labels, mb_text(id)))
        return mb_fail_at(error, id, "two inputs have the id '%s'; rename one", mb_text(id));
    if (mb_is_glob(mb_text(path)))
        return mb_fail_at(error, path, "an input with an id is one file, so name it without * ? [");
    mb_set(test->labels, mb_text(id), mb_value_ref(path));
    return true;
}

static bool read_inputs(mb_pipeline_test *test, GError **error)
{
    const mb_value *given = mb_get(test->file->root, "inputs");

    if (mb_kind_of(given) != MB_NULL && mb_kind_of(given) != MB_LIST)
        return mb_fail_at(error, given, "inputs must be a list, as [inputs/a.dat]");
    for (size_t i = 0; i < mb_length(given); i++) {
        const mb_value *item = mb_item(given, i);
        bool is_labelled = mb_kind_of(item) == MB_MAP;
        const mb_value *path = is_labelled ? mb_get(item, "path") : item;
        if (is_labelled && !read_label(test, item, error))
            return false;
        if (!mb_text(path) || !*mb_text(path))
            return mb_fail_at(error, item, "each input is a path, or {id: NAME, path: FILE}");
        if (!mb_check_inner_path(path, mb_text(path), "the workspace", error))
            return false;
        mb_append(test->inputs, mb_value_ref(path));
    }
    return true;
}

static bool read_steps(mb_pipeline_test *test, const mb_warnings *warnings, GError **error)
{
    const mb_value *given = mb_get(test->file->root, "steps");

    if (mb_kind_of(given) != MB_LIST || mb_length(given) == 0)
        return mb_fail_at(error, given, "steps must be a list, as [{id: build, script: build.sh}]");
    for (size_t i = 0; i < mb_length(given); i++) {
        mb_step *step = mb_step_read(mb_item(given, i), warnings, error);
        if (!step)
            return false;
        step->index = i;
        g_ptr_array_add(test->steps, step);
        if (g_hash_table_contains(test->steps_by_id, step->id))
            return mb_fail_at(error, mb_get(step->source, "id"),
                              "two steps have the id '%s'; rename one", step->id);
        if (step->repeat > 1 && i + 1 < mb_length(given))
            return mb_fail_at(error, mb_get(step->source, "repeat"),
                              "only the last step can be repeated; move 'repeat' there");
        if (!mb_step_link(step, test, error))
            return false;
        g_hash_table_insert(test->steps_by_id, (char *)step->id, step);
    }
    return true;
}

mb_pipeline_test *mb_pipeline_test_take(mb_test_file *file, const char *sources_dir,
                                        const mb_warnings *warnings, GError **error)
{
    g_autoptr(mb_pipeline_test) test = g_new(mb_pipeline_test, 1);
    const mb_value *root = file->root, *higher_is_better;

    *test =
        (mb_pipeline_test){.file = file,
                           .name = mb_get_text(root, "name"),
                           .description = "",
                           .matrix = mb_map(),
                           .sources = mb_map(),
                           .source_texts = mb_map(),
                           .zip = mb_list(),
                           .inputs = mb_list(),
                           .labels = mb_map(),
                           .steps = g_ptr_array_new_with_free_func((GDestroyNotify)mb_step_free),
                           .steps_by_id = g_hash_table_new(g_str_hash, g_str_equal)};
    if (!check_keys(root, warnings, error) ||
        !mb_check_folder_name(mb_get(root, "name"), "name", error) ||
        !mb_field_text(root, "description", &test->description, error) ||
        !mb_field_text(root, "plot", &test->plot, error) ||
        !mb_field_texts(root, "higher_is_better", &higher_is_better, error) ||
        !read_inputs(test, error) || !mb_pipeline_read_matrix(test, sources_dir, error) ||
        !read_steps(test, warnings, error))
        return NULL;
    return g_steal_pointer(&test);
}

void mb_pipeline_test_free(mb_pipeline_test *test)
{
    if (!test)
        return;
    g_hash_table_unref(test->steps_by_id);
    g_ptr_array_unref(test->steps);
    mb_value_unref(test->labels);
    mb_value_unref(test->inputs);
    mb_value_unref(test->zip);
    mb_value_unref(test->source_texts);
    mb_value_unref(test->sources);
    mb_value_unref(test->matrix);
    mb_test_file_free(test->file);
    g_free(test);
}
