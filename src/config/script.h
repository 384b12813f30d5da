/* Finds a test's script, and refuses one that the kernel would not execute. */
#pragma once

#include "config/workspace.h"

/* The script's absolute path, with links resolved. */
char *mb_script_locate(const mb_workspace *workspace, const mb_value *script, GError **error);
