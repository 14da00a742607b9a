#ifndef DPI_NOISE_NOISE_H
#define DPI_NOISE_NOISE_H

#include "noise/exact.h"
#include "noise/fork_guard.h"
#include "noise/offload.h"

#include <dpamp/noise.h>

struct dpamp_noise {
    dpamp_plan *plan;
    dpi_noise_source source;
    dpi_exact exact;       /* all zeros under the float release */
    dpi_history history;   /* its steps are those begun: the last is made as it is released */
    dpi_coverage released; /* of the slice, in the last step begun */
    bool has_begun;        /* a step, since the handle was made */
    dpi_fork_guard guard;
    dpi_key_uses *uses; /* NULL for a seed, and within a run, which claims its noise itself */
    dpi_noise_use *use;
    double divisor;
    double output_scale;

    dpi_offload *offload;  /* or NULL */
    dpi_coverage prepared; /* what will have been released, once the offload commits */
    bool has_lost_state;
};

/* What a noise holds between steps: some rows, each of one double for each coordinate. */
typedef struct dpi_history dpi_noise_state;

/* Each moves exactly `size` bytes, or fails. */
typedef dpamp_status (*dpi_put_bytes)(void *target, const void *bytes, uint64_t size);
typedef dpamp_status (*dpi_take_bytes)(void *source, void *bytes, uint64_t size);

uint64_t dpi_noise_state_rows(const dpamp_plan *plan);
uint64_t dpi_noise_state_bytes(const dpamp_noise *noise);

/* Puts dpi_noise_state_bytes() bytes, in pieces. Call only between steps. */
dpamp_status dpi_noise_write_state(const dpamp_noise *noise, dpi_put_bytes put, void *target);

/* Takes what a noise of this slice wrote after `step` steps. The caller checks `rows` against the
 * plan before it resumes. */
dpamp_status dpi_noise_read_state(const dpamp_context *context, dpi_range slice, uint64_t rows,
                                  uint64_t step, dpi_take_bytes take, void *source,
                                  dpi_noise_state **state);

void dpi_noise_state_free(dpi_noise_state *state);

/* The steps begun, and the most that this or any forked process has begun. */
uint64_t dpi_noise_steps(const dpamp_noise *noise);
uint64_t dpi_noise_steps_with_forks(const dpamp_noise *noise);

dpi_range dpi_noise_slice(const dpamp_noise *noise);

/* As dpamp_noise_create. If `saved` is this slice's state at `step` or before, it is taken over
 * in place of a replay, and left empty even on failure. It may be NULL. */
dpamp_status dpi_noise_resume(const dpamp_context *context, const dpamp_plan *plan,
                              const dpamp_key *key, dpi_range slice, uint64_t step,
                              dpi_noise_state *saved, dpamp_noise **noise);

/* Later releases divide by the divisor over `scale`, which starts at 1 and must be from 1e-60 to
 * 1e60. The noise and the grid stay as they are. */
void dpi_noise_set_output_scale(dpamp_noise *noise, double scale);

/* Refuses exactly when dpi_noise_release would, unless a fork has released first or a device fails.
 */
dpamp_status dpi_noise_check_release(dpamp_noise *noise, dpi_range range,
                                     dpi_release_arrays arrays);

/* As dpamp_noise_release_float, for any types. */
dpamp_status dpi_noise_release(dpamp_noise *noise, dpi_range range, dpi_release_arrays arrays);

/* Refuses the noise of a plan with parties. They release with the next, at a share's scale. */
dpamp_status dpi_noise_check_unshared(const dpamp_noise *noise);
dpamp_status dpi_noise_release_at(dpamp_noise *noise, dpi_step_scale scale, dpi_range range,
                                  dpi_release_arrays arrays);

/* Of the last step begun. */
dpi_step_scale dpi_noise_step_scale(const dpamp_noise *noise);

/* dpi_coverage_prepare, in the noise's words. */
dpamp_status dpi_noise_prepare_range(dpi_coverage *coverage, dpi_range range);

/* Refuses if a device failed while it held the state. */
dpamp_status dpi_noise_check_state(const dpamp_noise *noise);

/* Brings the noise's own state up to date, if a device has moved it on. */
dpamp_status dpi_noise_fetch_state(const dpamp_noise *noise);

dpamp_status dpi_noise_check_begun(const dpamp_noise *noise);

/* Refuses until all of the slice has been released for the last step begun. */
dpamp_status dpi_noise_check_between_steps(const dpamp_noise *noise);

/* Refuses exactly when dpamp_noise_next_step would. */
dpamp_status dpi_noise_check_next_step(const dpamp_noise *noise);

#endif
