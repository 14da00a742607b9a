#include "faults/scripts.h"
#include "support/runs.h"

#include <string.h>

enum {
    RECORDS = 20,
    PARAMETERS = 6,
    STEPS = 12,
    LARGE_EPOCH = 300000
};

static const uint64_t IDS[RECORDS] = {3, 1, 4, 15, 9, 2, 6, 5, 35, 8, 97, 93, 23, 84, 62, 64, 33};
static const double ROWS[SCENE_ROOM] = {0.5, 0.25, 2, 1, 0.125, 3};
static const float SINGLE_ROWS[SCENE_ROOM] = {1, 0.5F, 4};
static const sampled_settings PADDED_BANDS = {
    "minsep-allocation", STEPS,        3,          .bands = 3,
    .records = RECORDS,  .dummies = 4, .sigma = 1, .max_batch = 12};

/* Ranges that come out of order are remembered, which takes memory. */
static const uint64_t SCATTERED[PARAMETERS] = {4, 0, 2, 5, 1, 3};

void sample_each_schedule(scene *s) {
    CALL(dpamp_key_from_seed, 1, NEED(&s->key));
    for (int schedule = 0; schedule < schedule_count(); schedule++) {
        DROP(plan, s->plan);
        DROP(sampler, s->sampler);
        s->plan = built_plan(builder_for_schedule(schedule, STEPS));
        CALL(dpamp_sampler_create, s->context, NEED(s->plan), NEED(s->key), RECORDS,
             NEED(&s->sampler));
        CALL(dpamp_sampler_set_ids, NEED(s->sampler), NEED(IDS), RECORDS);
        CALL(dpamp_sampler_expected_sizes, NEED(s->sampler), NEED(s->out.numbers), STEPS);
        for (uint64_t first = 0; first < 2; first++) {
            CALL(dpamp_sampler_set_range, NEED(s->sampler), first, RECORDS - first);
            CALL_WITH_SCRATCH(dpamp_sampler_batch, NEED(s->sampler), first, NEED(&s->slots),
                              NEED(&s->out.slot_count));
            s->slots = NULL; /* They do not outlast the next call. */
        }
    }
}

void pad_batches(scene *s) {
    static const int64_t records[SCENE_ROOM] = {5, 7, 11};
    use_plan(s, (sampled_settings){"poisson", STEPS, 3, .dummies = 4, .max_batch = 200});
    CALL(dpamp_key_from_seed, 1, NEED(&s->key));
    CALL(dpamp_padder_create, s->context, NEED(s->plan), NEED(s->key), NEED(&s->padder));
    CALL(dpamp_padder_set_physical_size, NEED(s->padder), 4);
    for (uint64_t count = 3; count < SCENE_ROOM; count *= 9) {
        CALL_WITH_SCRATCH(dpamp_padder_pad, NEED(s->padder), count % 7, NEED(records), count,
                          NEED(&s->slots), NEED(&s->out.slot_count));
    }
    CALL_WITH_SCRATCH(dpamp_padder_cut, NEED(s->padder), 1, 5000, NEED(&s->slots),
                      NEED(&s->out.slot_count));
}

/* With three bands if `taps` is NULL. */
static void release_exactly(scene *s, const char *taps) {
    DROP(noise, s->noise);
    use_plan(s, (sampled_settings){"fixed", 12, 1, taps == NULL ? 3 : 0, .records = 10, .sigma = 1,
                                   .taps = taps, .release = "exact"});
    CALL(dpamp_noise_create, s->context, NEED(s->plan), NEED(s->key), 0, PARAMETERS, 5,
         NEED(&s->noise));
    CALL(dpamp_noise_next_step, NEED(s->noise), 8);
    CALL_WITH_SCRATCH(dpamp_noise_release_double, NEED(s->noise), 0, PARAMETERS, NULL,
                      NEED(s->out.numbers));
}

