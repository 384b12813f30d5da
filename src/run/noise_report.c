#include "run/noise_report.h"

#include "util/noise.h"
#include "util/text.h"

#define MAX_SHOWN 10

/* Past the first few, findings go to main.log alone. */
static void tell(mb_noise_report *noise, size_t task, bool whole_group, char *finding)
{
    g_autofree char *text = finding;
    g_autofree char *label = noise->label(noise->plan, task, whole_group);
    g_autofree char *line = g_strconcat("[madbench] Noise: ", label, " ", text, "\n", NULL);

    if (++noise->n_findings <= MAX_SHOWN)
        mb_narrate(noise->narrator, "Noise: %s %s", label, text);
    else
        mb_narrator_log(noise->narrator, line);
}

void mb_noise_inspect_cpus(mb_noise_report *noise, size_t task, float foreign_cpu)
{
    char *finding = mb_noise_in_cpus(foreign_cpu);

    if (finding)
        tell(noise, task, false, finding);
}

void mb_noise_inspect_values(mb_noise_report *noise, const GArray *tasks, const double *values,
                             const char *metric, bool is_wall_time)
{
    size_t n = values ? tasks->len : 0, outlier = 0;
    char *finding = mb_noise_in_values(values, n, metric, is_wall_time, &outlier);

    if (finding)
        tell(noise, g_array_index(tasks, size_t, outlier < n ? outlier : 0), outlier == n, finding);
}

void mb_noise_conclude(const mb_noise_report *noise)
{
    if (noise->n_findings > MAX_SHOWN)
        mb_narrate(noise->narrator, "Noise: main.log has %zu more such finding%s",
                   noise->n_findings - MAX_SHOWN, mb_plural(noise->n_findings - MAX_SHOWN));
}
