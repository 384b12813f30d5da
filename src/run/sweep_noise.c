/* Names the measurements of a sweep that deserve a second look. */
#include "run/sweep_work.h"

#include <math.h>

#include "store/summary.h"
#include "store/sweep_paths.h"
#include "util/stats.h"
#include "util/text.h"

#define FOREIGN_CPU_LIMIT 0.1
#define WIDE_SPREAD 0.1
/* Starting a process varies by this much on any machine. */
#define WALL_JITTER_S 0.01
#define MAX_SHOWN 10

typedef struct {
    const mb_sweep_work *work;
    size_t n_findings;
} search;

/* Past the first few, findings go to main.log alone. */
static void tell(search *state, char *finding)
{
    g_autofree char *text = finding;
    g_autofree char *line = g_strconcat("[madbench] Noise: ", text, "\n", NULL);

    if (++state->n_findings <= MAX_SHOWN)
        mb_narrate(state->work->base.narrator, "Noise: %s", text);
    else
        mb_narrator_log(state->work->base.narrator, line);
}

static void inspect_metric(search *state, const mb_group *group, size_t metric)
{
    const mb_sweep *sweep = state->work->sweep;
    g_autofree double *values = mb_group_values(state->work->ledger, group, metric);
    mb_moments moments = mb_moments_of(values, values ? group->successes->len : 0);
    double jitter = metric + 1 == mb_n_metrics(sweep) ? WALL_JITTER_S : 0;
    size_t outlier;

    if (!values || moments.n < 3)
        return;
    if (mb_find_outlier(values, moments.n, &outlier) &&
        fabs(values[outlier] - moments.mean) > jitter) {
        mb_task_name name = mb_name_task(sweep, g_array_index(group->successes, size_t, outlier));
        g_autofree char *label = mb_task_label(&name);
        tell(state,
             g_strdup_printf("%s is an outlier: %s is %s, and the mean %s", label,
                             mb_metric_name(sweep, metric), mb_format_rounded(values[outlier]).text,
                             mb_format_rounded(moments.mean).text));
    } else if (moments.std > fmax(WIDE_SPREAD * fabs(moments.mean), jitter)) {
        mb_task_name name = mb_name_task(sweep, group->task);
        tell(state, g_strdup_printf(
                        "%s mg_version=%s has a wide spread: %s is %s ± %s", name.invocation.text,
                        name.version, mb_metric_name(sweep, metric),
                        mb_format_rounded(moments.mean).text, mb_format_rounded(moments.std).text));
    }
}

static void inspect_group(void *context, const mb_group *group)
{
    search *state = context;

    for (size_t metric = 0; metric < mb_n_metrics(state->work->sweep); metric++)
        inspect_metric(state, group, metric);
}

void mb_sweep_report_noise(const mb_sweep_work *work)
{
    search state = {.work = work};

    for (size_t task = 0; task < work->sweep->n_tasks; task++) {
        mb_entry entry = mb_ledger_entry(work->ledger, task);
        if (entry.exit_code != 0 || entry.foreign_cpu <= (float)FOREIGN_CPU_LIMIT)
            continue;

        mb_task_name name = mb_name_task(work->sweep, task);
        g_autofree char *label = mb_task_label(&name);
        tell(&state, g_strdup_printf("%s lost %ld%% of its CPUs to other processes (foreign_cpu)",
                                     label, lround(100.0 * entry.foreign_cpu)));
    }
    if (work->sweep->test->repeat >= 3)
        mb_each_group(work->ledger, inspect_group, &state);
    if (state.n_findings > MAX_SHOWN)
        mb_narrate(work->base.narrator, "Noise: main.log has %zu more such finding%s",
                   state.n_findings - MAX_SHOWN, mb_plural(state.n_findings - MAX_SHOWN));
}
