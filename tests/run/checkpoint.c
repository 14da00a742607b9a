#include "run/checkpoint.h"
#include "support/runs.h"

#include <endian.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STEPS = 12,
    RECORDS = 30,
    PARAMETERS = 6,
    ROOM = 4096,
    LONG_SLICE = 70000
};

static dpamp_run *banded_run_after(uint64_t steps) {
    dpamp_plan *plan = built_plan(unit_builder("cyclic-poisson", STEPS, 3, 3));
    dpamp_run *run = started_run(plan, RECORDS, PARAMETERS, seeded_options(1));
    digest_steps(run, PARAMETERS, steps);
    dpamp_plan_free(plan);
    return run;
}

/* Frees the checkpoint. */
static uint64_t digest_from(dpamp_checkpoint *checkpoint, uint64_t step) {
    dpamp_run *run = NULL;
    dpamp_run_options *options = trusting_options();
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, step, dpamp_checkpoint_plan(checkpoint), RECORDS,
                                      PARAMETERS, options, &run));
    dpamp_run_options_free(options);
    dpamp_checkpoint_free(checkpoint);
    ck_assert_uint_eq(dpamp_run_step(run), step);
    uint64_t digest = digest_steps(run, PARAMETERS, STEPS);
    dpamp_run_free(run);
    return digest;
}

/* The run has a key from the system, so only the checkpoint can carry it over. The votes of
 * skipped steps are lost, so adaptive clipping goes on as it would have only if none is skipped. */
START_TEST(every_schedule_resumes_bit_for_bit_from_any_step_with_or_without_skipping) {
    dpamp_plan *plan = varied_plan(_i / VARIANTS, STEPS, _i % VARIANTS);
    uint64_t most_skipped = _i % VARIANTS & ADAPTIVE ? 0 : 4;
    for (uint64_t saved = 0; saved <= STEPS; saved++) {
        for (uint64_t step = saved; step <= STEPS && step <= saved + most_skipped; step += 2) {
            dpamp_run *run = started_run(plan, RECORDS, PARAMETERS, NULL);
            digest_steps(run, PARAMETERS, saved);
            dpamp_checkpoint *checkpoint = checkpoint_of(run);
            ck_assert_uint_eq(dpamp_checkpoint_step(checkpoint), saved);
            digest_steps(run, PARAMETERS, step);
            ck_assert_uint_eq(digest_from(checkpoint, step), digest_steps(run, PARAMETERS, STEPS));
            dpamp_run_free(run);
        }
    }
    dpamp_plan_free(plan);
}
END_TEST

static int refuse_replay(void *user, const char *stage, double fraction) {
    (void)user;
    (void)fraction;
    return strcmp(stage, "replaying noise") == 0;
}

static void release_slice(dpamp_run *run, dpi_range slice, double *update) {
    const int64_t *slots = NULL;
    accumulate_step(run, dpi_range_end(slice), &slots);
    ASSERT_OK(dpamp_run_release_double(run, slice.first, slice.count, NULL, update));
}

/* The slice starts inside a tile, and is longer than a piece of the file. */
START_TEST(the_same_slice_resumes_from_the_saved_history_without_a_replay) {
    const dpi_range slice = {301, LONG_SLICE};
    static double updates[2][LONG_SLICE];
    dpamp_plan *plan = built_plan(unit_builder("cyclic-poisson", STEPS, 2, 4));
    dpamp_context context = dpi_context_or_default(NULL);
    ASSERT_OK(dpamp_context_set_progress(&context, refuse_replay, NULL));
    dpamp_run_options *options = seeded_options(1);
    ASSERT_OK(dpamp_run_options_set_slice(options, slice.first, slice.count));
    ASSERT_OK(dpamp_run_options_set_context(options, &context));
    dpamp_run *runs[2] = {NULL};
    ASSERT_OK(dpamp_run_create(plan, 0, dpi_range_end(slice), options, &runs[0]));
    for (int step = 0; step < 5; step++) {
        release_slice(runs[0], slice, updates[0]);
    }
    dpamp_checkpoint *checkpoint = checkpoint_of(runs[0]);
    ASSERT_OK(
        dpamp_checkpoint_resume(checkpoint, 5, plan, 0, dpi_range_end(slice), options, &runs[1]));
    for (int i = 0; i < 2; i++) {
        release_slice(runs[i], slice, updates[i]);
        dpamp_run_free(runs[i]);
    }
    ck_assert_mem_eq(updates[0], updates[1], sizeof updates[0]);
    dpamp_checkpoint_free(checkpoint);
    dpamp_run_options_free(options);
    dpamp_plan_free(plan);
}
END_TEST

