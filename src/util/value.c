#include "util/value.h"

#include <stdio.h>
#include <string.h>

/* Below this many keys, a scan beats a hash table. */
#define INDEXED_FROM 16

/* Comparisons hold millions of these, so a scalar is one small allocation, with its text. */
struct mb_value {
    mb_place place;
    unsigned references;
    mb_kind kind : 8;
    bool holds_anchor;
    char text[];
};

typedef struct {
    GPtrArray *members;    /* a list's items, or a mapping's keys and items in turn */
    GHashTable *positions; /* key text to index + 1 */
    char *word;            /* once asked for */
} collection;

/* A collection lies where a scalar has its text. */
static collection *collection_of(const mb_value *value)
{
    return (collection *)(value + 1);
}

static mb_value *new_value(mb_kind kind, size_t size)
{
    mb_value *value = g_malloc(MAX(size, sizeof *value));

    *value = (mb_value){.kind = kind, .references = 1};
    return value;
}

static mb_value *new_scalar(mb_kind kind, const char *text)
{
    size_t size = strlen(text) + 1;
    mb_value *value = new_value(kind, offsetof(mb_value, text) + size);

    memcpy(value->text, text, size);
    return value;
}

static mb_value *new_collection(mb_kind kind)
{
    mb_value *value = new_value(kind, sizeof *value + sizeof(collection));

    *collection_of(value) =
        (collection){.members = g_ptr_array_new_with_free_func((GDestroyNotify)mb_value_unref)};
    return value;
}

mb_value *mb_null(void)
{
    return new_scalar(MB_NULL, "");
}

mb_value *mb_bool(bool truth)
{
    return new_scalar(MB_BOOL, truth ? "True" : "False");
}

mb_value *mb_int(gint64 number)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, number);
    return mb_number(digits);
}

mb_value *mb_number(const char *text)
{
    return new_scalar(MB_NUMBER, text);
}

mb_value *mb_string(const char *text)
{
    return text ? new_scalar(MB_STRING, text) : mb_null();
}

mb_value *mb_string_take(char *text)
{
    g_autofree char *owned = text;

    return mb_string(owned);
}

mb_value *mb_strings(const char *const *texts)
{
    mb_value *list = mb_list();

    for (; texts && *texts; texts++)
        mb_append(list, mb_string(*texts));
    return list;
}

mb_value *mb_list(void)
{
    return new_collection(MB_LIST);
}

mb_value *mb_map(void)
{
    return new_collection(MB_MAP);
}

mb_value *mb_value_ref(const mb_value *value)
{
    mb_value *shared = (mb_value *)value;

    if (shared)
        shared->references++;
    return shared;
}

void mb_value_unref(mb_value *value)
{
    if (!value || --value->references > 0)
        return;
    if (!mb_is_scalar(value)) {
        g_clear_pointer(&collection_of(value)->positions, g_hash_table_unref);
        g_ptr_array_unref(collection_of(value)->members);
        g_free(collection_of(value)->word);
    }
    g_free(value);
}

mb_value *mb_append(mb_value *list, mb_value *item)
{
    if (item) {
        g_ptr_array_add(collection_of(list)->members, item);
        list->holds_anchor |= item->holds_anchor;
    }
    return item;
}

bool mb_find_key(const mb_value *map, const char *key, size_t *index)
{
    if (mb_kind_of(map) != MB_MAP)
        return false;

    GHashTable *positions = collection_of(map)->positions;
    if (positions) {
        size_t position = GPOINTER_TO_SIZE(g_hash_table_lookup(positions, key));
        *index = position - 1;
        return position > 0;
    }
    for (size_t i = 0, n = mb_length(map); i < n; i++) {
        const char *text = mb_key(map, i)->text;
        if (*text == *key && strcmp(text, key) == 0) {
            *index = i;
            return true;
        }
    }
    return false;
}

static void index_keys(mb_value *map)
{
    GHashTable **positions = &collection_of(map)->positions;

    if (mb_length(map) < INDEXED_FROM)
        return;
    if (!*positions)
        *positions = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = g_hash_table_size(*positions); i < mb_length(map); i++)
        g_hash_table_insert(*positions, (char *)mb_key(map, i)->text, GSIZE_TO_POINTER(i + 1));
}

mb_value *mb_set_keyed(mb_value *map, mb_value *key, mb_value *item)
{
    GPtrArray *members = collection_of(map)->members;
    size_t index;

    if (!item) {
        mb_value_unref(key);
    } else if (mb_find_key(map, key->text, &index)) {
        mb_value_unref(key);
        mb_value_unref(members->pdata[2 * index + 1]);
        members->pdata[2 * index + 1] = item;
    } else {
        g_ptr_array_add(members, key);
        mb_append(map, item);
        index_keys(map);
    }
    return item;
}

mb_value *mb_set(mb_value *map, const char *key, mb_value *item)
{
    return item ? mb_set_keyed(map, mb_string(key), item) : NULL;
}

void mb_merge(mb_value *map, const mb_value *other)
{
    for (size_t i = 0; mb_kind_of(other) == MB_MAP && i < mb_length(other); i++)
        mb_set_keyed(map, mb_value_ref(mb_key(other, i)), mb_value_ref(mb_item(other, i)));
}

mb_kind mb_kind_of(const mb_value *value)
{
    return value ? value->kind : MB_NULL;
}

