/* A host's floating-point modes either change nothing or are refused. */
#include "faults/workload.h"
#include "support/test.h"

#include <fenv.h>
#include <float.h>

#ifdef __SSE__
#include <pmmintrin.h>
#endif

#define SAMPLE TESTS_FOLDER "/samples/tally-1.json"

#define ASSERT_REFUSED(call) ASSERT_FAILS(call, DPAMP_UNSUPPORTED, "rounding mode")

static const int MODES[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};

START_TEST(accounting_is_refused_in_another_rounding_mode) {
    shared_handles shared = shared_handles_create(1);
    dpamp_tally *tally = NULL;
    ASSERT_OK(dpamp_tally_load(SAMPLE, &tally));
    dpamp_result *result = NULL;
    dpamp_plan *calibrated = NULL;
    const double point = 0.5;
    double value = 0;
    ck_assert_int_eq(fesetround(MODES[_i]), 0);
    ASSERT_REFUSED(dpamp_epsilon(NULL, shared.poisson, 1e-5, &result));
    ASSERT_REFUSED(dpamp_pld_delta(NULL, shared.pld, 1, &result));
    ASSERT_REFUSED(dpamp_calibrate(NULL, shared.banded, 1, 1e-3, &calibrated, NULL));
    ASSERT_REFUSED(dpamp_estimate_delta(NULL, shared.banded, 1, 100, &result));
    ASSERT_REFUSED(dpamp_delta_curve(NULL, shared.poisson, &point, 1, &value));
    ASSERT_REFUSED(dpamp_tradeoff_curve(NULL, shared.poisson, &point, 1, &value));
    ASSERT_REFUSED(dpamp_check_divisor(0, 99, 0.5, 1, 1, 1e-5, &value));
    ASSERT_REFUSED(dpamp_tally_draw(tally, NULL, dpamp_tally_count(tally), 1));
    ck_assert_int_eq(fegetround(), MODES[_i]);
    ck_assert_int_eq(fesetround(FE_TONEAREST), 0);
    ASSERT_OK(dpamp_tally_draw(tally, NULL, dpamp_tally_count(tally), 1));
    dpamp_tally_free(tally);
    shared_handles_free(&shared);
}
END_TEST

#ifdef __SSE__
START_TEST(flushing_subnormals_changes_nothing) {
    shared_handles shared = shared_handles_create(2);
    uint64_t expected = run_workload(&shared);
    const unsigned host = _mm_getcsr();
    _mm_setcsr(host | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    volatile double least = DBL_MIN;
    ck_assert(least / 2 == 0);
    ck_assert_uint_eq(run_workload(&shared), expected);
    _mm_setcsr(host);
    shared_handles_free(&shared);
}
END_TEST
#endif

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, accounting_is_refused_in_another_rounding_mode, 0, COUNT_OF(MODES));
#ifdef __SSE__
    tcase_add_test(tests, flushing_subnormals_changes_nothing);
#endif
}
