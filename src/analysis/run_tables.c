#include "analysis/run_tables.h"

#include <math.h>

#include "analysis/cells.h"
#include "analysis/page.h"
#include "analysis/run_differences.h"
#include "util/noise.h"

static void write_summary(FILE *page, const mb_step_points *step, GArray *values)
{
    const mb_samples *samples = step->samples;
    g_autoptr(mb_table) table = mb_table_new();
    g_autofree bool *is_shown = g_new0(bool, samples->metrics->len + 1);

    mb_table_start_row(table);
    for (guint v = step->variables->len; v-- > 0;)
        mb_table_add_text(table, ((mb_variable *)step->variables->pdata[v])->name);
    mb_table_add_texts(table, (const char *[]){"succeeded", "failed", NULL});
    for (guint m = 0; m < samples->metrics->len; m++) {
        for (guint i = 0; i < step->points->len && !is_shown[m]; i++)
            is_shown[m] = mb_point_values(samples, step->points->pdata[i], m, values).n > 0;
        if (is_shown[m])
            mb_table_add_texts(table,
                               (const char *[]){mb_samples_metric(samples, m)->name, "± sd", NULL});
    }
    for (guint i = 0; i < step->points->len && mb_page_has_room(table); i++) {
        const mb_point *point = step->points->pdata[i];
        mb_table_start_row(table);
        for (guint v = step->variables->len; v-- > 0;)
            mb_table_add_text(table, mb_variable_value(step->variables->pdata[v], i));
        mb_table_add(table, "%u", point->n_successful);
        mb_table_add(table, "%u", point->n_failed);
        for (guint m = 0; m < samples->metrics->len; m++) {
            mb_moments moments = mb_point_values(samples, point, m, values);
            if (is_shown[m])
                mb_table_add_texts(table, (const char *[]){mb_show_real(moments.mean).text,
                                                           mb_show_real(moments.std).text, NULL});
        }
    }
    if (*step->step)
        mb_page_say(page, "Step %s", step->step);
    mb_page_table(page, table, step->points->len, NULL);
}

/* A table of remarks on single points or repetitions. */
typedef struct {
    mb_table *table;
    size_t n_remarks;
    const mb_step_points *step;
    guint point;
} remarks;

/* Takes `text`. Without an observation, it is about the whole point. */
static void remark(remarks *list, const mb_observation *observation, char *text)
{
    const mb_step_points *step = list->step;
    const mb_stored_run *run =
        observation ? step->samples->results->runs->pdata[observation->run] : NULL;
    g_autofree char *owned = text;
    g_autoptr(GString) label = g_string_new(step->step);

    list->n_remarks++;
    if (!mb_page_has_room(list->table))
        return;
    for (guint v = step->variables->len; v-- > 0;) {
        const mb_variable *variable = step->variables->pdata[v];
        g_string_append_printf(label, "%s%s=%s", label->len ? " " : "", variable->name,
                               mb_variable_value(variable, list->point));
    }
    mb_table_start_row(list->table);
    mb_table_add_texts(
        list->table,
        (const char *[]){label->str, owned,
                         observation ? mb_format_padded(observation->repetition, 1).text : "",
                         run ? run->name : "", NULL});
}

static void find_failures(remarks *list, const mb_point *point, GArray *values)
{
    for (guint i = 0; point->n_failed > 0 && i < point->n_successful + point->n_failed; i++) {
        const mb_observation *observation = mb_point_observation(list->step->samples, point, i);
        if (observation->failure)
            remark(
                list, observation,
                observation->exit_code > 0
                    ? g_strdup_printf("%s (exit %d)", observation->failure, observation->exit_code)
                    : g_strdup(observation->failure));
    }
}

static const mb_observation *observation_of(const mb_samples *samples, const mb_point *point,
                                            guint metric, double value)
{
    guint i = 0;

    while (mb_observed_value(samples, mb_point_observation(samples, point, i), metric) != value)
        i++;
    return mb_point_observation(samples, point, i);
}

