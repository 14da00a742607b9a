#include "montecarlo/tally.h"
#include "fuzz/fuzz.h"

#include <string.h>

enum {
    MOST_STEPS_TO_SAMPLE = 32
};

/* Version 1 cannot be written, so what was read of it goes on as the current version. */
static dpamp_status read_tally(const char *text, uint64_t size, void **handle) {
    DPI_TRY(dpamp_tally_from_json(text, size, (dpamp_tally **)handle));
    dpamp_tally *tally = *handle;
    if (tally->version == 1) {
        tally->version = DPI_TALLY_VERSION;
        EXPECT(dpi_key_from_seed(tally->seed, &tally->key) == DPAMP_OK);
    }
    return DPAMP_OK;
}

static dpamp_status write_tally(const void *tally, char **text) {
    return dpamp_tally_to_json(tally, text);
}

static void free_tally(void *tally) {
    dpamp_tally_free(tally);
}

static dpamp_status verdict(const dpamp_tally *tally) {
    dpamp_plan *certified = NULL;
    dpamp_result *result = NULL;
    dpamp_status status = dpamp_tally_certify(tally, &certified, &result);
    EXPECT(!is_accepted(status) || (dpamp_result_epsilon(result) <= tally->epsilon &&
                                    dpamp_result_delta(result) <= tally->delta));
    dpamp_plan_free(certified);
    dpamp_result_free(result);
    return status;
}

/* Whatever a job says, what is drawn for it must load again. */
static void draw_one_more(dpamp_tally *tally, uint64_t sample) {
    if (is_accepted(dpamp_tally_draw(tally, small_context(), sample, 1))) {
        char *text = NULL;
        dpamp_tally *loaded = NULL;
        EXPECT(dpamp_tally_to_json(tally, &text) == DPAMP_OK);
        EXPECT(dpamp_tally_from_json(text, strlen(text), &loaded) == DPAMP_OK);
        dpamp_tally_free(loaded);
        dpamp_buffer_free(text);
    }
}

static void compare_tallies(void *first, void *again) {
    dpamp_tally *tally = first;
    uint64_t total = dpamp_tally_job_samples(tally);
    EXPECT(tally->first <= total && tally->count <= total - tally->first);
    /* The same job, and so the same samples twice unless there are none. */
    EXPECT((dpamp_tally_merge(tally, again) == DPAMP_OK) == (tally->count == 0));
    if (dpamp_plan_steps(tally->plan) > MOST_STEPS_TO_SAMPLE) {
        return;
    }
    if (tally->count == total) {
        EXPECT(verdict(tally) == verdict(again));
    } else {
        draw_one_more(tally, tally->first + tally->count);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    round_trip(&(json_format){read_tally, write_tally, compare_tallies, free_tally}, data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return mutate_json(data, size, room, seed);
}
