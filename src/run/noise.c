#include "run/noise.h"

#include <math.h>

#include "util/number.h"
#include "util/stats.h"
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
    if (foreign_cpu > MB_FOREIGN_CPU_LIMIT)
        tell(noise, task, false,
             g_strdup_printf("lost %ld%% of its CPUs to other processes (foreign_cpu)",
                             lround(100.0 * foreign_cpu)));
}

void mb_noise_inspect_values(mb_noise_report *noise, const GArray *tasks, const double *values,
                             const char *metric, bool is_wall_time)
{
    size_t outlier = 0;
    mb_noise verdict =
        values ? mb_judge_noise(values, tasks->len, is_wall_time, &outlier) : MB_QUIET;

    if (verdict == MB_QUIET)
        return;

    mb_moments moments = mb_moments_of(values, tasks->len);
    if (verdict == MB_HAS_OUTLIER)
        tell(noise, g_array_index(tasks, size_t, outlier), false,
             g_strdup_printf("is an outlier: %s is %s, and the mean %s", metric,
                             mb_format_rounded(values[outlier]).text,
                             mb_format_rounded(moments.mean).text));
    else
        tell(noise, g_array_index(tasks, size_t, 0), true,
             g_strdup_printf("has a wide spread: %s is %s ± %s", metric,
                             mb_format_rounded(moments.mean).text,
                             mb_format_rounded(moments.std).text));
}

void mb_noise_conclude(const mb_noise_report *noise)
{
    if (noise->n_findings > MAX_SHOWN)
        mb_narrate(noise->narrator, "Noise: main.log has %zu more such finding%s",
                   noise->n_findings - MAX_SHOWN, mb_plural(noise->n_findings - MAX_SHOWN));
}
