#include "montecarlo/filter.h"
#include "base/memory.h"
#include "numeric/arithmetic.h"
#include "random/gaussian.h"
#include "support/test.h"

#include <math.h>

/* Steps and bands: one block and many, a last block of one step, a shorter last block, and
 * transforms that end in fours and in eights. */
static const uint64_t shapes[][2] = {{1, 1},     {12, 3},   {12, 12},    {100, 1},  {97, 9},
                                     {386, 128}, {300, 20}, {1024, 128}, {700, 600}};

typedef struct fixture {
    dpi_filter filter;
    double *coefficients;
    dpi_rows values;
    dpi_rows means;
    dpi_rows output;
    void *work;
    void *offsets;
} fixture;

/* The means are smooth and the coefficients positive, so that rounding errors can line up. */
static fixture set_up(uint64_t steps, uint64_t bands, bool is_single) {
    const uint64_t reach = dpi_filter_reach(steps, bands);
    dpi_lanes *rows = DPI_NEW(dpi_lanes, 5 * reach + dpi_filter_work_rows(steps, bands));
    fixture state = {.coefficients = DPI_NEW(double, bands),
                     .values = {rows, is_single},
                     .means = {rows + reach, is_single},
                     .output = {rows + 2 * reach, is_single},
                     .offsets = rows + 3 * reach,
                     .work = rows + 5 * reach};
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(1, &key));
    double *normals = (double *)(rows + 4 * reach);
    dpi_gaussian_fill(dpi_best_isa(), &key, 0, 0, steps * DPI_LANES, normals);
    for (uint64_t i = 0; i < steps * DPI_LANES; i++) {
        dpi_set_entry(state.values.first, is_single, i, normals[i]);
        dpi_set_entry(state.means.first, is_single, i, (double)(i % DPI_LANES) / 3);
    }
    for (uint64_t step = 0; step < steps; step++) {
        dpi_set_entry(state.offsets, is_single, step, (double)(step % 5) / 4);
    }
    for (uint64_t i = 0; i < bands; i++) {
        state.coefficients[i] = fabs(normals[i]);
    }
    ASSERT_OK(dpi_filter_prepare(&state.filter, state.coefficients, bands, steps));
    return state;
}

static double input_at(const fixture *state, uint64_t step, int lane) {
    return dpi_rows_at(state->values, step, lane) + dpi_rows_at(state->means, step, lane);
}

/* A sum in twice the precision of a double. */
typedef struct wide_sum {
    double high;
    double low;
} wide_sum;

static void add_product(wide_sum *sum, double left, double right) {
    const double product = left * right;
    const double high = sum->high + product;
    const double taken = high - sum->high;
    sum->low += (sum->high - (high - taken)) + (product - taken) + fma(left, right, -product);
    sum->high = high;
}

/* Returns a lane's largest error, over what is charged for it. */
static double worst_error(const fixture *state, int lane) {
    const dpi_filter *filter = &state->filter;
    const uint64_t length = filter->whole.length;
    const double round_off = state->output.is_single ? DPI_SINGLE_ROUND_OFF : DPI_ROUND_OFF;
    double coefficient_norm = 0;
    for (uint64_t i = 0; i < filter->bands; i++) {
        coefficient_norm = hypot(coefficient_norm, state->coefficients[i]);
    }
    double worst = 0;
    double norm = 0;
    for (uint64_t step = 0; step < filter->steps; step++) {
        if (step % (length - filter->bands + 1) == 0) {
            norm = 0;
            for (uint64_t i = step; i < step + length && i < filter->steps; i++) {
                norm = hypot(norm, input_at(state, i, lane));
            }
        }
        wide_sum exact = {(double)(step % 5) / 4, 0};
        for (uint64_t i = 0; i < filter->bands && step + i < filter->steps; i++) {
            add_product(&exact, 2 * state->coefficients[i],
                        dpi_rows_at(state->values, step + i, lane));
            add_product(&exact, 2 * state->coefficients[i],
                        dpi_rows_at(state->means, step + i, lane));
        }
        double allowed =
            2 * norm * coefficient_norm * (dpi_filter_error(length, round_off) + round_off) +
            round_off * fabs(exact.high);
        worst = fmax(worst, fabs(dpi_rows_at(state->output, step, lane) - exact.high - exact.low) /
                                allowed);
    }
    return worst;
}

START_TEST(the_filter_is_the_dense_product_within_its_error) {
    const bool is_single = _i % 2;
    fixture state = set_up(shapes[_i / 2][0], shapes[_i / 2][1], is_single);
    dpi_filter_input input = {state.values.first, state.means.first, state.offsets, 2};
    for (int isa = 0; isa <= (int)dpi_best_isa(); isa++) {
        (is_single ? DPI_DISPATCH(isa, dpi_filter_singles) : DPI_DISPATCH(isa, dpi_filter_doubles))(
            &state.filter, &input, state.work, state.output.first);
        for (int lane = 0; lane < DPI_LANES; lane++) {
            ASSERT_BETWEEN(worst_error(&state, lane), 0, 1);
        }
    }
    dpi_filter_release(&state.filter);
    dpi_free(state.coefficients);
    dpi_free(state.values.first);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_filter_is_the_dense_product_within_its_error, 0,
                        2 * COUNT_OF(shapes));
}
