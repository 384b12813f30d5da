#include "analysis/tabulate.h"

#include <math.h>
#include <string.h>

#include "analysis/z3_statistics.h"
#include "store/key_lines.h"
#include "util/number.h"
#include "util/text.h"

/* Output whose keys differ from run to run would make a table of quadratic size. */
#define MAX_CELLS 100000000

typedef struct {
    const char *key;
    const char **cells;
    GString *joined; /* the current run's values, once it has printed the key twice */
    double sum;      /* of those, or NaN if any is not a number */
    bool was_repeated;
} key_column;

typedef struct {
    mb_engine_table *table;
    const mb_tabulation *how;
    const mb_warnings *warnings;
    const char *engine;
    GPtrArray *keys; /* of key_column */
    GHashTable *by_key;
    GPtrArray *repeated; /* in the current run */
    GString *statistics, *bare_answers;
    GHashTable *file_names;
} tabulator;

static key_column *column_for(tabulator *state, const char *key)
{
    key_column *column = g_hash_table_lookup(state->by_key, key);
    mb_engine_table *table = state->table;

    if (column || (state->how->keys && !g_strv_contains(state->how->keys, key)) ||
        (guint64)table->columns->len * table->n_rows > MAX_CELLS)
        return column;

    /* Readers find the engines by their -runtime columns. */
    bool clashes = strcmp(key, MB_RUNTIME_KEY) == 0 || g_str_has_suffix(key, "-" MB_RUNTIME_KEY);
    char *header = g_strconcat(state->engine, "-", key, clashes ? "_printed" : "", NULL);
    column = g_new(key_column, 1);
    *column = (key_column){.key = key, .cells = mb_engine_table_add(table, header)->cells};
    g_ptr_array_add(state->keys, column);
    g_hash_table_insert(state->by_key, (char *)key, column);
    return column;
}

static void set_cell(tabulator *state, guint row, const char *key, const char *value)
{
    key_column *column = *value ? column_for(state, key) : NULL;

    if (column)
        column->cells[row] = value;
}

static double number_in(const char *text)
{
    double number;

    return mb_parse_real(text, &number) ? number : NAN;
}

static void add_pair(tabulator *state, guint row, char *line)
{
    char *colon = strchr(line, ':');
    const char *value = g_strstrip(colon + 1);

    *colon = '\0';

    key_column *column = column_for(state, g_strstrip(line));
    if (!column)
        return;
    if (!column->cells[row]) {
        column->cells[row] = value;
        return;
    }
    if (!column->joined) {
        column->joined = g_string_new(column->cells[row]);
        column->sum = number_in(column->cells[row]);
        g_ptr_array_add(state->repeated, column);
    }
    column->sum += number_in(value);
    g_string_append(g_string_append_c(column->joined, ','), value);
}

static void settle_repeats(tabulator *state, guint row)
{
    for (guint i = 0; i < state->repeated->len; i++) {
        key_column *column = state->repeated->pdata[i];
        g_autoptr(GString) joined = g_steal_pointer(&column->joined);
        column->cells[row] = g_string_chunk_insert(
            state->table->texts,
            isfinite(column->sum) ? mb_format_real(column->sum).text : joined->str);
        column->was_repeated |= isfinite(column->sum) != 0;
    }
    g_ptr_array_set_size(state->repeated, 0);
}

static void read_output(tabulator *state, guint row, char *output)
{
    mb_key_lines lines = {0};

    g_string_truncate(state->statistics, 0);
    g_string_truncate(state->bare_answers, 0);
    for (char *line; (line = mb_tasks_decode_line(&output));) {
        switch (mb_key_lines_next(&lines, line, strlen(line))) {
        case MB_LINE_PAIR:
            add_pair(state, row, line);
            break;
        case MB_LINE_STATISTICS:
            g_string_append_c(g_string_append(state->statistics, line), ' ');
            if (state->how->stats_line_break)
                column_for(state, "stats");
            break;
        case MB_LINE_ANSWER:
            g_string_append(state->bare_answers, state->bare_answers->len ? "," : "");
            g_string_append(state->bare_answers, mb_bare_answer(line, strlen(line)));
            break;
        case MB_LINE_MODEL:
        case MB_LINE_DROPPED:
            break;
        }
    }
    settle_repeats(state, row);
}

static void warn_of_conflict(const tabulator *state, guint row, const char *printed,
                             const char *mapped)
{
    g_autofree char *instance = mb_instance_name(state->table, row);

    mb_warn(state->warnings,
            "in %s and %s: the engine printed result '%s' while its return code maps to '%s'; "
            "keeping the printed one",
            instance, state->engine, printed, mapped);
}

static bool are_opposites(const char *a, const char *b)
{
    return (!g_ascii_strcasecmp(a, "sat") && !g_ascii_strcasecmp(b, "unsat")) ||
           (!g_ascii_strcasecmp(a, "unsat") && !g_ascii_strcasecmp(b, "sat"));
}

/* A bare answer yields to the config's own word for it, unless they contradict each other. */
static void settle_answer(tabulator *state, guint row, const char *mapped)
{
    const key_column *column = g_hash_table_lookup(state->by_key, MB_RESULT_KEY);
    const char *printed = column ? column->cells[row] : NULL, *bare = state->bare_answers->str;

    if (!printed && *bare && (!*mapped || are_opposites(bare, mapped)))
        printed = g_string_chunk_insert_const(state->table->texts, bare);
    if (printed && *mapped && strcmp(printed, mapped) != 0)
        warn_of_conflict(state, row, printed, mapped);
    set_cell(state, row, MB_RESULT_KEY, printed ? printed : mapped);
}

