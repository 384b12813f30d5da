/* Runs one task to its end: times it, enforces its limits, and reaps all that it started. */
#pragma once

#include "madbench/task.h"

/* Fills in everything but the output file. No descendant is left when this returns. */
mb_outcome mb_supervise(const mb_task *task);
