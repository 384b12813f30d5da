#include "store/roster.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/journal.h"
#include "util/files.h"
#include "util/number.h"

#define RUN_DIR_SUFFIX ".run"

static void clear_task(void *task)
{
    g_strfreev(((mb_roster_task *)task)->fields);
}

mb_roster *mb_roster_new(void)
{
    mb_roster *roster = g_new0(mb_roster, 1);

    roster->tasks = g_array_new(FALSE, FALSE, sizeof(mb_roster_task));
    roster->numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_array_set_clear_func(roster->tasks, clear_task);
    return roster;
}

void mb_roster_free(mb_roster *roster)
{
    if (!roster)
        return;
    g_array_unref(roster->tasks);
    g_hash_table_unref(roster->numbers);
    g_free(roster);
}

mb_roster_task *mb_roster_at(const mb_roster *roster, size_t task)
{
    return &g_array_index(roster->tasks, mb_roster_task, task);
}

static void add_fields(GString *row, char *const *fields, size_t n_fields)
{
    for (size_t i = 0; i < n_fields; i++)
        mb_tasks_add(row, fields[i]);
}

static char *key_of(char *const *fields, size_t n_fields)
{
    GString *key = g_string_new(NULL);

    add_fields(key, fields, n_fields);
    return g_string_free(key, FALSE);
}

void mb_roster_add(mb_roster *roster, char *const *fields, size_t n_fields, guint line)
{
    g_autofree char *key = key_of(fields, n_fields);

    if (g_hash_table_contains(roster->numbers, key))
        return;

    mb_roster_task task = {
        .fields = g_new0(char *, n_fields + 1), .n_parameters = (guint)n_fields - 1, .line = line};
    for (size_t i = 0; i < n_fields; i++)
        task.fields[i] = g_strdup(fields[i]);
    g_array_append_val(roster->tasks, task);
    g_hash_table_insert(roster->numbers, g_steal_pointer(&key),
                        GUINT_TO_POINTER(roster->tasks->len));
    roster->most_parameters = MAX(roster->most_parameters, task.n_parameters);
}

static bool find_with(const mb_roster *roster, const mb_tasks_row *row, size_t n_parameters,
                      size_t *task)
{
    g_autofree char *key = key_of(row->fields + 1, n_parameters + 1);

    *task = GPOINTER_TO_SIZE(g_hash_table_lookup(roster->numbers, key));
    return (*task)-- > 0;
}

/* Rows do not say where their parameters end. Older formats have fewer fields after them. */
static bool find_task(const mb_roster *roster, const mb_tasks_row *row, size_t *task)
{
    if (row->n_fields >= 2 + MB_N_RESULT_FIELDS &&
        find_with(roster, row, row->n_fields - 2 - MB_N_RESULT_FIELDS, task))
        return true;
    for (size_t n = MIN(roster->most_parameters, row->n_fields - 2) + 1; n-- > 0;) {
        if (find_with(roster, row, n, task))
            return true;
    }
    return false;
}

static bool parse_status(const char *text, mb_status *status)
{
    static const mb_status known[] = {MB_FINISHED, MB_ERRORED, MB_TIMEOUT, MB_MEMOUT, MB_CRASHED};

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        *status = known[i];
        if (strcmp(text, mb_status_name(*status)) == 0)
            return true;
    }
    return false;
}

static void set_result(mb_roster_task *task, mb_status status, const char *const *result)
{
    task->has_result = true;
    task->status = status;
    if (!mb_parse_real(result[MB_TIME], &task->user_s))
        task->user_s = 0;
}

void mb_roster_note_appended(mb_roster *roster, size_t task, mb_status status,
                             const char *const *result, size_t size)
{
    set_result(mb_roster_at(roster, task), status, result);
    roster->read_size += size;
}

static void enter_result(mb_roster *roster, const mb_tasks_row *row, mb_result_listener *listen,
                         void *context)
{
    const char *result[MB_N_RESULT_FIELDS];
    mb_status status;
    size_t number;

    if (!parse_status(row->fields[0], &status) || !find_task(roster, row, &number))
        return;

    mb_roster_task *task = mb_roster_at(roster, number);
    if (task->has_result && task->status == MB_FINISHED && status != MB_FINISHED)
        return;
    for (size_t i = 0, field = 2 + task->n_parameters; i < MB_N_RESULT_FIELDS; i++, field++)
        result[i] = field < row->n_fields ? row->fields[field] : "";
    task->result_line = row->line;
    set_result(task, status, result);
    if (listen)
        listen(context, number, result);
}