static bool settle_statistics(tabulator *state, guint row, GError **error)
{
    const mb_engine_column *names = state->table->names->pdata[0];
    const char *block = state->statistics->str;

    if (*block && state->how->stats_line_break) {
        g_autofree char *json = mb_z3_statistics_json(block, state->how->stats_line_break);
        set_cell(state, row, "stats", g_string_chunk_insert(state->table->texts, json));
    }
    return !*block || !state->how->stats_folder ||
           mb_z3_statistics_save(block, state->how->stats_folder, state->engine, names->cells[row],
                                 state->file_names, error);
}

/* One warning for each key, where pycobench has one for each cell. */
static void fill_gaps(const tabulator *state, const mb_engine_run *runs)
{
    const mb_engine_table *table = state->table;

    for (guint i = 0; i < state->keys->len; i++) {
        const key_column *column = state->keys->pdata[i];
        guint n_lacking = 0, first = 0;
        for (guint row = 0; row < table->n_rows; row++) {
            bool lacks = runs[row].status == MB_RUN_FINISHED && !column->cells[row];
            if (lacks && n_lacking++ == 0)
                first = row;
            if (!column->cells[row])
                column->cells[row] = mb_status_cell(lacks ? MB_RUN_MISSING : runs[row].status);
        }

        g_autofree char *instance = mb_instance_name(table, first);
        if (n_lacking > 0)
            mb_warn(state->warnings, "%s: '%s' is MISSING in %u finished run%s, first in %s",
                    state->engine, column->key, n_lacking, mb_plural(n_lacking), instance);
        if (column->was_repeated)
            mb_warn(state->warnings,
                    "%s: '%s' is printed more than once in a run; the table has the sum",
                    state->engine, column->key);
    }
}

/* Instance by instance, so that the columns do not depend on which run ended first. */
static bool add_engine(tabulator *state, const mb_engine_run *runs, GError **error)
{
    mb_engine_table *table = state->table;
    const char **times =
        mb_engine_table_add(table, g_strconcat(state->engine, "-" MB_RUNTIME_KEY, NULL))->cells;

    g_ptr_array_add(table->engines, g_strdup(state->engine));
    g_hash_table_remove_all(state->by_key);
    g_ptr_array_set_size(state->keys, 0);
    for (guint row = 0; row < table->n_rows; row++) {
        times[row] = runs[row].time ? runs[row].time : mb_status_cell(runs[row].status);
        if (runs[row].status != MB_RUN_FINISHED)
            continue;
        read_output(state, row, runs[row].output);
        set_cell(state, row, "maxrss", runs[row].maxrss);
        settle_answer(state, row, runs[row].answer);
        if (!settle_statistics(state, row, error))
            return false;
    }
    if ((guint64)table->columns->len * table->n_rows > MAX_CELLS)
        return mb_fail(error, MB_ERROR_INVALID,
                       "%s: %s prints too many different keys for a table; choose some with "
                       "'madbench table --keys'",
                       mb_tasks_name(table->reader), state->engine);
    fill_gaps(state, runs);
    return true;
}

static void add_ticks(mb_engine_table *table, const mb_engine_runs *runs)
{
    const char **cells = mb_engine_table_add(table, g_strdup("T"))->cells;

    for (guint row = 0; row < table->n_rows; row++) {
        cells[row] = "T";
        for (guint e = 0; e < runs->runs->len; e++) {
            const GArray *of_engine = runs->runs->pdata[e];
            if (g_array_index(of_engine, mb_engine_run, row).status == MB_RUN_MISSING)
                cells[row] = "F";
        }
    }
}

static void add_names(mb_engine_table *table, const mb_engine_runs *runs)
{
    for (guint i = 0; i < runs->max_parameters; i++) {
        mb_engine_column *column =
            mb_engine_table_add(table, i ? g_strdup_printf("name%u", i + 1) : g_strdup("name"));
        for (guint row = 0; row < table->n_rows; row++) {
            mb_instance instance = g_array_index(runs->instances, mb_instance, row);
            column->cells[row] = i < instance.n ? runs->parameters->pdata[instance.first + i] : "";
        }
        g_ptr_array_add(table->names, column);
    }
}

bool mb_tabulate(mb_engine_table *table, const mb_tasks_row *row, const mb_tabulation *how,
                 const mb_warnings *warnings, GError **error)
{
    g_autoptr(mb_engine_runs) runs =
        mb_engine_runs_read(table->reader, row, how->n_parameters, warnings, error);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) repeated = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) file_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) statistics = g_string_new(NULL);
    g_autoptr(GString) bare_answers = g_string_new(NULL);
    tabulator state = {table,  how,      warnings,   NULL,         keys,
                       by_key, repeated, statistics, bare_answers, file_names};

    if (!runs)
        return false;
    table->n_rows = runs->instances->len;
    if (how->tick)
        add_ticks(table, runs);
    add_names(table, runs);
    for (guint e = 0; e < runs->engines->len; e++) {
        const GArray *of_engine = runs->runs->pdata[e];
        state.engine = runs->engines->pdata[e];
        if (!add_engine(&state, &g_array_index(of_engine, mb_engine_run, 0), error))
            return false;
    }
    return true;
}
