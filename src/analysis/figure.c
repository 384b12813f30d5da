#include "analysis/figure.h"

#include <string.h>

#include "analysis/cells.h"
#include "util/yaml_read.h"

#define PANEL_COLUMNS 3

mb_value *mb_figure_text(const char *format, ...)
{
    GString *safe = g_string_new(NULL);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (const char *c = text; *c; c++) {
        if (strchr("<>&%$", *c))
            g_string_append_printf(safe, "&#%d;", *c);
        else
            g_string_append_c(safe, *c);
    }
    return mb_string_take(g_string_free(safe, FALSE));
}

mb_value *mb_figure_set(mb_value *map, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *keys = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *text = g_strconcat("{", keys, "}", NULL);
    g_autoptr(mb_value) parsed = mb_yaml_parse("figure", text, strlen(text), NULL);
    g_assert(parsed);
    mb_merge(map, parsed);
    return map;
}

/* After Okabe and Ito, whose colours stay apart for colour-blind readers. */
const char *mb_series_color(guint series)
{
    static const char *const colors[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                         "#e69f00", "#56b4e9", "#6f4c9b", "#8c6d31",
                                         "#222222", "#999933", "#882255", "#888888"};

    return colors[series % G_N_ELEMENTS(colors)];
}

guint mb_figure_columns(guint n_panels)
{
    return n_panels == 4 ? 2 : CLAMP(n_panels, 1, PANEL_COLUMNS);
}

mb_value *mb_figure_new(guint n_panels, int panel_height)
{
    guint n_columns = mb_figure_columns(n_panels);
    guint n_rows = (n_panels + n_columns - 1) / n_columns;
    mb_value *figure = mb_map();

    mb_set(figure, "data", mb_list());
    mb_figure_set(
        mb_set(figure, "layout", mb_map()),
        "height: %u, grid: {rows: %u, columns: %u, pattern: independent, xgap: 0.2, ygap: 0.32},"
        "margin: {l: 70, r: 20, t: 52, b: 56}, hovermode: closest, barmode: overlay,"
        "font: {family: 'system-ui, sans-serif', size: 13, color: '#24292f'},"
        "hoverlabel: {namelength: -1}, annotations: []",
        90 + n_rows * (guint)panel_height, n_rows, n_columns);
    return figure;
}

/* "x", "x2", "x3"..., with `infix` before the number. */
static mb_short_text axis_name(char letter, const char *infix, guint panel)
{
    mb_short_text name;

    g_snprintf(name.text, sizeof name.text, "%c%s%s", letter, infix,
               panel ? mb_format_padded(panel + 1, 1).text : "");
    return name;
}

mb_value *mb_figure_add_axis(mb_value *figure, guint panel, char letter, const char *title)
{
    mb_value *axis = mb_set((mb_value *)mb_get(figure, "layout"),
                            axis_name(letter, "axis", panel).text, mb_map());

    mb_set(mb_figure_set(mb_set(axis, "title", mb_map()), "standoff: 8"), "text",
           mb_figure_text("%s", title));
    return mb_figure_set(axis, "type: linear, automargin: true, zeroline: false, showline: true,"
                               "ticks: outside, linecolor: '#8c959f', gridcolor: '#eaeef2'");
}

void mb_axis_make_logarithmic(mb_value *axis, double low, double high)
{
    mb_figure_set(axis, "type: log, tickformat: ',~g', dtick: %s", high / low > 300 ? "1" : "D2");
}

void mb_figure_name_panel(mb_value *figure, guint panel, const char *name)
{
    mb_value *label =
        mb_append((mb_value *)mb_get(mb_get(figure, "layout"), "annotations"), mb_map());

    mb_figure_set(label,
                  "xref: %s domain, yref: %s domain, x: 0.5, y: 1.02, xanchor: center, yanchor: "
                  "bottom, showarrow: false, font: {size: 14}",
                  axis_name('x', "", panel).text, axis_name('y', "", panel).text);
    mb_set(label, "text", mb_figure_text("%s", name));
}

mb_value *mb_figure_add_trace(mb_value *figure, guint panel)
{
    return mb_figure_set(mb_append((mb_value *)mb_get(figure, "data"), mb_map()),
                         "type: scatter, xaxis: '%s', yaxis: '%s', x: [], y: []",
                         axis_name('x', "", panel).text, axis_name('y', "", panel).text);
}

void mb_trace_append(mb_value *trace, const char *key, mb_value *item)
{
    mb_value *list = (mb_value *)mb_get(trace, key);

    mb_append(list ? list : mb_set(trace, key, mb_list()), item);
}

void mb_trace_add_point(mb_value *trace, double x, double y)
{
    mb_trace_append(trace, "x", mb_real(x));
    mb_trace_append(trace, "y", mb_real(y));
}

mb_value *mb_figure_add_guide(mb_value *figure, guint panel, const char *dash)
{
    return mb_figure_set(mb_figure_add_trace(figure, panel),
                         "mode: lines, hoverinfo: skip, showlegend: false, line: {color: "
                         "'#8c959f', width: 1.2, dash: %s}",
                         dash);
}
