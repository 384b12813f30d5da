#include "util/tarball.h"

#include <archive.h>
#include <archive_entry.h>

#include "util/files.h"

#define BLOCK_BYTES 65536

static bool is_harmless(struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry);
    mode_t type = archive_entry_filetype(entry);

    return name && mb_path_stays_inside(name) && !archive_entry_hardlink(entry) &&
           (type == AE_IFREG || type == AE_IFDIR || type == AE_IFLNK);
}

static bool extract_all(struct archive *archive, const char *real_folder)
{
    const int flags = ARCHIVE_EXTRACT_PERM | ARCHIVE_EXTRACT_TIME |
                      ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_SECURE_NODOTDOT;
    struct archive_entry *entry;
    int result;

    while ((result = archive_read_next_header(archive, &entry)) == ARCHIVE_OK) {
        if (!is_harmless(entry))
            return false;

        g_autofree char *path = mb_path_from(real_folder, archive_entry_pathname(entry));
        if (g_str_equal(path, real_folder) && archive_entry_filetype(entry) != AE_IFDIR)
            return false;
        archive_entry_copy_pathname(entry, path);
        archive_entry_set_perm(entry, archive_entry_perm(entry) & 0777);
        if (archive_read_extract(archive, entry, flags) != ARCHIVE_OK)
            return false;
    }
    return result == ARCHIVE_EOF;
}

bool mb_tarball_extract(const char *path, const char *folder)
{
    /* libarchive refuses to write through any link, also one on the way to the folder. */
    g_autofree char *real_folder = mb_path_resolve(folder);
    struct archive *archive = archive_read_new();

    archive_read_support_filter_gzip(archive);
    archive_read_support_format_tar(archive);

    bool extracted = real_folder && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                     archive_read_open_filename(archive, path, BLOCK_BYTES) == ARCHIVE_OK &&
                     extract_all(archive, real_folder);
    archive_read_free(archive);
    return extracted;
}
