#include "store/table_rows.h"

#include <math.h>

#include "util/csv.h"
#include "util/number.h"
#include "util/stats.h"

void mb_csv_add_moment_names(GString *row, const char *metric)
{
    g_autofree char *mean = g_strconcat(metric, "_mean", NULL);
    g_autofree char *std = g_strconcat(metric, "_std", NULL);

    mb_csv_add(row, mean);
    mb_csv_add(row, std);
}

void mb_csv_add_moments(GString *row, const double *values, size_t n)
{
    mb_moments moments = mb_moments_of(values, values ? n : 0);

    mb_csv_add(row, isnan(moments.mean) ? NULL : mb_format_real(moments.mean).text);
    mb_csv_add(row, isnan(moments.std) ? NULL : mb_format_real(moments.std).text);
}

void mb_csv_write_row(GString *row, FILE *stream)
{
    mb_csv_end_row(row);
    fwrite(row->str, 1, row->len, stream);
    g_string_truncate(row, 0);
}
