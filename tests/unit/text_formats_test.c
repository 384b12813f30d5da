/* Numbers, durations, templates, proc cards and worker frames as text and back. */
#include "unit.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/wire.h"
#include "config/proc_card.h"
#include "plan/template.h"
#include "util/number.h"
#include "util/text.h"
#include "util/yaml_read.h"

static void reals_print_as_python_prints_them(void **state)
{
    static const struct {
        double number;
        const char *text;
    } cases[] = {{0.1, "0.1"},
                 {42, "42.0"},
                 {1e-4, "0.0001"},
                 {1e-7, "1e-07"},
                 {1e16, "1e+16"},
                 {1e15, "1000000000000000.0"},
                 {-0.0, "-0.0"},
                 {7.0 / 3, "2.3333333333333335"},
                 {12345678901234568.0, "1.2345678901234568e+16"}};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(mb_format_real(cases[i].number).text, cases[i].text);
    for (int i = 0; i < 10000; i++) {
        double number = ldexp(g_rand_double(random), g_rand_int_range(random, -80, 80));
        assert_true(g_ascii_strtod(mb_format_real(number).text, NULL) == number);
    }
    assert_string_equal(mb_format_seconds(0, 2).text, "0.0");
    assert_string_equal(mb_format_seconds(199 * MB_MILLISECOND, 2).text, "0.2");
    assert_string_equal(mb_format_seconds(10 * MB_SECOND, 2).text, "10.0");
}

static void decimals_of_any_length_read_as_strtod_reads_them(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double number;

    for (int i = 0; i < 100000; i++) {
        char text[24] = "";
        int length = g_rand_int_range(random, 2, 20);
        for (int at = 0; at < length; at++)
            text[at] = (char)g_rand_int_range(random, '0', '9' + 1);
        text[g_rand_int_range(random, 0, length + 1)] = '.';
        assert_true(mb_parse_real(text, &number) && number == g_ascii_strtod(text, NULL));
    }
    for (const char *const *text = (const char *[]){"", ".", "1.2.3", "1,5", "0x1", "nan", NULL};
         *text; text++)
        assert_false(mb_parse_real(*text, &number));
}

static void durations_and_sizes_take_their_usual_spellings(void **state)
{
    static const struct {
        const char *text;
        uint64_t ms; /* 0 if it is refused */
    } durations[] = {{"90", 90000},
                     {"1.5s", 1500},
                     {"200ms", 200},
                     {"10 min", 600000},
                     {"1h30m", 5400000},
                     {"1:30", 90000},
                     {"10:00:00", 36000000},
                     {"1-00:00:01", 86401000},
                     {"0", 0},
                     {"-5", 0},
                     {"1,5", 0},
                     {"5x", 0},
                     {"1:2:3:4", 0},
                     {"", 0},
                     {"1e99", 0}};
    uint64_t result;

    for (size_t i = 0; i < G_N_ELEMENTS(durations); i++)
        assert_int_equal(mb_parse_duration(durations[i].text, MB_SECOND, &result) ? result : 0,
                         durations[i].ms * MB_MILLISECOND);
    assert_true(mb_parse_size("1.5GiB", 0, &result) && result == UINT64_C(3) << 29);
    assert_true(mb_parse_size("200 mb", 0, &result) && result == 200 << 20);
    assert_true(mb_parse_size("2", 1 << 30, &result) && result == UINT64_C(2) << 30);
    assert_false(mb_parse_size("2", 0, &result));
    assert_false(mb_parse_size("2Q", 0, &result));
}

static void templates_follow_pythons_format_rules(void **state)
{
    static const char source[] = "{n: 7, m: -7, x: 1.25, s: ab}";
    static const char *const cases[][2] = {
        {"{n:03d}", "007"},
        {"{m:04}", "-007"},
        {"{x:.1f}", "1.2"},
        {"{x:.2e}", "1.25e+00"},
        {"{s:_>4}", "__ab"},
        {"{s:^5}", " ab  "},
        {"{n:+}{s:.1}", "+7a"},
        {"{{{n}}}", "{7}"},
        {"{x:d}", NULL},
        {"{}", NULL},
        {"}", NULL},
        {"{n:99999}", NULL},
    };
    g_autoptr(mb_value) args = mb_yaml_parse("args", source, strlen(source), NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(mb_value) template = mb_string(cases[i][0]);
        g_autofree char *filled = mb_template_fill(template, args, false, NULL);
        assert_string_equal(filled ? filled : "refused", cases[i][1] ? cases[i][1] : "refused");
    }
}

static void a_proc_card_names_its_folders(void **state)
{
    g_autoptr(GPtrArray) folders = mb_proc_card_outputs(
        "# output no\noutput standalone_cpp a -f\r\ngenerate x; output b --hel_recycling=False\n"
        "output madevent\noutput\noutput_not c");
    g_autofree char *joined = mb_texts_join(folders, "|");

    assert_string_equal(joined, "a|b||");
}

static void append_bytes(void *string, const void *bytes, size_t size)
{
    g_string_append_len(string, bytes, (gssize)size);
}

static void a_frame_survives_noise_and_no_part_of_one_is_taken(void **state)
{
    mb_task sent = {.argv = (const char *[]){"/p", "", "a\nb", NULL},
                    .env = (const char *[]){"A=1", NULL},
                    .cpus = "0-3",
                    .timeout_ns = 5};
    g_autoptr(GString) payload = g_string_new(NULL);
    g_autoptr(GString) stream = g_string_new("Welcome to the cluster \x1e\n");
    mb_frame frame;
    mb_task got;
    size_t used;

    mb_task_encode(&sent, append_bytes, payload);

    mb_frame_header header = mb_frame_header_for(MB_FRAME_TASK, payload->len);
    append_bytes(stream, &header, sizeof header);
    append_bytes(stream, payload->str, payload->len);
    g_string_append_c(stream, MB_FRAME_END);
    for (size_t size = 0; size < stream->len; size++)
        assert_false(mb_frame_find(stream->str, size, &frame, &used));
    for (size_t size = 0; size < payload->len; size++)
        assert_null(mb_task_decode(payload->str, size, &got));
    assert_true(mb_frame_find(stream->str, stream->len, &frame, &used));
    assert_int_equal(used, stream->len);

    g_autofree void *words = mb_task_decode(frame.payload, frame.size, &got);
    assert_non_null(words);
    assert_string_equal(got.argv[2], "a\nb");
    assert_string_equal(got.cpus, "0-3");
    assert_true(!got.argv[3] && !got.env[1] && !got.numa && got.timeout_ns == 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_print_as_python_prints_them),
        cmocka_unit_test(decimals_of_any_length_read_as_strtod_reads_them),
        cmocka_unit_test(durations_and_sizes_take_their_usual_spellings),
        cmocka_unit_test(templates_follow_pythons_format_rules),
        cmocka_unit_test(a_proc_card_names_its_folders),
        cmocka_unit_test(a_frame_survives_noise_and_no_part_of_one_is_taken),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
