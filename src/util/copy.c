#include "util/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "util/files.h"
#include "util/platform.h"

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_mtim st_mtimespec
#endif

/* A folder that is being copied: the one asked for, or one that a link led out to. */
typedef struct tree {
    const struct tree *outer;
    const char *real_from;
    const char *to;
} tree;

typedef struct {
    const mb_warnings *warnings;
    char *real_destination;
    GError **error;
} copying;

int mb_copy_bytes_portably(int from_fd, int to_fd)
{
    char chunk[65536];
    int failure = 0;

    for (ssize_t n; !failure && (n = read(from_fd, chunk, sizeof chunk)) != 0;)
        failure = n < 0 ? errno : mb_write_all(to_fd, chunk, (size_t)n);
    return failure;
}

static bool pass_over(const copying *job, const char *from, int errno_value)
{
    if (!job->warnings)
        return mb_fail_errno(job->error, errno_value, "cannot read %s", from);
    mb_warn(job->warnings, "%s was not copied: %s", from, g_strerror(errno_value));
    return true;
}

static bool check_written(const copying *job, const char *to, int errno_value)
{
    if (errno_value == ENAMETOOLONG)
        return pass_over(job, to, errno_value);
    return !errno_value || errno_value == EEXIST ||
           mb_fail_errno(job->error, errno_value, "cannot write %s", to);
}

static bool copy_file(const copying *job, const char *from, const char *to, const struct stat *info)
{
    int in = open(from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return pass_over(job, from, errno);

    int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int failure = out < 0 ? errno : mb_copy_bytes(in, out, info->st_size);
    if (out >= 0) {
        /* Some file systems keep neither, and the bytes are what matters. */
        fchmod(out, info->st_mode & 0777);
        futimens(out, (struct timespec[]){info->st_atim, info->st_mtim});
        if (close(out) != 0 && !failure)
            failure = errno;
    }
    close(in);
    return check_written(job, to, failure);
}

static bool copy_entry(const copying *job, const tree *within, const char *from, const char *to);

static bool copy_folder(const copying *job, const tree *within, const char *from, const char *to,
                        const struct stat *info)
{
    if (strcmp(from, job->real_destination) == 0)
        return true;

    g_autoptr(GPtrArray) names = mb_dir_list(from, NULL);
    struct stat existing;
    if (!names)
        return pass_over(job, from, errno);
    if (mkdir(to, 0700) != 0 &&
        (errno != EEXIST || lstat(to, &existing) != 0 || !S_ISDIR(existing.st_mode)))
        return check_written(job, to, errno);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *entry_from = g_build_filename(from, names->pdata[i], NULL);
        g_autofree char *entry_to = g_build_filename(to, names->pdata[i], NULL);
        if (!copy_entry(job, within, entry_from, entry_to))
            return false;
    }
    chmod(to, (info->st_mode & 02777) | S_IRWXU);
    utimensat(AT_FDCWD, to, (struct timespec[]){info->st_atim, info->st_mtim}, 0);
    return true;
}

static char *relative_link(const char *link_path, const char *target)
{
    g_autofree char *folder = g_path_get_dirname(link_path);
    GString *text = g_string_new(NULL);

    while (!mb_path_is_within(target, folder)) {
        *strrchr(folder, '/') = '\0';
        g_string_append(text, "../");
    }

    const char *rest = target + strlen(folder);
    g_string_append(text, *rest ? rest + 1 : ".");
    return g_string_free(text, FALSE);
}

static bool make_link(const copying *job, const char *text, const char *to)
{
    return check_written(job, to, symlink(text, to) == 0 ? 0 : errno);
}

static bool copy_link(const copying *job, const tree *within, const char *from, const char *to)
{
    g_autofree char *text = g_file_read_link(from, NULL);
    g_autofree char *target = mb_path_resolve(from);

    if (!text)
        return pass_over(job, from, errno);
    if (!target)
        return make_link(job, text, to);
    for (const tree *outer = within; outer; outer = outer->outer) {
        if (mb_path_is_within(target, outer->real_from)) {
            g_autofree char *copied =
                g_strconcat(outer->to, target + strlen(outer->real_from), NULL);
            g_autofree char *inner_text = relative_link(to, copied);
            return make_link(job, inner_text, to);
        }
    }
    /* Copying a folder that holds the link, or the copy, would take in far more than was meant. */
    if (within &&
        (mb_path_is_within(from, target) || mb_path_is_within(job->real_destination, target)))
        return make_link(job, target, to);
    return copy_entry(job, &(tree){within, target, to}, target, to);
}

static bool copy_entry(const copying *job, const tree *within, const char *from, const char *to)
{
    struct stat info;

    if (lstat(from, &info) != 0)
        return pass_over(job, from, errno);
    if (S_ISLNK(info.st_mode))
        return copy_link(job, within, from, to);
    if (S_ISDIR(info.st_mode))
        return copy_folder(job, within, from, to, &info);
    if (S_ISREG(info.st_mode))
        return copy_file(job, from, to, &info);
    mb_warn(job->warnings, "%s was not copied: it is neither a file nor a folder", from);
    return true;
}

bool mb_copy_tree(const char *from, const char *to, const mb_warnings *warnings, GError **error)
{
    copying job = {.warnings = warnings, .error = error};
    struct stat info;

    if (!check_written(&job, to, mb_mkdir_parent(to)))
        return false;
    if (lstat(from, &info) == 0 && S_ISREG(info.st_mode))
        return copy_file(&job, from, to, &info);

    g_autofree char *parent = g_path_get_dirname(to);
    g_autofree char *real_parent = mb_path_resolve(parent);
    g_autofree char *name = g_path_get_basename(to);
    g_autofree char *real_to = g_build_filename(real_parent ? real_parent : parent, name, NULL);
    g_autofree char *real_from = mb_path_resolve(from);
    job.real_destination = real_to;
    if (!real_from)
        return copy_entry(&job, NULL, from, to);
    return copy_entry(&job, &(tree){NULL, real_from, to}, real_from, to);
}
