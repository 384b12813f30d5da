#include "util/json.h"

#include <string.h>

#include "util/text.h"

#define REPLACEMENT_CHARACTER 0xFFFDU

/* Returns how many bytes of `text` the character took. */
static size_t append_escape(GString *out, const char *text)
{
    static const char named[] = "\"\\\b\f\n\r\t", names[] = "\"\\bfnrt";
    const char *special = strchr(named, *text);
    gunichar code = g_utf8_get_char_validated(text, -1);
    bool is_valid = code <= 0x10FFFF;

    if (special)
        g_string_append_c(g_string_append_c(out, '\\'), names[special - named]);
    else if (is_valid && code > 0xFFFF)
        g_string_append_printf(out, "\\u%04x\\u%04x", 0xD800 + ((code - 0x10000) >> 10),
                               0xDC00 + (code & 0x3FF));
    else
        g_string_append_printf(out, "\\u%04x", is_valid ? code : REPLACEMENT_CHARACTER);
    return is_valid ? (size_t)g_unichar_to_utf8(code, NULL) : 1;
}

void mb_json_append_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    while (*text) {
        size_t plain = 0;
        while (g_ascii_isprint(text[plain]) && text[plain] != '"' && text[plain] != '\\')
            plain++;
        g_string_append_len(out, text, (gssize)plain);
        text += plain;
        if (*text)
            text += append_escape(out, text);
    }
    g_string_append_c(out, '"');
}

static void break_line(GString *out, mb_json_style style, unsigned depth)
{
    if (style != MB_JSON_INDENTED)
        return;
    g_string_append_c(out, '\n');
    for (unsigned i = 0; i < 2 * depth; i++)
        g_string_append_c(out, ' ');
}

static GPtrArray *sorted_keys(const mb_value *map)
{
    GPtrArray *keys = g_ptr_array_new();

    for (size_t i = 0; i < mb_length(map); i++)
        g_ptr_array_add(keys, (char *)mb_text(mb_key(map, i)));
    mb_texts_sort(keys);
    return keys;
}

static void append_collection(GString *out, const mb_value *value, mb_json_style style,
                              unsigned depth)
{
    bool is_map = mb_kind_of(value) == MB_MAP;
    g_autoptr(GPtrArray) sorted = is_map && style == MB_JSON_CANONICAL ? sorted_keys(value) : NULL;

    g_string_append_c(out, is_map ? '{' : '[');
    for (size_t i = 0; i < mb_length(value); i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        break_line(out, style, depth + 1);
        if (is_map) {
            mb_json_append_string(out, sorted ? sorted->pdata[i] : mb_text(mb_key(value, i)));
            g_string_append(out, style == MB_JSON_INDENTED ? ": " : ":");
        }
        mb_json_append(out, sorted ? mb_get(value, sorted->pdata[i]) : mb_item(value, i), style,
                       depth + 1);
    }
    if (mb_length(value) > 0)
        break_line(out, style, depth);
    g_string_append_c(out, is_map ? '}' : ']');
}

void mb_json_append(GString *out, const mb_value *value, mb_json_style style, unsigned depth)
{
    switch (mb_kind_of(value)) {
    case MB_NULL:
        g_string_append(out, "null");
        break;
    case MB_BOOL:
        g_string_append(out, mb_is_true(value) ? "true" : "false");
        break;
    case MB_NUMBER:
        if (style == MB_JSON_STRICT && strpbrk(mb_text(value), "NI"))
            mb_json_append_string(out, mb_text(value));
        else
            g_string_append(out, mb_text(value));
        break;
    case MB_STRING:
        mb_json_append_string(out, mb_text(value));
        break;
    case MB_LIST:
    case MB_MAP:
        append_collection(out, value, style, depth);
        break;
    }
}

char *mb_json_dump(const mb_value *value, mb_json_style style)
{
    GString *out = g_string_new(NULL);

    mb_json_append(out, value, style, 0);
    return g_string_free(out, FALSE);
}

char *mb_json_sha256(const mb_value *value)
{
    g_autofree char *text = mb_json_dump(value, MB_JSON_CANONICAL);

    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}
