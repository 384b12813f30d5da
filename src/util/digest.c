#include "util/digest.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "util/files.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

/* Folders that are reached through links may hold links of their own, or form a loop. */
#define MAX_FOLLOWED_LINKS 2

static bool walk(const char *path, size_t root_length, mb_tree_visitor *visit, void *context,
                 GError **error)
{
    const char *relative = path + root_length + strspn(path + root_length, "/");
    struct stat info;

    if ((*relative ? lstat(path, &info) : stat(path, &info)) != 0)
        return mb_fail_errno(error, errno, "cannot read %s", path);
    if (!visit(path, relative, &info, context, error))
        return false;
    if (!S_ISDIR(info.st_mode))
        return true;

    g_autoptr(GPtrArray) names = mb_dir_list(path, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *child = g_strconcat(path, "/", names->pdata[i], NULL);
        if (!walk(child, root_length, visit, context, error))
            return false;
    }
    return names != NULL;
}

bool mb_tree_walk(const char *root, mb_tree_visitor *visit, void *context, GError **error)
{
    return walk(root, strlen(root), visit, context, error);
}

bool mb_link_leaves(const char *root, const char *path)
{
    g_autofree char *text = g_file_read_link(path, NULL);
    g_autofree char *real_root = mb_path_resolve(root);
    g_autofree char *target = mb_path_resolve(path);

    if (!text || !real_root || g_path_is_absolute(text))
        return true;
    if (target)
        return !mb_path_is_within(target, real_root);

    /* It dangles, so only its text can tell. */
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *route = g_strconcat(folder + strlen(root), "/", text, NULL);
    g_auto(GStrv) parts = g_strsplit(route, "/", -1);
    int depth = 0;
    for (char **part = parts; *part && depth >= 0; part++)
        depth += strcmp(*part, "..") == 0 ? -1 : **part && strcmp(*part, ".") != 0;
    return depth < 0;
}

static void add_text(GChecksum *checksum, const char *text, bool with_end)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)(strlen(text) + with_end));
}

static bool is_ignored(const char *name, const char *const *ignored)
{
    for (; ignored && *ignored; ignored++) {
        if (fnmatch(*ignored, name, 0) == 0)
            return true;
    }
    return false;
}

static void stamp(GChecksum *checksum, const char *path, const char *const *ignored,
                  unsigned n_links)
{
    struct stat info;

    add_text(checksum, path, true);
    n_links += lstat(path, &info) == 0 && S_ISLNK(info.st_mode);
    if (stat(path, &info) != 0)
        return;
    if (S_ISREG(info.st_mode)) {
        gint64 facts[] = {info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec, info.st_mode};
        g_checksum_update(checksum, (const guchar *)facts, sizeof facts);
    }

    g_autoptr(GPtrArray) names =
        S_ISDIR(info.st_mode) && n_links <= MAX_FOLLOWED_LINKS ? mb_dir_list(path, NULL) : NULL;
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *child = g_build_filename(path, names->pdata[i], NULL);
        if (!is_ignored(names->pdata[i], ignored))
            stamp(checksum, child, ignored, n_links);
    }
}

void mb_stamp_tree(GChecksum *checksum, const char *path, const char *const *ignored)
{
    g_autofree char *real_path = mb_path_resolve(path);

    stamp(checksum, real_path ? real_path : path, ignored, 0);
}

char *mb_stamp_of(const char *path, const char *const *ignored)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

    mb_stamp_tree(checksum, path, ignored);
    return g_strdup(g_checksum_get_string(checksum));
}

typedef struct {
    const char *root;
    GChecksum *contents, *shape;
} digesting;

static bool add_entry(const char *path, const char *relative, const struct stat *info,
                      void *context, GError **error)
{
    const digesting *job = context;
    bool is_file = S_ISREG(info->st_mode);
    gint64 facts[] = {info->st_mode & (is_file ? S_IFMT | S_IXUSR : S_IFMT),
                      is_file ? info->st_size : 0};

    if (!is_file && !S_ISDIR(info->st_mode) && !S_ISLNK(info->st_mode))
        return true;
    add_text(job->shape, relative, true);
    g_checksum_update(job->shape, (const guchar *)facts, sizeof facts);
    if (is_file) {
        add_text(job->contents, relative, false);
        return mb_checksum_add_file(job->contents, path) ||
               mb_fail_errno(error, errno, "cannot read %s", path);
    }

    g_autofree char *target = S_ISLNK(info->st_mode) ? g_file_read_link(path, NULL) : NULL;
    if (target && mb_link_leaves(job->root, path) && g_file_test(path, G_FILE_TEST_EXISTS))
        mb_stamp_tree(job->shape, path, NULL);
    if (target) {
        add_text(job->contents, "link", true);
        add_text(job->contents, relative, false);
        add_text(job->contents, target, false);
        add_text(job->shape, target, true);
    }
    return true;
}

bool mb_digest_tree(const char *path, mb_digest *digest, GError **error)
{
    g_autoptr(GChecksum) contents = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GChecksum) shape = g_checksum_new(G_CHECKSUM_SHA256);

    if (!mb_tree_walk(path, add_entry, &(digesting){path, contents, shape}, error))
        return false;
    g_strlcpy(digest->contents, g_checksum_get_string(contents), sizeof digest->contents);
    add_text(shape, digest->contents, false);
    g_strlcpy(digest->exact, g_checksum_get_string(shape), sizeof digest->exact);
    return true;
}
