#include "unit.h"

#include <string.h>
#include <unistd.h>

#include "store/key_lines.h"
#include "store/tasks_file.h"

static mb_tasks_reader *reader_of(const char *text)
{
    g_autofree char *path = NULL;

    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents(path, text, -1, NULL));

    mb_tasks_reader *reader = mb_tasks_open(path, NULL);
    unlink(path);
    return reader;
}

static void fields_read_back_as_written(void **state)
{
    static const char *const fields[] = {"k: \"v\"", "k: \"v\";w", "", "a\\", "\"", "x\r\ny"};
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        mb_tasks_add(text, fields[i]);
    mb_tasks_end_row(text);
    assert_string_equal(text->str, "k: \\\"v\\\";\"k: \\\"v\\\";w\";;a\\\\;\\\";\"x\r\ny\"\r\n");

    g_autoptr(mb_tasks_reader) reader = reader_of(text->str);
    const mb_tasks_row *row = mb_tasks_next(reader);
    assert_int_equal(row->n_fields, G_N_ELEMENTS(fields));
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        assert_string_equal(row->fields[i], fields[i]);
    assert_null(mb_tasks_next(reader));
}

static void a_torn_row_is_not_whole(void **state)
{
    g_autoptr(mb_tasks_reader) reader = reader_of("a;b\r\n\r\nc;\"d\r\n");

    assert_true(mb_tasks_next(reader)->is_whole);

    const mb_tasks_row *torn = mb_tasks_next(reader);
    assert_false(torn->is_whole);
    assert_int_equal(torn->line, 3);
    assert_int_equal(mb_tasks_whole_size(reader), 7);
}

static void hashes_in_output_are_no_line_breaks(void **state)
{
    const char *output = "a ### b\nends#\n#starts\n\n####\n%{23} 5% #1";
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    g_autoptr(GString) stored = g_string_new(NULL);

    mb_tasks_encode(stored, output, strlen(output));

    char *cursor = stored->str;
    for (char **line = lines; *line; line++)
        assert_string_equal(mb_tasks_decode_line(&cursor), *line);
    assert_null(mb_tasks_decode_line(&cursor));
}

static void lines_are_classified_in_their_context(void **state)
{
    static const struct {
        const char *text;
        mb_line_kind kind;
    } lines[] = {
        {"WARNING: x", MB_LINE_DROPPED},
        {"s SATISFIABLE\r", MB_LINE_ANSWER},
        {"(", MB_LINE_MODEL},
        {"  (define-fun x () String", MB_LINE_MODEL},
        {"    \"a:b\")", MB_LINE_MODEL},
        {"  (define-fun y () String \"c:d\")", MB_LINE_MODEL},
        {")", MB_LINE_DROPPED},
        {"(:time 1", MB_LINE_STATISTICS},
        {" :memory 2)", MB_LINE_STATISTICS},
        {"(:time 1)", MB_LINE_STATISTICS},
        {"nodes: 4", MB_LINE_PAIR},
        {"saturated", MB_LINE_DROPPED},
    };
    mb_key_lines stream = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        assert_int_equal(mb_key_lines_next(&stream, lines[i].text, strlen(lines[i].text)),
                         lines[i].kind);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_read_back_as_written),
        cmocka_unit_test(a_torn_row_is_not_whole),
        cmocka_unit_test(hashes_in_output_are_no_line_breaks),
        cmocka_unit_test(lines_are_classified_in_their_context),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
