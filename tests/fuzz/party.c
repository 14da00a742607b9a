/* A party's file. The checkpoint within it has a fuzzer of its own. */
#include "fuzz/fuzz.h"
#include "party/party_file.h"
#include "party/sample.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void open_party(const char *path) {
    static dpamp_plan *plan;
    dpamp_run_options *options = NULL;
    dpamp_party *party = NULL;
    EXPECT(plan != NULL || dpamp_plan_load(TESTS_FOLDER "/" SAMPLE_PLAN, &plan) == DPAMP_OK);
    EXPECT(dpamp_run_options_create(&options) == DPAMP_OK);
    EXPECT(dpamp_run_options_set_context(options, small_context()) == DPAMP_OK);
    EXPECT(dpamp_run_options_set_data_fingerprint(options, SAMPLE_FINGERPRINT,
                                                  strlen(SAMPLE_FINGERPRINT)) == DPAMP_OK);
    if (is_accepted(dpamp_party_open(path, SAMPLE_NAME, *SAMPLE_KEYS, sizeof SAMPLE_KEYS, plan,
                                     SAMPLE_RECORDS, SAMPLE_PARAMETERS, options, &party))) {
        const uint64_t step = dpamp_run_step(dpamp_party_run(party));
        const void *message = NULL;
        uint64_t size = 0;
        inputs_loaded++;
        EXPECT(dpamp_party_message(party, step, &message, &size) == DPAMP_OUT_OF_ORDER);
        EXPECT(step == 0 || dpamp_party_message(party, step - 1, &message, &size) == DPAMP_OK);
    }
    dpamp_party_free(party);
    dpamp_run_options_free(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[] = "/tmp/dpamp-party-XXXXXX";
    int descriptor = mkstemp(path);
    EXPECT(write(descriptor, data, size) == (ssize_t)size && close(descriptor) == 0);
    open_party(path);
    unlink(path);
    return 0;
}

/* Mostly edits the header, and gives it a right checksum. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    dpi_party_header header;
    if (seed % 2 == 0 || size < sizeof header) {
        return LLVMFuzzerMutate(data, size, room);
    }
    memcpy(&header, data, sizeof header);
    LLVMFuzzerMutate((uint8_t *)&header, sizeof header, sizeof header);
    dpi_party_header_seal(&header);
    memcpy(data, &header, sizeof header);
    return size;
}
