#include "config/script.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "util/files.h"
#include "util/text.h"

static bool is_binary(const char *start)
{
    /* ELF, then Mach-O thin and fat. */
    return g_str_has_prefix(start, "\x7f\x45LF") || g_str_has_prefix(start, "\xcf\xfa\xed\xfe") ||
           g_str_has_prefix(start, "\xca\xfe\xba\xbe");
}

static bool check_first_line(const char *path, const char *shown, GError **error)
{
    char start[256];

    /* A binary may be executable without being readable. */
    if (!mb_read_start(path, start, sizeof start) || is_binary(start))
        return true;
    if (g_str_has_prefix(start, "\xEF\xBB\xBF"))
        return mb_fail(error, MB_ERROR_INVALID,
                       "the script %s has a byte order mark (BOM) before its '#!' line; save it "
                       "as UTF-8 without one",
                       shown);
    if (!g_str_has_prefix(start, "#!"))
        return mb_fail(error, MB_ERROR_INVALID,
                       "the script %s has no '#!' line; make '#!/bin/bash' or the like its first",
                       shown);
    start[strcspn(start, "\n")] = '\0';
    if (strchr(start, '\r'))
        return mb_fail(error, MB_ERROR_INVALID,
                       "the script %s has Windows (CRLF) line ends; convert it: dos2unix %s", shown,
                       shown);

    char *interpreter = start + 2 + strspn(start + 2, " \t");
    interpreter[strcspn(interpreter, " \t")] = '\0';
    if (access(interpreter, X_OK) != 0)
        return mb_fail(error, MB_ERROR_INVALID,
                       "the '#!' line of the script %s names '%s', which cannot be executed here; "
                       "correct it, or use '#!/usr/bin/env NAME'",
                       shown, interpreter);
    return true;
}

bool mb_script_is_bare(const char *path)
{
    char start[8];

    return mb_read_start(path, start, sizeof start) && !is_binary(start) && !strstr(start, "#!");
}

bool mb_script_check(const char *path, GError **error)
{
    g_autofree char *shown = mb_shell_word(mb_path_for_display(path));

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return mb_fail(error, MB_ERROR_NOT_FOUND,
                       "the script %s does not exist; 'script' is relative to the scripts folder",
                       shown);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return mb_fail(error, MB_ERROR_INVALID, "the script %s is not a file", shown);
    if (!g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
        return mb_fail(error, MB_ERROR_PERMISSION,
                       "the script %s is not executable; run: chmod +x %s", shown, shown);
    return check_first_line(path, shown, error);
}

char *mb_script_locate(const mb_workspace *workspace, const mb_value *script, GError **error)
{
    g_autofree char *path = mb_path_from(workspace->scripts_dir, mb_text(script));
    char *real_path = mb_script_check(path, error) ? mb_path_resolve(path) : NULL;

    if (real_path)
        return real_path;
    if (error && !*error)
        mb_set_errno(error, errno, "cannot resolve %s", path);
    mb_blame(error, script);
    return NULL;
}
