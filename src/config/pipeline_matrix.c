/* A pipeline's matrix, with the axes that it loads from JSON files. */
#include "config/pipeline_test.h"

#include <errno.h>
#include <string.h>

#include "config/fields.h"
#include "config/reference.h"
#include "util/files.h"
#include "util/json.h"

static mb_value *resolve_label(void *labels, const mb_reference *reference, GError **error)
{
    const mb_value *path = reference->kind == MB_TO_INPUT ? mb_get(labels, reference->name) : NULL;

    if (!path)
        mb_fail_unknown(error, reference->place, reference->name, "the id of an input", labels);
    return mb_value_ref(path);
}

/* The run keeps a copy, and results are shared, so a link must not bring in a private file. */
static const char *read_source(mb_pipeline_test *test, const char *sources_dir,
                               const mb_value *source, GError **error)
{
    const char *known = mb_get_text(test->source_texts, mb_text(source));
    g_autofree char *path = mb_path_from(sources_dir, mb_text(source));
    g_autofree char *real_dir = mb_path_resolve(sources_dir);
    g_autofree char *real_path = mb_path_resolve(path);

    if (known)
        return known;
    if (!real_path || !real_dir || !g_file_test(real_path, G_FILE_TEST_IS_REGULAR) ||
        !mb_path_is_within(real_path, real_dir)) {
        mb_set_error_at(error, source, "'%s' must be a file inside %s, and no link out of it",
                        mb_text(source), sources_dir);
        return NULL;
    }

    g_autoptr(GString) bytes = mb_file_read(path, MB_MAX_SOURCE_BYTES, error);
    if (bytes && strlen(bytes->str) != bytes->len) {
        mb_set_error_at(error, source, "%s holds NUL bytes, as UTF-16 does; save it as UTF-8",
                        mb_text(source));
        return NULL;
    }
    return bytes ? mb_text(mb_set(test->source_texts, mb_text(source), mb_string(bytes->str)))
                 : NULL;
}

static bool check_items(const mb_value *items, const char *source, const mb_value *field,
                        GError **error)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);

    if (mb_kind_of(items) != MB_LIST || mb_length(items) == 0)
        return mb_fail_at(error, field, "'%s' in %s must be an array with at least one object",
                          mb_text(field), source);
    for (size_t i = 0; i < mb_length(items); i++) {
        const mb_value *id = mb_get(mb_item(items, i), "id");
        if (mb_kind_of(id) != MB_STRING || !mb_text(id)[strspn(mb_text(id), " \t\r\n")])
            return mb_fail_at(error, field,
                              "item %zu of '%s' in %s must be an object whose \"id\" is text",
                              i + 1, mb_text(field), source);
        if (!g_hash_table_add(ids, (char *)mb_text(id)))
            return mb_fail_at(error, field, "two items of '%s' in %s have the id '%s'; rename one",
                              mb_text(field), source, mb_text(id));
    }
    return true;
}

static mb_value *load_axis(mb_pipeline_test *test, const char *name, const mb_value *from,
                           const char *sources_dir, GError **error)
{
    mb_resolver labels = {.context = test->labels, .reference = resolve_label};
    const mb_value *field = mb_get(from, "field");
    g_autoptr(mb_value) source =
        mb_check_from(from, error) ? mb_expand_text(mb_get(from, "json"), &labels, error) : NULL;

    if (!source || !mb_check_inner_path(source, mb_text(source), "the workspace", error))
        return NULL;

    const char *text = read_source(test, sources_dir, source, error);
    g_autoptr(mb_value) document =
        text ? mb_json_parse(mb_text(source), text, strlen(text), error) : NULL;
    const mb_value *items =
        document ? mb_json_field(document, mb_text(source), field, error) : NULL;
    if (!items || !check_items(items, mb_text(source), field, error))
        return NULL;

    mb_value *origin = mb_set(test->sources, name, mb_map());
    mb_set(origin, "source", mb_value_ref(source));
    mb_set(origin, "field", mb_value_ref(field));
    return mb_value_ref(items);
}

static bool check_versions(const mb_value *versions, GError **error)
{
    if (mb_kind_of(versions) != MB_LIST)
        return mb_kind_of(versions) == MB_NULL ||
               mb_check_folder_name(versions, "each mg_version", error);
    for (size_t i = 0; i < mb_length(versions); i++) {
        const mb_value *version = mb_item(versions, i);
        if (mb_kind_of(version) != MB_NULL &&
            !mb_check_folder_name(version, "each mg_version", error))
            return false;
    }
    return true;
}

/* The plan's grid checks the rest. */
static bool read_zip(mb_pipeline_test *test, GError **error)
{
    const mb_value *zip = mb_get(test->file->root, "zip");
    bool has_groups = mb_kind_of(zip) == MB_LIST && !mb_text(mb_item(zip, 0));

    if (!has_groups && mb_kind_of(zip) != MB_NULL)
        mb_append(test->zip, mb_value_ref(zip));
    for (size_t i = 0; has_groups && i < mb_length(zip); i++)
        mb_append(test->zip, mb_value_ref(mb_item(zip, i)));
    for (size_t i = 0; i < mb_length(test->zip); i++) {
        const mb_value *group = mb_item(test->zip, i);
        for (size_t k = 0; k < mb_length(group); k++) {
            if (mb_get(test->sources, mb_word(mb_item(group, k))))
                return mb_fail_at(error, mb_item(group, k),
                                  "'%s' comes from a file, so it cannot be zipped; make the other "
                                  "values members of its objects",
                                  mb_word(mb_item(group, k)));
        }
    }
    return true;
}

bool mb_pipeline_read_matrix(mb_pipeline_test *test, const char *sources_dir, GError **error)
{
    const mb_value *given = NULL;

    if (!mb_field_map(test->file->root, "matrix", &given, error))
        return false;
    mb_value_set_place(test->matrix, mb_place_of(given));
    for (size_t i = 0; i < mb_length(given); i++) {
        const mb_value *key = mb_key(given, i), *from = mb_sole_member(mb_item(given, i), "from");
        if (!mb_set_keyed(test->matrix, mb_value_ref(key),
                          from ? load_axis(test, mb_text(key), from, sources_dir, error)
                               : mb_value_ref(mb_item(given, i))))
            return false;
    }
    return check_versions(mb_get(test->matrix, "mg_version"), error) && read_zip(test, error);
}
