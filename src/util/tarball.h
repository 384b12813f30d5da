/* Packs a folder as a gzipped tar, in name order and constant memory. */
#pragma once

#include "util/error.h"

/* The archive's one top folder is `top_name`. Links are stored, not followed. */
bool mb_tarball_write(const char *path, const char *folder, const char *top_name, GError **error);
