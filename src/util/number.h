/* Numbers, durations and sizes as text, the same in every locale. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that a call can stand in an argument list: f(mb_format_real(x).text). */
typedef struct {
    char text[48];
} mb_short_text;

/* The length of the JSON number that starts `text`; 0 if there is none. */
size_t mb_json_number_length(const char *text, size_t size);

/* A finite decimal number, with blanks around it or none. */
bool mb_parse_real(const char *text, double *number);

/* A measured value: a finite number, or 1 and 0 for true and false. Otherwise, as for NULL, NaN. */
double mb_parse_metric(const char *text);

/* Digits only. */
bool mb_parse_count(const char *text, uint64_t *count);

/* The shortest digits that read back as `number`, laid out as Python does: 1.0, 1e-07. */
mb_short_text mb_format_real(double number);

/* `units` divided by 10 to the `decimals`, with every decimal shown. */
mb_short_text mb_format_fixed(uint64_t units, unsigned decimals);

/* Seconds rounded to `decimals`, without trailing zeros but for one: 0.0, 0.2, 7.66. */
mb_short_text mb_format_seconds(uint64_t ns, unsigned decimals);

/* `number` with at least `digits` digits. */
mb_short_text mb_format_padded(uint64_t number, unsigned digits);

/* For people: four significant digits, and durations such as "3m 20s". */
mb_short_text mb_format_rounded(double number);
mb_short_text mb_format_duration(uint64_t ns);

/* Local time as YYYYMMDDTHHMMSS. */
mb_short_text mb_format_timestamp(gint64 epoch_s);

/* 90, 1.5s, 200ms, 10m, 2h, 1d, 1h30m, MM:SS, HH:MM:SS or D-HH:MM:SS; above zero.
 * A bare number counts `bare_unit_ns`. */
bool mb_parse_duration(const char *text, uint64_t bare_unit_ns, uint64_t *ns);

/* 512K, 200M, 4G, 1.5GiB, 1T, in powers of 1024; above zero.
 * A bare number counts `bare_unit_bytes`, and is refused if that is 0. */
bool mb_parse_size(const char *text, uint64_t bare_unit_bytes, uint64_t *bytes);
