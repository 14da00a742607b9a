#include "batch/sampler_by_record.h"

#include "base/memory.h"
#include "schedule/shape.h"

#include <math.h>
#include <sodium.h>

/* Checkpoints depend on these: they decide which keystream draws which record. */
enum {
    RECORDS_IN_STREAM = 1024,
    STREAM_SPACING_BITS = 33
};

enum {
    RUN_ENTRIES = 16,
    TILE_ENTRIES = 1 << 16,
    ENTRIES_PER_STEP = 16, /* at least, so that a tile's index stays small beside its entries */
    MOST_TILE_ENTRIES = 1 << 30,
    MOST_TILE_RECORDS = 1 << 24
};

/* An entry is a record less `first_record`. Half the time of a draw goes on faulting memory in, so
 * entries have a third byte only where the tile needs it. */
struct dpi_tile {
    dpi_tile *next;
    size_t bytes;
    uint64_t first_record;
    uint16_t *low_bits;
    uint8_t *high_bits; /* or NULL */
    uint32_t starts[];  /* of each step of the period among the entries, and then their end */
};

/* A tile's entries in the order drawn. */
typedef struct tile_draft {
    uint64_t epoch;
    uint64_t period;
    uint64_t next_record;
    size_t full; /* with this many entries it takes no more records */
    size_t capacity;
    size_t count;
    uint32_t *steps;
    uint32_t *owners;
    dpi_stream stream;
    dpi_class_block class_block;
} tile_draft;

static uint64_t period_of(const dpi_sampler_source *source) {
    const dpi_schedule *schedule = source->schedule;
    return schedule->period != NULL ? schedule->period(&source->shape) : source->shape.steps;
}

/* One step a period, with flat marginals and no classes, can only be a uniform step. */
static bool takes_one_uniform_step(const dpi_sampler_source *source) {
    return source->shape.participations * period_of(source) == source->shape.steps &&
           source->schedule->marginals == dpi_shape_flat_marginals && source->classes.count == 1;
}

/* The commonest case, in a loop with no call. */
static void append_uniform_steps(tile_draft *draft, uint32_t owner, uint32_t records) {
    uint32_t period = (uint32_t)draft->period;
    uint32_t *steps = draft->steps + draft->count;
    uint32_t *owners = draft->owners + draft->count;
    for (uint32_t i = 0; i < records; i++) {
        steps[i] = dpi_stream_below(&draft->stream, period);
        owners[i] = owner + i;
    }
    draft->count += records;
}

static uint32_t append_drawn_steps(const dpi_sampler_source *source, tile_draft *draft,
                                   uint32_t owner, uint32_t records) {
    size_t count = draft->count;
    uint32_t done = 0;
    for (; done < records && count < draft->full; done++) {
        uint64_t public_class =
            dpi_class_of_record(source, draft->next_record + done, &draft->class_block);
        size_t end = count + source->schedule->draw(&source->shape, public_class, &draft->stream,
                                                    draft->steps + count);
        for (; count < end; count++) {
            draft->owners[count] = owner + done;
        }
    }
    draft->count = count;
    return done;
}

/* Draws the next records, until the draft is full or has reached record `end`. */
static void fill_draft(const dpi_sampler_source *source, tile_draft *draft, uint64_t end) {
    uint64_t first = draft->next_record;
    end = dpi_smaller(end, first + MOST_TILE_RECORDS);
    draft->count = 0;
    while (draft->next_record < end && draft->count < draft->full) {
        uint64_t next = draft->next_record;
        if (next % RECORDS_IN_STREAM == 0) {
            dpi_stream_open(&draft->stream, &source->key, draft->epoch,
                            next / RECORDS_IN_STREAM << STREAM_SPACING_BITS);
        }
        uint32_t owner = (uint32_t)(next - first);
        uint32_t records =
            (uint32_t)dpi_smaller(end - next, RECORDS_IN_STREAM - next % RECORDS_IN_STREAM);
        if (takes_one_uniform_step(source)) {
            records = (uint32_t)dpi_smaller(records, draft->full - draft->count);
            append_uniform_steps(draft, owner, records);
        } else {
            records = append_drawn_steps(source, draft, owner, records);
        }
        draft->next_record += records;
    }
}

/* A counting sort, filled from the back so that each step's records stay in order. */
static dpi_tile *sort_draft(const tile_draft *draft, uint64_t first_record) {
    bool is_wide = draft->next_record - first_record > UINT16_MAX + 1;
    size_t bytes =
        sizeof(dpi_tile) + (draft->period + 1) * sizeof(uint32_t) + draft->count * (2 + is_wide);
    dpi_tile *tile = dpi_allocate(1, bytes);
    if (tile == NULL) {
        return NULL;
    }
    tile->bytes = bytes;
    tile->first_record = first_record;
    uint32_t *starts = tile->starts;
    uint16_t *low_bits = tile->low_bits = (uint16_t *)(starts + draft->period + 1);
    uint8_t *high_bits = tile->high_bits = is_wide ? (uint8_t *)(low_bits + draft->count) : NULL;
    const uint32_t *steps = draft->steps;
    const uint32_t *owners = draft->owners;
    for (size_t i = 0; i < draft->count; i++) {
        starts[steps[i]]++;
    }
    for (uint64_t step = 0; step < draft->period; step++) {
        starts[step + 1] += starts[step];
    }
    for (size_t i = draft->count; i-- > 0;) {
        uint32_t entry = --starts[steps[i]];
        low_bits[entry] = (uint16_t)owners[i];
        if (is_wide) {
            high_bits[entry] = (uint8_t)(owners[i] >> 16);
        }
    }
    return tile;
}