bool mb_is_scalar(const mb_value *value)
{
    return mb_kind_of(value) != MB_LIST && mb_kind_of(value) != MB_MAP;
}

size_t mb_length(const mb_value *list_or_map)
{
    if (mb_is_scalar(list_or_map))
        return 0;
    return collection_of(list_or_map)->members->len / (list_or_map->kind == MB_MAP ? 2 : 1);
}

const mb_value *mb_item(const mb_value *list_or_map, size_t index)
{
    if (index >= mb_length(list_or_map))
        return NULL;
    return collection_of(list_or_map)
        ->members->pdata[list_or_map->kind == MB_MAP ? 2 * index + 1 : index];
}

const mb_value *mb_key(const mb_value *map, size_t index)
{
    return collection_of(map)->members->pdata[2 * index];
}

const mb_value *mb_get(const mb_value *map, const char *key)
{
    size_t index;

    return mb_find_key(map, key, &index) ? mb_item(map, index) : NULL;
}

const char *mb_text(const mb_value *value)
{
    return mb_kind_of(value) != MB_NULL && mb_is_scalar(value) ? value->text : NULL;
}

const char *mb_get_text(const mb_value *map, const char *key)
{
    return mb_text(mb_get(map, key));
}

gint64 mb_get_int(const mb_value *map, const char *key, gint64 fallback)
{
    const char *text = mb_get_text(map, key);
    gint64 number;

    return text && g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &number, NULL)
               ? number
               : fallback;
}

bool mb_is_true(const mb_value *value)
{
    return mb_kind_of(value) == MB_BOOL && value->text[0] == 'T';
}

static void append_python_string(GString *out, const char *text)
{
    char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';

    g_string_append_c(out, quote);
    for (; *text; text++) {
        const char *special = strchr("\n\r\t", *text);
        if (special)
            g_string_append(out, *text == '\n' ? "\\n" : *text == '\r' ? "\\r" : "\\t");
        else if (g_ascii_iscntrl(*text))
            g_string_append_printf(out, "\\x%02x", (unsigned)*text);
        else if (*text == quote || *text == '\\')
            g_string_append_printf(out, "\\%c", *text);
        else
            g_string_append_c(out, *text);
    }
    g_string_append_c(out, quote);
}

static void append_python(GString *out, const mb_value *value)
{
    if (value->kind == MB_STRING) {
        append_python_string(out, value->text);
        return;
    }
    if (mb_is_scalar(value)) {
        g_string_append(out, mb_word(value));
        return;
    }
    g_string_append_c(out, value->kind == MB_MAP ? '{' : '[');
    for (size_t i = 0; i < mb_length(value); i++) {
        g_string_append(out, i ? ", " : "");
        if (value->kind == MB_MAP) {
            append_python(out, mb_key(value, i));
            g_string_append(out, ": ");
        }
        append_python(out, mb_item(value, i));
    }
    g_string_append_c(out, value->kind == MB_MAP ? '}' : ']');
}

const char *mb_word(const mb_value *value)
{
    if (mb_kind_of(value) == MB_NULL)
        return "None";
    if (mb_is_scalar(value))
        return value->text;
    if (!collection_of(value)->word) {
        GString *word = g_string_new(NULL);
        append_python(word, value);
        collection_of(value)->word = g_string_free(word, FALSE);
    }
    return collection_of(value)->word;
}

bool mb_value_equal(const mb_value *a, const mb_value *b)
{
    if (mb_is_scalar(a) || mb_is_scalar(b))
        return mb_is_scalar(a) && mb_is_scalar(b) && g_strcmp0(mb_text(a), mb_text(b)) == 0;
    if (a->kind != b->kind || mb_length(a) != mb_length(b))
        return false;
    for (size_t i = 0; i < mb_length(a); i++) {
        const mb_value *other = a->kind == MB_MAP ? mb_get(b, mb_key(a, i)->text) : mb_item(b, i);
        if (!other || !mb_value_equal(mb_item(a, i), other))
            return false;
    }
    return true;
}

const char *mb_kind_name(const mb_value *value)
{
    static const char *const names[] = {
        [MB_NULL] = "empty",  [MB_BOOL] = "a boolean", [MB_NUMBER] = "a number",
        [MB_STRING] = "text", [MB_LIST] = "a list",    [MB_MAP] = "a mapping",
    };

    return names[mb_kind_of(value)];
}

mb_place mb_place_of(const mb_value *value)
{
    return value ? value->place : (mb_place){0};
}

void mb_value_set_place(mb_value *value, mb_place place)
{
    value->place = place;
}

bool mb_holds_anchor(const mb_value *value)
{
    return value && value->holds_anchor;
}

void mb_value_mark_anchor(mb_value *value)
{
    value->holds_anchor = true;
}

char *mb_message_at(mb_place place, const char *format, ...)
{
    GString *message = g_string_new(place.file);
    va_list arguments;

    if (place.file && place.line)
        g_string_append_printf(message, ":%u:%u", place.line, place.column);
    g_string_append(message, place.file ? ": " : "");
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    return g_string_free(message, FALSE);
}

bool mb_blame(GError **error, const mb_value *value)
{
    g_autofree char *prefix = mb_message_at(mb_place_of(value), "%s", "");

    g_prefix_error(error, "%s", prefix);
    return false;
}

bool mb_set_error_at(GError **error, const mb_value *value, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(MB_ERROR, MB_ERROR_INVALID, format, arguments));
    va_end(arguments);
    return mb_blame(error, value);
}
