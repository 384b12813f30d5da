#include "store/appender.h"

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
} growing_file;

struct mb_appender {
    growing_file record, measurements;
    GString *row;
    uint64_t synced_ns;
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

const char *mb_output_text(const mb_value *value)
{
    const char *text = mb_cell_text(value);

    if (mb_kind_of(value) != MB_NUMBER || g_ascii_isdigit(text[*text == '-']))
        return text;
    return *text == 'N' ? "nan" : *text == '-' ? "-inf" : "inf";
}

static bool write_text(growing_file *file, const char *text, GError **error)
{
    size_t size = strlen(text);
    int failure = mb_write_all(file->fd, text, size);

    if (!failure)
        file->size += (off_t)size;
    return !failure || mb_fail_errno(error, failure, "cannot write %s", file->path);
}

static bool create_file(growing_file *file, const mb_try *try, const char *name, const char *header,
                        GError **error)
{
    file->path = g_build_filename(try->dir, name, NULL);
    file->fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (file->fd < 0)
        return mb_fail_errno(error, errno, "cannot create %s", file->path);
    return write_text(file, header, error);
}

static bool reopen_file(growing_file *file, const char *path, GError **error)
{
    file->path = g_strdup(path);
    file->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    file->size = file->fd < 0 ? 0 : lseek(file->fd, 0, SEEK_END);
    return file->fd >= 0 || mb_fail_errno(error, errno, "cannot write %s", path);
}

mb_appender *mb_appender_create(const mb_try *try, const char *key_columns, const char *record_name,
                                const char *record_header, GError **error)
{
    g_autoptr(mb_appender) appender = g_new(mb_appender, 1);
    GString *row = g_string_new(key_columns);

    *appender =
        (mb_appender){.record.fd = -1, .measurements.fd = -1, .row = row, .synced_ns = mb_now_ns()};
    g_string_append(
        row, ",status,wall_s,user_s,sys_s,maxrss_kb,node,cpus,gpus,slurm_step,foreign_cpu\n");
    if (!create_file(&appender->measurements, try, MB_MEASUREMENTS_CSV, row->str, error) ||
        !(record_header ? create_file(&appender->record, try, record_name, record_header, error)
                        : reopen_file(&appender->record, record_name, error)))
        return NULL;
    return g_steal_pointer(&appender);
}

static const char *format_measurement(GString *row, const char *const *key,
                                      const mb_measurement *measurement)
{
    const mb_outcome *outcome = &measurement->outcome;

    g_string_truncate(row, 0);
    for (; *key; key++)
        mb_csv_add(row, *key);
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
    mb_csv_end_row(row);
    return row->str;
}

static bool sync_file(const growing_file *file, GError **error)
{
    return fsync(file->fd) == 0 || errno == EINVAL ||
           mb_fail_errno(error, errno, "cannot write %s", file->path);
}

bool mb_appender_add(mb_appender *appender, const char *const *key,
                     const mb_measurement *measurement, const char *line, GError **error)
{
    off_t measurements_size = appender->measurements.size;

    if ((measurement && !write_text(&appender->measurements,
                                    format_measurement(appender->row, key, measurement), error)) ||
        !write_text(&appender->record, line, error)) {
        /* Should these fail too, readers pass over a torn row. */
        G_GNUC_UNUSED int cut = ftruncate(appender->measurements.fd, measurements_size) |
                                ftruncate(appender->record.fd, appender->record.size);
        return false;
    }
    if (mb_now_ns() - appender->synced_ns < SYNC_INTERVAL_NS)
        return true;

    bool synced = sync_file(&appender->measurements, error) && sync_file(&appender->record, error);
    appender->synced_ns = mb_now_ns();
    return synced;
}

static bool close_file(growing_file *file, GError **error)
{
    int result = close(file->fd);

    file->fd = -1;
    return result == 0 || mb_fail_errno(error, errno, "cannot write %s", file->path);
}

bool mb_appender_close(mb_appender *appender, GError **error)
{
    return close_file(&appender->measurements, error) && close_file(&appender->record, error);
}

void mb_appender_free(mb_appender *appender)
{
    if (!appender)
        return;
    mb_close_fd(&appender->record.fd);
    mb_close_fd(&appender->measurements.fd);
    g_free(appender->record.path);
    g_free(appender->measurements.path);
    g_string_free(appender->row, TRUE);
    g_free(appender);
}

bool mb_trim_rows(const mb_try *try, const char *name, size_t *n_rows, GError **error)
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
