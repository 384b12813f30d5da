/* Shows each measurement of a sweep to the search for noise. */
#include "run/sweep_work.h"

#include "run/noise_report.h"
#include "store/summary.h"
#include "store/sweep_paths.h"

typedef struct {
    const mb_sweep_work *work;
    mb_noise_report noise;
} search;

static char *label_task(const void *sweep, size_t task, bool whole_group)
{
    mb_task_name name = mb_name_task(sweep, task);

    if (whole_group)
        name.repetition.text[0] = '\0';
    return mb_task_label(&name);
}

static void inspect_group(void *context, const mb_group *group)
{
    search *state = context;
    const mb_sweep *sweep = state->work->sweep;

    for (size_t metric = 0; metric < mb_n_metrics(sweep); metric++) {
        g_autofree double *values = mb_group_values(state->work->ledger, group, metric);
        mb_noise_inspect_values(&state->noise, group->successes, values,
                                mb_metric_name(sweep, metric), metric + 1 == mb_n_metrics(sweep));
    }
}

void mb_sweep_report_noise(const mb_sweep_work *work)
{
    search state = {work,
                    {.narrator = work->base.narrator, .label = label_task, .plan = work->sweep}};

    for (size_t task = 0; task < work->sweep->n_tasks; task++) {
        mb_entry entry = mb_ledger_entry(work->ledger, task);
        if (entry.exit_code == 0)
            mb_noise_inspect_cpus(&state.noise, task, entry.foreign_cpu);
    }
    if (work->sweep->test->repeat >= 3)
        mb_each_group(work->ledger, inspect_group, &state);
    mb_noise_conclude(&state.noise);
}
