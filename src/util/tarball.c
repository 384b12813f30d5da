#include "util/tarball.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/files.h"

typedef struct {
    struct archive *archive;
    struct archive_entry *entry;
    GString *source; /* the path being added, on disk */
    GString *member; /* and in the archive */
} packing;

/* The archive pads a file that shrank meanwhile, and cuts one that grew. */
static bool add_contents(packing *pack, int fd)
{
    char chunk[65536];

    for (ssize_t n; (n = read(fd, chunk, sizeof chunk)) > 0;) {
        if (archive_write_data(pack->archive, chunk, (size_t)n) < 0)
            return false;
    }
    return true;
}

static bool add_header(packing *pack, const struct stat *info)
{
    g_autofree char *link =
        S_ISLNK(info->st_mode) ? g_file_read_link(pack->source->str, NULL) : NULL;

    archive_entry_clear(pack->entry);
    archive_entry_copy_pathname(pack->entry, pack->member->str);
    archive_entry_set_mode(pack->entry, info->st_mode);
    archive_entry_set_mtime(pack->entry, info->st_mtime, 0);
    archive_entry_set_size(pack->entry, S_ISREG(info->st_mode) ? info->st_size : 0);
    if (link)
        archive_entry_copy_symlink(pack->entry, link);
    return archive_write_header(pack->archive, pack->entry) >= ARCHIVE_WARN;
}

static bool add_tree(packing *pack);

static bool add_children(packing *pack)
{
    g_autoptr(GPtrArray) names = mb_dir_list(pack->source->str, NULL);
    size_t source_length = pack->source->len, member_length = pack->member->len;
    bool added = true;

    for (guint i = 0; added && names && i < names->len; i++) {
        g_string_append(g_string_append_c(pack->source, '/'), names->pdata[i]);
        g_string_append(g_string_append_c(pack->member, '/'), names->pdata[i]);
        added = add_tree(pack);
        g_string_truncate(pack->source, source_length);
        g_string_truncate(pack->member, member_length);
    }
    return added;
}

/* What has vanished or cannot be read is left out: the loose files stay, and the rest is of use. */
static bool add_tree(packing *pack)
{
    struct stat info;

    if (lstat(pack->source->str, &info) != 0)
        return true;
    if (S_ISDIR(info.st_mode))
        return add_header(pack, &info) && add_children(pack);
    if (S_ISLNK(info.st_mode) || (S_ISREG(info.st_mode) && info.st_size == 0))
        return add_header(pack, &info);

    int fd = S_ISREG(info.st_mode) ? open(pack->source->str, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return true;

    bool added = add_header(pack, &info) && add_contents(pack, fd);
    close(fd);
    return added;
}

static bool add_trees(packing *pack, const char *const *sources, const char *const *names)
{
    for (; *sources; sources++, names++) {
        g_string_assign(pack->source, *sources);
        g_string_assign(pack->member, *names);
        if (!add_tree(pack))
            return false;
    }
    return true;
}

bool mb_tarball_write(const char *path, const char *folder, const char *top_name, GError **error)
{
    return mb_tarball_write_all(path, (const char *[]){folder, NULL},
                                (const char *[]){top_name, NULL}, error);
}

bool mb_tarball_write_all(const char *path, const char *const *sources, const char *const *names,
                          GError **error)
{
    g_autoptr(mb_draft) draft = mb_draft_open(path, error);
    g_autoptr(GString) source = g_string_new(NULL);
    g_autoptr(GString) member = g_string_new(NULL);

    if (!draft)
        return false;

    packing pack = {archive_write_new(), archive_entry_new(), source, member};
    /* Unlike pax, this format stores names as bytes, whatever the locale. */
    archive_write_set_format_gnutar(pack.archive);
    archive_write_add_filter_gzip(pack.archive);
    /* Level 1 is three times as fast as the default, for a quarter more bytes. */
    archive_write_set_options(pack.archive, "gzip:compression-level=1");
    archive_write_set_bytes_in_last_block(pack.archive, 1);

    bool written = archive_write_open_fd(pack.archive, fileno(draft->stream)) == ARCHIVE_OK &&
                   add_trees(&pack, sources, names) &&
                   archive_write_close(pack.archive) == ARCHIVE_OK;
    int failure = archive_errno(pack.archive);
    archive_entry_free(pack.entry);
    archive_write_free(pack.archive);
    if (!written)
        return mb_fail_errno(error, failure > 0 ? failure : EIO, "cannot write %s", path);
    return mb_draft_commit(draft, error);
}
