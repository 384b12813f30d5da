#include "analysis/variables.h"

#include <math.h>
#include <string.h>

#include "util/number.h"
#include "util/text.h"

#define MAX_SERIES 8

static void free_variable(void *data)
{
    mb_variable *variable = data;

    g_ptr_array_unref(variable->values);
    g_free(variable->positions);
    g_free(variable->numbers);
    g_free(variable);
}

static void free_step(void *data)
{
    mb_step_points *step = data;

    g_ptr_array_unref(step->points);
    g_ptr_array_unref(step->variables);
    g_free(step);
}

const char *mb_variable_value(const mb_variable *variable, guint point)
{
    return variable->values->pdata[variable->positions[point]];
}

/* It is what the test asks cores for, or it is named as such arguments usually are. */
static bool counts_cores(const mb_step_points *step, const char *name)
{
    const mb_point *point = step->points->pdata[0];
    const mb_stored_run *run = step->samples->results->runs->pdata[point->run];
    const mb_value *keys = g_array_index(run->parts, mb_part, point->part).keys;
    g_auto(GStrv) words =
        g_strsplit_set(mb_word(mb_get(mb_get(keys, "resources"), "cores")), "{}':. ", -1);

    return g_strv_contains((const char *const *)words, name) ||
           g_regex_match_simple("^(omp_)?(n|nb|num)?_?(core|thread|cpu|proc|worker|job|rank)s?$",
                                name, G_REGEX_CASELESS, 0);
}

static double *as_numbers(const GPtrArray *values)
{
    g_autofree double *numbers = g_new(double, values->len);

    for (guint i = 0; i < values->len; i++) {
        if (!mb_parse_real(values->pdata[i], &numbers[i]))
            return NULL;
    }
    return g_steal_pointer(&numbers);
}

/* One past the dimensions stands for the source. */
static void add_variable(mb_step_points *step, guint dimension, const char *source_name)
{
    bool is_source = dimension == step->samples->dimensions->len;
    const mb_column *column = is_source ? NULL : mb_samples_dimension(step->samples, dimension);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    mb_variable *variable = g_new(mb_variable, 1);

    *variable = (mb_variable){.name = column ? column->name : source_name,
                              .values = g_ptr_array_new(),
                              .positions = g_new(guint, step->points->len),
                              .is_series = !column || strcmp(column->name, MB_VERSION_KEY) == 0};
    for (guint i = 0; i < step->points->len; i++) {
        const mb_point *point = step->points->pdata[i];
        char *value = (char *)(is_source ? point->source : point->values[dimension]);
        if (!g_hash_table_contains(seen, value)) {
            g_hash_table_insert(seen, value, GUINT_TO_POINTER(variable->values->len));
            g_ptr_array_add(variable->values, value);
        }
        variable->positions[i] = GPOINTER_TO_UINT(g_hash_table_lookup(seen, value));
    }
    if (variable->values->len < 2) {
        free_variable(variable);
        return;
    }
    variable->numbers = column && !column->is_text ? as_numbers(variable->values) : NULL;
    variable->counts_cores = variable->numbers && counts_cores(step, variable->name);
    g_ptr_array_add(step->variables, variable);
}

static int fitness_for_x(const mb_variable *variable)
{
    return variable->is_series ? 0 : variable->counts_cores ? 3 : variable->numbers ? 2 : 1;
}

static int compare_variables(const void *a, const void *b)
{
    const mb_variable *v = *(mb_variable *const *)a, *w = *(mb_variable *const *)b;

    return fitness_for_x(v) != fitness_for_x(w) ? fitness_for_x(w) - fitness_for_x(v)
                                                : (int)w->values->len - (int)v->values->len;
}