void clip_and_add_noise(scene *s) {
    const int64_t slots[] = {3, DPAMP_DUMMY};
    double *sum = s->out.numbers;
    use_plan(s, PADDED_BANDS);
    CALL(dpamp_clip_accumulate_float, NEED(s->plan), NEED(slots), 2, PARAMETERS, NEED(SINGLE_ROWS),
         PARAMETERS, NEED(sum), &s->out.count);
    CALL(dpamp_clip_accumulate_double, NEED(s->plan), NEED(slots), 2, PARAMETERS, NEED(ROWS),
         PARAMETERS, NEED(sum), &s->out.count);
    CALL(dpamp_clip_factors, NEED(s->plan), NEED(slots), 2, NEED(ROWS), NEED(sum + PARAMETERS),
         &s->out.count);
    CALL(dpamp_key_from_seed, 1, NEED(&s->key));
    CALL(dpamp_noise_create, s->context, NEED(s->plan), NEED(s->key), 0, PARAMETERS, 5,
         NEED(&s->noise));
    CALL(dpamp_noise_next_step, NEED(s->noise), 8);
    for (int i = 0; i < PARAMETERS; i++) {
        CALL_WITH_SCRATCH(dpamp_noise_release_float, NEED(s->noise), SCATTERED[i], 1, sum,
                          NEED(&s->out.singles[i]));
    }
    CALL(dpamp_noise_next_step, NEED(s->noise), 8);
    CALL_WITH_SCRATCH(dpamp_noise_release_double, NEED(s->noise), 0, PARAMETERS, sum, NEED(sum));
    release_exactly(s, NULL);
    release_exactly(s, "1:0.5");
}

static void start_options(scene *s) {
    DROP(run_options, s->options);
    DROP(key, s->key);
    /* Imported, since the runs of a key from a seed are not recorded. */
    CALL(dpamp_key_import, NEED((const uint8_t *)IDS), DPAMP_KEY_BYTES, NEED(&s->key));
    CALL(dpamp_run_options_create, NEED(&s->options));
    CALL(dpamp_run_options_set_context, NEED(s->options), s->context);
    CALL(dpamp_run_options_set_key, NEED(s->options), NEED(s->key));
    CALL(dpamp_run_options_set_physical_size, NEED(s->options), 4);
    CALL(dpamp_run_options_set_data_fingerprint, NEED(s->options), NEED(IDS), sizeof IDS);
}

static void next_batch(scene *s) {
    CALL_WITH_SCRATCH(dpamp_run_next_batch, NEED(s->run), NEED(&s->slots),
                      NEED(&s->out.slot_count));
}

/* An epoch this large is drawn in tiles, with a report after each. */
void draw_a_large_epoch(scene *s) {
    use_plan(s, (sampled_settings){"allocation", 1000, 1, .records = LARGE_EPOCH, .sigma = 1});
    start_options(s);
    CALL(dpamp_sampler_create, s->context, NEED(s->plan), NEED(s->key), LARGE_EPOCH,
         NEED(&s->sampler));
    CALL_WITH_SCRATCH(dpamp_sampler_batch, NEED(s->sampler), 0, NEED(&s->slots),
                      NEED(&s->out.slot_count));
    CALL(dpamp_run_create, NEED(s->plan), LARGE_EPOCH, PARAMETERS, s->options, NEED(&s->run));
    next_batch(s);
}

static void finish_step(scene *s) {
    CALL_WITH_SCRATCH(dpamp_run_accumulate_float, NEED(s->run), 2, s->out.slot_count - 2,
                      NEED(SINGLE_ROWS), PARAMETERS);
    CALL_WITH_SCRATCH(dpamp_run_accumulate_double, NEED(s->run), 0, 2, NEED(ROWS), PARAMETERS);
    CALL_WITH_SCRATCH(dpamp_run_clipped_sum, NEED(s->run), NEED(&s->sum));
    for (int i = 0; i < PARAMETERS; i++) {
        CALL_WITH_SCRATCH(dpamp_run_release_double, NEED(s->run), SCATTERED[i], 1, NULL,
                          NEED(&s->out.numbers[i]));
    }
}

static void end_run(scene *s) {
    s->slots = NULL;
    DROP(run, s->run);
}

static int write_nowhere(void *user, const void *bytes, uint64_t size) {
    (void)user;
    (void)bytes;
    (void)size;
    return 0;
}

typedef struct byte_source {
    const uint8_t *next;
} byte_source;

static int64_t read_on(void *user, void *bytes, uint64_t size) {
    byte_source *source = user;
    memcpy(bytes, source->next, size);
    source->next += size;
    return (int64_t)size;
}

static void save_in_every_way(scene *s) {
    CALL(dpamp_run_checkpoint_bytes, NEED(s->run), NEED(&s->out.count));
    CALL(dpamp_run_to_buffer, NEED(s->run), NEED(s->out.bytes), s->out.count);
    CALL(dpamp_run_to_stream, NEED(s->run), NEED(write_nowhere), NULL);
    CALL(dpamp_run_save, NEED(s->run), NEED(s->path));
    end_run(s);
    DROP(checkpoint, s->checkpoint);
    CALL(dpamp_checkpoint_from_buffer, s->context, NEED(s->out.bytes), s->out.count,
         NEED(&s->checkpoint));
    DROP(checkpoint, s->checkpoint);
    CALL(dpamp_checkpoint_from_stream, s->context, NEED(read_on), &(byte_source){s->out.bytes},
         NEED(&s->checkpoint));
    DROP(checkpoint, s->checkpoint);
    CALL(dpamp_checkpoint_load, s->context, NEED(s->path), NEED(&s->checkpoint));
}

