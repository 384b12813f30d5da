#include "analysis/export.h"

#include <string.h>

#include "analysis/cells.h"
#include "util/csv.h"
#include "util/json.h"

#define FLUSH_BYTES (1U << 16)

/* Most cells repeat the one above, so each column remembers how it last came out. */
typedef struct {
    guint column;
    bool is_text;
    GString *cell, *written;
    size_t label_length; /* of the JSON key that starts `written` */
} output_column;

typedef struct {
    mb_export_format format;
    FILE *stream;
    GArray *columns;
    GString *pending;
    bool has_rows;
} exporter;

static void append_json(GString *out, const char *text, bool is_text)
{
    mb_kind kind = is_text && *text ? MB_STRING : mb_cell_kind(text);

    if (kind == MB_STRING)
        mb_json_append_string(out, text);
    else if (kind == MB_BOOL)
        g_string_append(out, *text == 'T' ? "true" : "false");
    else
        g_string_append(out, kind == MB_NUMBER ? text : "null");
}

static void encode(const exporter *state, output_column *column, const char *cell)
{
    g_string_assign(column->cell, cell);
    g_string_truncate(column->written, column->label_length);
    if (state->format == MB_EXPORT_CSV) {
        mb_csv_add(column->written, cell);
    } else {
        append_json(column->written, cell, column->is_text);
        g_string_append_c(column->written, ',');
    }
}

static void add_column(exporter *state, const mb_results *results, guint number)
{
    const mb_column *source = mb_results_column(results, number);

    if (!source->is_used)
        return;

    output_column column = {number, source->is_text, g_string_new(NULL), g_string_new(NULL), 0};
    if (state->format == MB_EXPORT_CSV) {
        mb_csv_add(state->pending, source->name);
    } else {
        append_json(column.written, source->name, true);
        column.label_length = g_string_append_c(column.written, ':')->len;
    }
    encode(state, &column, "");
    g_array_append_val(state->columns, column);
}

static void add_own_columns(exporter *state, const mb_results *results, bool dimensions)
{
    for (guint i = MB_N_FIELDS; i < results->columns->len; i++) {
        if (mb_results_column(results, i)->is_dimension == dimensions)
            add_column(state, results, i);
    }
}

static void clear_column(void *data)
{
    output_column *column = data;

    g_string_free(column->cell, TRUE);
    g_string_free(column->written, TRUE);
}

static void flush(exporter *state)
{
    fwrite(state->pending->str, 1, state->pending->len, state->stream);
    g_string_truncate(state->pending, 0);
}

static void write_row(void *context, const mb_result *result)
{
    exporter *state = context;
    GString *out = state->pending;

    if (!result->repetition->has_row)
        return;
    if (state->format == MB_EXPORT_JSON)
        g_string_append(out, state->has_rows ? ",\n{" : "\n{");
    for (guint i = 0; i < state->columns->len; i++) {
        output_column *column = &g_array_index(state->columns, output_column, i);
        if (strcmp(column->cell->str, result->cells[column->column]) != 0)
            encode(state, column, result->cells[column->column]);
        g_string_append_len(out, column->written->str, (gssize)column->written->len);
    }
    if (state->format == MB_EXPORT_JSON)
        out->str[out->len - 1] = '}';
    else
        mb_csv_end_row(out);
    state->has_rows = true;
    if (out->len >= FLUSH_BYTES)
        flush(state);
}

bool mb_export(const mb_results *results, mb_export_format format, FILE *stream,
               const mb_warnings *warnings, GError **error)
{
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(output_column));
    g_autoptr(GString) pending = g_string_new(format == MB_EXPORT_JSON ? "[" : "");
    exporter state = {format, stream, columns, pending, false};

    g_array_set_clear_func(columns, clear_column);
    for (mb_field field = 0; field < MB_N_FIELDS; field++) {
        if (field == MB_FIELD_INVOCATION || field == MB_FIELD_EXIT_CODE)
            add_own_columns(&state, results, field == MB_FIELD_INVOCATION);
        add_column(&state, results, field);
    }
    if (format == MB_EXPORT_CSV)
        mb_csv_end_row(pending);
    if (!mb_results_each(results, write_row, &state, warnings, error))
        return false;
    g_string_append(pending, format == MB_EXPORT_JSON ? "\n]\n" : "");
    flush(&state);
    return true;
}
