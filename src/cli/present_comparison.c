#include "cli/present_comparison.h"

#include <math.h>
#include <string.h>

#include "analysis/cells.h"
#include "analysis/compare_runs.h"
#include "analysis/compare_tables_view.h"
#include "cli/console.h"
#include "util/text.h"

#define BAR_CELLS 6

static void say(const char *label, const char *text, bool as_markdown)
{
    g_autoptr(GString) line = g_string_new(NULL);

    if (as_markdown)
        mb_append_markdown(line, text);
    mb_print_line(stdout, "%s%s%s", as_markdown ? "- " : "", label, as_markdown ? line->str : text);
}

static void say_findings(const mb_value *comparison, bool as_markdown)
{
    const mb_value *notes = mb_get(comparison, "notes"),
                   *regressions = mb_get(comparison, "regressions");

    for (size_t i = 0; i < mb_length(notes); i++)
        say("Note: ", mb_text(mb_item(notes, i)), as_markdown);
    for (size_t i = 0; i < mb_length(regressions); i++)
        say("REGRESSION: ", mb_text(mb_item(regressions, i)), as_markdown);
}

void mb_present_table_comparison(const mb_value *comparison, bool as_markdown)
{
    mb_table_style style = as_markdown ? MB_TABLE_MARKDOWN : MB_TABLE_CLASSIC;
    g_autoptr(mb_table) averages = mb_averages_table(comparison);
    g_autoptr(mb_table) failures = mb_failures_table(comparison);
    g_autoptr(mb_table) pairs = mb_pairs_table(comparison);

    mb_table_write(averages, style, stdout);
    putchar('\n');
    mb_table_write(failures, style, stdout);
    if (mb_table_n_rows(failures) == 0)
        puts("No timeouts, memouts, errors or crashes.");
    if (mb_table_n_rows(pairs) > 0) {
        putchar('\n');
        mb_table_write(pairs, as_markdown ? style : MB_TABLE_TEXT, stdout);
    }
    if (mb_length(mb_get(comparison, "notes")) + mb_length(mb_get(comparison, "regressions")) > 0)
        putchar('\n');
    say_findings(comparison, as_markdown);
}

static double number_at(const mb_value *row, const char *key)
{
    return mb_real_of(mb_get(row, key));
}

/* To the right of the line if the target is higher, on a scale of logarithms. */
static void add_bar(mb_table *table, double ratio, double widest)
{
    g_autoptr(GString) bar = g_string_new(NULL);
    long length = ratio > 0 ? lround(BAR_CELLS * log(ratio) / widest) : 0;

    for (long at = -BAR_CELLS; at <= BAR_CELLS; at++)
        g_string_append(bar, at == 0                                        ? "│"
                             : at >= MIN(length, 0) && at <= MAX(length, 0) ? "█"
                                                                            : " ");
    mb_table_add_text(table, bar->str);
}

static void add_number(mb_table *table, double number, const char *format)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    mb_table_add_text(table,
                      isnan(number) ? "" : g_ascii_formatd(text, sizeof text, format, number));
}

static void add_figures(mb_table *table, const mb_value *row)
{
    const mb_value *interval = mb_get(row, "ci");

    mb_table_add(table, "%s %s", mb_get_text(row, "metric"),
                 mb_is_true(mb_get(row, "higher_is_better")) ? "↑" : "↓");
    mb_table_add_text(table, mb_show_real(number_at(row, "target_mean")).text);
    mb_table_add_text(table, mb_show_real(number_at(row, "baseline_mean")).text);
    add_number(table, number_at(row, "ratio"), "%.3f");
    if (mb_length(interval) > 0)
        mb_table_add(table, "%.3f..%.3f", mb_real_of(mb_item(interval, 0)),
                     mb_real_of(mb_item(interval, 1)));
    else
        mb_table_add_text(table, "");
    add_number(table, number_at(row, "p"), "%.2g");
    add_number(table, number_at(row, "p_adjusted"), "%.2g");
    mb_table_add_text(table, mb_get_text(row, "verdict"));
}

