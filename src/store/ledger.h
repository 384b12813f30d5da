/* The latest row of every repetition of a run, over all its tries. It is always read from the
 * files, also by the process that writes them, so a summary is the same whoever makes it. */
#pragma once

#include "store/rows.h"

typedef struct {
    guint32 try_after; /* its row's try, plus one; 0 if it has no row */
    gint32 exit_code;
    guint32 variant; /* 0 if it got the plan's arguments; else a number for those that it got */
    float foreign_cpu;
} mb_entry;

typedef struct {
    guint64 n_total, n_successful;
    guint64 n_failed;                       /* with a row that says so */
    guint64 n_unfinished;                   /* the rest: never started, interrupted or lost */
    guint64 n_rows_in_try, n_failed_in_try; /* of the latest try */
} mb_tally;

typedef struct mb_ledger mb_ledger;

/* Empty until it catches up. */
mb_ledger *mb_ledger_new(const mb_sweep *sweep, const mb_warnings *warnings, GError **error);
void mb_ledger_free(mb_ledger *ledger);

typedef void mb_row_listener(void *context, const mb_row *row);

/* Reads what has been written since the last call. `listen` may be NULL. */
bool mb_ledger_catch_up(mb_ledger *ledger, const mb_run_folder *folder, mb_row_listener *listen,
                        void *context, GError **error);

/* The same, but without looking for new tries, which makes it cheap enough for every row. */
bool mb_ledger_read_on(mb_ledger *ledger, mb_row_listener *listen, void *context, GError **error);

const mb_sweep *mb_ledger_sweep(const mb_ledger *ledger);
mb_tally mb_ledger_tally(const mb_ledger *ledger);
mb_entry mb_ledger_entry(const mb_ledger *ledger, size_t task);

/* The task's value of each of the test's stats, and then its wall time. */
const double *mb_ledger_values(const mb_ledger *ledger, size_t task);

/* When a cell's first row started; NULL if it has none. */
const char *mb_ledger_timestamp(const mb_ledger *ledger, size_t cell);

/* What the task's latest row says that it got, or else the first row of its point, or the plan. */
mb_value *mb_ledger_args(const mb_ledger *ledger, size_t task);