bool mb_roster_read(mb_roster *roster, const char *path, mb_result_listener *listen, void *context,
                    GError **error)
{
    struct stat info;

    if (stat(path, &info) != 0)
        return mb_fail_errno(error, errno, "cannot read %s", path);
    if (info.st_ino != roster->inode || (size_t)info.st_size < roster->read_size) {
        for (guint i = 0; i < roster->tasks->len; i++)
            mb_roster_at(roster, i)->has_result = false;
        roster->inode = info.st_ino;
        roster->read_size = 0;
        listen = NULL;
    }

    g_autoptr(mb_tasks_reader) reader = mb_tasks_open_at(path, roster->read_size, error);
    if (!reader)
        return false;
    for (const mb_tasks_row *row; (row = mb_tasks_next(reader));) {
        if (!row->is_whole || row->n_fields < 2)
            continue;
        if (strcmp(row->fields[0], "execute") == 0)
            mb_roster_add(roster, row->fields + 1, row->n_fields - 1, row->line);
        else
            enter_result(roster, row, listen, context);
    }
    roster->read_size = MAX(roster->read_size, mb_tasks_whole_size(reader));
    return true;
}

bool mb_roster_cut_torn_row(const mb_roster *roster, const char *path, GError **error)
{
    return truncate(path, (off_t)roster->read_size) == 0 ||
           mb_fail_errno(error, errno, "cannot write %s", path);
}

static void begin_row(const mb_roster_task *task, const char *kind, GString *row)
{
    mb_tasks_add(row, kind);
    add_fields(row, task->fields, task->n_parameters + 1);
}

void mb_roster_format_result(const mb_roster *roster, size_t task, mb_status status,
                             const char *const *result, GString *row)
{
    begin_row(mb_roster_at(roster, task), mb_status_name(status), row);
    add_fields(row, (char *const *)result, MB_N_RESULT_FIELDS);
    mb_tasks_end_row(row);
}

static void write_row(GString *row, FILE *stream)
{
    mb_tasks_end_row(row);
    fwrite(row->str, 1, row->len, stream);
    g_string_truncate(row, 0);
}

bool mb_roster_write(const mb_roster *roster, const char *source, const char *path, GError **error)
{
    g_autoptr(mb_tasks_reader) reader = source ? mb_tasks_open(source, error) : NULL;
    g_autoptr(mb_draft) draft = source && !reader ? NULL : mb_draft_open(path, error);
    g_autoptr(GString) text = g_string_new(NULL);
    size_t task;

    if (!draft)
        return false;
    for (task = 0; task < roster->tasks->len; task++) {
        begin_row(mb_roster_at(roster, task), "execute", text);
        write_row(text, draft->stream);
    }
    for (const mb_tasks_row *row; reader && (row = mb_tasks_next(reader));) {
        if (row->n_fields < 2 || !find_task(roster, row, &task) ||
            !mb_roster_at(roster, task)->has_result ||
            mb_roster_at(roster, task)->result_line != row->line)
            continue;
        add_fields(text, row->fields, row->n_fields);
        write_row(text, draft->stream);
    }
    return mb_draft_commit(draft, error);
}

char *mb_tasks_run_dir(const char *path)
{
    return g_strconcat(path, RUN_DIR_SUFFIX, NULL);
}

char *mb_tasks_file_of(const char *run_dir)
{
    g_autofree char *path = g_str_has_suffix(run_dir, RUN_DIR_SUFFIX)
                                ? g_strndup(run_dir, strlen(run_dir) - strlen(RUN_DIR_SUFFIX))
                                : NULL;

    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

char *mb_tasks_backup_name(const char *path)
{
    for (unsigned number = 1;; number++) {
        g_autofree char *name = g_strdup_printf("%s.%u.bak", path, number);
        g_autofree char *run_dir = mb_tasks_run_dir(name);
        if (!g_file_test(name, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK) &&
            !g_file_test(run_dir, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&name);
    }
}
