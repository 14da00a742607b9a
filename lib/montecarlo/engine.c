#include "montecarlo/engine.h"

#include "base/memory.h"
#include "base/threads.h"
#include "montecarlo/work.h"
#include "numeric/arithmetic.h"

#include <math.h>
#include <string.h>

/* One task draws a chunk, and the chunks' sums are added in their order. */
enum {
    CHUNK_SAMPLES = 4 * DPI_LANES,
    MOST_ROUND_CHUNKS = 2048
};

/* What a worker does between two reports of progress. */
static const double ROUND_OPERATIONS = 4e7;

/* What it takes to record a sample for one more estimator. */
static const double RECORDING_OPERATIONS = 60;

dpamp_status dpi_settle_seed(dpi_settings *settings) {
    if (!settings->has_seed) {
        dpamp_key fresh;
        DPI_TRY(dpi_key_from_system(&fresh));
        memcpy(&settings->seed, fresh.bytes, sizeof settings->seed);
        settings->has_seed = true;
    }
    return DPAMP_OK;
}

/* The keys leave the plan out, so that a search compares plans on the same random numbers. */
void dpi_engine_set_key(dpi_engine *engine, const dpamp_key *root) {
    const uint8_t no_plan[DPAMP_PLAN_HASH_BYTES] = {0};
    engine->root = *root;
    engine->source.normals_key = dpi_key_derive(root, no_plan, "monte carlo normals");
    engine->source.dummies_key = dpi_key_derive(root, no_plan, "monte carlo dummies");
    engine->source.draws_key = dpi_key_derive(root, no_plan, "monte carlo draws");
}

/* A failure probability holds over the choice of the key, so it can be no finer than the key. */
static dpamp_status choose_key(dpi_engine *engine, const dpi_settings *settings) {
    dpamp_key root;
    DPI_TRY(settings->has_seed ? dpi_key_from_seed(settings->seed, &root)
                               : dpi_key_from_system(&root));
    dpi_engine_set_key(engine, &root);
    return DPAMP_OK;
}

static uint64_t chunks_in_round(const dpi_engine *engine, double sample_work) {
    double each = ceil(ROUND_OPERATIONS / CHUNK_SAMPLES / sample_work);
    return (uint64_t)fmin(each * (double)engine->workers, MOST_ROUND_CHUNKS);
}

/* The workers get half of the memory limit. How far they tilt must not depend on their number. */
static dpamp_status count_workers(dpi_engine *engine) {
    dpi_model *model = &engine->source.model;
    double room = (double)engine->context.memory_limit / 2;
    double least_work = 2 * (double)(model->plan->shape.steps + 512);
    while (model->most_order > 0 && dpi_workspace_bytes(model) > room / 2) {
        model->most_order /= 2;
    }
    double chunks = ceil(ROUND_OPERATIONS / CHUNK_SAMPLES / least_work);
    double bytes = dpi_workspace_bytes(model) + fmax(chunks, DPI_MOST_SHARING) * sizeof(dpi_sums);
    DPI_TRY(dpi_check_memory(&engine->context, "Monte Carlo accounting", 2 * bytes));
    engine->workers = (uint64_t)fmin((double)engine->context.threads, room / bytes);
    engine->round_chunks = chunks_in_round(engine, least_work);
    return DPAMP_OK;
}

/* The published procedure has only the limits that are set. */
static void set_limits(dpi_engine *engine, const dpi_settings *settings) {
    const double work = settings->context.work;
    const bool is_classic = settings->method == DPAMP_METHOD_MONTE_CARLO_CLASSIC;
    double cap = settings->max_samples > 0 ? (double)settings->max_samples
                 : is_classic              ? INFINITY
                                           : (double)DPI_DEFAULT_SAMPLES * fmax(work, 1);
    engine->cap = (uint64_t)fmin(cap, (double)DPI_MAX_SAMPLES);
    engine->budget =
        work == 0 && is_classic ? INFINITY : dpi_context_operations(&settings->context);
}

