#include "analysis/engine_report.h"

#include <math.h>
#include <string.h>

#include "analysis/cells.h"
#include "analysis/compare_tables.h"
#include "analysis/compare_tables_view.h"
#include "analysis/figure.h"
#include "analysis/page.h"
#include "analysis/run_tables.h"
#include "util/stats.h"
#include "util/text.h"

#define MAX_MARKED_INSTANCES 200

typedef struct {
    const mb_engine_table *table;
    const char *metric;
    char *title;
    GPtrArray *values; /* per engine: a double per row, NaN where it did not finish */
    double low, high;  /* of those above zero */
    double border;     /* where failures are drawn */
} drawing;

static void read_values(drawing *state)
{
    const mb_engine_table *table = state->table;

    state->low = state->high = NAN;
    for (guint e = 0; e < table->engines->len; e++) {
        const char **times = mb_engine_cells(table, table->engines->pdata[e], MB_RUNTIME_KEY);
        const char **cells = mb_engine_cells(table, table->engines->pdata[e], state->metric);
        double *values = g_new(double, table->n_rows + 1);
        for (guint row = 0; row < table->n_rows; row++) {
            bool counts = cells && mb_cell_status(times[row]) == MB_RUN_FINISHED;
            values[row] = counts ? mb_parse_metric(cells[row]) : NAN;
            state->low = fmin(state->low, values[row] > 0 ? values[row] : NAN);
            state->high = fmax(state->high, values[row]);
        }
        g_ptr_array_add(state->values, values);
    }
    state->low = isnan(state->low) ? 0.01 : state->low;
    state->high = fmax(state->high, state->low);
    state->border = state->high * fmax(1.5, pow(state->high / state->low, 0.07));
}

/* A logarithmic axis has no zero. */
static double place_of(const drawing *state, double value)
{
    return isnan(value) ? state->border : fmax(value, state->low);
}

static void write_cactus(FILE *page, const drawing *state)
{
    const mb_engine_table *table = state->table;
    g_autoptr(mb_value) figure = mb_figure_new(1, 400);
    g_autofree double *sorted = g_new(double, table->n_rows + 1);

    for (guint e = 0; e < table->engines->len; e++) {
        const double *values = state->values->pdata[e];
        mb_value *trace = mb_figure_add_trace(figure, 0);
        size_t n = 0;
        for (guint row = 0; row < table->n_rows; row++) {
            if (!isnan(values[row]))
                sorted[n++] = place_of(state, values[row]);
        }
        mb_sort_reals(sorted, n);
        for (size_t i = 0; i < n; i++)
            mb_trace_add_point(trace, (double)i + 1, sorted[i]);
        mb_figure_set(trace, "mode: lines%s, line: {color: '%s'}, marker: {size: 6, symbol: %u}",
                      n > MAX_MARKED_INSTANCES ? "" : "+markers", mb_series_color(e), e % 6);
        mb_set(trace, "name", mb_figure_text("%s (%zu)", (char *)table->engines->pdata[e], n));
    }
    mb_figure_set((mb_value *)mb_get(figure, "layout"), "showlegend: true");
    mb_figure_set(mb_figure_add_axis(figure, 0, 'x', "instances finished"), "rangemode: tozero");
    mb_axis_make_logarithmic(mb_figure_add_axis(figure, 0, 'y', state->title), state->low,
                             state->high);

    g_autofree char *title = g_strconcat("Cactus plot of ", state->metric, NULL);
    mb_page_figure(page, figure, title,
                   "Each engine's finished instances, from its easiest to its hardest. Lower and "
                   "further right is better.",
                   false);
}

static void draw_guides(const drawing *state, mb_value *figure, guint panel)
{
    mb_value *border = mb_figure_add_guide(figure, panel, "dash");

    for (int power = -2; power <= 2; power++) {
        double factor = pow(10, power);
        double from = fmax(state->low, state->low / factor),
               to = fmin(state->border, state->border / factor);
        if (from >= to)
            continue;

        mb_value *guide = mb_figure_add_guide(figure, panel, power ? "dot" : "solid");
        mb_trace_add_point(guide, from, from * factor);
        mb_trace_add_point(guide, to, to * factor);
    }
    mb_trace_add_point(border, state->low, state->border);
    mb_trace_add_point(border, state->border, state->border);
    mb_trace_add_point(border, state->border, state->low);
}