/* As one rank of several, which sums on a device. */
static void resume_as_a_rank(scene *s) {
    start_options(s);
    CALL(dpamp_run_options_set_record_ids, NEED(s->options), NEED(IDS), RECORDS);
    CALL(dpamp_run_options_set_record_range, NEED(s->options), 5, 10);
    CALL(dpamp_run_options_set_slice, NEED(s->options), 0, PARAMETERS);
    CALL_WITH_SCRATCH(dpamp_checkpoint_resume, NEED(s->checkpoint), 4, NEED(s->plan), RECORDS,
                      PARAMETERS, s->options, NEED(&s->run));
    next_batch(s);
    CALL_WITH_SCRATCH(dpamp_run_clip_factors, NEED(s->run), 1, s->out.slot_count - 1, NEED(ROWS),
                      NEED(s->out.numbers));
    CALL_WITH_SCRATCH(dpamp_run_clip_factors, NEED(s->run), 0, 1, NEED(ROWS), NEED(s->out.numbers));
    CALL_WITH_SCRATCH(dpamp_run_clipped_sum, NEED(s->run), NEED(&s->sum));
    CALL_WITH_SCRATCH(dpamp_run_release_float, NEED(s->run), 0, PARAMETERS, NEED(ROWS),
                      NEED(s->out.singles));
}

static void go_on_with_a_fresh_key(scene *s) {
    start_options(s);
    DROP(key, s->key);
    CALL(dpamp_key_import, NEED((const uint8_t *)ROWS), DPAMP_KEY_BYTES, NEED(&s->key));
    CALL(dpamp_run_options_set_record_ids, NEED(s->options), NEED(IDS), RECORDS);
    CALL(dpamp_run_options_trust_data_order, NEED(s->options));
    CALL_WITH_SCRATCH(dpamp_checkpoint_continue, NEED(s->checkpoint), s->key, NEED(s->plan),
                      RECORDS, PARAMETERS, s->options, NEED(&s->run));
    next_batch(s);
    CALL(dpamp_run_slot_seeds, NEED(s->run), 0, 1, NEED(&s->out.count));
    finish_step(s);
}

void run_and_resume(scene *s) {
    use_plan(s, PADDED_BANDS);
    start_options(s);
    /* Fresh spending has a random id, which would give each sweep another checkpoint. */
    static const char spent[] = "{\"format\": \"dpamp-ledger\", \"version\": 3, \"entries\": "
                                "[{\"kind\": \"gaussian\", \"count\": 2, \"sigma\": 10}]}";
    CALL(dpamp_accountant_from_json, s->context, NEED(spent), sizeof spent - 1,
         NEED(&s->accountant));
    CALL(dpamp_run_options_set_record_ids, NEED(s->options), NEED(IDS), RECORDS);
    CALL(dpamp_run_options_set_spent, NEED(s->options), NEED(s->accountant));
    CALL(dpamp_run_create, NEED(s->plan), RECORDS, PARAMETERS, s->options, NEED(&s->run));
    for (int step = 0; step < 2; step++) {
        next_batch(s);
        finish_step(s);
    }
    save_in_every_way(s);
    resume_as_a_rank(s);
    CALL(dpamp_run_ledger, NEED(s->run), NEED(&s->new_accountant));
    save_in_every_way(s);
    go_on_with_a_fresh_key(s);
    save_in_every_way(s);
}

void run_split_models(scene *s) {
    for (int has_dropout = 0; has_dropout < 2; has_dropout++) {
        use_split_plan(s, has_dropout);
        start_options(s);
        CALL(dpamp_run_create, NEED(s->plan), RECORDS, PARAMETERS, s->options, NEED(&s->run));
        for (uint64_t step = 0; step < dpamp_plan_steps(s->plan); step++) {
            next_batch(s);
            if (has_dropout) {
                CALL(dpamp_run_dropout_mask, NEED(s->run), 0, NEED(s->out.bytes), 2);
            } else {
                CALL(dpamp_run_submodel, NEED(s->run), 0, NEED(&s->out.count));
            }
            finish_step(s);
        }
        end_run(s);
    }
}
