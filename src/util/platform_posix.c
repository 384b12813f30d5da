#include "util/platform.h"

#include "util/files.h"
#include "util/process.h"

char *mb_own_program(void)
{
    g_autofree char *found = g_find_program_in_path(g_get_prgname());
    char *path = found ? mb_path_resolve(found) : NULL;

    if (!path)
        g_error("cannot find the running program, %s", g_get_prgname());
    return path;
}

int mb_copy_bytes(int from_fd, int to_fd, off_t size)
{
    return mb_copy_bytes_portably(from_fd, to_fd);
}
