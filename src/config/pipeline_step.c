/* One step's own keys. What it refers to is pipeline_links.c's job. */
#include "config/pipeline_test.h"

#include <string.h>

#include "config/cards.h"
#include "config/fields.h"
#include "config/reference.h"

static bool check_keys(const mb_value *source, const mb_warnings *warnings, GError **error)
{
    static const char *const known[] = {"id",        "script", "action",           "with",
                                        "needs",     "if",     "outputs",          "stats",
                                        "artifacts", "cache",  "repeat",           "resources",
                                        "timeout",   "warmup", "higher_is_better", NULL};
    static const char *const misplaced[][2] = {
        {"args", "a step's arguments go under 'with'"},
        {"cores", "'cores' belongs under 'resources'"},
        {"gpus", "'gpus' belongs under 'resources'"},
        {"memory", "'memory' belongs under 'resources'"},
        {"mg_version", "'mg_version' belongs under the pipeline's 'matrix'"},
        {"inputs", "'inputs' belongs at the top of the pipeline, or under 'cache'"},
        {"slurm", "'slurm' belongs at the top of the pipeline"},
        {"repetitions", "unknown key 'repetitions'; did you mean 'repeat'?"},
        {NULL},
    };

    if (mb_kind_of(source) != MB_MAP)
        return mb_fail_at(error, source, "a step is a mapping, as {id: build, script: build.sh}");
    return mb_check_misplaced_keys(source, misplaced, error) &&
           mb_check_keys(source, known, warnings, error) &&
           (mb_get(source, "id") || mb_fail_at(error, source, "the step lacks 'id'")) &&
           mb_check_id(mb_get(source, "id"), "a step's id", "-", error);
}

static bool read_target(mb_step *step, GError **error)
{
    static const char *const actions[] = {
        [MB_STEP_CARDS] = "madgraph/cards", [MB_STEP_PROCESS] = "madgraph/process", NULL};
    const char *script = NULL;
    int kind = MB_STEP_SCRIPT;

    if (!mb_field_text(step->source, "script", &script, error) ||
        !mb_field_choice(step->source, "action", actions, &kind, error))
        return false;
    if ((script != NULL) != (kind == MB_STEP_SCRIPT))
        return mb_fail_at(error, step->source, "the step '%s' needs either 'script' or 'action'",
                          step->id);
    step->kind = (mb_step_kind)kind;
    step->target = mb_get(step->source, script ? "script" : "action");
    return true;
}

static bool read_names(const mb_value *source, const char *key, const mb_value **names,
                       GError **error)
{
    return mb_field_texts(source, key, names, error) && mb_check_distinct(*names, key, error);
}

static bool read_with(mb_step *step, GError **error)
{
    const mb_value *given = NULL;

    if (mb_kind_of(mb_get(step->source, "with")) == MB_MAP) {
        mb_merge(step->with, mb_get(step->source, "with"));
        return true;
    }
    if (!read_names(step->source, "with", &given, error))
        return false;
    for (size_t i = 0; i < mb_length(given); i++) {
        const mb_value *name = mb_item(given, i);
        mb_value *reference = mb_string_take(g_strdup_printf("${{ matrix.%s }}", mb_text(name)));
        mb_value_set_place(mb_set(step->with, mb_text(name), reference), mb_place_of(name));
    }
    return true;
}

static bool check_action_arguments(const mb_step *step, const mb_warnings *warnings, GError **error)
{
    static const char *const keys[][4] = {
        [MB_STEP_CARDS] = {"process", "proc_card_preamble", "default_launch"},
        [MB_STEP_PROCESS] = {"proc_card"}};

    if (step->kind == MB_STEP_SCRIPT)
        return true;
    return mb_check_keys(step->with, keys[step->kind], warnings, error) &&
           (mb_get(step->with, keys[step->kind][0]) ||
            mb_fail_at(error, step->target, "%s needs '%s' under 'with'", mb_text(step->target),
                       keys[step->kind][0]));
}

bool mb_output_has_type(const mb_value *value, const mb_value *type)
{
    const char *name = mb_text(type), *text = mb_text(value);

    if (!name)
        return true;
    if (g_str_equal(name, "integer"))
        return mb_kind_of(value) == MB_NUMBER && !text[strspn(text, "-" G_CSET_DIGITS)];
    return mb_kind_of(value) == (g_str_equal(name, "number")    ? MB_NUMBER
                                 : g_str_equal(name, "boolean") ? MB_BOOL
                                                                : MB_STRING);
}

static bool read_outputs(mb_step *step, GError **error)
{
    static const char *const types[] = {"number", "integer", "boolean", "string", NULL};
    const mb_value *given = mb_get(step->source, "outputs"), *names = NULL;
    int type;

    if (mb_kind_of(given) == MB_MAP)
        mb_merge(step->outputs, given);
    else if (!read_names(step->source, "outputs", &names, error))
        return false;
    for (size_t i = 0; i < mb_length(names); i++)
        mb_set_keyed(step->outputs, mb_value_ref(mb_item(names, i)), mb_null());
    for (size_t i = 0; i < mb_length(step->outputs); i++) {
        if (!mb_field_choice(step->outputs, mb_text(mb_key(step->outputs, i)), types, &type, error))
            return false;
    }
    return step->kind == MB_STEP_SCRIPT || mb_length(step->outputs) == 0 ||
           mb_fail_at(error, given, "%s writes no outputs; remove them", mb_text(step->target));
}

