/* Aligned tables for a terminal. The first row is the header. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct mb_table mb_table;

mb_table *mb_table_new(void);
void mb_table_free(mb_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_table, mb_table_free)

void mb_table_start_row(mb_table *table);
void mb_table_add(mb_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Columns whose cells all start like numbers go to the right, the others to the left. */
void mb_table_print(const mb_table *table, FILE *stream);
