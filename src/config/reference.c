#include "config/reference.h"

#include <string.h>

#include "config/fields.h"
#include "util/json.h"

#define OPENER "${{"
#define CLOSER "}}"
/* Ids become parts of file names. */
#define MAX_ID_BYTES 200

bool mb_check_id(const mb_value *id, const char *what, const char *extra, GError **error)
{
    g_autofree char *allowed = g_strconcat(MB_NAME_CHARACTERS, extra, NULL);
    const char *text = mb_kind_of(id) == MB_STRING ? mb_text(id) : "";

    if ((g_ascii_isalpha(*text) || *text == '_') && !text[strspn(text, allowed)] &&
        strlen(text) <= MAX_ID_BYTES)
        return true;
    return mb_fail_at(error, id,
                      "%s must start with a letter or '_', and go on with letters, digits or any "
                      "of '_%s', up to %d in all; '%s' does not",
                      what, extra, MAX_ID_BYTES, mb_word(id));
}

char *mb_argument_text(const mb_value *value)
{
    return mb_is_scalar(value) ? g_strdup(mb_word(value)) : mb_json_dump(value, MB_JSON_COMPACT);
}

const mb_value *mb_sole_member(const mb_value *map, const char *key)
{
    return mb_length(map) == 1 ? mb_get(map, key) : NULL;
}

char *mb_sole_expression(const char *text)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));

    if (!g_str_has_prefix(bare, OPENER) || !g_str_has_suffix(bare, CLOSER))
        return NULL;

    const char *end = strstr(bare, CLOSER), *start = bare + strlen(OPENER);
    return end[strlen(CLOSER)] ? NULL : g_strndup(start, (size_t)(end - start));
}

static bool classify(const char *const *parts, mb_reference *reference)
{
    size_t n = 0;

    for (; parts[n]; n++) {
        if (!*parts[n] || parts[n][strspn(parts[n], MB_NAME_CHARACTERS "-")])
            return false;
    }
    if (n < 2)
        return false;
    reference->name = parts[1];
    reference->members = parts + 2;
    if (n == 4 && g_str_equal(parts[0], "steps")) {
        reference->kind = g_str_equal(parts[2], "outputs") ? MB_TO_OUTPUT : MB_TO_ARTIFACT;
        reference->members++;
        return reference->kind == MB_TO_OUTPUT || g_str_equal(parts[2], "artifacts");
    }
    reference->kind = g_str_equal(parts[0], "matrix") ? MB_TO_MATRIX : MB_TO_INPUT;
    return reference->kind == MB_TO_MATRIX || (n == 2 && g_str_equal(parts[0], "inputs"));
}

static mb_value *resolve(char *expression, const mb_value *place, const mb_resolver *resolver,
                         GError **error)
{
    g_auto(GStrv) parts = g_strsplit(g_strstrip(expression), ".", -1);
    mb_reference reference = {.place = place};

    if (classify((const char *const *)parts, &reference))
        return resolver->reference(resolver->context, &reference, error);
    mb_set_error_at(error, place,
                    "'%s' is not a reference; write matrix.NAME, inputs.ID, steps.ID.outputs.NAME "
                    "or steps.ID.artifacts.NAME",
                    expression);
    return NULL;
}

static mb_value *interpolate(const mb_value *value, const mb_resolver *resolver, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const char *rest = mb_text(value);

    for (const char *start; (start = strstr(rest, OPENER));) {
        const char *end = strstr(start, CLOSER);
        if (!end) {
            mb_set_error_at(error, value, "a '" OPENER "' is not closed; add '" CLOSER "'");
            return NULL;
        }
        g_string_append_len(out, rest, start - rest);
        start += strlen(OPENER);
        rest = end + strlen(CLOSER);

        g_autofree char *expression = g_strndup(start, (size_t)(end - start));
        g_autoptr(mb_value) found = resolve(expression, value, resolver, error);
        if (!found)
            return NULL;

        g_autofree char *word = mb_argument_text(found);
        g_string_append(out, word);
    }

    mb_value *filled = mb_string(g_string_append(out, rest)->str);
    mb_value_set_place(filled, mb_place_of(value));
    return filled;
}

