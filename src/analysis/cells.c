#include "analysis/cells.h"

#include <math.h>
#include <string.h>

mb_kind mb_cell_kind(const char *text)
{
    size_t length = strlen(text);

    if (length > 0 && mb_json_number_length(text, length) == length)
        return MB_NUMBER;
    if (strcmp(text, "True") == 0 || strcmp(text, "False") == 0)
        return MB_BOOL;
    return g_strv_contains((const char *[]){"", "nan", "inf", "-inf", NULL}, text) ? MB_NULL
                                                                                   : MB_STRING;
}

mb_value *mb_cell_value(const char *text, bool is_text)
{
    mb_kind kind = is_text && *text ? MB_STRING : mb_cell_kind(text);

    return kind == MB_NUMBER ? mb_number(text)
           : kind == MB_BOOL ? mb_bool(*text == 'T')
                             : mb_string(kind == MB_NULL ? NULL : text);
}

mb_value *mb_real(double number)
{
    return isfinite(number) ? mb_number(mb_format_real(number).text) : mb_null();
}

double mb_real_of(const mb_value *value)
{
    return mb_kind_of(value) == MB_NUMBER ? mb_parse_metric(mb_text(value)) : NAN;
}

mb_short_text mb_show_real(double number)
{
    return isfinite(number) ? mb_format_rounded(number) : (mb_short_text){""};
}

void mb_append_line(mb_value *list, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    mb_append(list, mb_string_take(g_strdup_vprintf(format, arguments)));
    va_end(arguments);
}
