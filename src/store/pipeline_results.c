#include "store/pipeline_results.h"

#include <string.h>

#include "store/fingerprint.h"
#include "util/files.h"
#include "util/json.h"
#include "util/yaml_write.h"

#define INPUT_LIST "staged_inputs.json"

bool mb_pipeline_write_metadata(const mb_run_folder *folder, const char *name, GError **error)
{
    g_autoptr(mb_try) first = mb_try_reference(folder);
    g_autoptr(mb_value) machine = mb_map();

    if (first) {
        mb_set(machine, "hardware", mb_value_ref(mb_get(first->record, "hardware")));
        mb_set(machine, "software", mb_value_ref(mb_get(first->record, "software")));
    }
    return mb_metadata_write_with(folder, name, machine, error);
}

bool mb_pipeline_keep_sources(const mb_pipeline_test *test, const mb_run_folder *folder,
                              GError **error)
{
    g_autofree char *dir = mb_pipeline_sources_dir(folder);

    for (size_t i = 0; i < mb_length(test->source_texts); i++) {
        const char *text = mb_text(mb_item(test->source_texts, i));
        g_autofree char *path = mb_path_from(dir, mb_text(mb_key(test->source_texts, i)));
        g_autofree char *parent = g_path_get_dirname(path);
        if (!g_file_test(path, G_FILE_TEST_EXISTS) &&
            (!mb_dir_ensure(parent, error) || !mb_file_replace(path, text, strlen(text), error)))
            return false;
    }
    return true;
}

bool mb_pipeline_keep_input_list(const mb_try *try, const mb_value *inputs, GError **error)
{
    g_autofree char *path = g_build_filename(try->dir, INPUT_LIST, NULL);
    g_autofree char *text = mb_json_dump(inputs, MB_JSON_INDENTED);

    return mb_length(inputs) == 0 || mb_file_replace(path, text, strlen(text), error);
}

bool mb_pipeline_write_audit(const mb_try *try, GError **error)
{
    g_autofree char *path = g_build_filename(try->logs_dir, "try.yml", NULL);

    return !g_file_test(try->logs_dir, G_FILE_TEST_IS_DIR) ||
           mb_yaml_save(path, try->record, error);
}

static mb_value *input_list(const mb_try *try)
{
    g_autofree char *path = g_build_filename(try->dir, INPUT_LIST, NULL);
    mb_value *inputs = mb_json_load(path, MB_MAX_SOURCE_BYTES, NULL);

    if (!inputs)
        inputs = mb_value_ref(mb_get(try->record, "staged_inputs"));
    return inputs ? inputs : mb_list();
}

static mb_value *describe_sources(const mb_pipeline_test *test)
{
    mb_value *sources = mb_map();

    for (size_t i = 0; i < mb_length(test->sources); i++) {
        const char *path = mb_get_text(mb_item(test->sources, i), "source");
        mb_value *source = mb_set(sources, mb_text(mb_key(test->sources, i)), mb_map());
        mb_merge(source, mb_item(test->sources, i));
        mb_set(source, "retained_path",
               mb_string_take(g_strconcat(MB_SOURCES_DIR "/", path, NULL)));
        mb_set(source, "sha256",
               mb_string_take(g_compute_checksum_for_string(
                   G_CHECKSUM_SHA256, mb_get_text(test->source_texts, path), -1)));
    }
    return sources;
}

static mb_value *list_attempts(const mb_run_folder *folder, const mb_try *only_try)
{
    g_autoptr(GArray) numbers = mb_try_numbers(folder);
    mb_value *attempts = mb_list();

    for (guint i = 0; i < numbers->len; i++) {
        unsigned number = g_array_index(numbers, unsigned, i);
        g_autofree char *report =
            g_strdup_printf(MB_ATTEMPTS_DIR "/try_%u/" MB_REPORT_JSON, number);
        g_autofree char *path = g_build_filename(folder->dir, report, NULL);
        if (only_try ? number != only_try->number : !g_file_test(path, G_FILE_TEST_EXISTS))
            continue;

        mb_value *attempt = mb_append(attempts, mb_map());
        mb_set(attempt, "id", mb_string_take(g_strdup_printf("try_%u", number)));
        mb_set(attempt, "report", mb_string(report));
    }
    return attempts;
}

