#include "store/audit.h"

#include <errno.h>
#include <string.h>

#include "store/sweep_paths.h"
#include "util/files.h"
#include "util/text.h"
#include "util/yaml_write.h"

char *mb_command_text(const char *script, const mb_value *args)
{
    GString *command = g_string_new(script);

    for (size_t i = 0; i < mb_length(args); i++)
        mb_append_printable(g_string_append_c(command, ' '), mb_word(mb_item(args, i)));
    return g_string_free(command, FALSE);
}

void mb_append_verdict(GString *line, const mb_sweep *sweep, const mb_row *row, const char *command,
                       bool for_log)
{
    mb_task_name name = mb_name_task(sweep, row->task);
    g_autofree char *label = for_log ? mb_task_log_label(&name) : mb_task_label(&name);
    bool explains = row->exit_code < 0 || strcmp(row->status, "crash") == 0;

    if (row->exit_code == 0)
        g_string_append(line, "[OK] ");
    else
        g_string_append_printf(line, "[FAILED (exit %d)] ", row->exit_code);
    for (const char *const *part =
             (const char *[]){label, "  ", command, "  (", row->wall_time, "s)", NULL};
         *part; part++)
        g_string_append(line, *part);
    if (explains && *row->status)
        g_string_append_printf(line, " %s", row->status);
}

static void add_path(mb_value *head, const char *key, const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);

    if (g_file_test(path, G_FILE_TEST_EXISTS))
        mb_set(head, key, mb_string(path));
}

static mb_value *audit_head(const mb_sweep *sweep, const mb_run_folder *folder, const mb_try *try,
                            const char *script)
{
    mb_value *head = mb_map();

    mb_merge(head, try->record);
    mb_set(head, "description",
           mb_string(sweep->test->description ? sweep->test->description : ""));
    mb_set(head, "dry_run", mb_bool(false));
    mb_set(head, "script", mb_string(script));
    mb_set(head, "test_definition", mb_value_ref(sweep->test->file->root));
    mb_set(head, "result_dir", mb_string(folder->dir));
    add_path(head, "csv_path", try->dir, MB_RESULTS_CSV);
    add_path(head, "summary_csv_path", folder->dir, MB_SUMMARY_CSV);
    add_path(head, "failed_yml_path", try->dir, MB_FAILED_YML);
    add_path(head, "try_yml_path", try->dir, "try.yml");
    add_path(head, "metadata_yml_path", folder->dir, "metadata.yml");
    if (mb_get(try->record, "retry_of"))
        mb_set(head, "retry_n_units", mb_value_ref(mb_get(try->record, "n_planned")));
    return head;
}

/* One per version and point; for a retry, one per repetition. */
static void put_commands(const mb_ledger *ledger, const mb_try *try, const char *script,
                         mb_yaml_writer *writer)
{
    const mb_sweep *sweep = mb_ledger_sweep(ledger);

    mb_yaml_put_string(writer, "commands");
    mb_yaml_open(writer, MB_LIST);
    for (size_t task = 0; task < (try->number ? sweep->n_tasks : sweep->n_cells); task++) {
        if (try->number ? mb_ledger_entry(ledger, task).try_after != try->number + 1
                        : !mb_sweep_includes(sweep, task))
            continue;

        g_autoptr(mb_value) args = mb_ledger_args(ledger, task);
        g_autofree char *command = mb_command_text(script, args);
        mb_yaml_put_string(writer, command);
    }
    mb_yaml_close(writer, MB_LIST);
}

static void put_result(const mb_sweep *sweep, const mb_row *row, const char *command,
                       mb_yaml_writer *writer)
{
    mb_task_name name = mb_name_task(sweep, row->task);
    const char *const texts[] = {"command",    command,      "invocation_id", name.invocation.text,
                                 "mg_version", name.version, "repetition",    name.repetition.text,
                                 "exit_code"};
    char exit_code[16];

    g_snprintf(exit_code, sizeof exit_code, "%d", row->exit_code);
    mb_yaml_open(writer, MB_MAP);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        mb_yaml_put_string(writer, texts[i]);
    mb_yaml_put_number(writer, exit_code);
    mb_yaml_put_string(writer, "wall_time");
    mb_yaml_put_number(writer, row->wall_time);
    mb_yaml_close(writer, MB_MAP);
}

static bool put_results(const mb_ledger *ledger, const mb_try *try, const char *script,
                        mb_yaml_writer *writer, FILE *main_log, GError **error)
{
    const mb_sweep *sweep = mb_ledger_sweep(ledger);
    g_autoptr(mb_rows) rows = mb_rows_open(sweep, try->dir, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    const mb_row *row;
    bool readable;

    mb_yaml_put_string(writer, "results");
    mb_yaml_open(writer, MB_LIST);
    while ((readable = mb_rows_next(rows, &row, error)) && row) {
        g_autoptr(mb_value) args = mb_ledger_args(ledger, row->task);
        g_autofree char *command = mb_command_text(script, args);
        put_result(sweep, row, command, writer);
        mb_append_verdict(g_string_assign(line, "  "), sweep, row, command, true);
        fputs(g_string_append_c(line, '\n')->str, main_log);
    }
    mb_yaml_close(writer, MB_LIST);
    return readable;
}

static void list_paths(const mb_value *head, const char *archive, FILE *main_log)
{
    static const char *const labels[][2] = {{"csv_path", "Results CSV"},
                                            {"summary_csv_path", "Summary CSV"},
                                            {"failed_yml_path", "Failed summary"}};
    const mb_value *run_dirs = mb_get(head, "run_dirs");

    for (size_t i = 0; mb_kind_of(run_dirs) == MB_MAP && i < mb_length(run_dirs); i++)
        fprintf(main_log, "[madbench] Workdir [mg_version=%s]: %s\n", mb_text(mb_key(run_dirs, i)),
                mb_word(mb_item(run_dirs, i)));
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        if (mb_get_text(head, labels[i][0]))
            fprintf(main_log, "[madbench] %s: %s\n", labels[i][1], mb_get_text(head, labels[i][0]));
    }
    fprintf(main_log, "[madbench] Log archive: %s\n", archive);
}

bool mb_audit_write(const mb_ledger *ledger, const mb_run_folder *folder, const mb_try *try,
                    const char *script, GError **error)
{
    g_autofree char *path = g_build_filename(try->logs_dir, "try.yml", NULL);
    g_autofree char *log_path = mb_try_main_log(try);
    g_autofree char *archive = mb_try_archive_path(folder, try);

    /* Done already, gone, or the logs share the results' folder, whose try.yml is the record. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) || !g_file_test(try->logs_dir, G_FILE_TEST_IS_DIR))
        return true;

    g_autoptr(mb_value) head = audit_head(mb_ledger_sweep(ledger), folder, try, script);
    g_autoptr(mb_draft) draft = mb_draft_open(path, error);
    if (!draft)
        return false;

    FILE *main_log = fopen(log_path, "ae");
    if (!main_log)
        return mb_fail_errno(error, errno, "cannot write %s", log_path);

    mb_yaml_writer *writer = mb_yaml_begin(draft->stream);
    mb_yaml_put_members(writer, head);
    put_commands(ledger, try, script, writer);
    bool readable = put_results(ledger, try, script, writer, main_log, error);
    mb_yaml_end(writer);
    list_paths(head, archive, main_log);
    if (fclose(main_log) != 0 && readable)
        return mb_fail_errno(error, errno, "cannot write %s", log_path);
    return readable && mb_draft_commit(draft, error);
}
