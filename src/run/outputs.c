#include "run/outputs.h"

#include "config/fields.h"
#include "util/json.h"
#include "util/text.h"

#define MAX_NAMED_KEYS 10

mb_value *mb_outputs_parse(const mb_outcome *outcome, const GString *bytes, GError **error)
{
    static const char *const problems[] = {
        [MB_OUTPUT_ABSENT] = "was not written; send the JSON there, and not to stdout",
        [MB_OUTPUT_NOT_A_FILE] = "is not a regular file",
        [MB_OUTPUT_TOO_LARGE] = "is larger than the limit of 4 MiB; make large data an artifact",
        [MB_OUTPUT_UNREADABLE] = "cannot be read",
    };

    if (outcome->output_state != MB_OUTPUT_READ) {
        mb_set_error(error, MB_ERROR_INVALID, "$MADBENCH_OUTPUT_FILE %s",
                     problems[MIN(outcome->output_state, MB_OUTPUT_UNREADABLE)]);
        return NULL;
    }

    g_autoptr(mb_value) outputs =
        mb_json_parse("$MADBENCH_OUTPUT_FILE", bytes->str, bytes->len, error);
    if (!outputs) {
        g_prefix_error(error, "invalid JSON at ");
        return NULL;
    }
    if (mb_kind_of(outputs) != MB_MAP) {
        mb_set_error(error, MB_ERROR_INVALID,
                     "$MADBENCH_OUTPUT_FILE holds %s; write one JSON object, as {\"name\": 1}",
                     mb_kind_name(outputs));
        return NULL;
    }
    return g_steal_pointer(&outputs);
}

static void name_key(GString **names, size_t *n, const char *key)
{
    if (!*names)
        *names = g_string_new(NULL);
    if (++*n <= MAX_NAMED_KEYS)
        g_string_append_printf(*names, "%s'%.100s'", *n > 1 ? ", " : "", key);
    else if (*n == MAX_NAMED_KEYS + 1)
        g_string_append(*names, " and more");
}

char *mb_outputs_mismatch(const mb_value *outputs, const mb_value *declared)
{
    g_autoptr(GString) missing = NULL;
    g_autoptr(GString) extra = NULL;
    size_t n_missing = 0, n_extra = 0;

    for (size_t i = 0; i < mb_length(declared); i++) {
        if (!mb_get(outputs, mb_text(mb_item(declared, i))))
            name_key(&missing, &n_missing, mb_text(mb_item(declared, i)));
    }

    bool has_extra = mb_length(outputs) + n_missing > mb_length(declared);
    for (size_t i = 0; has_extra && n_extra <= MAX_NAMED_KEYS && i < mb_length(outputs); i++) {
        if (mb_index_of(declared, mb_text(mb_key(outputs, i))) < 0)
            name_key(&extra, &n_extra, mb_text(mb_key(outputs, i)));
    }
    if (!missing && !extra)
        return NULL;

    g_autoptr(GPtrArray) parts = mb_texts_new();
    if (missing)
        mb_texts_add(parts, "missing from the output file, and left blank: %s", missing->str);
    if (extra)
        mb_texts_add(parts, "not declared under 'outputs', and dropped: %s", extra->str);
    return mb_texts_join(parts, "; ");
}
