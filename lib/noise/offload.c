#include "noise/offload.h"

#include "noise/exact_release.h"
#include "noise/noise.h"

#include <sodium.h>

static dpamp_status cover(dpi_coverage *coverage, const dpi_range *ranges, size_t count) {
    for (size_t i = 0; i < count; i++) {
        DPI_TRY(dpi_noise_prepare_range(coverage, ranges[i]));
        dpi_coverage_add(coverage, ranges[i]);
    }
    return DPAMP_OK;
}

dpamp_status dpi_offload_prepare(dpamp_noise *noise, const dpi_range *ranges, size_t count,
                                 dpi_cells *cells) {
    DPI_TRY(dpi_noise_check_unshared(noise));
    DPI_TRY(dpi_noise_check_begun(noise));
    DPI_TRY(dpi_noise_check_state(noise));
    dpi_coverage_restart(&noise->prepared, noise->released.whole);
    DPI_TRY(cover(&noise->prepared, noise->released.pieces, noise->released.piece_count));
    DPI_TRY(cover(&noise->prepared, ranges, count));
    *cells = dpi_cells_of(dpi_noise_step_scale(noise));
    return dpi_fork_guard_claim(&noise->guard);
}

void dpi_offload_commit(dpamp_noise *noise) {
    dpi_coverage earlier = noise->released;
    noise->released = noise->prepared;
    noise->prepared = earlier;
}

/* It does not report progress, which would tell the host that a cell was in doubt. */
void dpi_offload_finish(const dpamp_noise *noise, dpi_range part, dpi_release_arrays arrays,
                        double *room) {
    uint64_t step = dpi_noise_steps(noise) - 1;
    dpi_history history = {part, noise->history.rows, .values = room};
    size_t bytes = history.rows * part.count * sizeof *room;
    dpi_tile_noise discarded;
    memset(room, 0, bytes);
    for (uint64_t earlier = 0; history.rows > 0 && earlier < step; earlier++) {
        dpi_advance_tile(&noise->source, &history, earlier, part, &discarded);
    }
    dpi_release_job job = {&noise->source, &history, step, dpi_noise_step_scale(noise),
                           part,           arrays};
    dpi_exact_release(&job, &noise->exact);
    sodium_memzero(&discarded, sizeof discarded);
    sodium_memzero(room, bytes);
}