static void draw_scatter(const drawing *state, mb_value *figure, guint panel, guint engine)
{
    const mb_engine_table *table = state->table;
    const char *names[] = {table->engines->pdata[0], table->engines->pdata[engine]};
    const char **cells[] = {mb_engine_cells(table, names[0], state->metric),
                            mb_engine_cells(table, names[1], state->metric)};
    const double *x = state->values->pdata[0], *y = state->values->pdata[engine];
    mb_value *traces[2];

    draw_guides(state, figure, panel);
    for (int i = 0; i < 2; i++) {
        g_autofree char *title = g_strconcat(names[i], ": ", state->title, NULL);
        mb_value *axis = mb_figure_add_axis(figure, panel, "xy"[i], title);
        mb_axis_make_logarithmic(axis, state->low, state->border);
        mb_figure_set(axis, "constrain: domain, range: [%g, %g]", log10(state->low / 1.4),
                      log10(state->border * 1.4));
        if (i)
            mb_set(axis, "scaleanchor", mb_value_ref(mb_get(traces[0], "xaxis")));
        traces[i] = mb_figure_set(mb_figure_add_trace(figure, panel),
                                  "mode: markers, showlegend: false, hoverinfo: text, marker: "
                                  "{color: '%s', size: 7, opacity: 0.65, symbol: %s}",
                                  mb_series_color(engine), i ? "x" : "circle");
    }
    for (guint row = 0; cells[0] && cells[1] && row < table->n_rows; row++) {
        g_autofree char *instance = mb_instance_name(table, row);
        mb_value *trace = traces[isnan(x[row]) || isnan(y[row])];
        mb_trace_add_point(trace, place_of(state, x[row]), place_of(state, y[row]));
        mb_trace_append(
            trace, "text",
            mb_figure_text("%s: %s against %s", instance, cells[1][row], cells[0][row]));
    }
}

static void write_scatters(FILE *page, const drawing *state)
{
    const GPtrArray *engines = state->table->engines;
    g_autofree char *title = g_strdup_printf("%s against %s, instance by instance", state->metric,
                                             (char *)engines->pdata[0]);

    for (guint first = 1; first < engines->len; first += MB_MAX_PANELS) {
        guint n_panels = MIN(engines->len - first, MB_MAX_PANELS);
        g_autoptr(mb_value) figure = mb_figure_new(n_panels, n_panels == 1 ? 460 : 350);
        for (guint panel = 0; panel < n_panels; panel++)
            draw_scatter(state, figure, panel, first + panel);
        mb_page_figure(page, figure, title,
                       "Below the diagonal, the engine on the vertical axis wins. Dotted lines "
                       "mark 10 and 100 times. "
                       "Crosses on the dashed border did not finish.",
                       first > 1);
    }
}

static void write_summary(FILE *page, const mb_engine_table *table, const mb_value *comparison)
{
    const mb_value *columns = mb_get(mb_item(mb_get(comparison, "files"), 0), "columns");
    g_autoptr(mb_table) summary = mb_table_new();

    mb_table_start_row(summary);
    mb_table_add_texts(summary,
                       (const char *[]){"engine", "finished", "mean (s)", "median (s)", NULL});
    mb_table_add_texts(summary, mb_failure_kinds);
    for (guint e = 0; e < table->engines->len; e++) {
        g_autofree char *header = g_strconcat(table->engines->pdata[e], "-" MB_RUNTIME_KEY, NULL);
        const mb_value *column = mb_get(columns, header);
        mb_table_start_row(summary);
        mb_table_add_text(summary, table->engines->pdata[e]);
        mb_table_add_text(summary, mb_get_text(column, "n"));
        mb_table_add_text(summary, mb_show_real(mb_real_of(mb_get(column, "mean"))).text);
        mb_table_add_text(summary, mb_show_real(mb_real_of(mb_get(column, "median"))).text);
        for (const char *const *kind = mb_failure_kinds; *kind; kind++)
            mb_table_add_text(summary, mb_get_text(column, *kind));
    }
    mb_page_heading(page, "Summary and failures");
    mb_page_say(page, "Means and medians are of finished runs only.");
    mb_page_table(page, summary, 0, "The table has no ENGINE-runtime column.");
}

static void add_disagreement(void *table, const char *instance, const char *answers)
{
    mb_table_start_row(table);
    mb_table_add_texts(table, (const char *[]){instance, answers, NULL});
}

void mb_write_engine_report(FILE *page, const mb_engine_table *table, const mb_value *comparisons)
{
    g_autofree char *name = g_path_get_basename(mb_tasks_name(table->reader));
    g_autoptr(mb_table) disagreements = mb_table_new();

    mb_page_begin(page, name);
    mb_page_say(page, "%u engine%s on %u instance%s.", table->engines->len,
                mb_plural(table->engines->len), table->n_rows, mb_plural(table->n_rows));
    for (size_t i = 0; i < mb_length(comparisons) && table->engines->len > 0; i++) {
        const char *metric = mb_get_text(mb_item(comparisons, i), "metric");
        g_autofree char *title =
            g_strconcat(metric, strcmp(metric, MB_RUNTIME_KEY) == 0 ? " (s)" : "", NULL);
        g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(mb_table) pairs = mb_pairs_table(mb_item(comparisons, i));
        drawing state = {table, metric, title, .values = values};
        read_values(&state);
        write_cactus(page, &state);
        write_scatters(page, &state);
        mb_page_table(page, pairs, 0, NULL);
    }
    write_summary(page, table, mb_item(comparisons, 0));
    add_disagreement(disagreements, "instance", "answers");
    mb_each_disagreement(table, add_disagreement, disagreements);
    mb_page_heading(page, "Different answers");
    mb_page_table(page, disagreements, 0, "None.");

    g_autoptr(mb_stored_run) run = mb_stored_run_beside(mb_tasks_name(table->reader));
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_add(runs, run);
    if (run)
        mb_write_places(page, runs);
}
