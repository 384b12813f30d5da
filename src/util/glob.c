#include "util/glob.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "util/files.h"
#include "util/text.h"

bool mb_is_glob(const char *pattern)
{
    return strpbrk(pattern, "*?[") != NULL;
}

static void match_parts(const char *root, const char *so_far, char *const *parts, GPtrArray *found)
{
    g_autofree char *path = g_build_filename(root, so_far, NULL);
    struct stat info;

    while (*parts && (!**parts || strcmp(*parts, ".") == 0))
        parts++;
    if (!*parts) {
        if (lstat(path, &info) == 0)
            g_ptr_array_add(found, g_strdup(*so_far ? so_far : "."));
        return;
    }
    if (!mb_is_glob(*parts)) {
        g_autofree char *next = g_build_filename(so_far, *parts, NULL);
        match_parts(root, next, parts + 1, found);
        return;
    }

    g_autoptr(GPtrArray) names = mb_dir_list(path, NULL);
    bool any_depth = strcmp(*parts, "**") == 0;
    if (names && any_depth)
        match_parts(root, so_far, parts + 1, found);
    /* A final ** has just matched the folder, which brings all that it holds. */
    for (guint i = 0; names && i < names->len && !(any_depth && !parts[1]); i++) {
        g_autofree char *next = g_build_filename(so_far, names->pdata[i], NULL);
        g_autofree char *next_path = g_build_filename(root, next, NULL);
        if (any_depth && lstat(next_path, &info) == 0 && S_ISDIR(info.st_mode))
            match_parts(root, next, parts, found);
        else if (!any_depth && fnmatch(*parts, names->pdata[i], FNM_NOESCAPE) == 0)
            match_parts(root, next, parts + 1, found);
    }
}

GPtrArray *mb_glob(const char *root, const char *pattern)
{
    g_auto(GStrv) parts = g_strsplit(pattern, "/", -1);
    GPtrArray *found = mb_texts_new();

    match_parts(root, "", parts, found);
    mb_texts_sort(found);
    return found;
}

char *mb_glob_escape(const char *text)
{
    GString *pattern = g_string_new(NULL);

    for (; *text; text++) {
        if (strchr("*?[", *text))
            g_string_append_printf(pattern, "[%c]", *text);
        else
            g_string_append_c(pattern, *text);
    }
    return g_string_free(pattern, FALSE);
}
