#include "util/number.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"

#define DIGITS "0123456789"

static size_t skip_digits(const char *text, size_t size, size_t at)
{
    while (at < size && g_ascii_isdigit(text[at]))
        at++;
    return at;
}

size_t mb_json_number_length(const char *text, size_t size)
{
    size_t start = size > 0 && text[0] == '-';
    size_t end = start < size && text[start] == '0' ? start + 1 : skip_digits(text, size, start);

    if (end == start)
        return 0;
    if (end + 1 < size && text[end] == '.' && g_ascii_isdigit(text[end + 1]))
        end = skip_digits(text, size, end + 1);
    if (end + 1 < size && g_ascii_tolower(text[end]) == 'e') {
        size_t exponent = end + 1 + (text[end + 1] == '+' || text[end + 1] == '-');
        if (skip_digits(text, size, exponent) > exponent)
            end = skip_digits(text, size, exponent);
    }
    return end;
}

/* Nearly every cell of a result file is this. Up to 15 digits and their power of ten are exact as
 * doubles, so one division rounds as strtod would, in a tenth of its time. */
static bool parse_short_decimal(const char *text, double *number)
{
    uint64_t digits = 0, scale = 0;
    int n_digits = 0;

    for (; *text; text++) {
        if (*text == '.' && !scale) {
            scale = 1;
        } else if (*text >= '0' && *text <= '9' && ++n_digits <= 15) {
            digits = digits * 10 + (uint64_t)(*text - '0');
            scale *= 10;
        } else {
            return false;
        }
    }
    *number = (double)digits / (double)MAX(scale, 1);
    return n_digits > 0;
}

bool mb_parse_real(const char *text, double *number)
{
    char *end;

    if (parse_short_decimal(text, number))
        return true;

    *number = g_ascii_strtod(text, &end);
    return end != text && end[strspn(end, " \t\r\n")] == '\0' && isfinite(*number) &&
           !strpbrk(text, "xX");
}

double mb_parse_metric(const char *text)
{
    double number;

    if (!text || !*text)
        return NAN;
    if (mb_parse_real(text, &number))
        return number;
    if (g_ascii_strcasecmp(text, "true") == 0)
        return 1;
    return g_ascii_strcasecmp(text, "false") == 0 ? 0 : NAN;
}

bool mb_parse_count(const char *text, uint64_t *count)
{
    size_t length = text ? strspn(text, DIGITS) : 0;

    *count = 0;
    if (length == 0 || length > 18 || text[length])
        return false;
    for (size_t i = 0; i < length; i++)
        *count = *count * 10 + (uint64_t)(text[i] - '0');
    return true;
}

static mb_short_text format_with(const char *format, double number)
{
    mb_short_text out;

    g_ascii_formatd(out.text, sizeof out.text, format, number);
    return out;
}

mb_short_text mb_format_real(double number)
{
    mb_short_text out = format_with("%.15g", number);

    for (int digits = 16; digits <= 17 && g_ascii_strtod(out.text, NULL) != number; digits++)
        out = format_with(digits == 16 ? "%.16g" : "%.17g", number);
    /* %g changes to an exponent at 10 to the precision; Python always does at 1e16. */
    if (fabs(number) >= 1e15 && fabs(number) < 1e16 && strchr(out.text, 'e'))
        out = format_with("%.0f", number);
    else if (fabs(number) >= 1e16 && isfinite(number) && !strchr(out.text, 'e'))
        out = format_with("%.16e", number);
    if (!strpbrk(out.text, ".en"))
        g_strlcat(out.text, ".0", sizeof out.text);
    return out;
}

mb_short_text mb_format_padded(uint64_t number, unsigned digits)
{
    mb_short_text out;
    unsigned length = 1;

    for (uint64_t rest = number; rest >= 10; rest /= 10)
        length++;
    length = MAX(length, digits);
    out.text[length] = '\0';
    for (; length > 0; number /= 10)
        out.text[--length] = (char)('0' + number % 10);
    return out;
}

mb_short_text mb_format_fixed(uint64_t units, unsigned decimals)
{
    mb_short_text out = mb_format_padded(units, decimals + 1);
    char *fraction = out.text + strlen(out.text) - decimals;

    memmove(fraction + 1, fraction, decimals + 1);
    *fraction = '.';
    return out;
}

