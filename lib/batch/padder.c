#include "batch/padder.h"

#include "base/limits.h"
#include "base/memory.h"
#include "batch/sampler.h"
#include "batch/slots.h"
#include "plan/plan.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#define MAX_PHYSICAL_SIZE UINT64_C(1000000000)

/* Each step has a stream for each of these. Checkpoints depend on their values. */
typedef enum stream_use {
    FOR_COUNT = 0,
    FOR_ORDER = 1,
    FOR_OWNERS = 2,
    FOR_MERGED_POOL = 3,
    FOR_LATER_BITS = 4
} stream_use;

/* A handle that could do both would let a party cut its own pool. */
typedef enum padder_role {
    ANY_ROLE,
    PADS_A_SHARE,
    CUTS_MERGED_POOLS
} padder_role;

struct dpamp_padder {
    dpamp_context context;
    dpamp_key key;
    uint8_t plan_hash[DPAMP_PLAN_HASH_BYTES];
    dpi_key_uses *uses; /* NULL without dummies, and within a run, which pads each step once */
    uint64_t steps;
    dpi_count_law dummies; /* this party's */
    bool draws_shares;
    bool is_share_partial; /* so it hides a party's own count less well than was accounted */
    padder_role role;
    uint64_t max_batch; /* UINT64_MAX: none */
    uint64_t physical_size;
    uint64_t first; /* its part, if `records` is not 0 */
    uint64_t end;
    uint64_t records;
    dpi_slots pool; /* the records not yet placed */
    int64_t *slots;
    double *weights;
    atomic_uchar *marks;
    uint64_t capacity;
    uint64_t count;
    uint64_t padded_count;
};

dpamp_status dpi_padder_create(const dpamp_context *context, const dpamp_plan *plan,
                               const dpamp_key *key, dpamp_padder **padder) {
    dpamp_padder *created = DPI_NEW(dpamp_padder, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    created->context = dpi_context_or_default(context);
    created->key = dpi_key_derive(key, plan->hash, "dummies");
    memcpy(created->plan_hash, plan->hash, sizeof plan->hash);
    created->steps = plan->shape.steps * plan->shape.epochs;
    created->draws_shares = plan->honest_parties > 0 && plan->parties == 0;
    created->is_share_partial = created->draws_shares && plan->honest_parties > 1;
    created->dummies = created->draws_shares
                           ? dpi_count_law_share(&plan->dummies, plan->honest_parties)
                           : plan->dummies;
    created->max_batch = plan->max_batch > 0 ? plan->max_batch : UINT64_MAX;
    *padder = created;
    return DPAMP_OK;
}

dpamp_status dpamp_padder_create(const dpamp_context *context, const dpamp_plan *plan,
                                 const dpamp_key *key, dpamp_padder **padder) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(key);
    DPI_REQUIRE(padder);
    dpamp_padder *created = NULL;
    DPI_TRY(dpi_padder_create(context, plan, key, &created));
    if (plan->dummies.kind != DPAMP_DUMMIES_NONE) {
        created->uses = key->uses != NULL ? dpi_key_uses_share(key->uses) : dpi_key_uses_create();
        if (created->uses == NULL) {
            dpamp_padder_free(created);
            return DPAMP_OUT_OF_MEMORY;
        }
    }
    *padder = created;
    return DPAMP_OK;
}

static void free_slots(int64_t *slots, double *weights, atomic_uchar *marks, uint64_t capacity) {
    dpi_free_secret(slots, capacity * sizeof *slots);
    dpi_free_secret(weights, capacity * sizeof *weights);
    dpi_free_secret(marks, capacity * sizeof *marks);
}

void dpamp_padder_free(dpamp_padder *padder) {
    if (padder != NULL) {
        dpi_key_uses_free(padder->uses);
        dpi_slots_free(&padder->pool);
        free_slots(padder->slots, padder->weights, padder->marks, padder->capacity);
    }
    dpi_free_secret(padder, sizeof *padder);
}

dpamp_status dpamp_padder_set_physical_size(dpamp_padder *padder, uint64_t size) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(padder);
    DPI_TRY(dpi_check_count("size", size, 0, MAX_PHYSICAL_SIZE));
    padder->physical_size = size;
    return DPAMP_OK;
}

void dpi_padder_set_part(dpamp_padder *padder, uint64_t first, uint64_t end, uint64_t records) {
    padder->first = first;
    padder->end = end;
    padder->records = end - first < records ? records : 0;
}

static uint64_t filled_size(const dpamp_padder *padder, uint64_t count) {
    uint64_t size = padder->physical_size;
    if (size == 0) {
        return count;
    }
    return count <= size ? size : (count + size - 1) / size * size;
}

