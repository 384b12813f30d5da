/* The tree that YAML and JSON are read into and written from.
 * Scalars keep their text as typed, mappings their order, and nodes their place in the file. */
#pragma once

#include "util/error.h"

typedef enum { MB_NULL, MB_BOOL, MB_NUMBER, MB_STRING, MB_LIST, MB_MAP } mb_kind;

typedef struct mb_value mb_value;

typedef struct {
    const char *file; /* interned; NULL for a value that was built */
    unsigned line;    /* from 1; 0 if only the file is known */
    unsigned column;
} mb_place;

/* Each returns a reference. A number's text must be a JSON number, NaN or [-]Infinity. */
mb_value *mb_null(void);
mb_value *mb_bool(bool truth);
mb_value *mb_int(gint64 number);
mb_value *mb_number(const char *text);
mb_value *mb_string(const char *text); /* NULL gives null */
mb_value *mb_string_take(char *text);
mb_value *mb_strings(const char *const *texts);
mb_value *mb_list(void);
mb_value *mb_map(void);

/* Both accept NULL. */
mb_value *mb_value_ref(const mb_value *value);
void mb_value_unref(mb_value *value);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_value, mb_value_unref)

/* These take the references that they are given, and return the item, borrowed.
 * A key that is set again keeps its position. A NULL item adds nothing. */
mb_value *mb_append(mb_value *list, mb_value *item);
mb_value *mb_set(mb_value *map, const char *key, mb_value *item);
mb_value *mb_set_keyed(mb_value *map, mb_value *key, mb_value *item);

/* Sets every key of `other`, which may be NULL. */
void mb_merge(mb_value *map, const mb_value *other);

/* The readers below accept NULL, which acts as null, so that lookups can be chained. */
mb_kind mb_kind_of(const mb_value *value);
bool mb_is_scalar(const mb_value *value);
size_t mb_length(const mb_value *list_or_map);
const mb_value *mb_item(const mb_value *list_or_map, size_t index);
const mb_value *mb_key(const mb_value *map, size_t index);
const mb_value *mb_get(const mb_value *map, const char *key);
bool mb_find_key(const mb_value *map, const char *key, size_t *index);

/* The text of a boolean ("True", "False"), number or string; otherwise NULL. */
const char *mb_text(const mb_value *value);
const char *mb_get_text(const mb_value *map, const char *key);
gint64 mb_get_int(const mb_value *map, const char *key, gint64 fallback);
bool mb_is_true(const mb_value *value);

/* The word that a script receives: a scalar's text, None, or Python's notation for the rest.
 * It lives as long as the value, which must not change afterwards. */
const char *mb_word(const mb_value *value);

bool mb_value_equal(const mb_value *a, const mb_value *b);

/* "a list", "text"..., for messages. */
const char *mb_kind_name(const mb_value *value);

mb_place mb_place_of(const mb_value *value);
void mb_value_set_place(mb_value *value, mb_place place);

/* Whether the value, or anything in it, carried a YAML anchor. */
bool mb_holds_anchor(const mb_value *value);
void mb_value_mark_anchor(mb_value *value);

/* "file:line:column: " followed by the message. */
char *mb_message_at(mb_place place, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets an MB_ERROR_INVALID that starts with the value's place, and returns false. */
bool mb_set_error_at(GError **error, const mb_value *value, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define mb_fail_at(...) (mb_set_error_at(__VA_ARGS__), false)

/* Puts the value's place in front of an error that is already set, and returns false. */
bool mb_blame(GError **error, const mb_value *value);
