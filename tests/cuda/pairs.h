/* Two runs with one key, one of which has a device: an emulated one, or a real one. */
#ifndef TESTS_CUDA_PAIRS_H
#define TESTS_CUDA_PAIRS_H

#include "../noise/cases.h"
#include "cuda/handle.h"
#include "run/run.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 9,
    RECORDS = 8,
    SKIPPED = 77 /* what Meson takes for a skipped test */
};

static const dpi_device device = {0, NULL};

static inline void skip_without_device(void) {
    dpi_device opened;
    if (dpi_device_open(0, &opened) != DPAMP_OK) {
        printf("skipped: %s\n", dpamp_error_message());
        exit(SKIPPED);
    }
}

static inline void copy_now(void *to, const void *from, size_t bytes) {
    ASSERT_OK(dpi_device_copy(device, to, from, bytes));
    ASSERT_OK(dpi_device_wait(device));
}

static inline dpi_memory on_device(const void *values, size_t bytes) {
    dpi_memory memory = {.kind = DPI_ON_DEVICE};
    ASSERT_OK(dpi_memory_reserve(device, &memory, bytes));
    copy_now(memory.start, values, bytes);
    return memory;
}

typedef struct pair {
    dpamp_run *reference;
    dpamp_run *run;
    dpamp_cuda *cuda;
} pair;

static inline dpamp_run_options *options_for(dpi_range slice) {
    dpamp_run_options *options = seeded_options(3);
    ASSERT_OK(dpamp_run_options_set_slice(options, slice.first, slice.count));
    return options;
}

/* Frees the builder. */
static inline pair pair_from(dpamp_builder *builder, dpi_range slice) {
    dpamp_plan *plan = built_plan(builder);
    pair runs = {started_run(plan, RECORDS, dpi_range_end(slice), options_for(slice)),
                 started_run(plan, RECORDS, dpi_range_end(slice), options_for(slice)), NULL};
    dpamp_plan_free(plan);
    ASSERT_OK(dpamp_cuda_create(runs.run, 0, &runs.cuda));
    return runs;
}

static inline pair pair_of(strategy_case which, dpi_range slice) {
    return pair_from(builder_with(strategy_of(which), DPAMP_RELEASE_EXACT, STEPS), slice);
}

static inline void free_pair(pair runs) {
    dpamp_cuda_free(runs.cuda);
    dpamp_run_free(runs.run);
    dpamp_run_free(runs.reference);
}

/* As a host that sums by itself does. */
static inline void begin_step(dpamp_run *run) {
    const int64_t *slots = NULL;
    uint64_t count = 0;
    double norms[RECORDS] = {0.5, 3, 0.5};
    double factors[RECORDS];
    ASSERT_OK(dpamp_run_next_batch(run, &slots, &count));
    ASSERT_OK(dpamp_run_clip_factors(run, 0, count, norms, factors));
}

static inline void begin_steps(pair runs) {
    begin_step(runs.reference);
    begin_step(runs.run);
}

/* Sums of every size that their type holds, on the host and on the device. The update is to have
 * `type`, and takes their place if it is of their size. */
typedef struct tensor {
    dpi_range range;
    dpamp_type sums_type;
    dpamp_type type;
    size_t
        bytes; /* of `expected`, which holds the sums and then room for an update that lies apart */
    size_t update_offset;
    char *expected;
    dpi_memory memory;
} tensor;

static inline size_t bytes_of(dpamp_type type) {
    _Static_assert((int)DPI_INT64 == (int)DPAMP_INT64, "the two lists of types are in one order");
    return dpi_number_bytes((dpi_number_type)type);
}

static inline void write_sum(dpamp_type type, uint64_t index, void *sums) {
    static const double sizes[] = {0, 1, 1e-3, -7, 1e-7, -1e-42, 6e4, -1e13, 3e38, -1e308, 2e-320};
    double sum = index % 5 > 0 ? 0.37 * (double)(index % 11) : sizes[index / 5 % COUNT_OF(sizes)];
    if (type == DPAMP_INT32) {
        ((int32_t *)sums)[index] = (int32_t)dpi_within(sum * 1e7, INT32_MAX);
    } else if (type == DPAMP_INT64) {
        ((int64_t *)sums)[index] = (int64_t)dpi_within(sum * 1e9, 0x1p53);
    } else if (type == DPAMP_FLOAT32) {
        ((float *)sums)[index] = (float)dpi_within(sum, 3e38);
    } else {
        ((double *)sums)[index] = sum;
    }
}

static inline tensor tensor_from(dpi_range range, dpamp_type sums_type, dpamp_type type) {
    size_t offset = bytes_of(sums_type) == bytes_of(type) ? 0 : range.count * sizeof(double);
    tensor made = {range, sums_type, type, offset + range.count * bytes_of(type),
                   .update_offset = offset};
    made.expected = calloc(made.bytes, 1);
    for (uint64_t i = 0; i < range.count; i++) {
        write_sum(sums_type, i, made.expected);
    }
    made.memory = on_device(made.expected, made.bytes);
    return made;
}

static inline tensor tensor_of(dpi_range range, dpamp_type type) {
    return tensor_from(range, type == DPAMP_FLOAT64 ? type : DPAMP_FLOAT32, type);
}

static inline void queue(pair runs, const tensor *sums) {
    char *start = sums->memory.start;
    ASSERT_OK(dpamp_cuda_queue_sums(runs.cuda, sums->range.first, sums->range.count,
                                    sums->sums_type, start, sums->type,
                                    start + sums->update_offset));
}

static inline void expect_on_device(const tensor *sums) {
    void *found = malloc(sums->bytes);
    copy_now(found, sums->memory.start, sums->bytes);
    ck_assert_mem_eq(found, sums->expected, sums->bytes);
    free(found);
}

static inline void free_tensor(tensor *sums) {
    free(sums->expected);
    dpi_memory_free(device, &sums->memory);
}

static inline void release_on_processor(dpamp_run *run, const tensor *sums) {
    ASSERT_OK(dpamp_run_release(run, sums->range.first, sums->range.count, sums->sums_type,
                                sums->expected, sums->type, sums->expected + sums->update_offset));
}

/* Frees the tensor, which the device has released. */
static inline void expect_released(pair runs, tensor *sums) {
    release_on_processor(runs.reference, sums);
    expect_on_device(sums);
    free_tensor(sums);
}

static inline void release_on_both(pair runs, dpi_range range, dpamp_type type) {
    tensor sums = tensor_of(range, type);
    queue(runs, &sums);
    ASSERT_OK(dpamp_cuda_release(runs.cuda, NULL));
    expect_released(runs, &sums);
}

#endif
