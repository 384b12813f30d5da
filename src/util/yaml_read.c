#include "util/yaml_read.h"

#include <errno.h>
#include <string.h>
#include <yaml.h>

#include "util/files.h"
#include "util/number.h"

#define MAX_DEPTH 64
/* Counted with aliases expanded, each node as its text plus a few bytes. */
#define MAX_EXPANDED_BYTES (64U << 20)
#define NODE_BYTES 32

/* Text pasted from a web page has these, and to YAML they are letters. */
#define NO_BREAK_SPACE "\xC2\xA0"
#define NO_BREAK_HINT "there is a no-break space here; replace it with a plain one"

typedef struct {
    mb_value *value;
    size_t expanded_bytes;
    int depth;
} anchored;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *name;
    const char *source; /* NULL when reading from a stream */
    size_t source_size;
    GHashTable *anchors;
    size_t expanded_bytes;
    int deepest;
    const char *streamed_key;
    mb_yaml_item_reader *read_item;
    void *context;
} reader;

static void free_anchored(void *data)
{
    mb_value_unref(((anchored *)data)->value);
    g_free(data);
}

static mb_place place_of_mark(const reader *in, yaml_mark_t mark)
{
    return (mb_place){in->name, (unsigned)mark.line + 1, (unsigned)mark.column + 1};
}

static bool fail_at(GError **error, mb_place place, const char *problem, const char *more)
{
    g_autofree char *message = mb_message_at(place, "%s%s", problem, more);

    return mb_fail(error, MB_ERROR_INVALID, "%s", message);
}

static bool fail_here(const reader *in, GError **error, const char *problem)
{
    return fail_at(error, place_of_mark(in, in->event.start_mark), problem, "");
}

static const char *syntax_hint(const reader *in)
{
    static const char *const hints[][2] = {
        {"cannot start any token", "; indent with spaces, not tabs, and quote text that starts "
                                   "with @, ` or %"},
        {"tab character", "; indent with spaces, not tabs"},
        {"expected ',' or",
         "; close the bracket, and quote any item that holds { } [ ] or a colon"},
        {"alphabetic or numeric", "; quote text that starts with * or &"},
        {"mapping values are not allowed",
         "; check the indentation, and quote text that holds ': '"},
        {"expected key", "; check the indentation, and quote text that starts with { or ["},
        {"expected ':'", "; write 'key: value', with a space after the colon"},
        {"unknown escape", "; use single quotes around text that holds a backslash"},
        {"end of stream", "; close the quotation mark"},
    };

    if (in->source && g_strstr_len(in->source, (gssize)in->source_size, ":" NO_BREAK_SPACE))
        return "; a colon is followed by a no-break space, which must be a plain one";
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
        if (strstr(in->parser.problem, hints[i][0]))
            return hints[i][1];
    }
    return "";
}

static bool advance(reader *in, GError **error)
{
    yaml_event_delete(&in->event);
    if (yaml_parser_parse(&in->parser, &in->event))
        return true;
    if (!in->parser.problem)
        g_error("out of memory");
    if (in->parser.error != YAML_READER_ERROR) {
        bool unclosed = strstr(in->parser.problem, "end of stream") != NULL ||
                        strstr(in->parser.problem, "expected ':'") != NULL;
        yaml_mark_t mark = unclosed ? in->parser.context_mark : in->parser.problem_mark;
        return fail_at(error, place_of_mark(in, mark), in->parser.problem, syntax_hint(in));
    }

    /* For bad bytes, libyaml gives only their offset. */
    mb_place place = {in->name, in->source ? 1 : 0, 1};
    for (size_t i = 0; in->source && i < MIN(in->parser.problem_offset, in->source_size); i++) {
        place.line += in->source[i] == '\n';
        place.column = in->source[i] == '\n' ? 1 : place.column + 1;
    }
    return fail_at(error, place, in->parser.problem, "; save the file as UTF-8");
}

static bool is_one_of(const char *text, const char *a, const char *b, const char *c)
{
    return strcmp(text, a) == 0 || strcmp(text, b) == 0 || strcmp(text, c) == 0;
}

static bool is_number(const char *text)
{
    return *text && mb_json_number_length(text, strlen(text)) == strlen(text);
}

mb_value *mb_yaml_plain_scalar(const char *text)
{
    if (!*text || strcmp(text, "~") == 0 || is_one_of(text, "null", "Null", "NULL"))
        return mb_null();
    if (is_one_of(text, "true", "True", "TRUE") || is_one_of(text, "false", "False", "FALSE"))
        return mb_bool(g_ascii_tolower(*text) == 't');
    if (is_number(text))
        return mb_number(text);
    if (g_ascii_isdigit(text[*text == '-']) && !text[strspn(text, "-0123456789_.")]) {
        g_auto(GStrv) groups = g_strsplit(text, "_", -1);
        g_autofree char *digits = g_strjoinv("", groups);
        if (is_number(digits))
            return mb_number(digits);
    }
    return mb_string(text);
}

