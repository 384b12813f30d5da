#include "analysis/compare_runs.h"

#include <math.h>
#include <string.h>

#include "analysis/cells.h"
#include "analysis/run_differences.h"
#include "analysis/samples.h"
#include "util/files.h"
#include "util/text.h"

#define SIGNIFICANCE 0.05
/* Of a time that results.csv has rounded to hundredths: 0.01 over the root of 12. */
#define ROUNDING_STD_S 0.0029

/* The points of one run, or of one value of the dimension that is compared. */
typedef struct {
    const char *label;
    const mb_stored_run *run;
    GPtrArray *points;
} side;

typedef struct {
    mb_value *row;
    double change, factor; /* how much worse it is: as a difference, and as a ratio */
} finding;

typedef struct {
    const mb_samples *samples;
    const mb_run_comparison *how;
    bool coarse_times;
    int by;           /* a dimension, or -1 */
    bool *is_ignored; /* per dimension, in matching the current two sides */
    mb_value *rows, *unmatched, *lost, *notes, *regressions;
    GArray *findings, *p, *scratch;
} comparison;

char *mb_point_label(const mb_value *point)
{
    GString *label = g_string_new(mb_length(point) ? "" : "(the only point)");

    for (size_t i = 0; i < mb_length(point); i++)
        g_string_append_printf(label, "%s%s=%s", i ? " " : "", mb_text(mb_key(point, i)),
                               mb_word(mb_item(point, i)));
    return g_string_free(label, FALSE);
}

char *mb_side_label(const char *by, const mb_value *entry, const char *which)
{
    return g_strconcat(by ? by : "", by ? "=" : "", mb_get_text(entry, which), NULL);
}

static mb_value *describe_point(const comparison *state, const mb_point *point)
{
    const mb_samples *samples = state->samples;
    mb_value *values = mb_map();

    if (*point->step)
        mb_set(values, mb_results_column(samples->results, MB_FIELD_STEP)->name,
               mb_string(point->step));
    for (guint d = 0; d < samples->dimensions->len; d++) {
        const mb_column *column = mb_samples_dimension(samples, d);
        const char *value = point->values[d];
        bool is_no_version = !strcmp(column->name, MB_VERSION_KEY) && !strcmp(value, MB_NO_VERSION);
        if (*value && !state->is_ignored[d] && !is_no_version)
            mb_set(values, column->name, mb_cell_value(value, column->is_text));
    }
    return values;
}

static char *key_of(const comparison *state, const mb_point *point)
{
    GString *key = g_string_new(point->step);

    for (guint d = 0; d < state->samples->dimensions->len; d++)
        g_string_append(g_string_append_c(key, '\x1f'),
                        state->is_ignored[d] ? "" : point->values[d]);
    return g_string_free(key, FALSE);
}

static mb_value *start_entry(mb_value *list, const mb_value *point, const side *target,
                             const side *baseline)
{
    mb_value *entry = mb_append(list, mb_map());

    mb_set(entry, "point", mb_value_ref(point));
    mb_set(entry, "target", mb_string(target->label));
    mb_set(entry, "baseline", mb_string(baseline->label));
    return entry;
}

static void fill_row(comparison *state, mb_value *row, const mb_metric *metric, mb_moments now,
                     mb_moments before)
{
    mb_welch test = mb_welch_test(now, before);
    double change = metric->higher_is_better ? before.mean - now.mean : now.mean - before.mean;
    finding found = {row, change,
                     1 + change / fabs(metric->higher_is_better ? now.mean : before.mean)};

    mb_set(row, "metric", mb_string(metric->name));
    mb_set(row, "higher_is_better", mb_bool(metric->higher_is_better));
    mb_set(row, "target_n", mb_int((gint64)now.n));
    mb_set(row, "baseline_n", mb_int((gint64)before.n));
    mb_set(row, "target_mean", mb_real(now.mean));
    mb_set(row, "baseline_mean", mb_real(before.mean));
    mb_set(row, "ratio", mb_real(now.mean / before.mean));

    mb_value *interval = mb_set(row, "ci", isnan(test.ratio_low) ? mb_null() : mb_list());
    if (!isnan(test.ratio_low)) {
        mb_append(interval, mb_real(test.ratio_low));
        mb_append(interval, mb_real(test.ratio_high));
    }
    mb_set(row, "p", mb_real(test.p));
    g_array_append_val(state->findings, found);
    g_array_append_val(state->p, test.p);
}

static void compare_points(comparison *state, const side *target, const mb_point *now,
                           const side *baseline, const mb_point *before)
{
    const mb_samples *samples = state->samples;
    g_autoptr(mb_value) point = describe_point(state, now);

    if (before->n_successful > 0 && now->n_successful == 0)
        start_entry(state->lost, point, target, baseline);
    for (guint m = 0; m < samples->metrics->len; m++) {
        mb_moments a = mb_point_values(samples, now, m, state->scratch);
        mb_moments b = mb_point_values(samples, before, m, state->scratch);
        bool is_rounded = state->coarse_times && !*now->step &&
                          mb_samples_metric(samples, m)->column == MB_FIELD_WALL_TIME;
        /* Otherwise one step of the rounding would pass for a certain difference. */
        if (is_rounded && a.std == 0 && b.std == 0)
            a.std = b.std = ROUNDING_STD_S;
        if (a.n + b.n > 0)
            fill_row(state, start_entry(state->rows, point, target, baseline),
                     mb_samples_metric(samples, m), a, b);
    }
}

