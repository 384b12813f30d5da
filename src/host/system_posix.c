#include "host/system.h"

#include <unistd.h>

void mb_system_add_cpus(mb_value *hardware)
{
    mb_set(hardware, "cpu_count_logical", mb_int(sysconf(_SC_NPROCESSORS_ONLN)));
}

char *mb_system_libc_suffix(void)
{
    return g_strdup("");
}

mb_value *mb_system_cpu_settings(void)
{
    return mb_map();
}

bool mb_system_is_node_local(const char *dir)
{
    return false;
}

bool mb_system_find_cgroup(char **path, GError **error)
{
    return true;
}
