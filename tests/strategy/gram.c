/* A column, and the bounds on its overlaps, against a dense G. */
#include "strategy/gram.h"
#include "support/sampled_plan.h"
#include "support/test.h"

#include <math.h>

enum {
    STEPS = 24
};

static const sampled_settings strategies[] = {
    {.taps = "1:0.9"}, {.taps = "1:-0.5,3:0.6"},         {.taps = "1:0.1,6:0.85"},
    {.taps = "1:1.2"}, {.buffers = "0.98:0.1,0.7:0.27"}, {.buffers = "0.9:0.5,0.2:-0.9"},
};

typedef struct fixture {
    dpi_column column;
    double sizes[STEPS]; /* |c| / nu */
    double gram[STEPS][STEPS];
} fixture;

static void set_up(sampled_settings settings, fixture *state) {
    dpamp_strategy *strategy = sampled_strategy(settings);
    *state = (fixture){0};
    ASSERT_OK(dpi_column_prepare(&state->column, strategy, STEPS));
    double c[STEPS] = {1};
    for (int t = 0; t < STEPS; t++) {
        for (uint64_t i = 0; t > 0 && i < strategy->terms; i++) {
            const double *pair = strategy->values + 2 * i;
            c[t] += settings.buffers != NULL ? pair[1] * pow(pair[0], t - 1)
                    : pair[0] <= t           ? pair[1] * c[t - (int)pair[0]]
                                             : 0;
        }
        state->sizes[t] = fabs(c[t]) / state->column.norm;
    }
    for (int i = 0; i < STEPS * STEPS; i++) {
        const int s = i / STEPS;
        const int t = i % STEPS;
        for (int row = s > t ? s : t; row < STEPS; row++) {
            state->gram[s][t] += state->sizes[row - s] * state->sizes[row - t];
        }
    }
    dpamp_strategy_free(strategy);
}

/* Over the steps of one class. */
static double row_sum(const fixture *state, int row, int classes) {
    double sum = 0;
    for (int t = row % classes; t < STEPS; t += classes) {
        sum += state->gram[row][t];
    }
    return sum;
}

START_TEST(entries_and_autocorrelations_are_just_above_the_truth) {
    fixture state;
    double rho[STEPS];
    set_up(strategies[_i], &state);
    ASSERT_OK(dpi_gram_autocorrelation(&state.column, rho));
    ASSERT_BETWEEN(state.gram[0][0], 1 - 1e-9, 1);
    for (int t = 0; t < STEPS; t++) {
        ASSERT_BETWEEN(state.column.entries[t] - state.sizes[t], 0, state.column.excess);
        double exact = 0;
        for (int i = 0; i + t < STEPS; i++) {
            exact += state.sizes[i] * state.sizes[i + t];
        }
        ASSERT_BETWEEN(rho[t] - exact, 0, 1e-9);
    }
    dpi_column_release(&state.column);
}
END_TEST

START_TEST(gains_within_a_class_hold) {
    static const int periods[] = {1, 2, 3, 6, 24};
    fixture state;
    set_up(strategies[_i], &state);
    for (int i = 0; i < COUNT_OF(periods); i++) {
        const int period = periods[i];
        double most_row = 0;
        double most_class = 0;
        double sums[STEPS] = {0};
        for (int row = 0; row < STEPS; row++) {
            most_row = fmax(most_row, row_sum(&state, row, period));
            sums[row % period] += row_sum(&state, row, period) * period / STEPS;
            most_class = fmax(most_class, sums[row % period]);
        }
        double gain = 0;
        ASSERT_OK(dpi_gram_row_sum(&state.column, STEPS, (uint64_t)period, &gain));
        ASSERT_BETWEEN(gain / most_row, 1, INFINITY);
        ASSERT_OK(dpi_gram_periodic_gain(&state.column, STEPS, (uint64_t)period, &gain));
        ASSERT_BETWEEN(gain / most_class, 1, 1 + 1e-8);
    }
    dpi_column_release(&state.column);
}
END_TEST

START_TEST(the_gain_of_three_separated_steps_holds) {
    fixture state;
    set_up(strategies[_i], &state);
    for (int gap = 1; gap <= 8; gap++) {
        double most = 0;
        for (int r = 0; r < STEPS; r++) {
            for (int s = r + gap; s < STEPS; s++) {
                for (int t = s + gap; t < STEPS; t++) {
                    double own = state.gram[r][r] + state.gram[s][s] + state.gram[t][t];
                    double cross = state.gram[r][s] + state.gram[r][t] + state.gram[s][t];
                    most = fmax(most, (own + 2 * cross) / 3);
                }
            }
        }
        double gain = 0;
        ASSERT_OK(dpi_gram_separated_gain(&state.column, (uint64_t)gap, 3, &gain));
        ASSERT_BETWEEN(gain, most, 3);
    }
    dpi_column_release(&state.column);
}
END_TEST

START_TEST(a_column_that_overflows_is_refused_and_a_tail_is_flushed) {
    dpamp_strategy *growing = sampled_strategy((sampled_settings){.taps = "1:2"});
    dpamp_strategy *fading = sampled_strategy((sampled_settings){.taps = "1:0.5"});
    dpi_column column;
    ck_assert_int_ne(dpi_column_prepare(&column, growing, 2000), DPAMP_OK);
    ck_assert_str_eq(dpamp_error_argument(), "taps");
    dpi_column_release(&column);
    ASSERT_OK(dpi_column_prepare(&column, fading, 2000));
    ck_assert(isnormal(column.entries[1050]));
    ASSERT_BETWEEN(column.entries[1050], 0, 1e-9);
    dpi_column_release(&column);
    dpamp_strategy_free(fading);
    dpamp_strategy_free(growing);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, entries_and_autocorrelations_are_just_above_the_truth, 0,
                        COUNT_OF(strategies));
    tcase_add_loop_test(tests, gains_within_a_class_hold, 0, COUNT_OF(strategies));
    tcase_add_loop_test(tests, the_gain_of_three_separated_steps_holds, 0, COUNT_OF(strategies));
    tcase_add_test(tests, a_column_that_overflows_is_refused_and_a_tail_is_flushed);
}
