#include "readers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/table_file.h"
#include "base/wire.h"
#include "config/condition.h"
#include "config/engine.h"
#include "config/input_list.h"
#include "plan/pipeline.h"
#include "plan/sweep.h"
#include "store/capture.h"
#include "store/roster.h"
#include "util/csv.h"
#include "util/json.h"
#include "util/text.h"
#include "util/yaml_read.h"
#include "util/yaml_write.h"

/* For the readers that take a path. */
static const char *as_file(const char *bytes, size_t size)
{
    static int fd = -1;
    static char path[32];

    if (fd < 0) {
        fd = memfd_create("input", 0);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    g_assert_true(ftruncate(fd, 0) == 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
    return path;
}

static void check_yaml_reads_back(const mb_value *map)
{
    char *written = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&written, &size);
    mb_yaml_writer *writer = mb_yaml_begin(stream);

    mb_yaml_put_members(writer, map);
    mb_yaml_end(writer);
    fclose(stream);

    g_autoptr(mb_value) again = mb_yaml_parse("written", written, size, NULL);
    g_assert_true(again && mb_value_equal(map, again));
    free(written);
}

static void read_test(const char *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    mb_test_file *file = mb_test_file_parse("test.yml", bytes, size, &error);
    bool is_pipeline = file && mb_get(file->root, "steps");

    if (file)
        check_yaml_reads_back(file->root);

    g_autoptr(mb_pipeline) pipeline =
        is_pipeline ? mb_pipeline_take(file, "/nonexistent", NULL, &error) : NULL;
    g_autoptr(mb_sweep) sweep = file && !is_pipeline ? mb_sweep_take(file, NULL, &error) : NULL;
    g_assert_true((pipeline || sweep) == !error);
}

static void read_condition(const char *bytes, size_t size)
{
    g_autofree char *condition = g_utf8_make_valid(bytes, (gssize)size);
    g_autoptr(mb_value) wrapped = mb_string_take(g_strconcat("${{ ", condition, " }}", NULL));
    g_autofree char *quoted = mb_json_dump(wrapped, MB_JSON_STRICT);
    g_autofree char *test =
        g_strconcat("{name: t, matrix: {n: [1, -2.5, x, ~], m: [{a: {b: [1]}}]},"
                    " steps: [{id: s, script: s, if: ",
                    quoted, "}]}", NULL);

    read_test(test, strlen(test));
}

static void read_json(const char *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(mb_value) value = mb_json_parse(NULL, bytes, size, &error);

    g_assert_true(!value == !!error);
    if (!value)
        return;

    g_autofree char *printed = mb_json_dump(value, MB_JSON_STRICT);
    g_autoptr(mb_value) again = mb_json_parse(NULL, printed, strlen(printed), NULL);
    g_assert_true(again && mb_value_equal(value, again) &&
                  g_utf8_validate(mb_word(value), -1, NULL));
}

static void read_csv(const char *bytes, size_t size)
{
    g_autoptr(mb_csv_reader) reader = mb_csv_open(as_file(bytes, size), NULL);

    while (mb_csv_next(reader)) {
        g_assert_true(mb_csv_row_start(reader) < mb_csv_offset(reader) &&
                      mb_csv_offset(reader) <= (off_t)size);
        g_assert_true(strlen(mb_csv_cell(reader, mb_csv_column(reader, "a"))) < size);
    }
}

static void read_tasks(const char *bytes, size_t size)
{
    const char *path = as_file(bytes, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(mb_engine_table) table = mb_engine_table_load(path, NULL, &error);
    g_autoptr(mb_roster) roster = mb_roster_new();
    guint64 n_left_out;
    g_autofree char *stored = mb_capture(path, true, &n_left_out);
    FILE *nowhere = fopen("/dev/null", "we");

    g_assert_true(!table == !!error && g_utf8_validate(stored, -1, NULL));
    g_assert_true(!mb_roster_read(roster, path, NULL, NULL, NULL) || roster->read_size <= size);
    if (table) {
        mb_engine_table_write_csv(table, nowhere);
        mb_engine_table_write(table, (mb_table_style)0, nowhere);
    }
    fclose(nowhere);
}

/* The same bytes as a config and as a list of instances. */
static void read_engines(const char *bytes, size_t size)
{
    g_autoptr(GString) text = g_string_new_len(bytes, (gssize)size);
    g_autoptr(GError) error = NULL;
    g_autoptr(mb_value) instances = mb_input_list_parse("list", text, NULL, &error);
    g_autoptr(mb_value) config = mb_yaml_parse("config", bytes, size, NULL);
    g_autoptr(mb_value) resolved = config ? mb_engines_resolve(config, NULL, NULL, NULL) : NULL;
    g_autoptr(GArray) engines = mb_engines_new(resolved, NULL);

    g_assert_true(!instances == !!error);
    for (guint i = 0; i < engines->len; i++) {
        const mb_command_line *command = g_array_index(engines, mb_engine, i).command;
        g_autoptr(GPtrArray) argv = mb_texts_new();
        if (mb_command_line_n_parameters(command) > 2)
            continue;
        mb_command_line_fill(command, (char *[]){"a b", "c"}, NULL, argv);
        g_assert_true(argv->len > 0);
    }
}

static void read_frames(const char *bytes, size_t size)
{
    mb_frame frame;
    mb_task task;

    for (size_t used; mb_frame_find(bytes, size, &frame, &used); bytes += used, size -= used) {
        g_autofree void *words = mb_task_decode(frame.payload, frame.size, &task);
        g_assert_true(used <= size && (!words || strlen(task.argv[0]) < frame.size));
    }
}

const mb_fuzzed_reader mb_fuzzed_readers[] = {
    {"test", read_test},     {"condition", read_condition},
    {"json", read_json},     {"csv", read_csv},
    {"tasks", read_tasks},   {"engines", read_engines},
    {"frames", read_frames}, {0},
};