static bool read_output_names(const mb_step *step, const char *key, const mb_value **names,
                              GError **error)
{
    if (!read_names(step->source, key, names, error))
        return false;
    for (size_t i = 0; i < mb_length(*names); i++) {
        const mb_value *name = mb_item(*names, i);
        if (!mb_get(step->outputs, mb_text(name)))
            return mb_fail_unknown(error, name, mb_text(name), "an output of this step",
                                   step->outputs);
    }
    return true;
}

static bool read_stats(mb_step *step, GError **error)
{
    const mb_value *given = NULL, *higher_is_better = NULL;
    g_autoptr(mb_value) any_number = mb_int(0);

    if (!read_output_names(step, "stats", &given, error) ||
        !read_output_names(step, "higher_is_better", &higher_is_better, error))
        return false;
    for (size_t i = 0; i < mb_length(given); i++)
        mb_append(step->stats, mb_value_ref(mb_item(given, i)));
    for (size_t i = 0; mb_length(given) == 0 && i < mb_length(step->outputs); i++) {
        if (mb_output_has_type(any_number, mb_item(step->outputs, i)))
            mb_append(step->stats, mb_value_ref(mb_key(step->outputs, i)));
    }
    return true;
}

static void declare(mb_step *step, const char *name, const char *path)
{
    mb_set(mb_set(step->artifacts, name, mb_map()), "path", mb_string(path));
}

static bool read_artifact(mb_step *step, const mb_value *name, const mb_value *given,
                          GError **error)
{
    static const char *const keys[] = {"path", "publish", "allow_external_symlinks", NULL};
    mb_value *artifact = mb_set(step->artifacts, mb_text(name), mb_map());
    const char *path = "", *publish = NULL;
    bool allows_links = false;

    if (mb_kind_of(given) == MB_MAP)
        mb_merge(artifact, given);
    else
        mb_set(artifact, "path", mb_value_ref(given));
    if (!mb_check_id(name, "an artifact's name", "-", error) ||
        !mb_check_keys(artifact, keys, NULL, error) ||
        !mb_field_text(artifact, "path", &path, error) ||
        !mb_field_text(artifact, "publish", &publish, error) ||
        !mb_field_flag(artifact, "allow_external_symlinks", &allows_links, error))
        return false;
    mb_set(artifact, "allow_external_symlinks", mb_bool(allows_links));
    if (mb_kind_of(mb_get(artifact, "publish")) == MB_BOOL)
        return mb_fail_at(error, mb_get(artifact, "publish"),
                          "publish is the name that the copy gets, such as ${{ matrix.n }}.log");
    return *path || mb_fail_at(error, name, "the artifact '%s' needs a path", mb_text(name));
}

static bool read_artifacts(mb_step *step, GError **error)
{
    const mb_value *given = NULL;

    if (step->kind == MB_STEP_CARDS) {
        declare(step, "proc_card", MB_PROC_CARD);
        declare(step, "launch_card", MB_LAUNCH_CARD);
    } else if (step->kind == MB_STEP_PROCESS) {
        declare(step, MB_PROCESS_WORKSPACE, MB_PROCESS_WORKSPACE);
    }
    if (!mb_field_map(step->source, "artifacts", &given, error))
        return false;
    for (size_t i = 0; i < mb_length(given); i++) {
        if (!read_artifact(step, mb_key(given, i), mb_item(given, i), error))
            return false;
    }
    return true;
}

static bool read_cache(mb_step *step, const mb_warnings *warnings, GError **error)
{
    static const char *const keys[] = {"enabled", "version", "inputs", "env", "path", NULL};
    const mb_value *given = mb_get(step->source, "cache");

    step->cache.enabled = mb_kind_of(given) == MB_MAP;
    if (!step->cache.enabled)
        return mb_field_flag(step->source, "cache", &step->cache.enabled, error);
    if (!mb_check_keys(given, keys, warnings, error) ||
        !mb_field_flag(given, "enabled", &step->cache.enabled, error) ||
        !mb_field_texts(given, "inputs", &step->cache.inputs, error) ||
        !mb_field_texts(given, "env", &step->cache.env, error) ||
        !mb_field_text(given, "path", &step->cache.path, error))
        return false;
    if (step->cache.path && (*step->cache.path == '~' || strchr(step->cache.path, '$')))
        return mb_fail_at(error, mb_get(given, "path"),
                          "'~' and '$' are not expanded in the cache's path; write it out, or "
                          "leave it out and set 'workdir'");
    return mb_check_in_workspace(step->cache.inputs, error);
}

mb_step *mb_step_read(const mb_value *source, const mb_warnings *warnings, GError **error)
{
    g_autoptr(mb_step) step = g_new(mb_step, 1);

    *step = (mb_step){.id = mb_get_text(source, "id"),
                      .source = source,
                      .condition = mb_get(source, "if"),
                      .with = mb_map(),
                      .outputs = mb_map(),
                      .stats = mb_list(),
                      .artifacts = mb_map(),
                      .repeat = 1,
                      .upstream = g_ptr_array_new()};
    if (!check_keys(source, warnings, error) || !read_target(step, error) ||
        !read_with(step, error) || !check_action_arguments(step, warnings, error) ||
        !read_outputs(step, error) || !read_stats(step, error) || !read_artifacts(step, error) ||
        !read_cache(step, warnings, error) ||
        !mb_field_count(source, "repeat", 1, MB_MAX_TASKS, &step->repeat, error))
        return NULL;
    return g_steal_pointer(&step);
}

void mb_step_free(mb_step *step)
{
    if (!step)
        return;
    g_free(step->has_dimension);
    g_ptr_array_unref(step->upstream);
    mb_value_unref(step->artifacts);
    mb_value_unref(step->stats);
    mb_value_unref(step->outputs);
    mb_value_unref(step->with);
    g_free(step);
}
