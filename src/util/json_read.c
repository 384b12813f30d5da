#include "util/json.h"

#include <cJSON.h>
#include <string.h>

#include "util/files.h"
#include "util/number.h"

#define MAX_DEPTH 64

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

typedef struct {
    const char *start, *cursor, *end;
    const char *problem;
} reader;

static char peek(reader *in)
{
    while (in->cursor < in->end && g_ascii_isspace(*in->cursor))
        in->cursor++;
    return (char)(in->cursor < in->end ? *in->cursor : '\0');
}

static bool take(reader *in, const char *word)
{
    size_t length = strlen(word);

    if (peek(in) != *word || (size_t)(in->end - in->cursor) < length ||
        memcmp(in->cursor, word, length) != 0)
        return false;
    in->cursor += length;
    return true;
}

static mb_value *refuse(reader *in, const char *problem)
{
    in->problem = problem;
    return NULL;
}

/* cJSON would silently cut the string at either. */
static bool has_null_or_bad_escape(const char *from, const char *to)
{
    for (const char *c = from; c < to; c += *c == '\\' ? 2 : 1) {
        bool is_unicode = c[0] == '\\' && c[1] == 'u';
        if (!*c || (is_unicode && strncmp(c + 2, "0000", 4) == 0))
            return true;
        for (int i = 2; is_unicode && i < 6; i++) {
            if (!g_ascii_isxdigit(c[i]))
                return true;
        }
    }
    return false;
}

static mb_value *read_string(reader *in)
{
    const char *after = NULL;
    g_autoptr(cJSON) parsed =
        cJSON_ParseWithLengthOpts(in->cursor, (size_t)(in->end - in->cursor), &after, false);

    if (!cJSON_IsString(parsed) || has_null_or_bad_escape(in->cursor, after))
        return refuse(in, "this string is not closed, or holds a bad escape or a NUL");
    in->cursor = after;
    return mb_string_take(g_utf8_make_valid(parsed->valuestring, -1));
}

static mb_value *read_literal(reader *in)
{
    static const char *const special_numbers[] = {"NaN", "Infinity", "-Infinity"};
    size_t length = mb_json_number_length(in->cursor, (size_t)(in->end - in->cursor));

    if (length > 0) {
        g_autofree char *digits = g_strndup(in->cursor, length);
        in->cursor += length;
        if (in->cursor < in->end && g_ascii_isdigit(*in->cursor))
            return refuse(in, "a number cannot have a leading zero");
        return mb_number(digits);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(special_numbers); i++) {
        if (take(in, special_numbers[i]))
            return mb_number(special_numbers[i]);
    }
    if (take(in, "true"))
        return mb_bool(true);
    if (take(in, "false"))
        return mb_bool(false);
    if (take(in, "null"))
        return mb_null();
    if (take(in, ".") || take(in, "-."))
        return refuse(in, "a number needs a digit before its point: write 0.5 where bc prints .5");
    return refuse(in, strchr(",}]", peek(in)) ? "a value is missing; is a shell variable empty?"
                                              : "expected a value; text needs double quotes");
}

static mb_value *read_value(reader *in, int depth);

static mb_value *read_key(reader *in)
{
    if (peek(in) != '"')
        return refuse(in, g_ascii_isdigit(peek(in))
                              ? "expected a key; is this a decimal comma? Set LC_NUMERIC=C"
                          : peek(in) == '}' ? "remove the comma before '}'"
                                            : "expected a key in double quotes");

    g_autoptr(mb_value) key = read_string(in);
    if (key && !take(in, ":"))
        return refuse(in, "expected ':' after the key");
    return g_steal_pointer(&key);
}

static mb_value *read_collection(reader *in, bool is_map, int depth)
{
    g_autoptr(mb_value) collection = is_map ? mb_map() : mb_list();
    const char *closer = is_map ? "}" : "]";

    if (depth > MAX_DEPTH)
        return refuse(in, "nested deeper than the limit of 64 levels");
    if (take(in, closer))
        return g_steal_pointer(&collection);
    do {
        g_autoptr(mb_value) key = is_map ? read_key(in) : NULL;
        mb_value *item = is_map && !key ? NULL : read_value(in, depth + 1);
        if (!item)
            return NULL;
        if (is_map)
            mb_set_keyed(collection, g_steal_pointer(&key), item);
        else
            mb_append(collection, item);
    } while (take(in, ","));
    if (!take(in, closer))
        return refuse(in, is_map ? "expected ',' or '}'" : "expected ',' or ']'");
    return g_steal_pointer(&collection);
}

static mb_value *read_value(reader *in, int depth)
{
    if (take(in, "{"))
        return read_collection(in, true, depth);
    if (take(in, "["))
        return read_collection(in, false, depth);
    return peek(in) == '"' ? read_string(in) : read_literal(in);
}

mb_value *mb_json_parse(const char *name, const char *bytes, size_t size, GError **error)
{
    reader in = {.start = bytes, .cursor = bytes, .end = bytes + size};

    take(&in, "\xEF\xBB\xBF");
    g_autoptr(mb_value) root = peek(&in) ? read_value(&in, 0) : refuse(&in, "it is empty");
    if (root && (peek(&in) || in.cursor < in.end))
        in.problem = "more follows the JSON value; write exactly one, with > and not >>";
    if (!in.problem)
        return g_steal_pointer(&root);

    unsigned line = 1, column = 1;
    for (const char *c = in.start; c < in.cursor; c++) {
        line += *c == '\n';
        column = *c == '\n' ? 1 : column + 1;
    }
    mb_set_error(error, MB_ERROR_INVALID, "%s:%u:%u: %s", name ? name : "JSON", line, column,
                 in.problem);
    return NULL;
}

mb_value *mb_json_load(const char *path, size_t max_bytes, GError **error)
{
    g_autoptr(GString) bytes = mb_file_read(path, max_bytes, error);

    return bytes ? mb_json_parse(mb_path_for_display(path), bytes->str, bytes->len, error) : NULL;
}