/* The last thing that can fail, since it may end the life of the previous batch. */
static dpamp_status make_room(dpamp_padder *padder, uint64_t kept) {
    uint64_t needed = filled_size(padder, kept);
    if (padder->slots != NULL && needed <= padder->capacity) {
        return DPAMP_OK;
    }
    uint64_t capacity = needed + needed / 8;
    DPI_TRY(dpi_check_memory(&padder->context, "a padded batch",
                             17 * (double)capacity + 8 * (double)padder->pool.capacity));
    int64_t *slots = DPI_NEW(int64_t, capacity);
    double *weights = DPI_NEW(double, capacity);
    atomic_uchar *marks = DPI_NEW(atomic_uchar, capacity);
    if (slots == NULL || weights == NULL || marks == NULL) {
        free_slots(slots, weights, marks, capacity);
        return DPAMP_OUT_OF_MEMORY;
    }
    free_slots(padder->slots, padder->weights, padder->marks, padder->capacity);
    padder->marks = marks;
    padder->slots = slots;
    padder->weights = weights;
    padder->capacity = capacity;
    return DPAMP_OK;
}

static void open_stream(const dpamp_padder *padder, uint64_t step, stream_use use,
                        dpi_stream *stream) {
    dpi_stream_open(stream, &padder->key, step, (uint64_t)use << 56);
}

/* Exactly uniform on 0 to bound - 1. */
static uint64_t draw_below(dpi_stream *stream, uint64_t bound) {
    if (bound <= UINT32_MAX) {
        return dpi_stream_below(stream, (uint32_t)bound);
    }
    for (;;) {
        uint64_t value = dpi_stream_u64(stream) >> __builtin_clzll(bound);
        if (value < bound) {
            return value;
        }
    }
}

/* Each slot in turn is a uniform draw from all that are left, records and dummies alike. The
 * dummies are only counted, so their number costs no memory. */
static void shuffle(dpamp_padder *padder, uint64_t step, stream_use use, uint64_t dummies) {
    dpi_stream stream;
    open_stream(padder, step, use, &stream);
    int64_t *pool = padder->pool.items;
    uint64_t records = padder->pool.count;
    uint64_t total = records + dummies;
    for (uint64_t i = 0; i < padder->count; i++) {
        uint64_t drawn = draw_below(&stream, total - i);
        if (drawn < records) {
            padder->slots[i] = pool[drawn];
            pool[drawn] = pool[--records];
        } else {
            padder->slots[i] = DPAMP_DUMMY;
        }
    }
    dpi_stream_wipe(&stream);
}

static void keep_own_part(dpamp_padder *padder, uint64_t step) {
    dpi_stream stream;
    open_stream(padder, step, FOR_OWNERS, &stream);
    uint64_t kept = 0;
    for (uint64_t i = 0; i < padder->count; i++) {
        int64_t slot = padder->slots[i];
        uint64_t owner =
            slot == DPAMP_DUMMY ? draw_below(&stream, padder->records) : (uint64_t)slot;
        if (owner >= padder->first && owner < padder->end) {
            padder->slots[kept++] = slot;
        }
    }
    padder->count = kept;
    dpi_stream_wipe(&stream);
}

static void fill_and_weigh(dpamp_padder *padder, const int64_t **slots, uint64_t *slot_count) {
    uint64_t filled = filled_size(padder, padder->count);
    for (uint64_t i = padder->count; i < filled; i++) {
        padder->slots[i] = DPAMP_DUMMY;
    }
    for (uint64_t i = 0; i < filled; i++) {
        padder->weights[i] = padder->slots[i] != DPAMP_DUMMY;
        atomic_init(&padder->marks[i], 0);
    }
    *slots = padder->slots;
    *slot_count = filled;
}

static dpamp_status start_pool(dpamp_padder *padder, uint64_t step, const char *name,
                               uint64_t size) {
    DPI_TRY(dpi_check_batch_step(step, padder->steps));
    DPI_TRY(dpi_check_count(name, size, 0, DPI_MAX_RECORDS));
    padder->pool.count = 0;
    DPI_TRY(dpi_slots_reserve(&padder->context, &padder->pool, size));
    padder->pool.count = size;
    return DPAMP_OK;
}

static dpamp_status copy_to_pool(dpi_slots *pool, const int64_t *records) {
    for (uint64_t i = 0; i < pool->count; i++) {
        DPI_REQUIRE(records);
        if (records[i] < 0) {
            return DPI_FAIL(DPAMP_INVALID, "records",
                            "records[%" PRIu64 "] is %" PRId64 ", but must not be negative; a pool "
                            "that is padded already goes to dpamp_padder_cut",
                            i, records[i]);
        }
        pool->items[i] = records[i];
    }
    return DPAMP_OK;
}

