#include "plan/template.h"

#include <stdlib.h>
#include <string.h>

#include "config/fields.h"
#include "util/glob.h"
#include "util/number.h"

#define MAX_WIDTH 200

/* [[fill]align][+][0][width][.precision][type] */
typedef struct {
    char fill, align, type;
    bool plus;
    int width, precision;
} format_spec;

static bool parse_spec(const char *text, format_spec *spec)
{
    char *end;

    *spec = (format_spec){.fill = ' ', .precision = -1};
    if (text[0] && text[1] && strchr("<>^", text[1]))
        spec->fill = *text++;
    if (*text && strchr("<>^", *text))
        spec->align = *text++;
    spec->plus = *text == '+';
    text += spec->plus;
    if (*text == '0' && spec->fill == ' ')
        spec->fill = '0';

    unsigned long width = strtoul(text, &end, 10), precision = 0;
    if (*end == '.') {
        precision = strtoul(end + 1, &end, 10);
        spec->precision = (int)precision;
    }
    spec->width = (int)width;
    spec->type = *end;
    return width <= MAX_WIDTH && precision <= MAX_WIDTH && (!*end || !end[1]) &&
           strchr("sdxXfeEgG", *end);
}

/* NULL if the value is not of the kind that the spec's type needs. */
static char *convert(const mb_value *value, const format_spec *spec)
{
    const char *word = mb_word(value), *sign = spec->plus && *word != '-' ? "+" : "";
    bool is_number = mb_kind_of(value) == MB_NUMBER;
    char format[16], digits[600];
    gint64 whole;
    double real;

    if (spec->type == 's' || (!spec->type && !(is_number && spec->precision >= 0)))
        return g_strdup_printf("%s%.*s", is_number ? sign : "", spec->precision, word);
    if (spec->type && strchr("dxX", spec->type)) {
        if (!g_ascii_string_to_signed(word, 10, spec->type == 'd' ? G_MININT64 : 0, G_MAXINT64,
                                      &whole, NULL))
            return NULL;
        return spec->type == 'd'   ? g_strdup_printf("%s%lld", sign, (long long)whole)
               : spec->type == 'x' ? g_strdup_printf("%s%llx", sign, (long long)whole)
                                   : g_strdup_printf("%s%llX", sign, (long long)whole);
    }
    if (!mb_parse_real(word, &real))
        return NULL;
    g_snprintf(format, sizeof format, "%%.%d%c", spec->precision < 0 ? 6 : spec->precision,
               spec->type ? spec->type : 'g');
    return g_strconcat(sign, g_ascii_formatd(digits, sizeof digits, format, real), NULL);
}

static char *format_value(const mb_value *value, const char *spec_text)
{
    format_spec spec;
    g_autofree char *text = parse_spec(spec_text, &spec) ? convert(value, &spec) : NULL;

    if (!text)
        return NULL;

    bool numeric = spec.type ? spec.type != 's' : mb_kind_of(value) == MB_NUMBER;
    long missing = MAX(0, spec.width - g_utf8_strlen(text, -1));
    long before = spec.align == '^'                               ? missing / 2
                  : spec.align == '>' || (!spec.align && numeric) ? missing
                                                                  : 0;
    bool sign_first = !spec.align && spec.fill == '0' && numeric && (*text == '-' || *text == '+');
    g_autofree char *padding = g_strnfill((size_t)missing, spec.fill);
    return g_strdup_printf("%.*s%.*s%s%s", sign_first, text, (int)before, padding,
                           text + sign_first, padding + before);
}

static bool append_field(GString *out, const mb_value *template, char *field, const mb_value *args,
                         bool as_glob, GError **error)
{
    char *colon = strchr(field, ':');

    if (colon)
        *colon = '\0';

    const mb_value *value = mb_get(args, field);
    if (!value)
        return mb_fail_unknown(error, template, field, "one of the args", args);

    g_autofree char *text = format_value(value, colon ? colon + 1 : "");
    if (!text)
        return mb_fail_at(error, template,
                          "cannot format %s = %s with '%s'; use a form such as 03d for whole "
                          "numbers or .2f for others",
                          field, mb_word(value), colon ? colon + 1 : "");

    g_autofree char *escaped = as_glob ? mb_glob_escape(text) : NULL;
    g_string_append(out, as_glob ? escaped : text);
    return true;
}

char *mb_template_fill(const mb_value *template, const mb_value *args, bool as_glob, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);

    for (const char *c = mb_word(template); *c;) {
        bool is_brace = *c == '{' || *c == '}';
        if (!is_brace || c[1] == *c) {
            g_string_append_c(out, *c);
            c += 1 + is_brace;
            continue;
        }

        size_t length = strcspn(c + 1, "{}");
        if (*c == '}' || c[1 + length] != '}') {
            mb_set_error_at(error, template,
                            "unbalanced brace in '%s'; write {name} for an arg, and {{ or }} for "
                            "a brace",
                            mb_word(template));
            return NULL;
        }

        g_autofree char *field = g_strndup(c + 1, length);
        if (!append_field(out, template, field, args, as_glob, error))
            return NULL;
        c += length + 2;
    }
    return g_string_free(g_steal_pointer(&out), FALSE);
}
