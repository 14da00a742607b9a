#include "noise/exact_release.h"

#include "noise/draws.h"
#include "noise/exact_kernel.h"

#include <sodium.h>

void dpi_exact_normals(const dpi_noise_source *source, uint64_t step, dpi_range part,
                       double *normals) {
    double whole[DPI_TILE];
    DPI_DISPATCH(source->context.isa, dpi_tier2_tile)
    (dpi_step_key(source, step), step, part.first / DPI_TILE,
     part.count == DPI_TILE ? normals : whole);
    if (part.count < DPI_TILE) {
        memcpy(normals, whole + part.first % DPI_TILE, part.count * sizeof *normals);
        sodium_memzero(whole, sizeof whole);
    }
}

dpi_cells dpi_cells_of(dpi_step_scale scale) {
    double grid = dpi_grid(scale.sigma, scale.clip_norm);
    return (dpi_cells){1 / grid, dpi_deviation(scale) / grid, grid / scale.divisor};
}

typedef struct exact_job {
    const dpi_release_job *release;
    const dpi_exact *exact;
    dpi_cells cells;
    uint64_t draws; /* in this step, if there is no state */
} exact_job;

/* Coordinates that wait for the next tier. Their sums are kept, since a release may be in place. */
typedef struct doubts {
    size_t count;
    uint64_t coordinates[DPI_SCATTERED];
    double sums[DPI_SCATTERED];
    double noise[DPI_SCATTERED]; /* of tier 2 */
} doubts;

/* One thread's. It is as secret as the noise. Its tiles are whole, even where the range is not. */
typedef struct workspace {
    union {
        dpi_rough_tile rough;
        dpi_tile_noise fine;
    } noise;
    dpi_decided_tile tile;
    double sums[DPI_TILE];
    doubts doubts;
    double normals[DPI_SCATTERED];
    void *tier3_room;
} workspace;

static double decide_in_tier3(const exact_job *job, uint64_t coordinate, double sum, void *room) {
    const dpi_release_job *release = job->release;
    dpi_step_scale scale = release->scale;
    dpi_tier3_task task = {
        release->source,        job->exact->gains,
        release->step,          {scale.sigma, scale.clip_norm, scale.noise_scale},
        1 / job->cells.per_sum, job->exact->tier3_first_words};
    return dpi_cell_update(job->cells, dpi_tier3_cell(&task, coordinate, sum, room));
}

static void redraw_in_tier2(const exact_job *job, workspace *work) {
    const dpi_noise_source *source = job->release->source;
    memset(work->doubts.noise, 0, sizeof work->doubts.noise);
    for (const dpi_draw *draw = job->exact->draws; draw < job->exact->draws + job->draws; draw++) {
        uint64_t step = job->release->step - draw->lag;
        DPI_DISPATCH(source->context.isa, dpi_tier2_scattered)
        (dpi_step_key(source, step), step, work->doubts.coordinates, work->doubts.count,
         work->normals);
        for (size_t i = 0; i < work->doubts.count; i++) {
            work->doubts.noise[i] += draw->weight * work->normals[i];
        }
    }
}

static void settle_doubts(const exact_job *job, workspace *work) {
    if (job->exact->draws != NULL && work->doubts.count > 0) {
        redraw_in_tier2(job, work);
    }
    for (size_t i = 0; i < work->doubts.count; i++) {
        uint64_t coordinate = work->doubts.coordinates[i];
        double sum = work->doubts.sums[i];
        double update =
            dpi_decide_cell(job->cells, sum, work->doubts.noise[i], job->exact->tier2_error);
        if (isnan(update)) {
            update = decide_in_tier3(job, coordinate, sum, work->tier3_room);
        }
        dpi_release_write(job->release, (dpi_range){coordinate, 1}, &update, false);
    }
    work->doubts.count = 0;
}

/* The sums of the whole tile, with zeros around the part. */
static const double *read_tile(const exact_job *job, dpi_range part, double *room) {
    if (part.count == DPI_TILE) {
        return dpi_release_read(job->release, part, room);
    }
    double *place = room + part.first % DPI_TILE;
    memset(room, 0, DPI_TILE * sizeof *room);
    memmove(place, dpi_release_read(job->release, part, place), part.count * sizeof *room);
    return room;
}