typedef struct tape {
    uint8_t bytes[ROOM];
    uint64_t size;
    uint64_t position;
    bool is_broken;
} tape;

static int write_tape(void *user, const void *bytes, uint64_t size) {
    tape *to = user;
    memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
    return to->is_broken;
}

/* A few bytes at a time, as a pipe may. */
static int64_t read_tape(void *user, void *bytes, uint64_t size) {
    tape *from = user;
    uint64_t count = from->size - from->position < size ? from->size - from->position : size;
    count = count < 7 ? count : 7;
    memcpy(bytes, from->bytes + from->position, count);
    from->position += count;
    return from->is_broken ? -1 : (int64_t)count;
}

static tape taped_run(void) {
    tape saved = {0};
    dpamp_run *run = banded_run_after(4);
    ASSERT_OK(dpamp_run_to_stream(run, write_tape, &saved));
    dpamp_run_free(run);
    return saved;
}

START_TEST(a_stream_is_read_to_the_end_of_the_checkpoint_and_no_further) {
    dpamp_run *run = banded_run_after(4);
    tape saved = taped_run();
    uint64_t size = 0;
    ASSERT_OK(dpamp_run_checkpoint_bytes(run, &size));
    ck_assert_uint_eq(saved.size, size);
    saved.size += 100;
    dpamp_checkpoint *checkpoint = NULL;
    ASSERT_OK(dpamp_checkpoint_from_stream(NULL, read_tape, &saved, &checkpoint));
    ck_assert_uint_eq(saved.position, size);
    ck_assert_uint_eq(digest_from(checkpoint, 4), digest_steps(run, PARAMETERS, STEPS));

    saved.is_broken = true;
    ASSERT_FAILS(dpamp_run_to_stream(run, write_tape, &saved), DPAMP_IO_ERROR, "could not write");
    ASSERT_FAILS(dpamp_checkpoint_from_stream(NULL, read_tape, &saved, &checkpoint), DPAMP_IO_ERROR,
                 "could not read");
    ASSERT_FAILS(dpamp_run_to_buffer(run, saved.bytes, size - 1), DPAMP_INVALID, "size is");
    dpamp_run_free(run);
}
END_TEST

START_TEST(a_file_is_the_owners_alone_and_a_refused_save_leaves_the_old_one) {
    char path[] = "checkpoint-XXXXXX";
    close(mkstemp(path));
    ck_assert_int_eq(chmod(path, 0666), 0);
    dpamp_checkpoint *checkpoint = NULL;
    ASSERT_FAILS(dpamp_checkpoint_load(NULL, path, &checkpoint), DPAMP_INVALID, path);
    dpamp_run *run = banded_run_after(4);
    ASSERT_OK(dpamp_run_save(run, path));
    struct stat facts;
    ck_assert(stat(path, &facts) == 0 && (facts.st_mode & 0777) == 0600);

    uint64_t expected = digest_steps(run, PARAMETERS, STEPS);
    dpamp_run_free(run);
    run = banded_run_after(5);
    const int64_t *slots = NULL;
    accumulate_step(run, PARAMETERS, &slots);
    ASSERT_FAILS(dpamp_run_save(run, path), DPAMP_OUT_OF_ORDER, "has not been released");
    ASSERT_OK(dpamp_checkpoint_load(NULL, path, &checkpoint));
    ck_assert_uint_eq(digest_from(checkpoint, 4), expected);
    ck_assert_int_eq(unlink(path), 0);
    ASSERT_FAILS(dpamp_checkpoint_load(NULL, path, &checkpoint), DPAMP_IO_ERROR, path);
    dpamp_run_free(run);
}
END_TEST

