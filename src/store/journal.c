#include "store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "store/sweep_paths.h"
#include "util/csv.h"
#include "util/process.h"

/* Bounds the work that a power cut or a dead node can take, and lets other NFS clients see it. */
#define SYNC_INTERVAL_NS (5 * MB_SECOND)

typedef struct {
    char *path;
    int fd;
    off_t size;
} csv_file;

struct mb_journal {
    const mb_sweep *sweep;
    csv_file results, measurements;
    GString *row;
    uint64_t synced_ns;
    gint64 stamped_s; /* formatting a time is slow enough to remember the last */
    mb_short_text stamp;
};

const char *mb_status_name(mb_status status)
{
    static const char *const names[] = {
        [MB_FINISHED] = "finished",       [MB_ERRORED] = "error", [MB_CRASHED] = "crash",
        [MB_INTERRUPTED] = "interrupted", [MB_LOST] = "lost",     [MB_BLOCKED] = "blocked",
        [MB_TIMEOUT] = "timeout",         [MB_MEMOUT] = "memout",
    };

    return names[status];
}

const char *mb_cell_text(const mb_value *value)
{
    return mb_kind_of(value) == MB_NULL ? "" : mb_word(value);
}

static bool write_row(mb_journal *journal, csv_file *file, GError **error)
{
    mb_csv_end_row(journal->row);

    int failure = mb_write_all(file->fd, journal->row->str, journal->row->len);
    if (!failure)
        file->size += (off_t)journal->row->len;
    g_string_truncate(journal->row, 0);
    return !failure || mb_fail_errno(error, failure, "cannot write %s", file->path);
}

static bool create_file(mb_journal *journal, csv_file *file, const mb_try *try, const char *name,
                        GError **error)
{
    file->path = g_build_filename(try->dir, name, NULL);
    file->fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (file->fd < 0)
        return mb_fail_errno(error, errno, "cannot create %s", file->path);
    return write_row(journal, file, error);
}

mb_journal *mb_journal_create(const mb_sweep *sweep, const mb_try *try, GError **error)
{
    g_autoptr(mb_journal) journal = g_new(mb_journal, 1);
    GString *row = g_string_new("mg_version,invocation_id,repetition,status,wall_s,user_s,sys_s,"
                                "maxrss_kb,node,cpus,gpus,slurm_step,foreign_cpu,");

    *journal = (mb_journal){.sweep = sweep,
                            .results.fd = -1,
                            .measurements.fd = -1,
                            .row = row,
                            .synced_ns = mb_now_ns(),
                            .stamped_s = -1};
    if (!create_file(journal, &journal->measurements, try, MB_MEASUREMENTS_CSV, error))
        return NULL;
    g_string_append(row, "timestamp,mg_version,");
    for (size_t i = 0; i < mb_length(sweep->test->args); i++)
        mb_csv_add(row, mb_text(mb_key(sweep->test->args, i)));
    for (size_t i = 0; i < mb_length(sweep->test->outputs); i++)
        mb_csv_add(row, mb_text(mb_item(sweep->test->outputs, i)));
    g_string_append(row, "exit_code,wall_time,invocation_id,repetition,");
    if (!create_file(journal, &journal->results, try, MB_RESULTS_CSV, error))
        return NULL;
    return g_steal_pointer(&journal);
}

static void add_measurement(GString *row, const mb_task_name *name,
                            const mb_measurement *measurement)
{
    const mb_outcome *outcome = &measurement->outcome;

    mb_csv_add(row, name->version);
    mb_csv_add(row, name->invocation.text);
    mb_csv_add(row, name->repetition.text);
    mb_csv_add(row, mb_status_name(outcome->status));
    if (outcome->measured) {
        mb_csv_add(row, mb_format_fixed(outcome->wall_ns / 1000, 6).text);
        mb_csv_add(row, mb_format_fixed(outcome->user_us, 6).text);
        mb_csv_add(row, mb_format_fixed(outcome->sys_us, 6).text);
        mb_csv_add(row, mb_format_padded(outcome->maxrss_kb, 1).text);
    } else {
        g_string_append(row, ",,,,");
    }
    mb_csv_add(row, measurement->node);
    mb_csv_add(row, measurement->cpus);
    mb_csv_add(row, measurement->gpus);
    mb_csv_add(row, measurement->slurm_step);
    if (outcome->measured && outcome->foreign_cpu >= 0)
        mb_csv_add(row, mb_format_fixed((uint64_t)lround(outcome->foreign_cpu * 1000), 3).text);
    else
        mb_csv_add(row, NULL);
}

