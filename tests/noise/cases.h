/* The strategies, plans and handles that the tests of the noise share. */
#ifndef TESTS_NOISE_CASES_H
#define TESTS_NOISE_CASES_H

#include "base/context.h"
#include "random/key.h"
#include "support/runs.h"

typedef enum strategy_case {
    NO_CORRELATION,
    FIVE_BANDS,
    THREE_TAPS,
    SIGNED_TAPS,
    TWO_BUFFERS,
    SIGNED_BUFFERS,
    ONE_BUFFER,
    STRATEGY_CASES
} strategy_case;

static inline dpamp_strategy *strategy_of(strategy_case which) {
    static const uint64_t lags[] = {1, 3, 7};
    static const double weights[][3] = {{0.57, 0.21, 0.09}, {-0.8, 0.3, -0.05}};
    static const double decays[][3] = {{0.7, 0.982}, {-0.6, 0.3, 1}, {0.9}};
    static const double scales[][3] = {{0.27, 0.1}, {0.3, -0.2, 0.05}, {0.4}};
    static const uint64_t buffers[] = {2, 3, 1};
    dpamp_strategy *strategy = NULL;
    if (which < THREE_TAPS) {
        ASSERT_OK(dpamp_strategy_from_decay(0.1, which == FIVE_BANDS ? 5 : 1, &strategy));
    } else if (which < TWO_BUFFERS) {
        ASSERT_OK(dpamp_strategy_from_taps(lags, weights[which - THREE_TAPS], 3, &strategy));
    } else {
        size_t i = which - TWO_BUFFERS;
        ASSERT_OK(dpamp_strategy_from_buffers(decays[i], scales[i], buffers[i], &strategy));
    }
    return strategy;
}

/* Frees the strategy. */
static inline dpamp_builder *builder_with(dpamp_strategy *strategy, dpamp_release release,
                                          uint64_t steps) {
    dpamp_builder *builder = unit_builder("fixed", steps, 1, 1);
    ASSERT_OK(dpamp_builder_set_strategy(builder, strategy));
    ASSERT_OK(dpamp_builder_set_release(builder, release));
    dpamp_strategy_free(strategy);
    return builder;
}

/* Each step's sigma is 0.8 of the one before. Frees the strategy. */
static inline dpamp_builder *decaying_builder_with(dpamp_strategy *strategy, dpamp_release release,
                                                   uint64_t steps) {
    dpamp_builder *builder = unit_builder("poisson", steps, 1, 1);
    ASSERT_OK(dpamp_builder_set_strategy(builder, strategy));
    ASSERT_OK(dpamp_builder_set_separation(builder, 1));
    ASSERT_OK(dpamp_builder_set_release(builder, release));
    ASSERT_OK(dpamp_builder_set_sigma_decay(builder, 0.8));
    dpamp_strategy_free(strategy);
    return builder;
}

static inline dpamp_key test_key(void) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(1, &key));
    return key;
}

static inline dpamp_noise *noise_of(const dpamp_context *context, const dpamp_plan *plan,
                                    uint64_t first, uint64_t count, uint64_t step) {
    dpamp_key key = test_key();
    dpamp_noise *noise = NULL;
    ASSERT_OK(dpamp_noise_create(context, plan, &key, first, count, step, &noise));
    return noise;
}

#endif