static mb_value *read_scalar(reader *in, bool is_key, GError **error)
{
    const char *text = (const char *)in->event.data.scalar.value;
    const char *tag = (const char *)in->event.data.scalar.tag;
    bool typed = tag ? strcmp(tag, YAML_STR_TAG) != 0 && strcmp(tag, "!") != 0
                     : in->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

    in->expanded_bytes += in->event.data.scalar.length;
    if (strlen(text) != in->event.data.scalar.length) {
        fail_here(in, error, "text cannot hold a NUL character");
        return NULL;
    }
    if (in->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
        (g_str_has_prefix(text, NO_BREAK_SPACE) || g_str_has_suffix(text, NO_BREAK_SPACE) ||
         strstr(text, ":" NO_BREAK_SPACE))) {
        fail_here(in, error, NO_BREAK_HINT);
        return NULL;
    }
    if (tag && typed && !g_str_has_prefix(tag, "tag:yaml.org,2002:")) {
        fail_here(in, error, "YAML reads a leading ! as a tag; put the text in quotes");
        return NULL;
    }
    return typed && !is_key ? mb_yaml_plain_scalar(text) : mb_string(text);
}

static mb_value *read_node(reader *in, int depth, bool is_key, bool streamed, GError **error);

static mb_value *read_list(reader *in, int depth, bool streamed, GError **error)
{
    g_autoptr(mb_value) list = mb_list();

    while (advance(in, error)) {
        if (in->event.type == YAML_SEQUENCE_END_EVENT)
            return g_steal_pointer(&list);

        size_t expanded_before = in->expanded_bytes;
        g_autoptr(mb_value) item = read_node(in, depth + 1, false, false, error);
        if (!item || (streamed && !in->read_item(item, in->context, error)))
            return NULL;
        if (streamed)
            in->expanded_bytes = expanded_before;
        else
            mb_append(list, g_steal_pointer(&item));
    }
    return NULL;
}

/* In a list of mappings the first wins, so it is merged last. */
static bool merge_into(mb_value *merged, const mb_value *source, GError **error)
{
    if (mb_kind_of(source) == MB_MAP) {
        mb_merge(merged, source);
        return true;
    }
    for (size_t i = mb_length(source); i > 0 && mb_kind_of(mb_item(source, i - 1)) == MB_MAP; i--) {
        mb_merge(merged, mb_item(source, i - 1));
        if (i == 1)
            return true;
    }
    return mb_fail_at(error, source, "'<<' takes a mapping or a list of mappings");
}

static bool check_key(const mb_value *map, const mb_value *key, GError **error)
{
    size_t earlier;

    if (!mb_text(key))
        return mb_fail_at(error, key,
                          "a key must be text, not %s; quote a value that starts with {",
                          mb_kind_name(key));
    if (mb_find_key(map, mb_text(key), &earlier))
        return mb_fail_at(error, key, "'%s' is repeated; it is also on line %u. Keep one",
                          mb_text(key), mb_place_of(mb_key(map, earlier)).line);
    return true;
}

static mb_value *read_map(reader *in, int depth, GError **error)
{
    g_autoptr(mb_value) own = mb_map();
    g_autoptr(mb_value) merged = NULL;

    while (advance(in, error)) {
        if (in->event.type == YAML_MAPPING_END_EVENT) {
            if (!merged)
                return g_steal_pointer(&own);
            /* Merged keys come first, which decides the order of a script's arguments. */
            mb_merge(merged, own);
            return g_steal_pointer(&merged);
        }

        bool plain = in->event.type == YAML_SCALAR_EVENT && in->event.data.scalar.plain_implicit;
        g_autoptr(mb_value) key = read_node(in, depth + 1, true, false, error);
        if (!key || !check_key(own, key, error) || !advance(in, error))
            return NULL;

        bool streamed = depth == 0 && g_strcmp0(mb_text(key), in->streamed_key) == 0;
        g_autoptr(mb_value) item = read_node(in, depth + 1, false, streamed, error);
        if (!item)
            return NULL;
        if (!plain || strcmp(mb_text(key), "<<") != 0)
            mb_set_keyed(own, g_steal_pointer(&key), g_steal_pointer(&item));
        else if (!merge_into(merged ? merged : (merged = mb_map()), item, error))
            return NULL;
    }
    return NULL;
}

