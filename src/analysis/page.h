/* Writes a report as one HTML file, top to bottom. All texts are escaped here. */
#pragma once

#include "util/table.h"
#include "util/value.h"

void mb_page_begin(FILE *page, const char *title);
void mb_page_heading(FILE *page, const char *text);
void mb_page_say(FILE *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
void mb_page_warn(FILE *page, const char *text);

/* `if_empty` stands in for a table without rows, and may be NULL. `n_rows` counts those too that
 * were left out because mb_page_has_room said so. */
void mb_page_table(FILE *page, const mb_table *table, size_t n_rows, const char *if_empty);
bool mb_page_has_room(const mb_table *table);

/* A folded figure is drawn when the reader opens it. */
void mb_page_figure(FILE *page, const mb_value *figure, const char *title, const char *caption,
                    bool is_folded);

/* `library` is the source of plotly.js, or NULL to link to it. */
void mb_page_end(FILE *page, const char *library);
