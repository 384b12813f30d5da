/* A test file of any format: its bytes, for the copy that a run keeps, and its YAML. */
#pragma once

#include "util/value.h"

/* Of points, repetitions and their product. */
#define MB_MAX_TASKS 10000000

typedef struct {
    GString *source;
    mb_value *root; /* a mapping */
} mb_test_file;

mb_test_file *mb_test_file_load(const char *path, GError **error);
mb_test_file *mb_test_file_parse(const char *name, const char *bytes, size_t size, GError **error);
void mb_test_file_free(mb_test_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_test_file, mb_test_file_free)

/* Refuses a test's name or a version that could not be one folder's name. */
bool mb_check_folder_name(const mb_value *value, const char *what, GError **error);

/* Refuses a path that is absolute or has a ".." part. `value` gives the place. */
bool mb_check_inner_path(const mb_value *value, const char *path, const char *folder,
                         GError **error);

/* The same for each of a list of paths in the workspace. */
bool mb_check_in_workspace(const mb_value *paths, GError **error);
