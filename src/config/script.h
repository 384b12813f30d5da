/* Finds a test's script, and refuses one that the kernel would not execute. */
#pragma once

#include "config/workspace.h"

/* Whether the file is neither a binary nor has a '#!' line, which the kernel would refuse. */
bool mb_script_is_bare(const char *path);

/* Refuses a file that cannot be executed, and says why. */
bool mb_script_check(const char *path, GError **error);

/* The script's absolute path, with links resolved. */
char *mb_script_locate(const mb_workspace *workspace, const mb_value *script, GError **error);
