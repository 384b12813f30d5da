/* Comma-separated rows with a header: written with LF, read with LF or CRLF. */
#pragma once

#include <sys/types.h>

#include "util/error.h"

/* Appends a cell, quoted if it needs to be, and a comma. NULL is a blank. */
void mb_csv_add(GString *row, const char *cell);

/* Turns the last comma into the end of the line. */
void mb_csv_end_row(GString *row);

typedef struct mb_csv_reader mb_csv_reader;

/* Reads nothing yet, since a file that is being written may still lack its header. */
mb_csv_reader *mb_csv_open(const char *path, GError **error);
void mb_csv_close(mb_csv_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_csv_reader, mb_csv_close)

/* Moves to the next whole row, passing over blank lines. A last row without its line end is
 * torn or still being written, so it is left, and a later call tries it again. */
bool mb_csv_next(mb_csv_reader *reader);

/* The position of a column, or -1. Known once mb_csv_next has returned true. */
int mb_csv_column(const mb_csv_reader *reader, const char *name);

/* The header's names, as strings. Empty until mb_csv_next has read the header. */
const GPtrArray *mb_csv_header(const mb_csv_reader *reader);

/* After mb_csv_next has returned false: reports a last row that it left for want of a line end. */
void mb_csv_warn_if_torn(const mb_csv_reader *reader, const mb_warnings *warnings);

/* A cell of the current row, valid until the next; "" for a column that is not there. */
const char *mb_csv_cell(const mb_csv_reader *reader, int column);

/* Whether the current row has as many cells as the header. */
bool mb_csv_row_fits(const mb_csv_reader *reader);

/* The line on which the current row starts, and its first and past-the-end byte. */
unsigned mb_csv_line(const mb_csv_reader *reader);
off_t mb_csv_row_start(const mb_csv_reader *reader);
off_t mb_csv_offset(const mb_csv_reader *reader);
