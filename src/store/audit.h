/* The closing words of a try's logs, made from its rows: the roll-up in main.log, and the audit
 * record, which is the try.yml among the logs. */
#pragma once

#include "store/ledger.h"

/* The script and its arguments, joined by spaces and not quoted. */
char *mb_command_text(const char *script, const mb_value *args);

/* "[FAILED (exit 7)] invocation_004 rep=01 mg_version=none  COMMAND  (0.18s)". */
void mb_append_verdict(GString *line, const mb_sweep *sweep, const mb_row *row, const char *command,
                       bool for_log);

/* The ledger must have caught up with the try, which must be its latest. */
bool mb_audit_write(const mb_ledger *ledger, const mb_run_folder *folder, const mb_try *try,
                    const char *script, GError **error);
