/* A backend decides where workers start, and nothing else.
 * Each embeds mb_backend as its first member. All arguments are borrowed. */
#pragma once

#include "host/survey.h"

typedef struct mb_backend mb_backend;

typedef struct {
    mb_survey_options options;
    const mb_value *shared_paths; /* {path: what it is}, for all that every node must see */
    guint64 n_launches;
} mb_backend_plan;

typedef enum {
    MB_NODE_UP,
    MB_NODE_GONE,
    MB_NODE_UNKNOWN, /* nobody answers now; ask again later */
} mb_node_health;

typedef enum {
    MB_WORKER_UNMENTIONED,
    MB_WORKER_KILLED, /* so it did start, and how its task seemed to end means nothing */
    MB_WORKER_OUT_OF_MEMORY,
} mb_worker_fate;

typedef struct {
    /* Called once, first. Returns a list with an mb_survey of each node that answered. */
    mb_value *(*survey)(mb_backend *backend, const mb_backend_plan *plan,
                        const mb_warnings *warnings, GError **error);

    /* Appends the words of the command that starts a worker on the node. */
    void (*worker_command)(const mb_backend *backend, const char *node, GPtrArray *argv);

    /* Optional. Asked after a worker failed to start. */
    mb_node_health (*check_node)(mb_backend *backend, const char *node);

    /* Optional. What the command has said on stderr about the worker. */
    mb_worker_fate (*read_fate)(const char *diagnostics);

    void (*free)(mb_backend *backend);
} mb_backend_ops;

struct mb_backend {
    const mb_backend_ops *ops;
    char **environment;      /* for the worker's command; NULL to pass on ours */
    bool worker_per_task;    /* otherwise one serves a slot for as long as it lives */
    bool workers_are_nearby; /* they are our own children, so their orphans come to us */
    bool reports_steps;
    mb_value *record; /* what try.yml should say under the backend's name; may be NULL */
};

#define MB_WORKER_PATH "libexec/madbench/madbench-worker"
