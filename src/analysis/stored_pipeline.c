#include "analysis/stored_pipeline.h"

#include <string.h>

#include "store/journal.h"
#include "store/pipeline_paths.h"
#include "store/sweep_paths.h"
#include "util/csv.h"
#include "util/files.h"
#include "util/text.h"

/* The columns that end every results_STEP.csv. A dimension may share a name with one of them. */
static const mb_field closing_fields[] = {MB_FIELD_STATUS,
                                          MB_FIELD_EXIT_CODE,
                                          MB_FIELD_CACHE,
                                          MB_FIELD_WALL_TIME,
                                          MB_FIELD_MATERIALIZATION_TIME,
                                          MB_FIELD_TOTAL_TIME,
                                          MB_FIELD_EXECUTION};
#define N_CLOSING G_N_ELEMENTS(closing_fields)

static char *results_path(const mb_stored_run *run, const char *step)
{
    g_autofree char *name = mb_step_table_name(step, false);

    return g_build_filename(run->folder->dir, name, NULL);
}

static bool add_step(mb_stored_run *run, const mb_value *step, GError **error)
{
    const char *id = mb_word(mb_get(step, "id"));
    g_autofree char *path = results_path(run, id);

    /* A run that is still queued has no files. */
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;

    g_autoptr(mb_csv_reader) reader = mb_csv_open(path, error);
    if (!reader)
        return false;
    mb_csv_next(reader);

    const GPtrArray *header = mb_csv_header(reader);
    int repetition = mb_csv_column(reader, "repetition"),
        closing = (int)header->len - (int)N_CLOSING;
    if (repetition < 0 || repetition >= closing || mb_csv_column(reader, "status") != closing)
        return mb_fail(error, MB_ERROR_INVALID,
                       "%s:1: expected the columns of a step, from repetition to execution_id; "
                       "restore the file, with commas between its cells",
                       mb_path_for_display(path));

    const mb_value *stats = mb_get(step, "stats");
    mb_part part = {id, step, mb_texts_new(), (guint)repetition, mb_length(stats) ? stats : NULL};
    for (int i = 0; i < closing; i++) {
        if (i != repetition)
            g_ptr_array_add(part.columns, g_strdup(header->pdata[i]));
    }
    g_array_append_val(run->parts, part);
    return true;
}

bool mb_stored_pipeline_take(mb_stored_run *run, mb_test_file *file, GError **error)
{
    const mb_value *steps = mb_get(file->root, "steps");

    mb_run_folder_nest_tries(run->folder, MB_ATTEMPTS_DIR);
    run->pipeline = file;
    run->axes = mb_get(file->root, "matrix");
    for (size_t i = 0; i < mb_length(steps); i++) {
        if (!add_step(run, mb_item(steps, i), error))
            return false;
    }
    return true;
}

typedef struct {
    const mb_value *record;
    const char *cells[MB_N_MEASURED];
} measurement;

typedef struct {
    const mb_stored_run *run;
    mb_repetition_visitor *visit;
    void *context;
    const mb_warnings *warnings;
    GHashTable *measurements; /* by execution and repetition; the latest of each */
    GStringChunk *texts;
    GString *key;
} walk;

static const char *key_for(walk *state, const char *execution, const char *repetition)
{
    g_string_append_c(g_string_assign(state->key, execution), ' ');
    return g_string_append(state->key, repetition + strspn(repetition, "0"))->str;
}

static void read_measurements(walk *state, const mb_value *record)
{
    g_autofree char *path = g_build_filename(mb_get_text(record, "dir"), MB_MEASUREMENTS_CSV, NULL);
    g_autoptr(mb_csv_reader) reader = mb_csv_open(path, NULL);
    int columns[MB_N_MEASURED];

    if (!reader || !mb_csv_next(reader))
        return;
    for (int i = 0; i < MB_N_MEASURED; i++)
        columns[i] = mb_csv_column(reader, mb_field_name(MB_FIELD_STATUS + i));

    int execution = mb_csv_column(reader, "execution_id"),
        repetition = mb_csv_column(reader, "repetition");
    do {
        const char *key =
            key_for(state, mb_csv_cell(reader, execution), mb_csv_cell(reader, repetition));
        measurement *entry = g_new(measurement, 1);
        entry->record = record;
        for (int i = 0; i < MB_N_MEASURED; i++)
            entry->cells[i] = g_string_chunk_insert(state->texts, mb_csv_cell(reader, columns[i]));
        g_hash_table_insert(state->measurements, g_string_chunk_insert(state->texts, key), entry);
    } while (mb_csv_next(reader));
}

