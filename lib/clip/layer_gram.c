#include "clip/layer_gram.h"

#include "clip/layer_kernel.h"
#include "numeric/arithmetic.h"

#include <string.h>

enum {
    MOST_TOKENS = 1024,
    /* For the bounds' own arithmetic. */
    SPARE_ROUNDINGS = 8
};

/* Below this mass, no partial sum of the gradient overflows a float. */
#define MOST_MASS 0x1p127

/* A token that is not zero. */
typedef struct token {
    const float *sides[2]; /* left and right; a lookup has no left */
    double lengths[2];
    uint64_t row; /* a lookup's */
} token;

typedef struct gram_work {
    const dpi_layer_record *record;
    size_t room; /* for tokens */
    size_t count;
    size_t linear_count; /* these come first */
    double mass;         /* the sum of |left| |right|, with which rounding grows */
    double *vectors;
    double *grams[2];
    token *tokens;
} gram_work;

/* T tokens take T^2 (rows + columns) operations on doubles here, and 2 T rows columns on floats to
 * multiply. The limit is on a record's tokens that are not zero, so padding cannot pass it. */
static size_t room_of(const dpi_layer *layer) {
    uint64_t limit = 3 * layer->rows * layer->columns / (4 * (layer->rows + layer->columns));
    return dpi_smaller(dpi_layer_tokens(layer), dpi_smaller(limit + 1, MOST_TOKENS));
}

uint64_t dpi_gram_scratch_bytes(const dpi_layer *layer) {
    uint64_t stride = room_of(layer) + DPI_GRAM_SPARE;
    return stride * ((DPI_GRAM_STRIDE + 2 * stride) * sizeof(double) + sizeof(token));
}

static gram_work work_for(const dpi_layer_record *record) {
    gram_work work = {.record = record, .room = room_of(record->layer), .vectors = record->scratch};
    size_t stride = work.room + DPI_GRAM_SPARE;
    work.grams[0] = work.vectors + stride * DPI_GRAM_STRIDE;
    work.grams[1] = work.grams[0] + stride * stride;
    work.tokens = (token *)(work.grams[1] + stride * stride);
    return work;
}

static double length_of(dpi_isa isa, const float *values, uint64_t width) {
    return sqrt(DPI_DISPATCH(isa, dpi_float_squares)(values, width));
}

static void collect(gram_work *work, const dpi_use *use) {
    const dpi_layer_record *record = work->record;
    const dpi_layer *layer = record->layer;
    for (uint64_t i = record->index * use->tokens; i < (record->index + 1) * use->tokens; i++) {
        token found = {.sides[1] = dpi_vector_at(&use->right, i)};
        found.lengths[1] = length_of(record->isa, found.sides[1], layer->columns);
        if (use->kind == DPI_USE_LINEAR) {
            found.sides[0] = dpi_vector_at(&use->left, i);
            found.lengths[0] = length_of(record->isa, found.sides[0], layer->rows);
        } else {
            found.row = dpi_lookup_row(use, i);
            found.lengths[0] = 1;
        }
        double mass = found.row < layer->rows ? found.lengths[0] * found.lengths[1] : 0;
        work->mass += mass;
        work->tokens[dpi_smaller(work->count, work->room)] = found;
        work->count += mass != 0;
    }
}

/* Of the first `count` tokens on one side. It works on `room` vectors, the others being zeros, so
 * that a dummy takes as long as a record. */
static void form_gram(const gram_work *work, int side, size_t count, size_t room) {
    const dpi_layer_record *record = work->record;
    const uint64_t width = side == 0 ? record->layer->rows : record->layer->columns;
    const size_t stride = work->room + DPI_GRAM_SPARE;
    memset(work->grams[side], 0, (room + DPI_GRAM_SPARE) * stride * sizeof(double));
    for (uint64_t first = 0; first < width; first += DPI_GRAM_WIDTH) {
        size_t part = dpi_smaller(width - first, DPI_GRAM_WIDTH);
        size_t filled = (part + 7) / 8 * 8;
        for (size_t i = 0; i < room + DPI_GRAM_SPARE; i++) {
            double *vector = work->vectors + i * DPI_GRAM_STRIDE;
            size_t loaded = i < count ? part : 0;
            if (loaded > 0) {
                DPI_DISPATCH(record->isa, dpi_load_numbers)
                (DPI_FLOAT, work->tokens[i].sides[side] + first, loaded, vector);
            }
            memset(vector + loaded, 0, (filled - loaded) * sizeof *vector);
        }
        DPI_DISPATCH(record->isa, dpi_add_gram)
        (work->vectors, room, filled, work->grams[side], stride);
    }
}