/* A range that begins within a stream's records draws the earlier ones too, and drops them. */
static dpamp_status draw_tiles(const dpi_sampler_source *source, tile_draft *draft,
                               dpi_tile **link) {
    draft->next_record = source->first / RECORDS_IN_STREAM * RECORDS_IN_STREAM;
    while (draft->next_record < source->first) {
        fill_draft(source, draft, source->first);
    }
    for (;;) {
        uint64_t first_record = draft->next_record;
        fill_draft(source, draft, source->end);
        *link = sort_draft(draft, first_record);
        if (*link == NULL) {
            return DPAMP_OUT_OF_MEMORY;
        }
        if (draft->next_record == source->end) {
            return DPAMP_OK;
        }
        link = &(*link)->next;
        double done = (double)(draft->next_record - source->first);
        DPI_TRY(dpi_report_progress(&source->context, "drawing an epoch",
                                    done / (double)(source->end - source->first)));
    }
}

static dpamp_status size_draft(const dpi_sampler_source *source, tile_draft *draft) {
    double records = (double)(source->end - source->first);
    double period = (double)draft->period;
    double entries = records * source->shape.rate * period;
    double full = fmin(fmax(TILE_ENTRIES, ENTRIES_PER_STEP * period), MOST_TILE_ENTRIES);
    full = ceil(fmin(full, 1.25 * entries + 64));
    draft->full = (size_t)full;
    draft->capacity = draft->full + source->schedule->most_participations(&source->shape);
    double tiles = 1 + floor(entries / full) + floor(records / MOST_TILE_RECORDS);
    double words = 0.75 * entries + tiles * (period + 32) + 2 * (double)draft->capacity;
    return dpi_check_memory(&source->context, "an epoch's batches", words * sizeof(uint32_t));
}

static dpamp_status draw_epoch(const dpi_sampler_source *source, uint64_t epoch,
                               dpi_epoch_cache *cache) {
    tile_draft draft = {.epoch = epoch, .period = period_of(source)};
    DPI_TRY(size_draft(source, &draft));
    dpi_epoch_cache_drop(cache);
    draft.steps = DPI_NEW(uint32_t, 2 * draft.capacity);
    if (draft.steps == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    draft.owners = draft.steps + draft.capacity;
    cache->epoch = epoch;
    dpamp_status status = draw_tiles(source, &draft, &cache->tiles);
    if (status != DPAMP_OK) {
        dpi_epoch_cache_drop(cache);
    }
    dpi_free_secret(draft.steps, 2 * draft.capacity * sizeof(uint32_t));
    sodium_memzero(&draft, sizeof draft);
    return status;
}

/* In fixed runs, so that the compiler vectorises it. The entries that follow are the next step's:
 * fetching them now hides their latency. */
static size_t widen(const dpi_tile *tile, uint64_t phase, bool is_last, int64_t *records) {
    size_t start = tile->starts[phase];
    size_t count = tile->starts[phase + 1] - start;
    const uint16_t *low_bits = tile->low_bits + start;
    int64_t first_record = (int64_t)tile->first_record;
    size_t done = 0;
    for (; done + RUN_ENTRIES <= count; done += RUN_ENTRIES) {
        __builtin_prefetch(low_bits + done + (is_last ? 0 : count));
        for (size_t i = 0; i < RUN_ENTRIES; i++) {
            records[done + i] = first_record + low_bits[done + i];
        }
    }
    for (; done < count; done++) {
        records[done] = first_record + low_bits[done];
    }
    for (size_t i = 0; tile->high_bits != NULL && i < count; i++) {
        records[i] += (int64_t)tile->high_bits[start + i] << 16;
    }
    return count;
}

static dpamp_status gather(const dpi_sampler_source *source, const dpi_tile *tiles, uint64_t step,
                           dpi_slots *batch) {
    uint64_t period = period_of(source);
    uint64_t phase = step % period;
    uint64_t total = 0;
    for (const dpi_tile *tile = tiles; tile != NULL; tile = tile->next) {
        total += tile->starts[phase + 1] - tile->starts[phase];
    }
    batch->count = 0;
    DPI_TRY(dpi_slots_reserve(&source->context, batch, total));
    for (const dpi_tile *tile = tiles; tile != NULL; tile = tile->next) {
        batch->count += widen(tile, phase, phase + 1 == period, batch->items + batch->count);
    }
    return DPAMP_OK;
}

dpamp_status dpi_draw_by_record(const dpi_sampler_source *source, dpi_epoch_cache *cache,
                                uint64_t step, dpi_slots *batch) {
    uint64_t epoch = step / source->shape.steps;
    if (cache->tiles == NULL || cache->epoch != epoch) {
        DPI_TRY(draw_epoch(source, epoch, cache));
    }
    return gather(source, cache->tiles, step, batch);
}

void dpi_epoch_cache_drop(dpi_epoch_cache *cache) {
    while (cache->tiles != NULL) {
        dpi_tile *tile = cache->tiles;
        cache->tiles = tile->next;
        dpi_free_secret(tile, tile->bytes);
    }
}
