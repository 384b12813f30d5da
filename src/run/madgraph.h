/* Running MadGraph on a proc card, and telling whether that worked. */
#pragma once

#include "store/appender.h"

typedef struct {
    const char *card, *work_dir, *stdout_path, *stderr_path;
} mb_generation;

/* Why the version's program cannot be started; NULL if it can. */
char *mb_madgraph_absence(const mb_workspace *workspace, const char *version);

/* As mb_proc_card_outputs, for the card in a file. */
GPtrArray *mb_madgraph_folders(const char *card_path);

/* Why a generation that has ended counts as failed, whatever its exit code; NULL if it worked. */
char *mb_madgraph_fault(const mb_workspace *workspace, const mb_generation *generation,
                        const mb_measurement *measurement);

/* MG_VERSION and MG_BIN, for a script's environment. */
void mb_madgraph_add_variables(GPtrArray *env, const mb_workspace *workspace, const char *version);

/* Identifies a version's installation, apart from what MadGraph itself writes there as it runs.
 * NULL for no version. */
char *mb_madgraph_stamp(const mb_workspace *workspace, const char *version);

/* Hashes of the settings files among that, which users edit too. NULL for no version. */
mb_value *mb_madgraph_settings(const mb_workspace *workspace, const char *version);
