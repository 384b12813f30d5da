/* The subcommands, in a table per file. */
#pragma once

#include "cli/console.h"
#include "cli/options.h"
#include "run/watch.h"

enum { MB_ALL_WELL = 0, MB_SOME_FAILED = 1, MB_BAD_INPUT = 2 };

typedef struct {
    /* Returns the exit status, or sets `error` for main to report. */
    int (*run)(const mb_options *options, mb_console *console, GError **error);
    mb_usage usage;
} mb_subcommand;

/* Each ends at a NULL `run`. */
extern const mb_subcommand mb_run_commands[], mb_workspace_commands[], mb_engines_commands[];

/* Previews or starts the next try of the watch's work, and reports on it. */
int mb_start_work(mb_watch *watch, const mb_options *options, mb_console *console, GError **error);

/* `status RUN`. */
int mb_show_run_status(const mb_options *options, mb_console *console, GError **error);
