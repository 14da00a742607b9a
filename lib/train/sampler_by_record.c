#include "train/sampler_by_record.h"

#include "base/memory.h"

#include <math.h>

/* Checkpoints depend on these: they decide which keystream draws which record. */
enum {
    RECORDS_IN_STREAM = 1024,
    STREAM_SPACING_BITS = 33
};

enum {
    TILE_ENTRIES = 1 << 17,
    ENTRIES_PER_STEP = 16, /* at least, so that a tile's index stays small beside its entries */
    MOST_TILE_ENTRIES = 1 << 30,
    MOST_TILE_RECORDS = 1 << 24
};

struct dpi_tile {
    dpi_tile *next;
    size_t bytes;
    uint64_t first_record;
    /* Where each step of the period starts among the entries, and where they end. Then the entries,
     * each a record less `first_record`. */
    uint32_t words[];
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
} tile_draft;

static uint64_t period_of(const dpi_source *source) {
    const dpi_schedule *schedule = source->schedule;
    return schedule->period != NULL ? schedule->period(&source->shape) : source->shape.steps;
}

static inline size_t draw_record(const dpi_source *source, tile_draft *draft, uint64_t record,
                                 uint32_t *steps) {
    if (record % RECORDS_IN_STREAM == 0) {
        dpi_stream_open(&draft->stream, &source->key, draft->epoch,
                        record / RECORDS_IN_STREAM << STREAM_SPACING_BITS);
    }
    return source->schedule->draw(&source->shape, dpi_classes_of(&source->classes, record),
                                  &draft->stream, steps);
}

static void fill_draft(const dpi_source *source, tile_draft *draft) {
    uint64_t first = draft->next_record;
    uint64_t left = source->end - first;
    uint32_t most = left < MOST_TILE_RECORDS ? (uint32_t)left : MOST_TILE_RECORDS;
    uint32_t owner = 0;
    size_t count = 0;
    for (; owner < most && count < draft->full; owner++) {
        size_t end = count + draw_record(source, draft, first + owner, draft->steps + count);
        for (; count < end; count++) {
            draft->owners[count] = owner;
        }
    }
    draft->count = count;
    draft->next_record += owner;
}

/* A counting sort, filled from the back so that each step's records stay in order. */
static dpi_tile *sort_draft(const tile_draft *draft, uint64_t first_record) {
    size_t bytes = sizeof(dpi_tile) + (draft->period + 1 + draft->count) * sizeof(uint32_t);
    dpi_tile *tile = dpi_allocate(1, bytes);
    if (tile == NULL) {
        return NULL;
    }
    tile->bytes = bytes;
    tile->first_record = first_record;
    uint32_t *starts = tile->words;
    uint32_t *entries = starts + draft->period + 1;
    for (size_t i = 0; i < draft->count; i++) {
        starts[draft->steps[i]]++;
    }
    for (uint64_t step = 0; step < draft->period; step++) {
        starts[step + 1] += starts[step];
    }
    for (size_t i = draft->count; i-- > 0;) {
        entries[--starts[draft->steps[i]]] = draft->owners[i];
    }
    return tile;
}

/* A range that begins within a stream's records draws the earlier ones too, and drops them. */
static dpamp_status draw_tiles(const dpi_source *source, tile_draft *draft, dpi_tile **link) {
    uint64_t skipped = source->first / RECORDS_IN_STREAM * RECORDS_IN_STREAM;
    for (; skipped < source->first; skipped++) {
        draw_record(source, draft, skipped, draft->steps);
    }
    draft->next_record = source->first;
    for (;;) {
        uint64_t first_record = draft->next_record;
        fill_draft(source, draft);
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

static dpamp_status size_draft(const dpi_source *source, tile_draft *draft) {
    double records = (double)(source->end - source->first);
    double period = (double)draft->period;
    double entries = records * source->shape.rate * period;
    double full = fmin(fmax(TILE_ENTRIES, ENTRIES_PER_STEP * period), MOST_TILE_ENTRIES);
    full = ceil(fmin(full, 1.25 * entries + 64));
    draft->full = (size_t)full;
    draft->capacity = draft->full + source->schedule->most_participations(&source->shape);
    double tiles = 1 + floor(entries / full) + floor(records / MOST_TILE_RECORDS);
    double words = entries + tiles * (period + 32) + 2 * (double)draft->capacity;
    return dpi_check_memory(&source->context, "an epoch's batches", words * sizeof(uint32_t));
}

static dpamp_status draw_epoch(const dpi_source *source, uint64_t epoch, dpi_epoch_cache *cache) {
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
    dpi_stream_wipe(&draft.stream);
    return status;
}

static dpamp_status gather(const dpi_source *source, const dpi_tile *tiles, uint64_t step,
                           dpi_slots *batch) {
    uint64_t period = period_of(source);
    uint64_t phase = step % period;
    uint64_t total = 0;
    for (const dpi_tile *tile = tiles; tile != NULL; tile = tile->next) {
        __builtin_prefetch(tile->words + period + 1 + tile->words[phase]);
        total += tile->words[phase + 1] - tile->words[phase];
    }
    batch->count = 0;
    DPI_TRY(dpi_slots_reserve(&source->context, batch, total));
    int64_t *next = batch->items;
    for (const dpi_tile *tile = tiles; tile != NULL; tile = tile->next) {
        const uint32_t *entries = tile->words + period + 1;
        int64_t first_record = (int64_t)tile->first_record;
        for (size_t i = tile->words[phase]; i < tile->words[phase + 1]; i++) {
            *next++ = first_record + entries[i];
        }
    }
    batch->count = total;
    return DPAMP_OK;
}

dpamp_status dpi_draw_by_record(const dpi_source *source, dpi_epoch_cache *cache, uint64_t step,
                                dpi_slots *batch) {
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
