/* What a worker is asked to run, and what it answers.
 * Plain records without dependencies, shared by the runner and the libc-only worker. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where a task works and logs. Missing parent folders are created. */
typedef struct {
    const char *work_dir;
    const char *stdout_path;
    const char *stderr_path;
} mb_places;

/* All strings are borrowed, and paths are absolute. */
typedef struct {
    const char *const *argv; /* argv[0] is the program's path; NULL-terminated */
    const char *const *env;  /* "NAME=value" sets and "NAME" unsets; NULL-terminated */
    mb_places places;
    mb_places next_places;   /* a guess at those of this worker's next task, or all NULL */
    const char *output_path; /* returned in the outcome; NULL to read nothing */
    const char *cpus;        /* a list such as "0-3,8"; NULL leaves the task unbound */
    const char *numa;        /* likewise, for memory */
    const char *cgroup;      /* delegated cgroup v2 for the memory limit; NULL to watch the tree */
    uint64_t timeout_ns;     /* 0 for no limit */
    uint64_t memory_bytes;   /* 0 for no limit */
    bool fresh_work_dir;     /* empty work_dir first */
} mb_task;

typedef enum {
    MB_FINISHED,
    MB_ERRORED,
    MB_CRASHED,
    MB_INTERRUPTED,
    MB_LOST,
    MB_BLOCKED,
    MB_TIMEOUT,
    MB_MEMOUT,
} mb_status;

/* Exit codes that madbench records when the script's own is absent or beside the point. */
enum {
    MB_EXIT_UNFINISHED = -2,
    MB_EXIT_BLOCKED = -3,
    MB_EXIT_TIMEOUT = -4,
    MB_EXIT_MEMOUT = -5,
};

/* What the worker could not prepare. This is the machine's failure, not the script's. */
typedef enum {
    MB_SETUP_OK,
    MB_SETUP_WORK_DIR,
    MB_SETUP_LOGS,
    MB_SETUP_BINDING,
    MB_SETUP_CGROUP,
} mb_setup_fault;

typedef enum {
    MB_OUTPUT_ABSENT,
    MB_OUTPUT_READ,
    MB_OUTPUT_NOT_A_FILE,
    MB_OUTPUT_TOO_LARGE,
    MB_OUTPUT_UNREADABLE,
} mb_output_state;

#define MB_MAX_OUTPUT_BYTES (4L << 20)

typedef struct {
    mb_status status;
    int32_t exit_code; /* as recorded: 128+n for signal n, or one of MB_EXIT_* */
    mb_setup_fault setup_fault;
    int32_t start_errno; /* why setup or exec failed; 0 if the program started */
    mb_output_state output_state;
    bool measured;     /* false if the figures below are unknown */
    int64_t started_s; /* since the epoch */
    uint64_t wall_ns;
    uint64_t user_us; /* of every descendant */
    uint64_t sys_us;
    uint64_t maxrss_kb; /* of the largest process */
    double foreign_cpu; /* 0 to 1; negative if unknown */
} mb_outcome;
