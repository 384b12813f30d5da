#include "config/site.h"

#include <string.h>

#include "util/files.h"
#include "util/process.h"
#include "util/text.h"
#include "util/yaml_read.h"

static char *find_by_name(const mb_value *site, const mb_workspace *workspace, GError **error)
{
    g_autoptr(GPtrArray) folders = mb_texts_new();
    g_autoptr(GPtrArray) others = mb_texts_new();

    if (workspace)
        mb_texts_add(folders, "%s/site", workspace->root);
    mb_texts_add(folders, "%s/madbench/site", g_get_user_config_dir());
    g_ptr_array_add(folders, mb_installed_path("share/madbench/site"));
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *path =
            g_strdup_printf("%s/%s.yml", (char *)folders->pdata[i], mb_word(site));
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);

        g_autoptr(GPtrArray) names = mb_dir_list(folders->pdata[i], NULL);
        for (guint n = 0; names && n < names->len; n++) {
            if (g_str_has_suffix(names->pdata[n], ".yml"))
                g_ptr_array_add(others, g_strndup(names->pdata[n], strlen(names->pdata[n]) - 4));
        }
    }

    g_autofree char *searched = mb_texts_join(folders, ", ");
    g_autofree char *found = mb_texts_join(others, ", ");
    mb_set_error_at(error, site, "no site profile '%s': there is no %s.yml in %s. There are: %s",
                    mb_word(site), mb_word(site), searched, others->len ? found : "none");
    return NULL;
}

/* A path that madbench.yml gives is meant from the workspace's root; any other, from here. */
static char *find_file(const mb_value *site, const mb_workspace *workspace)
{
    g_autofree char *here = g_get_current_dir();

    return mb_path_from(workspace && mb_place_of(site).line ? workspace->root : here,
                        mb_word(site));
}

mb_value *mb_site_load(const mb_value *site, const mb_workspace *workspace, GError **error)
{
    const char *name = mb_word(site);
    bool is_file = strchr(name, '/') || mb_is_yaml_name(name);
    g_autofree char *path =
        is_file ? find_file(site, workspace) : find_by_name(site, workspace, error);
    g_autoptr(mb_value) contents = path ? mb_yaml_load(path, error) : NULL;

    if (!contents)
        return NULL;
    if (mb_kind_of(contents) != MB_MAP && mb_kind_of(contents) != MB_NULL) {
        mb_set_error_at(error, contents, "a site profile holds keys such as 'backend' and 'slurm'");
        return NULL;
    }

    mb_value *profile = mb_map();
    mb_merge(profile, contents);
    mb_set(profile, "site", mb_string(is_file ? path : name));
    return profile;
}
