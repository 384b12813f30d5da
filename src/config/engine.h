/* pycobench's config: each engine's command, limits, and the meaning of its return codes. */
#pragma once

#include "config/command_line.h"
#include "madbench/task.h"

/* Strings are borrowed from `settings`. */
typedef struct {
    const char *name;
    const mb_value *settings;
    mb_command_line *command;
    uint64_t timeout_ns, memory_bytes;
} mb_engine;

/* Merges `defaults` and `limits`, the command line's timeout and memout, into each engine, and
 * checks them all. An engine's own limit is stronger than the command line's. */
mb_value *mb_engines_resolve(const mb_value *config, const mb_value *limits,
                             const mb_warnings *warnings, GError **error);

/* Those that 'a;b' lists name, in the order of `methods`. Either list may be NULL. */
mb_value *mb_engines_choose(const mb_value *resolved, const char *methods, const char *excluded,
                            const mb_warnings *warnings, GError **error);

/* An array of mb_engine. `resolved` must outlive it. */
GArray *mb_engines_new(const mb_value *resolved, GError **error);

/* The status that the engine's return codes give an outcome. `*answer` may become NULL. */
mb_status mb_engine_judge(const mb_engine *engine, const mb_outcome *outcome, const char **answer);
