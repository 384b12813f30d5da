/* The runner's end of one worker: starts it, sends it tasks, and reads what comes back. */
#pragma once

#include "madbench/backend.h"
#include "madbench/task.h"
#include "util/process.h"

typedef struct {
    mb_process process;
    GString *to_worker, *from_worker;
    GString *diagnostics; /* the end of its stderr */
    bool is_packed, greeted;
    char *step;
    bool has_outcome, has_fence; /* for the latest task */
    mb_outcome outcome;
    GString *output;
} mb_link;

/* Starts a worker on its first task. */
mb_link *mb_link_start(const mb_backend *backend, const char *node, const mb_task *task,
                       GError **error);

/* Kills what is left of the command. */
void mb_link_free(mb_link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_link, mb_link_free)

void mb_link_send(mb_link *link, const mb_task *task);

/* The task gets TERM and a grace period, and its outcome still comes. */
void mb_link_ask_to_stop(mb_link *link);

/* The worker kills its task at once, and exits. */
void mb_link_hang_up(mb_link *link);

/* `link` may be NULL, which waits for nothing. */
void mb_link_prepare_poll(const mb_link *link, struct pollfd fds[MB_PROCESS_FDS]);
void mb_link_exchange(mb_link *link, const struct pollfd fds[MB_PROCESS_FDS]);

/* Whether the outcome has come, and all that was written to stderr before it. */
bool mb_link_has_answered(const mb_link *link);

/* Whether the command has closed its outputs. */
bool mb_link_is_over(const mb_link *link);
