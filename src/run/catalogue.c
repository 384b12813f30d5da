#include "run/catalogue.h"

#include <string.h>

#include "run/watch.h"
#include "util/files.h"

static void say_nothing(void *context, const char *line)
{
}

/* A run that never got as far as a row does not count as results. */
static void add_runs(mb_value *entry, const mb_workspace *workspace, mb_narrator *narrator)
{
    g_autoptr(GPtrArray) runs = mb_run_folders_of(workspace, mb_get_text(entry, "name"));
    bool has_results = false;

    for (guint i = runs->len; i > 0 && !has_results; i--) {
        g_autoptr(mb_work) work = mb_work_from_run(runs->pdata[i - 1], workspace, narrator, NULL);
        g_auto(mb_watch) watch = {.work = work};
        if (!work)
            continue;
        if (!mb_get(entry, "latest_run") && mb_watch_look(&watch, NULL))
            mb_set(entry, "latest_run", mb_watch_describe(&watch));
        has_results = work->ops->tally(work).n_unfinished < work->ops->tally(work).n_total;
    }
    mb_set(entry, "has_results", mb_bool(has_results));
}

static mb_value *describe_test(const char *file_name, const mb_workspace *workspace,
                               mb_narrator *narrator)
{
    g_autofree char *path = g_build_filename(workspace->tests_dir, file_name, NULL);
    g_autofree char *stem = g_strndup(file_name, (size_t)(strrchr(file_name, '.') - file_name));
    g_autoptr(GError) error = NULL;
    g_autoptr(mb_work) work = mb_work_from_test(path, workspace, narrator, &error);
    g_autofree char *plot =
        work && work->plot ? g_strdup_printf("%s/%s.py", workspace->plots_dir, work->plot) : NULL;
    mb_value *entry = mb_map();

    mb_set(entry, "name", mb_string(work ? work->name : stem));
    mb_set(entry, "path", mb_string(path));
    mb_set(entry, "has_plot", mb_bool(plot && g_file_test(plot, G_FILE_TEST_EXISTS)));
    mb_set(entry, "error", error ? mb_string(error->message) : NULL);
    add_runs(entry, workspace, narrator);
    return entry;
}

mb_value *mb_catalogue(const mb_workspace *workspace)
{
    static const mb_observer nobody = {.say = say_nothing, .warn = say_nothing};
    g_autoptr(mb_narrator) narrator = mb_narrator_new(&nobody);
    g_autoptr(GPtrArray) names = mb_dir_list(workspace->tests_dir, NULL);
    mb_value *tests = mb_list();

    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (*name != '.' && mb_is_yaml_name(name))
            mb_append(tests, describe_test(name, workspace, narrator));
    }
    return tests;
}
