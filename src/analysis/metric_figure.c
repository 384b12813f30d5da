#include "analysis/metric_figure.h"

#include <math.h>

#include "analysis/cells.h"
#include "analysis/figure.h"

/* Beyond this many markers, a browser becomes slow. */
#define MAX_REPETITIONS 5000
#define MAX_TICKS 16
#define GROUP_WIDTH 0.7

typedef struct {
    guint point, panel, series;
    double x;
} mark;

typedef struct {
    double low, high;
} range;

typedef struct {
    const mb_metric_view *view;
    const mb_metric *metric;
    mb_value *figure;
    GArray *values;
    bool has_bars;
    guint stride, n_seen;
    bool *in_legend; /* per series */
    guint n_panels;
    const char *panel_labels[MB_MAX_PANELS];
    range x, y[MB_MAX_PANELS];
} painter;

static void widen(range *span, double value)
{
    *span = (range){fmin(span->low, value), fmax(span->high, value)};
}

static int compare_marks(const void *a, const void *b)
{
    const mark *m = a, *n = b;

    if (m->panel != n->panel)
        return (int)m->panel - (int)n->panel;
    return m->series != n->series ? (int)m->series - (int)n->series : (m->x > n->x) - (m->x < n->x);
}

static mb_moments values_at(const painter *state, const mark *at)
{
    const mb_step_points *step = state->view->step;

    return mb_point_values(step->samples, step->points->pdata[at->point], state->view->metric,
                           state->values);
}

static GArray *list_marks(painter *state)
{
    const mb_metric_view *view = state->view;
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(mark));
    size_t n_repetitions = 0;

    for (guint i = 0; i < view->step->points->len; i++) {
        guint position = view->x ? view->x->positions[i] : 0;
        mark at = {i, view->roles->panels.groups[i] - view->first_panel,
                   view->roles->series.groups[i],
                   view->x && view->x->numbers ? view->x->numbers[position] : position};
        if (at.panel >= MB_MAX_PANELS || (view->as_speedup && at.x <= 0) ||
            values_at(state, &at).n == 0)
            continue;
        n_repetitions += state->values->len > 1 ? state->values->len : 0;
        widen(&state->x, at.x);
        g_array_append_val(marks, at);
    }
    g_array_sort(marks, compare_marks);
    state->stride = (guint)((n_repetitions + MAX_REPETITIONS - 1) / MAX_REPETITIONS);
    return marks;
}

/* Plotly cannot place a panel that has no trace, so those are left out. */
static void number_panels(painter *state, GArray *marks)
{
    const GPtrArray *labels = state->view->roles->panels.labels;

    for (guint i = 0; i < marks->len; i++) {
        mark *at = &g_array_index(marks, mark, i);
        const char *label = labels->pdata[state->view->first_panel + at->panel];
        if (state->n_panels == 0 || state->panel_labels[state->n_panels - 1] != label)
            state->panel_labels[state->n_panels++] = label;
        at->panel = state->n_panels - 1;
    }
}

static mb_value *start_means(painter *state, const mark *first)
{
    const mb_grouping *series = &state->view->roles->series;
    const char *color = mb_series_color(first->series);
    mb_value *trace = mb_figure_add_trace(state->figure, first->panel);

    if (state->has_bars)
        mb_figure_set(
            trace, "type: bar, width: %g, textposition: none, marker: {color: '%s', opacity: 0.75}",
            0.92 * GROUP_WIDTH / series->labels->len, color);
    else
        mb_figure_set(
            trace,
            "mode: lines+markers, marker: {color: '%s', size: 8, symbol: %u}, line: {color: '%s'}",
            color, first->series % 3, color);
    mb_figure_set(trace,
                  "legendgroup: s%u, legendrank: %u, hoverinfo: text, error_y: {type: data, array: "
                  "[], thickness: 1.3, color: '%s'}",
                  first->series, first->series, state->has_bars ? "#24292f" : color);
    mb_set((mb_value *)mb_get(trace, "error_y"), "visible", mb_bool(state->stride > 0));
    mb_set(trace, "name",
           mb_figure_text("%s", series->labels->len > 1
                                    ? (char *)series->labels->pdata[first->series]
                                    : "measured"));
    mb_set(trace, "showlegend", mb_bool(!state->in_legend[first->series]));
    state->in_legend[first->series] = true;
    return trace;
}

