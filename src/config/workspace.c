#include "config/workspace.h"

#include <string.h>

#include "config/fields.h"
#include "util/files.h"
#include "util/text.h"
#include "util/yaml_read.h"

static const char config_template[] = "# madbench workspace. Folders are relative to this file.\n"
                                      "workspace:\n"
                                      "  scripts_dir: scripts\n"
                                      "  tests_dir: tests\n"
                                      "  plots_dir: plots\n"
                                      "  results_dir: results\n"
                                      "  logs_dir: logs\n"
                                      "  scratch_dir: scratch\n"
                                      "\n"
                                      "# Settings for every test, such as {site: mycluster}.\n"
                                      "defaults: {}\n";

static const char gitignore_template[] =
    "logs/\nscratch/\nMadGraph/\n__pycache__/\n*.pyc\n.madbench_state/\n";

static const char readme_template[] =
    "\n\nSay here what these benchmarks measure.\n\n"
    "## Reproducing a run\n\n"
    "```sh\nmadbench init\nmadbench run NAME\n```\n\n"
    "## Layout\n\n"
    "| Folder | Holds |\n|---|---|\n"
    "| `tests/`, `scripts/` | What to sweep, and what to run |\n"
    "| `inputs/`, `gridpacks/` | Files that tests stage for their scripts |\n"
    "| `results/` | One folder per run; commit it |\n"
    "| `plots/`, `analysis/` | Your own code for the results |\n"
    "| `MadGraph/` | One installation, or a link to one, per version; not committed |\n"
    "| `logs/`, `scratch/` | Output and work folders; not committed |\n\n"
    "## Tests\n\n"
    "### NAME\n\nSay what it sweeps and what it reports.\n";

static char *find_root(const char *start)
{
    char *dir = start ? mb_path_resolve(start) : NULL;

    while (dir) {
        g_autofree char *config = g_build_filename(dir, MB_WORKSPACE_FILE, NULL);
        if (g_file_test(config, G_FILE_TEST_IS_REGULAR))
            return dir;

        g_autofree char *child = dir;
        dir = strcmp(child, "/") == 0 ? NULL : g_path_get_dirname(child);
    }
    return NULL;
}

static bool read_config(mb_workspace *workspace, const mb_value *config,
                        const mb_warnings *warnings, GError **error)
{
    static const char *const top_keys[] = {"workspace", "defaults", NULL};
    static const char *const dir_keys[] = {"scripts_dir", "tests_dir",   "plots_dir", "results_dir",
                                           "logs_dir",    "scratch_dir", NULL};
    char **dirs[] = {&workspace->scripts_dir, &workspace->tests_dir, &workspace->plots_dir,
                     &workspace->results_dir, &workspace->logs_dir,  &workspace->scratch_dir};
    const mb_value *section = NULL, *defaults = NULL;

    if (mb_kind_of(config) != MB_MAP && mb_kind_of(config) != MB_NULL)
        return mb_fail_at(error, config,
                          "expected the keys 'workspace' and 'defaults', or nothing");
    if (!mb_check_keys(config, top_keys, warnings, error) ||
        !mb_field_map(config, "workspace", &section, error) ||
        !mb_field_map(config, "defaults", &defaults, error) ||
        !mb_check_keys(section, dir_keys, warnings, error))
        return false;
    workspace->defaults = mb_value_ref(defaults);
    for (size_t i = 0; dir_keys[i]; i++) {
        g_autofree char *usual = g_strndup(dir_keys[i], strcspn(dir_keys[i], "_"));
        const char *path = usual;
        if (!mb_field_text(section, dir_keys[i], &path, error))
            return false;
        *dirs[i] = mb_path_from(workspace->root, path);
    }
    return true;
}

