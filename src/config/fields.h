/* Typed fields of a YAML mapping, with errors that name the place and the fix.
 * Each reader leaves `*result` alone when the key is absent or null. */
#pragma once

#include "util/value.h"

/* Refuses a key that nearly matches a known one. Other unknown keys are refused too if `warnings`
 * is NULL; otherwise they warn, unless they hold anchors. `map` may be NULL. */
bool mb_check_keys(const mb_value *map, const char *const *known, const mb_warnings *warnings,
                   GError **error);

/* Refuses each of these keys with its message, unless it holds anchors. {NULL} ends the table. */
bool mb_check_misplaced_keys(const mb_value *map, const char *const misplaced[][2], GError **error);

/* Refuses a text that the list under `key` has twice. */
bool mb_check_distinct(const mb_value *list, const char *key, GError **error);

bool mb_field_text(const mb_value *map, const char *key, const char **result, GError **error);
bool mb_field_flag(const mb_value *map, const char *key, bool *result, GError **error);
bool mb_field_count(const mb_value *map, const char *key, unsigned least, unsigned most,
                    unsigned *result, GError **error);
bool mb_field_map(const mb_value *map, const char *key, const mb_value **result, GError **error);

/* A list whose items all have text. */
bool mb_field_texts(const mb_value *map, const char *key, const mb_value **result, GError **error);

/* The position of the field's text among `choices`. */
bool mb_field_choice(const mb_value *map, const char *key, const char *const *choices, int *result,
                     GError **error);

/* The position of `text` in a list, or -1. */
int mb_index_of(const mb_value *list, const char *text);

/* Refuses `name` as none of `known`, a list or a mapping's keys: "'x' is not `what`; ...". */
bool mb_fail_unknown(GError **error, const mb_value *place, const char *name, const char *what,
                     const mb_value *known);