static double shared_work(const dpi_engine *engine, const dpi_estimator *estimator, int sharing) {
    return dpi_sample_work(&engine->source.model, estimator) + (sharing - 1) * RECORDING_OPERATIONS;
}

static uint64_t affordable(const dpi_engine *engine, double sample_work, double share) {
    double by_cap = share * (double)engine->cap - (double)engine->drawn;
    double by_budget = (share * engine->budget - engine->spent) / sample_work;
    return engine->is_stopped
               ? 0
               : (uint64_t)fmax(fmin(fmin(by_cap, by_budget), (double)DPI_MAX_SAMPLES), 0);
}

uint64_t dpi_engine_affords(const dpi_engine *engine, const dpi_estimator *estimator,
                            double share) {
    return affordable(engine, shared_work(engine, estimator, 1), share);
}

uint64_t dpi_engine_affords_shared(const dpi_engine *engine, const dpi_estimator *estimator,
                                   int sharing) {
    return affordable(engine, shared_work(engine, estimator, sharing), 1);
}

double dpi_engine_share_of(const dpi_engine *engine, const dpi_estimator *estimator) {
    double by_cap = 1 / fmax((double)engine->cap, DPI_DEFAULT_SAMPLES);
    double by_budget = dpi_sample_work(&engine->source.model, estimator) /
                       fmax(engine->budget, DPI_DEFAULT_OPERATIONS);
    return fmax(by_cap, by_budget);
}

/* Each worker can hold a chunk for every estimator that shares it. */
static uint64_t room_for_sums(const dpi_engine *engine) {
    uint64_t least = DPI_MOST_SHARING * engine->workers;
    return engine->round_chunks > least ? engine->round_chunks : least;
}

