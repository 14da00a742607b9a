/* Usage: reference_plan NAME VALUE... Prints the plan's hash, and its epsilon at a delta of 0.01.
 */
#include <dpamp/dpamp.h>
#include <stdio.h>

enum {
    MOST_SETTINGS = 64
};

int main(int argc, char **argv) {
    const char *names[MOST_SETTINGS] = {0};
    const char *values[MOST_SETTINGS] = {0};
    uint64_t count = 0;
    for (int i = 1; i + 1 < argc && count < MOST_SETTINGS; i += 2) {
        names[count] = argv[i];
        values[count++] = argv[i + 1];
    }
    dpamp_builder *builder = NULL;
    dpamp_plan *plan = NULL;
    dpamp_result *result = NULL;
    uint8_t hash[DPAMP_PLAN_HASH_BYTES];
    if (dpamp_builder_from_settings(NULL, names, values, count, &builder) != DPAMP_OK ||
        dpamp_builder_build(builder, &plan) != DPAMP_OK ||
        dpamp_plan_hash(plan, hash, sizeof hash) != DPAMP_OK ||
        dpamp_epsilon(NULL, plan, 0.01, &result) != DPAMP_OK) {
        (void)fprintf(stderr, "%s\n", dpamp_error_message());
        return 1;
    }
    for (size_t i = 0; i < sizeof hash; i++) {
        printf("%02x", hash[i]);
    }
    printf(" %.17g\n", dpamp_result_epsilon(result));
    dpamp_result_free(result);
    dpamp_plan_free(plan);
    dpamp_builder_free(builder);
    return 0;
}
