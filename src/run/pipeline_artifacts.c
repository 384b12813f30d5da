#include "run/pipeline_artifacts.h"

#include <string.h>

#include "run/staging.h"
#include "util/copy.h"
#include "util/digest.h"
#include "util/files.h"
#include "util/glob.h"
#include "util/text.h"

void mb_harvest_clear(mb_harvest *harvest)
{
    g_clear_pointer(&harvest->artifacts, mb_value_unref);
    g_clear_pointer(&harvest->digests, mb_value_unref);
    g_clear_pointer(&harvest->members, g_ptr_array_unref);
}

char *mb_step_artifact_path(const mb_pipeline_work *work, const mb_step_run *run, const char *name,
                            GError **error)
{
    g_autofree char *work_dir = mb_step_work_dir(work->scratch, run);
    g_autofree char *declared = mb_pipeline_artifact(
        work->pipeline, run->execution, mb_get(run->step->artifacts, name), "path", NULL);

    if (!mb_is_glob(declared))
        return mb_path_from(work_dir, declared);

    g_autoptr(GPtrArray) matches = mb_match_artifact(work_dir, declared, declared);
    if (matches->len == 1)
        return mb_path_from(work_dir, matches->pdata[0]);
    mb_set_error(error, MB_ERROR_INVALID,
                 "the artifact '%s' is one file or folder, but %s matches %u in %s", name, declared,
                 matches->len, work_dir);
    return NULL;
}

static bool check_link(const char *path, const char *relative, const struct stat *info, void *root,
                       GError **error)
{
    return !S_ISLNK(info->st_mode) || !mb_link_leaves(root, path) ||
           mb_fail(error, MB_ERROR_INVALID,
                   "the link %s leads out of its artifact; make it relative and keep it inside, or "
                   "set allow_external_symlinks",
                   path);
}

static bool check_artifact(const char *name, const mb_value *declared, const char *path,
                           const char *work_dir, GError **error)
{
    g_autofree char *real_path = mb_path_resolve(path);
    g_autofree char *real_work_dir = mb_path_resolve(work_dir);

    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
        (real_path && real_work_dir && !mb_path_is_within(real_path, real_work_dir)))
        return mb_fail(error, MB_ERROR_INVALID,
                       "the artifact '%s' is a link, or lies behind one; copy it to %s", name,
                       path);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
        return mb_fail(error, MB_ERROR_NOT_FOUND,
                       "the artifact '%s' is missing: there is no file or folder %s", name, path);
    return mb_is_true(mb_get(declared, "allow_external_symlinks")) ||
           mb_tree_walk(path, check_link, (void *)path, error);
}

bool mb_harvest_gather(mb_harvest *harvest, const mb_pipeline_work *work, const mb_step_run *run,
                       GError **error)
{
    const mb_value *declared = run->step->artifacts;
    g_autofree char *work_dir = mb_step_work_dir(work->scratch, run);
    mb_digest digest;

    *harvest = (mb_harvest){mb_map(), mb_map(), mb_texts_new()};
    for (size_t i = 0; i < mb_length(declared); i++) {
        const char *name = mb_text(mb_key(declared, i));
        g_autofree char *path = mb_step_artifact_path(work, run, name, error);
        if (!path || !check_artifact(name, mb_item(declared, i), path, work_dir, error) ||
            !mb_digest_tree(path, &digest, error))
            return false;

        const char *below = path + strlen(work_dir);
        mb_value *artifact = mb_set(harvest->artifacts, name, mb_map());
        mb_set(artifact, "path", mb_string(path));
        mb_set(artifact, "sha256", mb_string(digest.contents));
        mb_set(artifact, "published_path", mb_null());
        mb_set(harvest->digests, name, mb_string(digest.exact));
        g_ptr_array_add(harvest->members, g_strdup(*below ? below + 1 : "."));
    }
    return true;
}

bool mb_harvest_publish(mb_harvest *harvest, const mb_pipeline_work *work, const mb_step_run *run,
                        GError **error)
{
    for (size_t i = 0; i < mb_length(harvest->artifacts); i++) {
        mb_value *artifact = (mb_value *)mb_item(harvest->artifacts, i);
        g_autofree char *name = mb_pipeline_artifact(
            work->pipeline, run->execution, mb_item(run->step->artifacts, i), "publish", NULL);
        if (!name)
            continue;

        g_autofree char *copy =
            mb_step_published_path(work->base.folder, work->pipeline, run, name);
        if (!mb_clear_kept(work->base.folder, copy, error) ||
            !mb_copy_tree(mb_get_text(artifact, "path"), copy, &work->base.narrator->warnings,
                          error))
            return false;
        mb_set(artifact, "published_path", mb_string(copy));
    }
    return true;
}
