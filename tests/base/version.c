#include "support/test.h"

#include <dpamp/dpamp.h>
#include <stdio.h>

/* The library takes its version from meson.build. */
START_TEST(the_macros_spell_the_version_of_the_library) {
    char spelt[32];
    (void)snprintf(spelt, sizeof spelt, "%d.%d.%d", DPAMP_VERSION_MAJOR, DPAMP_VERSION_MINOR,
                   DPAMP_VERSION_PATCH);
    ck_assert_str_eq(spelt, dpamp_version());
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_macros_spell_the_version_of_the_library);
}