mb_short_text mb_format_seconds(uint64_t ns, unsigned decimals)
{
    uint64_t unit_ns = MB_SECOND;

    for (unsigned i = 0; i < decimals; i++)
        unit_ns /= 10;

    mb_short_text out = mb_format_fixed((ns + unit_ns / 2) / unit_ns, decimals);
    for (char *last = out.text + strlen(out.text) - 1; *last == '0' && last[-1] != '.'; last--)
        *last = '\0';
    return out;
}

mb_short_text mb_format_rounded(double number)
{
    bool whole = fabs(number) >= 1000 && fabs(number) < 1e9;

    return format_with(whole ? "%.0f" : "%.4g", number);
}

mb_short_text mb_format_duration(uint64_t ns)
{
    unsigned seconds = (unsigned)MIN((ns + MB_SECOND / 2) / MB_SECOND, G_MAXUINT);
    mb_short_text out;

    if (seconds >= 3600)
        g_snprintf(out.text, sizeof out.text, "%uh %02um", seconds / 3600, seconds / 60 % 60);
    else if (seconds >= 60)
        g_snprintf(out.text, sizeof out.text, "%um %02us", seconds / 60, seconds % 60);
    else
        g_snprintf(out.text, sizeof out.text, "%us", seconds);
    return out;
}

mb_short_text mb_format_timestamp(gint64 epoch_s)
{
    time_t time = (time_t)epoch_s;
    mb_short_text out = {""};
    struct tm local;

    if (localtime_r(&time, &local))
        strftime(out.text, sizeof out.text, "%Y%m%dT%H%M%S", &local);
    return out;
}

/* Reads digits with at most one point, and the blanks after them. */
static bool take_amount(const char **cursor, double *amount)
{
    size_t length = strspn(*cursor, DIGITS ".");
    g_autofree char *digits = g_strndup(*cursor, length);

    *cursor += length + strspn(*cursor + length, " ");
    return mb_parse_real(digits, amount);
}

static bool store_positive(double amount, uint64_t *result)
{
    if (amount < 1 || amount > 9e18)
        return false;
    *result = (uint64_t)llround(amount);
    return true;
}

static bool parse_clock_time(const char *text, uint64_t *ns)
{
    const char *dash = strchr(text, '-');
    double days = 0, seconds = 0, part;

    if (dash && (!take_amount(&text, &days) || text++ != dash))
        return false;

    int n_parts = 0;
    do {
        if (!take_amount(&text, &part))
            return false;
        seconds = seconds * 60 + part;
        n_parts++;
    } while (*text++ == ':');
    /* After days, as in Slurm, the first part is always hours. */
    if (dash)
        seconds *= pow(60, 3 - n_parts);
    return !text[-1] && n_parts <= 3 && store_positive((days * 86400 + seconds) * 1e9, ns);
}

bool mb_parse_duration(const char *text, uint64_t bare_unit_ns, uint64_t *ns)
{
    static const struct {
        const char *suffix;
        double ns;
    } units[] = {{"ms", 1e6}, {"min", 60e9}, {"m", 60e9},
                 {"s", 1e9},  {"h", 3600e9}, {"d", 86400e9}};
    double total = 0, amount;

    if (strpbrk(text, ":-"))
        return parse_clock_time(text, ns);
    if (mb_parse_real(text, &amount))
        return store_positive(amount * (double)bare_unit_ns, ns);
    while (*text) {
        size_t i = 0;
        if (!take_amount(&text, &amount))
            return false;
        while (i < G_N_ELEMENTS(units) && !g_str_has_prefix(text, units[i].suffix))
            i++;
        if (i == G_N_ELEMENTS(units))
            return false;
        total += amount * units[i].ns;
        text += strlen(units[i].suffix);
        text += strspn(text, " ");
    }
    return store_positive(total, ns);
}

bool mb_parse_size(const char *text, uint64_t bare_unit_bytes, uint64_t *bytes)
{
    static const char prefixes[] = "KMGT";
    double amount;

    if (!take_amount(&text, &amount))
        return false;
    if (!*text)
        return store_positive(amount * (double)bare_unit_bytes, bytes);

    const char *prefix = strchr(prefixes, g_ascii_toupper(*text++));
    if (!prefix || (*text && g_ascii_strcasecmp(text, "B") && g_ascii_strcasecmp(text, "iB")))
        return false;
    return store_positive(ldexp(amount, 10 * (int)(prefix - prefixes + 1)), bytes);
}