mb_value *mb_expand_text(const mb_value *value, const mb_resolver *resolver, GError **error)
{
    if (mb_kind_of(value) != MB_STRING || !strstr(mb_text(value), OPENER))
        return mb_value_ref(value);

    g_autofree char *expression = mb_sole_expression(mb_text(value));
    return expression ? resolve(expression, value, resolver, error)
                      : interpolate(value, resolver, error);
}

bool mb_check_from(const mb_value *from, GError **error)
{
    static const char *const keys[] = {"json", "field", NULL};
    const char *json = mb_get_text(from, "json"), *field = mb_get_text(from, "field");

    if (mb_kind_of(from) == MB_MAP && !mb_check_keys(from, keys, NULL, error))
        return false;
    if (!json || !*json || !field)
        return mb_fail_at(error, from, "write from: {json: FILE, field: NAME.NAME}");

    g_autofree char *enclosed = g_strconcat(".", field, ".", NULL);
    return !strstr(enclosed, "..") ||
           mb_fail_at(error, mb_get(from, "field"),
                      "the field '%s' has an empty part; write keys with one dot between them",
                      field);
}

static mb_value *expand_from(const mb_value *from, const mb_resolver *resolver, GError **error)
{
    g_autoptr(mb_value) path =
        mb_check_from(from, error) ? mb_expand_text(mb_get(from, "json"), resolver, error) : NULL;
    g_autoptr(mb_value) field =
        path ? mb_expand_text(mb_get(from, "field"), resolver, error) : NULL;

    return field ? resolver->from(resolver->context, path, field, error) : NULL;
}

mb_value *mb_expand_value(const mb_value *value, const mb_resolver *resolver, GError **error)
{
    const mb_value *input = mb_sole_member(value, "input"), *from = mb_sole_member(value, "from");

    if (mb_is_scalar(value))
        return mb_expand_text(value, resolver, error);
    if (from)
        return expand_from(from, resolver, error);
    if (input) {
        g_autoptr(mb_value) path = mb_expand_value(input, resolver, error);
        return path ? resolver->input(resolver->context, path, error) : NULL;
    }

    bool is_map = mb_kind_of(value) == MB_MAP;
    g_autoptr(mb_value) expanded = is_map ? mb_map() : mb_list();
    mb_value_set_place(expanded, mb_place_of(value));
    for (size_t i = 0; i < mb_length(value); i++) {
        mb_value *item = mb_expand_value(mb_item(value, i), resolver, error);
        if (!(is_map ? mb_set_keyed(expanded, mb_value_ref(mb_key(value, i)), item)
                     : mb_append(expanded, item)))
            return NULL;
    }
    return g_steal_pointer(&expanded);
}

static const mb_value *follow(const mb_value *value, const char *const *route, const char *whole,
                              const mb_value *place, GError **error)
{
    for (; *route; route++) {
        if (!mb_get(value, *route)) {
            g_autofree char *what = g_strconcat("a member of ", whole, NULL);
            mb_fail_unknown(error, place, *route, what, mb_kind_of(value) == MB_MAP ? value : NULL);
            return NULL;
        }
        value = mb_get(value, *route);
    }
    return value;
}

const mb_value *mb_json_field(const mb_value *document, const char *source, const mb_value *field,
                              GError **error)
{
    g_auto(GStrv) route = g_strsplit(mb_word(field), ".", -1);

    return follow(document, (const char *const *)route, source, field, error);
}

mb_value *mb_resolve_dimension(void *dimensions, const mb_reference *reference, GError **error)
{
    return mb_value_ref(follow(mb_get(dimensions, reference->name), reference->members,
                               reference->name, reference->place, error));
}

mb_value *mb_fill_dimensions(const mb_value *value, const void *dimensions, GError **error)
{
    return mb_expand_text(
        value, &(mb_resolver){(void *)dimensions, .reference = mb_resolve_dimension}, error);
}
