#include "run/checkpoint.h"
#include "fuzz/fuzz.h"

#include <endian.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEXT_START = sizeof(dpi_checkpoint_header) + DPI_DIGEST_BYTES,
    MOST_BYTES = 1 << 15,
    MOST_TO_RUN = 256 /* steps, records, parameters and dummies */
};

static dpi_checkpoint_header header_of(const uint8_t *bytes) {
    dpi_checkpoint_header header;
    memcpy(&header, bytes, sizeof header);
    return header;
}

static bool is_version_1(const dpi_checkpoint_header *header) {
    return le64toh(header->version) == 1;
}

static uint64_t state_bytes(const dpi_checkpoint_header *header) {
    uint64_t field = le64toh(header->noise_bytes);
    return is_version_1(header) ? 8 * field * le64toh(header->slice_count) : field;
}

static void match_plan(const uint8_t *text, size_t room, dpi_checkpoint_header *header) {
    dpamp_plan *plan = NULL;
    uint64_t size = le64toh(header->plan_bytes);
    if (size <= room && dpamp_plan_from_json((const char *)text, size, &plan) == DPAMP_OK) {
        uint64_t rows = dpi_noise_state_rows(plan);
        memcpy(header->plan_hash, plan->hash, sizeof plan->hash);
        header->noise_bytes =
            htole64(is_version_1(header) ? rows : 8 * rows * le64toh(header->slice_count));
    }
    dpamp_plan_free(plan);
}

/* Puts a checksum at `end`, or at `fallback` if that is out of bounds. Returns where it ends. */
static uint64_t put_checksum(uint8_t *copy, uint64_t end, uint64_t fallback) {
    end = end >= sizeof(dpi_checkpoint_header) && end <= MOST_BYTES - DPI_DIGEST_BYTES ? end
                                                                                       : fallback;
    crypto_generichash(copy + end, DPI_DIGEST_BYTES, copy, end, NULL, 0);
    return end + DPI_DIGEST_BYTES;
}

/* Gives the copy the header that its plan implies, that header's length, and right checksums. */
static size_t repair(const uint8_t *data, size_t size, uint8_t *copy) {
    memset(copy, 0, MOST_BYTES);
    memcpy(copy, data, size);
    dpi_checkpoint_header header = header_of(data);
    match_plan(data + TEXT_START, size - TEXT_START, &header);
    memcpy(copy, &header, sizeof header);
    uint64_t end = put_checksum(copy, sizeof header, size);
    end += le64toh(header.plan_bytes) + le64toh(header.sections_bytes);
    if (!is_version_1(&header)) {
        end = put_checksum(copy, end, size);
    }
    return put_checksum(copy, end + state_bytes(&header), size);
}

static bool is_quick_to_run(const dpamp_checkpoint *checkpoint) {
    return dpamp_plan_steps(checkpoint->plan) <= MOST_TO_RUN &&
           dpamp_plan_dummy_mean(checkpoint->plan) <= MOST_TO_RUN &&
           checkpoint->identity.records <= MOST_TO_RUN &&
           checkpoint->identity.parameters <= MOST_TO_RUN;
}

/* Those of the samples. */
static void give_owners(const dpamp_checkpoint *checkpoint, dpamp_run_options *options) {
    uint64_t owners[MOST_TO_RUN];
    for (uint64_t i = 0; i < MOST_TO_RUN; i++) {
        owners[i] = i * i % 11;
    }
    if (dpamp_plan_unit(checkpoint->plan) == DPAMP_UNIT_PERSON) {
        EXPECT(dpamp_run_options_set_owners(options, owners, checkpoint->identity.records) ==
               DPAMP_OK);
    }
}

/* NULL if the checkpoint is refused, or too large. */
static dpamp_run *resumed(const uint8_t *bytes, size_t size) {
    dpamp_checkpoint *checkpoint = NULL;
    dpamp_status status = dpamp_checkpoint_from_buffer(small_context(), bytes, size, &checkpoint);
    EXPECT(is_accepted(status) == (checkpoint != NULL));
    dpamp_run *run = NULL;
    if (checkpoint != NULL && is_quick_to_run(checkpoint)) {
        dpamp_run_options *options = NULL;
        dpi_range slice = checkpoint->slice;
        EXPECT(dpamp_run_options_create(&options) == DPAMP_OK);
        EXPECT(dpamp_run_options_set_context(options, small_context()) == DPAMP_OK);
        EXPECT(dpamp_run_options_set_slice(options, slice.first, slice.count) == DPAMP_OK);
        options->fingerprint = checkpoint->identity.fingerprint;
        options->trusts_order = true;
        give_owners(checkpoint, options);
        status = dpamp_checkpoint_resume(checkpoint, checkpoint->step, checkpoint->plan,
                                         checkpoint->identity.records,
                                         checkpoint->identity.parameters, options, &run);
        EXPECT(is_accepted(status) == (run != NULL));
        dpamp_run_options_free(options);
    }
    dpamp_checkpoint_free(checkpoint);
    return run;
}

static uint8_t *saved(const dpamp_run *run, uint64_t *size) {
    EXPECT(dpamp_run_checkpoint_bytes(run, size) == DPAMP_OK);
    uint8_t *bytes = malloc(*size);
    EXPECT(dpamp_run_to_buffer(run, bytes, *size) == DPAMP_OK);
    return bytes;
}

