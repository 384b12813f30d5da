#include "config/condition.h"

#include <math.h>
#include <string.h>

#include "util/number.h"

#define MAX_DEPTH 64

typedef enum { EQUAL, UNEQUAL, AT_MOST, AT_LEAST, BELOW, ABOVE, IN, NOT_IN, NO_RELATION } relation;

/* It computes while it parses. What is not `live` is parsed only. */
typedef struct {
    const char *cursor;
    const mb_value *place;
    const mb_resolver *resolver;
    bool checking, live;
    unsigned depth;
    GError **error;
} parser;

static bool as_number(const mb_value *value, double *number)
{
    *number = mb_kind_of(value) == MB_NUMBER ? g_ascii_strtod(mb_text(value), NULL)
                                             : (double)mb_is_true(value);
    return mb_kind_of(value) == MB_NUMBER || mb_kind_of(value) == MB_BOOL;
}

static bool is_truthy(const mb_value *value)
{
    double number;

    if (as_number(value, &number))
        return number != 0;
    return mb_text(value) ? *mb_text(value) != '\0' : mb_length(value) > 0;
}

static bool as_integer(const mb_value *value, gint64 *number)
{
    return g_ascii_string_to_signed(mb_text(value), 10, G_MININT64, G_MAXINT64, number, NULL);
}

/* Negative, zero or positive, or NaN if they are unequal. False if they have no order. */
static bool compare(const mb_value *a, const mb_value *b, double *sign)
{
    double x, y;
    gint64 m, n;

    *sign = NAN;
    if (as_number(a, &x) && as_number(b, &y)) {
        /* Seeds differ in digits that a double does not hold. */
        if (as_integer(a, &m) && as_integer(b, &n))
            *sign = (m > n) - (m < n);
        else
            *sign = x == y ? 0 : x - y;
        return true;
    }
    if (mb_kind_of(a) != mb_kind_of(b))
        return false;
    if (mb_kind_of(a) == MB_STRING) {
        *sign = g_strcmp0(mb_text(a), mb_text(b));
        return true;
    }

    bool is_list = mb_kind_of(a) == MB_LIST;
    for (size_t i = 0; i < MIN(mb_length(a), mb_length(b)); i++) {
        const mb_value *other = is_list ? mb_item(b, i) : mb_get(b, mb_text(mb_key(a, i)));
        if (!other) {
            *sign = NAN;
            return false;
        }

        bool ordered = compare(mb_item(a, i), other, sign);
        if (*sign != 0)
            return ordered && is_list;
    }
    *sign = (double)mb_length(a) - (double)mb_length(b);
    return is_list;
}

static bool contains(const parser *in, const mb_value *whole, const mb_value *part, bool *found)
{
    bool is_text = mb_kind_of(part) == MB_STRING;
    double sign = NAN;

    for (size_t i = 0; mb_kind_of(whole) == MB_LIST && i < mb_length(whole) && sign != 0; i++)
        compare(part, mb_item(whole, i), &sign);
    if (mb_kind_of(whole) == MB_LIST)
        *found = sign == 0;
    else if (mb_kind_of(whole) == MB_MAP)
        *found = is_text && mb_get(whole, mb_text(part));
    else if (mb_kind_of(whole) == MB_STRING && is_text)
        *found = strstr(mb_text(whole), mb_text(part)) != NULL;
    else
        return mb_fail_at(in->error, in->place,
                          "the condition looks for %s (%s) in %s (%s); put a list after 'in'",
                          mb_word(part), mb_kind_name(part), mb_word(whole), mb_kind_name(whole));
    return true;
}

