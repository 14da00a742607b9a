#include "support/test.h"

#include <stdlib.h>
#include <string.h>

void expect_status(dpamp_status status, dpamp_status expected, const char *words, const char *file,
                   int line) {
    if (status != expected || strstr(dpamp_error_message(), words) == NULL) {
        ck_abort_msg("%s:%d: expected %s \"%s\", got %s \"%s\"", file, line,
                     dpamp_status_name(expected), words, dpamp_status_name(status),
                     status == DPAMP_OK ? "" : dpamp_error_message());
    }
}

void expect_between(const char *name, double value, double low, double high, const char *file,
                    int line) {
    if (!(value >= low && value <= high)) {
        ck_abort_msg("%s:%d: %s is %.17g, %s [%.17g, %.17g]", file, line, name, value,
                     value < low ? "BELOW" : "outside", low, high);
    }
}

int main(int argc, char **argv) {
    (void)argc;
    Suite *suite = suite_create(argv[0]);
    TCase *tests = tcase_create("all");
    add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
