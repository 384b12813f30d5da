#include "util/platform.h"

#include <unistd.h>

#include "util/process.h"

char *mb_own_program(void)
{
    char *path = g_file_read_link("/proc/self/exe", NULL);

    if (!path)
        g_error("cannot find the running program: /proc is not mounted");
    return path;
}

/* In the kernel, or on the file server, where they can. Whatever that leaves, be it through an
 * error or a pair of file systems that it does not serve, the portable loop copies or reports. */
int mb_copy_bytes(int from_fd, int to_fd)
{
    while (copy_file_range(from_fd, NULL, to_fd, NULL, 1 << 30, 0) > 0)
        continue;
    return mb_copy_bytes_portably(from_fd, to_fd);
}