static void list_unmatched(comparison *state, const mb_point *point, const side *target,
                           const side *baseline, bool is_of_target)
{
    g_autoptr(mb_value) values = describe_point(state, point);

    mb_set(start_entry(state->unmatched, values, target, baseline), "only_in",
           mb_string(is_of_target ? "target" : "baseline"));
    if (!is_of_target && target->run->is_cut_short && point->n_successful > 0)
        start_entry(state->lost, values, target, baseline);
}

/* "" if the side lacks the dimension, and NULL if it has several values of it. */
static const char *only_value(const side *of, guint dimension)
{
    const char *only = "";

    for (guint i = 0; i < of->points->len; i++) {
        const char *value = ((mb_point *)of->points->pdata[i])->values[dimension];
        if (*only && *value && value != only)
            return NULL;
        only = *value ? value : only;
    }
    return only;
}

/* Two runs of one version each are meant to meet, and so are runs of which one has gained an
 * argument that it does not sweep. */
static void choose_dimensions(comparison *state, const side *target, const side *baseline)
{
    for (guint d = 0; d < state->samples->dimensions->len; d++) {
        const char *name = mb_samples_dimension(state->samples, d)->name;
        const char *now = only_value(target, d), *before = only_value(baseline, d);
        bool differs = state->by < 0 && now && before && strcmp(now, before) != 0 &&
                       (!*now || !*before || strcmp(name, MB_VERSION_KEY) == 0);
        state->is_ignored[d] = differs || (int)d == state->by;
        if (differs)
            mb_append_line(state->notes, "%s is %s in the target and %s in %s", name,
                           *now ? now : "absent", *before ? before : "absent", baseline->label);
    }
}

static void compare_sides(comparison *state, const side *target, const side *baseline)
{
    g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    choose_dimensions(state, target, baseline);
    for (guint i = 0; i < baseline->points->len; i++)
        g_hash_table_insert(waiting, key_of(state, baseline->points->pdata[i]),
                            baseline->points->pdata[i]);
    for (guint i = 0; i < target->points->len; i++) {
        g_autofree char *key = key_of(state, target->points->pdata[i]);
        const mb_point *match = g_hash_table_lookup(waiting, key);
        if (match)
            compare_points(state, target, target->points->pdata[i], baseline, match);
        else
            list_unmatched(state, target->points->pdata[i], target, baseline, true);
        g_hash_table_remove(waiting, key);
    }
    for (guint i = 0; i < baseline->points->len; i++) {
        g_autofree char *key = key_of(state, baseline->points->pdata[i]);
        if (g_hash_table_contains(waiting, key))
            list_unmatched(state, baseline->points->pdata[i], target, baseline, false);
    }
}

/* Of a row, or of a point that is lost. */
static void complain(const comparison *state, const mb_value *entry)
{
    g_autofree char *point = mb_point_label(mb_get(entry, "point"));
    g_autofree char *target = mb_side_label(state->how->by, entry, "target");
    g_autofree char *baseline = mb_side_label(state->how->by, entry, "baseline");
    mb_value *list = state->how->threshold > 0 ? state->regressions : state->notes;

    if (mb_get(entry, "metric"))
        mb_append_line(list, "%s: %s is %s in %s, against %s in %s", point,
                       mb_get_text(entry, "metric"),
                       mb_show_real(mb_real_of(mb_get(entry, "target_mean"))).text, target,
                       mb_show_real(mb_real_of(mb_get(entry, "baseline_mean"))).text, baseline);
    else
        mb_append_line(list, "%s: succeeded in %s, but not in %s", point, baseline, target);
}

static const char *verdict_for(double p, double change)
{
    if (isnan(p))
        return "unknown";
    return p >= SIGNIFICANCE ? "same" : change > 0 ? "worse" : "better";
}

static void give_verdicts(comparison *state)
{
    double threshold = state->how->threshold;

    mb_holm_adjust((double *)(void *)state->p->data, state->p->len);
    for (guint i = 0; i < state->findings->len; i++) {
        finding found = g_array_index(state->findings, finding, i);
        double p = g_array_index(state->p, double, i);
        mb_set(found.row, "p_adjusted", mb_real(p));
        mb_set(found.row, "verdict", mb_string(verdict_for(p, found.change)));
        if (threshold > 0 && p < SIGNIFICANCE && found.factor > threshold)
            complain(state, found.row);
    }
    for (size_t i = 0; i < mb_length(state->lost); i++)
        complain(state, mb_item(state->lost, i));
}

static void free_side(void *data)
{
    g_ptr_array_unref(((side *)data)->points);
    g_free(data);
}