static dpamp_status read_only(const uint8_t *bytes, uint64_t size) {
    dpamp_checkpoint *checkpoint = NULL;
    dpamp_status status = dpamp_checkpoint_from_buffer(NULL, bytes, size, &checkpoint);
    dpamp_checkpoint_free(checkpoint);
    return status;
}

START_TEST(every_cut_and_every_flipped_bit_is_refused_by_name) {
    tape saved = taped_run();
    ASSERT_OK(read_only(saved.bytes, saved.size));
    ASSERT_FAILS(read_only(saved.bytes, saved.size + 1), DPAMP_INVALID, "followed by other bytes");
    for (uint64_t at = 0; at < saved.size; at++) {
        ASSERT_FAILS(read_only(saved.bytes, at), DPAMP_INVALID, "cut short");
        for (int bit = 0; bit < 8; bit++) {
            saved.bytes[at] ^= 1 << bit;
            ASSERT_FAILS(read_only(saved.bytes, saved.size), DPAMP_INVALID,
                         at < 8 ? "not a checkpoint" : "damaged");
            saved.bytes[at] ^= 1 << bit;
        }
    }
}
END_TEST

/* Offsets are those of docs/reference/checkpoints.md. */
static const struct {
    size_t offset;
    uint64_t value;
    dpamp_status status;
    const char *words;
} forgeries[] = {{8, 4, DPAMP_UNSUPPORTED, "version 4"},
                 {8, 0, DPAMP_UNSUPPORTED, "version 0"},
                 {16, STEPS + 1, DPAMP_INVALID, "does not match its plan"},
                 {32, UINT64_MAX, DPAMP_OVER_LIMIT, "parameters"},
                 {40, 1, DPAMP_INVALID, "first is 1"},
                 {56, UINT64_MAX, DPAMP_INVALID, "does not match its plan"},
                 {64, UINT64_MAX, DPAMP_OVER_LIMIT, "plan"},
                 {72, UINT64_MAX, DPAMP_OVER_LIMIT, "sections"},
                 {112, 0, DPAMP_INVALID, "does not match its plan"}};

/* Where the plan ends, and the sections start. */
static uint64_t plan_end(const tape *saved) {
    uint64_t plan_bytes = 0;
    memcpy(&plan_bytes, saved->bytes + 64, sizeof plan_bytes);
    return 208 + le64toh(plan_bytes);
}

static dpamp_status read_forged(tape *saved, size_t offset, uint64_t value) {
    uint64_t sections_bytes = 0;
    memcpy(&sections_bytes, saved->bytes + 72, sizeof sections_bytes);
    const uint64_t checksums[] = {176, plan_end(saved) + le64toh(sections_bytes), saved->size - 32};
    value = htole64(value);
    memcpy(saved->bytes + offset, &value, sizeof value);
    for (int i = 0; i < COUNT_OF(checksums); i++) {
        crypto_generichash(saved->bytes + checksums[i], 32, saved->bytes, checksums[i], NULL, 0);
    }
    return read_only(saved->bytes, saved->size);
}

START_TEST(impossible_headers_with_right_checksums_are_refused) {
    tape saved = taped_run();
    ASSERT_FAILS(read_forged(&saved, forgeries[_i].offset, forgeries[_i].value),
                 forgeries[_i].status, forgeries[_i].words);
}
END_TEST

/* The taped run has one section, of 16 bytes: it says that its classes are drawn. */
START_TEST(impossible_and_unknown_sections_are_refused) {
    tape saved = taped_run();
    size_t kind = plan_end(&saved);
    ASSERT_FAILS(read_forged(&saved, kind, 0), DPAMP_INVALID, "out of order");
    ASSERT_FAILS(read_forged(&saved, kind, 3), DPAMP_INVALID, "fingerprint has 0 bytes");
    ASSERT_FAILS(read_forged(&saved, kind, 99), DPAMP_UNSUPPORTED, "only a later release");
    ck_assert_int_eq(read_forged(&saved, kind, 1), DPAMP_INVALID);
    ASSERT_OK(read_forged(&saved, kind, 2));
    ASSERT_FAILS(read_forged(&saved, kind + 8, UINT64_MAX), DPAMP_INVALID, "too long");
    ASSERT_OK(read_forged(&saved, kind + 8, 0));
    ASSERT_FAILS(read_forged(&saved, 144, 1), DPAMP_INVALID, "cannot have drawn");
}
END_TEST

