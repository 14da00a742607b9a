#include "cuda/comparison.h"

#include "cuda/library.h"
#include "cuda/releaser.h"
#include "cuda/values.h"

enum {
    TYPES = 4,
    PIECE = 1201, /* coordinates of each pair of types: together more than one block takes */
    TIERS = 3,
    STEPS = 3
};

/* Across the first coordinate whose block's number needs more than 32 bits. */
static const dpi_range slice = {(UINT64_C(1) << 36) - 2000, (uint64_t)TYPES *PIECE};

static const struct {
    dpi_number_type sums;
    dpi_number_type update;
} types[TYPES] = {{DPI_DOUBLE, DPI_DOUBLE},
                  {DPI_FLOAT, DPI_HALF},
                  {DPI_INT32, DPI_FLOAT},
                  {DPI_INT64, DPI_BFLOAT16}};

typedef struct arrays {
    double sums[TYPES][PIECE];
    double updates[TYPES][PIECE];
} arrays;

typedef struct trial {
    dpamp_noise *on_processor;
    dpamp_noise *on_device;
    dpi_releaser releaser;
    dpi_memory pinned; /* the processor's arrays, and then the device's */
    dpi_memory values;
} trial;

static dpamp_status differ(dpi_device device, const char *things) {
    return DPI_FAIL(DPAMP_INTERNAL, "device",
                    "device %d is refused: under a test key, its %s differ from the processor's",
                    device.index, things);
}

static void fill_sums(dpi_number_type type, double deviation, void *sums) {
    for (int i = 0; i < PIECE; i++) {
        int32_t units = (i % 7 - 3) * 379;
        if (type == DPI_INT32) {
            ((int32_t *)sums)[i] = units;
        } else if (type == DPI_INT64) {
            ((int64_t *)sums)[i] = units * (INT64_C(1) << i % 32);
        } else {
            dpi_store_value(type, sums, i, dpi_within(units * deviation / 1000, 6e4));
        }
    }
}

static dpamp_status compare_step(trial *both, dpi_device device, double deviation) {
    arrays *expected = both->pinned.start;
    arrays *found = expected + 1;
    dpi_piece pieces[TYPES];
    DPI_TRY(dpamp_noise_next_step(both->on_processor, 1));
    DPI_TRY(dpamp_noise_next_step(both->on_device, 1));
    arrays *on_device = both->values.start;
    both->on_processor->source.sum_unit = both->on_device->source.sum_unit =
        ldexp(1, ilogb(deviation) - 10);
    for (int i = 0; i < TYPES; i++) {
        fill_sums(types[i].sums, deviation, expected->sums[i]);
        memcpy(found->sums[i], expected->sums[i], sizeof found->sums[i]);
        dpi_range range = {slice.first + (uint64_t)i * PIECE, PIECE};
        DPI_TRY(
            dpi_library()->release(both->on_processor, range,
                                   (dpi_release_arrays){expected->sums[i], types[i].sums,
                                                        expected->updates[i], types[i].update}));
        pieces[i] = (dpi_piece){
            range.first, range.count,
            .arrays = {on_device->sums[i], on_device->updates[i], types[i].sums, types[i].update}};
    }
    memset(found->updates, 0, sizeof found->updates);
    DPI_TRY(dpi_device_copy(device, both->values.start, found, sizeof *found));
    DPI_TRY(dpi_releaser_run(&both->releaser, pieces, TYPES, device.stream));
    DPI_TRY(dpi_device_copy(device, found, both->values.start, sizeof *found));
    DPI_TRY(dpi_device_wait(device));
    bool is_same = memcmp((const void *)found, (const void *)expected, sizeof *found) == 0;
    return is_same ? DPAMP_OK : differ(device, "updates");
}

static dpamp_status compare_states(trial *both, dpi_device device) {
    dpi_offload *offload = &both->releaser.offload;
    if (!offload->has_only_state) {
        return DPAMP_OK;
    }
    DPI_TRY(offload->fetch_state(offload));
    bool is_same = memcmp(both->on_device->history.values, both->on_processor->history.values,
                          both->releaser.state.bytes) == 0;
    return is_same ? DPAMP_OK : differ(device, "buffers");
}

/* Taps take the plan's last steps, where all of them draw. Buffers would have to replay for that.
 */
static dpamp_status compare_tier(trial *both, dpi_device device, const dpamp_plan *plan,
                                 const dpamp_key *key, int tier) {
    uint64_t steps = dpi_smaller(STEPS, dpamp_plan_steps(plan));
    const dpamp_strategy *strategy = dpamp_plan_strategy(plan);
    bool has_state = strategy->family->state_rows(strategy->terms) > 0;
    uint64_t first = has_state ? 0 : dpamp_plan_steps(plan) - steps;
    DPI_TRY(
        dpamp_noise_create(NULL, plan, key, slice.first, slice.count, first, &both->on_processor));
    DPI_TRY(dpamp_noise_create(NULL, plan, key, slice.first, slice.count, first, &both->on_device));
    DPI_TRY(dpi_releaser_start(&both->releaser, device, both->on_device));
    DPI_TRY(dpi_memory_reserve(device, &both->pinned, 2 * sizeof(arrays)));
    DPI_TRY(dpi_memory_reserve(device, &both->values, sizeof(arrays)));
    if (tier >= 2) {
        both->releaser.tier1_floor = INFINITY;
    }
    if (tier == 3) {
        both->releaser.tier2_error = INFINITY;
    }
    for (uint64_t step = 0; step < steps; step++) {
        DPI_TRY(compare_step(both, device, dpamp_plan_sigma(plan) * dpamp_plan_clip_norm(plan)));
    }
    return compare_states(both, device);
}

dpamp_status dpi_compare_with_processor(dpi_device device, const dpamp_plan *plan) {
    dpamp_key *key = NULL;
    dpamp_status status = dpamp_key_from_seed(1, &key);
    for (int tier = 1; tier <= TIERS && status == DPAMP_OK; tier++) {
        trial both = {.pinned.kind = DPI_PINNED};
        status = compare_tier(&both, device, plan, key, tier);
        dpamp_noise_free(both.on_processor);
        dpamp_noise_free(both.on_device);
        dpi_releaser_free(&both.releaser);
        dpi_memory_free(device, &both.pinned);
        dpi_memory_free(device, &both.values);
    }
    dpamp_key_free(key);
    return status;
}
