/* Several questions in one solve, which share their profiles. */
#include "pld/query.h"
#include "support/guarantees.h"

/* The first delta is so near the floor that a grid's own infinite mass is above it. */
START_TEST(a_delta_out_of_reach_spoils_no_other_answer) {
    const double floor = 1e-30;
    dpi_operand factors[] = {{NULL, 1}, {NULL, 1}};
    ASSERT_OK(dpamp_pld_gaussian(1, &factors[0].pld));
    ASSERT_OK(dpamp_pld_guarantee(0, floor, &factors[1].pld));
    dpamp_pld *pld = NULL;
    ASSERT_OK(dpi_pld_consume_product(DPAMP_OK, factors, 2, &pld));

    const dpi_question questions[] = {
        {DPI_ASK_EPSILON, floor * (1 + 1e-8)}, {DPI_ASK_EPSILON, 1e-5}, {DPI_ASK_DELTA, 0}};
    const dpamp_context context = dpi_context_or_default(NULL);
    dpi_pld_query query = {.accuracy = 1e-3,
                           .questions = questions,
                           .count = COUNT_OF(questions),
                           .refines_both = true};
    dpi_pld_bound bounds[COUNT_OF(questions)];
    dpi_meter meter = dpi_meter_start(&context, 0);
    ASSERT_OK(dpi_pld_solve(pld, &query, bounds, &meter));
    for (int direction = 0; direction < 2; direction++) {
        ASSERT_BETWEEN(bounds[0].directions[direction], gaussian_epsilon(1, 1e-37), INFINITY);
        ASSERT_BOUNDS(bounds[1].directions[direction], gaussian_epsilon(1, 1e-5));
        ASSERT_BOUNDS(bounds[2].directions[direction], gaussian_delta(1, 0));
    }
    dpamp_pld_free(pld);
}
END_TEST

typedef struct repeated_event {
    double epsilon;
    int count;
} repeated_event;

/* Every outcome of randomised response, for both events, gives a line above the curve, and the
 * curve is the least of them. */
static double power_of_events(const repeated_event events[2], double false_positive) {
    enum {
        MOST_OUTCOMES = 128
    };
    double losses[MOST_OUTCOMES] = {0};
    double masses[MOST_OUTCOMES] = {1};
    int count = 1;
    for (const repeated_event *event = events; event < events + 2; event++) {
        for (int repeat = 0; repeat < event->count; repeat++, count *= 2) {
            for (int i = 0; i < count; i++) {
                losses[count + i] = losses[i] - event->epsilon;
                masses[count + i] = masses[i] / (1 + exp(event->epsilon));
                losses[i] += event->epsilon;
                masses[i] -= masses[count + i];
            }
        }
    }
    double least = 1;
    for (int line = 0; line < count; line++) {
        double power = exp(losses[line]) * false_positive;
        for (int i = 0; i < count; i++) {
            power -= masses[i] * fmin(expm1(losses[line] - losses[i]), 0);
        }
        least = fmin(least, power);
    }
    return least * (1 - 1e-13);
}

/* The first tangent is pushed off its atom by a rough grid. The second is read from a profile that
 * was aimed at the tiny rates. */
START_TEST(a_tangent_is_not_taken_where_error_has_put_it) {
    const repeated_event events[][2] = {{{0.06303904202403517, 7}, {1, 0}},
                                        {{0.0472683226252341, 2}, {0.4551827618918937, 1}}};
    const double rates[] = {0.5, 0.9, 0.999, 3.7e-14, 4.8e-7, 8e-6, 0.066, 2.6e-10, 0.034, 0.36};
    dpamp_accountant *accountant = accountant_with(DPAMP_METHOD_AUTO, 1e-3);
    for (const repeated_event *event = events[_i]; event < events[_i] + 2; event++) {
        for (int repeat = 0; repeat < event->count; repeat++) {
            ASSERT_OK(dpamp_accountant_spend_guarantee(accountant, event->epsilon, 0, 1));
        }
    }
    double powers[COUNT_OF(rates)];
    ASSERT_OK(dpamp_tradeoff_curve(accountant, NULL, rates, COUNT_OF(rates), powers));
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        ASSERT_BOUNDS(powers[i], power_of_events(events[_i], rates[i]));
    }
    dpamp_accountant_free(accountant);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_delta_out_of_reach_spoils_no_other_answer);
    tcase_add_loop_test(tests, a_tangent_is_not_taken_where_error_has_put_it, 0, 2);
}
