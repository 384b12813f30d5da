#include "util/csv.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/files.h"
#include "util/text.h"

struct mb_csv_reader {
    char *path;
    FILE *file;
    char *line;
    size_t line_capacity;
    GString *row;
    GPtrArray *cells; /* into `row` */
    GPtrArray *header;
    GHashTable *columns; /* into `header` */
    bool is_torn;
    unsigned row_line, lines_read;
    off_t row_start, offset;
};

void mb_csv_add(GString *row, const char *cell)
{
    if (cell && strpbrk(cell, ",\"\r\n")) {
        g_string_append_c(row, '"');
        for (; *cell; cell++) {
            if (*cell == '"')
                g_string_append_c(row, '"');
            g_string_append_c(row, *cell);
        }
        g_string_append_c(row, '"');
    } else if (cell) {
        g_string_append(row, cell);
    }
    g_string_append_c(row, ',');
}

void mb_csv_end_row(GString *row)
{
    row->str[row->len - 1] = '\n';
}

mb_csv_reader *mb_csv_open(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");

    if (!file) {
        mb_set_errno(error, errno, "cannot read %s", path);
        return NULL;
    }

    mb_csv_reader *reader = g_new0(mb_csv_reader, 1);
    reader->path = g_strdup(path);
    reader->file = file;
    reader->header = mb_texts_new();
    reader->row = g_string_new(NULL);
    reader->cells = g_ptr_array_new();
    reader->columns = g_hash_table_new(g_str_hash, g_str_equal);
    return reader;
}

void mb_csv_close(mb_csv_reader *reader)
{
    if (!reader)
        return;
    fclose(reader->file);
    free(reader->line);
    g_string_free(reader->row, TRUE);
    g_ptr_array_unref(reader->cells);
    g_hash_table_unref(reader->columns);
    g_ptr_array_unref(reader->header);
    g_free(reader->path);
    g_free(reader);
}

/* A row ends at the first line end outside quotes. */
static bool read_row(mb_csv_reader *reader)
{
    unsigned n_lines = 0;
    bool in_quotes = false;

    g_string_truncate(reader->row, 0);
    do {
        ssize_t n = getline(&reader->line, &reader->line_capacity, reader->file);
        if (n <= 0 || reader->line[n - 1] != '\n') {
            reader->is_torn = n > 0 || n_lines > 0;
            clearerr(reader->file);
            if (reader->is_torn)
                fseeko(reader->file, reader->offset, SEEK_SET);
            return false;
        }
        for (const char *quote = reader->line; (quote = strchr(quote, '"')); quote++)
            in_quotes = !in_quotes;
        g_string_append_len(reader->row, reader->line, n);
        n_lines++;
    } while (in_quotes);
    reader->row_start = reader->offset;
    reader->offset += (off_t)reader->row->len;
    reader->row_line = reader->lines_read + 1;
    reader->lines_read += n_lines;

    bool crlf = reader->row->len > 1 && reader->row->str[reader->row->len - 2] == '\r';
    g_string_truncate(reader->row, reader->row->len - 1 - crlf);
    return true;
}

/* Works in place. Returns the comma after the cell, or NULL if it is the last. */
static char *unquote_cell(char *from)
{
    char *to = from;

    for (bool in_quotes = false; *from && (in_quotes || *from != ','); from++) {
        if (*from == '"' && !(in_quotes && from[1] == '"')) {
            in_quotes = !in_quotes;
        } else {
            *to++ = *from;
            from += *from == '"';
        }
    }

    char *comma = *from ? from : NULL;
    *to = '\0';
    return comma;
}

static void split_row(mb_csv_reader *reader)
{
    char *cell = reader->row->str;
    bool has_quotes = strchr(cell, '"');

    if (reader->row_line == 1 && g_str_has_prefix(cell, "\xEF\xBB\xBF"))
        cell += 3;
    g_ptr_array_set_size(reader->cells, 0);
    while (cell) {
        g_ptr_array_add(reader->cells, cell);
        cell = has_quotes ? unquote_cell(cell) : strchr(cell, ',');
        if (cell)
            *cell++ = '\0';
    }
}

bool mb_csv_next(mb_csv_reader *reader)
{
    while (read_row(reader)) {
        if (!reader->row->str[strspn(reader->row->str, ", ")])
            continue;
        split_row(reader);
        if (reader->header->len > 0)
            return true;
        for (guint i = 0; i < reader->cells->len; i++) {
            g_ptr_array_add(reader->header, g_strdup(reader->cells->pdata[i]));
            g_hash_table_insert(reader->columns, reader->header->pdata[i], GUINT_TO_POINTER(i + 1));
        }
    }
    return false;
}

int mb_csv_column(const mb_csv_reader *reader, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(reader->columns, name)) - 1;
}

const GPtrArray *mb_csv_header(const mb_csv_reader *reader)
{
    return reader->header;
}

void mb_csv_warn_if_torn(const mb_csv_reader *reader, const mb_warnings *warnings)
{
    if (reader->is_torn)
        mb_warn(warnings,
                "%s:%u: this row lacks its line end or a closing quote, and does not count",
                mb_path_for_display(reader->path), reader->lines_read + 1);
}

const char *mb_csv_cell(const mb_csv_reader *reader, int column)
{
    return column >= 0 && (guint)column < reader->cells->len ? reader->cells->pdata[column] : "";
}

bool mb_csv_row_fits(const mb_csv_reader *reader)
{
    return reader->cells->len == reader->header->len;
}

unsigned mb_csv_line(const mb_csv_reader *reader)
{
    return reader->row_line;
}

off_t mb_csv_offset(const mb_csv_reader *reader)
{
    return reader->offset;
}

off_t mb_csv_row_start(const mb_csv_reader *reader)
{
    return reader->row_start;
}
