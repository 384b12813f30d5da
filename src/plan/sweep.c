#include "plan/sweep.h"

#include <string.h>

#include "config/fields.h"
#include "plan/columns.h"
#include "plan/template.h"

/* Linux refuses to execute a longer one. */
#define MAX_ARGUMENT_BYTES 131071

mb_coordinates mb_sweep_decode(const mb_sweep *sweep, size_t task)
{
    size_t cell = task % sweep->n_cells;

    return (mb_coordinates){.repetition = task / sweep->n_cells,
                            .version = cell / sweep->n_points,
                            .point = cell % sweep->n_points,
                            .cell = cell};
}

bool mb_sweep_includes(const mb_sweep *sweep, size_t task)
{
    return !sweep->excluded[task % sweep->n_points];
}

const char *mb_sweep_version(const mb_sweep *sweep, size_t version)
{
    return mb_text(mb_item(sweep->test->versions, version));
}

mb_value *mb_sweep_args(const mb_sweep *sweep, size_t point)
{
    mb_value *args = mb_map();

    for (size_t i = 0; i < mb_length(sweep->test->args); i++)
        mb_set_keyed(args, mb_value_ref(mb_key(sweep->test->args, i)),
                     mb_value_ref(mb_grid_value(sweep->grid, point, i)));
    return args;
}

static mb_value *fill_from_args(const mb_value *value, const void *args, GError **error)
{
    /* Without quotes, YAML reads {ncores} as a mapping with one empty entry. */
    bool unquoted = mb_kind_of(value) == MB_MAP && mb_length(value) == 1 &&
                    mb_kind_of(mb_item(value, 0)) == MB_NULL;

    if (!unquoted && !(mb_text(value) && strpbrk(mb_text(value), "{}")))
        return mb_value_ref(value);

    g_autoptr(mb_value) template = mb_string_take(
        unquoted ? g_strdup_printf("{%s}", mb_text(mb_key(value, 0))) : g_strdup(mb_text(value)));
    mb_value_set_place(template, mb_place_of(value));

    char *text = mb_template_fill(template, args, false, error);
    if (!text)
        return NULL;

    mb_value *filled = mb_string_take(text);
    mb_value_set_place(filled, mb_place_of(value));
    return filled;
}

bool mb_sweep_demand(const mb_sweep *sweep, const mb_value *args, mb_demand *demand, GError **error)
{
    *demand = sweep->fixed_demand;
    return sweep->demand_is_fixed ||
           mb_demand_read(sweep->test->file->root, fill_from_args, args, demand, error);
}

char *mb_sweep_artifact(const mb_sweep *sweep, size_t artifact, const mb_value *args, bool as_glob,
                        GError **error)
{
    const mb_value *template = mb_item(sweep->test->artifacts, artifact);
    g_autofree char *path = mb_template_fill(template, args, as_glob, error);

    if (!path || !mb_check_inner_path(template, path, "the work folder", error))
        return NULL;
    return g_steal_pointer(&path);
}

static bool check_column_names(const mb_sweep_test *test, GError **error)
{
    static const char *const in_results[] = {
        "timestamp", "mg_version", "exit_code", "wall_time", "invocation_id", "repetition", NULL};
    static const char *const in_summary[] = {"wall_time_mean", "wall_time_std", "n_successful",
                                             NULL};

    return mb_check_columns(in_results, test->args, "an arg", test->outputs, NULL, error) &&
           mb_check_columns(in_summary, test->args, "an arg", NULL, test->stats, error);
}

/* `wanted` is one value, or a list of which any may match. */
static bool matches(const mb_value *wanted, const mb_value *value)
{
    for (size_t i = 0; mb_kind_of(wanted) == MB_LIST && i < mb_length(wanted); i++) {
        if (mb_value_equal(mb_item(wanted, i), value))
            return true;
    }
    return mb_value_equal(wanted, value);
}

static bool apply_exclusion(mb_sweep *sweep, const mb_value *rule, GError **error)
{
    const mb_value *args = sweep->test->args;
    g_autofree size_t *columns = g_new0(size_t, mb_length(rule) + 1);
    bool matched_any = false;

    if (mb_kind_of(rule) != MB_MAP || mb_length(rule) == 0)
        return mb_fail_at(error, rule,
                          "each item of exclude gives values of args, as {ncores: 16}");
    for (size_t i = 0; i < mb_length(rule); i++) {
        const mb_value *name = mb_key(rule, i);
        if (!mb_find_key(args, mb_text(name), &columns[i]))
            return mb_fail_unknown(error, name, mb_text(name), "one of the args", args);
    }
    for (size_t point = 0; point < sweep->n_points; point++) {
        size_t i = 0;
        while (i < mb_length(rule) &&
               matches(mb_item(rule, i), mb_grid_value(sweep->grid, point, columns[i])))
            i++;
        sweep->excluded[point] |= i == mb_length(rule);
        matched_any |= i == mb_length(rule);
    }
    return matched_any ||
           mb_fail_at(error, rule, "this exclusion matches no point; write its values as in args");
}

