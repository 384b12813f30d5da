#include "base/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int mb_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t n = write(fd, (const char *)bytes + done, size - done);
        if (n < 0 && errno != EINTR)
            return errno;
        done += n > 0 ? (size_t)n : 0;
    }
    return 0;
}

bool mb_read_start(const char *path, char *text, size_t capacity)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    ssize_t n = read(fd, text, capacity - 1);
    close(fd);
    text[n > 0 ? n : 0] = '\0';
    return n >= 0;
}

int mb_mkdir_parent(const char *path)
{
    char parent[PATH_MAX];
    const char *slash = strrchr(path, '/');

    if (!slash || slash == path)
        return 0;
    if ((size_t)(slash - path) >= sizeof parent)
        return ENAMETOOLONG;
    memcpy(parent, path, (size_t)(slash - path));
    parent[slash - path] = '\0';

    int failure = mb_mkdir_new(parent);
    return failure == EEXIST ? 0 : failure;
}

/* The leaf comes first: its parents nearly always exist, and each call counts on NFS. */
int mb_mkdir_new(const char *path)
{
    if (mkdir(path, 0777) == 0)
        return 0;
    if (errno != ENOENT)
        return errno;

    int failure = mb_mkdir_parent(path);
    if (failure)
        return failure;
    return mkdir(path, 0777) == 0 ? 0 : errno;
}

static int remove_at(int parent, const char *name);

static int remove_entries(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    int failure = 0;

    if (!dir)
        return errno;
    for (struct dirent *entry; !failure && (entry = readdir(dir));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            failure = remove_at(fd, entry->d_name);
    }
    closedir(dir);
    return failure;
}

static int remove_at(int parent, const char *name)
{
    struct stat info;

    if (fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? 0 : errno;
    if (!S_ISDIR(info.st_mode))
        return unlinkat(parent, name, 0) == 0 ? 0 : errno;
    if ((info.st_mode & S_IRWXU) != S_IRWXU && fchmodat(parent, name, S_IRWXU, 0) != 0)
        return errno;

    int failure = remove_entries(parent, name);
    if (failure)
        return failure;
    return unlinkat(parent, name, AT_REMOVEDIR) == 0 ? 0 : errno;
}

int mb_remove_tree(const char *path)
{
    return remove_at(AT_FDCWD, path);
}