static side *add_side(GPtrArray *sides, const char *label, const mb_stored_run *run)
{
    side *added = g_new(side, 1);

    *added = (side){label, run, g_ptr_array_new()};
    g_ptr_array_add(sides, added);
    return added;
}

static GPtrArray *take_sides(const mb_samples *samples, int by)
{
    const GPtrArray *runs = samples->results->runs;
    GPtrArray *sides = g_ptr_array_new_with_free_func(free_side);
    g_autoptr(GHashTable) by_value = g_hash_table_new(NULL, NULL);

    for (guint r = 0; by < 0 && r < runs->len; r++) {
        const mb_stored_run *run = runs->pdata[r];
        add_side(sides, mb_path_for_display(run->folder->dir), run);
    }
    for (guint i = 0; i < samples->points->len; i++) {
        mb_point *point = samples->points->pdata[i];
        const char *value = by < 0 ? NULL : point->values[by];
        /* A step that does not depend on the dimension has nothing to compare. */
        if (value && !*value)
            continue;
        if (value && !g_hash_table_contains(by_value, value))
            g_hash_table_insert(by_value, (char *)value, add_side(sides, value, runs->pdata[0]));

        side *owner = value ? g_hash_table_lookup(by_value, value) : sides->pdata[point->run];
        g_ptr_array_add(owner->points, point);
    }
    return sides;
}

/* The first value that the test lists need not have the first row. */
static void put_baseline_first(GPtrArray *sides, const char *by)
{
    side *first = sides->pdata[0];
    const char *listed = mb_text(mb_item(mb_get(first->run->axes, by), 0));

    for (guint i = 1; i < sides->len; i++) {
        if (g_strcmp0(((side *)sides->pdata[i])->label, listed) == 0) {
            sides->pdata[0] = sides->pdata[i];
            sides->pdata[i] = first;
            return;
        }
    }
}

static bool find_by(comparison *state, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    guint found;

    for (guint d = 0; d < state->samples->dimensions->len; d++)
        g_ptr_array_add(names, mb_samples_dimension(state->samples, d)->name);
    if (g_ptr_array_find_with_equal_func(names, state->how->by, g_str_equal, &found)) {
        state->by = (int)found;
        return true;
    }

    g_autofree char *choices = mb_texts_join(names, ", ");
    return mb_fail(error, MB_ERROR_INVALID, "--by: the run has no argument '%s'; choose from %s",
                   state->how->by, choices);
}

static bool compare_all(comparison *state, GError **error)
{
    if (state->how->by && !find_by(state, error))
        return false;

    g_autoptr(GPtrArray) sides = take_sides(state->samples, state->by);
    if (sides->len < 2)
        return mb_fail(error, MB_ERROR_INVALID,
                       "--by: the run has fewer than two values of %s; sweep it, or name a second "
                       "run as the baseline",
                       state->how->by);
    if (state->by >= 0)
        put_baseline_first(sides, state->how->by);

    const side *first = sides->pdata[0];
    if (state->by >= 0)
        mb_note_differences(first->run, first->run, state->notes);
    for (guint i = 1; i < sides->len; i++) {
        const side *other = sides->pdata[i];
        if (state->by < 0)
            mb_note_differences(first->run, other->run, state->notes);
        compare_sides(state, state->by < 0 ? first : other, state->by < 0 ? other : first);
    }
    give_verdicts(state);
    if (state->how->threshold > 0 && mb_length(state->rows) + mb_length(state->lost) == 0)
        return mb_fail(error, MB_ERROR_INVALID,
                       "--threshold has nothing to check, since no point has results on both "
                       "sides; compare without it to list the points");
    return true;
}

/* A rounded time against an exact one would differ for the rounding alone. */
static bool needs_coarse_times(const mb_results *results)
{
    for (guint r = 0; r < results->runs->len; r++) {
        if (!((mb_stored_run *)results->runs->pdata[r])->is_measured)
            return true;
    }
    return false;
}

mb_value *mb_compare_runs(const mb_results *results, const mb_run_comparison *how,
                          const mb_warnings *warnings, GError **error)
{
    mb_sampling sampling = {true, needs_coarse_times(results), how->metrics, how->higher_is_better};
    g_autoptr(mb_samples) samples = mb_samples_collect(results, &sampling, warnings, error);

    if (!samples)
        return NULL;

    g_autoptr(mb_value) document = mb_map();
    g_autofree bool *is_ignored = g_new0(bool, samples->dimensions->len + 1);
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(finding));
    g_autoptr(GArray) p = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(double));
    comparison state = {
        samples,           how, sampling.coarse_times, -1, is_ignored, .findings = findings, .p = p,
        .scratch = scratch};
    mb_set(document, "by", mb_string(how->by));
    state.rows = mb_set(document, "rows", mb_list());
    state.unmatched = mb_set(document, "unmatched", mb_list());
    state.lost = mb_set(document, "lost", mb_list());
    state.notes = mb_set(document, "notes", mb_list());
    state.regressions = mb_set(document, "regressions", mb_list());
    return compare_all(&state, error) ? g_steal_pointer(&document) : NULL;
}
