#include "analysis/engine_table.h"

#include <string.h>

#include "store/key_lines.h"
#include "util/text.h"

static const char *const status_cells[] = {
    [MB_RUN_MISSING] = "MISSING", [MB_RUN_TIMEOUT] = "TO",  [MB_RUN_MEMOUT] = "MO",
    [MB_RUN_ERROR] = "ERR",       [MB_RUN_CRASH] = "CRASH", [MB_RUN_FINISHED] = NULL,
};

static void free_column(void *data)
{
    mb_engine_column *column = data;

    g_free(column->header);
    g_free(column->cells);
    g_free(column);
}

mb_engine_table *mb_engine_table_take(mb_tasks_reader *reader)
{
    mb_engine_table *table = g_new(mb_engine_table, 1);

    *table = (mb_engine_table){.reader = reader,
                               .texts = g_string_chunk_new(4096),
                               .columns = g_ptr_array_new_with_free_func(free_column),
                               .columns_by_header = g_hash_table_new(g_str_hash, g_str_equal),
                               .names = g_ptr_array_new(),
                               .engines = mb_texts_new()};
    return table;
}

void mb_engine_table_free(mb_engine_table *table)
{
    if (!table)
        return;
    mb_tasks_close(table->reader);
    g_string_chunk_free(table->texts);
    g_hash_table_unref(table->columns_by_header);
    g_ptr_array_unref(table->columns);
    g_ptr_array_unref(table->names);
    g_ptr_array_unref(table->engines);
    g_free(table);
}

mb_engine_column *mb_engine_table_add(mb_engine_table *table, char *header)
{
    mb_engine_column *column = g_new(mb_engine_column, 1);

    *column = (mb_engine_column){header, g_new0(const char *, table->n_rows + 1)};
    g_ptr_array_add(table->columns, column);
    if (!g_hash_table_contains(table->columns_by_header, header))
        g_hash_table_insert(table->columns_by_header, header, column);
    return column;
}

const char **mb_engine_cells(const mb_engine_table *table, const char *engine, const char *key)
{
    g_autofree char *header = g_strconcat(engine, "-", key, NULL);
    const mb_engine_column *column = g_hash_table_lookup(table->columns_by_header, header);

    return column ? column->cells : NULL;
}

char *mb_instance_name(const mb_engine_table *table, guint row)
{
    GString *name = g_string_new(NULL);

    for (guint i = 0; i < table->names->len; i++) {
        const char *parameter = ((mb_engine_column *)table->names->pdata[i])->cells[row];
        g_string_append(g_string_append(name, i && *parameter ? "," : ""), parameter);
    }
    return g_string_free(name, FALSE);
}

const char *mb_status_cell(mb_run_status status)
{
    return status_cells[status];
}

mb_run_status mb_cell_status(const char *cell)
{
    mb_run_status status = MB_RUN_MISSING;

    while (*cell && status_cells[status] && strcmp(cell, status_cells[status]) != 0)
        status++;
    return status;
}

const char *mb_definite_answer(const char *cell)
{
    const char *known = mb_bare_answer(cell, strlen(cell));
    const char *answer = known ? known : cell;

    return mb_cell_status(cell) == MB_RUN_FINISHED && g_ascii_strcasecmp(answer, "unknown") != 0
               ? answer
               : NULL;
}

static bool differ(const GPtrArray *results, guint row)
{
    const char *first = NULL;

    for (guint e = 0; e < results->len; e++) {
        const char **cells = results->pdata[e];
        const char *answer = cells ? mb_definite_answer(cells[row]) : NULL;
        if (answer && first && g_ascii_strcasecmp(answer, first) != 0)
            return true;
        first = first ? first : answer;
    }
    return false;
}

void mb_each_disagreement(const mb_engine_table *table, mb_disagreement_visitor *visit,
                          void *context)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new();

    for (guint e = 0; e < table->engines->len; e++)
        g_ptr_array_add(results, mb_engine_cells(table, table->engines->pdata[e], MB_RESULT_KEY));
    for (guint row = 0; results->len > 1 && row < table->n_rows; row++) {
        if (!differ(results, row))
            continue;

        g_autoptr(GPtrArray) answers = mb_texts_new();
        for (guint e = 0; e < results->len; e++) {
            const char **cells = results->pdata[e];
            if (cells && mb_definite_answer(cells[row]))
                mb_texts_add(answers, "%s says %s", (char *)table->engines->pdata[e], cells[row]);
        }

        g_autofree char *instance = mb_instance_name(table, row);
        g_autofree char *joined = mb_texts_join(answers, ", ");
        visit(context, instance, joined);
    }
}

/* Line 0 is the header. */
static const char *text_at(const mb_engine_table *table, guint line, guint column)
{
    const mb_engine_column *holder = table->columns->pdata[column];

    return line == 0 ? holder->header : holder->cells[line - 1];
}

void mb_engine_table_write_csv(const mb_engine_table *table, FILE *stream)
{
    g_autoptr(GString) row = g_string_new(NULL);

    for (guint line = 0; line <= table->n_rows; line++) {
        g_string_truncate(row, 0);
        for (guint i = 0; i < table->columns->len; i++)
            mb_tasks_add(row, text_at(table, line, i));
        mb_tasks_end_row(row);
        fwrite(row->str, 1, row->len, stream);
    }
}

void mb_engine_table_write(const mb_engine_table *table, mb_table_style style, FILE *stream)
{
    g_autoptr(mb_table) laid_out = mb_table_new();

    for (guint line = 0; line <= table->n_rows; line++) {
        mb_table_start_row(laid_out);
        for (guint i = 0; i < table->columns->len; i++)
            mb_table_add_text(laid_out, text_at(table, line, i));
    }
    mb_table_write(laid_out, style, stream);
}
