#include "config/sweep_test.h"

#include <string.h>

#include "config/fields.h"
#include "util/text.h"

static const char *const known_keys[] = {
    "name",      "description", "script",     "args",   "zip",     "inputs",           "outputs",
    "artifacts", "mg_version",  "proc_cards", "repeat", "stats",   "workdir",          "plot",
    "resources", "timeout",     "warmup",     "slurm",  "exclude", "higher_is_better", NULL,
};

/* Ignoring one of these would run something other than what the file's author expects. */
static bool check_misplaced_keys(const mb_value *root, GError **error)
{
    static const char *const misplaced[][2] = {
        {"matrix",
         "'matrix' belongs to a pipeline, which has 'steps'; a one-script test has 'args'"},
        {"cores", "'cores' belongs under 'resources'"},
        {"gpus", "'gpus' belongs under 'resources'"},
        {"memory", "'memory' belongs under 'resources'"},
        {"partition", "'partition' belongs under 'slurm'"},
        {"repetitions", "unknown key 'repetitions'; did you mean 'repeat'?"},
        {NULL},
    };

    return mb_check_misplaced_keys(root, misplaced, error);
}

static bool check_required_keys(const mb_value *root, GError **error)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new();

    if (mb_kind_of(mb_get(root, "name")) == MB_NULL)
        g_ptr_array_add(missing, "'name'");
    if (mb_kind_of(mb_get(root, "script")) == MB_NULL)
        g_ptr_array_add(missing, "'script'");
    if (!mb_get(root, "args"))
        g_ptr_array_add(missing, "'args' (write 'args: {}' for none)");

    g_autofree char *names = mb_texts_join(missing, ", ");
    return missing->len == 0 || mb_fail_at(error, root, "the test lacks %s", names);
}

/* A version's folder sits among the run's own files. */
static bool is_reserved_in_run_folder(const char *name)
{
    static const char *const files[] = {
        "test.yml", "summary.csv", "metadata.yml", "main.log", "try.yml", "proc_gen", NULL};

    return g_strv_contains(files, name) || g_str_has_prefix(name, "try_") ||
           g_str_has_prefix(name, "invocation_");
}

static bool read_versions(mb_sweep_test *test, GError **error)
{
    const mb_value *given = mb_get(test->file->root, "mg_version");

    test->versions = mb_list();
    if (mb_kind_of(given) == MB_MAP || (mb_text(given) && *mb_text(given)))
        mb_append(test->versions, mb_value_ref(given));
    for (size_t i = 0; mb_kind_of(given) == MB_LIST && i < mb_length(given); i++)
        mb_append(test->versions, mb_value_ref(mb_item(given, i)));
    if (mb_length(test->versions) == 0)
        mb_append(test->versions, mb_string(MB_NO_VERSION));
    for (size_t i = 0; i < mb_length(test->versions); i++) {
        const mb_value *version = mb_item(test->versions, i);
        if (!mb_check_folder_name(version, "each mg_version", error))
            return false;
        if (is_reserved_in_run_folder(mb_text(version)))
            return mb_fail_at(error, version,
                              "a run's folder uses '%s' itself; rename this version",
                              mb_text(version));
    }
    return mb_check_distinct(test->versions, "mg_version", error);
}

static bool check_among_outputs(const mb_sweep_test *test, const mb_value *names, GError **error)
{
    for (size_t i = 0; i < mb_length(names); i++) {
        const mb_value *name = mb_item(names, i);
        if (mb_index_of(test->outputs, mb_text(name)) < 0)
            return mb_fail_unknown(error, name, mb_text(name), "one of the outputs", test->outputs);
    }
    return true;
}

static bool read_fields(mb_sweep_test *test, GError **error)
{
    const mb_value *root = test->file->root;
    const char *script;

    test->repeat = 1;
    test->name = mb_get_text(root, "name");
    test->description = mb_get_text(root, "description");
    test->script = mb_get(root, "script");
    test->zip = mb_get(root, "zip");
    test->exclude = mb_get(root, "exclude");
    return mb_check_folder_name(mb_get(root, "name"), "name", error) &&
           mb_field_text(root, "script", &script, error) &&
           mb_field_text(root, "plot", &test->plot, error) &&
           mb_field_map(root, "args", &test->args, error) &&
           mb_field_texts(root, "inputs", &test->inputs, error) &&
           mb_field_texts(root, "outputs", &test->outputs, error) &&
           mb_field_texts(root, "artifacts", &test->artifacts, error) &&
           mb_field_texts(root, "proc_cards", &test->proc_cards, error) &&
           mb_field_texts(root, "stats", &test->stats, error) &&
           mb_field_texts(root, "higher_is_better", &test->higher_is_better, error) &&
           mb_field_count(root, "repeat", 1, MB_MAX_TASKS, &test->repeat, error) &&
           read_versions(test, error);
}

mb_sweep_test *mb_sweep_test_take(mb_test_file *file, const mb_warnings *warnings, GError **error)
{
    g_autoptr(mb_sweep_test) test = g_new0(mb_sweep_test, 1);

    test->file = file;
    if (!check_misplaced_keys(file->root, error) ||
        !mb_check_keys(file->root, known_keys, warnings, error) ||
        !check_required_keys(file->root, error) || !read_fields(test, error) ||
        !mb_check_distinct(test->outputs, "outputs", error) ||
        !mb_check_distinct(test->stats, "stats", error) ||
        !check_among_outputs(test, test->stats, error) ||
        !check_among_outputs(test, test->higher_is_better, error) ||
        !mb_check_in_workspace(test->inputs, error) ||
        !mb_check_in_workspace(test->proc_cards, error))
        return NULL;
    test->stats_declared = test->stats != NULL;
    if (!test->stats_declared)
        test->stats = test->outputs;
    return g_steal_pointer(&test);
}

void mb_sweep_test_free(mb_sweep_test *test)
{
    if (!test)
        return;
    mb_value_unref(test->versions);
    mb_test_file_free(test->file);
    g_free(test);
}
