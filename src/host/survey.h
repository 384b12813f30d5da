/* All that a run needs to know about the node that this process is on. */
#pragma once

#include "util/value.h"

typedef struct {
    bool assigns_gpus;
    bool limits_memory;
    bool skips_toolchain;
    bool planning_only; /* a dry run, which may plan for another machine's topology */
    bool in_slurm_step;
} mb_survey_options;

/* A mapping of name, hardware, software, cpu_settings, machine (for mb_machine_new), and cgroup
 * if there is one. Being plain data, it can come from another node as JSON. */
mb_value *mb_survey(const mb_survey_options *options, GError **error);

/* Whether hwloc has been told to describe another machine than this one. */
bool mb_survey_is_redirected(void);