/* The adaptive clip norm is this run's one section, of 24 bytes. */
START_TEST(an_impossible_clip_norm_is_refused) {
    dpamp_plan *plan = varied_plan(0, STEPS, ADAPTIVE);
    dpamp_run *run = started_run(plan, RECORDS, PARAMETERS, NULL);
    tape saved = {0};
    ASSERT_OK(dpamp_run_checkpoint_bytes(run, &saved.size));
    ASSERT_OK(dpamp_run_to_buffer(run, saved.bytes, saved.size));
    size_t kind = plan_end(&saved);
    ASSERT_FAILS(read_forged(&saved, kind + 16, 0), DPAMP_INVALID, "clip_scale is 0");
    ASSERT_FAILS(read_forged(&saved, kind + 16, UINT64_MAX), DPAMP_INVALID, "clip_scale");
    ASSERT_FAILS(read_forged(&saved, kind + 8, 0), DPAMP_INVALID, "clip norm has 0 bytes");
    dpamp_run_free(run);
    dpamp_plan_free(plan);
}
END_TEST

/* A replay would be refused, and so would 8 bytes for each of so many parameters. */
START_TEST(taps_hold_nothing_for_each_parameter_and_resume_at_once) {
    const uint64_t steps = 300000;
    const uint64_t parameters = UINT64_C(1000000000000);
    dpamp_plan *plan = varied_plan(0, steps, WITH_TAPS);
    dpamp_context context = dpi_context_or_default(NULL);
    ASSERT_OK(dpamp_context_set_progress(&context, refuse_replay, NULL));
    dpamp_run_options *options = seeded_options(1);
    ASSERT_OK(dpamp_run_options_set_context(options, &context));
    dpamp_run *run = NULL;
    uint64_t size = 0;
    ASSERT_OK(dpamp_run_create(plan, 0, parameters, options, &run));
    ASSERT_OK(dpamp_run_checkpoint_bytes(run, &size));
    ck_assert_uint_lt(size, 1000);
    dpamp_checkpoint *checkpoint = checkpoint_of(run);
    dpamp_run_free(run);
    ASSERT_OK(dpamp_run_options_set_slice(options, 1, parameters - 1));
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, steps - 1, plan, 0, parameters, options, &run));
    const int64_t *slots = NULL;
    double update = 0;
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &size));
    ASSERT_OK(dpamp_run_release_double(run, parameters - 1, 1, NULL, &update));
    ck_assert(update != 0);
    dpamp_run_free(run);
    dpamp_checkpoint_free(checkpoint);
    dpamp_run_options_free(options);
    dpamp_plan_free(plan);
}
END_TEST

static dpamp_run_options *options_with_ids(uint64_t stride) {
    uint64_t ids[RECORDS];
    for (uint64_t i = 0; i < RECORDS; i++) {
        ids[i] = stride * i;
    }
    dpamp_run_options *options = NULL;
    ASSERT_OK(dpamp_run_options_create(&options));
    ASSERT_OK(dpamp_run_options_set_record_ids(options, ids, RECORDS));
    return options;
}

