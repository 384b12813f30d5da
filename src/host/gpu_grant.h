/* Which GPUs this process may hand out, and the variables that confine a task to some of them.
 * The entries of a visibility list are opaque tokens: indices, UUIDs or MIG ids. */
#pragma once

#include "host/machine.h"

/* Every variable through which a GPU can be hidden. */
extern const char *const mb_gpu_variables[];

/* {vendor, gpus: [{token, pci}]}, given mb_gpu_probe_addresses and an environment. With
 * `only_listed`, as in a Slurm step, a GPU is granted only if a variable names it. */
mb_value *mb_gpu_grant(const mb_value *addresses, char **environment, bool only_listed);

/* Adds the changes, in the form of mb_task's env, that leave only `tokens` visible. */
void mb_gpu_confine(mb_gpu_vendor vendor, const GPtrArray *tokens, GPtrArray *env);
