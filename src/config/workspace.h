/* A workspace: the folder that holds madbench.yml, and the folders that it names. */
#pragma once

#include "util/value.h"

#define MB_WORKSPACE_FILE "madbench.yml"

/* All paths are absolute. */
typedef struct {
    char *root;
    char *scripts_dir, *tests_dir, *plots_dir, *results_dir, *logs_dir, *scratch_dir;
    mb_value *defaults; /* may be NULL */
} mb_workspace;

/* Searches upward from the current folder, and then from `fallback_start` unless it is NULL. */
mb_workspace *mb_workspace_find(const char *fallback_start, const mb_warnings *warnings,
                                GError **error);
void mb_workspace_free(mb_workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_workspace, mb_workspace_free)

/* Creates what a workspace at `dir` lacks, and returns the names of what it created. */
GPtrArray *mb_workspace_init(const char *dir, GError **error);

/* The path of the test that `typed` names: itself, or a file in the tests folder. */
char *mb_workspace_test(const mb_workspace *workspace, const char *typed, GError **error);

/* Where the MadGraph installation of a version has its program: bin/madgraph if that can be
 * executed, and otherwise bin/mg5_aMC, be it there or not. */
char *mb_workspace_madgraph(const mb_workspace *workspace, const char *version);