static dpi_upcoming bytes_of(const exact_job *job, const char *numbers, dpi_number_type type,
                             dpi_range part) {
    size_t size = dpi_number_bytes(type);
    return (dpi_upcoming){numbers + (part.first - job->release->range.first) * size,
                          part.count * size};
}

static dpi_upcoming upcoming_sums(const exact_job *job, dpi_range part) {
    const dpi_release_arrays *arrays = &job->release->arrays;
    return arrays->sums != NULL ? bytes_of(job, arrays->sums, arrays->sums_type, part)
                                : (dpi_upcoming){NULL, 0};
}

static dpi_upcoming upcoming_update(const exact_job *job, dpi_range part) {
    const dpi_release_arrays *arrays = &job->release->arrays;
    return bytes_of(job, arrays->update, arrays->update_type, part);
}

/* Each of these two returns the tile's sums. */
static const double *decide_in_tier1(const exact_job *job, dpi_range part, workspace *work) {
    const dpi_noise_source *source = job->release->source;
    work->noise.rough.sums = upcoming_sums(job, part);
    DPI_DISPATCH(source->context.isa, dpi_tier1_tile)
    (source, job->exact->draws, job->draws, job->exact->tier1_floor, job->release->step,
     part.first / DPI_TILE, &work->noise.rough);
    dpi_prefetch_all(upcoming_update(job, part));
    const double *sums = read_tile(job, part, work->sums);
    DPI_DISPATCH(source->context.isa, dpi_tier1_decide)
    (&job->cells, sums, &work->noise.rough, &work->tile);
    return sums;
}

static const double *decide_in_tier2(const exact_job *job, dpi_range part, workspace *work) {
    const dpi_release_job *release = job->release;
    double *noise = work->noise.fine.values;
    dpi_prefetch_all(upcoming_sums(job, part));
    dpi_advance_tile(release->source, release->history, release->step, part, &work->noise.fine);
    if (part.first % DPI_TILE > 0) {
        memmove(noise + part.first % DPI_TILE, noise, part.count * sizeof *noise);
    }
    dpi_prefetch_all(upcoming_update(job, part));
    const double *sums = read_tile(job, part, work->sums);
    DPI_DISPATCH(release->source->context.isa, dpi_tier2_decide)
    (&job->cells, sums, noise, job->exact->tier2_error, &work->tile);
    return sums;
}

static void write_between(const exact_job *job, uint64_t first, uint64_t end,
                          const workspace *work) {
    dpi_release_write(job->release, (dpi_range){first, end - first},
                      work->tile.updates + first % DPI_TILE, false);
}

/* A coordinate in doubt has its sum kept, then a placeholder written with its neighbours, and last
 * its update. */
static void release_tile(const exact_job *job, dpi_range part, workspace *work) {
    const double *sums =
        (job->exact->draws != NULL ? decide_in_tier1 : decide_in_tier2)(job, part, work);
    uint64_t start = part.first - part.first % DPI_TILE;
    uint64_t unwritten = part.first;
    for (size_t i = 0; i < work->tile.doubt_count; i++) {
        size_t at = work->tile.doubts[i];
        if (start + at < part.first || start + at >= dpi_range_end(part)) {
            continue;
        }
        if (work->doubts.count == DPI_SCATTERED) {
            write_between(job, unwritten, start + at, work);
            unwritten = start + at;
            settle_doubts(job, work);
        }
        if (job->exact->draws == NULL) {
            work->doubts.noise[work->doubts.count] = work->noise.fine.values[at];
        }
        work->doubts.coordinates[work->doubts.count] = start + at;
        work->doubts.sums[work->doubts.count++] = sums[at];
    }
    write_between(job, unwritten, dpi_range_end(part), work);
}

static void release_stretch(const void *shared, dpi_range stretch, uint64_t worker) {
    const exact_job *job = shared;
    size_t room_bytes = dpi_tier3_bytes(job->release->source->strategy);
    workspace work = {.tier3_room = job->exact->tier3_rooms + worker * room_bytes};
    DPI_FOR_EACH_TILE(part, stretch) {
        release_tile(job, part, &work);
    }
    settle_doubts(job, &work);
    sodium_memzero(&work, sizeof work);
}

void dpi_exact_release(const dpi_release_job *job, const dpi_exact *exact) {
    exact_job shared = {job, exact, dpi_cells_of(job->scale),
                        dpi_draws_in_step(job->source->strategy, job->step)};
    dpi_for_each_stretch(&job->source->context, job->range, release_stretch, &shared);
}