static void find_noise(remarks *list, const mb_point *point, GArray *values)
{
    const mb_samples *samples = list->step->samples;

    for (guint i = 0; i < point->n_successful + point->n_failed; i++) {
        const mb_observation *observation = mb_point_observation(samples, point, i);
        char *finding = observation->failure ? NULL : mb_noise_in_cpus(observation->foreign_cpu);
        if (finding)
            remark(list, observation, finding);
    }
    for (guint m = 0; m < samples->metrics->len; m++) {
        const mb_metric *metric = mb_samples_metric(samples, m);
        mb_moments moments = mb_point_values(samples, point, m, values);
        const double *numbers = &g_array_index(values, double, 0);
        size_t outlier;
        char *finding = mb_noise_in_values(numbers, moments.n, metric->name,
                                           metric->column == MB_FIELD_WALL_TIME, &outlier);
        if (finding)
            remark(list,
                   outlier < moments.n ? observation_of(samples, point, m, numbers[outlier]) : NULL,
                   finding);
    }
}

static void write_remarks(FILE *page, const char *heading, const GPtrArray *steps, GArray *values,
                          void (*find)(remarks *, const mb_point *, GArray *))
{
    g_autoptr(mb_table) table = mb_table_new();
    remarks list = {.table = table};

    mb_table_start_row(table);
    mb_table_add_texts(table,
                       (const char *[]){"point", "what happened", "repetition", "run", NULL});
    for (guint s = 0; s < steps->len; s++) {
        list.step = steps->pdata[s];
        for (list.point = 0; list.point < list.step->points->len; list.point++)
            find(&list, list.step->points->pdata[list.point], values);
    }
    mb_page_heading(page, heading);
    mb_page_table(page, table, list.n_remarks, "None.");
}

static void add_place(mb_table *table, const mb_stored_run *run, const mb_value *record,
                      const mb_value *hardware)
{
    const char *commit = mb_get_text(record, "git_sha"), *backend = mb_get_text(record, "backend");

    mb_table_start_row(table);
    mb_table_add_text(table, run->name);
    mb_table_add_text(table, mb_get_text(record, "try"));
    mb_table_add_text(table, backend ? backend : "local");
    mb_table_add_text(table, mb_get_text(hardware, "hostname"));
    mb_table_add_text(table, mb_get_text(hardware, "cpu_model"));
    mb_table_add_text(table, mb_get_text(hardware, "cpu_count_physical"));
    mb_table_add_text(table, mb_get_text(hardware, "gpu_model"));
    mb_table_add(table, "%.12s%s", commit ? commit : "",
                 mb_is_true(mb_get(record, "git_dirty")) ? " (dirty)" : "");
    mb_table_add_text(table, mb_get_text(record, "note"));
}

void mb_write_places(FILE *page, const GPtrArray *runs)
{
    g_autoptr(mb_table) table = mb_table_new();
    g_autoptr(mb_value) notes = mb_list();

    mb_table_start_row(table);
    mb_table_add_texts(table, (const char *[]){"run", "try", "backend", "host", "CPU", "cores",
                                               "GPU", "commit", "note", NULL});
    for (guint r = 0; r < runs->len; r++) {
        const mb_stored_run *run = runs->pdata[r];
        for (size_t t = 0; t < mb_length(run->records); t++) {
            const mb_value *record = mb_item(run->records, t), *nodes = mb_get(record, "nodes");
            for (size_t n = 0; n < MAX(mb_length(nodes), 1); n++) {
                const mb_value *node = mb_item(nodes, n);
                if (!mb_get(node, "left_out"))
                    add_place(table, run, record,
                              mb_get(mb_get(node, "hardware") ? node : record, "hardware"));
            }
        }
        mb_note_differences(runs->pdata[0], run, notes);
    }
    mb_page_heading(page, "What ran where");
    mb_page_table(page, table, 0, "Nothing has started yet.");
    for (size_t i = 0; i < mb_length(notes); i++)
        mb_page_say(page, "For %s, %s.", ((mb_stored_run *)runs->pdata[0])->name,
                    mb_text(mb_item(notes, i)));
}

void mb_write_run_tables(FILE *page, const mb_samples *samples, const GPtrArray *steps)
{
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));

    mb_page_heading(page, "Summary");
    for (guint s = 0; s < steps->len; s++)
        write_summary(page, steps->pdata[s], values);
    write_remarks(page, "Failures", steps, values, find_failures);
    write_remarks(page, "Noisy repetitions", steps, values, find_noise);
    mb_write_places(page, samples->results->runs);
}
