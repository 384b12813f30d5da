#include "analysis/plotly_python.h"

#include "base/clock.h"
#include "util/files.h"
#include "util/json.h"
#include "util/process.h"
#include "util/text.h"

#define IMPORT_PATIENCE_NS (60 * MB_SECOND)
#define MODULE_PATIENCE_NS (600 * MB_SECOND)
#define SHOWN_LINES 20

static mb_command *run_helper(const char *python, const char *module, const char *results_dir)
{
    g_autofree char *helper = mb_installed_path("libexec/madbench/plot_helper.py");
    mb_command *command = mb_command_start(
        (const char *[]){python, "-B", helper, module, results_dir, NULL}, NULL, NULL);

    mb_commands_wait(&command, 1, module ? MODULE_PATIENCE_NS : IMPORT_PATIENCE_NS, true);
    return command;
}

mb_plotly mb_plotly_find(void)
{
    const char *chosen = g_getenv("MADBENCH_PYTHON");
    /* The first is that of a virtual environment that madbench is installed in. */
    g_autofree char *beside = mb_installed_path("bin/python3");
    const char *candidates[] = {chosen ? chosen : beside, chosen ? NULL : "python3",
                                "/usr/bin/python3", NULL};

    for (const char **python = candidates; *python; python++) {
        g_autoptr(mb_command) command = run_helper(*python, NULL, NULL);
        if (command->status == 0 && command->out->len > 0)
            return (mb_plotly){g_strdup(*python), g_strdup(command->out->str)};
    }
    return (mb_plotly){0};
}

void mb_plotly_clear(mb_plotly *plotly)
{
    g_free(plotly->python);
    g_free(plotly->library);
}

mb_value *mb_plotly_call(const mb_plotly *plotly, const char *module, const char *results_dir,
                         const mb_warnings *warnings, GError **error)
{
    const char *shown = mb_path_for_display(module);

    if (!g_file_test(module, G_FILE_TEST_EXISTS)) {
        mb_set_error(error, MB_ERROR_NOT_FOUND,
                     "%s does not exist; write it, or remove 'plot:' from the test", shown);
        return NULL;
    }
    if (!plotly->python) {
        mb_set_error(error, MB_ERROR_NOT_FOUND,
                     "%s needs Python's plotly package; install it, or set MADBENCH_PYTHON to a "
                     "Python that has it",
                     shown);
        return NULL;
    }

    g_autoptr(mb_command) command = run_helper(plotly->python, module, results_dir);
    g_autoptr(GPtrArray) lines = mb_last_lines(command->err->str, SHOWN_LINES);
    for (guint i = 0; i < lines->len; i++)
        mb_warn(warnings, "%s: %s", shown, (char *)lines->pdata[i]);
    if (command->status == 0)
        return mb_json_parse(shown, command->out->str, command->out->len, error);
    mb_set_error(error, MB_ERROR_INVALID, "%s gave no figure: %s", shown,
                 command->timed_out || lines->len == 0 ? "it was stopped"
                                                       : (char *)lines->pdata[lines->len - 1]);
    return NULL;
}
