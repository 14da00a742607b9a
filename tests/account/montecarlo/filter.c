#include "account/montecarlo/filter.h"
#include "base/gaussian.h"
#include "base/memory.h"
#include "support/test.h"

#include <math.h>

/* Steps and bands: one block and many, a last block of one step, and every size of transform. */
static const uint64_t shapes[][2] = {{1, 1},  {12, 3},    {12, 12},    {100, 1},
                                     {97, 9}, {386, 128}, {1024, 128}, {700, 600}};

START_TEST(the_filter_is_the_dense_product_with_the_same_bits_on_every_instruction_set) {
    const uint64_t steps = shapes[_i][0];
    const uint64_t bands = shapes[_i][1];
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(1, &key));
    dpi_lanes *means = DPI_NEW(dpi_lanes, 4 * steps + dpi_filter_size(steps, bands));
    double *coefficients = DPI_NEW(double, 2 * steps);
    dpi_lanes *normals = means + steps;
    dpi_lanes *outputs[] = {means + 2 * steps, means + 3 * steps};
    const double *offsets = coefficients + steps;
    dpi_gaussian_fill(dpi_best_isa(), &key, 0, 0, 2 * steps * DPI_LANES, means->at);
    dpi_gaussian_fill(dpi_best_isa(), &key, 1, 0, 2 * steps, coefficients);
    double sum = 0;
    for (uint64_t i = 0; i < bands; i++) {
        sum += coefficients[i] = fabs(coefficients[i]);
    }

    dpi_filter filter;
    ASSERT_OK(dpi_filter_prepare(&filter, coefficients, bands, steps));
    dpi_filter_input input = {normals, 0.5, means, coefficients, -0.25, offsets, 2};
    for (int isa = 0; isa <= (int)dpi_best_isa(); isa++) {
        DPI_DISPATCH(isa, dpi_filter_apply)(&filter, &input, means + 4 * steps, outputs[isa > 0]);
        ck_assert_mem_eq(outputs[isa > 0], outputs[0], steps * sizeof(dpi_lanes));
    }
    double allowed = input.scale * sum * dpi_filter_error(steps, bands);
    for (uint64_t step = 0; step < steps; step++) {
        for (int lane = 0; lane < DPI_LANES; lane++) {
            double exact = -offsets[step];
            for (uint64_t i = 0; i < bands && step + i < steps; i++) {
                exact += coefficients[i] *
                         (means[step + i].at[lane] + input.gain * normals[step + i].at[lane] +
                          input.shift * input.common[step + i]);
            }
            ASSERT_BETWEEN(outputs[0][step].at[lane] - input.scale * exact, -allowed, allowed);
        }
    }
    dpi_filter_release(&filter);
    dpi_free(coefficients);
    dpi_free(means);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests,
                        the_filter_is_the_dense_product_with_the_same_bits_on_every_instruction_set,
                        0, COUNT_OF(shapes));
}
