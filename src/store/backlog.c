#include "store/backlog.h"

#include <string.h>

#include "madbench/task.h"
#include "store/sweep_paths.h"
#include "util/files.h"
#include "util/yaml_read.h"
#include "util/yaml_write.h"

struct mb_backlog {
    const mb_ledger *ledger;
    const mb_sweep *sweep;
    unsigned chain_start;
    guint8 *listed;          /* per task */
    GHashTable *edited_args; /* task to its args, where failed.yml differs from the ledger */
};

/* PyYAML writes 1.0e-05 and .inf where the script got 1e-05 and inf, which the row has. */
static bool is_same_argument(const mb_value *listed, const mb_value *known)
{
    const char *text = mb_word(listed);
    double a, b;

    if (mb_value_equal(listed, known) || g_str_equal(text, mb_word(known)))
        return true;
    if (g_str_has_suffix(text, ".inf") || g_str_equal(text, ".nan"))
        return g_str_has_suffix(mb_word(known), text + strlen(text) - 3);
    return strstr(text, ".0e") && mb_parse_real(text, &a) && mb_parse_real(mb_word(known), &b) &&
           a == b;
}

static bool read_failure(const mb_value *failure, void *context, GError **error)
{
    mb_backlog *backlog = context;
    size_t task;

    if (!mb_find_task(backlog->sweep, mb_get_text(failure, "mg_version"),
                      mb_get_text(failure, "invocation_id"), mb_get_text(failure, "repetition"),
                      &task))
        return mb_fail_at(error, failure,
                          "this entry's mg_version, invocation_id and repetition name nothing in "
                          "the run's test.yml; correct or remove it");
    backlog->listed[task] = true;

    g_autoptr(mb_value) known = mb_ledger_args(backlog->ledger, task);
    g_autoptr(mb_value) args = mb_map();
    bool edited = false;
    for (size_t i = 0; i < mb_length(known); i++) {
        const char *name = mb_text(mb_key(known, i));
        const mb_value *listed = mb_get(mb_get(failure, "args"), name);
        if (!listed)
            return mb_fail_at(error, failure, "this entry's args lack '%s'; add it", name);

        bool same = is_same_argument(listed, mb_item(known, i));
        mb_set(args, name, mb_value_ref(same ? mb_item(known, i) : listed));
        edited |= !same;
    }
    if (edited)
        g_hash_table_insert(backlog->edited_args, GSIZE_TO_POINTER(task), g_steal_pointer(&args));
    return true;
}

mb_backlog *mb_backlog_new(const mb_ledger *ledger, const mb_run_folder *folder,
                           unsigned chain_start, GError **error)
{
    g_autoptr(mb_backlog) backlog = g_new(mb_backlog, 1);

    *backlog = (mb_backlog){
        .ledger = ledger,
        .sweep = mb_ledger_sweep(ledger),
        .chain_start = chain_start,
        .listed = g_new0(guint8, mb_ledger_sweep(ledger)->n_tasks),
        .edited_args = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)mb_value_unref),
    };
    if (chain_start == 0)
        return g_steal_pointer(&backlog);

    g_autofree char *dir = mb_try_dir(folder, chain_start - 1);
    g_autofree char *path = g_build_filename(dir, MB_FAILED_YML, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS) &&
        !mb_yaml_read_items(path, "failures", read_failure, backlog, error))
        return NULL;
    return g_steal_pointer(&backlog);
}

void mb_backlog_free(mb_backlog *backlog)
{
    if (!backlog)
        return;
    g_hash_table_unref(backlog->edited_args);
    g_free(backlog->listed);
    g_free(backlog);
}

bool mb_backlog_has(const mb_backlog *backlog, size_t task)
{
    mb_entry entry = mb_ledger_entry(backlog->ledger, task);

    if (!entry.try_after || entry.exit_code == MB_EXIT_UNFINISHED)
        return mb_sweep_includes(backlog->sweep, task);
    return entry.try_after <= backlog->chain_start && (entry.exit_code || backlog->listed[task]);
}

bool mb_backlog_is_special(const mb_backlog *backlog, size_t task)
{
    return mb_ledger_entry(backlog->ledger, task).try_after ||
           g_hash_table_contains(backlog->edited_args, GSIZE_TO_POINTER(task));
}

mb_value *mb_backlog_args(const mb_backlog *backlog, size_t task)
{
    const mb_value *edited = g_hash_table_lookup(backlog->edited_args, GSIZE_TO_POINTER(task));

    return edited ? mb_value_ref(edited) : mb_ledger_args(backlog->ledger, task);
}

/* 0 if the task is not to be listed. */
static int listed_exit_code(const mb_backlog *backlog, size_t task)
{
    return mb_backlog_has(backlog, task) ? MB_EXIT_UNFINISHED
                                         : mb_ledger_entry(backlog->ledger, task).exit_code;
}

static void put_failure(const mb_backlog *backlog, size_t task, mb_yaml_writer *writer)
{
    mb_task_name name = mb_name_task(backlog->sweep, task);
    g_autoptr(mb_value) failure = mb_map();

    mb_set(failure, "invocation_id", mb_string(name.invocation.text));
    mb_set(failure, "repetition", mb_string(name.repetition.text));
    mb_set(failure, "mg_version", mb_string(name.version));
    mb_set(failure, "exit_code", mb_int(listed_exit_code(backlog, task)));
    mb_set(failure, "args", mb_backlog_args(backlog, task));
    mb_yaml_put_value(writer, failure);
}

bool mb_backlog_write_failures(const mb_backlog *backlog, const mb_try *try, GError **error)
{
    gint64 n_total = 0, n_failed = 0;

    for (size_t task = 0; task < backlog->sweep->n_tasks; task++) {
        bool failed = listed_exit_code(backlog, task) != 0;
        n_failed += failed;
        n_total += failed || mb_ledger_entry(backlog->ledger, task).try_after == try->number + 1;
    }
    if (n_failed == 0)
        return true;

    g_autofree char *path = g_build_filename(try->dir, MB_FAILED_YML, NULL);
    g_autoptr(mb_draft) draft = mb_draft_open(path, error);
    g_autoptr(mb_value) head = mb_map();
    if (!draft)
        return false;
    mb_set(head, "test_name", mb_string(backlog->sweep->test->name));
    mb_set(head, "timestamp", mb_string(mb_get_text(try->record, "timestamp")));
    mb_set(head, "hostname", mb_string(mb_get_text(mb_get(try->record, "hardware"), "hostname")));
    mb_set(head, "n_total", mb_int(n_total));
    mb_set(head, "n_failed", mb_int(n_failed));
    mb_set(head, "retry_of", mb_value_ref(mb_get(try->record, "retry_of")));

    mb_yaml_writer *writer = mb_yaml_begin(draft->stream);
    mb_yaml_put_members(writer, head);
    mb_yaml_put_string(writer, "failures");
    mb_yaml_open(writer, MB_LIST);
    for (size_t task = 0; task < backlog->sweep->n_tasks; task++) {
        if (listed_exit_code(backlog, task) != 0)
            put_failure(backlog, task, writer);
    }
    mb_yaml_close(writer, MB_LIST);
    mb_yaml_end(writer);
    return mb_draft_commit(draft, error);
}
