/* A table of engine results: a row per instance, and a group of columns per engine. */
#pragma once

#include <stdio.h>

#include "analysis/engine_runs.h"
#include "util/table.h"

#define MB_RUNTIME_KEY "runtime"
#define MB_RESULT_KEY "result"

typedef struct {
    char *header;
    const char **cells;
} mb_engine_column;

/* Cells point into `reader` or `texts`. */
typedef struct {
    mb_tasks_reader *reader;
    GStringChunk *texts;
    guint n_rows;
    GPtrArray *columns;
    GHashTable *columns_by_header;
    GPtrArray *names;   /* the columns that name the instance */
    GPtrArray *engines; /* their names */
} mb_engine_table;

mb_engine_table *mb_engine_table_take(mb_tasks_reader *reader);
void mb_engine_table_free(mb_engine_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_engine_table, mb_engine_table_free)

/* Takes the header. The column has `n_rows` cells, all NULL. */
mb_engine_column *mb_engine_table_add(mb_engine_table *table, char *header);

/* The cells of ENGINE-KEY, or NULL. */
const char **mb_engine_cells(const mb_engine_table *table, const char *engine, const char *key);

/* The instance's parameters, joined by commas as the Mata fork's tables have them. */
char *mb_instance_name(const mb_engine_table *table, guint row);

/* What stands in the cells of a run that did not finish: TO, MO, ERR, CRASH or MISSING. */
const char *mb_status_cell(mb_run_status status);
mb_run_status mb_cell_status(const char *cell);

/* The verdict in a result cell, as far as spellings can be told apart; NULL for none. */
const char *mb_definite_answer(const char *cell);

/* Each instance on which engines give different answers, and the answers. */
typedef void mb_disagreement_visitor(void *context, const char *instance, const char *answers);
void mb_each_disagreement(const mb_engine_table *table, mb_disagreement_visitor *visit,
                          void *context);

void mb_engine_table_write_csv(const mb_engine_table *table, FILE *stream);
void mb_engine_table_write(const mb_engine_table *table, mb_table_style style, FILE *stream);
