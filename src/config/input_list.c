#include "config/input_list.h"

#include <string.h>

#define MAX_PARAMETERS 2000000

/* A quote is special only at a field's start. NULL if it is not closed on its line. */
static char *take_field(const char **cursor)
{
    g_autoptr(GString) field = g_string_new(NULL);
    const char *c = *cursor;

    for (bool quoted = *c == '"'; quoted;) {
        if (strchr("\r\n", *++c))
            return NULL;
        quoted = *c != '"' || *++c == '"';
        if (quoted)
            g_string_append_c(field, *c);
    }

    size_t length = strcspn(c, ";\r\n");
    *cursor = c + length;
    g_string_append_len(field, c, (gssize)length);
    return g_string_free(g_steal_pointer(&field), FALSE);
}

static mb_value *take_line(const char **cursor, mb_place place, GError **error)
{
    g_autoptr(mb_value) parameters = mb_list();

    mb_value_set_place(parameters, place);
    for (;; ++*cursor) {
        char *field = take_field(cursor);
        if (!field) {
            mb_set_error_at(error, parameters,
                            "a \" is not closed; inside quotes, write \"\" for one");
            return NULL;
        }
        mb_append(parameters, mb_string_take(field));
        if (**cursor != ';')
            return g_steal_pointer(&parameters);
    }
}

mb_value *mb_input_list_parse(const char *name, const GString *text, const mb_warnings *warnings,
                              GError **error)
{
    g_autoptr(mb_value) instances = mb_list();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    mb_place place = {g_intern_string(name), 1, 1};
    const char *cursor = text->str + (g_str_has_prefix(text->str, "\xEF\xBB\xBF") ? 3 : 0);

    if (strlen(text->str) != text->len) {
        mb_set_error(error, MB_ERROR_INVALID, "%s is UTF-16 or not text; save it as UTF-8", name);
        return NULL;
    }
    size_t n_parameters = 0;
    for (const char *c = cursor; *c; c++)
        n_parameters += *c == ';' || *c == '\n';
    if (n_parameters > MAX_PARAMETERS) {
        mb_set_error(error, MB_ERROR_INVALID,
                     "%s has more parameters than the limit of %d; split it", name, MAX_PARAMETERS);
        return NULL;
    }
    for (; *cursor; place.line++) {
        size_t blanks = strspn(cursor, " \t;");
        bool is_blank = strchr("\r\n", cursor[blanks]) != NULL;
        g_autoptr(mb_value) instance = is_blank ? NULL : take_line(&cursor, place, error);
        if (!is_blank && !instance)
            return NULL;
        cursor += is_blank ? blanks : 0;
        cursor += *cursor == '\r';
        cursor += *cursor == '\n';
        if (instance && g_hash_table_contains(seen, mb_word(instance)))
            mb_warn(warnings, "%s:%u: this instance is listed before, and runs once", name,
                    place.line);
        else if (instance)
            g_hash_table_add(seen,
                             (char *)mb_word(mb_append(instances, g_steal_pointer(&instance))));
    }
    if (mb_length(instances) > 0)
        return g_steal_pointer(&instances);
    mb_set_error(error, MB_ERROR_INVALID, "%s lists no instance; write one a line", name);
    return NULL;
}
