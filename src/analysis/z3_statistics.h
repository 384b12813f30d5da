/* Z3's (:name value ...) block, as pycobench's tables and files hold it. */
#pragma once

#include "util/error.h"

/* A JSON object with sorted keys and strings for values. `line_break` separates its lines.
 * What is garbled is left out. */
char *mb_z3_statistics_json(const char *block, const char *line_break);

/* Writes FOLDER/ENGINE-INSTANCE-stats.json, numbered if that name is in `taken`, a table that
 * owns its keys. */
bool mb_z3_statistics_save(const char *block, const char *folder, const char *engine,
                           const char *instance, GHashTable *taken, GError **error);
