#include "config/fields.h"

#include <string.h>

#include "util/number.h"
#include "util/text.h"

bool mb_check_keys(const mb_value *map, const char *const *known, const mb_warnings *warnings,
                   GError **error)
{
    for (size_t i = 0; i < mb_length(map); i++) {
        const mb_value *key = mb_key(map, i);
        const char *name = mb_text(key);
        if (g_strv_contains(known, name))
            continue;

        const char *meant = mb_nearest_word(name, known);
        if (meant)
            return mb_fail_at(error, key, "unknown key '%s'; did you mean '%s'?", name, meant);
        if (!warnings) {
            g_autofree char *all = g_strjoinv(", ", (char **)known);
            return mb_fail_at(error, key, "unknown key '%s'; the keys here are %s", name, all);
        }
        if (!mb_holds_anchor(mb_item(map, i))) {
            g_autofree char *message =
                mb_message_at(mb_place_of(key), "unknown key '%s' is ignored", name);
            mb_warn(warnings, "%s", message);
        }
    }
    return true;
}

bool mb_check_misplaced_keys(const mb_value *map, const char *const misplaced[][2], GError **error)
{
    for (size_t i = 0, index; misplaced[i][0]; i++) {
        if (mb_find_key(map, misplaced[i][0], &index) && !mb_holds_anchor(mb_item(map, index)))
            return mb_fail_at(error, mb_key(map, index), "%s", misplaced[i][1]);
    }
    return true;
}

bool mb_check_distinct(const mb_value *list, const char *key, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < mb_length(list); i++) {
        const mb_value *item = mb_item(list, i);
        if (!g_hash_table_add(seen, (char *)mb_text(item)))
            return mb_fail_at(error, item, "'%s' is listed twice in %s; keep one", mb_text(item),
                              key);
    }
    return true;
}

static const mb_value *present(const mb_value *map, const char *key)
{
    const mb_value *value = mb_get(map, key);

    return mb_kind_of(value) == MB_NULL ? NULL : value;
}

bool mb_field_text(const mb_value *map, const char *key, const char **result, GError **error)
{
    const mb_value *value = present(map, key);

    if (value && !mb_text(value))
        return mb_fail_at(error, value, "%s must be text, not %s", key, mb_kind_name(value));
    if (value)
        *result = mb_text(value);
    return true;
}

bool mb_field_flag(const mb_value *map, const char *key, bool *result, GError **error)
{
    static const char *const yes[] = {"true", "yes", "on", NULL};
    static const char *const no[] = {"false", "no", "off", NULL};
    const mb_value *value = present(map, key);

    if (!value)
        return true;

    g_autofree char *word = g_ascii_strdown(mb_word(value), -1);
    if (!g_strv_contains(yes, word) && !g_strv_contains(no, word))
        return mb_fail_at(error, value, "%s must be true or false, not %s", key, mb_word(value));
    *result = g_strv_contains(yes, word);
    return true;
}

bool mb_field_count(const mb_value *map, const char *key, unsigned least, unsigned most,
                    unsigned *result, GError **error)
{
    const mb_value *value = present(map, key);
    uint64_t count;

    if (!value)
        return true;
    if (!mb_parse_count(mb_text(value), &count) || count < least || count > most)
        return mb_fail_at(error, value, "%s must be a whole number from %u to %u, not %s", key,
                          least, most, mb_word(value));
    *result = (unsigned)count;
    return true;
}

bool mb_field_map(const mb_value *map, const char *key, const mb_value **result, GError **error)
{
    const mb_value *value = present(map, key);

    if (value && mb_kind_of(value) != MB_MAP)
        return mb_fail_at(error, value, "%s must be a mapping of 'name: value' lines, not %s", key,
                          mb_kind_name(value));
    if (value)
        *result = value;
    return true;
}

bool mb_field_texts(const mb_value *map, const char *key, const mb_value **result, GError **error)
{
    const mb_value *value = present(map, key);

    if (!value)
        return true;
    if (mb_kind_of(value) != MB_LIST)
        return mb_fail_at(error, value, "%s must be a list; write %s: [%s]", key, key,
                          mb_text(value) ? mb_text(value) : "a, b");
    for (size_t i = 0; i < mb_length(value); i++) {
        const mb_value *item = mb_item(value, i);
        if (!mb_text(item) || !*mb_text(item))
            return mb_fail_at(error, item, "each item of %s must be text, not %s%s", key,
                              mb_text(item) ? "empty" : mb_kind_name(item),
                              mb_kind_of(item) == MB_MAP ? "; put it in quotes" : "");
    }
    *result = value;
    return true;
}

bool mb_field_choice(const mb_value *map, const char *key, const char *const *choices, int *result,
                     GError **error)
{
    const mb_value *value = present(map, key);
    g_autoptr(mb_value) known = mb_strings(choices);

    if (!value)
        return true;

    int position = mb_index_of(known, mb_word(value));
    if (position < 0) {
        g_autofree char *all = g_strjoinv(" or ", (char **)choices);
        return mb_fail_at(error, value, "%s must be %s, not '%s'", key, all, mb_word(value));
    }
    *result = position;
    return true;
}

int mb_index_of(const mb_value *list, const char *text)
{
    for (size_t i = 0; i < mb_length(list); i++) {
        if (g_strcmp0(mb_text(mb_item(list, i)), text) == 0)
            return (int)i;
    }
    return -1;
}

bool mb_fail_unknown(GError **error, const mb_value *place, const char *name, const char *what,
                     const mb_value *known)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (size_t i = 0; i < mb_length(known); i++) {
        const mb_value *item = mb_kind_of(known) == MB_MAP ? mb_key(known, i) : mb_item(known, i);
        g_ptr_array_add(names, (char *)mb_word(item));
    }

    const char *meant = mb_nearest_word(name, mb_texts_vector(names));
    g_autofree char *all = mb_texts_join(names, ", ");
    if (meant)
        return mb_fail_at(error, place, "'%s' is not %s; did you mean '%s'?", name, what, meant);
    return mb_fail_at(error, place, "'%s' is not %s; there %s %s", name, what,
                      names->len == 1 ? "is" : "are", names->len ? all : "none");
}