static bool apply_exclusions(mb_sweep *sweep, GError **error)
{
    const mb_value *rules = sweep->test->exclude;

    sweep->excluded = g_new0(guint8, sweep->n_points);
    if (mb_kind_of(rules) != MB_NULL && mb_kind_of(rules) != MB_LIST)
        return mb_fail_at(error, rules, "exclude must be a list, as [{ncores: 16}]");
    for (size_t i = 0; i < mb_length(rules); i++) {
        if (!apply_exclusion(sweep, mb_item(rules, i), error))
            return false;
    }
    for (size_t point = 0; point < sweep->n_points; point++)
        sweep->n_planned += sweep->excluded[point] ? 0 : sweep->n_tasks / sweep->n_points;
    return sweep->n_planned > 0 ||
           mb_fail_at(error, rules, "exclude leaves no point, so nothing would run");
}

static bool check_length(const mb_value *argument, GError **error)
{
    return strlen(mb_word(argument)) <= MAX_ARGUMENT_BYTES ||
           mb_fail_at(error, argument,
                      "this argument passes the limit of 128 KiB; give it as an input file");
}

bool mb_sweep_check_args(const mb_sweep *sweep, const mb_value *args, mb_demand *demand,
                         GError **error)
{
    for (size_t i = 0; i < mb_length(args); i++) {
        if (!check_length(mb_item(args, i), error))
            return false;
    }
    for (size_t i = 0; i < mb_length(sweep->test->artifacts); i++) {
        g_autofree char *path = mb_sweep_artifact(sweep, i, args, false, error);
        if (!path)
            return false;
    }
    return mb_sweep_demand(sweep, args, demand, error);
}

static bool check_each_value(const mb_value *args, GError **error)
{
    for (size_t i = 0; i < mb_length(args); i++) {
        const mb_value *column = mb_item(args, i);
        bool is_axis = mb_kind_of(column) == MB_LIST;
        for (size_t k = 0; k < (is_axis ? mb_length(column) : 1); k++) {
            if (!check_length(is_axis ? mb_item(column, k) : column, error))
                return false;
        }
    }
    return true;
}

static bool check_points(mb_sweep *sweep, GError **error)
{
    mb_demand first = {0}, demand;
    bool is_first = true;

    /* What can be read without any arguments is the same at every point. */
    sweep->demand_is_fixed = mb_sweep_demand(sweep, NULL, &sweep->fixed_demand, NULL);
    if (mb_sweep_check_args(sweep, NULL, &demand, NULL))
        return check_each_value(sweep->test->args, error);
    for (size_t point = 0; point < sweep->n_points; point++) {
        if (sweep->excluded[point])
            continue;

        g_autoptr(mb_value) args = mb_sweep_args(sweep, point);
        if (!mb_sweep_check_args(sweep, args, &demand, error))
            return false;
        if (is_first)
            first = demand;
        is_first = false;
        sweep->request_is_swept |= !mb_request_equal(&first.request, &demand.request);
    }
    return true;
}

static bool count_tasks(mb_sweep *sweep, GError **error)
{
    const mb_sweep_test *test = sweep->test;

    sweep->n_points = mb_grid_n_points(sweep->grid);
    sweep->n_versions = mb_length(test->versions);
    sweep->n_cells = sweep->n_points * sweep->n_versions;
    if (sweep->n_cells > MB_MAX_TASKS / test->repeat)
        return mb_fail_at(error, test->file->root,
                          "points, versions and repeat multiply to more than the limit of %d "
                          "repetitions; split the test",
                          MB_MAX_TASKS);
    sweep->n_tasks = sweep->n_cells * test->repeat;
    return true;
}

mb_sweep *mb_sweep_take(mb_test_file *file, const mb_warnings *warnings, GError **error)
{
    g_autoptr(mb_sweep) sweep = g_new0(mb_sweep, 1);

    sweep->test = mb_sweep_test_take(file, warnings, error);
    sweep->grid = sweep->test ? mb_grid_new(sweep->test->args, sweep->test->zip, error) : NULL;
    if (!sweep->grid || !check_column_names(sweep->test, error) || !count_tasks(sweep, error) ||
        !apply_exclusions(sweep, error) || !check_points(sweep, error))
        return NULL;
    return g_steal_pointer(&sweep);
}

void mb_sweep_free(mb_sweep *sweep)
{
    if (!sweep)
        return;
    mb_grid_free(sweep->grid);
    mb_sweep_test_free(sweep->test);
    g_free(sweep->excluded);
    g_free(sweep);
}