static bool relate(const parser *in, const mb_value *a, relation how, const mb_value *b,
                   bool *holds)
{
    double sign;

    if (how == IN || how == NOT_IN) {
        bool found = false, searched = contains(in, b, a, &found);
        *holds = found == (how == IN);
        return searched;
    }
    if (!compare(a, b, &sign) && how != EQUAL && how != UNEQUAL)
        return mb_fail_at(in->error, in->place,
                          "the condition cannot order %s (%s) and %s (%s); compare numbers with "
                          "numbers, and text with text",
                          mb_word(a), mb_kind_name(a), mb_word(b), mb_kind_name(b));

    const bool answers[] = {[EQUAL] = sign == 0,
                            [UNEQUAL] = sign != 0,
                            [AT_MOST] = sign <= 0,
                            [AT_LEAST] = sign >= 0,
                            [BELOW] = sign<0, [ABOVE] = sign> 0};
    *holds = answers[how];
    return true;
}

static char peek(parser *in)
{
    while (g_ascii_isspace(*in->cursor))
        in->cursor++;
    return *in->cursor;
}

static bool take(parser *in, const char *token)
{
    size_t length = strlen(token);

    if (peek(in) != *token || strncmp(in->cursor, token, length) != 0 ||
        (g_ascii_isalpha(*token) && strspn(in->cursor, MB_NAME_CHARACTERS) != length))
        return false;
    in->cursor += length;
    return true;
}

static mb_value *refuse(parser *in, const char *expected)
{
    if (peek(in))
        mb_set_error_at(in->error, in->place, "in the condition, at '%.30s': expected %s",
                        in->cursor, expected);
    else
        mb_set_error_at(in->error, in->place, "the condition ends early: expected %s", expected);
    return NULL;
}

static mb_value *read_string(parser *in)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char quote = *in->cursor++;

    for (; *in->cursor && *in->cursor != quote; in->cursor++) {
        const char *escapes = "\\'\"nt", *next = in->cursor + 1;
        const char *escape = *in->cursor == '\\' && *next ? strchr(escapes, *next) : NULL;
        g_string_append_c(text, escape ? "\\'\"\n\t"[escape - escapes] : *in->cursor);
        in->cursor += escape != NULL;
    }
    if (!*in->cursor)
        return refuse(in, "a closing quote");
    in->cursor++;
    return mb_string(text->str);
}

static mb_value *read_number(parser *in)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    const char *end = in->cursor;
    double number;

    for (; *end && strchr(G_CSET_DIGITS "._eE+-", *end); end++) {
        if (*end != '_')
            g_string_append_c(digits, *end);
    }
    if (!mb_parse_real(digits->str, &number))
        return refuse(in, "a number; there is no arithmetic");
    in->cursor = end;
    return mb_number(mb_json_number_length(digits->str, digits->len) == digits->len
                         ? digits->str
                         : mb_format_real(number).text);
}

static mb_value *read_dimension(parser *in)
{
    g_autofree char *route = g_strndup(in->cursor, strspn(in->cursor, MB_NAME_CHARACTERS "."));
    g_auto(GStrv) parts = g_strsplit(route, ".", -1);

    if (g_strv_length(parts) < 2 || !g_str_equal(parts[0], "matrix") ||
        g_strv_contains((const char *const *)parts, ""))
        return refuse(in, "matrix.NAME, a number, text in quotes, true, false, None or a list");
    in->cursor += strlen(route);
    if (!in->live && !in->checking)
        return mb_null();
    return in->resolver->reference(
        in->resolver->context,
        &(mb_reference){MB_TO_MATRIX, parts[1], (const char *const *)parts + 2, in->place},
        in->error);
}

static mb_value *read_junction(parser *in, bool is_or);

/* A list, a tuple, or one value in parentheses. */
static mb_value *read_group(parser *in, const char *closer)
{
    g_autoptr(mb_value) items = mb_list();

    while (!take(in, closer)) {
        const mb_value *item = mb_append(items, read_junction(in, true));
        if (!item)
            return NULL;
        if (take(in, ","))
            continue;
        if (!take(in, closer))
            return refuse(in, *closer == ')' ? "',' or ')'" : "',' or ']'");
        return mb_value_ref(*closer == ')' && mb_length(items) == 1 ? item : items);
    }
    return g_steal_pointer(&items);
}

