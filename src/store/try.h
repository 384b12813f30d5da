/* One try of a run: its two folders, and try.yml, the record of where it ran and how it ended. */
#pragma once

#include "store/run_folder.h"

typedef enum {
    MB_TRY_OPEN, /* running, or it died; or the Python MadBench wrote it */
    MB_TRY_FINISHED,
    MB_TRY_INTERRUPTED,
    MB_TRY_TIME_LIMIT,
    MB_TRY_REFUSED, /* by its batch job, before anything ran */
    MB_TRY_ERROR,
    MB_TRY_STOPPED, /* it died, and a later command completed its files */
} mb_ending;

typedef struct {
    unsigned number;
    char *name; /* "try_0" */
    char *dir;
    char *logs_dir;   /* NULL if the run's is */
    mb_value *record; /* empty if try.yml is absent or unreadable */
} mb_try;

/* Of unsigned, ascending. */
GArray *mb_try_numbers(const mb_run_folder *folder);
unsigned mb_try_next_number(const mb_run_folder *folder);
char *mb_try_dir(const mb_run_folder *folder, unsigned number);

mb_try *mb_try_load(const mb_run_folder *folder, unsigned number);

/* NULL if the run has none. */
mb_try *mb_try_latest(const mb_run_folder *folder);

/* The try that later ones are compared with: the first that recorded its hardware, or NULL. */
mb_try *mb_try_reference(const mb_run_folder *folder);

/* Creates the next try's folders. */
mb_try *mb_try_claim(const mb_run_folder *folder, GError **error);

void mb_try_free(mb_try *try);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_try, mb_try_free)

bool mb_try_save(const mb_try *try, GError **error);

mb_ending mb_try_ending(const mb_try *try);

/* `reason` may be NULL. Nothing is saved. */
void mb_try_set_ending(mb_try *try, mb_ending ending, const char *reason);

/* Whether it has reached its nodes. */
bool mb_try_has_started(const mb_try *try);

bool mb_try_is_batch_job(const mb_try *try);
bool mb_try_is_from_python(const mb_try *try);

/* 0 if it has none, or none yet. */
gint64 mb_try_job_id(const mb_try *try);

/* The try whose work this one carries on after a time limit or a requeue; else its own number. */
unsigned mb_try_chain_start(const mb_try *try);

char *mb_try_main_log(const mb_try *try);
char *mb_try_archive_path(const mb_run_folder *folder, const mb_try *try);

/* Packs the try's logs, unless they are gone or packed already. */
bool mb_try_archive(const mb_run_folder *folder, const mb_try *try, GError **error);
