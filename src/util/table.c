#include "util/table.h"

#include <string.h>

#include "util/number.h"
#include "util/text.h"

#define CLASSIC_HEADER_ROOM 2

typedef struct {
    const char *text;
    size_t width;
} cell;

struct mb_table {
    GStringChunk *texts;
    GArray *cells;
    GArray *row_starts; /* of guint */
};

typedef struct {
    size_t width;
    size_t fraction; /* the most that follows a number's whole part */
    bool has_text;
} column_shape;

typedef struct {
    const cell *cells;
    guint length;
} table_row;

mb_table *mb_table_new(void)
{
    mb_table *table = g_new(mb_table, 1);

    *table = (mb_table){.texts = g_string_chunk_new(4096),
                        .cells = g_array_sized_new(FALSE, FALSE, sizeof(cell), 64),
                        .row_starts = g_array_new(FALSE, FALSE, sizeof(guint))};
    return table;
}

void mb_table_free(mb_table *table)
{
    if (!table)
        return;
    g_string_chunk_free(table->texts);
    g_array_unref(table->cells);
    g_array_unref(table->row_starts);
    g_free(table);
}

void mb_table_start_row(mb_table *table)
{
    g_array_append_val(table->row_starts, table->cells->len);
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

void mb_table_add_text(mb_table *table, const char *text)
{
    cell added = {.text = text ? text : ""};

    while (added.text[added.width] >= ' ' && added.text[added.width] <= '~')
        added.width++;
    if (added.text[added.width]) {
        g_autofree char *valid = g_utf8_make_valid(added.text, -1);
        g_autoptr(GString) printable = g_string_new(NULL);
        mb_append_printable(printable, valid);
        added = (cell){g_string_chunk_insert(table->texts, printable->str),
                       display_width(printable->str)};
    } else {
        added.text = g_string_chunk_insert_len(table->texts, added.text, (gssize)added.width);
    }
    g_array_append_val(table->cells, added);
}

void mb_table_add_texts(mb_table *table, const char *const *texts)
{
    for (; *texts; texts++)
        mb_table_add_text(table, *texts);
}

void mb_table_add(mb_table *table, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mb_table_add_text(table, text);
}

size_t mb_table_n_rows(const mb_table *table)
{
    return MAX(table->row_starts->len, 1) - 1;
}

static table_row row_at(const mb_table *table, guint r)
{
    guint start = g_array_index(table->row_starts, guint, r);
    guint end = r + 1 < table->row_starts->len ? g_array_index(table->row_starts, guint, r + 1)
                                               : table->cells->len;

    return (table_row){&g_array_index(table->cells, cell, start), end - start};
}

static bool is_text(const char *text, mb_table_style style)
{
    double number;

    if (style == MB_TABLE_TEXT || style == MB_TABLE_MARKDOWN)
        return !strchr("-0123456789", *text);
    return *text && strcmp(text, "nan") != 0 && !mb_parse_real(text, &number);
}

static size_t fraction_of(const char *number)
{
    return strlen(number + strcspn(number, ".eE"));
}

/* What the cell needs to its right, for the points of its column to line up. */
static size_t overhang(const cell *entry, const column_shape *shape)
{
    return shape->fraction ? shape->fraction - fraction_of(entry->text) : 0;
}

static column_shape shape_column(const mb_table *table, guint column, mb_table_style style)
{
    column_shape shape = {0};

    for (guint r = 1; r < table->row_starts->len && !shape.has_text; r++) {
        table_row row = row_at(table, r);
        if (column >= row.length)
            continue;
        shape.has_text = is_text(row.cells[column].text, style);
        shape.fraction = MAX(shape.fraction, fraction_of(row.cells[column].text));
    }
    if (shape.has_text || style != MB_TABLE_CLASSIC)
        shape.fraction = 0;
    for (guint r = 0; r < table->row_starts->len; r++) {
        table_row row = row_at(table, r);
        if (column >= row.length)
            continue;

        size_t room = r > 0                       ? overhang(&row.cells[column], &shape)
                      : style == MB_TABLE_CLASSIC ? CLASSIC_HEADER_ROOM
                                                  : 0;
        shape.width = MAX(shape.width, row.cells[column].width + room);
    }
    return shape;
}

static void append_repeated(GString *line, char c, size_t n)
{
    g_string_set_size(line, line->len + n);
    memset(line->str + line->len - n, c, n);
}

static void append_aligned(GString *line, table_row row, const column_shape *shapes, bool is_header)
{
    for (guint i = 0; i < row.length; i++) {
        size_t padding = shapes[i].width - row.cells[i].width;
        size_t after = shapes[i].has_text ? padding
                       : is_header        ? 0
                                          : overhang(&row.cells[i], &shapes[i]);
        append_repeated(line, ' ', padding - after);
        g_string_append(line, row.cells[i].text);
        append_repeated(line, ' ', after + 2);
    }
    while (line->len > 0 && line->str[line->len - 1] == ' ')
        g_string_truncate(line, line->len - 1);
    for (guint i = 0; is_header && i < row.length; i++) {
        g_string_append(line, i ? "  " : "\n");
        append_repeated(line, '-', shapes[i].width);
    }
}

void mb_append_markdown(GString *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        bool inside_word = c > text && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]);
        if (strchr("\\|`*[]<>&~$", *c) || (*c == '_' && !inside_word))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *c);
    }
}

