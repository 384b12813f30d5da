#include "cli/analysis_commands.h"

#include <string.h>
#include <unistd.h>

#include "analysis/compare_tables.h"
#include "analysis/engine_report.h"
#include "analysis/page.h"
#include "analysis/plotly_python.h"
#include "analysis/run_report.h"
#include "analysis/table_file.h"
#include "util/files.h"
#include "util/signals.h"

typedef struct {
    const mb_options *options;
    mb_plotly plotly;
    char *path;
    FILE *page;
} plotting;

static void clear_plotting(plotting *state)
{
    mb_plotly_clear(&state->plotly);
    g_free(state->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(plotting, clear_plotting)

static void find_plotly(plotting *state)
{
    /* Python runs in a session of its own, where only we can stop it. */
    mb_signals_catch();
    state->plotly = mb_plotly_find();
    if (!state->plotly.library && !mb_signals_received())
        mb_warn(&mb_printed_warnings,
                "Python's plotly package was not found, so the report loads plotly.js from "
                "Plotly's CDN; "
                "install it, or set MADBENCH_PYTHON, for a report that works offline");
}

static bool open_page(plotting *state, const char *name, GError **error)
{
    const char *chosen = mb_option_text(state->options, "output");

    if (mb_signals_received())
        return mb_fail(error, MB_ERROR_SYSTEM, "stopped before the report was written");
    state->path =
        chosen ? g_strdup(chosen) : g_strdelimit(g_strconcat(name, "-report.html", NULL), "/", '_');
    state->page = mb_open_output(state->path, state->options, error);
    return state->page != NULL;
}

static bool plot_table(plotting *state, GError **error)
{
    const mb_options *options = state->options;
    const mb_value *metrics = mb_get(options->own, "metric");
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_autoptr(mb_value) comparisons = mb_list();
    mb_table_comparison how = {0};

    if (options->operands[1])
        return mb_fail(error, MB_ERROR_INVALID,
                       "plot takes one table; to join several, cat their tasks files into "
                       "'madbench table --csv'");

    g_autoptr(mb_engine_table) table =
        mb_engine_table_load(options->operand, &mb_printed_warnings, error);
    if (!table || !mb_read_timeout(options, &how.timeout_s, error))
        return false;
    g_ptr_array_add(tables, table);
    for (size_t i = 0; i < MAX(mb_length(metrics), 1); i++) {
        how.metric = mb_text(mb_item(metrics, i));
        if (!mb_append(comparisons, mb_compare_tables(tables, &how, error)))
            return false;
    }

    g_autofree char *stem =
        g_path_get_basename(strcmp(options->operand, "-") ? options->operand : "table");
    if (strrchr(stem + 1, '.'))
        *strrchr(stem, '.') = '\0';
    find_plotly(state);
    if (!open_page(state, stem, error))
        return false;
    mb_write_engine_report(state->page, table, comparisons);
    return true;
}

/* Users add a module after their runs, so the test's file counts if it is what they named. */
static char *find_module(const char *operand, const mb_stored_run *run)
{
    g_autoptr(mb_test_file) file =
        g_file_test(operand, G_FILE_TEST_IS_REGULAR) ? mb_test_file_load(operand, NULL) : NULL;
    const char *name = mb_get_text(file ? file->root : run->test, "plot");
    g_autoptr(mb_workspace) workspace =
        name ? mb_workspace_find(run->folder->dir, NULL, NULL) : NULL;

    if (name && (!workspace || !mb_path_stays_inside(name))) {
        mb_warn(&mb_printed_warnings,
                "the plot module '%s' is left out, since it is not in a workspace's plots folder",
                name);
        return NULL;
    }
    return name ? g_strdup_printf("%s/%s.py", workspace->plots_dir, name) : NULL;
}

static bool plot_runs(plotting *state, GError **error)
{
    const mb_options *options = state->options;
    mb_sampling how = {.by_run = options->operands[1] != NULL,
                       .metrics = mb_get(options->own, "metric"),
                       .higher_is_better = mb_get(options->own, "higher-is-better")};
    g_autoptr(mb_results) results =
        mb_results_open(options->operands, false, &mb_printed_warnings, error);
    g_autoptr(mb_samples) samples =
        results ? mb_samples_collect(results, &how, &mb_printed_warnings, error) : NULL;

    if (!samples)
        return false;
    find_plotly(state);

    const mb_stored_run *latest = results->runs->pdata[results->runs->len - 1];
    g_autofree char *module = find_module(options->operand, latest);
    g_autofree char *results_dir = g_path_get_dirname(latest->folder->dir);
    g_autofree char *title = module ? g_path_get_basename(module) : NULL;
    g_autoptr(GError) problem = NULL;
    g_autoptr(mb_value) figure =
        module ? mb_plotly_call(&state->plotly, module, results_dir, &mb_printed_warnings, &problem)
               : NULL;
    if (problem)
        mb_warn(&mb_printed_warnings, "%s", problem->message);
    if (!open_page(state, latest->test_name, error))
        return false;
    mb_write_run_report(state->page, &(mb_run_report){samples, how.by_run, title, figure,
                                                      problem ? problem->message : NULL});
    return true;
}

/* Only for a person at this machine's own screen. */
static void open_in_browser(char *path)
{
    bool is_mac = g_file_test("/System/Library/CoreServices", G_FILE_TEST_IS_DIR);
    char *argv[] = {is_mac ? "open" : "xdg-open", path, NULL};

    if (isatty(STDOUT_FILENO) && !g_getenv("SSH_CONNECTION") &&
        (is_mac || g_getenv("DISPLAY") || g_getenv("WAYLAND_DISPLAY")))
        g_spawn_async(NULL, argv, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                      NULL, NULL, NULL, NULL);
}

int mb_plot_command(const mb_options *options, mb_console *console, GError **error)
{
    g_auto(plotting) state = {.options = options};

    if (!(mb_is_engine_file(options->operand) ? plot_table : plot_runs)(&state, error))
        return MB_BAD_INPUT;
    mb_page_end(state.page, state.plotly.library);

    bool is_stdout = state.page == stdout;
    if (!mb_close_output(state.page, state.path, error))
        return MB_BAD_INPUT;
    if (is_stdout)
        return MB_ALL_WELL;

    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute = mb_path_from(here, state.path);
    g_autoptr(mb_value) document = mb_map();
    mb_set(document, "report", mb_string(absolute));
    if (options->json)
        mb_print_json(document);
    else
        mb_print_line(stdout, "Wrote %s", state.path);
    if (!options->json && !mb_get(options->own, "no-open"))
        open_in_browser(absolute);
    return MB_ALL_WELL;
}
