#include "run/report.h"

#include "madbench/task.h"
#include "util/number.h"
#include "util/stats.h"

mb_value *mb_report_average(const double *values, size_t n)
{
    mb_moments moments = mb_moments_of(values, values ? n : 0);

    if (moments.n < 2)
        return mb_string(moments.n ? mb_format_rounded(moments.mean).text : "-");
    return mb_string_take(g_strconcat(mb_format_rounded(moments.mean).text, " ± ",
                                      mb_format_rounded(moments.std).text, NULL));
}

char *mb_report_exit_code(int exit_code)
{
    static const char *const meanings[] = {[-MB_EXIT_BLOCKED] = ", process generation failed",
                                           [-MB_EXIT_TIMEOUT] = ", timeout",
                                           [-MB_EXIT_MEMOUT] = ", memout"};
    bool is_ours = exit_code <= MB_EXIT_BLOCKED && exit_code >= MB_EXIT_MEMOUT;

    return g_strdup_printf("exit code %d%s", exit_code, is_ours ? meanings[-exit_code] : "");
}
