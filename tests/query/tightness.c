/* Every answer is within the accuracy or marked loose, in each direction and along whole curves. */
#include "numeric/normal.h"
#include "support/guarantees.h"
#include "support/runs.h"

#include <string.h>

enum {
    POINTS = 21
};

/* One step's best test is a threshold on its output. */
static double one_step_delta(double rate, double sigma, dpamp_direction direction, double epsilon) {
    double ratio = exp(direction == DPAMP_DIRECTION_REMOVE ? epsilon : -epsilon);
    if (ratio <= 1 - rate) {
        return 0;
    }
    double z = sigma * log1p((ratio - 1) / rate) + 1 / (2.0 * sigma);
    double side = direction == DPAMP_DIRECTION_REMOVE ? 1 : -1;
    double without = dpi_normal_below(-side * z);
    double with = (1.0 - rate) * without + rate * dpi_normal_below(side * (1 / sigma - z));
    return side > 0 ? with - ratio * without : without - with / ratio;
}

START_TEST(each_direction_of_one_step_meets_its_closed_form) {
    uint64_t seed = (uint64_t)_i;
    double rate = _i == 0 ? 0.2 : next_log_uniform(&seed, 1e-3, 1);
    double sigma = _i == 0 ? 1 : next_log_uniform(&seed, 0.4, 3);
    double epsilon = _i == 0 ? 0.2 : rate * next_log_uniform(&seed, 0.05, 2);
    dpamp_plan *plan = rate_plan("poisson", 1, rate, sigma);
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_delta(NULL, plan, epsilon, &result));
    for (dpamp_direction direction = 0; direction < 2; direction++) {
        double truth = one_step_delta(rate, sigma, direction, epsilon);
        ASSERT_BETWEEN(dpamp_result_direction_delta(result, direction), truth, 1);
        if (truth > 1e-12 || !dpamp_result_direction_is_loose(result, direction)) {
            ck_assert(!dpamp_result_direction_is_loose(result, direction));
            ASSERT_BOUNDS(dpamp_result_direction_delta(result, direction), truth);
        }
    }
    dpamp_result_free(result);
    dpamp_plan_free(plan);
}
END_TEST

static dpamp_plan *random_plan(int index) {
    uint64_t seed = (uint64_t)index;
    uint64_t steps = (uint64_t)next_log_uniform(&seed, 4, index % 3 ? 1e5 : 200);
    uint64_t participations = (uint64_t)next_log_uniform(&seed, 1, (double)steps / 2);
    dpamp_builder *builder =
        rate_builder(index % 3 ? "poisson" : "allocation", steps,
                     (double)participations / (double)steps, next_log_uniform(&seed, 0.7, 4));
    if (index % 4 == 1) {
        ASSERT_OK(dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, 60, 0));
    }
    return built_plan(builder);
}

static void assert_near(const dpamp_result *result, const dpamp_result *finer) {
    ck_assert(!dpamp_result_is_loose(result));
    for (dpamp_direction direction = 0; direction < 2; direction++) {
        double most = dpamp_result_direction_is_loose(result, direction) ? INFINITY : 1.00095;
        ASSERT_BETWEEN(dpamp_result_direction_epsilon(result, direction), 0,
                       most * dpamp_result_direction_epsilon(finer, direction) + 1e-300);
        ASSERT_BETWEEN(dpamp_result_direction_delta(result, direction), 0,
                       most * dpamp_result_direction_delta(finer, direction) + 1e-100);
    }
}

/* The finer answer is itself within 1e-4, of which half is left over here. */
START_TEST(both_directions_and_prefixes_agree_with_a_finer_grid) {
    uint64_t seed = (uint64_t)_i + 1000;
    dpamp_plan *plan = random_plan(_i);
    uint64_t steps = dpamp_plan_steps(plan);
    if (strcmp(dpamp_plan_schedule(plan), "poisson") == 0 ||
        dpamp_plan_rate(plan) * (double)steps < 1.5) {
        steps = 1 + (uint64_t)(next_uniform(&seed) * (double)steps);
    }
    double delta = next_log_uniform(&seed, 1e-12, 1e-4);
    dpamp_result *results[2][2];
    for (int k = 0; k < 2; k++) {
        dpamp_accountant *accountant = accountant_with(DPAMP_METHOD_PLD, k == 0 ? 1e-3 : 1e-4);
        ASSERT_OK(dpamp_accountant_spend_plan(accountant, plan, steps));
        ASSERT_OK(dpamp_epsilon(accountant, NULL, delta, &results[0][k]));
        ASSERT_OK(
            dpamp_delta(accountant, NULL, dpamp_result_epsilon(results[0][0]) / 2, &results[1][k]));
        dpamp_accountant_free(accountant);
    }
    for (int query = 0; query < 2; query++) {
        assert_near(results[query][0], results[query][1]);
        dpamp_result_free(results[query][0]);
        dpamp_result_free(results[query][1]);
    }
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_curve_agrees_with_a_finer_grid) {
    dpamp_plan *plan = random_plan(_i);
    dpamp_accountant *finer = accountant_with(DPAMP_METHOD_PLD, 1e-4);
    double last = epsilon_of(NULL, plan, 1e-10);
    double points[2][POINTS];
    double bounds[2][POINTS];
    dpamp_result *result = NULL;
    for (int i = 0; i < POINTS; i++) {
        points[0][i] = last * i / (POINTS - 1);
        points[1][i] = points[0][i] / 1.00095;
    }
    ASSERT_OK(dpamp_delta_curve_result(NULL, plan, points[0], POINTS, bounds[0], &result));
    ck_assert_msg(!dpamp_result_is_loose(result), "%s", dpamp_result_note(result));
    ck_assert_double_eq(dpamp_result_epsilon(result), points[0][POINTS - 1]);
    ASSERT_OK(dpamp_delta_curve(finer, plan, points[1], POINTS, bounds[1]));
    for (int i = 0; i < POINTS; i++) {
        ASSERT_BETWEEN(bounds[0][i], 0, 1.00095 * bounds[1][i]);
        points[0][i] = i < POINTS / 2 ? pow(0.1, i + 1) : (2.0 * (POINTS - i) - 1) / POINTS;
    }
    dpamp_result_free(result);
    ASSERT_OK(dpamp_tradeoff_curve_result(NULL, plan, points[0], POINTS, bounds[0], &result));
    ck_assert_msg(!dpamp_result_is_loose(result), "%s", dpamp_result_note(result));
    ASSERT_OK(dpamp_tradeoff_curve(finer, plan, points[0], POINTS, bounds[1]));
    for (int i = 0; i < POINTS; i++) {
        ASSERT_BETWEEN(bounds[0][i], points[0][i], 1.00095 * bounds[1][i]);
    }
    dpamp_result_free(result);
    dpamp_accountant_free(finer);
    dpamp_plan_free(plan);
}
END_TEST

