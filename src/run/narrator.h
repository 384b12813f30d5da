/* Tells the story of a run to whoever watches it, and to the try's main.log. */
#pragma once

#include "util/error.h"

typedef struct {
    guint64 n_done, n_failed, n_planned; /* in this try */
    const char *waiting_for;             /* NULL while repetitions run */
} mb_progress;

/* The command line's side. */
typedef struct {
    void *context;
    void (*say)(void *context, const char *line);
    void (*warn)(void *context, const char *message);
    void (*verdict)(void *context, const mb_progress *progress, const char *line); /* optional */
    void (*progress)(void *context, const mb_progress *progress); /* optional; also every second */
} mb_observer;

/* Open, so that `warnings` can be handed to the layers below. */
typedef struct {
    mb_warnings warnings;
    const mb_observer *observer;
    mb_progress progress;
    GString *unwritten; /* main.log's lines from before it was opened */
    int log_fd;
} mb_narrator;

mb_narrator *mb_narrator_new(const mb_observer *observer);
void mb_narrator_free(mb_narrator *narrator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_narrator, mb_narrator_free)

bool mb_narrator_open_log(mb_narrator *narrator, const char *path, GError **error);
void mb_narrator_close_log(mb_narrator *narrator);

/* One line, for both. */
void mb_narrate(mb_narrator *narrator, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whole lines, for main.log alone. */
void mb_narrator_log(mb_narrator *narrator, const char *lines);

/* Shows `progress`, after the line on a repetition that has just ended, if there is one. */
void mb_narrator_report(mb_narrator *narrator, const char *verdict);
