/* JSON to and from value trees. Numbers keep their digits, which cJSON alone would round. */
#pragma once

#include "util/value.h"

/* Reads exactly one value. As in Python, NaN and Infinity are numbers and the last of two equal
 * keys wins. A byte order mark is passed over, and bytes that are not UTF-8 become U+FFFD.
 * `name` stands for the file in messages, and may be NULL. */
mb_value *mb_json_parse(const char *name, const char *bytes, size_t size, GError **error);

/* One line, without a newline. */
char *mb_json_print(const mb_value *value);