/* For `earlier` up to `later`. Those with a lookup are exact. */
static double left_product(const gram_work *work, size_t later, size_t earlier) {
    if (later < work->linear_count) {
        return work->grams[0][later * (work->room + DPI_GRAM_SPARE) + earlier];
    }
    const token *other = &work->tokens[earlier];
    uint64_t row = work->tokens[later].row;
    return earlier < work->linear_count ? other->sides[0][row] : (double)(other->row == row);
}

/* As computed, so it may be negative. */
static double squares_of(const gram_work *work) {
    form_gram(work, 0, work->linear_count,
              dpi_smaller(work->record->layer->tokens[DPI_USE_LINEAR], work->room));
    form_gram(work, 1, work->count, work->room);
    double squares = 0;
    for (size_t i = 0; i < work->count; i++) {
        const double *right = work->grams[1] + i * (work->room + DPI_GRAM_SPARE);
        double cross = 0;
        for (size_t j = 0; j < i; j++) {
            cross += left_product(work, i, j) * right[j];
        }
        squares += 2 * cross + left_product(work, i, i) * right[i];
    }
    return squares;
}

/* A bound on the relative error of that many roundings in a row, while it is below 1%. */
static double slack(uint64_t roundings, double round_off) {
    return 1.01 * (double)(roundings + SPARE_ROUNDINGS) * round_off;
}

/* The factor times the right vector must not overflow, so the left counts as at least 2^-90 long.
 * Where that product is subnormal its rounding may double it, which can reach a unit only beside a
 * left vector of over 2^120. */
static double lone_norm(const gram_work *work, double error) {
    const token *lone = work->tokens;
    double left =
        lone->lengths[0] > 0x1p120 ? 2 * lone->lengths[0] : fmax(lone->lengths[0], 0x1p-90);
    return left * lone->lengths[1] * (1 + error + slack(2, DPI_SINGLE_ROUND_OFF));
}

bool dpi_gram_norm(const dpi_layer_record *record, double *norm, dpi_token *lone) {
    const dpi_layer *layer = record->layer;
    gram_work work = work_for(record);
    for (dpi_use_kind kind = DPI_USE_LINEAR; kind <= DPI_USE_LOOKUP; kind++) {
        work.linear_count = work.count;
        DPI_FOR_EACH_USE(use, layer) {
            if (use->kind == kind) {
                collect(&work, use);
            }
        }
    }
    bool is_lone = work.count == 1 && work.linear_count == 1;
    if (work.count > work.room || !(work.mass < (is_lone ? INFINITY : MOST_MASS))) {
        return false;
    }
    /* An inner product on each side, then a sum along a row, and one over the rows. The sizes of
     * the terms of the squared norm add up to at most the squared mass. */
    double in_double = slack(layer->rows + layer->columns + 2 * work.count, DPI_ROUND_OFF);
    double mass = work.mass * (1 + in_double);
    double squares = work.room > 1 ? fmax(squares_of(&work), 0) : 0;
    if (is_lone) {
        *lone = (dpi_token){work.tokens->sides[0], work.tokens->sides[1]};
        *norm = lone_norm(&work, in_double);
        return true;
    }
    double exact = work.count > 1 ? sqrt(squares + in_double * mass * mass) : mass;
    /* Forming an entry rounds it once for each token, and each product may underflow. */
    double underflow =
        (double)work.count * sqrt((double)(layer->rows * layer->columns)) * FLT_TRUE_MIN;
    *norm = exact + slack(work.count, DPI_SINGLE_ROUND_OFF) * mass + underflow;
    return true;
}
