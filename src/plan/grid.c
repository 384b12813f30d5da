#include "plan/grid.h"

#include "config/fields.h"
#include "config/test_file.h"

typedef struct {
    const mb_value *value;
    size_t group; /* its zip group, from 1; 0 if it has none */
    size_t stride;
} column_axis;

struct mb_grid {
    size_t n_points, n_columns;
    column_axis *columns;
};

static bool is_axis(const column_axis *column)
{
    return mb_kind_of(column->value) == MB_LIST;
}

static bool read_zip_group(mb_grid *grid, const mb_value *columns, const mb_value *group,
                           size_t number, GError **error)
{
    const mb_value *first_list = NULL;

    if (mb_kind_of(group) != MB_LIST || mb_length(group) == 0)
        return mb_fail_at(error, group, "zip takes names, as [a, b] or as [[a, b], [c, d]]");
    for (size_t i = 0, index; i < mb_length(group); i++) {
        const mb_value *name = mb_item(group, i);
        if (!mb_text(name))
            return mb_fail_at(error, name, "zip takes names, as [a, b] or as [[a, b], [c, d]]");
        if (!mb_find_key(columns, mb_text(name), &index))
            return mb_fail_unknown(error, name, mb_text(name), "a name that zip can use", columns);

        column_axis *column = &grid->columns[index];
        if (column->group)
            return mb_fail_at(error, name, "'%s' is zipped twice; keep it in one group",
                              mb_text(name));
        column->group = number;
        if (!is_axis(column))
            continue;
        if (!first_list)
            first_list = name;

        size_t expected = mb_length(mb_get(columns, mb_text(first_list)));
        if (mb_length(column->value) != expected)
            return mb_fail_at(error, name,
                              "zipped lists must have the same length, but '%s' has %zu values "
                              "and '%s' has %zu",
                              mb_text(first_list), expected, mb_text(name),
                              mb_length(column->value));
    }
    return true;
}

static bool read_zip(mb_grid *grid, const mb_value *columns, const mb_value *zip, GError **error)
{
    if (mb_kind_of(zip) == MB_NULL || (mb_kind_of(zip) == MB_LIST && mb_length(zip) == 0))
        return true;
    if (mb_kind_of(zip) != MB_LIST || mb_is_scalar(mb_item(zip, 0)))
        return read_zip_group(grid, columns, zip, 1, error);
    for (size_t i = 0; i < mb_length(zip); i++) {
        if (!read_zip_group(grid, columns, mb_item(zip, i), i + 1, error))
            return false;
    }
    return true;
}

/* A zip group stands where its earliest list stands. */
static bool assign_strides(mb_grid *grid, const mb_value *columns, size_t n_groups, GError **error)
{
    g_autofree size_t *leaders = g_new0(size_t, n_groups + 1);

    for (size_t i = grid->n_columns; i-- > 0;) {
        if (is_axis(&grid->columns[i]))
            leaders[grid->columns[i].group] = i;
    }
    grid->n_points = 1;
    for (size_t i = grid->n_columns; i-- > 0;) {
        column_axis *column = &grid->columns[i];
        if (!is_axis(column) || (column->group && leaders[column->group] != i))
            continue;
        column->stride = grid->n_points;
        grid->n_points *= mb_length(column->value);
        if (grid->n_points > MB_MAX_TASKS)
            return mb_fail_at(error, columns,
                              "the sweep has more points than the limit of %d; zip some lists, "
                              "or split the test",
                              MB_MAX_TASKS);
    }
    for (size_t i = 0; i < grid->n_columns; i++) {
        if (grid->columns[i].group)
            grid->columns[i].stride = grid->columns[leaders[grid->columns[i].group]].stride;
    }
    return true;
}

mb_grid *mb_grid_new(const mb_value *columns, const mb_value *zip, GError **error)
{
    g_autoptr(mb_grid) grid = g_new0(mb_grid, 1);

    grid->n_columns = mb_length(columns);
    grid->columns = g_new0(column_axis, grid->n_columns + 1);
    for (size_t i = 0; i < grid->n_columns; i++) {
        grid->columns[i].value = mb_item(columns, i);
        if (is_axis(&grid->columns[i]) && mb_length(grid->columns[i].value) == 0) {
            mb_set_error_at(error, mb_item(columns, i),
                            "'%s' is an empty list, so nothing would run; give it a value",
                            mb_text(mb_key(columns, i)));
            return NULL;
        }
    }
    if (!read_zip(grid, columns, zip, error) ||
        !assign_strides(grid, columns, mb_length(zip), error))
        return NULL;
    return g_steal_pointer(&grid);
}

void mb_grid_free(mb_grid *grid)
{
    if (grid)
        g_free(grid->columns);
    g_free(grid);
}

size_t mb_grid_n_points(const mb_grid *grid)
{
    return grid->n_points;
}

const mb_value *mb_grid_value(const mb_grid *grid, size_t point, size_t column)
{
    const column_axis *axis = &grid->columns[column];

    if (!is_axis(axis))
        return axis->value;
    return mb_item(axis->value, point / axis->stride % mb_length(axis->value));
}

bool mb_grid_varies(const mb_grid *grid, size_t column)
{
    return is_axis(&grid->columns[column]) && mb_length(grid->columns[column].value) > 1;
}
