/* Aligned tables for a terminal or a page. The first row is the header. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct mb_table mb_table;

typedef enum {
    MB_TABLE_TEXT,    /* columns whose cells all start like numbers go to the right */
    MB_TABLE_CLASSIC, /* pycobench's: roomier headers, and numbers aligned on their points */
    MB_TABLE_MARKDOWN,
    MB_TABLE_HTML,
} mb_table_style;

mb_table *mb_table_new(void);
void mb_table_free(mb_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_table, mb_table_free)

void mb_table_start_row(mb_table *table);
void mb_table_add(mb_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void mb_table_add_text(mb_table *table, const char *text); /* NULL is a blank */
void mb_table_add_texts(mb_table *table, const char *const *texts);

/* Without the header. */
size_t mb_table_n_rows(const mb_table *table);

/* In every style, a cell stays text: it cannot steer a terminal or become markup. */
void mb_table_write(const mb_table *table, mb_table_style style, FILE *stream);

/* As MB_TABLE_TEXT. */
void mb_table_print(const mb_table *table, FILE *stream);

/* Appends `text` with a backslash before whatever Markdown would act on. */
void mb_append_markdown(GString *out, const char *text);
