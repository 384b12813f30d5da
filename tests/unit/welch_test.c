#include "unit.h"

#include <glib.h>
#include <math.h>

#include "util/stats.h"

enum { N_POINTS = 100, MAX_REPEAT = 10 };

/* From scipy.stats.ttest_ind_from_stats with equal_var=False. */
static void p_values_are_those_of_scipy(void **state)
{
    static const struct {
        mb_moments target, baseline;
        double p;
    } cases[] = {
        {{10, 1.05, 0.02}, {10, 1, 0.03}, 0.00048218696718814984},
        {{2, 3, 1}, {2, 1, 0.1}, 0.213381221042948},
        {{3, 100, 5}, {40, 101, 0.5}, 0.7621248792103852},
        {{500000, 1.0002, 0.1}, {400000, 1, 0.1}, 0.345778851879711},
        {{5, -2, 0.5}, {6, -1, 0.25}, 0.007490966100603838},
        {{4, 7, 0}, {4, 6, 1}, 0.1393259685588431},
        {{30, 2, 0.01}, {30, 1, 0.01}, 1.1125811568198007e-100},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_true(fabs(mb_welch_test(cases[i].target, cases[i].baseline).p / cases[i].p - 1) <
                    1e-6);
}

static mb_moments draw(GRand *random, double mean, size_t repeat)
{
    double values[MAX_REPEAT];

    for (size_t i = 0; i < repeat; i++) {
        double radius = sqrt(-2 * log(1 - g_rand_double(random)));
        values[i] = mean * (1 + 0.02 * radius * cos(2 * G_PI * g_rand_double(random)));
    }
    return mb_moments_of(values, repeat);
}

/* In how many trials any of the points comes out significantly different. */
static int count_alarms(int n_trials, size_t repeat, double slowdown_of_one)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int n_alarms = 0;

    for (int trial = 0; trial < n_trials; trial++) {
        double p[N_POINTS], lowest = 1;
        for (int i = 0; i < N_POINTS; i++) {
            mb_moments target = draw(random, i ? 1 : slowdown_of_one, repeat);
            p[i] = mb_welch_test(target, draw(random, 1, repeat)).p;
        }
        mb_holm_adjust(p, N_POINTS);
        for (int i = 0; i < N_POINTS; i++)
            lowest = fmin(lowest, p[i]);
        n_alarms += lowest < 0.05;
    }
    print_message("repeat %zu, factor %g: %d of %d trials\n", repeat, slowdown_of_one, n_alarms,
                  n_trials);
    return n_alarms;
}

static void noise_raises_an_alarm_in_at_most_one_trial_of_twenty(void **state)
{
    assert_in_range(count_alarms(2000, 3, 1), 0, 100);
    assert_in_range(count_alarms(2000, 5, 1), 0, 100);
    assert_in_range(count_alarms(2000, 10, 1), 0, 100);
}

static void a_slowdown_of_a_tenth_is_found(void **state)
{
    assert_in_range(count_alarms(200, 10, 1.1), 198, 200);
}

static void the_interval_holds_the_true_ratio_95_times_in_100(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int n_held = 0;

    for (int trial = 0; trial < 10000; trial++) {
        mb_moments target = draw(random, 1.1, 8);
        mb_welch test = mb_welch_test(target, draw(random, 1, 5));
        n_held += test.ratio_low < 1.1 && 1.1 < test.ratio_high;
    }
    assert_in_range(n_held, 9400, 9600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(p_values_are_those_of_scipy),
        cmocka_unit_test(noise_raises_an_alarm_in_at_most_one_trial_of_twenty),
        cmocka_unit_test(a_slowdown_of_a_tenth_is_found),
        cmocka_unit_test(the_interval_holds_the_true_ratio_95_times_in_100),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
