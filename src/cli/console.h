/* The terminal's side of a run: a progress bar, or plain lines when the output is piped. */
#pragma once

#include <stdio.h>

#include "run/narrator.h"
#include "util/value.h"

typedef enum {
    MB_CONSOLE_TEXT,
    MB_CONSOLE_JSON, /* stdout is kept for one document, so the story goes to stderr */
    MB_CONSOLE_JOB,  /* a batch job's output, for its follower to pass on */
} mb_console_mode;

typedef struct mb_console mb_console;

mb_console *mb_console_new(mb_console_mode mode);
void mb_console_free(mb_console *console);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_console, mb_console_free)

mb_narrator *mb_console_narrator(mb_console *console);

/* Takes the progress bar off the screen, and returns the stream that the story goes to. */
FILE *mb_console_stream(mb_console *console);

/* Prints the error, and returns the exit status for it. */
int mb_console_fail(mb_console *console, const GError *error);

/* One line, with control characters made harmless. */
void mb_print_line(FILE *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);

void mb_print_json(const mb_value *document);
