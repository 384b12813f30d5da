/* Packs folders as a gzipped tar, in name order and constant memory, and unpacks them. */
#pragma once

#include "util/error.h"

/* The archive's one top folder is `top_name`. Links are stored, not followed. */
bool mb_tarball_write(const char *path, const char *folder, const char *top_name, GError **error);

/* Each of the `sources`, a file or a folder, under the name at its position. */
bool mb_tarball_write_all(const char *path, const char *const *sources, const char *const *names,
                          GError **error);

/* Keeps modes and times. Stops, with false, at damage, a hard link, a special file, or anything
 * that would land outside `folder`. */
bool mb_tarball_extract(const char *path, const char *folder);
