#include "cli/analysis_commands.h"

#include <string.h>

#include "analysis/compare_runs.h"
#include "analysis/compare_tables.h"
#include "analysis/table_file.h"
#include "cli/present_comparison.h"
#include "store/run_search.h"
#include "util/number.h"

/* 1.05, 0.05 and 5% all mean the same, since nobody gates on being twenty times better. */
static bool read_threshold(const mb_options *options, double *ratio, GError **error)
{
    const char *text = mb_option_text(options, "threshold");

    *ratio = 0;
    if (!text)
        return true;

    bool is_percent = g_str_has_suffix(text, "%");
    g_autofree char *digits = g_strndup(text, strlen(text) - is_percent);
    if (!mb_parse_real(digits, ratio) || *ratio < 0)
        return mb_fail(
            error, MB_ERROR_INVALID,
            "--threshold: expected a ratio such as 1.05 or a share such as 5%%, not '%s'", text);
    *ratio = is_percent ? 1 + *ratio / 100 : *ratio < 1 ? 1 + *ratio : *ratio;
    return true;
}

static bool refuse_option(const mb_options *options, const char *name, const char *what,
                          GError **error)
{
    return !mb_get(options->own, name) ||
           mb_fail(error, MB_ERROR_INVALID, "--%s does not apply to %s; leave it out", name, what);
}

static mb_value *compare_tables(const mb_options *options, double threshold, GError **error)
{
    g_autoptr(GPtrArray) tables =
        g_ptr_array_new_with_free_func((GDestroyNotify)mb_engine_table_free);
    mb_table_comparison how = {.metric = mb_option_text(options, "metric"), .threshold = threshold};

    if (!refuse_option(options, "by", "engine tables", error) ||
        !refuse_option(options, "higher-is-better", "engine tables", error) ||
        !mb_read_timeout(options, &how.timeout_s, error))
        return NULL;
    if (mb_length(mb_get(options->own, "metric")) > 1) {
        mb_set_error(error, MB_ERROR_INVALID,
                     "--metric: engine tables are matched on one metric at a time");
        return NULL;
    }
    for (char **path = options->operands; *path; path++) {
        mb_engine_table *table = mb_engine_table_load(*path, &mb_printed_warnings, error);
        if (!table)
            return NULL;
        g_ptr_array_add(tables, table);
    }
    return mb_compare_tables(tables, &how, error);
}

static mb_value *compare_runs(const mb_options *options, double threshold, GError **error)
{
    mb_run_comparison how = {mb_option_text(options, "by"), mb_get(options->own, "metric"),
                             mb_get(options->own, "higher-is-better"), threshold};

    if (!refuse_option(options, "timeout", "runs", error))
        return NULL;

    bool is_alone = !options->operands[1];
    g_autoptr(GPtrArray) runs = is_alone && !how.by
                                    ? mb_find_runs(options->operand, &mb_printed_warnings, error)
                                    : g_ptr_array_new();
    if (!runs)
        return NULL;
    if (how.by ? !is_alone : is_alone && runs->len < 2) {
        mb_set_error(error, MB_ERROR_INVALID,
                     "name either a baseline run after the target, or a test that has run twice, "
                     "or one run and --by NAME, where NAME is an arg or " MB_VERSION_KEY);
        return NULL;
    }

    char **latest_two =
        runs->len ? (char *[]){runs->pdata[runs->len - 1], runs->pdata[runs->len - 2], NULL} : NULL;
    g_autoptr(mb_results) results = mb_results_open(latest_two ? latest_two : options->operands,
                                                    true, &mb_printed_warnings, error);
    return results ? mb_compare_runs(results, &how, &mb_printed_warnings, error) : NULL;
}

int mb_compare_command(const mb_options *options, mb_console *console, GError **error)
{
    bool of_tables = mb_is_engine_file(options->operand);
    bool as_markdown = mb_get(options->own, "markdown");
    double threshold;

    for (char **operand = options->operands; *operand; operand++) {
        if (g_file_test(*operand, G_FILE_TEST_EXISTS) && mb_is_engine_file(*operand) != of_tables) {
            mb_set_error(error, MB_ERROR_INVALID,
                         "%s and %s are not of one kind; name only runs, or only engine tables",
                         options->operand, *operand);
            return MB_BAD_INPUT;
        }
    }
    if (!read_threshold(options, &threshold, error))
        return MB_BAD_INPUT;

    g_autoptr(mb_value) comparison =
        (of_tables ? compare_tables : compare_runs)(options, threshold, error);
    if (!comparison)
        return MB_BAD_INPUT;
    if (options->json)
        mb_print_json(comparison);
    else if (of_tables)
        mb_present_table_comparison(comparison, as_markdown);
    else
        mb_present_run_comparison(comparison, as_markdown);
    if (!mb_close_output(stdout, NULL, error))
        return MB_BAD_INPUT;
    return mb_length(mb_get(comparison, "regressions")) > 0 ? MB_SOME_FAILED : MB_ALL_WELL;
}
