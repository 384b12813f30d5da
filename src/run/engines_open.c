/* Makes an engines run from the command line, or from the files of an earlier one. */
#include "run/engines_work.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "config/input_list.h"
#include "util/files.h"
#include "util/process.h"
#include "util/yaml_read.h"

#define DEFAULT_TASKS_FILE "pycobench.tasks"
#define MAX_INPUT_BYTES (64U << 20)
#define MAX_RUNS 1000000

/* The folder's links are resolved, so that one file has one name. */
static char *absolute(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real_folder = mb_path_resolve(folder);

    if (!real_folder) {
        mb_set_errno(error, errno, "cannot use the folder of %s", path);
        return NULL;
    }
    return g_build_filename(real_folder, name, NULL);
}

static mb_engines_work *new_work(const char *tasks_file, mb_narrator *narrator, GError **error)
{
    char *path = absolute(tasks_file, error);

    if (!path)
        return NULL;

    mb_engines_work *work = g_new0(mb_engines_work, 1);
    work->tasks_file = path;
    work->name = g_path_get_basename(path);
    work->roster = mb_roster_new();
    work->definition = mb_map();
    work->workspace = mb_workspace_find(NULL, NULL, NULL);
    if (!work->workspace) {
        work->workspace = g_new0(mb_workspace, 1);
        work->workspace->root = mb_path_resolve(".");
    }
    for (char **const *dir = (char **[]){&work->workspace->logs_dir, &work->workspace->scratch_dir,
                                         &work->workspace->results_dir, NULL};
         *dir; dir++) {
        g_free(**dir);
        **dir = *dir == &work->workspace->results_dir ? g_strdup(path) : g_path_get_dirname(path);
    }
    work->base = (mb_work){.ops = &mb_engines_ops,
                           .name = work->name,
                           .workspace = work->workspace,
                           .narrator = narrator,
                           .tasks_file = path};
    return work;
}

/* A config's own keys are engines, so the lifecycle must not find settings among them. */
static void keep_config(mb_engines_work *work, GString *source)
{
    work->config = g_new(mb_test_file, 1);
    *work->config = (mb_test_file){.source = source, .root = mb_map()};
    work->base.file = work->config;
}

/* The definition that the latest try of a tasks file recorded; empty if it has none. */
static mb_value *recorded_definition(const char *tasks_file)
{
    g_autofree char *dir = mb_tasks_run_dir(tasks_file);
    g_autoptr(mb_run_folder) folder = mb_run_folder_open(dir, NULL);
    g_autoptr(GArray) numbers = folder ? mb_try_numbers(folder) : NULL;

    for (guint i = numbers ? numbers->len : 0; i > 0; i--) {
        g_autoptr(mb_try) try = mb_try_load(folder, g_array_index(numbers, unsigned, i - 1));
        if (mb_kind_of(mb_get(try->record, "definition")) == MB_MAP)
            return mb_value_ref(mb_get(try->record, "definition"));
    }
    return mb_map();
}

static bool read_results(mb_engines_work *work, const char *path, GError **error)
{
    g_autofree char *dir = mb_tasks_run_dir(work->tasks_file);

    work->source = absolute(path, error);
    work->listing = g_strdup(path);
    if (!work->source || !mb_roster_read(work->roster, work->source, NULL, NULL, error))
        return false;
    if (work->roster->tasks->len == 0)
        return mb_fail(error, MB_ERROR_INVALID, "%s has no 'execute' row, so it is no tasks file",
                       path);
    if (strcmp(work->source, work->tasks_file) == 0)
        work->base.folder = mb_run_folder_open(dir, NULL);
    if (work->base.folder)
        mb_run_folder_keep_logs_inside(work->base.folder);
    return true;
}

bool mb_is_engines_run(const char *path)
{
    g_autofree char *real_path = mb_path_resolve(path);
    g_autofree char *tasks_file = real_path ? mb_tasks_file_of(real_path) : NULL;

    return tasks_file || (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !mb_is_yaml_name(path));
}

mb_work *mb_engines_work_open(const char *path, mb_narrator *narrator, GError **error)
{
    g_autofree char *real_path = mb_path_resolve(path);
    g_autofree char *beside = real_path ? mb_tasks_file_of(real_path) : NULL;
    const char *tasks_file = beside ? beside : path;
    mb_engines_work *work = new_work(tasks_file, narrator, error);
    g_autoptr(mb_work) base = work ? &work->base : NULL;

    if (!work || !read_results(work, tasks_file, error))
        return NULL;

    g_autoptr(mb_value) recorded = recorded_definition(work->tasks_file);
    if (!base->folder || !mb_get(recorded, "engines")) {
        mb_set_error(error, MB_ERROR_NOT_FOUND,
                     "%s has no folder %s.run beside it that says how it was run; to complete it, "
                     "use 'madbench engines -c CONFIG -f %s'",
                     tasks_file, work->name, tasks_file);
        return NULL;
    }
    keep_config(work, g_string_new(NULL));
    mb_merge(work->definition, recorded);
    work->engines = mb_engines_new(mb_get(recorded, "engines"), error);
    return work->engines ? g_steal_pointer(&base) : NULL;
}

