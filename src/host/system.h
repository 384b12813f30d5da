/* What the operating system tells about this machine. Linux tells more than the POSIX twin. */
#pragma once

#include "util/value.h"

/* Sets cpu_count_logical and, where known, cpu_count_available, cpu_model, cpu_count_physical. */
void mb_system_add_cpus(mb_value *hardware);

/* "-with-glibc2.36", or nothing. */
char *mb_system_libc_suffix(void);

/* The frequency governor, boost and SMT state, each where the kernel shows it. */
mb_value *mb_system_cpu_settings(void);

/* Whether a folder is on a disk or in memory of this machine alone. False if that is unknown. */
bool mb_system_is_node_local(const char *dir);

/* A cgroup v2 in which we may create memory-limited children: the one that MADBENCH_CGROUP names,
 * or our own if it was delegated to us alone. `*path` stays NULL if there is none. */
bool mb_system_find_cgroup(char **path, GError **error);
