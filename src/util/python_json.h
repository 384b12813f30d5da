/* JSON laid out byte for byte as Python's json module does: ASCII only, with NaN as a number.
 * Execution ids are hashes of such text, and scripts receive it as arguments. */
#pragma once

#include "util/value.h"

typedef enum {
    MB_JSON_COMPACT,
    MB_JSON_CANONICAL, /* compact, with the keys sorted at every level */
    MB_JSON_INDENTED,  /* by two */
} mb_json_style;

/* `depth` is the level of indentation at which the value stands. */
void mb_json_append(GString *out, const mb_value *value, mb_json_style style, unsigned depth);

char *mb_json_dump(const mb_value *value, mb_json_style style);

/* Hexadecimal SHA-256 of the canonical form. */
char *mb_json_sha256(const mb_value *value);