/* Without a config, the engines are those of the try before, under any new limits. */
static mb_value *all_engines(mb_engines_work *work, const mb_engines_request *request,
                             const mb_value *recorded, GError **error)
{
    const mb_value *before = mb_get(recorded, "engines");
    GString *source = request->config ? mb_file_read(request->config, MB_MAX_YAML_BYTES, error)
                                      : g_string_new(NULL);

    if (!source)
        return NULL;
    keep_config(work, source);
    if (request->config) {
        g_autoptr(mb_value) config =
            mb_yaml_parse(request->config, source->str, source->len, error);
        return config ? mb_engines_resolve(config, request->limits, &work->base.narrator->warnings,
                                           error)
                      : NULL;
    }
    if (mb_kind_of(before) != MB_MAP) {
        mb_set_error(error, MB_ERROR_INVALID, "name the engines' config with -c FILE");
        return NULL;
    }

    mb_value *engines = mb_map();
    for (size_t i = 0; i < mb_length(before); i++) {
        mb_value *settings = mb_set_keyed(engines, mb_value_ref(mb_key(before, i)), mb_map());
        mb_merge(settings, mb_item(before, i));
        mb_merge(settings, request->limits);
    }
    return engines;
}

static bool define(mb_engines_work *work, const mb_engines_request *request, GError **error)
{
    g_autoptr(mb_value) recorded =
        request->resume ? recorded_definition(request->resume) : mb_map();
    g_autoptr(mb_value) all = all_engines(work, request, recorded, error);
    mb_value *definition = work->definition;

    mb_merge(definition, recorded);
    if (!all || !mb_set(definition, "engines",
                        mb_engines_choose(all, request->methods, request->excluded,
                                          &work->base.narrator->warnings, error)))
        return false;
    if (request->config)
        mb_set(definition, "directory", mb_string_take(mb_path_resolve(".")));
    mb_set(definition, "bind_to_cpu",
           mb_bool(request->bind_to_cpu || mb_is_true(mb_get(recorded, "bind_to_cpu"))));
    mb_set(definition, "fit_jobs", mb_bool(!request->jobs_are_given));
    mb_set(definition, "verbose", mb_bool(request->verbose));
    work->engines = mb_engines_new(mb_get(definition, "engines"), error);
    for (guint i = 0;
         work->engines && request->config && !request->methods && i < work->roster->tasks->len;
         i++) {
        const mb_roster_task *task = mb_roster_at(work->roster, i);
        if (!mb_get(all, task->fields[0]) && !(task->has_result && task->status == MB_FINISHED))
            return mb_fail(error, MB_ERROR_INVALID,
                           "%s:%u: %s has no engine '%s'; add it, or name those to resume with -m",
                           work->listing, task->line, request->config, task->fields[0]);
    }
    return work->engines != NULL;
}

static bool read_instances(mb_engines_work *work, const char *path, GError **error)
{
    bool is_stdin = !path || strcmp(path, "-") == 0;

    if (!path && isatty(STDIN_FILENO))
        return mb_fail(error, MB_ERROR_INVALID, "name the list of instances, or pipe it in");
    work->listing = g_strdup(is_stdin ? "<stdin>" : path);

    g_autoptr(GString) text = is_stdin
                                  ? mb_stream_read(stdin, work->listing, MAX_INPUT_BYTES, error)
                                  : mb_file_read(path, MAX_INPUT_BYTES, error);
    g_autoptr(mb_value) instances =
        text ? mb_input_list_parse(work->listing, text, &work->base.narrator->warnings, error)
             : NULL;
    if (!instances)
        return false;
    if (mb_length(instances) > MAX_RUNS / work->engines->len)
        return mb_fail(
            error, MB_ERROR_INVALID,
            "%s: instances and engines multiply to more than the limit of %d runs; split the list",
            work->listing, MAX_RUNS);
    for (size_t i = 0; i < mb_length(instances); i++) {
        const mb_value *instance = mb_item(instances, i);
        g_autofree char **fields = g_new(char *, mb_length(instance) + 1);
        for (size_t k = 0; k < mb_length(instance); k++)
            fields[k + 1] = (char *)mb_text(mb_item(instance, k));
        for (guint e = 0; e < work->engines->len; e++) {
            fields[0] = (char *)g_array_index(work->engines, mb_engine, e).name;
            mb_roster_add(work->roster, fields, mb_length(instance) + 1,
                          mb_place_of(instance).line);
        }
    }
    return true;
}

mb_work *mb_engines_work_new(const mb_engines_request *request, mb_narrator *narrator,
                             GError **error)
{
    const char *output = request->output   ? request->output
                         : request->resume ? request->resume
                                           : DEFAULT_TASKS_FILE;
    mb_engines_work *work = new_work(output, narrator, error);
    g_autoptr(mb_work) base = work ? &work->base : NULL;

    if (!work)
        return NULL;
    if (strcmp(output, "-") == 0 || g_str_has_prefix(work->tasks_file, "/dev/std") ||
        (g_file_test(output, G_FILE_TEST_EXISTS) && !g_file_test(output, G_FILE_TEST_IS_REGULAR))) {
        mb_set_error(error, MB_ERROR_INVALID, "-o %s: the tasks file must be a regular file",
                     output);
        return NULL;
    }
    if (request->resume && request->input)
        mb_warn(&narrator->warnings, "%s is not read, since -f takes the instances from %s",
                request->input, request->resume);
    if ((request->resume && !read_results(work, request->resume, error)) ||
        !define(work, request, error) ||
        (!request->resume && !read_instances(work, request->input, error)))
        return NULL;
    return g_steal_pointer(&base);
}