static mb_value *read_operand(parser *in)
{
    char first = peek(in);

    if (take(in, "(") || take(in, "["))
        return read_group(in, first == '(' ? ")" : "]");
    if (first == '\'' || first == '"')
        return read_string(in);
    if (g_ascii_isdigit(first) || first == '-' || first == '.')
        return read_number(in);
    if (take(in, "True") || take(in, "true"))
        return mb_bool(true);
    if (take(in, "False") || take(in, "false"))
        return mb_bool(false);
    return take(in, "None") || take(in, "null") ? mb_null() : read_dimension(in);
}

static relation read_relation(parser *in)
{
    static const char *const tokens[] = {"==", "!=", "<=", ">=", "<", ">", "in"};
    const char *start = in->cursor;

    for (size_t i = 0; i < G_N_ELEMENTS(tokens); i++) {
        if (take(in, tokens[i]))
            return (relation)i;
    }
    if (take(in, "not") && take(in, "in"))
        return NOT_IN;
    in->cursor = start;
    return NO_RELATION;
}

static mb_value *read_comparison(parser *in)
{
    g_autoptr(mb_value) left = read_operand(in);
    bool was_live = in->live, compared = false, holds = true;

    for (relation how; left && (how = read_relation(in)) != NO_RELATION; compared = true) {
        g_autoptr(mb_value) right = read_operand(in);
        if (!right || (in->live && !relate(in, left, how, right, &holds)))
            return NULL;
        in->live &= holds;
        mb_value_unref(left);
        left = g_steal_pointer(&right);
    }
    in->live = was_live;
    return compared ? mb_bool(holds) : g_steal_pointer(&left);
}

static mb_value *read_negation(parser *in)
{
    if (in->depth == MAX_DEPTH)
        return refuse(in, "less nesting");
    in->depth++;

    bool negated = take(in, "not");
    g_autoptr(mb_value) operand = negated ? read_negation(in) : read_comparison(in);
    in->depth--;
    return operand && negated ? mb_bool(!is_truthy(operand)) : g_steal_pointer(&operand);
}

static mb_value *read_junction(parser *in, bool is_or)
{
    g_autoptr(mb_value) result = NULL;
    bool was_live = in->live;

    do {
        g_autoptr(mb_value) operand = is_or ? read_junction(in, false) : read_negation(in);
        if (!operand)
            return NULL;
        if (in->live || !result) {
            mb_value_unref(result);
            result = g_steal_pointer(&operand);
        }
        in->live &= is_truthy(result) != is_or;
    } while (take(in, is_or ? "or" : "and"));
    in->live = was_live;
    return g_steal_pointer(&result);
}

static bool parse(parser *in, bool *holds)
{
    const char *text = mb_text(in->place);
    g_autofree char *expression = text ? mb_sole_expression(text) : NULL;

    *holds = mb_kind_of(in->place) == MB_NULL || mb_is_true(in->place);
    if (mb_kind_of(in->place) == MB_NULL || mb_kind_of(in->place) == MB_BOOL)
        return true;
    if (!expression)
        return mb_fail_at(in->error, in->place,
                          "'if' must be true, false or one expression, as ${{ matrix.n > 1 }}");
    in->cursor = expression;

    g_autoptr(mb_value) result = read_junction(in, true);
    *holds = is_truthy(result);
    return result && (!peek(in) || refuse(in, "'and', 'or', 'in' or one of == != < <= > >="));
}

bool mb_condition_check(const mb_value *condition, const mb_resolver *resolver, GError **error)
{
    parser in = {.place = condition, .resolver = resolver, .checking = true, .error = error};
    bool holds;

    return parse(&in, &holds);
}

bool mb_condition_evaluate(const mb_value *condition, const mb_value *dimensions, bool *holds,
                           GError **error)
{
    mb_resolver resolver = {.context = (void *)dimensions, .reference = mb_resolve_dimension};
    parser in = {.place = condition, .resolver = &resolver, .live = true, .error = error};

    return parse(&in, holds);
}