static uint64_t draw_dummies(const dpamp_padder *padder, uint64_t step) {
    dpi_count_streams streams;
    open_stream(padder, step, FOR_COUNT, &streams.leading);
    open_stream(padder, step, FOR_LATER_BITS, &streams.later);
    uint64_t dummies = dpi_count_law_draw(&padder->dummies, &streams);
    sodium_memzero(&streams, sizeof streams);
    return dummies;
}

static dpamp_status claim_dummies(const dpamp_padder *padder, uint64_t step) {
    if (padder->uses == NULL) {
        return DPAMP_OK;
    }
    uint64_t digest[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];
    crypto_generichash((uint8_t *)digest, sizeof digest, (const uint8_t *)padder->pool.items,
                       padder->pool.count * sizeof *padder->pool.items, padder->key.bytes,
                       sizeof padder->key.bytes);
    return dpi_key_claim_dummies(padder->uses, padder->plan_hash, step, digest[0]);
}

static dpamp_status check_role(const dpamp_padder *padder, padder_role role) {
    if (!padder->is_share_partial) {
        return DPAMP_OK;
    }
    if (role == PADS_A_SHARE && padder->physical_size > 0) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "physical_size",
                        "physical_size is %" PRIu64
                        ", but a party with a share of the dummies must "
                        "not fill its batch, since the total would then show its own count: fill "
                        "only the merged pool, in dpamp_padder_cut",
                        padder->physical_size);
    }
    if (padder->role != ANY_ROLE && padder->role != role) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "padder",
                        "the padder has already %s, and none may both pad a share and cut: a share "
                        "hides too little for a party's own pool to be cut, so only the aggregator "
                        "cuts, the pool of all parties, with a padder of its own",
                        role == PADS_A_SHARE ? "cut a pool" : "padded a party's batch");
    }
    return DPAMP_OK;
}

dpamp_status dpamp_padder_pad(dpamp_padder *padder, uint64_t step, const int64_t *records,
                              uint64_t count, const int64_t **slots, uint64_t *slot_count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(padder);
    DPI_REQUIRE(slots);
    DPI_REQUIRE(slot_count);
    DPI_TRY(check_role(padder, PADS_A_SHARE));
    DPI_TRY(start_pool(padder, step, "count", count));
    DPI_TRY(copy_to_pool(&padder->pool, records));
    DPI_TRY(claim_dummies(padder, step));
    uint64_t dummies = draw_dummies(padder, step);
    /* A share hides too little for a party's own pool to be cut. */
    uint64_t kept =
        dpi_smaller(count + dummies, padder->draws_shares ? UINT64_MAX : padder->max_batch);
    DPI_TRY(make_room(padder, kept));
    padder->count = padder->padded_count = kept;
    padder->role = PADS_A_SHARE;
    if (padder->dummies.kind == DPAMP_DUMMIES_NONE && padder->max_batch == UINT64_MAX) {
        memcpy(padder->slots, padder->pool.items, count * sizeof(int64_t));
    } else {
        shuffle(padder, step, FOR_ORDER, dummies);
    }
    if (padder->records > 0) {
        keep_own_part(padder, step);
    }
    fill_and_weigh(padder, slots, slot_count);
    return DPAMP_OK;
}

dpamp_status dpamp_padder_cut(dpamp_padder *padder, uint64_t step, uint64_t pool_size,
                              const int64_t **slots, uint64_t *slot_count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(padder);
    DPI_REQUIRE(slots);
    DPI_REQUIRE(slot_count);
    if (padder->dummies.kind == DPAMP_DUMMIES_NONE) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "dummies",
                        "the plan has no dummies, so the size of a merged pool would reveal who "
                        "took part");
    }
    DPI_TRY(check_role(padder, CUTS_MERGED_POOLS));
    DPI_TRY(start_pool(padder, step, "pool_size", pool_size));
    for (uint64_t i = 0; i < pool_size; i++) {
        padder->pool.items[i] = (int64_t)i;
    }
    uint64_t kept = dpi_smaller(pool_size, padder->max_batch);
    DPI_TRY(make_room(padder, kept));
    padder->count = padder->padded_count = kept;
    padder->role = CUTS_MERGED_POOLS;
    shuffle(padder, step, FOR_MERGED_POOL, 0);
    fill_and_weigh(padder, slots, slot_count);
    return DPAMP_OK;
}

const double *dpamp_padder_weights(const dpamp_padder *padder) {
    return padder != NULL ? padder->weights : NULL;
}

atomic_uchar *dpi_padder_marks(dpamp_padder *padder) {
    return padder->marks;
}

uint64_t dpamp_padder_padded_count(const dpamp_padder *padder) {
    return padder != NULL ? padder->padded_count : 0;
}
