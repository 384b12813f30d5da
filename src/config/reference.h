/* The ${{ ... }} references of a pipeline, and the values of a step's `with`.
 * One walk serves both checking and running: a resolver says what each reference stands for. */
#pragma once

#include "util/value.h"

#define MB_NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef enum { MB_TO_MATRIX, MB_TO_INPUT, MB_TO_OUTPUT, MB_TO_ARTIFACT } mb_reference_kind;

typedef struct {
    mb_reference_kind kind;
    const char *name;           /* of the dimension, input or step */
    const char *const *members; /* a route into a dimension, or the one output or artifact */
    const mb_value *place;
} mb_reference;

/* Each function returns a reference to a value, or NULL. Only mb_expand_value needs the last two,
 * whose arguments have been expanded. */
typedef struct {
    void *context;
    mb_value *(*reference)(void *context, const mb_reference *reference, GError **error);
    mb_value *(*input)(void *context, const mb_value *path, GError **error);
    mb_value *(*from)(void *context, const mb_value *path, const mb_value *field, GError **error);
} mb_resolver;

/* A text that is one reference gives that value, with its type. Otherwise each reference in it
 * is replaced by its word. Anything but text is left as it is. */
mb_value *mb_expand_text(const mb_value *value, const mb_resolver *resolver, GError **error);

/* The same through lists and mappings, with {input: PATH} and {from: {json: PATH, field: F}}. */
mb_value *mb_expand_value(const mb_value *value, const mb_resolver *resolver, GError **error);

/* What is between the braces if the text is exactly one ${{ ... }}; otherwise NULL. */
char *mb_sole_expression(const char *text);

/* Resolves matrix references alone; `dimensions` is a mapping. */
mb_value *mb_resolve_dimension(void *dimensions, const mb_reference *reference, GError **error);
mb_value *mb_fill_dimensions(const mb_value *value, const void *dimensions, GError **error);

/* As a script receives it: a scalar's word, or compact JSON. */
char *mb_argument_text(const mb_value *value);

/* The value under `key`, if that is the mapping's only key. */
const mb_value *mb_sole_member(const mb_value *map, const char *key);

/* Checks the {json, field} under a `from` key. */
bool mb_check_from(const mb_value *from, GError **error);

/* The value at a dotted route in the JSON document that was read from `source`. */
const mb_value *mb_json_field(const mb_value *document, const char *source, const mb_value *field,
                              GError **error);

/* Refuses what is not a letter or '_', followed by those, digits or any of `extra`. */
bool mb_check_id(const mb_value *id, const char *what, const char *extra, GError **error);
