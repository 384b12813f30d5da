#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "cli/analysis_commands.h"
#include "cli/commands.h"
#include "run/follow.h"
#include "run/submit.h"
#include "util/text.h"

static GPtrArray *list_commands(void)
{
    static const mb_subcommand *const tables[] = {mb_workspace_commands, mb_run_commands,
                                                  mb_engines_commands, mb_analysis_commands};
    GPtrArray *commands = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const mb_subcommand *command = tables[i]; command->run; command++)
            g_ptr_array_add(commands, (void *)command);
    }
    return commands;
}

static void print_overview(const GPtrArray *commands, FILE *stream)
{
    fputs("Usage: madbench COMMAND [OPTIONS]\n\n"
          "Runs benchmark sweeps on this machine or on Slurm.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < commands->len; i++) {
        const mb_usage *usage = &((const mb_subcommand *)commands->pdata[i])->usage;
        if (usage->summary)
            fprintf(stream, "  %-8s %s\n", usage->name, usage->summary);
    }
    fputs("\nSee 'madbench COMMAND --help' for its options, and 'madbench --version'.\n", stream);
}

static int refuse_command(const GPtrArray *commands, const char *typed)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (size_t i = 0; i < commands->len; i++)
        g_ptr_array_add(names, (char *)((const mb_subcommand *)commands->pdata[i])->usage.name);

    const char *meant = mb_nearest_word(typed, mb_texts_vector(names));
    if (meant)
        mb_print_line(stderr, MB_ERROR_PREFIX "unknown command '%s'; did you mean '%s'?", typed,
                      meant);
    else
        mb_print_line(stderr, MB_ERROR_PREFIX "unknown command '%s'; see 'madbench --help'", typed);
    return MB_BAD_INPUT;
}

/* For a program that reads the output. A command may have printed its one document already. */
static void print_error_document(const GError *error)
{
    static const char *const kinds[] = {
        [MB_ERROR_INVALID] = "invalid",       [MB_ERROR_NOT_FOUND] = "not_found",
        [MB_ERROR_PERMISSION] = "permission", [MB_ERROR_STORAGE] = "storage",
        [MB_ERROR_SYSTEM] = "system",         [MB_ERROR_UNREACHABLE] = "unreachable",
    };
    g_autoptr(mb_value) document = mb_map();

    /* A stream has no orientation until something is written to it. */
    if (fwide(stdout, 0) != 0)
        return;
    mb_set(document, "error", mb_string(error->message));
    mb_set(document, "kind",
           mb_string(kinds[error->domain == MB_ERROR ? error->code : MB_ERROR_INVALID]));
    mb_print_json(document);
}

/* An option whose value is shown as "[a|b]" may stand without one, and then means the first. */
static GPtrArray *supply_optional_values(const mb_own_option *own, char **words)
{
    GPtrArray *complete = mb_texts_new();

    for (; *words; words++) {
        g_ptr_array_add(complete, g_strdup(*words));
        for (const mb_own_option *option = own; option && option->name; option++) {
            if (!option->value || option->value[0] != '[' || !g_str_has_prefix(*words, "--") ||
                strcmp(*words + 2, option->name) != 0)
                continue;

            g_auto(GStrv) choices = g_strsplit_set(option->value + 1, "|]", -1);
            if (!words[1] || !g_strv_contains((const char *const *)choices, words[1]))
                g_ptr_array_add(complete, g_strdup(choices[0]));
        }
    }
    return complete;
}

static int run_command(const mb_subcommand *command, char **words)
{
    const mb_usage *usage = &command->usage;
    g_auto(mb_options) options = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) complete = supply_optional_values(usage->own_options, words);

    if (!mb_options_parse(&options, usage, (char **)mb_texts_vector(complete), &error)) {
        if (g_strv_contains((const char *const *)words, "--json"))
            print_error_document(error);
        mb_print_line(stderr, MB_ERROR_PREFIX "%s; see 'madbench %s --help'", error->message,
                      usage->name);
        return MB_BAD_INPUT;
    }
    if (options.help)
        return MB_ALL_WELL;

    g_autoptr(mb_console) console =
        mb_console_new(strcmp(usage->name, MB_BATCH_COMMAND) == 0 ? MB_CONSOLE_JOB
                       : options.json                             ? MB_CONSOLE_JSON
                                                                  : MB_CONSOLE_TEXT);
    int status = command->run(&options, console, &error);
    if (error && options.json)
        print_error_document(error);
    return error ? mb_console_fail(console, error) : status;
}

/* Whatever state we were started in, output that goes nowhere must lose no results. */
static void settle_in(void)
{
    int fd;

    /* Otherwise a result file could become "stdout". */
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

int main(int argc, char **argv)
{
    g_autoptr(GPtrArray) commands = list_commands();

    settle_in();
    g_set_prgname(argv[0]);
    if (argc < 2) {
        print_overview(commands, stderr);
        return MB_BAD_INPUT;
    }
    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (g_strv_contains((const char *[]){"-h", "--help", "help", NULL}, argv[1])) {
        print_overview(commands, stdout);
        return MB_ALL_WELL;
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
        puts("madbench " MADBENCH_VERSION);
        return MB_ALL_WELL;
    }
    for (size_t i = 0; i < commands->len; i++) {
        const mb_subcommand *command = commands->pdata[i];
        if (strcmp(argv[1], command->usage.name) == 0)
            return run_command(command, argv + 2);
    }
    return refuse_command(commands, argv[1]);
}