/* In the spelling that Python and pandas read back. */
static const char *output_text(const mb_value *value)
{
    const char *text = mb_cell_text(value);

    if (mb_kind_of(value) != MB_NUMBER || g_ascii_isdigit(text[*text == '-']))
        return text;
    return *text == 'N' ? "nan" : *text == '-' ? "-inf" : "inf";
}

static void add_result(mb_journal *journal, const mb_task_name *name, const mb_value *args,
                       const mb_value *outputs, const mb_outcome *outcome)
{
    const mb_value *declared = journal->sweep->test->outputs;
    GString *row = journal->row;

    if (journal->stamped_s != outcome->started_s)
        journal->stamp = mb_format_timestamp(outcome->started_s);
    journal->stamped_s = outcome->started_s;
    mb_csv_add(row, journal->stamp.text);
    mb_csv_add(row, name->version);
    for (size_t i = 0; i < mb_length(args); i++)
        mb_csv_add(row, mb_cell_text(mb_item(args, i)));
    for (size_t i = 0; i < mb_length(declared); i++)
        mb_csv_add(row, output_text(mb_get(outputs, mb_text(mb_item(declared, i)))));
    g_string_append(row, outcome->exit_code < 0 ? "-" : "");
    mb_csv_add(row, mb_format_padded((uint64_t)ABS(outcome->exit_code), 1).text);
    mb_csv_add(row, mb_format_seconds(outcome->wall_ns, 2).text);
    mb_csv_add(row, name->invocation.text);
    mb_csv_add(row, name->repetition.text);
}

static bool sync_file(const csv_file *file, GError **error)
{
    return fsync(file->fd) == 0 || errno == EINVAL ||
           mb_fail_errno(error, errno, "cannot write %s", file->path);
}

bool mb_journal_append(mb_journal *journal, size_t task, const mb_value *args,
                       const mb_value *outputs, const mb_measurement *measurement, GError **error)
{
    mb_task_name name = mb_name_task(journal->sweep, task);
    off_t measurements_size = journal->measurements.size;

    add_measurement(journal->row, &name, measurement);
    bool written = write_row(journal, &journal->measurements, error);
    if (written) {
        add_result(journal, &name, args, outputs, &measurement->outcome);
        written = write_row(journal, &journal->results, error);
    }
    if (!written) {
        /* Should these fail too, readers pass over a torn row. */
        G_GNUC_UNUSED int cut = ftruncate(journal->measurements.fd, measurements_size) |
                                ftruncate(journal->results.fd, journal->results.size);
        return false;
    }
    if (mb_now_ns() - journal->synced_ns < SYNC_INTERVAL_NS)
        return true;
    written = sync_file(&journal->measurements, error) && sync_file(&journal->results, error);
    journal->synced_ns = mb_now_ns();
    return written;
}

static bool close_file(csv_file *file, GError **error)
{
    int result = close(file->fd);

    file->fd = -1;
    return result == 0 || mb_fail_errno(error, errno, "cannot write %s", file->path);
}

bool mb_journal_close(mb_journal *journal, GError **error)
{
    return close_file(&journal->measurements, error) && close_file(&journal->results, error);
}

void mb_journal_free(mb_journal *journal)
{
    if (!journal)
        return;
    mb_close_fd(&journal->results.fd);
    mb_close_fd(&journal->measurements.fd);
    g_free(journal->results.path);
    g_free(journal->measurements.path);
    g_string_free(journal->row, TRUE);
    g_free(journal);
}

/* Keeps the header and at most `*n_rows` whole rows, and says how many that were. */
static bool trim(const mb_try *try, const char *name, size_t *n_rows, GError **error)
{
    g_autofree char *path = g_build_filename(try->dir, name, NULL);
    struct stat info;
    size_t kept = 0;

    if (lstat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return true;

    g_autoptr(mb_csv_reader) reader = mb_csv_open(path, error);
    if (!reader)
        return false;

    bool has_more;
    while ((has_more = mb_csv_next(reader)) && kept < *n_rows)
        kept++;

    off_t end = has_more ? mb_csv_row_start(reader) : mb_csv_offset(reader);
    *n_rows = kept;
    return end == info.st_size || (end == 0 ? unlink(path) : truncate(path, end)) == 0 ||
           mb_fail_errno(error, errno, "cannot repair %s", path);
}

bool mb_journal_repair(const mb_try *try, GError **error)
{
    size_t n_rows = SIZE_MAX;

    return trim(try, MB_RESULTS_CSV, &n_rows, error) &&
           trim(try, MB_MEASUREMENTS_CSV, &n_rows, error);
}
