#include "store/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "util/files.h"
#include "util/number.h"
#include "util/process.h"
#include "util/signals.h"
#include "util/text.h"
#include "util/yaml_read.h"

#define TIMESTAMP_LENGTH 15

static mb_run_folder *new_folder(const mb_workspace *workspace, const char *name, gint64 epoch_s)
{
    mb_run_folder *folder = g_new(mb_run_folder, 1);
    mb_short_text timestamp = mb_format_timestamp(epoch_s);

    *folder = (mb_run_folder){.dir = g_strdup_printf("%s/%s/%s_%s", workspace->results_dir, name,
                                                     g_get_host_name(), timestamp.text),
                              .timestamp = g_strdup(timestamp.text),
                              .lock_fd = -1};
    folder->tries_dir = g_strdup(folder->dir);
    mb_run_folder_find_logs(folder, workspace, name);
    return folder;
}

mb_run_folder *mb_run_folder_imagine(const mb_workspace *workspace, const char *name)
{
    return new_folder(workspace, name, time(NULL));
}

char *mb_run_folder_scratch(const mb_run_folder *folder, const char *parent, const char *name)
{
    return g_strdup_printf("%s/%s_%s", parent, name, folder->timestamp);
}

/* Creates all of them or none. Returns 0, or an errno value with `*failed` set. */
static int create_all(const GPtrArray *paths, const char **failed)
{
    for (guint i = 0; i < paths->len; i++) {
        int failure = mb_mkdir_new(paths->pdata[i]);
        if (!failure)
            continue;
        *failed = paths->pdata[i];
        while (i-- > 0)
            rmdir(paths->pdata[i]);
        return failure;
    }
    return 0;
}

static bool furnish(mb_run_folder *folder, const GString *test_source, GError **error)
{
    g_autofree char *copy = g_build_filename(folder->dir, MB_TEST_COPY, NULL);

    return mb_file_replace(copy, test_source->str, test_source->len, error) &&
           mb_run_folder_lock(folder, MB_SECOND, error);
}

mb_run_folder *mb_run_folder_claim_at(const char *dir, const GString *test_source, GError **error)
{
    g_autoptr(mb_run_folder) folder = g_new(mb_run_folder, 1);
    int failure = mb_mkdir_new(dir);

    *folder = (mb_run_folder){.dir = g_strdup(dir),
                              .tries_dir = g_strdup(dir),
                              .timestamp = g_strdup(mb_format_timestamp(time(NULL)).text),
                              .lock_fd = -1};
    mb_run_folder_keep_logs_inside(folder);
    if (failure)
        mb_set_errno(error, failure, "cannot create the folder %s", dir);
    return !failure && furnish(folder, test_source, error) ? g_steal_pointer(&folder) : NULL;
}

void mb_run_folder_keep_logs_inside(mb_run_folder *folder)
{
    folder->logs_dir = g_build_filename(folder->dir, "logs", NULL);
}

mb_run_folder *mb_run_folder_claim(const mb_workspace *workspace, const char *name,
                                   const GPtrArray *scratch_parents, const GString *test_source,
                                   GError **error)
{
    for (gint64 second = time(NULL);; second++) {
        g_autoptr(mb_run_folder) folder = new_folder(workspace, name, second);
        g_autoptr(GPtrArray) paths = mb_texts_new();
        const char *failed = NULL;
        for (guint i = 0; i < scratch_parents->len; i++)
            g_ptr_array_add(paths, mb_run_folder_scratch(folder, scratch_parents->pdata[i], name));
        if (strcmp(folder->logs_dir, folder->dir) != 0)
            g_ptr_array_add(paths, g_strdup(folder->logs_dir));
        g_ptr_array_add(paths, g_strdup(folder->dir));

        int failure = create_all(paths, &failed);
        if (failure == EEXIST)
            continue;
        if (failure) {
            mb_set_errno(error, failure, "cannot create the folder %s", failed);
            return NULL;
        }
        if (furnish(folder, test_source, error))
            return g_steal_pointer(&folder);
        for (guint i = 0; i < paths->len; i++)
            mb_remove_tree(paths->pdata[i]);
        return NULL;
    }
}

static bool is_timestamp(const char *text)
{
    return strspn(text, G_CSET_DIGITS) == 8 && text[8] == 'T' &&
           strspn(text + 9, G_CSET_DIGITS) == 6;
}

/* A label may follow it in the name. */
static const char *timestamp_in(const char *path)
{
    const char *name = strrchr(path, '/');

    for (const char *c = path + strlen(path); c > name; c--) {
        if (*c == '_' && is_timestamp(c + 1))
            return c + 1;
    }
    return NULL;
}

static char *find_timestamp(const char *dir)
{
    if (timestamp_in(dir))
        return g_strndup(timestamp_in(dir), TIMESTAMP_LENGTH);

    /* The folder has been renamed. */
    g_autofree char *path = g_build_filename(dir, "try_0", "try.yml", NULL);
    g_autofree char *nested = g_build_filename(dir, "attempts", "try_0", "try.yml", NULL);
    g_autoptr(mb_value) record =
        mb_yaml_load(g_file_test(path, G_FILE_TEST_EXISTS) ? path : nested, NULL);
    const char *recorded = mb_get_text(record, "timestamp");
    return recorded && is_timestamp(recorded) ? g_strndup(recorded, TIMESTAMP_LENGTH) : NULL;
}

