#include "pld/chords.h"

#include "numeric/normal.h"
#include "support/test.h"

enum {
    POINTS = 100
};

/* Frees the PLD. */
static double epsilon_of_repeats(dpamp_pld *pld, uint64_t repeats, double delta) {
    dpamp_pld *repeated = NULL;
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_pld_repeat(pld, repeats, &repeated));
    ASSERT_OK(dpamp_pld_epsilon(NULL, repeated, delta, &result));
    double epsilon = dpamp_result_epsilon(result);
    dpamp_result_free(result);
    dpamp_pld_free(repeated);
    dpamp_pld_free(pld);
    return epsilon;
}

/* With _i odd, every third bound is far too high. */
START_TEST(points_of_a_gaussian_compose_just_above_it) {
    const double mu = _i < 2 ? 0.2 : 1.5;
    dpi_point points[POINTS];
    for (int i = 0; i < POINTS; i++) {
        double epsilon = mu * (mu / 2 + 7) * i / POINTS;
        double excess = _i % 2 == 1 && i % 3 == 0 ? 5 : 1 + 1e-9;
        points[i] = (dpi_point){epsilon, fmin(excess * dpi_gaussian_delta(mu, epsilon), 1)};
    }
    for (uint64_t repeats = 1; repeats <= 16; repeats *= 4) {
        dpamp_pld *pld = NULL;
        ASSERT_OK(dpi_pld_of_chords(points, POINTS, &pld));
        double epsilon = epsilon_of_repeats(pld, repeats, 1e-6);
        double total = mu * sqrt((double)repeats);
        ck_assert(dpi_gaussian_delta(total, epsilon) <= 1e-6);
        ck_assert(dpi_gaussian_delta(total, epsilon / 1.01) > 1e-6);
    }
}
END_TEST

START_TEST(one_point_is_its_guarantee_whatever_weaker_points_say) {
    const dpi_point points[] = {{0, 1}, {0.5, 0.9}, {1, 1e-7}, {2, 1e-7}, {400, 1e-6}};
    dpamp_pld *chords = NULL;
    dpamp_pld *guarantee = NULL;
    ASSERT_OK(dpi_pld_of_chords(points, COUNT_OF(points), &chords));
    ASSERT_OK(dpamp_pld_guarantee(1, 1e-7, &guarantee));
    double expected = epsilon_of_repeats(guarantee, 30, 1e-5);
    ASSERT_BETWEEN(epsilon_of_repeats(chords, 30, 1e-5), expected / 1.001, expected * 1.001);
}
END_TEST

START_TEST(no_delta_below_the_last_point_is_claimed) {
    const dpi_point points[] = {{0, 0.3}, {3, 1e-4}};
    dpamp_pld *pld = NULL;
    ASSERT_OK(dpi_pld_of_chords(points, COUNT_OF(points), &pld));
    ck_assert(isinf(epsilon_of_repeats(pld, 1, 0.99e-4)));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, points_of_a_gaussian_compose_just_above_it, 0, 4);
    tcase_add_test(tests, one_point_is_its_guarantee_whatever_weaker_points_say);
    tcase_add_test(tests, no_delta_below_the_last_point_is_claimed);
}