GPtrArray *mb_steps_of(const mb_samples *samples, const char *source_name)
{
    GPtrArray *steps = g_ptr_array_new_with_free_func(free_step);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < samples->points->len; i++) {
        mb_point *point = samples->points->pdata[i];
        mb_step_points *step = g_hash_table_lookup(by_name, point->step);
        if (!step) {
            step = g_new(mb_step_points, 1);
            *step = (mb_step_points){samples, point->step, g_ptr_array_new(),
                                     g_ptr_array_new_with_free_func(free_variable)};
            g_hash_table_insert(by_name, (char *)point->step, step);
            g_ptr_array_add(steps, step);
        }
        g_ptr_array_add(step->points, point);
    }
    for (guint i = 0; i < steps->len; i++) {
        mb_step_points *step = steps->pdata[i];
        for (guint d = 0; d <= samples->dimensions->len; d++)
            add_variable(step, d, source_name);
        g_ptr_array_sort(step->variables, compare_variables);
    }
    return steps;
}

bool mb_variable_is_geometric(const mb_variable *variable)
{
    guint n = variable->values->len;

    if (!variable->numbers || n < 3)
        return false;

    g_autofree double *sorted = g_memdup(variable->numbers, n * sizeof *sorted);
    double median = mb_median_of(sorted, n), low = sorted[0], high = sorted[n - 1];
    return low > 0 && high >= 4 * low &&
           fabs(log(median / sqrt(low * high)) / log(high / low)) <
               fabs(median - (low + high) / 2) / (high - low);
}

/* Splits the groups by the variable, and returns how many there are now. */
static guint split(guint *groups, guint n_points, const mb_variable *variable)
{
    g_autofree gint64 *pairs = g_new(gint64, n_points);
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; i < n_points; i++) {
        pairs[i] = (gint64)groups[i] * variable->values->len + variable->positions[i];
        if (!g_hash_table_contains(numbers, &pairs[i]))
            g_hash_table_insert(numbers, &pairs[i], GUINT_TO_POINTER(g_hash_table_size(numbers)));
        groups[i] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, &pairs[i]));
    }
    return g_hash_table_size(numbers);
}

static mb_grouping group_by(const GPtrArray *variables, guint n_points, bool with_names)
{
    mb_grouping grouping = {g_new0(guint, n_points), mb_texts_new(), g_string_new(NULL)};

    for (guint v = 0; v < variables->len; v++) {
        const mb_variable *variable = variables->pdata[v];
        split(grouping.groups, n_points, variable);
        g_string_append_printf(grouping.title, "%s%s", v ? ", " : "", variable->name);
    }
    for (guint i = 0; i < n_points; i++) {
        if (grouping.groups[i] < grouping.labels->len)
            continue;

        GString *label = g_string_new(NULL);
        for (guint v = 0; v < variables->len; v++) {
            const mb_variable *variable = variables->pdata[v];
            g_string_append_printf(label, "%s%s%s%s", v ? ", " : "",
                                   with_names ? variable->name : "", with_names ? " = " : "",
                                   mb_variable_value(variable, i));
        }
        g_ptr_array_add(grouping.labels, g_string_free(label, FALSE));
    }
    return grouping;
}

mb_roles mb_roles_for(const mb_step_points *step, const mb_variable *x)
{
    guint n_points = step->points->len;
    g_autofree guint *told_apart = g_new0(guint, n_points);
    guint n_told_apart = x ? split(told_apart, n_points, x) : 1;
    g_autoptr(GPtrArray) series = g_ptr_array_new();
    g_autoptr(GPtrArray) panels = g_ptr_array_new();

    /* From the least fit for an axis, which are the fittest for a colour. */
    for (guint v = step->variables->len; v-- > 0;) {
        mb_variable *variable = step->variables->pdata[v];
        guint n_before = n_told_apart;
        n_told_apart = split(told_apart, n_points, variable);
        /* An argument that is zipped with another adds nothing. */
        if (variable == x || (n_told_apart == n_before && !variable->is_series))
            continue;
        if (variable->is_series || (series->len == 0 && variable->values->len <= MAX_SERIES))
            g_ptr_array_add(series, variable);
        else
            g_ptr_array_add(panels, variable);
    }
    return (mb_roles){group_by(series, n_points, false), group_by(panels, n_points, true)};
}

static void clear_grouping(mb_grouping *grouping)
{
    g_free(grouping->groups);
    g_ptr_array_unref(grouping->labels);
    g_string_free(grouping->title, TRUE);
}

void mb_roles_clear(mb_roles *roles)
{
    clear_grouping(&roles->series);
    clear_grouping(&roles->panels);
}
