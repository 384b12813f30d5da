/* A test and its run, whatever the test's format: all that starting, retrying and watching need
 * from one. Each format embeds mb_work as its first member. */
#pragma once

#include "run/scheduler.h"
#include "store/ledger.h"

typedef struct mb_work mb_work;

typedef struct {
    /* Reads the rows stored since the last call. With `announce`, the narrator reports each. */
    bool (*catch_up)(mb_work *work, bool announce, GError **error);
    mb_tally (*tally)(const mb_work *work);

    /* Decides what a try runs that starts, or carries on, at try `chain_start`. Sets n_selected,
     * and adds to `needs` unless it is NULL. The calls below concern this selection. */
    bool (*select)(mb_work *work, unsigned chain_start, mb_needs *needs, GError **error);

    /* Optional. Puts the format's own defaults in place of settings that no source gave. */
    void (*adjust)(mb_work *work, mb_settings *settings);

    /* Refuses what could not run, and sets `program`. Inputs count only with `will_stage`. */
    bool (*check)(mb_work *work, bool will_stage, GError **error);

    /* The folders below which a new run claims its scratch folders. */
    GPtrArray *(*scratch_parents)(const mb_work *work);

    /* Both or neither, instead of that: for a run that is not kept under results/. `claim` sets and
     * locks the work's folder, and `discard` undoes it. */
    bool (*claim)(mb_work *work, GError **error);
    void (*discard)(mb_work *work);

    /* Adds the format's own keys to a try's record. */
    void (*describe)(const mb_work *work, mb_value *record);

    /* Takes the snapshot of the inputs that the try, and any that carry it on, will use. */
    bool (*stage)(mb_work *work, GError **error);

    /* Checks that the snapshot is there, and adds hashes of what will run to the record. */
    bool (*seal)(mb_work *work, mb_try *try, GError **error);

    bool (*execute)(mb_work *work, const mb_try *try, mb_scheduler *scheduler, GError **error);

    /* Brings metadata.yml up to date with the tries' records. */
    bool (*write_metadata)(const mb_work *work, GError **error);

    /* Derives a try's result files from its rows, be it ours or one that `died`. */
    bool (*close_results)(mb_work *work, const mb_try *try, bool died, GError **error);

    /* Optional. Completes the logs, which are then packed. */
    bool (*close_logs)(mb_work *work, const mb_try *try, GError **error);

    /* Adds what a dry run shows. `layouts` is from mb_fleet_layouts, in the order of `needs`, or
     * NULL if the nodes are not known yet. */
    void (*preview)(const mb_work *work, const mb_needs *needs, const mb_value *layouts,
                    mb_value *document);

    /* {columns, rows, n_rows} of the summary, and the first `failures`, as {line, stderr_path}. */
    mb_value *(*report)(const mb_work *work);

    void (*free)(mb_work *work);
} mb_work_ops;

struct mb_work {
    const mb_work_ops *ops;
    const char *name;
    const char *plot;         /* the test's plot module, or NULL */
    const char *tries_subdir; /* of the run's folder; NULL if the tries lie in that itself */
    const mb_test_file *file;
    const mb_workspace *workspace; /* NULL if there is none, which allows only reading */
    mb_narrator *narrator;
    mb_run_folder *folder; /* NULL until a new run has claimed one */
    char *scratch_dir;
    char *program; /* a file that every node must see */
    /* Of an engines run, which has no toolchain and whose failures are results. */
    const char *tasks_file;
    guint64 n_selected;
    bool has_progressed; /* this process has brought some task to its end */
};

/* The workspace and the narrator must outlive the result. */
mb_work *mb_work_from_test(const char *path, const mb_workspace *workspace, mb_narrator *narrator,
                           GError **error);

/* The same for a stored run, whose rows it has read. */
mb_work *mb_work_from_run(const char *path, const mb_workspace *workspace, mb_narrator *narrator,
                          GError **error);

/* The path by which users name its run. */
static inline const char *mb_run_handle(const mb_work *work)
{
    return work->tasks_file ? work->tasks_file : work->folder->dir;
}

void mb_work_free(mb_work *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_work, mb_work_free)
