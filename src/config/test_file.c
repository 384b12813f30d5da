#include "config/test_file.h"

#include <string.h>

#include "util/files.h"
#include "util/yaml_read.h"

/* Leaves room for the timestamp that follows it in a folder's name. */
#define MAX_NAME_BYTES 200

mb_test_file *mb_test_file_parse(const char *name, const char *bytes, size_t size, GError **error)
{
    g_autoptr(mb_test_file) file = g_new0(mb_test_file, 1);

    file->source = g_string_new_len(bytes, (gssize)size);
    file->root = mb_yaml_parse(name, bytes, size, error);
    if (mb_kind_of(file->root) != MB_MAP && g_str_has_prefix(file->source->str, "#!") &&
        !mb_is_yaml_name(name)) {
        g_clear_error(error);
        mb_set_error(
            error, MB_ERROR_INVALID,
            "%s is a script; name a test, which is a YAML file with the keys name, script and args",
            name);
        return NULL;
    }
    if (!file->root)
        return NULL;
    if (mb_kind_of(file->root) != MB_MAP) {
        mb_set_error_at(error, file->root,
                        "a test is a mapping with the keys name, script and args, but this file "
                        "is %s",
                        mb_kind_name(file->root));
        return NULL;
    }
    return g_steal_pointer(&file);
}

mb_test_file *mb_test_file_load(const char *path, GError **error)
{
    g_autoptr(GString) bytes = mb_file_read(path, MB_MAX_YAML_BYTES, error);

    return bytes ? mb_test_file_parse(mb_path_for_display(path), bytes->str, bytes->len, error)
                 : NULL;
}

void mb_test_file_free(mb_test_file *file)
{
    if (!file)
        return;
    g_string_free(file->source, TRUE);
    mb_value_unref(file->root);
    g_free(file);
}

bool mb_check_folder_name(const mb_value *value, const char *what, GError **error)
{
    const char *name = mb_text(value);

    if (name && mb_is_folder_name(name) && strlen(name) <= MAX_NAME_BYTES)
        return true;
    return mb_fail_at(error, value,
                      "%s names a folder, so it must be text of 1 to %d bytes, without '/', and "
                      "neither '.' nor '..'",
                      what, MAX_NAME_BYTES);
}

bool mb_check_inner_path(const mb_value *value, const char *path, const char *folder,
                         GError **error)
{
    return mb_path_stays_inside(path) ||
           mb_fail_at(error, value, "'%s' leaves %s; use a relative path without '..', or a link",
                      path, folder);
}

bool mb_check_in_workspace(const mb_value *paths, GError **error)
{
    for (size_t i = 0; i < mb_length(paths); i++) {
        const mb_value *path = mb_item(paths, i);
        if (!mb_check_inner_path(path, mb_text(path), "the workspace", error))
            return false;
    }
    return true;
}
