#include "analysis/compare_tables.h"

#include <math.h>
#include <string.h>

#include "analysis/cells.h"
#include "analysis/run_differences.h"
#include "util/stats.h"
#include "util/text.h"

/* A time of 0.0 stands for anything below the hundredth that pycobench records. */
#define TIME_RESOLUTION_S 0.01

const char *const mb_failure_kinds[] = {"timeouts", "memouts", "errors",
                                        "crashes",  "missing", NULL};
static const mb_run_status failure_order[] = {MB_RUN_TIMEOUT, MB_RUN_MEMOUT, MB_RUN_ERROR,
                                              MB_RUN_CRASH, MB_RUN_MISSING};

/* NULL for a column that holds text. */
static mb_value *describe_column(const mb_engine_column *column, guint n_rows)
{
    g_autofree double *values = g_new(double, n_rows + 1);
    gint64 counts[MB_RUN_FINISHED + 1] = {0};
    size_t n = 0;

    for (guint row = 0; row < n_rows; row++) {
        mb_run_status status = mb_cell_status(column->cells[row]);
        counts[status]++;
        if (status != MB_RUN_FINISHED)
            continue;
        values[n] = mb_parse_metric(column->cells[row]);
        if (isnan(values[n++]))
            return NULL;
    }

    mb_value *entry = mb_map();
    mb_set(entry, "n", mb_int((gint64)n));
    mb_set(entry, "mean", mb_real(mb_moments_of(values, n).mean));
    mb_set(entry, "median", mb_real(mb_median_of(values, n)));
    for (size_t i = 0; i < G_N_ELEMENTS(failure_order); i++) {
        if (g_str_has_suffix(column->header, MB_RUNTIME_KEY))
            mb_set(entry, mb_failure_kinds[i], mb_int(counts[failure_order[i]]));
    }
    return entry;
}

static mb_value *describe_table(const GPtrArray *tables, guint index)
{
    const mb_engine_table *table = tables->pdata[index];
    mb_value *entry = mb_map();

    mb_set(entry, "label",
           index == 0         ? mb_string("target")
           : tables->len == 2 ? mb_string("baseline")
                              : mb_string_take(g_strdup_printf("base%u", index)));
    mb_set(entry, "path", mb_string(mb_tasks_name(table->reader)));
    mb_set(entry, "n_instances", mb_int(table->n_rows));

    mb_value *columns = mb_set(entry, "columns", mb_map());
    for (guint i = 0; i < table->columns->len; i++) {
        const mb_engine_column *column = table->columns->pdata[i];
        if (!g_ptr_array_find(table->names, column, NULL))
            mb_set(columns, column->header, describe_column(column, table->n_rows));
    }
    return entry;
}

typedef struct {
    const mb_engine_table *table;
    const char *engine;
} contender;

typedef struct {
    const mb_table_comparison *how;
    const char *metric;
    mb_value *pairs, *regressions, *notes;
    const char *baseline_label;
    GArray *matches; /* of guint: a row of the target, then its row in the baseline */
} matching;

typedef struct {
    gint64 both, only[2], faster, slower, disagreements;
    double common[2], finished[2]; /* totals */
    double median_speedup;
} score;

static double ratio_of(double a, double b)
{
    return a == 0 || b == 0 ? fmax(a, TIME_RESOLUTION_S) / fmax(b, TIME_RESOLUTION_S) : a / b;
}

static bool disagree(const char **const *answers, const guint *rows)
{
    const char *a = answers[0] ? mb_definite_answer(answers[0][rows[0]]) : NULL;
    const char *b = answers[1] ? mb_definite_answer(answers[1][rows[1]]) : NULL;

    return a && b && g_ascii_strcasecmp(a, b) != 0;
}

