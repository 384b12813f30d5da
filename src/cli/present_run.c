#include "cli/present.h"

#include "cli/console.h"
#include "util/files.h"
#include "util/table.h"
#include "util/text.h"

#define STDERR_LINES 5
#define STDERR_BYTES 1000

static void add_cells(mb_table *table, const mb_value *cells)
{
    mb_table_start_row(table);
    for (size_t i = 0; i < mb_length(cells); i++)
        mb_table_add(table, "%s", mb_word(mb_item(cells, i)));
}

static void print_summary(const mb_value *report, FILE *stream)
{
    const mb_value *rows = mb_get(report, "rows");
    gint64 n_hidden = mb_get_int(report, "n_rows", 0) - (gint64)mb_length(rows);
    g_autoptr(mb_table) table = mb_table_new();

    if (mb_length(rows) == 0)
        return;
    add_cells(table, mb_get(report, "columns"));
    for (size_t i = 0; i < mb_length(rows); i++)
        add_cells(table, mb_item(rows, i));
    fputc('\n', stream);
    mb_table_print(table, stream);
    if (n_hidden > 0)
        mb_print_line(stream, "... and %" G_GINT64_FORMAT " more in %s", n_hidden,
                      mb_get(report, "table_file") ? mb_get_text(report, "table_file")
                                                   : "summary.csv");
    fputc('\n', stream);
}

static void print_failure(const mb_value *failure, FILE *stream)
{
    const char *path = mb_get_text(failure, "stderr_path");
    g_autofree char *end = path ? mb_file_read_end(path, STDERR_BYTES) : g_strdup("");
    g_autoptr(GPtrArray) lines = mb_last_lines(end, STDERR_LINES);

    mb_print_line(stream, "Failed: %s", mb_get_text(failure, "line"));
    for (guint i = 0; i < lines->len; i++)
        mb_print_line(stream, "  | %s", (char *)lines->pdata[i]);
    if (lines->len > 0)
        mb_print_line(stream, "  in %s", mb_path_for_display(path));
}

char *mb_describe_state(const mb_value *run)
{
    gint64 n_total = mb_get_int(run, "n_total", 0),
           n_successful = mb_get_int(run, "n_successful", 0);
    gint64 n_unfinished = mb_get_int(run, "n_unfinished", 0);
    gint64 n_failed = n_total - n_successful - n_unfinished;
    GString *line = g_string_new(NULL);

    g_string_printf(
        line, "%s is %s",
        mb_path_for_display(mb_get_text(run, mb_get(run, "tasks_file") ? "tasks_file" : "run_dir")),
        mb_get_text(run, "state"));
    if (mb_get(run, "job_id"))
        g_string_append_printf(line, " (job %s)", mb_get_text(run, "job_id"));
    g_string_append_printf(line, ": %" G_GINT64_FORMAT "/%" G_GINT64_FORMAT " succeeded",
                           n_successful, n_total);
    if (n_failed > 0)
        g_string_append_printf(line, ", %" G_GINT64_FORMAT " failed", n_failed);
    if (n_unfinished > 0)
        g_string_append_printf(line, ", %" G_GINT64_FORMAT " unfinished", n_unfinished);
    if (mb_get(run, "reason"))
        g_string_append_printf(line, "; %s", mb_get_text(run, "reason"));
    return g_string_free(line, FALSE);
}

void mb_present_next_steps(const mb_watch *watch, FILE *stream)
{
    g_autoptr(mb_value) run = mb_watch_describe(watch);
    g_autofree char *state = mb_describe_state(run);
    g_autofree char *word = mb_shell_word(mb_path_for_display(mb_run_handle(watch->work)));

    mb_print_line(stream, "%s", state);
    if (!mb_watch_is_over(watch)) {
        mb_print_line(stream, "To follow it: madbench wait %s", word);
        mb_print_line(stream, "To stop it:   madbench cancel %s", word);
    } else if (!mb_watch_is_well(watch)) {
        mb_print_line(stream, "To run the rest: madbench retry %s", word);
    }
}

void mb_present_run(const mb_watch *watch, FILE *stream)
{
    g_autoptr(mb_value) report = watch->work->ops->report(watch->work);
    const mb_value *failures = mb_get(report, "failures");

    print_summary(report, stream);
    for (size_t i = 0; i < mb_length(failures); i++)
        print_failure(mb_item(failures, i), stream);
    if (mb_length(failures) > 0)
        fputc('\n', stream);
    mb_present_next_steps(watch, stream);
}
