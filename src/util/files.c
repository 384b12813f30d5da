#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "util/signals.h"
#include "util/text.h"

GString *mb_stream_read(FILE *stream, const char *name, size_t max_bytes, GError **error)
{
    g_autoptr(GString) contents = g_string_new(NULL);
    char chunk[65536];

    for (size_t n;
         stream && contents->len <= max_bytes && (n = fread(chunk, 1, sizeof chunk, stream));)
        g_string_append_len(contents, chunk, (gssize)n);
    if (!stream || ferror(stream)) {
        mb_set_errno(error, errno, "cannot read %s", name);
        return NULL;
    }
    if (contents->len > max_bytes) {
        mb_set_error(error, MB_ERROR_INVALID, "%s is larger than the limit of %zu MiB", name,
                     max_bytes >> 20);
        return NULL;
    }
    return g_steal_pointer(&contents);
}

GString *mb_file_read(const char *path, size_t max_bytes, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");

    return mb_stream_read(file, path, max_bytes, error);
}

char *mb_file_read_end(const char *path, size_t max_bytes)
{
    g_autoptr(FILE) file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    g_autofree char *bytes = g_malloc(max_bytes);

    if (!file)
        return g_strdup("");
    if (fseek(file, -(long)max_bytes, SEEK_END) != 0)
        rewind(file);
    return g_utf8_make_valid(bytes, (gssize)fread(bytes, 1, max_bytes, file));
}

bool mb_checksum_add_file(GChecksum *checksum, const char *path)
{
    g_autoptr(FILE) file = fopen(path, "re");
    guchar chunk[65536];

    for (size_t n; file && (n = fread(chunk, 1, sizeof chunk, file));)
        g_checksum_update(checksum, chunk, (gssize)n);
    return file && !ferror(file);
}

char *mb_file_sha256(const char *path)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

    return mb_checksum_add_file(checksum, path) ? g_strdup(g_checksum_get_string(checksum)) : NULL;
}

bool mb_file_create(const char *path, const char *text, GError **error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int failure = fd < 0 ? errno : mb_write_all(fd, text, strlen(text));

    if (fd >= 0 && close(fd) != 0 && !failure)
        failure = errno;
    return !failure || mb_fail_errno(error, failure, "cannot write %s", path);
}

/* One process writes a folder at a time, so a fixed name serves, and the next writer clears
 * away what a killed one left. */
mb_draft *mb_draft_open(const char *path, GError **error)
{
    g_autoptr(mb_draft) draft = g_new0(mb_draft, 1);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);

    draft->path = g_strdup(path);
    draft->temporary_path = g_strdup_printf("%s/.%s.part", folder, name);
    draft->stream = fopen(draft->temporary_path, "wxe");
    if (!draft->stream && errno == EEXIST && unlink(draft->temporary_path) == 0)
        draft->stream = fopen(draft->temporary_path, "wxe");
    if (!draft->stream) {
        mb_set_errno(error, errno, "cannot write %s", path);
        return NULL;
    }
    return g_steal_pointer(&draft);
}

bool mb_draft_commit(mb_draft *draft, GError **error)
{
    bool written = fflush(draft->stream) == 0 && !ferror(draft->stream);

    if (!written || fclose(g_steal_pointer(&draft->stream)) != 0 ||
        rename(draft->temporary_path, draft->path) != 0)
        return mb_fail_errno(error, errno, "cannot write %s", draft->path);
    g_clear_pointer(&draft->temporary_path, g_free);
    return true;
}

void mb_draft_free(mb_draft *draft)
{
    if (!draft)
        return;
    if (draft->stream)
        fclose(draft->stream);
    if (draft->temporary_path)
        unlink(draft->temporary_path);
    g_free(draft->temporary_path);
    g_free(draft->path);
    g_free(draft);
}

bool mb_file_replace(const char *path, const char *bytes, size_t size, GError **error)
{
    g_autoptr(mb_draft) draft = mb_draft_open(path, error);

    if (!draft)
        return false;
    fwrite(bytes, 1, size, draft->stream);
    return mb_draft_commit(draft, error);
}

bool mb_dir_ensure(const char *path, GError **error)
{
    int failure = mb_mkdir_new(path);

    if (failure && !(failure == EEXIST && g_file_test(path, G_FILE_TEST_IS_DIR)))
        return mb_fail_errno(error, failure, "cannot create the folder %s", path);
    return true;
}

bool mb_dir_remove(const char *path, GError **error)
{
    int failure = mb_remove_tree(path);

    return !failure || mb_fail_errno(error, failure, "cannot remove %s", path);
}

GPtrArray *mb_dir_list(const char *path, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);

    if (!dir) {
        mb_set_errno(error, errno, "cannot list %s", path);
        return NULL;
    }

    GPtrArray *names = mb_texts_new();
    for (const char *name; (name = g_dir_read_name(dir));)
        g_ptr_array_add(names, g_strdup(name));
    mb_texts_sort(names);
    return names;
}

bool mb_path_await(const char *path, uint64_t deadline_ns)
{
    g_autofree char *parent = g_path_get_dirname(path);

    while (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        /* Listing a folder makes NFS forget that a file was absent from it. */
        G_GNUC_UNUSED g_autoptr(GPtrArray) names = mb_dir_list(parent, NULL);
        if (mb_now_ns() > deadline_ns || !mb_signals_sleep(250 * MB_MILLISECOND))
            return false;
    }
    return true;
}

char *mb_path_resolve(const char *path)
{
    char resolved[PATH_MAX];

    return g_strdup(realpath(path, resolved));
}

char *mb_path_from(const char *base, const char *path)
{
    g_autofree char *joined =
        g_path_is_absolute(path) ? g_strdup(path) : g_strconcat(base, "/", path, NULL);
    g_auto(GStrv) parts = g_strsplit(joined, "/", -1);
    GString *clean = g_string_new(NULL);

    for (char **part = parts; *part; part++) {
        if (**part && strcmp(*part, ".") != 0)
            g_string_append_printf(clean, "/%s", *part);
    }
    if (clean->len == 0)
        g_string_append_c(clean, '/');
    return g_string_free(clean, FALSE);
}

bool mb_path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

bool mb_path_stays_inside(const char *path)
{
    g_autofree char *enclosed = g_strconcat("/", path, "/", NULL);

    return !g_path_is_absolute(path) && !strstr(enclosed, "/../");
}

bool mb_is_folder_name(const char *name)
{
    for (const char *c = name; *c; c++) {
        if (*c == '/' || g_ascii_iscntrl(*c))
            return false;
    }
    return *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

bool mb_is_yaml_name(const char *path)
{
    return g_str_has_suffix(path, ".yml") || g_str_has_suffix(path, ".yaml");
}

const char *mb_path_for_display(const char *path)
{
    g_autofree char *here = mb_path_resolve(".");
    bool below = here && here[1] && mb_path_is_within(path, here) && path[strlen(here)];

    return below ? path + strlen(here) + 1 : path;
}
