/* Each test file is one program, and defines add_tests. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <check.h>
#include <dpamp/dpamp.h>

void add_tests(TCase *tests);

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* Functions behind macros: they keep the caller's line and stay cheap for static analysis. */
void expect_status(dpamp_status status, dpamp_status expected, const char *words, const char *file,
                   int line);
void expect_between(const char *name, double value, double low, double high, const char *file,
                    int line);

#define ASSERT_OK(call) expect_status(call, DPAMP_OK, "", __FILE__, __LINE__)

/* The call fails with this status, and its message holds these words. */
#define ASSERT_FAILS(call, status, words) expect_status(call, status, words, __FILE__, __LINE__)

#define ASSERT_BETWEEN(value, low, high)                                                           \
    expect_between(#value, value, low, high, __FILE__, __LINE__)

#endif