/* The names whose values are not the same in all of these rows. */
static GPtrArray *varying_names(const mb_value *rows, size_t from, size_t to)
{
    g_autoptr(mb_value) all = mb_map();
    GPtrArray *names = mb_texts_new();

    for (size_t r = from; r < to; r++)
        mb_merge(all, mb_get(mb_item(rows, r), "point"));
    for (size_t i = 0; i < mb_length(all); i++) {
        const char *name = mb_text(mb_key(all, i));
        size_t r = from;
        while (r < to && !g_strcmp0(mb_get_text(mb_get(mb_item(rows, r), "point"), name),
                                    mb_get_text(all, name)))
            r++;
        if (r < to)
            g_ptr_array_add(names, g_strdup(name));
    }
    return names;
}

static void print_rows(const mb_value *rows, size_t from, size_t to, bool as_markdown)
{
    g_autoptr(GPtrArray) names = varying_names(rows, from, to);
    g_autoptr(mb_table) table = mb_table_new();
    double widest = log(1.25);

    mb_table_start_row(table);
    mb_table_add_texts(table, mb_texts_vector(names));
    mb_table_add_texts(table, (const char *[]){"metric", "target", "baseline", "ratio",
                                               "95% interval", "p", "p (Holm)", "verdict",
                                               as_markdown ? NULL : "lower │higher", NULL});
    for (size_t r = from; r < to; r++) {
        double ratio = number_at(mb_item(rows, r), "ratio");
        widest = fmax(widest, ratio > 0 ? fabs(log(ratio)) : 0);
    }
    for (size_t r = from; r < to; r++) {
        const mb_value *row = mb_item(rows, r);
        mb_table_start_row(table);
        for (guint i = 0; i < names->len; i++)
            mb_table_add_text(table, mb_get_text(mb_get(row, "point"), names->pdata[i]));
        add_figures(table, row);
        if (!as_markdown)
            add_bar(table, number_at(row, "ratio"), widest);
    }
    putchar('\n');
    mb_table_write(table, as_markdown ? MB_TABLE_MARKDOWN : MB_TABLE_TEXT, stdout);
    putchar('\n');
}

static bool same_sides(const mb_value *a, const mb_value *b)
{
    return mb_value_equal(mb_get(a, "target"), mb_get(b, "target")) &&
           mb_value_equal(mb_get(a, "baseline"), mb_get(b, "baseline"));
}

static void say_tally(const mb_value *rows, bool as_markdown)
{
    static const char *const verdicts[] = {"better", "worse", "same", "unknown"};
    size_t n[G_N_ELEMENTS(verdicts)] = {0};

    for (size_t r = 0; r < mb_length(rows); r++) {
        for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++)
            n[i] += strcmp(mb_get_text(mb_item(rows, r), "verdict"), verdicts[i]) == 0;
    }

    g_autofree char *tally =
        g_strdup_printf("%zu better, %zu worse, %zu same, %zu unknown%s.", n[0], n[1], n[2], n[3],
                        n[3] ? " (a verdict needs two values on each side)" : "");
    say("", mb_length(rows) ? tally : "No point has results on both sides.", as_markdown);
    if (mb_length(rows) > 0)
        say("",
            "↓ lower is taken to be better; ↑ higher is, by higher_is_better or "
            "--higher-is-better.",
            as_markdown);
}

static void say_unmatched(const mb_value *unmatched, bool as_markdown)
{
    for (size_t i = 0; i < mb_length(unmatched); i++) {
        const mb_value *entry = mb_item(unmatched, i);
        g_autofree char *label = mb_point_label(mb_get(entry, "point"));
        g_autofree char *line = g_strdup_printf("%s, only in %s", label,
                                                mb_get_text(entry, mb_get_text(entry, "only_in")));
        say("Unmatched: ", line, as_markdown);
    }
}

void mb_present_run_comparison(const mb_value *comparison, bool as_markdown)
{
    const mb_value *rows = mb_get(comparison, "rows");
    const char *by = mb_get_text(comparison, "by");

    for (size_t from = 0, to = 0; from < mb_length(rows); from = to) {
        const mb_value *first = mb_item(rows, from);
        g_autofree char *target = mb_side_label(by, first, "target");
        g_autofree char *baseline = mb_side_label(by, first, "baseline");
        while (to < mb_length(rows) && same_sides(first, mb_item(rows, to)))
            to++;
        say("Target:   ", target, as_markdown);
        say("Baseline: ", baseline, as_markdown);
        print_rows(rows, from, to, as_markdown);
    }
    say_tally(rows, as_markdown);
    say_unmatched(mb_get(comparison, "unmatched"), as_markdown);
    say_findings(comparison, as_markdown);
}
