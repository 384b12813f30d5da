#include "analysis/stored_run.h"

#include <string.h>

#include "analysis/stored_pipeline.h"
#include "analysis/stored_sweep.h"
#include "config/pipeline_test.h"
#include "store/roster.h"
#include "store/sweep_paths.h"
#include "store/try.h"
#include "util/files.h"
#include "util/text.h"

const char *mb_field_name(mb_field field)
{
    static const char *const names[MB_N_FIELDS] = {
        "test",       "run",           "try",          "timestamp",
        "step",       "invocation_id", "execution_id", "repetition",
        "exit_code",  "wall_time",     "cache",        "materialization_time",
        "total_time", "status",        "wall_s",       "user_s",
        "sys_s",      "maxrss_kb",     "node",         "cpus",
        "gpus",       "slurm_step",    "foreign_cpu",  "host",
        "cpu_model",  "gpu_model",     "git_sha",      "git_dirty",
        "note",
    };

    return names[field];
}

static void name_gpus(const mb_value *hardware)
{
    const mb_value *gpus = mb_get(hardware, "gpus");
    g_autoptr(GPtrArray) models = mb_texts_new();

    for (size_t i = 0; i < mb_length(gpus); i++)
        mb_texts_add_once(models, mb_get_text(mb_item(gpus, i), "name"));
    if (models->len > 0)
        mb_set((mb_value *)hardware, "gpu_model", mb_string_take(mb_texts_join(models, " + ")));
}

static void read_tries(mb_stored_run *run)
{
    g_autoptr(GArray) numbers = mb_try_numbers(run->folder);

    for (guint i = 0; i < numbers->len; i++) {
        g_autoptr(mb_try) try = mb_try_load(run->folder, g_array_index(numbers, unsigned, i));
        mb_set(try->record, "try", mb_int(try->number));
        mb_set(try->record, "dir", mb_string(try->dir));
        mb_append(run->records, mb_value_ref(try->record));
        run->is_cut_short =
            run->pipeline && !mb_try_is_from_python(try) && mb_try_ending(try) != MB_TRY_FINISHED;
    }
}

static void complete_records(mb_stored_run *run)
{
    read_tries(run);
    for (size_t i = 0; i < mb_length(run->records); i++) {
        const mb_value *record = mb_item(run->records, i), *nodes = mb_get(record, "nodes");
        g_autofree char *path =
            g_build_filename(mb_get_text(record, "dir"), MB_MEASUREMENTS_CSV, NULL);
        run->is_measured |= g_file_test(path, G_FILE_TEST_EXISTS);
        name_gpus(mb_get(record, "hardware"));
        for (size_t n = 0; n < mb_length(nodes); n++)
            name_gpus(mb_get(mb_item(nodes, n), "hardware"));
    }
}

static void clear_part(void *part)
{
    g_ptr_array_unref(((mb_part *)part)->columns);
}

static mb_stored_run *open_folder(const char *path, GError **error)
{
    g_autoptr(mb_stored_run) run = g_new(mb_stored_run, 1);

    *run = (mb_stored_run){.folder = mb_run_folder_open(path, error),
                           .parts = g_array_new(FALSE, FALSE, sizeof(mb_part)),
                           .records = mb_list()};
    g_array_set_clear_func(run->parts, clear_part);
    if (!run->folder)
        return NULL;
    run->name = strrchr(run->folder->dir, '/') + 1;
    return g_steal_pointer(&run);
}

mb_stored_run *mb_stored_run_beside(const char *tasks_path)
{
    g_autofree char *path = mb_tasks_run_dir(tasks_path);
    mb_stored_run *run = open_folder(path, NULL);

    if (run)
        complete_records(run);
    return run;
}

mb_stored_run *mb_stored_run_open(const char *path, GError **error)
{
    g_autoptr(mb_stored_run) run = open_folder(path, error);

    if (!run)
        return NULL;

    g_autofree char *copy = g_build_filename(run->folder->dir, MB_TEST_COPY, NULL);
    mb_test_file *file = mb_test_file_load(copy, error);
    if (!file)
        return NULL;
    run->test = file->root;
    run->test_name = mb_word(mb_get(file->root, "name"));
    if (!(mb_is_pipeline(file) ? mb_stored_pipeline_take(run, file, error)
                               : mb_stored_sweep_take(run, file, error)))
        return NULL;
    complete_records(run);
    return g_steal_pointer(&run);
}

void mb_stored_run_free(mb_stored_run *run)
{
    if (!run)
        return;
    mb_run_folder_free(run->folder);
    mb_sweep_free(run->sweep);
    mb_test_file_free(run->pipeline);
    g_array_unref(run->parts);
    mb_value_unref(run->records);
    g_free(run);
}
