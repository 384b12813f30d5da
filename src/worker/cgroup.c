#include "worker/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

typedef struct {
    char text[PATH_MAX + 32];
} control_path;

static control_path control(const mb_cgroup *cgroup, const char *name)
{
    control_path path;

    snprintf(path.text, sizeof path.text, "%s/%s", cgroup->path, name);
    return path;
}

static int set_control(const mb_cgroup *cgroup, const char *name, uint64_t value)
{
    control_path path = control(cgroup, name);
    int fd = open(path.text, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;

    int failure = dprintf(fd, "%" PRIu64, value) < 0 ? errno : 0;
    close(fd);
    return failure;
}

int mb_cgroup_open(mb_cgroup *cgroup, const char *parent, uint64_t limit_bytes)
{
    snprintf(cgroup->path, sizeof cgroup->path, "%s/madbench-%d", parent, (int)getpid());
    if (mkdir(cgroup->path, 0755) != 0)
        return errno;

    int failure = set_control(cgroup, "memory.max", limit_bytes);
    if (!failure)
        failure = set_control(cgroup, "memory.oom.group", 1);
    if (failure)
        return failure;
    /* Absent where swap is not accounted. */
    failure = set_control(cgroup, "memory.swap.max", 0);
    if (failure && failure != ENOENT)
        return failure;

    control_path procs = control(cgroup, "cgroup.procs");
    cgroup->procs_fd = open(procs.text, O_WRONLY | O_CLOEXEC);
    return cgroup->procs_fd < 0 ? errno : 0;
}

bool mb_cgroup_ran_out(const mb_cgroup *cgroup)
{
    static const char label[] = "\noom_kill ";
    char events[512];

    if (cgroup->procs_fd < 0)
        return false;

    control_path path = control(cgroup, "memory.events");
    const char *found =
        mb_read_start(path.text, events, sizeof events) ? strstr(events, label) : NULL;
    return found && strtoull(found + strlen(label), NULL, 10) > 0;
}

void mb_cgroup_close(mb_cgroup *cgroup)
{
    if (cgroup->procs_fd >= 0)
        close(cgroup->procs_fd);
    if (cgroup->path[0])
        rmdir(cgroup->path);
}
