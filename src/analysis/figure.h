/* Plotly figures as value trees: a grid of panels, with traces in the house style. */
#pragma once

#include "util/value.h"

#define MB_MAX_PANELS 12

/* Plotly reads markup in its labels. This makes users' text stay text. */
mb_value *mb_figure_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Sets the keys of a YAML flow mapping that is part of the program. Returns `map`. */
mb_value *mb_figure_set(mb_value *map, const char *format, ...) G_GNUC_PRINTF(2, 3);

const char *mb_series_color(guint series);

/* How many panels stand side by side. */
guint mb_figure_columns(guint n_panels);

/* A mapping of `data` and `layout`. */
mb_value *mb_figure_new(guint n_panels, int panel_height);

/* These return what they have added, borrowed. `letter` is 'x' or 'y'. */
mb_value *mb_figure_add_axis(mb_value *figure, guint panel, char letter, const char *title);
mb_value *mb_figure_add_trace(mb_value *figure, guint panel);

void mb_figure_name_panel(mb_value *figure, guint panel, const char *name);

/* For values from `low` to `high`, both above zero. */
void mb_axis_make_logarithmic(mb_value *axis, double low, double high);

/* Appends to one of the trace's lists, such as x or text. */
void mb_trace_append(mb_value *trace, const char *key, mb_value *item);
void mb_trace_add_point(mb_value *trace, double x, double y);

/* A grey line that is not data. */
mb_value *mb_figure_add_guide(mb_value *figure, guint panel, const char *dash);
