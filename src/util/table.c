#include "util/table.h"

#include <string.h>

#include "util/text.h"

struct mb_table {
    GPtrArray *rows;
};

typedef struct {
    size_t width;
    bool has_text;
} column_shape;

mb_table *mb_table_new(void)
{
    mb_table *table = g_new(mb_table, 1);

    table->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    return table;
}

void mb_table_free(mb_table *table)
{
    if (table)
        g_ptr_array_unref(table->rows);
    g_free(table);
}

void mb_table_start_row(mb_table *table)
{
    g_ptr_array_add(table->rows, mb_texts_new());
}

void mb_table_add(mb_table *table, const char *format, ...)
{
    GString *cell = g_string_new(NULL);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    mb_append_printable(cell, valid);
    g_ptr_array_add(table->rows->pdata[table->rows->len - 1], g_string_free(cell, FALSE));
}

static size_t display_width(const char *text)
{
    size_t width = 0;

    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

static void print_row(const GPtrArray *row, const column_shape *shapes, FILE *stream)
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (guint i = 0; i < row->len; i++) {
        const char *cell = row->pdata[i];
        int padding = (int)(shapes[i].width - display_width(cell));
        g_string_append_printf(line, "%*s%s%*s  ", shapes[i].has_text ? 0 : padding, "", cell,
                               shapes[i].has_text ? padding : 0, "");
    }
    fprintf(stream, "%s\n", g_strchomp(line->str));
}

void mb_table_print(const mb_table *table, FILE *stream)
{
    g_autoptr(GArray) shapes = g_array_new(FALSE, TRUE, sizeof(column_shape));
    g_autoptr(GPtrArray) rules = mb_texts_new();

    for (guint r = 0; r < table->rows->len; r++) {
        const GPtrArray *row = table->rows->pdata[r];
        g_array_set_size(shapes, MAX(shapes->len, row->len));
        for (guint i = 0; i < row->len; i++) {
            const char *cell = row->pdata[i];
            column_shape *shape = &g_array_index(shapes, column_shape, i);
            shape->width = MAX(shape->width, display_width(cell));
            shape->has_text |= r > 0 && !strchr("-0123456789", *cell);
        }
    }
    for (guint i = 0; i < shapes->len; i++)
        g_ptr_array_add(rules, g_strnfill(g_array_index(shapes, column_shape, i).width, '-'));
    for (guint r = 0; r < table->rows->len; r++) {
        print_row(table->rows->pdata[r], (column_shape *)(void *)shapes->data, stream);
        if (r == 0)
            print_row(rules, (column_shape *)(void *)shapes->data, stream);
    }
}
