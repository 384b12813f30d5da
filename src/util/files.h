/* Reading, writing and naming files, with errors that name the path. */
#pragma once

#include <stdio.h>

#include "base/clock.h"
#include "util/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Refuses anything over `max_bytes`. The result ends in a NUL that `len` does not count. */
GString *mb_file_read(const char *path, size_t max_bytes, GError **error);

/* The same for the rest of a stream. NULL is one that did not open, with errno still set. */
GString *mb_stream_read(FILE *stream, const char *name, size_t max_bytes, GError **error);

/* The last `max_bytes` of a file, as valid UTF-8; empty if it cannot be read. */
char *mb_file_read_end(const char *path, size_t max_bytes);

/* Hexadecimal SHA-256 of the file's bytes; NULL if it cannot be read. */
char *mb_file_sha256(const char *path);

/* False, with errno set, if the file cannot be read. */
bool mb_checksum_add_file(GChecksum *checksum, const char *path);

/* Writes a file that does not exist yet, and that nobody reads meanwhile. */
bool mb_file_create(const char *path, const char *text, GError **error);

/* A file that is written under another name and takes its own only once it is whole. */
typedef struct {
    FILE *stream;
    char *path;
    char *temporary_path;
} mb_draft;

mb_draft *mb_draft_open(const char *path, GError **error);
bool mb_draft_commit(mb_draft *draft, GError **error);

/* Removes a draft that was not committed. */
void mb_draft_free(mb_draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_draft, mb_draft_free)

bool mb_file_replace(const char *path, const char *bytes, size_t size, GError **error);

/* Creates the folder and its parents, unless it exists. */
bool mb_dir_ensure(const char *path, GError **error);

bool mb_dir_remove(const char *path, GError **error);

/* The names in a folder, sorted bytewise. */
GPtrArray *mb_dir_list(const char *path, GError **error);

/* How late a file that another node has written may appear here. */
#define MB_SHARED_FILE_PATIENCE_NS (10 * MB_SECOND)

/* False if the path has not appeared by the deadline. */
bool mb_path_await(const char *path, uint64_t deadline_ns);

/* Every link resolved; NULL, with errno set, if the path does not exist. */
char *mb_path_resolve(const char *path);

/* `path` if it is absolute, else `base`/`path`; without "." parts or doubled slashes. */
char *mb_path_from(const char *base, const char *path);

/* Whether `path` is `folder` or lies below it, going by the text alone. */
bool mb_path_is_within(const char *path, const char *folder);

/* Whether `path` is relative and has no ".." part. */
bool mb_path_stays_inside(const char *path);

/* Whether `name` can be one folder's name: not empty, "." or "..", no slash, no control byte. */
bool mb_is_folder_name(const char *name);

bool mb_is_yaml_name(const char *path);

/* For people: relative to the current folder if it lies below it. Borrowed from `path`. */
const char *mb_path_for_display(const char *path);