static score keep_score(const matching *state, const contender *sides)
{
    const char **times[2], **cells[2], **answers[2];
    g_autofree double *speedups = g_new(double, state->matches->len + 1);
    score total = {0};

    for (int side = 0; side < 2; side++) {
        times[side] = mb_engine_cells(sides[side].table, sides[side].engine, MB_RUNTIME_KEY);
        cells[side] = mb_engine_cells(sides[side].table, sides[side].engine, state->metric);
        answers[side] = mb_engine_cells(sides[side].table, sides[side].engine, MB_RESULT_KEY);
    }
    for (guint i = 0; i < state->matches->len; i += 2) {
        const guint *rows = &g_array_index(state->matches, guint, i);
        double value[2];
        for (int side = 0; side < 2; side++) {
            bool counts = cells[side] && mb_cell_status(times[side][rows[side]]) == MB_RUN_FINISHED;
            value[side] = counts ? mb_parse_metric(cells[side][rows[side]]) : NAN;
        }
        for (int side = 0; side < 2; side++) {
            if (isnan(value[side]))
                continue;
            total.finished[side] += value[side];
            if (isnan(value[!side]))
                total.only[side]++;
            else
                total.common[side] += value[side];
        }
        if (isnan(value[0]) || isnan(value[1]))
            continue;
        speedups[total.both++] = ratio_of(value[1], value[0]);
        total.faster += value[0] < value[1];
        total.slower += value[0] > value[1];
        total.disagreements += disagree(answers, rows);
    }
    total.median_speedup = mb_median_of(speedups, (size_t)total.both);
    return total;
}

static double par2(const matching *state, const score *total, int side)
{
    double n = state->matches->len / 2.0, n_failed = n - (double)(total->both + total->only[side]);

    if (state->how->timeout_s == 0 || strcmp(state->metric, MB_RUNTIME_KEY) != 0)
        return NAN;
    return (total->finished[side] + n_failed * 2 * state->how->timeout_s) / n;
}

static void judge(const matching *state, const char *engine, const char *against,
                  const score *total, double ratio)
{
    if (ratio > state->how->threshold)
        mb_append_line(state->regressions,
                       "%s has %s times the %s of %s on the instances that both finish", engine,
                       mb_format_rounded(ratio).text, state->metric, against);
    if (total->only[0] < total->only[1])
        mb_append_line(state->regressions,
                       "%s finishes %" G_GINT64_FORMAT " instances, and %s %" G_GINT64_FORMAT,
                       engine, total->both + total->only[0], against, total->both + total->only[1]);
}

static void add_pair(const matching *state, const contender *sides)
{
    score total = keep_score(state, sides);
    double ratio = total.both ? ratio_of(total.common[0], total.common[1]) : NAN;
    mb_value *pair = mb_append(state->pairs, mb_map());
    g_autofree char *against = state->baseline_label
                                   ? g_strconcat(state->baseline_label, ":", sides[1].engine, NULL)
                                   : g_strdup(sides[1].engine);

    mb_set(pair, "engine", mb_string(sides[0].engine));
    mb_set(pair, "baseline", mb_string(against));
    mb_set(pair, "instances", mb_int(state->matches->len / 2));
    mb_set(pair, "both", mb_int(total.both));
    mb_set(pair, "only_target", mb_int(total.only[0]));
    mb_set(pair, "only_baseline", mb_int(total.only[1]));
    mb_set(pair, "faster", mb_int(total.faster));
    mb_set(pair, "slower", mb_int(total.slower));
    mb_set(pair, "speedup", mb_real(1 / ratio));
    mb_set(pair, "median_speedup", mb_real(total.median_speedup));
    mb_set(pair, "target_par2", mb_real(par2(state, &total, 0)));
    mb_set(pair, "baseline_par2", mb_real(par2(state, &total, 1)));
    mb_set(pair, "disagreements", mb_int(total.disagreements));
    if (total.disagreements > 0)
        mb_append_line(
            state->notes, "%s and %s answer differently on %" G_GINT64_FORMAT " instance%s",
            sides[0].engine, against, total.disagreements, mb_plural((guint64)total.disagreements));
    if (state->how->threshold > 0)
        judge(state, sides[0].engine, against, &total, ratio);
}

static void match_instances(const matching *state, const mb_engine_table *target,
                            const mb_engine_table *baseline)
{
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    g_array_set_size(state->matches, 0);
    for (guint row = 0; row < baseline->n_rows; row++)
        g_hash_table_insert(rows, mb_instance_name(baseline, row), GUINT_TO_POINTER(row + 1));
    for (guint row = 0; row < target->n_rows; row++) {
        g_autofree char *name = mb_instance_name(target, row);
        guint found =
            target == baseline ? row + 1 : GPOINTER_TO_UINT(g_hash_table_lookup(rows, name));
        if (found)
            g_array_append_vals(state->matches, (guint[]){row, found - 1}, 2);
    }

    guint n = state->matches->len / 2;
    if (n != target->n_rows || n != baseline->n_rows)
        mb_append_line(state->notes,
                       "target lists %u instances and %s %u; the %u in both are matched",
                       target->n_rows, state->baseline_label, baseline->n_rows, n);
}

