#include "analysis/results.h"

#include <string.h>

#include "analysis/stored_pipeline.h"
#include "analysis/stored_sweep.h"
#include "store/run_search.h"

static mb_column *column_at(const mb_results *results, guint column)
{
    return &g_array_index(results->columns, mb_column, column);
}

const mb_column *mb_results_column(const mb_results *results, guint column)
{
    return column_at(results, column);
}

int mb_results_find(const mb_results *results, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(results->column_numbers, name)) - 1;
}

static void name_column(mb_results *results, guint column, char *name)
{
    column_at(results, column)->name = name;
    g_hash_table_insert(results->column_numbers, name, GUINT_TO_POINTER(column + 1));
}

static bool holds_text(const mb_value *axis)
{
    for (size_t i = 0; i < mb_length(axis); i++) {
        if (mb_kind_of(mb_item(axis, i)) == MB_STRING)
            return true;
    }
    return mb_kind_of(axis) == MB_STRING;
}

static void add_own_columns(mb_results *results, const mb_stored_run *run, const mb_part *part)
{
    for (guint i = 0; i < part->columns->len; i++) {
        const char *name = part->columns->pdata[i];
        if (mb_results_find(results, name) < 0) {
            g_array_set_size(results->columns, results->columns->len + 1);
            name_column(results, results->columns->len - 1, g_strdup(name));
        }

        mb_column *column = column_at(results, (guint)mb_results_find(results, name));
        column->is_used = true;
        column->is_dimension |= i < part->n_dimensions;
        column->is_text |=
            i < part->n_dimensions
                ? !strcmp(name, MB_VERSION_KEY) || holds_text(mb_get(run->axes, name))
                : !g_strcmp0(mb_get_text(mb_get(part->keys, "outputs"), name), "string");
    }
}

