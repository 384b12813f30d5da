#include "cli/analysis_commands.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/export.h"
#include "analysis/tabulate.h"
#include "run/follow.h"
#include "util/files.h"
#include "util/number.h"

static void print_warning(void *context, const char *message)
{
    mb_print_line(stderr, MB_WARNING_PREFIX "%s", message);
}

const mb_warnings mb_printed_warnings = {.emit = print_warning};

bool mb_is_engine_file(const char *operand)
{
    if (g_file_test(operand, G_FILE_TEST_IS_DIR) || mb_is_yaml_name(operand))
        return false;
    return g_file_test(operand, G_FILE_TEST_EXISTS) || strcmp(operand, "-") == 0 ||
           g_str_has_suffix(operand, ".csv") || g_str_has_suffix(operand, ".tasks");
}

bool mb_read_timeout(const mb_options *options, double *seconds, GError **error)
{
    const char *text = mb_option_text(options, "timeout");
    uint64_t ns = 0;

    if (text && !mb_parse_duration(text, MB_SECOND, &ns))
        return mb_fail(error, MB_ERROR_INVALID, "--timeout: '%s' is not a time such as 60 or 2m",
                       text);
    *seconds = (double)ns / 1e9;
    return true;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

FILE *mb_open_output(const char *path, const mb_options *options, GError **error)
{
    if (!path || strcmp(path, "-") == 0)
        return stdout;
    for (char **operand = options->operands; operand && *operand; operand++) {
        if (is_same_file(path, *operand)) {
            mb_set_error(error, MB_ERROR_INVALID, "-o: %s is also the input; choose another name",
                         path);
            return NULL;
        }
    }

    FILE *stream = fopen(path, "we");
    if (!stream)
        mb_set_errno(error, errno, "cannot write %s", path);
    return stream;
}

bool mb_close_output(FILE *stream, const char *path, GError **error)
{
    bool is_stdout = stream == stdout, is_written = fflush(stream) == 0 && !ferror(stream);

    is_written &= is_stdout || fclose(stream) == 0;
    return is_written || errno == EPIPE ||
           mb_fail_errno(error, errno, "cannot write %s", is_stdout ? "the output" : path);
}

static bool check_choice(const mb_options *options, const char *name, const char *const *choices,
                         GError **error)
{
    const char *text = mb_option_text(options, name);
    g_autofree char *listed = g_strjoinv(" or ", (char **)choices);

    return !text || g_strv_contains(choices, text) ||
           mb_fail(error, MB_ERROR_INVALID, "--%s: expected %s, not '%s'", name, listed, text);
}

static bool read_parameter_count(const mb_options *options, guint *n, GError **error)
{
    const char *text =
        mb_option_text(options, mb_get(options->own, "param-no") ? "param-no" : "params-num");
    uint64_t count = 0;

    if (text && (!mb_parse_count(text, &count) || count < 1 || count > G_MAXINT))
        return mb_fail(error, MB_ERROR_INVALID, "--params-num: expected 1 or more, not '%s'", text);
    *n = (guint)count;
    return true;
}

static mb_engine_table *tabulate(const mb_options *options, bool as_csv, GError **error)
{
    const char *stats = mb_option_text(options, "stats"), *keys = mb_option_text(options, "keys");
    g_auto(GStrv) key_list = keys ? g_strsplit(keys, ",", -1) : NULL;
    g_autoptr(GDateTime) now = stats ? g_date_time_new_now_local() : NULL;
    g_autofree char *folder = now ? g_date_time_format(now, "stats/%Y-%m-%d-%H-%M-%S") : NULL;
    mb_tabulation how = {.tick = mb_get(options->own, "tick"),
                         .keys = (const char *const *)key_list};

    if (!read_parameter_count(options, &how.n_parameters, error) ||
        !check_choice(options, "stats", (const char *[]){"output_file", "separate_files", NULL},
                      error) ||
        !check_choice(options, "stats-format", (const char *[]){"json", NULL}, error))
        return NULL;
    if (g_strcmp0(stats, "separate_files") == 0)
        how.stats_folder = folder;
    else if (stats)
        how.stats_line_break = as_csv ? MB_LINE_BREAK : "";

    mb_tasks_reader *reader = mb_tasks_open(options->operand, error);
    g_autoptr(mb_engine_table) table = reader ? mb_engine_table_take(reader) : NULL;
    if (!table || !mb_tabulate(table, mb_tasks_next(reader), &how, &mb_printed_warnings, error))
        return NULL;
    return g_steal_pointer(&table);
}

static void report_disagreement(void *context, const char *instance, const char *answers)
{
    mb_warn(&mb_printed_warnings, "in %s the engines disagree: %s", instance, answers);
}

static int table_command(const mb_options *options, mb_console *console, GError **error)
{
    const char *path = mb_option_text(options, "output");
    bool as_html = mb_get(options->own, "html");
    bool as_csv = mb_get(options->own, "csv") && !as_html && !mb_get(options->own, "text");
    g_autoptr(mb_engine_table) table = tabulate(options, as_csv, error);
    FILE *stream = table ? mb_open_output(path, options, error) : NULL;

    if (!stream)
        return MB_BAD_INPUT;
    mb_each_disagreement(table, report_disagreement, NULL);
    if (as_csv)
        mb_engine_table_write_csv(table, stream);
    else
        mb_engine_table_write(table, as_html ? MB_TABLE_HTML : MB_TABLE_CLASSIC, stream);
    return mb_close_output(stream, path, error) ? MB_ALL_WELL : MB_BAD_INPUT;
}

static int export_command(const mb_options *options, mb_console *console, GError **error)
{
    const char *path = mb_option_text(options, "output");
    bool as_json = options->json || g_strcmp0(mb_option_text(options, "format"), "json") == 0;

    if (!check_choice(options, "format", (const char *[]){"csv", "json", NULL}, error))
        return MB_BAD_INPUT;
    if (mb_is_engine_file(options->operand)) {
        mb_set_error(
            error, MB_ERROR_INVALID,
            "%s is not a test or a run's folder; for a tasks file, use 'madbench table --csv'",
            options->operand);
        return MB_BAD_INPUT;
    }

    g_autoptr(mb_results) results =
        mb_results_open(options->operands, false, &mb_printed_warnings, error);
    FILE *stream = results ? mb_open_output(path, options, error) : NULL;
    if (!stream)
        return MB_BAD_INPUT;

    bool is_read = mb_export(results, as_json ? MB_EXPORT_JSON : MB_EXPORT_CSV, stream,
                             &mb_printed_warnings, error);
    return mb_close_output(stream, path, is_read ? error : NULL) && is_read ? MB_ALL_WELL
                                                                            : MB_BAD_INPUT;
}

static const mb_own_option table_options[] = {
    {"output", 'o', "FILE", "Write to FILE instead of stdout"},
    {"text", 0, NULL, "An aligned table (the default)"},
    {"csv", 0, NULL, "Cells separated by ';'"},
    {"html", 0, NULL, "An HTML table"},
    {"tick", 0, NULL, "Add a column T: whether every engine has run"},
    {"keys", 0, "A,B", "Make columns of these keys only"},
    {"stats", 0, "[output_file|separate_files]", "Z3's statistics, in a column or in stats/"},
    {"stats-format", 0, "json", "The format of those statistics"},
    {"params-num", 0, "N", "Parameters per instance, if there are no execute rows"},
    {"param-no", 0, "N", "The same"},
    {0},
};

static const mb_own_option compare_options[] = {
    {"by", 0, "NAME", "Within one run, compare each value of NAME with its first"},
    {"metric", 'm', "NAME", "Compare this metric; may be repeated for runs"},
    {"higher-is-better", 0, "NAME", "More of this metric is better; may be repeated"},
    {"threshold", 0, "RATIO", "Exit 1 if worse by more than this, as 1.05 or 5%"},
    {"timeout", 't', "T", "Engine tables: the time limit, for PAR-2"},
    {"markdown", 0, NULL, "Print Markdown"},
    {0},
};

static const mb_own_option plot_options[] = {
    {"output", 'o', "FILE", "Where to write (default: NAME-report.html)"},
    {"metric", 'm', "NAME", "Draw this metric; may be repeated"},
    {"higher-is-better", 0, "NAME", "More of this metric is better; may be repeated"},
    {"timeout", 't', "T", "Engine tables: the time limit, for PAR-2"},
    {"no-open", 0, NULL, "Do not open the report in the browser"},
    {0},
};

static const mb_own_option export_options[] = {
    {"format", 'f', "csv|json", "The format (default: csv)"},
    {"output", 'o', "FILE", "Write to FILE instead of stdout"},
    {0},
};

const mb_subcommand mb_analysis_commands[] = {
    {table_command,
     {"table", "[FILE]", 0, "Make a table of an engines run's tasks file",
      "madbench table out.tasks --csv -o out.csv", table_options}},
    {mb_compare_command,
     {"compare", "TARGET [BASELINE...]", MB_TAKES_JSON,
      "Compare runs, versions within a run, or engine tables",
      "madbench compare results/scaling/laptop_20260516T120000 --by mg_version", compare_options}},
    {mb_plot_command,
     {"plot", "TEST|RUN...|TABLE", MB_TAKES_JSON, "Write an HTML report with interactive figures",
      "madbench plot tests/scaling.yml -o scaling.html", plot_options}},
    {export_command,
     {"export", "TEST|RUN...", MB_TAKES_JSON,
      "Print one row per repetition, over any number of runs",
      "madbench export tests/scaling.yml --format json", export_options}},
    {0},
};