static void append_markdown(GString *line, table_row row, const column_shape *shapes,
                            bool is_header)
{
    g_string_append_c(line, '|');
    for (guint i = 0; i < row.length; i++) {
        g_string_append_c(line, ' ');
        mb_append_markdown(line, row.cells[i].text);
        g_string_append(line, " |");
    }
    g_string_append(line, is_header ? "\n|" : "");
    for (guint i = 0; is_header && i < row.length; i++)
        g_string_append(line, shapes[i].has_text ? "---|" : "--:|");
}

static void append_html(GString *line, table_row row, const column_shape *shapes, bool is_header)
{
    g_string_append(line, is_header ? "<table>\n<thead>\n<tr>" : "<tr>");
    for (guint i = 0; i < row.length; i++) {
        const char *text = row.cells[i].text;
        g_autofree char *escaped = strpbrk(text, "<>&\"'") ? g_markup_escape_text(text, -1) : NULL;
        g_string_append(line, is_header ? "<th" : "<td");
        g_string_append(line, shapes[i].has_text ? ">" : " style=\"text-align: right;\">");
        g_string_append(line, escaped ? escaped : text);
        g_string_append(line, is_header ? "</th>" : "</td>");
    }
    g_string_append(line, is_header ? "</tr>\n</thead>\n<tbody>" : "</tr>");
}

void mb_table_write(const mb_table *table, mb_table_style style, FILE *stream)
{
    g_autoptr(GString) line = g_string_new(NULL);
    guint n_columns = 0;

    for (guint r = 0; r < table->row_starts->len; r++)
        n_columns = MAX(n_columns, row_at(table, r).length);
    if (n_columns == 0)
        return;

    g_autofree column_shape *shapes = g_new0(column_shape, n_columns);
    for (guint i = 0; i < n_columns; i++)
        shapes[i] = shape_column(table, i, style);
    for (guint r = 0; r < table->row_starts->len; r++) {
        g_string_truncate(line, 0);
        if (style == MB_TABLE_HTML)
            append_html(line, row_at(table, r), shapes, r == 0);
        else if (style == MB_TABLE_MARKDOWN)
            append_markdown(line, row_at(table, r), shapes, r == 0);
        else
            append_aligned(line, row_at(table, r), shapes, r == 0);
        fputs(g_string_append_c(line, '\n')->str, stream);
    }
    if (style == MB_TABLE_HTML)
        fputs("</tbody>\n</table>\n", stream);
}

void mb_table_print(const mb_table *table, FILE *stream)
{
    mb_table_write(table, MB_TABLE_TEXT, stream);
}
