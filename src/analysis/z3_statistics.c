#include "analysis/z3_statistics.h"

#include <string.h>

#include "util/files.h"
#include "util/json.h"
#include "util/number.h"
#include "util/text.h"

/* Leaves room in a file name for the number and the ending. */
#define MAX_STEM_BYTES 220

static mb_value *read_pairs(const char *block)
{
    g_auto(GStrv) words = g_strsplit_set(block, " \t\r()", -1);
    mb_value *pairs = mb_map();
    const char *name = NULL;
    double number;

    for (char **word = words; *word; word++) {
        if (**word == ':') {
            name = *word + 1;
        } else if (**word && name) {
            mb_set(pairs, name,
                   mb_string(mb_parse_real(*word, &number) ? mb_format_real(number).text : *word));
            name = NULL;
        }
    }
    return pairs;
}

char *mb_z3_statistics_json(const char *block, const char *line_break)
{
    g_autoptr(mb_value) pairs = read_pairs(block);
    g_autoptr(GPtrArray) members = mb_texts_new();
    GString *json = g_string_new("{");

    for (size_t i = 0; i < mb_length(pairs); i++) {
        g_autofree char *name = mb_json_dump(mb_key(pairs, i), MB_JSON_STRICT);
        g_autofree char *value = mb_json_dump(mb_item(pairs, i), MB_JSON_STRICT);
        mb_texts_add(members, "%s: %s", name, value);
    }
    mb_texts_sort(members);
    for (guint i = 0; i < members->len; i++)
        g_string_append_printf(json, "%s  %s%s", line_break, (char *)members->pdata[i],
                               i + 1 < members->len ? "," : line_break);
    return g_string_free(g_string_append_c(json, '}'), FALSE);
}

bool mb_z3_statistics_save(const char *block, const char *folder, const char *engine,
                           const char *instance, GHashTable *taken, GError **error)
{
    g_autofree char *json = mb_z3_statistics_json(block, "\n");
    g_autofree char *flat = g_strdelimit(g_strdup(instance), ".", '_');
    g_autofree char *whole = g_strdelimit(g_strconcat(engine, "-", flat, NULL), "/", '_');
    char *stem = g_strndup(whole, MAX_STEM_BYTES);
    guint n_before = GPOINTER_TO_UINT(g_hash_table_lookup(taken, stem));
    g_autofree char *path = n_before
                                ? g_strdup_printf("%s/%s-stats.%u.json", folder, stem, n_before + 1)
                                : g_strdup_printf("%s/%s-stats.json", folder, stem);

    g_hash_table_insert(taken, stem, GUINT_TO_POINTER(n_before + 1));
    return mb_dir_ensure(folder, error) && mb_file_replace(path, json, strlen(json), error);
}