/* The plan's text may be spelt anew, and an earlier version may gain a last, empty section. */
static void expect_same_state(const uint8_t *one, size_t one_size, const uint8_t *other,
                              size_t other_size) {
    dpi_checkpoint_header headers[] = {header_of(one), header_of(other)};
    size_t state = state_bytes(&headers[0]);
    EXPECT(state_bytes(&headers[1]) == state);
    size_t tail = state + DPI_DIGEST_BYTES;
    EXPECT(memcmp(one + one_size - tail, other + other_size - tail, state) == 0);
    if (is_version_1(&headers[0])) {
        headers[1].noise_bytes = headers[0].noise_bytes;
    } else {
        uint64_t gained = le64toh(headers[1].sections_bytes) - le64toh(headers[0].sections_bytes);
        EXPECT(gained == 0 || (gained == 16 && le64toh(headers[0].version) == 2));
        EXPECT(memcmp(one + TEXT_START + le64toh(headers[0].plan_bytes),
                      other + TEXT_START + le64toh(headers[1].plan_bytes),
                      le64toh(headers[0].sections_bytes)) == 0);
    }
    headers[1].version = headers[0].version;
    headers[1].plan_bytes = headers[0].plan_bytes;
    headers[1].sections_bytes = headers[0].sections_bytes;
    EXPECT(memcmp(&headers[0], &headers[1], sizeof headers[0]) == 0);
}

static void expect_same_batch(dpamp_run *one, dpamp_run *other) {
    const int64_t *slots[2] = {NULL, NULL};
    uint64_t counts[2] = {0, 0};
    dpamp_status status = dpamp_run_next_batch(one, &slots[0], &counts[0]);
    EXPECT(dpamp_run_next_batch(other, &slots[1], &counts[1]) == status && counts[0] == counts[1]);
    for (uint64_t i = 0; i < counts[0]; i++) {
        EXPECT(slots[0][i] == slots[1][i]);
        EXPECT(slots[0][i] >= DPAMP_DUMMY && slots[0][i] < (int64_t)one->identity.records);
    }
}

static void check_checkpoint(const uint8_t *bytes, size_t size) {
    dpamp_run *run = resumed(bytes, size);
    if (run == NULL) {
        return;
    }
    inputs_loaded++;
    uint64_t sizes[2];
    uint8_t *once = saved(run, &sizes[0]);
    expect_same_state(bytes, size, once, sizes[0]);
    dpamp_run *again = resumed(once, sizes[0]);
    uint8_t *twice = saved(again, &sizes[1]);
    EXPECT(sizes[0] == sizes[1] && memcmp(once, twice, sizes[0]) == 0);
    expect_same_batch(run, again);
    free(once);
    free(twice);
    dpamp_run_free(run);
    dpamp_run_free(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t copy[MOST_BYTES];
    check_checkpoint(data, size);
    if (size >= TEXT_START && size <= MOST_BYTES - DPI_DIGEST_BYTES) {
        check_checkpoint(copy, repair(data, size, copy));
    }
    return 0;
}

/* Edits the JSON of `*length` bytes at `start`, and moves what follows it. */
static size_t mutate_text(uint8_t *data, size_t size, size_t room, size_t start, uint64_t *length,
                          unsigned seed) {
    size_t rest = size - start - le64toh(*length);
    memmove(data + room - rest, data + size - rest, rest);
    size_t edited = mutate_json(data + start, le64toh(*length), room - rest - start, seed);
    memmove(data + start + edited, data + room - rest, rest);
    *length = htole64(edited);
    return start + edited + rest;
}

/* Edits the ledger if it comes first, or else the bytes of all the sections. */
static size_t mutate_sections(uint8_t *data, size_t size, size_t room,
                              dpi_checkpoint_header *header, unsigned seed) {
    size_t start = TEXT_START + le64toh(header->plan_bytes);
    uint64_t length = le64toh(header->sections_bytes);
    if (is_version_1(header)) {
        return mutate_text(data, size, room, start, &header->sections_bytes, seed);
    }
    uint64_t first[2] = {0, 0}; /* its kind and its size */
    memcpy(first, data + start, length < sizeof first ? 0 : sizeof first);
    if (seed % 2 == 0 || le64toh(first[0]) != 1 || le64toh(first[1]) - 1 >= length - sizeof first) {
        LLVMFuzzerMutate(data + start, length, length);
        return size;
    }
    size_t edited = mutate_text(data, size, room, start + sizeof first, &first[1], seed / 2);
    memcpy(data + start, first, sizeof first);
    header->sections_bytes = htole64(length + edited - size);
    return edited;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (size < TEXT_START || size > room) {
        return LLVMFuzzerMutate(data, size, room);
    }
    dpi_checkpoint_header header = header_of(data);
    uint64_t plan = le64toh(header.plan_bytes);
    uint64_t sections = le64toh(header.sections_bytes);
    bool has_texts = plan > 0 && plan <= size - TEXT_START && sections <= size - TEXT_START - plan;
    if (seed % 8 == 0 || !has_texts) {
        return LLVMFuzzerMutate(data, size, room);
    }
    if (seed % 8 < 3) {
        LLVMFuzzerMutate((uint8_t *)&header, offsetof(dpi_checkpoint_header, key),
                         offsetof(dpi_checkpoint_header, key));
    } else if (seed % 8 < 5 && sections > 0) {
        size = mutate_sections(data, size, room, &header, seed / 8);
    } else {
        size = mutate_text(data, size, room, TEXT_START, &header.plan_bytes, seed / 8);
    }
    memcpy(data, &header, sizeof header);
    return size;
}
