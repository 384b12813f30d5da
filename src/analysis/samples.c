#include "analysis/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cells.h"
#include "config/fields.h"
#include "store/journal.h"
#include "util/text.h"

const mb_column *mb_samples_dimension(const mb_samples *samples, guint dimension)
{
    return mb_results_column(samples->results,
                             g_array_index(samples->dimensions, guint, dimension));
}

const mb_metric *mb_samples_metric(const mb_samples *samples, guint metric)
{
    return &g_array_index(samples->metrics, mb_metric, metric);
}

static bool lists(const mb_value *names, const char *name)
{
    return mb_index_of(names, name) >= 0 || g_strcmp0(mb_text(names), name) == 0;
}

static bool is_measurable(const mb_column *column)
{
    return column->is_used && !column->is_dimension && !column->is_text;
}

static bool check_names(const mb_results *results, const mb_value *names, const char *option,
                        GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();

    for (guint i = 0; i < results->columns->len; i++) {
        bool is_figure = i >= MB_N_FIELDS || i == MB_FIELD_WALL_TIME || i == MB_FIELD_TOTAL_TIME ||
                         i == MB_FIELD_MATERIALIZATION_TIME ||
                         (i > MB_FIELD_STATUS && i <= MB_FIELD_FOREIGN_CPU);
        if (is_figure && is_measurable(mb_results_column(results, i)))
            g_ptr_array_add(known, mb_results_column(results, i)->name);
    }
    for (size_t i = 0; i < mb_length(names); i++) {
        const char *name = mb_text(mb_item(names, i));
        if (g_strv_contains(mb_texts_vector(known), name))
            continue;

        g_autofree char *choices = mb_texts_join(known, ", ");
        return mb_fail(error, MB_ERROR_INVALID, "%s: there is no metric '%s'; choose from %s",
                       option, name, choices);
    }
    return true;
}

/* Sets `*is_stat` and `*is_higher` if any run says so of the column. */
static void consult_tests(const mb_results *results, const char *name, bool *is_stat,
                          bool *is_higher)
{
    for (guint r = 0; r < results->runs->len; r++) {
        const mb_stored_run *run = results->runs->pdata[r];
        *is_higher |= lists(mb_get(run->test, "higher_is_better"), name);
        for (guint p = 0; p < run->parts->len; p++) {
            const mb_part *part = &g_array_index(run->parts, mb_part, p);
            *is_higher |= lists(mb_get(part->keys, "higher_is_better"), name);
            *is_stat |= part->stats ? lists(part->stats, name)
                                    : g_ptr_array_find_with_equal_func(part->columns, name,
                                                                       g_str_equal, NULL);
        }
    }
}

static void consider_metric(mb_samples *samples, const mb_sampling *how, guint number)
{
    const mb_column *column = mb_results_column(samples->results, number);
    mb_metric metric = {column->name, number, lists(how->higher_is_better, column->name)};
    bool is_stat = number == MB_FIELD_WALL_TIME;

    consult_tests(samples->results, column->name, &is_stat, &metric.higher_is_better);
    if (is_measurable(column) && (how->metrics ? lists(how->metrics, column->name) : is_stat))
        g_array_append_val(samples->metrics, metric);
}

typedef struct {
    mb_samples *samples;
    const mb_sampling *how;
    GHashTable *numbers; /* of points by key, plus one */
    GString *key;
    const mb_value *record;
    const char *host; /* of the try, so that the equal nodes of one job stay together */
} collector;

static mb_point *new_point(collector *state, const mb_result *result, const char *source)
{
    mb_samples *samples = state->samples;
    mb_point *point = g_malloc(sizeof *point + samples->dimensions->len * sizeof(char *));

    *point = (mb_point){
        .run = result->run,
        .part = result->repetition->part,
        .rank = result->repetition->rank,
        .step = g_string_chunk_insert_const(samples->texts, result->cells[MB_FIELD_STEP]),
        .source = g_string_chunk_insert_const(samples->texts, source),
        .values = (const char **)(point + 1)};
    for (guint i = 0; i < samples->dimensions->len; i++)
        point->values[i] = g_string_chunk_insert_const(
            samples->texts, result->cells[g_array_index(samples->dimensions, guint, i)]);
    return point;
}

static guint find_point(collector *state, const mb_result *result)
{
    mb_samples *samples = state->samples;

    if (result->repetition->record != state->record) {
        state->record = result->repetition->record;
        state->host = mb_get_text(mb_get(state->record, "hardware"), "hostname");
    }

    const char *host = state->host ? state->host : "unknown host";
    g_string_assign(state->key, state->how->by_run ? mb_format_padded(result->run, 1).text : host);
    g_string_append(g_string_append_c(state->key, '\x1f'), result->cells[MB_FIELD_STEP]);
    for (guint i = 0; i < samples->dimensions->len; i++)
        g_string_append(g_string_append_c(state->key, '\x1f'),
                        result->cells[g_array_index(samples->dimensions, guint, i)]);

    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(state->numbers, state->key->str));
    if (number)
        return number - 1;
    g_ptr_array_add(
        samples->points,
        new_point(state, result, state->how->by_run ? result->cells[MB_FIELD_RUN] : host));
    g_hash_table_insert(state->numbers, g_string_chunk_insert(samples->texts, state->key->str),
                        GUINT_TO_POINTER(samples->points->len));
    return samples->points->len - 1;
}