/* Statuses get the words of measurements.csv, so that all runs can be filtered alike. */
static void join_measurement(walk *state, mb_repetition *repetition)
{
    const char **fields = repetition->fields;
    const measurement *found =
        g_hash_table_lookup(state->measurements, key_for(state, fields[MB_FIELD_EXECUTION],
                                                         fields[MB_FIELD_REPETITION]));
    bool succeeded = strcmp(fields[MB_FIELD_STATUS], "success") == 0;

    if (succeeded || strcmp(fields[MB_FIELD_STATUS], "failed") == 0)
        fields[MB_FIELD_STATUS] = mb_status_name(succeeded ? MB_FINISHED : MB_ERRORED);
    /* What was restored from the cache, or never ran, has no time of its own. */
    if (!found || !*fields[MB_FIELD_WALL_TIME])
        return;
    repetition->record = found->record;
    /* A script may exit 0 and still fail its step, as by lacking an output. */
    if (!succeeded && strcmp(found->cells[0], mb_status_name(MB_FINISHED)) != 0)
        fields[MB_FIELD_STATUS] = found->cells[0];
    for (int i = 1; i < MB_N_MEASURED; i++)
        fields[MB_FIELD_STATUS + i] = found->cells[i];
}

static bool walk_step(walk *state, guint index, GError **error)
{
    const mb_part *part = &g_array_index(state->run->parts, mb_part, index);
    g_autofree char *path = results_path(state->run, part->step);
    g_autoptr(mb_csv_reader) reader = mb_csv_open(path, error);
    g_autofree const char **cells = g_new0(const char *, part->columns->len + 1);

    if (!reader)
        return false;
    while (mb_csv_next(reader)) {
        mb_repetition repetition = {.part = index,
                                    .rank = mb_csv_line(reader),
                                    .has_row = true,
                                    .record = mb_item(state->run->records, 0),
                                    .fields[MB_FIELD_STEP] = part->step,
                                    .cells = cells};
        if (!mb_csv_row_fits(reader)) {
            mb_warn(state->warnings, "%s:%u: this row is damaged, and does not count",
                    mb_path_for_display(path), mb_csv_line(reader));
            continue;
        }
        for (guint i = 0; i < part->columns->len; i++)
            cells[i] = mb_csv_cell(reader, (int)(i + (i >= part->n_dimensions)));
        repetition.fields[MB_FIELD_REPETITION] = mb_csv_cell(reader, (int)part->n_dimensions);
        for (guint i = 0; i < N_CLOSING; i++)
            repetition.fields[closing_fields[i]] =
                mb_csv_cell(reader, (int)(part->columns->len + 1 + i));
        join_measurement(state, &repetition);
        repetition.fields[MB_FIELD_TIMESTAMP] = mb_get_text(repetition.record, "timestamp");
        state->visit(state->context, &repetition);
    }
    mb_csv_warn_if_torn(reader, state->warnings);
    return true;
}

bool mb_stored_pipeline_each(const mb_stored_run *run, mb_repetition_visitor *visit, void *context,
                             const mb_warnings *warnings, GError **error)
{
    g_autoptr(GHashTable) measurements =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1U << 16);
    g_autoptr(GString) key = g_string_new(NULL);
    walk state = {run, visit, context, warnings, measurements, texts, key};

    for (size_t i = 0; i < mb_length(run->records); i++)
        read_measurements(&state, mb_item(run->records, i));
    for (guint i = 0; i < run->parts->len; i++) {
        if (!walk_step(&state, i, error))
            return false;
    }
    return true;
}
