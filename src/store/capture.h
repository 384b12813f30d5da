/* What a tasks file keeps of an engine's output, however long that is, in bounded memory. */
#pragma once

#include "util/error.h"

/* The file's last 16 KiB, in whole lines and in the stored form. With `with_keys`, the earlier
 * lines that a table reads come before them, and `*n_left_out` counts those for which there was no
 * room. A file that cannot be read gives "". */
char *mb_capture(const char *path, bool with_keys, guint64 *n_left_out);

typedef void mb_line_visitor(void *context, const char *line, size_t length, guint64 offset);

/* Visits a file's lines from `offset` on. Of a very long line it gives the start and the end. */
void mb_each_line(const char *path, guint64 offset, mb_line_visitor *visit, void *context);