static void observe(void *context, const mb_result *result)
{
    collector *state = context;
    mb_samples *samples = state->samples;
    const char *const *cells = result->cells;
    bool succeeded = strcmp(cells[MB_FIELD_STATUS], mb_status_name(MB_FINISHED)) == 0;

    if (strcmp(cells[MB_FIELD_STATUS], "skipped") == 0)
        return;

    mb_observation observation = {
        .point = find_point(state, result),
        .run = result->run,
        .repetition = (guint)strtoul(cells[MB_FIELD_REPETITION], NULL, 10),
        .exit_code = succeeded ? 0 : (gint32)strtol(cells[MB_FIELD_EXIT_CODE], NULL, 10),
        .foreign_cpu = (float)mb_parse_metric(cells[MB_FIELD_FOREIGN_CPU]),
        .failure =
            succeeded ? NULL : g_string_chunk_insert_const(samples->texts, cells[MB_FIELD_STATUS])};
    mb_point *point = samples->points->pdata[observation.point];
    ++*(succeeded ? &point->n_successful : &point->n_failed);
    g_array_append_val(samples->observations, observation);
    for (guint m = 0; m < samples->metrics->len; m++) {
        guint column = mb_samples_metric(samples, m)->column;
        if (column == MB_FIELD_WALL_TIME && !state->how->coarse_times && *cells[MB_FIELD_WALL_S])
            column = MB_FIELD_WALL_S;

        double value = succeeded ? mb_parse_metric(cells[column]) : NAN;
        g_array_append_val(samples->values, value);
    }
}

static int compare_points(const void *a, const void *b)
{
    const mb_point *p = *(mb_point *const *)a, *q = *(mb_point *const *)b;

    if (p->run != q->run || p->part != q->part)
        return p->run != q->run ? (int)p->run - (int)q->run : (int)p->part - (int)q->part;
    return (p->rank > q->rank) - (p->rank < q->rank);
}

/* A counting sort. Observations name their point by its position before the points are sorted. */
static void arrange(mb_samples *samples)
{
    guint end = 0;

    samples->order = g_new(guint, samples->observations->len + 1);
    for (guint i = 0; i < samples->points->len; i++) {
        mb_point *point = samples->points->pdata[i];
        end += point->n_successful + point->n_failed;
        point->first = end;
    }
    for (guint i = samples->observations->len; i-- > 0;) {
        mb_point *point =
            samples->points->pdata[g_array_index(samples->observations, mb_observation, i).point];
        samples->order[--point->first] = i;
    }
    g_ptr_array_sort(samples->points, compare_points);
}

mb_samples *mb_samples_collect(const mb_results *results, const mb_sampling *how,
                               const mb_warnings *warnings, GError **error)
{
    g_autoptr(mb_samples) samples = g_new(mb_samples, 1);
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) key = g_string_new(NULL);
    collector state = {samples, how, numbers, .key = key};

    *samples = (mb_samples){.results = results,
                            .dimensions = g_array_new(FALSE, FALSE, sizeof(guint)),
                            .metrics = g_array_new(FALSE, FALSE, sizeof(mb_metric)),
                            .points = g_ptr_array_new_with_free_func(g_free),
                            .observations = g_array_new(FALSE, FALSE, sizeof(mb_observation)),
                            .values = g_array_new(FALSE, FALSE, sizeof(double)),
                            .texts = g_string_chunk_new(4096)};
    if (!check_names(results, how->metrics, "--metric", error) ||
        !check_names(results, how->higher_is_better, "--higher-is-better", error))
        return NULL;
    for (guint i = MB_N_FIELDS; i < results->columns->len; i++) {
        if (mb_results_column(results, i)->is_dimension)
            g_array_append_val(samples->dimensions, i);
        consider_metric(samples, how, i);
    }
    for (mb_field field = 0; field < MB_N_FIELDS; field++)
        consider_metric(samples, how, field);
    if (!mb_results_each(results, observe, &state, warnings, error))
        return NULL;
    arrange(samples);
    return g_steal_pointer(&samples);
}

void mb_samples_free(mb_samples *samples)
{
    if (!samples)
        return;
    g_array_unref(samples->dimensions);
    g_array_unref(samples->metrics);
    g_ptr_array_unref(samples->points);
    g_array_unref(samples->observations);
    g_array_unref(samples->values);
    g_free(samples->order);
    g_string_chunk_free(samples->texts);
    g_free(samples);
}

const mb_observation *mb_point_observation(const mb_samples *samples, const mb_point *point,
                                           guint index)
{
    return &g_array_index(samples->observations, mb_observation,
                          samples->order[point->first + index]);
}

double mb_observed_value(const mb_samples *samples, const mb_observation *observation, guint metric)
{
    size_t index = (size_t)(observation - &g_array_index(samples->observations, mb_observation, 0));

    return g_array_index(samples->values, double, index * samples->metrics->len + metric);
}

mb_moments mb_point_values(const mb_samples *samples, const mb_point *point, guint metric,
                           GArray *values)
{
    guint n = 0;

    g_array_set_size(values, point->n_successful + 1);
    for (guint i = 0; i < point->n_successful + point->n_failed; i++) {
        double value = mb_observed_value(samples, mb_point_observation(samples, point, i), metric);
        if (!isnan(value))
            g_array_index(values, double, n++) = value;
    }
    g_array_set_size(values, n);
    return mb_moments_of((double *)(void *)values->data, n);
}
