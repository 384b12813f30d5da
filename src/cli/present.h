/* Runs and dry runs as text for people. */
#pragma once

#include <stdio.h>

#include "run/watch.h"

/* The summary's table, the first failures with the end of their stderr, and what to do next. */
void mb_present_run(const mb_watch *watch, FILE *stream);

/* The run's state in one line, and the commands to paste from there. */
void mb_present_next_steps(const mb_watch *watch, FILE *stream);

/* One line, from mb_watch_describe. */
char *mb_describe_state(const mb_value *run);

/* From mb_preview. */
void mb_present_preview(const mb_value *preview, FILE *stream);
