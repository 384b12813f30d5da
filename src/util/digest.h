/* Hashes that tell whether a file or a folder is still the same. */
#pragma once

#include <sys/stat.h>

#include "util/error.h"

/* Both are hexadecimal SHA-256. */
typedef struct {
    char contents[65]; /* as the Python MadBench computes it: names, bytes and link targets */
    char exact[65]; /* also sizes, what is executable, empty folders and what links lead out to */
} mb_digest;

bool mb_digest_tree(const char *path, mb_digest *digest, GError **error);

/* Adds the names, sizes and times below `path`, which is far cheaper than reading the bytes.
 * Names that match one of the `ignored` patterns do not count. `ignored` may be NULL. */
void mb_stamp_tree(GChecksum *checksum, const char *path, const char *const *ignored);

/* The same for one path, as hexadecimal SHA-256. */
char *mb_stamp_of(const char *path, const char *const *ignored);

typedef bool mb_tree_visitor(const char *path, const char *relative, const struct stat *info,
                             void *context, GError **error);

/* Visits `root` and all below it, in name order. Only `root` itself is followed if it is a link;
 * its `relative` is "". */
bool mb_tree_walk(const char *root, mb_tree_visitor *visit, void *context, GError **error);

/* Whether the link at `path` is absolute, or leads out of the folder `root` that holds it. */
bool mb_link_leaves(const char *root, const char *path);