static bool check_budget(reader *in, int depth, GError **error)
{
    in->deepest = MAX(in->deepest, depth);
    if (depth > MAX_DEPTH)
        return fail_here(in, error, "nested deeper than the limit of 64 levels");
    if (in->expanded_bytes > MAX_EXPANDED_BYTES)
        return fail_here(in, error,
                         "with its aliases expanded, the file passes the limit of 64 MiB");
    return true;
}

static mb_value *read_alias(reader *in, int depth, GError **error)
{
    const anchored *target = g_hash_table_lookup(in->anchors, in->event.data.alias.anchor);

    if (!target) {
        fail_here(in, error, "this alias names no finished anchor; quote text that starts with *");
        return NULL;
    }
    in->expanded_bytes += target->expanded_bytes;
    return check_budget(in, depth + target->depth, error) ? mb_value_ref(target->value) : NULL;
}

static mb_value *read_node(reader *in, int depth, bool is_key, bool streamed, GError **error)
{
    yaml_event_type_t type = in->event.type;

    if (type == YAML_ALIAS_EVENT)
        return read_alias(in, depth, error);

    /* Scalars and the starts of collections all begin with their anchor. */
    g_autofree char *anchor = g_strdup((const char *)in->event.data.scalar.anchor);
    mb_place place = place_of_mark(in, in->event.start_mark);
    size_t expanded_before = in->expanded_bytes;
    int deepest_before = in->deepest;

    in->deepest = 0;
    in->expanded_bytes += NODE_BYTES;
    if (!check_budget(in, depth, error))
        return NULL;

    mb_value *value = type == YAML_SCALAR_EVENT           ? read_scalar(in, is_key, error)
                      : type == YAML_SEQUENCE_START_EVENT ? read_list(in, depth, streamed, error)
                                                          : read_map(in, depth, error);
    if (!value)
        return NULL;
    mb_value_set_place(value, place);
    if (anchor) {
        anchored *target = g_new(anchored, 1);
        *target = (anchored){mb_value_ref(value), in->expanded_bytes - expanded_before,
                             in->deepest - depth};
        mb_value_mark_anchor(value);
        g_hash_table_replace(in->anchors, g_steal_pointer(&anchor), target);
    }
    in->deepest = MAX(in->deepest, deepest_before);
    return value;
}

static mb_value *read_document(reader *in, GError **error)
{
    g_autoptr(mb_value) root = NULL;

    while (advance(in, error)) {
        if (in->event.type == YAML_STREAM_END_EVENT) {
            if (!root) {
                root = mb_null();
                mb_value_set_place(root, (mb_place){in->name, 1, 1});
            }
            return g_steal_pointer(&root);
        }
        if (in->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (!advance(in, error))
            return NULL;

        g_autoptr(mb_value) next = read_node(in, 0, false, false, error);
        if (!next)
            return NULL;
        if (root && mb_kind_of(next) != MB_NULL) {
            mb_set_error_at(error, next, "a second document starts here; remove the '---' above");
            return NULL;
        }
        if (!root && mb_kind_of(next) != MB_NULL)
            root = g_steal_pointer(&next);
    }
    return NULL;
}

static mb_value *read_all(reader *in, FILE *stream, GError **error)
{
    if (!yaml_parser_initialize(&in->parser))
        g_error("out of memory");
    if (stream)
        yaml_parser_set_input_file(&in->parser, stream);
    else
        yaml_parser_set_input_string(&in->parser, (const guchar *)in->source, in->source_size);
    in->anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_anchored);

    mb_value *root = read_document(in, error);
    g_hash_table_unref(in->anchors);
    yaml_event_delete(&in->event);
    yaml_parser_delete(&in->parser);
    return root;
}

mb_value *mb_yaml_parse(const char *name, const char *bytes, size_t size, GError **error)
{
    reader in = {.name = g_intern_string(name), .source = bytes, .source_size = size};

    return read_all(&in, NULL, error);
}

mb_value *mb_yaml_load(const char *path, GError **error)
{
    g_autoptr(GString) bytes = mb_file_read(path, MB_MAX_YAML_BYTES, error);

    return bytes ? mb_yaml_parse(mb_path_for_display(path), bytes->str, bytes->len, error) : NULL;
}

bool mb_yaml_read_items(const char *path, const char *key, mb_yaml_item_reader *read_item,
                        void *context, GError **error)
{
    reader in = {.name = g_intern_string(mb_path_for_display(path)),
                 .streamed_key = key,
                 .read_item = read_item,
                 .context = context};
    g_autoptr(FILE) stream = fopen(path, "re");

    if (!stream)
        return mb_fail_errno(error, errno, "cannot read %s", path);

    g_autoptr(mb_value) rest = read_all(&in, stream, error);
    return rest != NULL;
}
