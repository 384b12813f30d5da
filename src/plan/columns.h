/* Refuses names that would give a result table two columns of one name. */
#pragma once

#include "util/value.h"

/* The table has the `built_in` columns, one for each key of `args`, one for each of the `outputs`
 * (a list or a mapping's keys), and a mean and a deviation for each of the `stats`.
 * `arg_word` says what an arg is, as "an arg". The values may be NULL. */
bool mb_check_columns(const char *const *built_in, const mb_value *args, const char *arg_word,
                      const mb_value *outputs, const mb_value *stats, GError **error);
