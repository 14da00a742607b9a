#include "batch/sampler_by_step.h"

#include "schedule/subset.h"

#include <math.h>
#include <sodium.h>

/* Checkpoints depend on these: they decide which keystream draws which record. */
enum {
    MEAN_IN_BLOCK = 16,
    BLOCKS_IN_STREAM = 64,
    STREAM_SPACING_BITS = 24
};

dpi_block_law dpi_block_law_for(double probability) {
    dpi_block_law law = {.probability = probability, .size = UINT32_C(1) << 31};
    while (law.size * probability > MEAN_IN_BLOCK) {
        law.size /= 2;
    }
    /* At a probability of 1 the block has 16 records, and the 16th power of these odds is finite.
     */
    double odds = probability / fmax(1 - probability, 0x1p-63);
    uint32_t most = law.size < DPI_MOST_IN_BLOCK ? law.size : DPI_MOST_IN_BLOCK;
    double tails[DPI_MOST_IN_BLOCK + 1] = {1};
    for (uint32_t count = 0; count < most; count++) {
        tails[count + 1] = tails[count] * ((double)(law.size - count) / (count + 1) * odds);
    }
    for (uint32_t count = most; count > 0; count--) {
        tails[count - 1] += tails[count];
    }
    for (uint32_t count = 0; count < most; count++) {
        double chance = tails[count + 1] / tails[0];
        law.exceeds[count] = chance < 1 ? (uint64_t)(chance * 0x1p64) : UINT64_MAX;
    }
    return law;
}

static uint32_t draw_block(const dpi_block_law *law, dpi_stream *stream, uint32_t *offsets) {
    uint64_t uniform = dpi_stream_u64(stream);
    uint32_t count = 0;
    while (uniform < law->exceeds[count]) {
        count++;
    }
    dpi_draw_subset(stream, law->size, count, offsets);
    return count;
}

typedef struct step_draw {
    uint64_t public_class;
    uint64_t first; /* the range, as positions in the class, or as records if classes are drawn */
    uint64_t end;
    dpi_stream stream;
    dpi_class_block class_block;
    uint32_t offsets[DPI_MOST_IN_BLOCK];
} step_draw;

static void keep_in_range(const dpi_sampler_source *source, step_draw *draw, uint64_t block_start,
                          uint32_t count, dpi_slots *batch) {
    int64_t *next = batch->items + batch->count;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t position = block_start + draw->offsets[i];
        if (position < draw->first || position >= draw->end) {
            continue;
        }
        if (!source->has_drawn_classes) {
            *next++ = (int64_t)dpi_classes_member(&source->classes, draw->public_class, position);
        } else if (dpi_class_of_record(source, position, &draw->class_block) ==
                   draw->public_class) {
            *next++ = (int64_t)position;
        }
    }
    batch->count = (uint64_t)(next - batch->items);
}

/* A range that begins within a stream's blocks draws the earlier ones too, and drops them. */
static dpamp_status draw_blocks(const dpi_sampler_source *source, const dpi_block_law *law,
                                uint64_t step, step_draw *draw, dpi_slots *batch) {
    uint64_t block = draw->first / law->size / BLOCKS_IN_STREAM * BLOCKS_IN_STREAM;
    for (; block * law->size < draw->end; block++) {
        if (block % BLOCKS_IN_STREAM == 0) {
            dpi_stream_open(&draw->stream, &source->key, step,
                            block / BLOCKS_IN_STREAM << STREAM_SPACING_BITS);
        }
        uint32_t count = draw_block(law, &draw->stream, draw->offsets);
        DPI_TRY(dpi_slots_reserve(&source->context, batch, batch->count + count));
        keep_in_range(source, draw, block * law->size, count, batch);
    }
    return DPAMP_OK;
}

dpamp_status dpi_draw_by_step(const dpi_sampler_source *source, const dpi_block_law *law,
                              uint64_t step, dpi_slots *batch) {
    step_draw draw = {.public_class = step % source->classes.count};
    draw.first = dpi_classes_members_below(&source->classes, draw.public_class, source->first);
    draw.end = dpi_classes_members_below(&source->classes, draw.public_class, source->end);
    double expected = (double)(draw.end - draw.first) * law->probability;
    /* Drawn classes have no list of members, so all records are drawn and the class's are kept. */
    if (source->has_drawn_classes) {
        draw.first = source->first;
        draw.end = source->end;
    }
    batch->count = 0;
    DPI_TRY(dpi_slots_reserve(&source->context, batch, (uint64_t)expected + DPI_MOST_IN_BLOCK));
    dpamp_status status = draw_blocks(source, law, step, &draw, batch);
    sodium_memzero(&draw, sizeof draw);
    return status;
}
