#include "plan/columns.h"

static bool claim_column(GHashTable *owners, const mb_value *name, const char *suffix,
                         const char *owner, GError **error)
{
    g_autofree char *column = g_strconcat(mb_text(name), suffix, NULL);
    const char *earlier = g_hash_table_lookup(owners, column);

    if (earlier)
        return mb_fail_at(error, name, "the column '%s' would hold both %s and %s; rename one",
                          column, earlier, owner);
    g_hash_table_insert(owners, g_steal_pointer(&column), (char *)owner);
    return true;
}

bool mb_check_columns(const char *const *built_in, const mb_value *args, const char *arg_word,
                      const mb_value *outputs, const mb_value *stats, GError **error)
{
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool distinct = true;

    for (; *built_in; built_in++)
        g_hash_table_insert(owners, g_strdup(*built_in), "a built-in value");
    for (size_t i = 0; distinct && i < mb_length(args); i++)
        distinct = claim_column(owners, mb_key(args, i), "", arg_word, error);
    for (size_t i = 0; distinct && i < mb_length(outputs); i++)
        distinct = claim_column(
            owners, mb_kind_of(outputs) == MB_MAP ? mb_key(outputs, i) : mb_item(outputs, i), "",
            "an output", error);
    for (size_t i = 0; distinct && i < mb_length(stats); i++)
        distinct = claim_column(owners, mb_item(stats, i), "_mean", "a statistic", error) &&
                   claim_column(owners, mb_item(stats, i), "_std", "a statistic", error);
    return distinct;
}
