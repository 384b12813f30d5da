#include "analysis/table_file.h"

#include <math.h>
#include <string.h>

#include "analysis/cells.h"
#include "analysis/tabulate.h"

static bool is_name_header(const char *header)
{
    return g_str_has_prefix(header, "name") && !header[4 + strspn(header + 4, G_CSET_DIGITS)];
}

static bool is_header(const mb_tasks_row *row)
{
    for (size_t i = 0; i < row->n_fields; i++) {
        if (strcmp(g_strstrip(row->fields[i]), "name") == 0)
            return true;
    }
    return false;
}

static bool is_tasks_row(const mb_tasks_row *row)
{
    return g_strv_contains(
        (const char *[]){"execute", "finished", "timeout", "error", "memout", "crash", NULL},
        row->fields[0]);
}

static void add_column(mb_engine_table *table, const GPtrArray *cells, size_t width, size_t i)
{
    const char *header = cells->pdata[i];
    mb_engine_column *column = mb_engine_table_add(table, g_strdup(header));

    for (guint row = 0; row < table->n_rows; row++)
        column->cells[row] = cells->pdata[(row + 1) * width + i];
    if (is_name_header(header))
        g_ptr_array_add(table->names, column);
    if (g_str_has_suffix(header, "-" MB_RUNTIME_KEY))
        g_ptr_array_add(table->engines,
                        g_strndup(header, strlen(header) - strlen("-" MB_RUNTIME_KEY)));
}

/* A time that is not understood must not pass for a run that failed. */
static bool check_row(const mb_engine_table *table, const mb_tasks_row *row, char **headers,
                      size_t width, GError **error)
{
    if (row->n_fields != width)
        return mb_fail(error, MB_ERROR_INVALID,
                       "%s:%u: this row has %zu cells and the header %zu; make the table again "
                       "with 'madbench table --csv'",
                       mb_tasks_name(table->reader), row->line, row->n_fields, width);
    for (size_t i = 0; i < width; i++) {
        const char *cell = g_strstrip(row->fields[i]);
        if (g_str_has_suffix(headers[i], "-" MB_RUNTIME_KEY) &&
            mb_cell_status(cell) == MB_RUN_FINISHED && isnan(mb_parse_metric(cell)))
            return mb_fail(error, MB_ERROR_INVALID,
                           "%s:%u: %s is '%.40s'; write seconds with a decimal point, or TO, MO, "
                           "ERR, CRASH or MISSING",
                           mb_tasks_name(table->reader), row->line, headers[i], cell);
    }
    return true;
}

static bool read_csv(mb_engine_table *table, const mb_tasks_row *row, GError **error)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    size_t width = row->n_fields;

    for (size_t i = 0; i < width; i++)
        g_ptr_array_add(cells, g_strstrip(row->fields[i]));
    for (; (row = mb_tasks_next(table->reader)); table->n_rows++) {
        if (!check_row(table, row, (char **)cells->pdata, width, error))
            return false;
        for (size_t i = 0; i < width; i++)
            g_ptr_array_add(cells, row->fields[i]);
    }
    for (size_t i = 0; i < width; i++) {
        if (*(char *)cells->pdata[i])
            add_column(table, cells, width, i);
    }
    return table->n_rows > 0 ||
           mb_fail(error, MB_ERROR_INVALID,
                   "%s has a header but no rows; make the table again with 'madbench table --csv'",
                   mb_tasks_name(table->reader));
}

mb_engine_table *mb_engine_table_load(const char *path, const mb_warnings *warnings, GError **error)
{
    mb_tasks_reader *reader = mb_tasks_open(path, error);

    if (!reader)
        return NULL;

    g_autoptr(mb_engine_table) table = mb_engine_table_take(reader);
    const mb_tasks_row *row = mb_tasks_next(reader);
    bool is_read = false;
    if (row && is_tasks_row(row))
        is_read = mb_tabulate(table, row, &(mb_tabulation){0}, warnings, error);
    else if (row && is_header(row))
        is_read = read_csv(table, row, error);
    else
        mb_set_error(error, MB_ERROR_INVALID,
                     "%s:%u: expected a table's header, with a column 'name' and ';' between its "
                     "cells, in UTF-8; 'madbench table --csv' writes one",
                     path, row ? row->line : 1);
    return is_read ? g_steal_pointer(&table) : NULL;
}
