#include "store/cache.h"

#include <errno.h>
#include <string.h>

#include "base/io.h"
#include "util/files.h"
#include "util/json.h"
#include "util/tarball.h"
#include "util/text.h"

#define ARTIFACTS "artifacts.tar.gz"
#define OUTPUTS "outputs.json"
#define SEAL "seal"
#define MAX_OUTPUTS_BYTES (32U << 20)

char *mb_cache_entry_dir(const char *root, const char *workdir, const char *pipeline,
                         const char *step, const char *key)
{
    return g_build_filename(root ? root : workdir, root ? "" : ".madbench-cache", pipeline, step,
                            key, NULL);
}

static GString *read_part(const char *entry_dir, const char *name)
{
    g_autofree char *path = g_build_filename(entry_dir, name, NULL);

    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? mb_file_read(path, MAX_OUTPUTS_BYTES, NULL)
                                                     : NULL;
}

mb_value *mb_cache_restore(const char *entry_dir, const char *work_dir)
{
    g_autofree char *archive = g_build_filename(entry_dir, ARTIFACTS, NULL);
    g_autoptr(GString) bytes = read_part(entry_dir, OUTPUTS);

    if (!bytes || !mb_tarball_extract(archive, work_dir))
        return NULL;
    return mb_json_parse(NULL, bytes->str, bytes->len, NULL);
}

/* The key counts too, so that an entry under another's name is a miss. */
static char *seal_of(const char *entry_dir, const mb_value *outputs, const mb_value *digests)
{
    g_autoptr(mb_value) sealed = mb_list();

    mb_append(sealed, mb_string_take(g_path_get_basename(entry_dir)));
    mb_append(sealed, mb_value_ref(outputs));
    mb_append(sealed, mb_value_ref(digests));
    return mb_json_sha256(sealed);
}

bool mb_cache_vouches_for(const char *entry_dir, const mb_value *outputs, const mb_value *digests)
{
    g_autoptr(GString) stored = read_part(entry_dir, SEAL);
    g_autofree char *seal = seal_of(entry_dir, outputs, digests);

    return stored && strcmp(stored->str, seal) == 0;
}

static bool write_part(const char *dir, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);

    return mb_file_replace(path, text, strlen(text), error);
}

static bool write_archive(const char *dir, const char *work_dir, GPtrArray *members, GError **error)
{
    g_autofree char *path = g_build_filename(dir, ARTIFACTS, NULL);
    g_autoptr(GPtrArray) sources = mb_texts_new();

    for (guint i = 0; i < members->len; i++)
        g_ptr_array_add(sources, mb_path_from(work_dir, members->pdata[i]));
    return mb_tarball_write_all(path, mb_texts_vector(sources), mb_texts_vector(members), error);
}

/* If another run gets its entry in between the two renames, that one is as good as ours. */
static bool move_into_place(const char *draft, const char *entry_dir, GError **error)
{
    g_autofree char *old = g_strconcat(draft, ".old", NULL);

    rename(entry_dir, old);

    int failure = rename(draft, entry_dir) == 0 ? 0 : errno;
    mb_remove_tree(old);
    return !failure || failure == EEXIST || failure == ENOTEMPTY ||
           mb_fail_errno(error, failure, "cannot write %s", entry_dir);
}

bool mb_cache_store(const char *entry_dir, const char *work_dir, GPtrArray *members,
                    const mb_value *outputs, const mb_value *digests, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(entry_dir);
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *draft = g_strdup_printf("%s/.%s.part", parent, id);
    g_autofree char *outputs_text = mb_json_dump(outputs, MB_JSON_INDENTED);
    g_autofree char *seal = seal_of(entry_dir, outputs, digests);
    bool stored = mb_dir_ensure(draft, error) && write_archive(draft, work_dir, members, error) &&
                  write_part(draft, OUTPUTS, outputs_text, error) &&
                  write_part(draft, SEAL, seal, error) && move_into_place(draft, entry_dir, error);

    mb_remove_tree(draft);
    return stored;
}
