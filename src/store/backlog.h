/* What a try has to run, and failed.yml, which lists what is still to run after it. */
#pragma once

#include "store/ledger.h"

typedef struct mb_backlog mb_backlog;

/* For a try that starts, or carries on, at try `chain_start`. It holds what the failed.yml before
 * that lists, and every repetition whose latest row is absent or failed, less those that have
 * come to an end since. It follows the ledger as that grows. `folder` is NULL for a new run. */
mb_backlog *mb_backlog_new(const mb_ledger *ledger, const mb_run_folder *folder,
                           unsigned chain_start, GError **error);
void mb_backlog_free(mb_backlog *backlog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_backlog, mb_backlog_free)

bool mb_backlog_has(const mb_backlog *backlog, size_t task);

/* Whether its arguments may differ from those of its point's other repetitions. */
bool mb_backlog_is_special(const mb_backlog *backlog, size_t task);

/* The arguments to run it with: those in failed.yml, or else the ledger's. */
mb_value *mb_backlog_args(const mb_backlog *backlog, size_t task);

/* Writes the try's failed.yml, unless nothing is left to list. */
bool mb_backlog_write_failures(const mb_backlog *backlog, const mb_try *try, GError **error);