mb_run_folder *mb_run_folder_open(const char *path, GError **error)
{
    g_autoptr(mb_run_folder) folder = g_new(mb_run_folder, 1);

    *folder = (mb_run_folder){.dir = mb_path_resolve(path), .lock_fd = -1};
    if (!folder->dir) {
        mb_set_errno(error, errno, "cannot open the run %s", path);
        return NULL;
    }

    g_autofree char *copy = g_build_filename(folder->dir, MB_TEST_COPY, NULL);
    if (!g_file_test(copy, G_FILE_TEST_IS_REGULAR)) {
        mb_set_error(error, MB_ERROR_NOT_FOUND,
                     "%s is not a run's folder: it has no " MB_TEST_COPY ". Name one such as "
                     "results/TEST/HOST_TIMESTAMP; 'madbench status' lists the latest",
                     path);
        return NULL;
    }
    folder->tries_dir = g_strdup(folder->dir);
    folder->timestamp = find_timestamp(folder->dir);
    if (!folder->timestamp) {
        mb_set_error(error, MB_ERROR_INVALID,
                     "%s: a run's folder has a name that ends in _YYYYMMDDTHHMMSS; rename it back",
                     path);
        return NULL;
    }
    return g_steal_pointer(&folder);
}

void mb_run_folder_find_logs(mb_run_folder *folder, const mb_workspace *workspace, const char *name)
{
    folder->logs_dir = g_build_filename(workspace->logs_dir, name, strrchr(folder->dir, '/'), NULL);
}

void mb_run_folder_nest_tries(mb_run_folder *folder, const char *subdir)
{
    g_free(folder->tries_dir);
    folder->tries_dir = g_build_filename(folder->dir, subdir, NULL);
}

void mb_run_folder_free(mb_run_folder *folder)
{
    if (!folder)
        return;
    mb_run_folder_unlock(folder);
    g_free(folder->dir);
    g_free(folder->tries_dir);
    g_free(folder->logs_dir);
    g_free(folder->timestamp);
    g_free(folder);
}

static int compare_by_time(const void *a, const void *b)
{
    return strcmp(timestamp_in(*(char *const *)a), timestamp_in(*(char *const *)b));
}

GPtrArray *mb_run_folders_of(const mb_workspace *workspace, const char *name)
{
    g_autofree char *parent = g_build_filename(workspace->results_dir, name, NULL);
    g_autoptr(GPtrArray) names = mb_dir_list(parent, NULL);
    GPtrArray *runs = mb_texts_new();

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(parent, names->pdata[i], NULL);
        if (timestamp_in(path) && !g_str_has_suffix(path, ".tar.gz"))
            g_ptr_array_add(runs, g_steal_pointer(&path));
    }
    g_ptr_array_sort(runs, compare_by_time);
    return runs;
}

static int open_lock_file(const mb_run_folder *folder, int access_mode)
{
    g_autofree char *path = g_build_filename(folder->dir, MB_TEST_COPY, NULL);

    return open(path, access_mode | O_CLOEXEC);
}

bool mb_check_no_link(const char *path, GError **error)
{
    return !g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
           mb_fail(error, MB_ERROR_INVALID,
                   "%s is a link, and madbench writes only inside the run's own folder; replace "
                   "it with a folder",
                   path);
}

/* A run from someone else may have links where its tries or logs should be. */
static bool check_no_linked_folder(const char *dir, GError **error)
{
    g_autoptr(GPtrArray) names = mb_dir_list(dir, NULL);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && !mb_check_no_link(path, error))
            return false;
    }
    return true;
}

bool mb_run_folder_lock(mb_run_folder *folder, guint64 patience_ns, GError **error)
{
    uint64_t deadline_ns = mb_now_ns() + patience_ns;
    g_autofree char *own_logs = g_build_filename(folder->dir, "logs", NULL);

    if (!check_no_linked_folder(folder->dir, error) ||
        !check_no_linked_folder(folder->tries_dir, error) ||
        !check_no_linked_folder(own_logs, error))
        return false;

    /* NFS locks only what is open for writing, but the file may be read-only. */
    folder->lock_fd = open_lock_file(folder, O_RDWR);
    if (folder->lock_fd < 0)
        folder->lock_fd = open_lock_file(folder, O_RDONLY);
    if (folder->lock_fd < 0)
        return mb_fail_errno(error, errno, "cannot open %s/" MB_TEST_COPY, folder->dir);

    /* Where the file system has no locks, claiming the try's folder still keeps writers apart. */
    while (flock(folder->lock_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (mb_now_ns() > deadline_ns || !mb_signals_sleep(20 * MB_MILLISECOND)) {
            mb_run_folder_unlock(folder);
            return mb_fail(error, MB_ERROR_INVALID,
                           "%s is running already; follow it with 'madbench wait', or stop it "
                           "with 'madbench cancel'",
                           mb_path_for_display(folder->dir));
        }
    }
    return true;
}

void mb_run_folder_unlock(mb_run_folder *folder)
{
    mb_close_fd(&folder->lock_fd);
}

bool mb_run_folder_is_busy(const mb_run_folder *folder)
{
    int fd = folder->lock_fd < 0 ? open_lock_file(folder, O_RDONLY) : -1;
    bool busy = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;

    mb_close_fd(&fd);
    return busy;
}

char *mb_run_folder_job_script(const mb_run_folder *folder)
{
    return g_build_filename(folder->logs_dir, "job.sh", NULL);
}

char *mb_run_folder_job_output(const mb_run_folder *folder, const char *job)
{
    return g_strdup_printf("%s/slurm-%s.out", folder->logs_dir, job);
}
