/* Usage: strategy [STEPS BANDS]. Times the Toeplitz optimum on one thread. */
#include "measure.h"

#include <math.h>

int main(int argc, char **argv) {
    uint64_t steps = argc == 3 ? strtoull(argv[1], NULL, 10) : 16384;
    uint64_t bands = argc == 3 ? strtoull(argv[2], NULL, 10) : 128;
    double seconds = INFINITY;
    double rmse = 0;
    for (int repeat = 0; repeat < 3; repeat++) {
        dpamp_strategy *strategy = NULL;
        double start = cpu_seconds();
        require(dpamp_strategy_optimize(NULL, steps, bands, &strategy));
        seconds = fmin(seconds, cpu_seconds() - start);
        require(dpamp_strategy_error(strategy, steps, &rmse, NULL));
        dpamp_strategy_free(strategy);
    }
    printf("{\"seconds\": %g, \"mean_squared_error\": %.12g, \"megabytes\": %g}\n", seconds,
           rmse * rmse, peak_megabytes());
    return EXIT_SUCCESS;
}