dpamp_status dpi_engine_prepare(dpi_engine *engine, const dpi_settings *settings,
                                const dpamp_plan *plan) {
    *engine = (dpi_engine){.context = settings->context, .source.isa = settings->context.isa};
    set_limits(engine, settings);
    dpi_sample_source *source = &engine->source;
    dpi_engine_begin(engine, "sampling", 1);
    DPI_TRY(dpi_model_prepare(&source->model, &engine->context, plan));
    DPI_TRY(choose_key(engine, settings));
    DPI_TRY(count_workers(engine));
    DPI_TRY(dpi_sample_source_prepare(source));
    engine->chunks = DPI_NEW(dpi_sums, room_for_sums(engine));
    engine->workspaces = DPI_NEW(dpi_workspace, engine->workers);
    if (engine->chunks == NULL || engine->workspaces == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (uint64_t worker = 0; worker < engine->workers; worker++) {
        DPI_TRY(dpi_workspace_prepare(&engine->workspaces[worker], source));
    }
    return DPAMP_OK;
}

void dpi_engine_release(dpi_engine *engine) {
    for (uint64_t worker = 0; engine->workspaces != NULL && worker < engine->workers; worker++) {
        dpi_workspace_release(&engine->workspaces[worker]);
    }
    dpi_free(engine->workspaces);
    dpi_free(engine->chunks);
    dpi_sample_source_release(&engine->source);
}

void dpi_engine_begin(dpi_engine *engine, const char *stage, double samples) {
    engine->stage = stage;
    engine->stage_start = engine->drawn;
    engine->stage_samples = fmax(samples, 1);
}

typedef struct round_of_chunks {
    dpi_engine *engine;
    uint64_t stream;
    uint64_t first;
    uint64_t end;
    const dpi_estimator *estimators;
    uint64_t sharing;
} round_of_chunks;

static void draw_chunk(void *shared, uint64_t task, uint64_t worker) {
    const round_of_chunks *round = shared;
    dpi_engine *engine = round->engine;
    uint64_t start = (round->first / CHUNK_SAMPLES + task) * CHUNK_SAMPLES;
    uint64_t sample = start > round->first ? start : round->first;
    uint64_t end = start + CHUNK_SAMPLES < round->end ? start + CHUNK_SAMPLES : round->end;
    dpi_sums sums[DPI_MOST_SHARING];
    memset(sums, 0, round->sharing * sizeof *sums);
    while (sample < end) {
        dpi_sample_batch batch = dpi_sample_batch_draw(&engine->source, &engine->workspaces[worker],
                                                       round->stream, sample / DPI_LANES);
        do {
            for (uint64_t i = 0; i < round->sharing; i++) {
                dpi_sums_record(&sums[i], &round->estimators[i], &batch, (int)(sample % DPI_LANES));
            }
        } while (++sample < end && sample % DPI_LANES != 0);
    }
    memcpy(engine->chunks + task * round->sharing, sums, round->sharing * sizeof *sums);
}

static dpamp_status add_chunks(const round_of_chunks *round, uint64_t chunks, dpi_sums *sums) {
    for (uint64_t i = 0; i < round->sharing; i++) {
        for (uint64_t chunk = 0; chunk < chunks; chunk++) {
            dpi_sums_add(&sums[i], &round->engine->chunks[chunk * round->sharing + i]);
        }
        if (sums[i].out_of_range > 0) {
            return DPI_FAIL(DPAMP_INTERNAL, "",
                            "a sample of order %g at sigma %.17g lies outside its proven range",
                            round->estimators[i].order, round->estimators[i].sigma);
        }
    }
    return DPAMP_OK;
}

static void charge(dpi_engine *engine, const dpi_estimator *estimator, int sharing,
                   uint64_t samples, uint64_t in_logs) {
    dpi_model *model = &engine->source.model;
    if (samples > 0) {
        model->shares_in_logs[estimator->direction] = (double)in_logs / (double)samples;
        engine->spent += (double)samples * shared_work(engine, estimator, sharing);
    }
}

dpamp_status dpi_engine_draw(dpi_engine *engine, const dpi_estimator *estimator, uint64_t use,
                             uint64_t first, uint64_t count, dpi_sums *sums) {
    return dpi_engine_draw_shared(engine, estimator, 1, use, first, count, sums);
}

dpamp_status dpi_engine_draw_shared(dpi_engine *engine, const dpi_estimator *estimators,
                                    int sharing, uint64_t use, uint64_t first, uint64_t count,
                                    dpi_sums *sums) {
    const uint64_t end = first + count;
    const double work = shared_work(engine, estimators, sharing);
    const uint64_t round_chunks =
        dpi_smaller(chunks_in_round(engine, work), room_for_sums(engine) / (uint64_t)sharing);
    const dpi_sums before = *sums;
    dpi_sample_source_aim(&engine->source, estimators);
    round_of_chunks round = {
        engine, 2 * use + estimators->direction, first, first, estimators, (uint64_t)sharing};
    for (; round.first < end; round.first = round.end) {
        double done = (double)(engine->drawn - engine->stage_start) / engine->stage_samples;
        DPI_TRY(dpi_report_progress(&engine->context, engine->stage, fmin(done, 1)));
        engine->is_stopped = engine->is_stopped || dpi_wants_stop(&engine->context);
        if (engine->is_stopped) {
            break;
        }
        uint64_t first_chunk = round.first / CHUNK_SAMPLES;
        uint64_t round_end = (first_chunk + round_chunks) * CHUNK_SAMPLES;
        round.end = round_end < end ? round_end : end;
        uint64_t chunks = (round.end - 1) / CHUNK_SAMPLES + 1 - first_chunk;
        dpi_run_tasks(engine->workers, chunks, draw_chunk, &round);
        engine->drawn += round.end - round.first;
        DPI_TRY(add_chunks(&round, chunks, sums));
    }
    charge(engine, estimators, sharing, sums->samples - before.samples,
           sums->in_logs - before.in_logs);
    return DPAMP_OK;
}
