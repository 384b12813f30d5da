/* Makes a task's work folder and log files, ahead of the task if the runner has foreseen them. */
#pragma once

#include "madbench/task.h"

typedef struct {
    int stdout_fd, stderr_fd;
} mb_logs;

/* Returns 0, or an errno value with `*fault` set. Call mb_logs_close either way. */
int mb_places_open(const mb_places *places, bool fresh_work_dir, mb_logs *logs,
                   mb_setup_fault *fault);

void mb_logs_close(mb_logs *logs);

/* Does the work of the next mb_places_open, unless an earlier try's files are in the way. */
void mb_places_anticipate(const mb_places *places);

/* Removes what was made for a task that did not come. */
void mb_places_withdraw(void);