/* Either test of one step is a threshold, and the better of the two counts. */
START_TEST(the_tradeoff_of_one_step_meets_its_closed_form) {
    uint64_t seed = (uint64_t)_i;
    double rate = _i % 2 ? next_log_uniform(&seed, 0.01, 1) : 1;
    double shift = next_log_uniform(&seed, 0.05, 6);
    dpamp_plan *plan = rate_plan("poisson", 1, rate, 1 / shift);
    double rates[POINTS];
    double powers[POINTS];
    double bounds[POINTS];
    for (int i = 0; i < POINTS; i++) {
        double z = 10 - 0.65 * i;
        rates[i] = dpi_normal_below(-z);
        double low = -50;
        double high = 50;
        for (int halving = 0; halving < 60; halving++) {
            double x = (low + high) / 2;
            double with = (1.0 - rate) * dpi_normal_below(-x) + rate * dpi_normal_below(-x - shift);
            *(with > rates[i] ? &low : &high) = x;
        }
        powers[i] = fmax((1.0 - rate) * rates[i] + rate * dpi_normal_below(shift - z),
                         dpi_normal_below(-high));
    }
    ASSERT_OK(dpamp_tradeoff_curve(NULL, plan, rates, POINTS, bounds));
    for (int i = 0; i < POINTS; i++) {
        ASSERT_BOUNDS(bounds[i], powers[i]);
    }
    dpamp_plan_free(plan);
}
END_TEST

/* Round-off is worst where a narrow bulk has a heavy tail. */
START_TEST(a_finer_accuracy_is_no_worse_under_a_heavy_tail) {
    dpamp_builder *builder = rate_builder("poisson", 10000000, 1.8e-7, 0.84);
    ASSERT_OK(dpamp_builder_set_records(builder, 22755555555));
    ASSERT_OK(dpamp_builder_set_max_batch(builder, 4271));
    dpamp_plan *plan = built_plan(builder);
    dpamp_accountant *rough = accountant_with(DPAMP_METHOD_PLD, 0.1);
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_epsilon(NULL, plan, 1e-8, &result));
    double epsilon = dpamp_result_epsilon(result);
    dpamp_result_free(result);
    ASSERT_BETWEEN(epsilon, 0, 0.1084);
    ASSERT_BETWEEN(epsilon_of(rough, plan, 1e-8), epsilon, 1.1 * epsilon);
    dpamp_accountant_free(rough);
    dpamp_plan_free(plan);
}
END_TEST

static int always(void *user) {
    (void)user;
    return 1;
}

START_TEST(a_query_that_is_stopped_or_has_little_work_keeps_a_true_bound) {
    dpamp_context *context = NULL;
    dpamp_accountant *accountant = NULL;
    ASSERT_OK(dpamp_context_create(&context));
    ASSERT_OK(_i ? dpamp_context_set_stop(context, always, NULL)
                 : dpamp_context_set_work(context, 1e-6));
    ASSERT_OK(dpamp_accountant_create(context, &accountant));
    ASSERT_OK(dpamp_accountant_set_accuracy(accountant, 1e-6));
    dpamp_plan *plan = rate_plan("allocation", 1000, 1e-3, 1);
    double tight = delta_of(NULL, plan, 0.2);
    dpamp_result *result = NULL;
    ASSERT_OK(dpamp_delta(accountant, plan, 0.2, &result));
    ASSERT_BETWEEN(dpamp_result_delta(result), tight / 1.001, 2 * tight);
    ck_assert(dpamp_result_is_loose(result));
    ck_assert_ptr_nonnull(strstr(dpamp_result_note(result), "work"));
    dpamp_result_free(result);
    dpamp_plan_free(plan);
    dpamp_accountant_free(accountant);
    dpamp_context_free(context);
}
END_TEST

/* Each case is seeded by its number, so a longer sweep only raises these counts. */
void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, each_direction_of_one_step_meets_its_closed_form, 0, 40);
    tcase_add_loop_test(tests, both_directions_and_prefixes_agree_with_a_finer_grid, 0, 12);
    tcase_add_loop_test(tests, a_curve_agrees_with_a_finer_grid, 0, 12);
    tcase_add_loop_test(tests, the_tradeoff_of_one_step_meets_its_closed_form, 0, 12);
    tcase_add_test(tests, a_finer_accuracy_is_no_worse_under_a_heavy_tail);
    tcase_add_loop_test(tests, a_query_that_is_stopped_or_has_little_work_keeps_a_true_bound, 0, 2);
}
