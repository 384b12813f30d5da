/* Between the cells of result files, numbers, and the values of JSON documents. */
#pragma once

#include "util/number.h"
#include "util/value.h"

/* What a cell holds, going by its text. A blank, nan and inf are null. */
mb_kind mb_cell_kind(const char *text);
mb_value *mb_cell_value(const char *text, bool is_text);

/* Null unless the number is finite, and back: NaN unless the value is a number. */
mb_value *mb_real(double number);
double mb_real_of(const mb_value *value);

/* For people: four significant digits, or blank unless the number is finite. */
mb_short_text mb_show_real(double number);

/* Adds a string to a list. */
void mb_append_line(mb_value *list, const char *format, ...) G_GNUC_PRINTF(2, 3);
