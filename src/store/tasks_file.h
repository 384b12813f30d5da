/* The dialect of pycobench's tasks files and tables: ';' between fields, CR LF after rows,
 * a backslash before '"' and '\', and quotes around a field that holds ';', CR or LF. */
#pragma once

#include "util/error.h"

/* Appends a field and a ';'. NULL is a blank. */
void mb_tasks_add(GString *row, const char *field);

/* Turns the last ';' into the end of the line. */
void mb_tasks_end_row(GString *row);

/* A stream of output is stored as one field, with this between its lines. */
#define MB_LINE_BREAK "###"

/* Appends one line, without a break before or after. A '#' that stands beside another or ends
 * the line is stored as "%{23}", and a '%' that would read as such an escape as "%{25}". */
void mb_tasks_encode_line(GString *stored, const char *line, size_t length);

/* The same for any number of lines, with a break for each LF. */
void mb_tasks_encode(GString *stored, const char *text, size_t length);

/* Cuts the next line off a stored stream and decodes it, both in place. After the last line,
 * `*cursor` is NULL, and so is the next result. */
char *mb_tasks_decode_line(char **cursor);

typedef struct {
    char **fields; /* unescaped; the list lasts until the next row, the texts as the reader */
    size_t n_fields;
    unsigned line;
    bool is_whole; /* false if it lacks its line end or a closing quote */
} mb_tasks_row;

typedef struct mb_tasks_reader mb_tasks_reader;

/* Holds the whole file in memory. A NULL path or "-" is stdin. */
mb_tasks_reader *mb_tasks_open(const char *path, GError **error);

/* The same from a byte on, where a row must start. Lines are counted from there. */
mb_tasks_reader *mb_tasks_open_at(const char *path, size_t offset, GError **error);
void mb_tasks_close(mb_tasks_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_tasks_reader, mb_tasks_close)

/* NULL at the end. Any line end will do; blank rows and byte order marks are passed over. */
const mb_tasks_row *mb_tasks_next(mb_tasks_reader *reader);

/* The offset just past the last line end that closed a row so far: where to append. */
size_t mb_tasks_whole_size(const mb_tasks_reader *reader);

/* The file's name for messages. */
const char *mb_tasks_name(const mb_tasks_reader *reader);
