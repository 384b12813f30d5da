/* An engine's `cmd`: words with quoting and $N, and never a shell.
 * '...' is literal; in "..." $N is filled in; only an unquoted * makes a word a pattern. */
#pragma once

#include "util/value.h"

typedef struct mb_command_line mb_command_line;

mb_command_line *mb_command_line_parse(const mb_value *cmd, GError **error);
void mb_command_line_free(mb_command_line *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_command_line, mb_command_line_free)

/* The highest N that it uses. */
unsigned mb_command_line_n_parameters(const mb_command_line *line);

/* Appends the words. Patterns are matched from `dir`, or left as typed if that is NULL; so is one
 * that matches nothing, since it may be a regular expression. */
void mb_command_line_fill(const mb_command_line *line, char *const *parameters, const char *dir,
                          GPtrArray *argv);
