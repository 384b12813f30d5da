/* What wakes the worker: a child's exit, a signal, or word from the runner. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/wire.h"

typedef enum {
    MB_CARRY_ON,
    MB_STOP_GENTLY, /* the runner or a signal asked */
    MB_STOP_NOW,    /* the runner is gone */
} mb_stop;

/* Blocks the signals of interest, so that they arrive only inside the calls below. */
void mb_events_init(int runner_fd, bool needs_nudges);

/* Sleeps until a child exits, a stop is asked for, or `deadline_ns` passes. */
void mb_events_wait(uint64_t deadline_ns);

/* Between tasks: reads exactly `size` bytes from the runner. False when it is time to exit. */
bool mb_events_read(void *bytes, size_t size);
bool mb_events_read_header(mb_frame_header *header);

/* After a task: waits `patience_ns` for a stop, or longer if one seems to be on its way. */
void mb_events_settle(uint64_t patience_ns);

mb_stop mb_events_stop(void);