/* A report is written piece by piece, so that its long lists are never held whole. */
typedef struct {
    FILE *stream;
    GString *text;
    bool list_has_items;
} report_writer;

static void emit(report_writer *out, const mb_value *value, unsigned depth)
{
    mb_json_append(g_string_truncate(out->text, 0), value, MB_JSON_INDENTED, depth);
    fwrite(out->text->str, 1, out->text->len, out->stream);
}

static void put_taken(report_writer *out, const char *key, mb_value *value)
{
    fprintf(out->stream, ",\n  \"%s\": ", key);
    emit(out, value, 1);
    mb_value_unref(value);
}

static void open_list(report_writer *out, const char *key)
{
    fprintf(out->stream, ",\n  \"%s\": [", key);
    out->list_has_items = false;
}

static void put_item(void *context, const mb_value *item)
{
    report_writer *out = context;

    fputs(out->list_has_items ? ",\n    " : "\n    ", out->stream);
    emit(out, item, 2);
    out->list_has_items = true;
}

static void close_list(const report_writer *out)
{
    fputs(out->list_has_items ? "\n  ]" : "]", out->stream);
}

static void put_head(report_writer *out, const mb_pipeline *pipeline, const mb_run_folder *folder,
                     const mb_try *try)
{
    static const char *const recorded[] = {"note", "git_sha", "hardware", "software"};
    const char *timestamp = mb_get_text(try->record, "timestamp");
    const mb_pipeline_test *test = pipeline->test;

    fputs("{\n  \"schema_version\": 1", out->stream);
    put_taken(out, "name", mb_string(test->name));
    put_taken(out, "description", mb_string(test->description));
    put_taken(out, "timestamp",
              mb_string(try->number == 0 && timestamp ? timestamp : folder->timestamp));
    for (size_t i = 0; i < G_N_ELEMENTS(recorded); i++)
        put_taken(out, recorded[i], mb_value_ref(mb_get(try->record, recorded[i])));
    put_taken(out, "matrix", mb_value_ref(test->matrix));
    put_taken(out, "matrix_sources", describe_sources(test));
    put_taken(out, "zip", mb_value_ref(test->zip));
    open_list(out, "matrix_points");
    for (size_t point = 0; point < mb_grid_n_points(pipeline->grid); point++) {
        g_autoptr(mb_value) values = mb_pipeline_point(pipeline, NULL, point);
        put_item(out, values);
    }
    close_list(out);
    put_taken(out, "staged_inputs", input_list(try));
}

/* The report tells where and on what `described` ran. */
static bool write_set(const mb_result_set *set, const mb_run_folder *folder,
                      const mb_try *described, GError **error)
{
    g_autofree char *path = g_build_filename(set->dir, MB_REPORT_JSON, NULL);
    g_autoptr(mb_draft) draft = mb_draft_open(path, error);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!draft)
        return false;

    report_writer out = {.stream = draft->stream, .text = text};
    put_head(&out, mb_pipeline_ledger_plan(set->ledger), folder, described);
    put_taken(&out, "attempts", list_attempts(folder, set->only_try));
    open_list(&out, "steps");
    if (!mb_pipeline_write_tables(set, put_item, &out, error))
        return false;
    close_list(&out);
    fputs("\n}", out.stream);
    return mb_draft_commit(draft, error);
}

bool mb_pipeline_write_results(const mb_pipeline_ledger *ledger, const mb_run_folder *folder,
                               const mb_try *try, GError **error)
{
    g_autoptr(mb_try) first = mb_try_reference(folder);

    /* An attempt that never reached its nodes may yet be withdrawn, so nothing lists it. */
    if (mb_try_has_started(try) &&
        !write_set(&(mb_result_set){ledger, try->dir, try}, folder, try, error))
        return false;
    return write_set(&(mb_result_set){ledger, folder->dir, NULL}, folder, first ? first : try,
                     error);
}
