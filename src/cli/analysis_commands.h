/* The commands that read results: table, compare, export and plot. */
#pragma once

#include "cli/commands.h"

extern const mb_subcommand mb_analysis_commands[];

int mb_compare_command(const mb_options *options, mb_console *console, GError **error);
int mb_plot_command(const mb_options *options, mb_console *console, GError **error);

/* To stderr, however many: these commands have no log in which the rest could be found. */
extern const mb_warnings mb_printed_warnings;

/* A table or a tasks file, as opposed to a test or a run. */
bool mb_is_engine_file(const char *operand);

/* The --timeout option in seconds; 0 if it was not given. */
bool mb_read_timeout(const mb_options *options, double *seconds, GError **error);

/* NULL and "-" are stdout. Refuses a file that is one of the operands. */
FILE *mb_open_output(const char *path, const mb_options *options, GError **error);

/* Reports what could not be written, unless the reader has merely gone away. */
bool mb_close_output(FILE *stream, const char *path, GError **error);
