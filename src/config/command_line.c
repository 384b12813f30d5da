#include "config/command_line.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "util/glob.h"
#include "util/text.h"

#define MAX_PARAMETER 1000

typedef struct {
    char *text;         /* NULL for a parameter */
    unsigned parameter; /* from 1 */
    bool quoted, ends_word;
} piece;

struct mb_command_line {
    GArray *pieces;
    unsigned n_parameters;
};

static void clear_piece(void *data)
{
    g_free(((piece *)data)->text);
}

static void add_text(mb_command_line *line, const char *text, size_t length, bool quoted)
{
    piece added = {.text = g_strndup(text, length), .quoted = quoted};

    g_array_append_val(line->pieces, added);
}

/* The length of the $N or ${N} at `text`; 0 if there is none. */
static size_t parameter_length(const char *text, unsigned long *number)
{
    bool braced = text[0] == '$' && text[1] == '{';
    char *end;

    if (text[0] != '$' || !g_ascii_isdigit(text[1 + braced]))
        return 0;
    *number = strtoul(text + 1 + braced, &end, 10);
    return braced && *end != '}' ? 0 : (size_t)(end - text) + braced;
}

static bool read_word(mb_command_line *line, const mb_value *cmd, const char **cursor,
                      GError **error)
{
    const char *c = *cursor;
    char quote = 0;

    while (*c && (quote || !g_ascii_isspace(*c))) {
        unsigned long number = 0;
        size_t length = quote == '\'' ? 0 : parameter_length(c, &number);
        if (length && (number < 1 || number > MAX_PARAMETER))
            return mb_fail_at(error, cmd, "cmd uses %.*s, but parameters count from $1 to $%d",
                              (int)length, c, MAX_PARAMETER);
        if (length) {
            piece added = {.parameter = (unsigned)number, .quoted = quote};
            g_array_append_val(line->pieces, added);
            line->n_parameters = MAX(line->n_parameters, added.parameter);
            c += length;
        } else if (*c == quote || (!quote && strchr("'\"", *c))) {
            quote = quote ? '\0' : *c;
            add_text(line, c++, 0, true);
        } else {
            /* Other backslashes stay, as regular expressions need them. */
            bool escapes =
                *c == '\\' && quote != '\'' && c[1] && strchr(quote ? "\"$" : "'\"$* ", c[1]);
            add_text(line, c + escapes, 1, quote || escapes);
            c += 1 + escapes;
        }
    }
    *cursor = c;
    g_array_index(line->pieces, piece, line->pieces->len - 1).ends_word = true;
    return !quote ||
           mb_fail_at(error, cmd, "cmd has an unclosed %c; close it, or write \\%c", quote, quote);
}

static bool is_shell(const char *word)
{
    const char *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;

    return g_strv_contains((const char *[]){"sh", "bash", "dash", "zsh", "ksh", NULL}, name);
}

/* `typed` holds the words so far, of which the last is the one to check. */
static bool check_word(const GPtrArray *typed, bool has_parameter, const mb_value *cmd,
                       GError **error)
{
    static const char *const operators[] = {"|",  "||", "&&", "&",    ";",  ">",
                                            ">>", "<",  "2>", "2>&1", "&>", NULL};
    const char *const *last = (const char *const *)typed->pdata + typed->len - 1;

    if (g_strv_contains(operators, *last) || g_str_has_prefix(*last, ">/") ||
        g_str_has_prefix(*last, "2>/"))
        return mb_fail_at(error, cmd,
                          "cmd is not run by a shell, so %s would be an argument; quote it if you "
                          "mean that, or write: sh -c 'COMMANDS \"$1\"' sh $1",
                          *last);
    if (has_parameter && typed->len >= 3 && is_shell(last[-2]) && last[-1][0] == '-' &&
        g_str_has_suffix(last[-1], "c"))
        return mb_fail_at(error, cmd,
                          "the shell would run a parameter as code; pass it as an argument: "
                          "sh -c 'COMMANDS \"$1\"' sh $1");
    return true;
}

mb_command_line *mb_command_line_parse(const mb_value *cmd, GError **error)
{
    g_autoptr(mb_command_line) line = g_new0(mb_command_line, 1);
    g_autoptr(GPtrArray) typed = mb_texts_new();
    const char *cursor = mb_text(cmd) ? mb_text(cmd) : "";

    line->pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    g_array_set_clear_func(line->pieces, clear_piece);
    while (*(cursor += strspn(cursor, " \t\n\v\f\r"))) {
        const char *start = cursor;
        guint first_piece = line->pieces->len;
        bool has_parameter = false;
        if (!read_word(line, cmd, &cursor, error))
            return NULL;
        for (guint i = first_piece; i < line->pieces->len; i++)
            has_parameter |= g_array_index(line->pieces, piece, i).parameter > 0;
        g_ptr_array_add(typed, g_strndup(start, (size_t)(cursor - start)));
        if (!check_word(typed, has_parameter, cmd, error))
            return NULL;
    }
    if (typed->len == 0) {
        mb_set_error_at(error, cmd, "cmd must be a command as text, such as: ./solver $1");
        return NULL;
    }
    return g_steal_pointer(&line);
}

void mb_command_line_free(mb_command_line *line)
{
    if (line)
        g_array_unref(line->pieces);
    g_free(line);
}

unsigned mb_command_line_n_parameters(const mb_command_line *line)
{
    return line->n_parameters;
}

static const char *text_of(const piece *part, char *const *parameters)
{
    return part->text ? part->text : parameters[part->parameter - 1];
}

/* As in a shell, and unlike `inputs`, * passes over dot files. */
static void add_matches(const piece *part, char *const *parameters, const char *dir,
                        GPtrArray *matches)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    glob_t found = {0};

    do {
        g_autofree char *escaped = part->quoted ? mb_glob_escape(text_of(part, parameters)) : NULL;
        g_string_append(pattern, escaped ? escaped : text_of(part, parameters));
    } while (!part++->ends_word);

    bool is_relative = !g_path_is_absolute(pattern->str);
    g_autofree char *escaped_dir = mb_glob_escape(dir);
    if (is_relative)
        g_string_prepend(g_string_prepend_c(pattern, '/'), escaped_dir);
    glob(pattern->str, GLOB_NOESCAPE | GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        if (!g_str_has_suffix(path, "/.") && !g_str_has_suffix(path, "/.."))
            g_ptr_array_add(matches, g_strdup(path + (is_relative ? strlen(dir) + 1 : 0)));
    }
    globfree(&found);
    mb_texts_sort(matches);
}

void mb_command_line_fill(const mb_command_line *line, char *const *parameters, const char *dir,
                          GPtrArray *argv)
{
    g_autoptr(GString) word = g_string_new(NULL);
    const piece *first = &g_array_index(line->pieces, piece, 0);
    bool is_pattern = false;

    for (guint i = 0; i < line->pieces->len; i++) {
        const piece *part = &g_array_index(line->pieces, piece, i);
        g_string_append(word, text_of(part, parameters));
        is_pattern |= dir && !part->quoted && strchr(text_of(part, parameters), '*');
        if (!part->ends_word)
            continue;

        g_autoptr(GPtrArray) matches = mb_texts_new();
        if (is_pattern)
            add_matches(first, parameters, dir, matches);
        for (guint k = 0; k < MAX(matches->len, 1); k++)
            g_ptr_array_add(argv, g_strdup(matches->len ? matches->pdata[k] : word->str));
        g_string_truncate(word, 0);
        is_pattern = false;
        first = part + 1;
    }
}