static void note_lone_engines(const matching *state, const mb_engine_table *table,
                              const mb_engine_table *other)
{
    for (guint e = 0; e < table->engines->len; e++) {
        if (!mb_engine_cells(other, table->engines->pdata[e], MB_RUNTIME_KEY))
            mb_append_line(state->notes, "%s has no engine %s to compare",
                           mb_tasks_name(other->reader), (char *)table->engines->pdata[e]);
    }
}

/* Engines pair up by name. Where none do, as when names hold versions, each meets the first. */
static void pair_engines(const matching *state, const mb_engine_table *target,
                         const mb_engine_table *baseline)
{
    bool by_name = false;

    match_instances(state, target, baseline);
    if (state->matches->len == 0 || baseline->engines->len == 0)
        return;
    for (guint e = 0; target != baseline && e < target->engines->len; e++)
        by_name |= mb_engine_cells(baseline, target->engines->pdata[e], MB_RUNTIME_KEY) != NULL;
    for (guint e = target == baseline; e < target->engines->len; e++) {
        const char *engine = target->engines->pdata[e];
        const char *other = by_name ? engine : baseline->engines->pdata[0];
        if (mb_engine_cells(baseline, other, MB_RUNTIME_KEY))
            add_pair(state, (contender[]){{target, engine}, {baseline, other}});
    }
    if (by_name) {
        note_lone_engines(state, target, baseline);
        note_lone_engines(state, baseline, target);
    }
}

static void note_machines(const matching *state, const mb_engine_table *target,
                          const mb_engine_table *baseline)
{
    g_autoptr(mb_stored_run) now = mb_stored_run_beside(mb_tasks_name(target->reader));
    g_autoptr(mb_stored_run) before = mb_stored_run_beside(mb_tasks_name(baseline->reader));

    if (now && before && target != baseline)
        mb_note_differences(now, before, state->notes);
}

static bool has_metric(const mb_engine_table *table, const char *metric)
{
    for (guint e = 0; e < table->engines->len; e++) {
        if (mb_engine_cells(table, table->engines->pdata[e], metric))
            return true;
    }
    return false;
}

mb_value *mb_compare_tables(const GPtrArray *tables, const mb_table_comparison *how, GError **error)
{
    g_autoptr(mb_value) document = mb_map();
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(guint));
    mb_value *files = mb_set(document, "files", mb_list());
    const mb_engine_table *target = tables->pdata[0];
    matching state = {
        .how = how, .metric = how->metric ? how->metric : MB_RUNTIME_KEY, .matches = matches};

    if (how->metric && !has_metric(target, how->metric)) {
        mb_set_error(error, MB_ERROR_INVALID, "--metric: %s has no column ENGINE-%s",
                     mb_tasks_name(target->reader), how->metric);
        return NULL;
    }
    mb_set(document, "metric", mb_string(state.metric));
    state.pairs = mb_set(document, "pairs", mb_list());
    state.notes = mb_set(document, "notes", mb_list());
    state.regressions = mb_set(document, "regressions", mb_list());
    for (guint i = 0; i < tables->len; i++)
        mb_append(files, describe_table(tables, i));
    for (guint i = tables->len > 1; i < tables->len; i++) {
        size_t n_before = mb_length(state.pairs);
        state.baseline_label = i ? mb_get_text(mb_item(files, i), "label") : NULL;
        pair_engines(&state, target, tables->pdata[i]);
        note_machines(&state, target, tables->pdata[i]);
        if (how->threshold > 0 && mb_length(state.pairs) == n_before) {
            mb_set_error(error, MB_ERROR_INVALID,
                         "--threshold has nothing to check in %s; name a baseline that has "
                         "instances in common with the target",
                         mb_get_text(mb_item(files, i), "path"));
            return NULL;
        }
    }
    return g_steal_pointer(&document);
}
