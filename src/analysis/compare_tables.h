/* Compares tables of engine results, column by column and instance by instance. */
#pragma once

#include "analysis/engine_table.h"
#include "util/value.h"

/* The keys under which a runtime column's failures are counted. It ends at NULL. */
extern const char *const mb_failure_kinds[];

typedef struct {
    const char *metric; /* the key by which instances are matched; NULL for the runtime */
    double timeout_s;   /* for PAR-2; 0 if unknown */
    double threshold;   /* a ratio; 0 for none */
} mb_table_comparison;

/* The first table is the target. Alone, its engines are compared with its first.
 * The result is the document that `compare --json` prints. */
mb_value *mb_compare_tables(const GPtrArray *tables, const mb_table_comparison *how,
                            GError **error);