mb_workspace *mb_workspace_find(const char *fallback_start, const mb_warnings *warnings,
                                GError **error)
{
    g_autoptr(mb_workspace) workspace = g_new0(mb_workspace, 1);

    workspace->root = find_root(".");
    if (!workspace->root)
        workspace->root = find_root(fallback_start);
    if (!workspace->root) {
        mb_set_error(error, MB_ERROR_NOT_FOUND,
                     "no workspace: there is no " MB_WORKSPACE_FILE " in this folder or above it; "
                     "change to your workspace, or create one with 'madbench init'");
        return NULL;
    }

    g_autofree char *path = g_build_filename(workspace->root, MB_WORKSPACE_FILE, NULL);
    g_autoptr(mb_value) config = mb_yaml_load(path, error);
    if (!config || !read_config(workspace, config, warnings, error))
        return NULL;
    return g_steal_pointer(&workspace);
}

void mb_workspace_free(mb_workspace *workspace)
{
    if (!workspace)
        return;
    g_free(workspace->root);
    g_free(workspace->scripts_dir);
    g_free(workspace->tests_dir);
    g_free(workspace->plots_dir);
    g_free(workspace->results_dir);
    g_free(workspace->logs_dir);
    g_free(workspace->scratch_dir);
    mb_value_unref(workspace->defaults);
    g_free(workspace);
}

/* A NULL `contents` makes a folder. */
static bool create_if_absent(const char *dir, const char *name, const char *contents,
                             GPtrArray *created, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);

    if (g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return true;
    mb_texts_add(created, "%s%s", name, contents ? "" : "/");
    return contents ? mb_file_replace(path, contents, strlen(contents), error)
                    : mb_dir_ensure(path, error);
}

GPtrArray *mb_workspace_init(const char *dir, GError **error)
{
    static const char *const folders[] = {"scripts", "tests",    "plots",  "results",   "logs",
                                          "scratch", "analysis", "inputs", "gridpacks", "MadGraph"};
    g_autoptr(GPtrArray) created = mb_texts_new();
    g_autofree char *config = g_build_filename(dir, MB_WORKSPACE_FILE, NULL);

    if (!mb_dir_ensure(dir, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        if (!create_if_absent(dir, folders[i], NULL, created, error))
            return NULL;
    }
    if (g_file_test(config, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&created);

    g_autofree char *real_dir = mb_path_resolve(dir);
    g_autofree char *name = g_path_get_basename(real_dir ? real_dir : dir);
    g_autofree char *readme = g_strconcat("# ", name, readme_template, NULL);
    if (!create_if_absent(dir, MB_WORKSPACE_FILE, config_template, created, error) ||
        !create_if_absent(dir, ".gitignore", gitignore_template, created, error) ||
        !create_if_absent(dir, "README.md", readme, created, error))
        return NULL;
    return g_steal_pointer(&created);
}

char *mb_workspace_test(const mb_workspace *workspace, const char *typed, GError **error)
{
    g_autoptr(GPtrArray) names = mb_dir_list(workspace->tests_dir, NULL);
    g_autoptr(mb_value) tests = mb_list();
    g_autofree char *what =
        g_strconcat("a file, or a test in ", mb_path_for_display(workspace->tests_dir), NULL);

    if (g_file_test(typed, G_FILE_TEST_EXISTS) && !g_file_test(typed, G_FILE_TEST_IS_DIR))
        return g_strdup(typed);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!mb_is_yaml_name(name))
            continue;

        g_autofree char *stem = g_strndup(name, (size_t)(strrchr(name, '.') - name));
        if (g_str_equal(typed, name) || g_str_equal(typed, stem))
            return g_build_filename(workspace->tests_dir, name, NULL);
        mb_append(tests, mb_string(stem));
    }
    mb_fail_unknown(error, NULL, typed, what, tests);
    if (error)
        (*error)->code = MB_ERROR_NOT_FOUND;
    return NULL;
}

char *mb_workspace_madgraph(const mb_workspace *workspace, const char *version)
{
    g_autofree char *bin = g_build_filename(workspace->root, "MadGraph", version, "bin", NULL);
    g_autofree char *newer = g_build_filename(bin, "madgraph", NULL);

    if (g_file_test(newer, G_FILE_TEST_IS_REGULAR) && g_file_test(newer, G_FILE_TEST_IS_EXECUTABLE))
        return g_steal_pointer(&newer);
    return g_build_filename(bin, "mg5_aMC", NULL);
}
