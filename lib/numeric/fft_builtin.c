/* The library's own complex transform. */
#include "base/memory.h"
#include "numeric/fft_kernel.h"
#include "numeric/fft_plan.h"
#include "numeric/roots.h"

typedef struct builtin_plan {
    dpi_isa isa;
    int64_t count;
    const dpi_complex *input;
    dpi_complex *output;
    dpi_complex *scratch;
    dpi_complex *roots; /* of order `count` */
} builtin_plan;

static void free_plan(void *created) {
    builtin_plan *plan = created;
    dpi_free(plan->scratch);
    dpi_free(plan->roots);
    dpi_free(plan);
}

static void *create(int64_t count, dpi_complex *input, dpi_complex *output) {
    builtin_plan *plan = DPI_NEW(builtin_plan, 1);
    if (plan == NULL) {
        return NULL;
    }
    *plan = (builtin_plan){dpi_best_isa(),
                           count,
                           input,
                           output,
                           DPI_NEW(dpi_complex, count),
                           DPI_NEW(dpi_complex, count)};
    if (plan->scratch == NULL || plan->roots == NULL) {
        free_plan(plan);
        return NULL;
    }
    dpi_fill_roots(count, plan->roots);
    return plan;
}

static int64_t next_radix(int64_t series) {
    if (series % 5 == 0) {
        return 5;
    }
    bool is_power_of_four = __builtin_ctzll((uint64_t)series) % 2 == 0;
    return is_power_of_four ? 4 : 2;
}

static int count_passes(int64_t count) {
    int passes = 0;
    for (int64_t series = count; series > 1; series /= next_radix(series)) {
        passes++;
    }
    return passes;
}

static void execute(const void *created) {
    const builtin_plan *plan = created;
    dpi_fft_pass at = {.from = plan->input, .length = 1, .series = plan->count};
    for (int left = count_passes(plan->count); left > 0; left--) {
        int64_t radix = next_radix(at.series);
        at.series /= radix;
        at.to = left % 2 == 1 ? plan->output : plan->scratch;
        DPI_DISPATCH(plan->isa, dpi_fft_join)(at, radix, plan->roots);
        at.from = at.to;
        at.length *= radix;
    }
}

const dpi_fft_method dpi_fft_builtin = {create, free_plan, execute};