static mb_value *hover_text(const painter *state, const mark *at, mb_moments shown)
{
    const mb_variable *x = state->view->x;
    const char *series = state->view->roles->series.labels->pdata[at->series];

    return mb_figure_text("%s%s%s%s%s%s%s%s%s (n = %zu)", series, *series ? ", " : "",
                          x ? x->name : "", x ? " = " : "",
                          x ? mb_variable_value(x, at->point) : "", x ? ": " : "",
                          mb_show_real(shown.mean).text, shown.n > 1 ? " ± " : "",
                          mb_show_real(shown.std).text, shown.n);
}

/* A series that lacks the smallest x is taken to scale ideally up to its own first. */
static double shown_value(const painter *state, double value, const mark *first, double reference)
{
    if (!state->view->as_speedup)
        return value;
    return first->x / state->x.low *
           (state->metric->higher_is_better ? value / reference : reference / value);
}

static void draw_series(painter *state, const mark *first, const mark *end)
{
    mb_value *means = start_means(state, first),
             *singles = mb_figure_add_trace(state->figure, first->panel);
    guint n_series = state->view->roles->series.labels->len;
    double shift = state->has_bars ? GROUP_WIDTH * ((first->series + 0.5) / n_series - 0.5) : 0;
    double reference = values_at(state, first).mean;

    mb_figure_set(
        singles,
        "mode: markers, name: repetition, showlegend: false, legendgroup: s%u, hoverinfo: skip,"
        "marker: {color: '%s', size: 5, opacity: 0.35}",
        first->series, state->has_bars ? "#24292f" : mb_series_color(first->series));
    for (const mark *at = first; at < end; at++) {
        mb_moments moments = values_at(state, at);
        double mean = shown_value(state, moments.mean, first, reference);
        mb_moments shown = {moments.n, mean,
                            state->view->as_speedup ? fabs(mean * moments.std / moments.mean)
                                                    : moments.std};
        mb_trace_add_point(means, at->x + shift, mean);
        mb_trace_append(means, "text", hover_text(state, at, shown));
        mb_trace_append((mb_value *)mb_get(means, "error_y"), "array", mb_real(shown.std));
        for (guint i = 0; i < state->values->len; i++) {
            double value =
                shown_value(state, g_array_index(state->values, double, i), first, reference);
            widen(&state->y[at->panel], value);
            if (moments.n > 1 && state->n_seen++ % MAX(state->stride, 1) == 0)
                mb_trace_add_point(singles, at->x + shift, value);
        }
    }
}

static void draw_ideal(painter *state, guint panel)
{
    mb_value *ideal = mb_figure_add_guide(state->figure, panel, "dash");

    mb_figure_set(ideal, "name: ideal, legendgroup: ideal, showlegend: %s",
                  panel ? "false" : "true");
    mb_trace_add_point(ideal, state->x.low, 1);
    mb_trace_add_point(ideal, state->x.high, state->x.high / state->x.low);
    widen(&state->y[panel], state->x.high / state->x.low);
}

