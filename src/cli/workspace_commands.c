/* The commands that concern a whole workspace, or the machine. */
#include "cli/commands.h"

#include "cli/present.h"
#include "run/catalogue.h"
#include "run/doctor.h"
#include "util/text.h"

static int init_command(const mb_options *options, mb_console *console, GError **error)
{
    g_autoptr(GPtrArray) created =
        mb_workspace_init(options->operand ? options->operand : ".", error);

    for (guint i = 0; created && i < created->len; i++)
        mb_print_line(stdout, "Created %s", (char *)created->pdata[i]);
    if (created)
        mb_print_line(
            stdout,
            "The workspace is ready. Put a script in scripts/ and a test in tests/NAME.yml, "
            "then: madbench run NAME");
    return MB_ALL_WELL;
}

static void print_test(const mb_value *test)
{
    const mb_value *latest = mb_get(test, "latest_run");

    mb_print_line(stdout, "  %-30s  %s%s%s", mb_get_text(test, "name"),
                  mb_is_true(mb_get(test, "has_results")) ? "[has results]" : "[no results]",
                  mb_is_true(mb_get(test, "has_plot")) ? " [has plot]" : "",
                  mb_get(test, "error") ? " [ERROR: malformed YAML]" : "");
    mb_print_line(stdout, "    %s", mb_get_text(test, "path"));
    if (mb_get(test, "error"))
        mb_print_line(stdout, "    %s", mb_get_text(test, "error"));
    if (latest) {
        g_autofree char *line = mb_describe_state(latest);
        mb_print_line(stdout, "    latest: %s", line);
    }
}

static int status_command(const mb_options *options, mb_console *console, GError **error)
{
    if (options->operand)
        return mb_show_run_status(options, console, error);

    g_autoptr(mb_workspace) workspace =
        mb_workspace_find(NULL, &mb_console_narrator(console)->warnings, error);
    if (!workspace)
        return MB_BAD_INPUT;

    g_autoptr(mb_value) document = mb_map();
    mb_set(document, "workspace", mb_string(workspace->root));

    const mb_value *tests = mb_set(document, "tests", mb_catalogue(workspace));
    if (options->json) {
        mb_print_json(document);
    } else if (mb_length(tests) == 0) {
        mb_print_line(stdout, "No tests in %s.", workspace->tests_dir);
    } else {
        mb_print_line(stdout, "Workspace: %s", workspace->root);
        printf("Tests: %zu\n\n", mb_length(tests));
        for (size_t i = 0; i < mb_length(tests); i++)
            print_test(mb_item(tests, i));
    }
    return MB_ALL_WELL;
}

static int doctor_command(const mb_options *options, mb_console *console, GError **error)
{
    const mb_warnings *warnings = &mb_console_narrator(console)->warnings;
    g_autoptr(GError) failure = NULL;
    g_autoptr(mb_workspace) workspace = mb_workspace_find(NULL, warnings, &failure);

    if (failure && failure->code != MB_ERROR_NOT_FOUND) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return MB_BAD_INPUT;
    }

    mb_settings_sources sources = {.command_line = options->settings, .workspace = workspace};
    g_autoptr(mb_settings) settings = mb_settings_resolve(&sources, warnings, error);
    if (!settings)
        return MB_BAD_INPUT;

    g_autoptr(mb_value) document = mb_map();
    const mb_value *findings = mb_set(document, "findings", mb_doctor(workspace, settings));
    bool is_fit = true;
    for (size_t i = 0; i < mb_length(findings); i++) {
        const mb_value *finding = mb_item(findings, i);
        is_fit &= !g_str_equal(mb_get_text(finding, "status"), "problem");
        if (!options->json)
            mb_print_line(stdout, "%-8s %-13s %s", mb_get_text(finding, "status"),
                          mb_get_text(finding, "check"), mb_get_text(finding, "message"));
        if (!options->json && mb_get(finding, "fix"))
            mb_print_line(stdout, "%22s %s.", "->", mb_get_text(finding, "fix"));
    }
    mb_set(document, "ok", mb_bool(is_fit));
    if (options->json)
        mb_print_json(document);
    return is_fit ? MB_ALL_WELL : MB_SOME_FAILED;
}

const mb_subcommand mb_workspace_commands[] = {
    {init_command,
     {"init", "[DIR]", 0, "Create a workspace, or add the folders that it lacks",
      .example = "madbench init my-benchmarks"}},
    {doctor_command,
     {"doctor", NULL, MB_TAKES_JSON | MB_TAKES_SITE, "Check this machine and its cluster",
      .example = "madbench doctor --site gpu-cluster"}},
    {status_command,
     {"status", "[RUN|TEST]", MB_TAKES_JSON,
      "Show a run's state, or every test with its latest run",
      .example = "madbench status results/scaling/laptop_20260516T120000"}},
    {0},
};
