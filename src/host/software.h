/* The toolchain on PATH, and the state of a git checkout. */
#pragma once

#include "util/value.h"

/* Starts each tool's --version, and adds the mb_commands to `commands`, which the caller waits
 * for and frees; with NULL, it starts none. Release the result with g_free. */
typedef struct mb_software_probe mb_software_probe;
mb_software_probe *mb_software_probe_start(GPtrArray *commands);

/* The `software` block: tool to {version, path, raw}. */
mb_value *mb_software_probe_record(const mb_software_probe *probe);

/* "gcc 12.2.0 | make 4.3". */
char *mb_software_describe(const mb_value *software);

typedef struct mb_git_probe mb_git_probe;

/* Changes below `ignored_dir` do not make the checkout dirty. */
mb_git_probe *mb_git_probe_start(const char *dir, const char *ignored_dir);

/* Waits, and gives git_sha, which is null outside a checkout, and git_dirty. */
mb_value *mb_git_probe_record(mb_git_probe *probe);
void mb_git_probe_free(mb_git_probe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_git_probe, mb_git_probe_free)
