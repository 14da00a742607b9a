#include "clip/layer_sum.h"

#include "base/memory.h"
#include "base/threads.h"
#include "clip/layer_blocks.h"
#include "clip/layer_gram.h"
#include "clip/layer_lookups.h"
#include "numeric/arithmetic.h"

/* Enough multiplications to repay starting a thread. */
#define THREAD_WORK 4e6

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

dpamp_status dpi_layer_work_reserve(const dpamp_context *context, dpi_layer_work *work,
                                    const dpi_layer *layer) {
    uint64_t bytes = larger(layer->tokens[DPI_USE_LOOKUP] > 0 ? dpi_lookup_scratch_bytes(layer) : 0,
                            layer->tokens[DPI_USE_LINEAR] > 0 ? dpi_gram_scratch_bytes(layer) : 0);
    bytes = (larger(bytes, sizeof(dpi_block_scratch)) + 63) / 64 * 64;
    if (bytes <= work->bytes_each) {
        return DPAMP_OK;
    }
    DPI_TRY(dpi_check_memory(context, "clipping a layer", (double)(bytes * context->threads)));
    char *scratch = dpi_allocate(context->threads, bytes);
    if (scratch == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpi_layer_work_release(work);
    *work = (dpi_layer_work){context->isa, context->threads, bytes, scratch};
    return DPAMP_OK;
}

void dpi_layer_work_release(dpi_layer_work *work) {
    dpi_free_secret(work->scratch, work->threads * work->bytes_each);
    *work = (dpi_layer_work){0};
}

bool dpi_has_bad_index(const dpi_layer_record *record) {
    bool is_bad = false;
    DPI_FOR_EACH_USE(use, record->layer) {
        for (uint64_t i = 0; use->kind == DPI_USE_LOOKUP && i < use->tokens; i++) {
            uint64_t row = dpi_lookup_row(use, record->index * use->tokens + i);
            is_bad |= (int64_t)row >= (int64_t)record->layer->rows;
        }
    }
    return is_bad;
}

static double squares_at(dpi_isa isa, const dpi_vectors *vectors, uint64_t token) {
    return DPI_DISPATCH(isa, dpi_float_squares)(dpi_vector_at(vectors, token), vectors->width);
}

/* A token that is not finite is not zero. */
static bool is_zero(const dpi_layer_record *record, const dpi_use *use, uint64_t token) {
    if (use->kind == DPI_USE_LOOKUP && dpi_lookup_row(use, token) >= record->layer->rows) {
        return true;
    }
    bool has_left = use->kind != DPI_USE_LOOKUP && use->left.values != NULL;
    double left = has_left ? squares_at(record->isa, &use->left, token) : 1;
    return left * squares_at(record->isa, &use->right, token) == 0;
}

/* The kind whose method measures the record. The methods' bounds differ, so a use in which the
 * record has only zeros, and which the host may have made for its neighbours alone, has no say. A
 * record of zeros takes the method of all the uses, and so as long as others. */
static dpi_use_kind leading_kind(const dpi_layer_record *record) {
    static const dpi_use_kind kinds[] = {DPI_USE_ELEMENTWISE, DPI_USE_LINEAR, DPI_USE_LOOKUP};
    const dpi_layer *layer = record->layer;
    const dpi_use_kind *first = kinds;
    while (*first != DPI_USE_LOOKUP && layer->tokens[*first] == 0) {
        first++;
    }
    const bool is_mixed = layer->tokens[*first] < dpi_layer_tokens(layer);
    for (const dpi_use_kind *kind = first; is_mixed && kind != kinds + DPI_USE_KINDS; kind++) {
        DPI_FOR_EACH_USE(use, layer) {
            for (uint64_t i = 0; use->kind == *kind && i < use->tokens; i++) {
                if (!is_zero(record, use, record->index * use->tokens + i)) {
                    return *kind;
                }
            }
        }
    }
    return *first;
}

static double norm_of(const dpi_layer_record *record, dpi_token *lone) {
    const dpi_layer *layer = record->layer;
    const dpi_use_kind kind = leading_kind(record);
    double norm = 0;
    if (kind != DPI_USE_LINEAR || !dpi_gram_norm(record, &norm, lone)) {
        double squares =
            kind == DPI_USE_LOOKUP ? dpi_lookup_squares(record) : dpi_block_squares(record);
        norm = sqrt(squares) * (1 + (double)(layer->rows * layer->columns + 2) * DBL_EPSILON);
    }
    /* To refuse a bad index would be a test of the record, with no noise. */
    return dpi_has_bad_index(record) ? INFINITY : norm;
}

typedef struct layer_job {
    const dpi_layer_work *work;
    const dpi_layer *layer;
    dpi_layer_records records;
    dpi_sum sum;
} layer_job;

/* For a job that takes about `width` operations a token. */
static uint64_t threads_for(const layer_job *job, uint64_t width) {
    double operations =
        (double)job->records.count * (double)dpi_layer_tokens(job->layer) * (double)width;
    return (uint64_t)fmin((double)job->work->threads, 1 + operations / THREAD_WORK);
}

static void measure_record(void *shared, uint64_t task, uint64_t worker) {
    const layer_job *job = shared;
    dpi_layer_record record = dpi_layer_record_of(job->work, job->layer, task, worker);
    job->records.norms[task] = norm_of(&record, &job->records.lone[task]);
}

void dpi_layer_norms(const dpi_layer_work *work, const dpi_layer *layer,
                     dpi_layer_records records) {
    layer_job job = {.work = work, .layer = layer, .records = records};
    uint64_t width = (layer->tokens[DPI_USE_LINEAR] + 1) * (layer->rows + layer->columns);
    dpi_run_tasks(threads_for(&job, width), records.count, measure_record, &job);
}

static void add_block(void *shared, uint64_t task, uint64_t worker) {
    const layer_job *job = shared;
    dpi_add_block(dpi_layer_record_of(job->work, job->layer, 0, worker), job->records.count, task,
                  job->records.lone, job->records.factors, job->sum);
}

void dpi_layer_add(const dpi_layer_work *work, const dpi_layer *layer, dpi_layer_records records,
                   dpi_sum sum) {
    if (dpi_has_only_lookups(layer)) {
        for (uint64_t i = 0; i < records.count; i++) {
            dpi_layer_record record = dpi_layer_record_of(work, layer, i, 0);
            dpi_add_lookups(&record, records.factors[i], sum);
        }
        return;
    }
    layer_job job = {work, layer, records, sum};
    dpi_run_tasks(threads_for(&job, layer->rows * layer->columns), dpi_layer_blocks(layer),
                  add_block, &job);
}
