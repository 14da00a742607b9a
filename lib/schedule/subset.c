#include "schedule/subset.h"

#include <string.h>

enum {
    MOST_RANKED = 32,
    MOST_MARKED = 4096,
    LANES = 4
};

typedef uint32_t lanes __attribute__((vector_size(LANES * sizeof(uint32_t))));

/* The numbers `first` to `first + n - 1`, of which k are still to be chosen. */
typedef struct interval {
    uint32_t first;
    uint32_t n;
    uint32_t k;
} interval;

/* Independent draws, given that they differ, are a uniform subset. Sorting by rank has no branch
 * that depends on them, and the ranks sum to k (k - 1) / 2 only if there is no tie. */
static bool try_distinct_draws(dpi_stream *stream, interval part, uint32_t *sorted) {
    uint32_t values[MOST_RANKED];
    for (uint32_t i = 0; i < part.k; i++) {
        values[i] = part.first + dpi_stream_below(stream, part.n);
    }
    uint32_t ranks[MOST_RANKED];
    uint32_t last = part.k - 1;
    for (uint32_t i = 0; i < part.k; i += LANES) {
        lanes own = {values[i], values[i + 1 < last ? i + 1 : last],
                     values[i + 2 < last ? i + 2 : last], values[i + 3 < last ? i + 3 : last]};
        lanes smaller = {0};
        for (uint32_t j = 0; j < part.k; j++) {
            smaller -= (lanes)(own > values[j]);
        }
        memcpy(ranks + i, &smaller, sizeof smaller);
    }
    uint32_t rank_sum = 0;
    for (uint32_t i = 0; i < part.k; i++) {
        sorted[ranks[i]] = values[i];
        rank_sum += ranks[i];
    }
    return rank_sum == part.k * last / 2;
}

/* Floyd's algorithm, on a bitmap. */
static void draw_by_marking(dpi_stream *stream, interval part, uint32_t *sorted) {
    uint64_t marks[MOST_MARKED / 64];
    uint32_t words = (part.n + 63) / 64;
    memset(marks, 0, words * sizeof *marks);
    for (uint32_t top = part.n - part.k; top < part.n; top++) {
        uint32_t drawn = dpi_stream_below(stream, top + 1);
        uint32_t chosen = marks[drawn / 64] >> drawn % 64 & 1 ? top : drawn;
        marks[chosen / 64] |= UINT64_C(1) << chosen % 64;
    }
    for (uint32_t word = 0; word < words; word++) {
        for (uint64_t rest = marks[word]; rest != 0; rest &= rest - 1) {
            *sorted++ = part.first + word * 64 + (uint32_t)__builtin_ctzll(rest);
        }
    }
}

static bool is_small(interval part) {
    return part.k <= MOST_RANKED || part.n <= MOST_MARKED;
}

static void draw_small(dpi_stream *stream, interval part, uint32_t *sorted) {
    if (part.n <= MOST_MARKED && (part.k > MOST_RANKED || part.k * part.k > part.n / 4)) {
        draw_by_marking(stream, part, sorted);
        return;
    }
    while (part.k > 0 && !try_distinct_draws(stream, part, sorted)) {
    }
}

/* Draws k times without replacement, and keeps only which half each draw fell in. */
static interval split_off_upper_half(dpi_stream *stream, interval *part) {
    uint32_t half = part->n / 2;
    uint32_t in_lower = 0;
    for (uint32_t i = 0; i < part->k; i++) {
        in_lower += dpi_stream_below(stream, part->n - i) < half - in_lower;
    }
    interval upper = {part->first + half, part->n - half, part->k - in_lower};
    *part = (interval){part->first, half, in_lower};
    return upper;
}

static void draw_by_halving(dpi_stream *stream, interval whole, uint32_t *sorted) {
    interval pending[32];
    pending[0] = whole;
    for (size_t depth = 1; depth > 0;) {
        interval part = pending[--depth];
        while (!is_small(part)) {
            pending[depth++] = split_off_upper_half(stream, &part);
        }
        draw_small(stream, part, sorted);
        sorted += part.k;
    }
}

void dpi_draw_subset(dpi_stream *stream, uint32_t n, uint32_t k, uint32_t *sorted) {
    if (k == 1) {
        *sorted = dpi_stream_below(stream, n);
    } else {
        draw_by_halving(stream, (interval){0, n, k}, sorted);
    }
}
