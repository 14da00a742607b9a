/* The shared libraries, as a host links them, on a machine with or without a device. */
#include "support/test.h"

#include <dlfcn.h>
#include <dpamp/cuda.h>
#include <stdio.h>
#include <string.h>

/* A context that the host did not ask for would take memory on a device that it may not use. */
static void expect_no_context(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*get_context)(void **) = NULL;
    *(void **)&get_context = dlsym(driver, "cuCtxGetCurrent");
    void *context = driver;
    ck_assert_int_eq(get_context(&context), 0);
    ck_assert_ptr_null(context);
    dlclose(driver);
}

START_TEST(a_device_is_opened_or_its_absence_is_explained) {
    dpamp_builder *builder = NULL;
    dpamp_plan *plan = NULL;
    dpamp_run *run = NULL;
    dpamp_cuda *cuda = NULL;
    ASSERT_OK(dpamp_builder_create("poisson", 4, &builder));
    ASSERT_OK(dpamp_builder_set_rate(builder, 0.5));
    ASSERT_OK(dpamp_builder_set_records(builder, 10));
    ASSERT_OK(dpamp_builder_set_sigma(builder, 1));
    ASSERT_OK(dpamp_builder_set_release(builder, DPAMP_RELEASE_EXACT));
    ASSERT_OK(dpamp_builder_build(builder, &plan));
    ASSERT_OK(dpamp_run_create(plan, 10, 100, NULL, &run));
    ASSERT_FAILS(dpamp_cuda_create(run, 0, NULL), DPAMP_INVALID, "cuda must not be NULL");
    dpamp_status status = dpamp_cuda_create(run, 0, &cuda);
    if (status == DPAMP_OK) {
        float host[100] = {0};
        ASSERT_FAILS(dpamp_cuda_queue(cuda, 0, 100, DPAMP_FLOAT32, host), DPAMP_INVALID, "host's");
        expect_no_context();
    } else {
        printf("%s\n", dpamp_error_message());
        ck_assert_int_eq(status, DPAMP_UNSUPPORTED);
        ck_assert_str_eq(dpamp_error_argument(), "device");
        ck_assert_ptr_null(cuda);
    }
    dpamp_cuda_free(cuda);
    dpamp_run_free(run);
    dpamp_plan_free(plan);
    dpamp_builder_free(builder);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_device_is_opened_or_its_absence_is_explained);
}
