/* Where and how a run executes, merged from the command line, the test, a site profile and the
 * workspace's defaults. Every source is a mapping with the same keys. */
#pragma once

#include "config/workspace.h"

typedef enum { MB_BACKEND_LOCAL, MB_BACKEND_SLURM } mb_backend_kind;
typedef enum { MB_LAUNCH_AUTO = -1, MB_LAUNCH_STEP, MB_LAUNCH_PACKED } mb_launch_mode;

/* Strings are borrowed from `merged`, and NULL when unset. */
typedef struct {
    mb_value *merged;
    mb_backend_kind backend;
    unsigned jobs; /* repetitions at once per node */
    bool bind;
    const char *cpu_affinity;
    const mb_value *workdir;
    struct {
        const char *partition, *account, *qos, *constraint, *reservation, *gpu_type;
        unsigned minutes; /* 0 for the partition's default */
        unsigned nodes;
        bool exclusive;
        mb_launch_mode launch;
        const mb_value *setup;
    } slurm;
} mb_settings;

/* Strongest first. Any may be NULL. */
typedef struct {
    const mb_value *command_line;
    const mb_value *previous_try; /* from mb_settings_record */
    const mb_value *test;         /* the whole file, of which slurm and workdir count */
    const mb_workspace *workspace;
} mb_settings_sources;

mb_settings *mb_settings_resolve(const mb_settings_sources *sources, const mb_warnings *warnings,
                                 GError **error);

/* Exactly what was recorded, without looking at any other source. */
mb_settings *mb_settings_restore(const mb_value *record, GError **error);

void mb_settings_free(mb_settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_settings, mb_settings_free)

/* What a later try needs in order to run the same way. It leaves out the setup lines, which may
 * hold secrets, and the workdir; those are looked up afresh. */
mb_value *mb_settings_record(const mb_settings *settings);

/* The workdir with ~ and variables expanded, or else the workspace's scratch folder. */
char *mb_settings_scratch_dir(const mb_settings *settings, const mb_workspace *workspace,
                              GError **error);

const char *mb_backend_name(mb_backend_kind backend);
