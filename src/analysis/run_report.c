#include "analysis/run_report.h"

#include "analysis/figure.h"
#include "analysis/metric_figure.h"
#include "analysis/page.h"
#include "analysis/run_tables.h"
#include "util/text.h"

#define MAX_PANELS_IN_ALL (4 * MB_MAX_PANELS)

static char *caption_for(const mb_metric_view *view, guint stride)
{
    guint n_panels = view->roles->panels.labels->len;
    GString *caption = g_string_new(view->as_speedup ? "Relative to the smallest count. " : "");

    g_string_append(caption, stride ? "Mean ± standard deviation; faint dots are single repetitions"
                                    : "One repetition each");
    if (stride > 1)
        g_string_append_printf(caption, ", one in %u", stride);
    g_string_append(caption, mb_samples_metric(view->step->samples, view->metric)->higher_is_better
                                 ? ". Higher is better."
                                 : ".");
    if (n_panels > MB_MAX_PANELS)
        g_string_append_printf(caption, " Panels %u to %u of %u.", view->first_panel + 1,
                               MIN(view->first_panel + MB_MAX_PANELS, n_panels), n_panels);
    if (n_panels > MAX_PANELS_IN_ALL)
        g_string_append_printf(caption,
                               " Only the first %d are drawn; 'madbench export' has every row.",
                               MAX_PANELS_IN_ALL);
    return g_string_free(caption, FALSE);
}

static void write_view(FILE *page, mb_metric_view view, bool is_folded)
{
    const char *metric = mb_samples_metric(view.step->samples, view.metric)->name;
    g_auto(mb_roles) roles = mb_roles_for(view.step, view.x);

    view.roles = &roles;
    for (; view.first_panel < MIN(roles.panels.labels->len, MAX_PANELS_IN_ALL);
         view.first_panel += MB_MAX_PANELS) {
        guint stride;
        g_autoptr(mb_value) figure = mb_metric_figure(&view, &stride);
        if (!figure)
            continue;

        g_autofree char *caption = caption_for(&view, stride);
        g_autofree char *title =
            g_strconcat(view.as_speedup ? "Speed-up in " : "", metric, view.x ? " against " : "",
                        view.x ? view.x->name : "", view.first_panel ? ", continued" : "", NULL);
        mb_page_figure(page, figure, title, caption, is_folded || view.first_panel > 0);
    }
}

/* A speed-up means something for a time or a rate, and nothing for a size or a checksum. */
static bool measures_speed(const mb_metric *metric)
{
    return metric->higher_is_better ||
           g_regex_match_simple("time|seconds|elapsed|duration|latency|(?<!per)_[mun]?s$",
                                metric->name, G_REGEX_CASELESS, 0);
}

static void write_metric(FILE *page, const mb_step_points *step, guint metric)
{
    const mb_variable *best = step->variables->len ? step->variables->pdata[0] : NULL;

    write_view(page, (mb_metric_view){step, metric, .x = best}, false);
    for (guint v = 1; v < step->variables->len; v++) {
        const mb_variable *other = step->variables->pdata[v];
        if (!other->is_series)
            write_view(page, (mb_metric_view){step, metric, .x = other}, true);
    }
    if (best && best->counts_cores && measures_speed(mb_samples_metric(step->samples, metric)))
        write_view(page, (mb_metric_view){step, metric, .x = best, .as_speedup = true}, false);
}

static void write_introduction(FILE *page, const mb_run_report *report)
{
    const mb_samples *samples = report->samples;
    const GPtrArray *runs = samples->results->runs;
    const mb_stored_run *latest = runs->pdata[runs->len - 1];
    const char *description = mb_get_text(latest->test, "description");
    guint n_successful = 0;

    for (guint i = 0; i < samples->points->len; i++)
        n_successful += ((mb_point *)samples->points->pdata[i])->n_successful;
    mb_page_begin(page, latest->test_name);
    if (description)
        mb_page_say(page, "%s", description);
    mb_page_say(page, "%u run%s; %u of %u repetitions succeeded.%s", runs->len,
                mb_plural(runs->len), n_successful, samples->observations->len,
                runs->len > 1 && !report->by_run ? " Runs on the same host are pooled." : "");
}

void mb_write_run_report(FILE *page, const mb_run_report *report)
{
    g_autoptr(GPtrArray) steps = mb_steps_of(report->samples, report->by_run ? "run" : "host");

    write_introduction(page, report);
    if (report->own_figure)
        mb_page_figure(page, report->own_figure, report->own_title, NULL, false);
    if (report->own_problem)
        mb_page_warn(page, report->own_problem);
    for (guint s = 0; s < steps->len; s++) {
        const mb_step_points *step = steps->pdata[s];
        g_autofree char *heading = g_strconcat(*step->step ? "Step " : "Figures", step->step, NULL);
        mb_page_heading(page, heading);
        for (guint m = 0; m < report->samples->metrics->len; m++)
            write_metric(page, step, m);
    }
    mb_write_run_tables(page, report->samples, steps);
}