static void draw_x_axis(const painter *state, guint panel, bool is_logarithmic)
{
    const mb_variable *x = state->view->x;
    mb_value *axis = mb_figure_add_axis(state->figure, panel, 'x', x ? x->name : "");

    if (is_logarithmic)
        mb_axis_make_logarithmic(axis, state->x.low, state->x.high);
    if (panel > 0)
        mb_figure_set(axis, "matches: 'x'");
    if (state->has_bars)
        mb_figure_set(axis, "showgrid: false, tickvals: [], range: [%g, %g]", x ? -0.6 : -2,
                      x ? x->values->len - 0.4 : 2);
    for (guint i = 0; x && i < x->values->len && (!x->numbers || x->values->len <= MAX_TICKS);
         i++) {
        mb_trace_append(axis, "tickvals", mb_real(x->numbers ? x->numbers[i] : i));
        mb_trace_append(axis, "ticktext", mb_figure_text("%s", (char *)x->values->pdata[i]));
    }
    if (mb_get(axis, "tickvals"))
        mb_figure_set(axis, "tickmode: array");
}

static void draw_axes(const painter *state)
{
    const mb_metric_view *view = state->view;
    guint n_panels = state->n_panels;
    bool is_geometric = view->x && mb_variable_is_geometric(view->x);
    g_autofree char *title =
        view->as_speedup
            ? g_strdup("speed-up")
            : g_strconcat(state->metric->name,
                          state->metric->column == MB_FIELD_WALL_TIME ? " (s)" : "", NULL);
    range all = {NAN, NAN}, peaks = {NAN, NAN};
    double widest = 0;

    for (guint panel = 0; panel < n_panels; panel++) {
        widen(&all, state->y[panel].low);
        widen(&all, state->y[panel].high);
        widen(&peaks, state->y[panel].high);
        widest = fmax(widest, state->y[panel].high / state->y[panel].low);
    }

    bool is_logarithmic = is_geometric && all.low > 0 && (widest >= 8 || view->as_speedup);
    /* One scale lets panels be compared, unless it would flatten some. */
    bool is_shared = is_logarithmic || peaks.high < 4 * peaks.low;
    for (guint panel = 0; panel < n_panels; panel++) {
        mb_value *axis = mb_figure_add_axis(state->figure, panel, 'y',
                                            panel % mb_figure_columns(n_panels) ? "" : title);
        if (is_logarithmic)
            mb_axis_make_logarithmic(axis, all.low, all.high);
        else
            mb_figure_set(axis, "rangemode: tozero, exponentformat: SI");
        if (is_shared && panel > 0)
            mb_figure_set(axis, "matches: 'y'");
        draw_x_axis(state, panel, is_geometric);
        mb_figure_name_panel(state->figure, panel, state->panel_labels[panel]);
    }
}

mb_value *mb_metric_figure(const mb_metric_view *view, guint *stride)
{
    const mb_grouping *series = &view->roles->series;
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree bool *in_legend = g_new0(bool, series->labels->len);
    painter state = {view,
                     mb_samples_metric(view->step->samples, view->metric),
                     .values = values,
                     .has_bars = !view->x || !view->x->numbers,
                     .in_legend = in_legend,
                     .x = {NAN, NAN}};
    g_autoptr(GArray) marks = list_marks(&state);

    if (marks->len == 0)
        return NULL;
    number_panels(&state, marks);
    state.figure = mb_figure_new(state.n_panels, state.n_panels > 3 ? 290 : 330);
    for (guint panel = 0; panel < state.n_panels; panel++) {
        state.y[panel] = (range){NAN, NAN};
        if (view->as_speedup)
            draw_ideal(&state, panel);
    }
    for (const mark *first = &g_array_index(marks, mark, 0), *last = first + marks->len,
                    *end = first;
         first < last; first = end) {
        while (end < last && end->panel == first->panel && end->series == first->series)
            end++;
        draw_series(&state, first, end);
    }
    draw_axes(&state);

    mb_value *layout = (mb_value *)mb_get(state.figure, "layout");
    mb_value *legend = mb_figure_set(mb_set(layout, "legend", mb_map()), "tracegroupgap: 0");
    mb_set(layout, "showlegend", mb_bool(series->labels->len > 1 || view->as_speedup));
    mb_set(mb_set(legend, "title", mb_map()), "text", mb_figure_text("%s", series->title->str));
    *stride = state.stride;
    return state.figure;
}
