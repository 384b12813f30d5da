#include "analysis/compare_tables_view.h"

#include "analysis/cells.h"
#include "analysis/compare_tables.h"
#include "util/text.h"

static const mb_value *column_of(const mb_value *files, size_t file, const char *header)
{
    return mb_get(mb_get(mb_item(files, file), "columns"), header);
}

/* Of all the files, sorted, and only those that have `key`. */
static GPtrArray *list_headers(const mb_value *files, const char *key)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *headers = g_ptr_array_new();

    for (size_t f = 0; f < mb_length(files); f++) {
        const mb_value *columns = mb_get(mb_item(files, f), "columns");
        for (size_t i = 0; i < mb_length(columns); i++) {
            char *header = (char *)mb_text(mb_key(columns, i));
            if (mb_get(mb_item(columns, i), key) && g_hash_table_add(seen, header))
                g_ptr_array_add(headers, header);
        }
    }
    mb_texts_sort(headers);
    return headers;
}

/* Blank where the file lacks the column, and nan where that has only failures. */
static void add_decimals(mb_table *table, const mb_value *value)
{
    if (mb_kind_of(value) == MB_NUMBER)
        mb_table_add(table, "%.3f", mb_real_of(value));
    else
        mb_table_add_text(table, value ? "nan" : "");
}

mb_table *mb_averages_table(const mb_value *comparison)
{
    const mb_value *files = mb_get(comparison, "files");
    g_autoptr(GPtrArray) headers = list_headers(files, "mean");
    mb_table *table = mb_table_new();

    mb_table_start_row(table);
    mb_table_add_text(table, "metric");
    for (size_t f = 0; f < mb_length(files); f++) {
        mb_table_add(table, "%s (avg)", mb_get_text(mb_item(files, f), "label"));
        mb_table_add(table, "%s (med)", mb_get_text(mb_item(files, f), "label"));
    }
    for (guint i = 0; i < headers->len; i++) {
        mb_table_start_row(table);
        mb_table_add_text(table, headers->pdata[i]);
        for (size_t f = 0; f < mb_length(files); f++) {
            add_decimals(table, mb_get(column_of(files, f, headers->pdata[i]), "mean"));
            add_decimals(table, mb_get(column_of(files, f, headers->pdata[i]), "median"));
        }
    }
    return table;
}

static bool occurs(const mb_value *files, const GPtrArray *headers, const char *kind)
{
    for (size_t f = 0; f < mb_length(files); f++) {
        for (guint i = 0; i < headers->len; i++) {
            if (mb_get_int(column_of(files, f, headers->pdata[i]), kind, 0) > 0)
                return true;
        }
    }
    return false;
}

mb_table *mb_failures_table(const mb_value *comparison)
{
    const mb_value *files = mb_get(comparison, "files");
    g_autoptr(GPtrArray) headers = list_headers(files, mb_failure_kinds[0]);
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    mb_table *table = mb_table_new();

    for (const char *const *kind = mb_failure_kinds; *kind; kind++) {
        if (occurs(files, headers, *kind))
            g_ptr_array_add(kinds, (char *)*kind);
    }
    for (guint line = 0; kinds->len > 0 && line <= headers->len; line++) {
        const char *header = line ? headers->pdata[line - 1] : "metric";
        mb_table_start_row(table);
        mb_table_add_text(table, header);
        for (size_t i = 0; i < mb_length(files) * kinds->len; i++) {
            const char *kind = kinds->pdata[i % kinds->len];
            size_t f = i / kinds->len;
            if (line)
                mb_table_add_text(table, mb_get_text(column_of(files, f, header), kind));
            else
                mb_table_add(table, "%s (%s)", mb_get_text(mb_item(files, f), "label"), kind);
        }
    }
    return table;
}

mb_table *mb_pairs_table(const mb_value *comparison)
{
    static const char *const columns[][2] = {
        {"engine", "engine"},
        {"baseline", "against"},
        {"both", "both finish"},
        {"only_target", "only it"},
        {"only_baseline", "only other"},
        {"faster", "faster"},
        {"slower", "slower"},
        {"speedup", "speed-up"},
        {"median_speedup", "median"},
        {"target_par2", "PAR-2"},
        {"baseline_par2", "other's PAR-2"},
    };
    enum { FIRST_REAL = 7, FIRST_PAR2 = 9 };
    const mb_value *pairs = mb_get(comparison, "pairs");
    bool has_par2 = mb_get_text(mb_item(pairs, 0), "target_par2") != NULL;
    size_t n_columns = has_par2 ? G_N_ELEMENTS(columns) : FIRST_PAR2;
    mb_table *table = mb_table_new();

    mb_table_start_row(table);
    for (size_t i = 0; i < n_columns; i++)
        mb_table_add_text(table, columns[i][1]);
    for (size_t p = 0; p < mb_length(pairs); p++) {
        mb_table_start_row(table);
        for (size_t i = 0; i < n_columns; i++) {
            const mb_value *value = mb_get(mb_item(pairs, p), columns[i][0]);
            if (i < FIRST_REAL)
                mb_table_add_text(table, mb_text(value));
            else
                add_decimals(table, value);
        }
    }
    return table;
}
