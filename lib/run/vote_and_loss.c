/* The public calls for the two statistics that a run releases beside the gradients. */
#include "run/step.h"

double dpamp_run_clip_norm(const dpamp_run *run) {
    DPI_STANDARD_ARITHMETIC;
    return run != NULL ? run->plan->clip_norm * run->clip_norm.scale : 0;
}

dpamp_status dpamp_run_clip_vote(const dpamp_run *run, double *vote) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_run_check_summed(run));
    DPI_REQUIRE(vote);
    *vote = run->clip_norm.vote.total;
    return DPAMP_OK;
}

dpamp_status dpamp_run_release_clip_vote(dpamp_run *run, double total) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_run_check_summed(run));
    DPI_TRY(dpi_statistic_check_total(&run->clip_norm.vote, run->has_all_records, total));
    return run->clip_norm.vote.is_due ? dpi_clip_norm_adapt(&run->clip_norm, run->plan, total)
                                      : DPAMP_OK;
}

dpamp_status dpamp_run_accumulate_losses(dpamp_run *run, uint64_t first, uint64_t count,
                                         const double *losses) {
    DPI_STANDARD_ARITHMETIC;
    dpi_range slots = {first, count};
    DPI_TRY(dpi_run_prepare_losses(run, slots));
    if (count > 0) {
        DPI_REQUIRE(losses);
    }
    dpi_run_add_losses(run, slots, losses);
    return DPAMP_OK;
}

dpamp_status dpamp_run_loss_sum(const dpamp_run *run, double *sum) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_run_check_summed(run));
    DPI_REQUIRE(sum);
    *sum = run->loss.total;
    return DPAMP_OK;
}

dpamp_status dpamp_run_release_loss(dpamp_run *run, const double *total, double *loss) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_run_check_summed(run));
    DPI_REQUIRE(loss);
    if (run->loss.noise == NULL) {
        return DPI_FAIL(DPAMP_INVALID, "loss_bound",
                        "the plan has no loss_bound, so it leaves no room to release a loss");
    }
    if (total == NULL && !run->has_all_records) {
        return DPI_FAIL(DPAMP_INVALID, "total",
                        "total must not be NULL: this rank has only some records, so add up the "
                        "ranks' dpamp_run_loss_sum");
    }
    double sum = total != NULL ? *total : run->loss.total;
    DPI_TRY(dpi_statistic_check_total(&run->loss, run->has_all_records, sum));
    DPI_TRY(dpi_statistic_release(&run->loss, sum, loss));
    *loss *= run->plan->loss_bound;
    return DPAMP_OK;
}
