#include "base/coverage.h"
#include "random/stream.h"
#include "support/test.h"

enum {
    FIRST = 5,
    SIZE = 60
};

START_TEST(coverage_agrees_with_a_flag_for_each_index) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(1, &key));
    dpi_stream stream;
    dpi_stream_open(&stream, &key, _i, 0);
    dpi_coverage coverage = {0};
    dpi_coverage_restart(&coverage, (dpi_range){FIRST, SIZE});
    bool used[FIRST + SIZE + 1] = {false};
    for (uint64_t gap = FIRST; gap < FIRST + SIZE;) {
        ck_assert(!dpi_coverage_is_full(&coverage));
        dpi_range range = {dpi_stream_below(&stream, FIRST + SIZE + 3),
                           dpi_stream_below(&stream, 4)};
        bool inside = range.first >= FIRST && dpi_range_end(range) <= FIRST + SIZE;
        dpamp_status expected = inside ? DPAMP_OK : DPAMP_INVALID;
        for (uint64_t i = range.first; inside && i < dpi_range_end(range); i++) {
            expected = used[i] ? DPAMP_OUT_OF_ORDER : expected;
        }
        ck_assert_int_eq(dpi_coverage_prepare(&coverage, range, "things", "used"), expected);
        if (expected == DPAMP_OK) {
            dpi_coverage_add(&coverage, range);
            for (uint64_t i = range.first; i < dpi_range_end(range); i++) {
                used[i] = true;
            }
        }
        while (used[gap]) {
            gap++;
        }
        ck_assert_uint_eq(dpi_coverage_first_gap(&coverage), gap);
    }
    ck_assert(dpi_coverage_is_full(&coverage));
    dpi_coverage_free(&coverage);
}
END_TEST

START_TEST(a_range_that_wraps_around_is_refused) {
    ASSERT_FAILS(dpi_check_within("things", (dpi_range){2, UINT64_MAX}, (dpi_range){0, 10}),
                 DPAMP_INVALID, "things are the 10");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, coverage_agrees_with_a_flag_for_each_index, 0, 20);
    tcase_add_test(tests, a_range_that_wraps_around_is_refused);
}
