#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

uint64_t inputs_loaded;

void expect_true(bool holds, const char *claim) {
    if (!holds) {
        (void)fprintf(stderr, "not so: %s\nlast message: %s\n", claim, dpamp_error_message());
        abort();
    }
}

bool is_accepted(dpamp_status status) {
    EXPECT(status == DPAMP_OK || status == DPAMP_INVALID || status == DPAMP_UNSUPPORTED ||
           status == DPAMP_OVER_LIMIT || status == DPAMP_INACCURATE);
    EXPECT(status == DPAMP_OK || *dpamp_error_message() != '\0');
    return status == DPAMP_OK;
}

const dpamp_context *small_context(void) {
    static dpamp_context *context;
    if (context == NULL) {
        EXPECT(dpamp_context_create(&context) == DPAMP_OK);
        EXPECT(dpamp_context_set_memory_limit(context, UINT64_C(1) << 20) == DPAMP_OK);
    }
    return context;
}
