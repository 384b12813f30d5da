#include "store/try.h"

#include <errno.h>
#include <string.h>

#include "base/io.h"
#include "store/pipeline_paths.h"
#include "util/files.h"
#include "util/number.h"
#include "util/tarball.h"
#include "util/yaml_read.h"
#include "util/yaml_write.h"

#define MAX_TRY_NUMBER 1000000

static const char *const ending_names[] = {
    [MB_TRY_FINISHED] = "finished",     [MB_TRY_INTERRUPTED] = "interrupted",
    [MB_TRY_TIME_LIMIT] = "time_limit", [MB_TRY_REFUSED] = "refused",
    [MB_TRY_ERROR] = "error",           [MB_TRY_STOPPED] = "stopped",
};

static bool parse_name(const char *name, unsigned *number)
{
    uint64_t parsed;

    if (!name || !g_str_has_prefix(name, "try_") ||
        !mb_parse_count(name + strlen("try_"), &parsed) || parsed > MAX_TRY_NUMBER)
        return false;
    *number = (unsigned)parsed;
    return true;
}

static int compare_numbers(const void *a, const void *b)
{
    return (int)*(const unsigned *)a - (int)*(const unsigned *)b;
}

GArray *mb_try_numbers(const mb_run_folder *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder->tries_dir, 0, NULL);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(unsigned));
    unsigned number;

    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        if (parse_name(name, &number))
            g_array_append_val(numbers, number);
    }
    g_array_sort(numbers, compare_numbers);
    return numbers;
}

unsigned mb_try_next_number(const mb_run_folder *folder)
{
    g_autoptr(GArray) numbers = mb_try_numbers(folder);

    return numbers->len ? g_array_index(numbers, unsigned, numbers->len - 1) + 1 : 0;
}

char *mb_try_dir(const mb_run_folder *folder, unsigned number)
{
    return g_strdup_printf("%s/try_%u", folder->tries_dir, number);
}

mb_try *mb_try_load(const mb_run_folder *folder, unsigned number)
{
    mb_try *try = g_new0(mb_try, 1);

    try->number = number;
    try->name = g_strdup_printf("try_%u", number);
    try->dir = mb_try_dir(folder, number);
    if (folder->logs_dir)
        try->logs_dir = g_build_filename(folder->logs_dir, try->name, NULL);

    g_autofree char *path = g_build_filename(try->dir, "try.yml", NULL);
    g_autoptr(mb_value) stored = mb_yaml_load(path, NULL);
    if (!stored && (stored = mb_python_report_load(try->dir)))
        mb_set(stored, "steps", mb_null());
    try->record = mb_kind_of(stored) == MB_MAP ? mb_value_ref(stored) : mb_map();
    return try;
}

mb_try *mb_try_latest(const mb_run_folder *folder)
{
    unsigned next = mb_try_next_number(folder);

    return next ? mb_try_load(folder, next - 1) : NULL;
}

mb_try *mb_try_reference(const mb_run_folder *folder)
{
    g_autoptr(GArray) numbers = mb_try_numbers(folder);

    for (guint i = 0; i < numbers->len; i++) {
        g_autoptr(mb_try) try = mb_try_load(folder, g_array_index(numbers, unsigned, i));
        if (mb_try_has_started(try))
            return g_steal_pointer(&try);
    }
    return NULL;
}

/* Logs of this number are there if a try's results were deleted, and they are not ours to lose. */
static bool move_aside(const char *path, GError **error)
{
    g_autofree char *aside =
        g_strdup_printf("%s.before-%s", path, mb_format_timestamp(time(NULL)).text);

    return rename(path, aside) == 0 || errno == ENOENT ||
           mb_fail_errno(error, errno, "cannot move aside %s", path);
}

mb_try *mb_try_claim(const mb_run_folder *folder, GError **error)
{
    g_autoptr(mb_try) try = mb_try_load(folder, mb_try_next_number(folder));
    g_autofree char *archive = mb_try_archive_path(folder, try);

    if (!move_aside(try->logs_dir, error) || !move_aside(archive, error))
        return NULL;

    int failure = mb_mkdir_new(try->dir);
    if (failure) {
        mb_set_errno(error, failure, "cannot create the folder %s", try->dir);
        return NULL;
    }
    if (!mb_dir_ensure(try->logs_dir, error)) {
        mb_remove_tree(try->dir);
        return NULL;
    }
    return g_steal_pointer(&try);
}

void mb_try_free(mb_try *try)
{
    if (!try)
        return;
    g_free(try->name);
    g_free(try->dir);
    g_free(try->logs_dir);
    mb_value_unref(try->record);
    g_free(try);
}

bool mb_try_save(const mb_try *try, GError **error)
{
    g_autofree char *path = g_build_filename(try->dir, "try.yml", NULL);

    return mb_yaml_save(path, try->record, error);
}

mb_ending mb_try_ending(const mb_try *try)
{
    for (size_t i = MB_TRY_FINISHED; i < G_N_ELEMENTS(ending_names); i++) {
        if (g_strcmp0(mb_get_text(try->record, "ended"), ending_names[i]) == 0)
            return (mb_ending)i;
    }
    return MB_TRY_OPEN;
}

void mb_try_set_ending(mb_try *try, mb_ending ending, const char *reason)
{
    mb_set(try->record, "ended", mb_string(ending_names[ending]));
    if (reason)
        mb_set(try->record, "reason", mb_string(reason));
}

bool mb_try_has_started(const mb_try *try)
{
    return mb_kind_of(mb_get(try->record, "hardware")) == MB_MAP;
}

bool mb_try_is_batch_job(const mb_try *try)
{
    return mb_get_text(mb_get(try->record, "slurm"), "submission") != NULL;
}

bool mb_try_is_from_python(const mb_try *try)
{
    return mb_try_has_started(try) && !mb_get(try->record, "backend");
}

gint64 mb_try_job_id(const mb_try *try)
{
    return mb_get_int(mb_get(try->record, "slurm"), "job_id", 0);
}

unsigned mb_try_chain_start(const mb_try *try)
{
    unsigned first;

    return parse_name(mb_get_text(try->record, "continues"), &first) ? first : try->number;
}

char *mb_try_main_log(const mb_try *try)
{
    return g_build_filename(try->logs_dir, "main.log", NULL);
}

char *mb_try_archive_path(const mb_run_folder *folder, const mb_try *try)
{
    return g_strdup_printf("%s_try%u.tar.gz", folder->logs_dir, try->number);
}

bool mb_try_archive(const mb_run_folder *folder, const mb_try *try, GError **error)
{
    g_autofree char *path = mb_try_archive_path(folder, try);
    g_autofree char *top_name = g_path_get_basename(path);

    top_name[strlen(top_name) - strlen(".tar.gz")] = '\0';
    return !g_file_test(try->logs_dir, G_FILE_TEST_IS_DIR) ||
           g_file_test(path, G_FILE_TEST_EXISTS) ||
           mb_tarball_write(path, try->logs_dir, top_name, error);
}
