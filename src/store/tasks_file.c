#include "store/tasks_file.h"
#include "util/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define ESCAPED_HASH "%{23}"
#define ESCAPED_PERCENT "%{25}"
#define ESCAPE_LENGTH 5
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct mb_tasks_reader {
    char *name;
    GString *text;
    char *cursor;
    size_t start, whole_size; /* as offsets in the file */
    unsigned line;
    GPtrArray *fields;
    mb_tasks_row row;
};

void mb_tasks_add(GString *row, const char *field)
{
    const char *quote = field && strpbrk(field, ";\r\n") ? "\"" : "";

    g_string_append(row, quote);
    while (field && *field) {
        size_t plain = strcspn(field, "\"\\");
        g_string_append_len(row, field, (gssize)plain);
        field += plain;
        if (*field) {
            g_string_append_c(row, '\\');
            g_string_append_c(row, *field++);
        }
    }
    g_string_append(row, quote);
    g_string_append_c(row, ';');
}

void mb_tasks_end_row(GString *row)
{
    row->str[row->len - 1] = '\r';
    g_string_append_c(row, '\n');
}

static bool is_escape(const char *text)
{
    return strncmp(text, ESCAPED_HASH, ESCAPE_LENGTH) == 0 ||
           strncmp(text, ESCAPED_PERCENT, ESCAPE_LENGTH) == 0;
}

void mb_tasks_encode_line(GString *stored, const char *line, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (line[i] == '#' && (i + 1 == length || line[i + 1] == '#' || (i && line[i - 1] == '#')))
            g_string_append(stored, ESCAPED_HASH);
        else if (line[i] == '%' && length - i >= ESCAPE_LENGTH && is_escape(line + i))
            g_string_append(stored, ESCAPED_PERCENT);
        else
            g_string_append_c(stored, line[i]);
    }
}

void mb_tasks_encode(GString *stored, const char *text, size_t length)
{
    const char *end = text + length;

    for (const char *stop; (stop = memchr(text, '\n', (size_t)(end - text))); text = stop + 1) {
        mb_tasks_encode_line(stored, text, (size_t)(stop - text));
        g_string_append(stored, MB_LINE_BREAK);
    }
    mb_tasks_encode_line(stored, text, (size_t)(end - text));
}

char *mb_tasks_decode_line(char **cursor)
{
    char *line = *cursor, *from = line, *to = line;

    if (!line)
        return NULL;
    for (; *from && !(from[0] == '#' && from[1] == '#' && from[2] == '#'); to++) {
        bool escaped = *from == '%' && is_escape(from);
        *to = (char)(escaped && from[3] == '3' ? '#' : *from);
        from += escaped ? ESCAPE_LENGTH : 1;
    }
    *cursor = *from ? from + strlen(MB_LINE_BREAK) : NULL;
    *to = '\0';
    return line;
}

mb_tasks_reader *mb_tasks_open(const char *path, GError **error)
{
    return mb_tasks_open_at(path, 0, error);
}

mb_tasks_reader *mb_tasks_open_at(const char *path, size_t offset, GError **error)
{
    bool is_stdin = !path || strcmp(path, "-") == 0;
    const char *name = is_stdin ? "<stdin>" : path;
    g_autoptr(FILE) file = is_stdin ? NULL : fopen(path, "re");
    bool is_placed = file && (offset == 0 || fseeko(file, (off_t)offset, SEEK_SET) == 0);
    GString *text = mb_stream_read(is_stdin    ? stdin
                                   : is_placed ? file
                                               : NULL,
                                   name, SIZE_MAX, error);

    if (!text)
        return NULL;

    mb_tasks_reader *reader = g_new(mb_tasks_reader, 1);
    *reader = (mb_tasks_reader){.name = g_strdup(name),
                                .text = text,
                                .cursor = text->str,
                                .start = offset,
                                .whole_size = offset,
                                .line = 1,
                                .fields = g_ptr_array_new()};
    return reader;
}

void mb_tasks_close(mb_tasks_reader *reader)
{
    if (!reader)
        return;
    g_free(reader->name);
    g_string_free(reader->text, TRUE);
    g_ptr_array_unref(reader->fields);
    g_free(reader);
}

/* A file that was cut off inside quotes must not swallow the one concatenated after it. */
static bool starts_row(const char *text)
{
    return strncmp(text, "execute;", 8) == 0 || strncmp(text, "finished;", 9) == 0;
}

/* Unescapes in place, and returns what ended the field: ';', a line end, or NUL at the end. */
static char read_field(mb_tasks_reader *reader)
{
    const char *end = reader->text->str + reader->text->len;
    char *from = reader->cursor, *to = from;
    bool in_quotes = *from == '"';

    g_ptr_array_add(reader->fields, to);
    for (from += in_quotes;; from++) {
        size_t plain = strcspn(from, ";\"\\\r\n");
        if (to != from)
            memmove(to, from, plain);
        to += plain;
        from += plain;
        bool is_lone_cr = *from == '\r' && from[1] && from[1] != '\n' && from[1] != '\r';
        if (from == end || ((*from == ';' || is_lone_cr) && !in_quotes) ||
            (*from == '\n' && (!in_quotes || starts_row(from + 1))))
            break;
        /* Python before 3.10 left a backslash single, so it escapes these two only. */
        if ((*from == '\\' && (from[1] == '\\' || from[1] == '"')) ||
            (in_quotes && *from == '"' && from[1] == '"'))
            *to++ = *++from;
        else if (in_quotes && *from == '"')
            in_quotes = false;
        else if (*from && (in_quotes || *from != '\r'))
            *to++ = *from;
        reader->line += *from == '\n';
    }

    char ending = *from;
    *to = '\0';
    reader->cursor = from + (from != end);
    reader->row.is_whole = ending && !in_quotes;
    return ending;
}

static bool is_blank(const GPtrArray *fields)
{
    for (guint i = 0; i < fields->len; i++) {
        const char *field = fields->pdata[i];
        if (field[strspn(field, " \t")])
            return false;
    }
    return true;
}

const mb_tasks_row *mb_tasks_next(mb_tasks_reader *reader)
{
    while (reader->cursor < reader->text->str + reader->text->len) {
        char ending;
        if (strncmp(reader->cursor, BYTE_ORDER_MARK, 3) == 0)
            reader->cursor += 3;
        g_ptr_array_set_size(reader->fields, 0);
        reader->row.line = reader->line;
        while ((ending = read_field(reader)) == ';')
            continue;
        if (ending) {
            reader->line++;
            reader->whole_size = reader->start + (size_t)(reader->cursor - reader->text->str);
        }
        if (is_blank(reader->fields))
            continue;
        reader->row.fields = (char **)reader->fields->pdata;
        reader->row.n_fields = reader->fields->len;
        return &reader->row;
    }
    return NULL;
}

size_t mb_tasks_whole_size(const mb_tasks_reader *reader)
{
    return reader->whole_size;
}

const char *mb_tasks_name(const mb_tasks_reader *reader)
{
    return reader->name;
}
