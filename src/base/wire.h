/* The frames that the runner and a worker exchange on the worker's stdin and stdout.
 * Both ends come from one build, so records travel as they lie in memory. */
#pragma once

#include "madbench/task.h"

typedef enum {
    MB_FRAME_TASK = 'T',
    MB_FRAME_STOP = 'S',    /* end the running task gently; end of input ends it at once */
    MB_FRAME_HELLO = 'H',   /* the worker has started; carries its Slurm step, or nothing */
    MB_FRAME_OUTCOME = 'O', /* an mb_outcome, then the bytes of the output file */
} mb_frame_type;

typedef struct {
    char magic[7];
    char type;
    uint32_t size;
} mb_frame_header;

/* Follows every payload, because Slurm holds back a step's output until a line ends. */
#define MB_FRAME_END '\n'
/* In a Slurm step, this line goes to stderr before each outcome. Slurm writes its notice of a
 * cancellation to the same pipe, so once the line has arrived, any such notice has too. */
#define MB_FENCE "\x1e\n"
/* Slurm relays a step's streams over TCP in small pieces, each held back until the one before is
 * acknowledged, and an end with nothing to say takes 40 ms to do that. So whichever end of a packed
 * step has heard something and waits for more says this, which the other passes over. */
#define MB_NUDGE "\n"

#define MB_MAX_FRAME_BYTES (8U << 20)

/* A worker that runs one task may find its payload here instead, in hexadecimal. srun forwards
 * stdin only 10 ms after a step has begun, which would add a third to the cost of each. */
#define MB_TASK_VARIABLE "MADBENCH_WORKER_TASK"

typedef struct {
    mb_frame_type type;
    const char *payload;
    size_t size;
} mb_frame;

mb_frame_header mb_frame_header_for(mb_frame_type type, size_t size);

/* Looks for the first whole frame, passing over other text such as a site's task prolog prints.
 * Whether or not there is one, `*used` bytes can be discarded afterwards. */
bool mb_frame_find(const char *bytes, size_t size, mb_frame *frame, size_t *used);

typedef void mb_wire_sink(void *sink, const void *bytes, size_t size);

/* Emits a task's payload in pieces. */
void mb_task_encode(const mb_task *task, mb_wire_sink *emit, void *sink);

/* Points `task` into `payload`. Returns the storage of argv and env for the caller to free,
 * or NULL if the payload is malformed. */
void *mb_task_decode(const char *payload, size_t size, mb_task *task);
