/* Shell patterns below a folder: * ? and [...] match dot files too, and ** any depth. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool mb_is_glob(const char *pattern);

/* The matching paths, relative to `root` and sorted. A dangling link counts as existing. */
GPtrArray *mb_glob(const char *root, const char *pattern);

/* A pattern that matches exactly `text`. */
char *mb_glob_escape(const char *text);
