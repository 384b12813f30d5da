#include "store/journal.h"

#include "store/sweep_paths.h"
#include "util/csv.h"

struct mb_journal {
    const mb_sweep *sweep;
    mb_appender *appender;
    GString *row;
    gint64 stamped_s; /* formatting a time is slow enough to remember the last */
    mb_short_text stamp;
};

mb_journal *mb_journal_create(const mb_sweep *sweep, const mb_try *try, GError **error)
{
    g_autoptr(mb_journal) journal = g_new(mb_journal, 1);
    GString *row = g_string_new("timestamp,mg_version,");

    *journal = (mb_journal){.sweep = sweep, .row = row, .stamped_s = -1};
    for (size_t i = 0; i < mb_length(sweep->test->args); i++)
        mb_csv_add(row, mb_text(mb_key(sweep->test->args, i)));
    for (size_t i = 0; i < mb_length(sweep->test->outputs); i++)
        mb_csv_add(row, mb_text(mb_item(sweep->test->outputs, i)));
    g_string_append(row, "exit_code,wall_time,invocation_id,repetition\n");
    journal->appender = mb_appender_create(try, "mg_version,invocation_id,repetition",
                                           MB_RESULTS_CSV, row->str, error);
    return journal->appender ? g_steal_pointer(&journal) : NULL;
}

static void add_result(mb_journal *journal, const mb_task_name *name, const mb_value *args,
                       const mb_value *outputs, const mb_outcome *outcome)
{
    const mb_value *declared = journal->sweep->test->outputs;
    GString *row = g_string_truncate(journal->row, 0);

    if (journal->stamped_s != outcome->started_s)
        journal->stamp = mb_format_timestamp(outcome->started_s);
    journal->stamped_s = outcome->started_s;
    mb_csv_add(row, journal->stamp.text);
    mb_csv_add(row, name->version);
    for (size_t i = 0; i < mb_length(args); i++)
        mb_csv_add(row, mb_cell_text(mb_item(args, i)));
    for (size_t i = 0; i < mb_length(declared); i++)
        mb_csv_add(row, mb_output_text(mb_get(outputs, mb_text(mb_item(declared, i)))));
    g_string_append(row, outcome->exit_code < 0 ? "-" : "");
    mb_csv_add(row, mb_format_padded((uint64_t)ABS(outcome->exit_code), 1).text);
    mb_csv_add(row, mb_format_seconds(outcome->wall_ns, 2).text);
    mb_csv_add(row, name->invocation.text);
    mb_csv_add(row, name->repetition.text);
}

bool mb_journal_append(mb_journal *journal, size_t task, const mb_value *args,
                       const mb_value *outputs, const mb_measurement *measurement, GError **error)
{
    mb_task_name name = mb_name_task(journal->sweep, task);
    const char *key[] = {name.version, name.invocation.text, name.repetition.text, NULL};

    add_result(journal, &name, args, outputs, &measurement->outcome);
    mb_csv_end_row(journal->row);
    return mb_appender_add(journal->appender, key, measurement, journal->row->str, error);
}

bool mb_journal_close(mb_journal *journal, GError **error)
{
    return mb_appender_close(journal->appender, error);
}

void mb_journal_free(mb_journal *journal)
{
    if (!journal)
        return;
    mb_appender_free(journal->appender);
    g_string_free(journal->row, TRUE);
    g_free(journal);
}

bool mb_journal_repair(const mb_try *try, GError **error)
{
    size_t n_rows = SIZE_MAX;

    return mb_trim_rows(try, MB_RESULTS_CSV, &n_rows, error) &&
           mb_trim_rows(try, MB_MEASUREMENTS_CSV, &n_rows, error);
}
