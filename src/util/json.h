/* JSON to and from value trees. Numbers keep their digits, which cJSON alone would round. */
#pragma once

#include "util/value.h"

/* Reads exactly one value. As in Python, NaN and Infinity are numbers and the last of two equal
 * keys wins. A byte order mark is passed over, and bytes that are not UTF-8 become U+FFFD.
 * `name` stands for the file in messages, and may be NULL. */
mb_value *mb_json_parse(const char *name, const char *bytes, size_t size, GError **error);
mb_value *mb_json_load(const char *path, size_t max_bytes, GError **error);

/* All are ASCII. Execution ids are hashes of such text, and scripts receive it as arguments, so
 * all but the first are laid out byte for byte as by Python's json module, with NaN as a number. */
typedef enum {
    MB_JSON_STRICT, /* compact, with NaN and Infinity as strings, so that any reader takes it */
    MB_JSON_COMPACT,
    MB_JSON_CANONICAL, /* compact, with the keys sorted at every level */
    MB_JSON_INDENTED,  /* by two */
} mb_json_style;

/* `depth` is the level of indentation at which the value stands. */
void mb_json_append(GString *out, const mb_value *value, mb_json_style style, unsigned depth);
void mb_json_append_string(GString *out, const char *text);

char *mb_json_dump(const mb_value *value, mb_json_style style);

/* Hexadecimal SHA-256 of the canonical form. */
char *mb_json_sha256(const mb_value *value);
