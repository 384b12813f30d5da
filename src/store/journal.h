/* Appends a try's rows: measurements.csv first, then results.csv, which is the record. */
#pragma once

#include "plan/sweep.h"
#include "store/appender.h"

typedef struct mb_journal mb_journal;

mb_journal *mb_journal_create(const mb_sweep *sweep, const mb_try *try, GError **error);

/* `outputs` may be NULL. A row that cannot be written whole is taken back. */
bool mb_journal_append(mb_journal *journal, size_t task, const mb_value *args,
                       const mb_value *outputs, const mb_measurement *measurement, GError **error);

/* Closing is where NFS reports a failed write. */
bool mb_journal_close(mb_journal *journal, GError **error);
void mb_journal_free(mb_journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_journal, mb_journal_free)

/* After a try died: cuts off a torn last row, and a measurement whose result never followed. */
bool mb_journal_repair(const mb_try *try, GError **error);
