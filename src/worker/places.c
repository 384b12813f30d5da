#include "worker/places.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"

static const mb_logs no_logs = {-1, -1};

static struct {
    char *work_dir, *stdout_path, *stderr_path; /* NULL if nothing is anticipated */
    mb_logs logs;
} ahead;

static int make_work_dir(const char *path, bool fresh)
{
    int failure = mb_mkdir_new(path);

    if (failure != EEXIST)
        return failure;
    if (!fresh)
        return 0;
    failure = mb_remove_tree(path);
    return failure ? failure : mb_mkdir_new(path);
}

static int create_log(const char *path, int flags, int *fd)
{
    *fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    return *fd < 0 ? errno : 0;
}

static int create_logs(const mb_places *places, int flags, mb_logs *logs)
{
    int failure = mb_mkdir_parent(places->stdout_path);

    if (!failure)
        failure = create_log(places->stdout_path, flags, &logs->stdout_fd);
    if (!failure)
        failure = create_log(places->stderr_path, flags, &logs->stderr_fd);
    return failure;
}

void mb_logs_close(mb_logs *logs)
{
    if (logs->stdout_fd >= 0)
        close(logs->stdout_fd);
    if (logs->stderr_fd >= 0)
        close(logs->stderr_fd);
}

static void forget(void)
{
    free(ahead.work_dir);
    free(ahead.stdout_path);
    free(ahead.stderr_path);
    ahead.work_dir = NULL;
}

/* Had we been given up for lost, another worker may have written to it since. */
static void remove_empty_log(int fd, const char *path)
{
    if (fd < 0)
        return;

    bool is_empty = lseek(fd, 0, SEEK_END) == 0;
    /* First, since NFS keeps a stand-in for a file that is removed while open. */
    close(fd);
    if (is_empty)
        unlink(path);
}

/* The folder of an invocation's first repetition brought its parent along. Alters `path`. */
static void remove_empty_folder(char *path)
{
    if (rmdir(path) == 0)
        rmdir(dirname(path));
}

void mb_places_withdraw(void)
{
    if (!ahead.work_dir)
        return;
    remove_empty_log(ahead.logs.stdout_fd, ahead.stdout_path);
    remove_empty_log(ahead.logs.stderr_fd, ahead.stderr_path);
    remove_empty_folder(dirname(ahead.stdout_path));
    remove_empty_folder(ahead.work_dir);
    forget();
}

static char *copy(const char *text)
{
    char *copied = strdup(text);

    if (!copied)
        abort();
    return copied;
}

void mb_places_anticipate(const mb_places *places)
{
    if (mb_mkdir_new(places->work_dir) != 0)
        return;
    ahead.work_dir = copy(places->work_dir);
    ahead.stdout_path = copy(places->stdout_path);
    ahead.stderr_path = copy(places->stderr_path);
    ahead.logs = no_logs;
    if (create_logs(places, O_EXCL, &ahead.logs) != 0)
        mb_places_withdraw();
}

static bool is_anticipated(const mb_places *places)
{
    return ahead.work_dir && strcmp(ahead.work_dir, places->work_dir) == 0 &&
           strcmp(ahead.stdout_path, places->stdout_path) == 0 &&
           strcmp(ahead.stderr_path, places->stderr_path) == 0;
}

int mb_places_open(const mb_places *places, bool fresh_work_dir, mb_logs *logs,
                   mb_setup_fault *fault)
{
    if (is_anticipated(places)) {
        *logs = ahead.logs;
        forget();
        return 0;
    }
    mb_places_withdraw();
    *logs = no_logs;

    int failure = make_work_dir(places->work_dir, fresh_work_dir);
    if (failure)
        *fault = MB_SETUP_WORK_DIR;
    else if ((failure = create_logs(places, O_TRUNC, logs)))
        *fault = MB_SETUP_LOGS;
    return failure;
}
