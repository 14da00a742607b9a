/* Every public call, with each allocation failing, each required pointer NULL, and each progress
 * report cancelling. With TRIED_IN_TURN=1000000 in the environment no point is skipped, which takes
 * over a minute. */
#include "base/memory.h"
#include "faults/scripts.h"
#include "io/file.h"
#include "support/test.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*const SCRIPTS[])(scene *) = {
    make_keys,          make_strategies,      build_a_padded_plan,
    build_split_plans,  save_a_plan,          query_poisson,
    query_each_recipe,  draw_curves,          keep_a_ledger,
    compose_plds,       query_by_monte_carlo, share_out_a_tally,
    search_for_a_plan,  search_for_padding,   sample_each_schedule,
    pad_batches,        clip_and_add_noise,   run_and_resume,
    run_split_models,   draw_a_large_epoch,   build_unbanded_plans,
    search_for_noise,   run_on_tensors,       run_on_layers,
    audit_a_run,        certify_a_curve,      write_a_report,
    account_for_people, run_on_groups,        run_on_people,
    train_as_parties,
};

static const char *const LONG_CALLS[] = {
    "dpamp_epsilon",           "dpamp_delta",
    "dpamp_calibrate",         "dpamp_epsilon_so_far",
    "dpamp_most_steps",        "dpamp_delta_curve",
    "dpamp_tradeoff_curve",    "dpamp_pld_epsilon",
    "dpamp_pld_delta",         "dpamp_estimate_delta",
    "dpamp_tally_create",      "dpamp_tally_draw",
    "dpamp_certify_curve",     "dpamp_report_create",
    "dpamp_optimize",          "dpamp_pad",
    "dpamp_strategy_optimize", "dpamp_sampler_batch",
    "dpamp_noise_create",      "dpamp_run_next_batch",
    "dpamp_checkpoint_resume", "dpamp_strategy_optimize_blt",
};

static sweep_outcome clean_sweep(void (*script)(scene *), fault kind) {
    sweep_outcome outcome = sweep(script, kind);
    ck_assert_msg(*outcome.complaint == '\0', "%s", outcome.complaint);
    return outcome;
}

START_TEST(a_failed_call_changes_nothing_and_can_be_repeated) {
    const char *in_turn = getenv("TRIED_IN_TURN");
    points_tried_in_turn = in_turn != NULL ? strtoull(in_turn, NULL, 10) : points_tried_in_turn;
    uint64_t undisturbed = clean_sweep(SCRIPTS[_i], FAULT_NONE).digest;
    uint64_t failures[FAULT_KINDS];
    for (int kind = FAULT_ALLOCATION; kind < FAULT_KINDS; kind++) {
        sweep_outcome outcome = clean_sweep(SCRIPTS[_i], (fault)kind);
        ck_assert_uint_eq(outcome.digest, undisturbed);
        failures[kind] = outcome.failures;
    }
    ck_assert(failures[FAULT_ALLOCATION] > 0 && failures[FAULT_NULL] > 0);
    printf("script %d failed at %" PRIu64 " allocations, %" PRIu64 " pointers, %" PRIu64
           " reports\n",
           _i, failures[FAULT_ALLOCATION], failures[FAULT_NULL], failures[FAULT_CANCEL]);
}
END_TEST

/* Returns how many functions the header declares that return a status. */
static int expect_all_swept(const char *header) {
    static const char mark[] = "DPAMP_API dpamp_status";
    char *text = NULL;
    uint64_t size = 0;
    int count = 0;
    ASSERT_OK(dpi_file_read_all(header, UINT64_C(1) << 20, &text, &size));
    for (const char *at = strstr(text, mark); at != NULL; at = strstr(at + 1, mark), count++) {
        char name[64] = "";
        ck_assert_int_eq(sscanf(at + strlen(mark), " %63[a-z0-9_]", name), 1);
        ck_assert_msg(points_met(name, FAULT_NONE) > 0, "no script calls %s", name);
        ck_assert_msg(points_met(name, FAULT_NULL) > 0, "no script gives NULL to %s", name);
    }
    dpi_free(text);
    return count;
}

START_TEST(the_scripts_make_every_call_and_the_long_ones_report) {
    for (int i = 0; i < COUNT_OF(SCRIPTS); i++) {
        clean_sweep(SCRIPTS[i], FAULT_NONE);
    }
    glob_t headers;
    ck_assert_int_eq(glob(TESTS_FOLDER "/../include/dpamp/*.h", 0, NULL, &headers), 0);
    int functions = 0;
    for (size_t i = 0; i < headers.gl_pathc; i++) {
        functions += expect_all_swept(headers.gl_pathv[i]);
    }
    globfree(&headers);
    ck_assert_int_ge(functions, 100);
    printf("%d functions return a status\n", functions);
    for (int i = 0; i < COUNT_OF(LONG_CALLS); i++) {
        ck_assert_msg(points_met(LONG_CALLS[i], FAULT_CANCEL) > 0, "%s is silent", LONG_CALLS[i]);
    }
}
END_TEST

typedef enum planted_fault {
    LEAKS,
    WRITES_ITS_OUTPUT,
    CHANGES_ITS_HANDLE,
    BLAMES_THE_CALLER,
    NEEDS_A_LATER_FAILURE,
    PLANTED_FAULTS
} planted_fault;

static planted_fault planted;
static void *leaked;

static dpamp_status faulty_call(scene *s) {
    void *first = dpi_allocate(1, 1);
    void *second = dpi_allocate(1, 1);
    bool failed = second == NULL || (first == NULL && planted != NEEDS_A_LATER_FAILURE);
    if (failed && planted == LEAKS && leaked == NULL) {
        leaked = first;
        first = NULL;
    }
    dpi_free(first);
    dpi_free(second);
    s->out.count += planted == WRITES_ITS_OUTPUT;
    ASSERT_OK(dpamp_context_set_threads(s->context, planted == CHANGES_ITS_HANDLE ? 2 : 1));
    return !failed ? DPAMP_OK : planted == BLAMES_THE_CALLER ? DPAMP_INVALID : DPAMP_OUT_OF_MEMORY;
}

static void call_the_faulty(scene *s) {
    CALL(faulty_call, s);
}

START_TEST(the_sweep_finds_a_planted_fault) {
    planted = (planted_fault)_i;
    sweep_outcome outcome = sweep(call_the_faulty, FAULT_ALLOCATION);
    dpi_free(leaked);
    leaked = NULL;
    ck_assert_ptr_nonnull(
        strstr(outcome.complaint, _i < BLAMES_THE_CALLER ? "leaked or changed" : "wrong status"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_failed_call_changes_nothing_and_can_be_repeated, 0,
                        COUNT_OF(SCRIPTS));
    tcase_add_test(tests, the_scripts_make_every_call_and_the_long_ones_report);
    tcase_add_loop_test(tests, the_sweep_finds_a_planted_fault, 0, PLANTED_FAULTS);
}
