/* The conditions of pipeline steps mean what they would in Python. */
#include "unit.h"

#include <string.h>

#include "config/condition.h"
#include "util/json.h"

typedef enum { FAILS, HOLDS, REFUSED } verdict;

static mb_value *accept(void *context, const mb_reference *reference, GError **error)
{
    return mb_null();
}

static verdict decide(const char *expression)
{
    const char *json =
        "{\"n\": 2, \"s\": \"cuda\", \"e\": \"\", \"big\": 9007199254740993, "
        "\"p\": {\"id\": \"x\", \"l\": [1, 2]}, \"q\": {\"l\": [1.0, 2], \"id\": \"x\"}}";
    g_autoptr(mb_value) matrix = mb_json_parse(NULL, json, strlen(json), NULL);
    g_autoptr(mb_value) condition = mb_string_take(g_strdup_printf(" ${{ %s }}", expression));
    g_autoptr(GError) error = NULL;
    bool holds = false;
    bool decided = mb_condition_check(condition, &(mb_resolver){.reference = accept}, &error) &&
                   mb_condition_evaluate(condition, matrix, &holds, &error);

    assert_true(decided == (error == NULL));
    return !decided ? REFUSED : holds ? HOLDS : FAILS;
}

static void expect(verdict wanted, const char *const *expressions)
{
    for (; *expressions; expressions++) {
        if (decide(*expressions) != wanted)
            fail_msg("%s gives %d", *expressions, decide(*expressions));
    }
}

static void these_hold(void **state)
{
    expect(HOLDS, (const char *[]){"true",
                                   "matrix.n",
                                   "1 == 1.0 == True",
                                   "-3 < matrix.n <= 2e0",
                                   "1_000 > .5",
                                   "matrix.s in ['cpu', \"cuda\",]",
                                   "matrix.n in (2,)",
                                   "'ud' in matrix.s",
                                   "'id' in matrix.p",
                                   "3 not in matrix.p.l",
                                   "matrix.p.id == 'x'",
                                   "matrix.p == matrix.q",
                                   "matrix.n != '2'",
                                   "not matrix.e and not [] and not None",
                                   "False and False or True",
                                   "not 1 == 2",
                                   "[1, 2] < [1, 3]",
                                   "'a' < 'b'",
                                   "None == null",
                                   "'it\\'s' == \"it's\"",
                                   "(2) == 2",
                                   "matrix.big > 9007199254740992",
                                   "True or matrix.p.absent",
                                   NULL});
}

static void these_fail(void **state)
{
    expect(FAILS,
           (const char *[]){"false", "0.0", "()", "matrix.e", "3 > 2 > 2",
                            "False and (False or True)", "None == 0", "matrix.n in ['2']",
                            "matrix.p.l == [1]", "'absent' in matrix.p and matrix.p.absent", NULL});
}

static void these_are_refused(void **state)
{
    g_autofree char *deep = g_strnfill(100000, '(');

    expect(REFUSED, (const char *[]){"",
                                     "matrix.n + 1",
                                     "matrix.n-1",
                                     "1-1",
                                     "len(matrix.s)",
                                     "True && True",
                                     "matrix.n = 2",
                                     "cuda",
                                     "steps.a.outputs.x",
                                     "inputs.a",
                                     "matrix.",
                                     "'open",
                                     "[1, 2",
                                     "not",
                                     "1 2",
                                     "matrix.s < 2",
                                     "None < None",
                                     "1 in matrix.s",
                                     "1 in 2",
                                     "matrix.p.absent",
                                     "False and +",
                                     deep,
                                     NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(these_hold),
        cmocka_unit_test(these_fail),
        cmocka_unit_test(these_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