START_TEST(resuming_another_run_or_a_released_step_is_refused_by_name) {
    dpamp_plan *plan = built_plan(unit_builder("cyclic-poisson", STEPS, 3, 3));
    dpamp_plan *other_plan = built_plan(unit_builder("cyclic-poisson", STEPS, 2, 3));
    dpamp_run *run = started_run(plan, RECORDS, PARAMETERS, options_with_ids(5));
    digest_steps(run, PARAMETERS, 4);
    dpamp_checkpoint *checkpoint = checkpoint_of(run);
    dpamp_run_options *ids = options_with_ids(5);
    dpamp_run_options *other_ids = options_with_ids(7);
    dpamp_run_options *other_key = options_with_ids(5);
    ASSERT_OK(dpamp_run_options_set_key(other_key, &(dpamp_key){.bytes = {1}}));
    const struct {
        uint64_t step;
        const dpamp_plan *plan;
        uint64_t records, parameters;
        const dpamp_run_options *options;
        const char *words;
    } mistakes[] = {{3, plan, RECORDS, PARAMETERS, ids, "first 4 were already released"},
                    {STEPS + 1, plan, RECORDS, PARAMETERS, ids, "plan has 12 steps"},
                    {4, other_plan, RECORDS, PARAMETERS, ids, "its plan"},
                    {4, plan, RECORDS + 1, PARAMETERS, ids, "records is 31"},
                    {4, plan, RECORDS, PARAMETERS + 1, ids, "parameters is 7"},
                    {4, plan, RECORDS, PARAMETERS, other_ids, "its record_ids"},
                    {4, plan, RECORDS, PARAMETERS, NULL, "its record_ids"},
                    {4, plan, RECORDS, PARAMETERS, other_key, "its key"}};
    dpamp_run *resumed = NULL;
    for (int i = 0; i < COUNT_OF(mistakes); i++) {
        ASSERT_FAILS(dpamp_checkpoint_resume(checkpoint, mistakes[i].step, mistakes[i].plan,
                                             mistakes[i].records, mistakes[i].parameters,
                                             mistakes[i].options, &resumed),
                     DPAMP_INVALID, mistakes[i].words);
    }
    ASSERT_OK(dpamp_checkpoint_resume(checkpoint, 4, plan, RECORDS, PARAMETERS, ids, &resumed));
    ASSERT_FAILS(dpamp_checkpoint_resume(checkpoint, 4, plan, RECORDS, PARAMETERS, ids, &resumed),
                 DPAMP_OUT_OF_ORDER, "already resumed");
    ck_assert_uint_eq(digest_steps(resumed, PARAMETERS, STEPS),
                      digest_steps(run, PARAMETERS, STEPS));
    dpamp_run_free(resumed);
    dpamp_run_free(run);
    dpamp_checkpoint_free(checkpoint);
    dpamp_run_options_free(ids);
    dpamp_run_options_free(other_ids);
    dpamp_run_options_free(other_key);
    dpamp_plan_free(other_plan);
    dpamp_plan_free(plan);
}
END_TEST

START_TEST(a_cancelled_resumption_leaves_the_checkpoint_usable) {
    dpamp_run *run = banded_run_after(4);
    dpamp_checkpoint *checkpoint = checkpoint_of(run);
    dpamp_context context = dpi_context_or_default(NULL);
    ASSERT_OK(dpamp_context_set_progress(&context, refuse_replay, NULL));
    dpamp_run_options *options = seeded_options(1);
    ASSERT_OK(dpamp_run_options_set_context(options, &context));
    dpamp_run *resumed = NULL;
    ASSERT_FAILS(dpamp_checkpoint_resume(checkpoint, 6, dpamp_checkpoint_plan(checkpoint), RECORDS,
                                         PARAMETERS, options, &resumed),
                 DPAMP_CANCELLED, "replaying");
    ck_assert_uint_eq(digest_from(checkpoint, 4), digest_steps(run, PARAMETERS, STEPS));
    dpamp_run_options_free(options);
    dpamp_run_free(run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_impossible_clip_norm_is_refused);
    tcase_add_test(tests, taps_hold_nothing_for_each_parameter_and_resume_at_once);
    tcase_add_loop_test(tests,
                        every_schedule_resumes_bit_for_bit_from_any_step_with_or_without_skipping,
                        0, VARIANTS * schedule_count());
    tcase_add_test(tests, the_same_slice_resumes_from_the_saved_history_without_a_replay);
    tcase_add_test(tests, a_stream_is_read_to_the_end_of_the_checkpoint_and_no_further);
    tcase_add_test(tests, a_file_is_the_owners_alone_and_a_refused_save_leaves_the_old_one);
    tcase_add_test(tests, every_cut_and_every_flipped_bit_is_refused_by_name);
    tcase_add_loop_test(tests, impossible_headers_with_right_checksums_are_refused, 0,
                        COUNT_OF(forgeries));
    tcase_add_test(tests, impossible_and_unknown_sections_are_refused);
    tcase_add_test(tests, resuming_another_run_or_a_released_step_is_refused_by_name);
    tcase_add_test(tests, a_cancelled_resumption_leaves_the_checkpoint_usable);
}