static void add_fields(mb_results *results)
{
    static const mb_field texts[] = {MB_FIELD_TEST,       MB_FIELD_RUN,     MB_FIELD_STEP,
                                     MB_FIELD_NODE,       MB_FIELD_CPUS,    MB_FIELD_GPUS,
                                     MB_FIELD_SLURM_STEP, MB_FIELD_HOST,    MB_FIELD_CPU_MODEL,
                                     MB_FIELD_GPU_MODEL,  MB_FIELD_GIT_SHA, MB_FIELD_NOTE};
    static const mb_field of_pipelines[] = {MB_FIELD_STEP, MB_FIELD_EXECUTION, MB_FIELD_CACHE,
                                            MB_FIELD_MATERIALIZATION_TIME, MB_FIELD_TOTAL_TIME};
    guint n_sweeps = 0;

    for (guint i = 0; i < results->runs->len; i++)
        n_sweeps += ((mb_stored_run *)results->runs->pdata[i])->sweep != NULL;
    for (mb_field field = 0; field < MB_N_FIELDS; field++) {
        bool is_taken = mb_results_find(results, mb_field_name(field)) >= 0;
        name_column(results, field,
                    g_strconcat(is_taken ? "madbench_" : "", mb_field_name(field), NULL));
        column_at(results, field)->is_used = field != MB_FIELD_INVOCATION || n_sweeps > 0;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        column_at(results, texts[i])->is_text = true;
    for (size_t i = 0; i < G_N_ELEMENTS(of_pipelines); i++)
        column_at(results, of_pipelines[i])->is_used = n_sweeps < results->runs->len;
}

static bool open_runs(mb_results *results, char **operands, bool latest_only,
                      const mb_warnings *warnings, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (; *operands; operands++) {
        g_autoptr(GPtrArray) paths = mb_find_runs(*operands, warnings, error);
        if (!paths)
            return false;
        for (guint i = latest_only ? paths->len - 1 : 0; i < paths->len; i++) {
            g_autoptr(mb_stored_run) run = mb_stored_run_open(paths->pdata[i], error);
            if (!run)
                return false;
            if (!latest_only && g_hash_table_contains(seen, run->folder->dir))
                continue;
            g_hash_table_add(seen, run->folder->dir);
            g_ptr_array_add(results->runs, g_steal_pointer(&run));
        }
    }
    return true;
}

mb_results *mb_results_open(char **operands, bool latest_only, const mb_warnings *warnings,
                            GError **error)
{
    g_autoptr(mb_results) results = g_new(mb_results, 1);

    *results =
        (mb_results){.runs = g_ptr_array_new_with_free_func((GDestroyNotify)mb_stored_run_free),
                     .columns = g_array_new(FALSE, TRUE, sizeof(mb_column)),
                     .column_numbers = g_hash_table_new(g_str_hash, g_str_equal)};
    g_array_set_size(results->columns, MB_N_FIELDS);
    if (!open_runs(results, operands, latest_only, warnings, error))
        return NULL;
    for (guint r = 0; r < results->runs->len; r++) {
        const mb_stored_run *run = results->runs->pdata[r];
        for (guint p = 0; p < run->parts->len; p++)
            add_own_columns(results, run, &g_array_index(run->parts, mb_part, p));
    }
    add_fields(results);
    return g_steal_pointer(&results);
}

void mb_results_free(mb_results *results)
{
    if (!results)
        return;
    for (guint i = 0; i < results->columns->len; i++)
        g_free(column_at(results, i)->name);
    g_hash_table_unref(results->column_numbers);
    g_array_unref(results->columns);
    g_ptr_array_unref(results->runs);
    g_free(results);
}

typedef struct {
    const mb_results *results;
    mb_result_visitor *visit;
    void *context;
    guint run;
    const char **cells;
    /* What holds for many rows in succession: */
    const mb_part *part;
    GArray *positions; /* of the part's columns */
    const mb_value *record;
    GString *node;
    const char *origin[MB_N_FIELDS];
} joiner;

static void enter_part(joiner *state, const mb_part *part)
{
    state->part = part;
    for (guint i = MB_N_FIELDS; i < state->results->columns->len; i++)
        state->cells[i] = "";
    g_array_set_size(state->positions, part->columns->len);
    for (guint i = 0; i < part->columns->len; i++)
        g_array_index(state->positions, int, i) =
            mb_results_find(state->results, part->columns->pdata[i]);
}

static void enter_origin(joiner *state, const mb_stored_run *run, const mb_value *record,
                         const char *node)
{
    const mb_value *hardware = mb_get(record, "hardware"), *nodes = mb_get(record, "nodes");
    const char **origin = state->origin;

    for (size_t i = 0; i < mb_length(nodes); i++) {
        const mb_value *entry = mb_item(nodes, i);
        if (g_strcmp0(mb_get_text(entry, "name"), node) == 0 && mb_get(entry, "hardware"))
            hardware = mb_get(entry, "hardware");
    }
    state->record = record;
    g_string_assign(state->node, node);
    origin[MB_FIELD_TEST] = run->test_name;
    origin[MB_FIELD_RUN] = run->name;
    origin[MB_FIELD_TRY] = mb_get_text(record, "try");
    origin[MB_FIELD_HOST] = mb_get_text(hardware, "hostname");
    origin[MB_FIELD_CPU_MODEL] = mb_get_text(hardware, "cpu_model");
    origin[MB_FIELD_GPU_MODEL] = mb_get_text(hardware, "gpu_model");
    origin[MB_FIELD_GIT_SHA] = mb_get_text(record, "git_sha");
    origin[MB_FIELD_GIT_DIRTY] = mb_get_text(record, "git_dirty");
    origin[MB_FIELD_NOTE] =
        mb_get_text(mb_get(record, "note") ? record : mb_item(run->records, 0), "note");
}

static void join(void *context, const mb_repetition *repetition)
{
    joiner *state = context;
    const mb_stored_run *run = state->results->runs->pdata[state->run];
    const mb_part *part = &g_array_index(run->parts, mb_part, repetition->part);
    const char *node = repetition->fields[MB_FIELD_NODE] ? repetition->fields[MB_FIELD_NODE] : "";

    if (part != state->part || repetition->record != state->record ||
        strcmp(node, state->node->str) != 0)
        enter_origin(state, run, repetition->record, node);
    if (part != state->part)
        enter_part(state, part);
    for (mb_field field = 0; field < MB_N_FIELDS; field++) {
        const char *text =
            repetition->fields[field] ? repetition->fields[field] : state->origin[field];
        state->cells[field] = text ? text : "";
    }
    state->cells[MB_FIELD_REPETITION] += strspn(state->cells[MB_FIELD_REPETITION], "0");
    for (guint i = 0; i < part->columns->len; i++)
        state->cells[g_array_index(state->positions, int, i)] =
            repetition->cells[i] ? repetition->cells[i] : "";
    state->visit(state->context, &(mb_result){state->run, repetition, state->cells});
}

bool mb_results_each(const mb_results *results, mb_result_visitor *visit, void *context,
                     const mb_warnings *warnings, GError **error)
{
    g_autofree const char **cells = g_new0(const char *, results->columns->len);
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GString) node = g_string_new(NULL);
    joiner state = {results, visit, context, .cells = cells, .positions = positions, .node = node};

    for (; state.run < results->runs->len; state.run++) {
        const mb_stored_run *run = results->runs->pdata[state.run];
        if (!(run->sweep ? mb_stored_sweep_each : mb_stored_pipeline_each)(run, join, &state,
                                                                           warnings, error))
            return false;
    }
    return true;
}
