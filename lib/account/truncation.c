/* A step reveals whether the other records alone fill the batch. If not, it is the plain subsampled
 * Gaussian. If so, the record may displace another, which doubles the shift and gives each side a
 * shifted component. */
#include "account/truncation.h"

#include "numeric/directed.h"

#define NEGLIGIBLE 1e-130

/* Upper bounds, with X the number of other records drawn. */
typedef struct crowding {
    double roomy;     /* Pr[X < max_batch] */
    double full;      /* Pr[X >= max_batch] */
    double kept_rate; /* rate E[max_batch / (X + 1) | X >= max_batch] */
} crowding;

typedef struct binomial_sums {
    double roomy;
    double full;
    double kept;
    double terms;
} binomial_sums;

static void add_term(binomial_sums *sums, uint64_t drawn, uint64_t max_batch, double mass) {
    if (drawn < max_batch) {
        sums->roomy += mass;
    } else {
        sums->full += mass;
        sums->kept += mass * (double)max_batch / (double)(drawn + 1);
    }
    sums->terms++;
}

/* A chance near 1 is better known from its complement, and every step pays for its error. */
static double chance_above(double chance, double complement, double roundings) {
    double from_complement = dpi_sum_above(1, -dpi_below(complement, roundings));
    return fmin(dpi_above(chance, roundings), from_complement) + NEGLIGIBLE;
}

/* Sums outwards from the mode. What is left out is under 1e-200 a term, for at most 1e12 terms. */
static crowding find_crowding(uint64_t others, double rate, uint64_t max_batch) {
    uint64_t mode = (uint64_t)fmin((double)(others + 1) * rate, (double)others);
    binomial_sums sums = {0};
    double mass = 1;
    add_term(&sums, mode, max_batch, mass);
    for (uint64_t drawn = mode; drawn < others && mass > 1e-200; drawn++) {
        mass *= (double)(others - drawn) * rate / ((double)(drawn + 1) * (1 - rate));
        add_term(&sums, drawn + 1, max_batch, mass);
    }
    mass = 1;
    for (uint64_t drawn = mode; drawn > 0 && mass > 1e-200; drawn--) {
        mass *= (double)drawn * (1 - rate) / ((double)(others - drawn + 1) * rate);
        add_term(&sums, drawn - 1, max_batch, mass);
    }
    /* A term takes five roundings from the last and one from its sum, in a quotient of two sums. */
    double roundings = 12 * sums.terms + 4;
    double roomy = sums.roomy / (sums.roomy + sums.full);
    double full = sums.full / (sums.roomy + sums.full);
    double kept_share = full > NEGLIGIBLE ? dpi_above(sums.kept / sums.full, roundings) : 1;
    return (crowding){chance_above(roomy, full, roundings),
                      others < max_batch ? 0 : chance_above(full, roomy, roundings),
                      fmin(dpi_product_above(rate, kept_share), rate)};
}

dpi_cut dpi_cut_measure(double rate, uint64_t max_batch, dpi_size_range sizes) {
    crowding most = find_crowding(sizes.most - 1, rate, max_batch);
    dpi_cut cut = {rate, most.roomy, most.full, most.kept_rate, 1};
    for (uint64_t size = sizes.least; size < sizes.most; size++) {
        crowding fewer = find_crowding(size - 1, rate, max_batch);
        cut.kept_rate = fmax(cut.kept_rate, fewer.kept_rate);
        cut.certain =
            fmin(cut.certain, fewer.full > 1e-110 ? fewer.full / most.full * (1 - 1e-6) : 0);
    }
    return cut;
}

/* A full batch grows likelier with the size, and the record less likely to be kept. Where the batch
 * is full at some sizes only, the displacing pair at the whole rate dominates either case. */
static dpamp_status full_batch_pld(const dpi_cut *cut, double shift, dpamp_pld **pld) {
    dpi_operand parts[] = {{NULL, cut->certain}, {NULL, 1 - cut->certain}};
    dpamp_status status =
        dpi_pld_gaussian((dpi_gaussian_pair){2 * shift, cut->kept_rate, true}, &parts[0].pld);
    if (status == DPAMP_OK) {
        status = dpi_pld_gaussian((dpi_gaussian_pair){2 * shift, cut->rate, true}, &parts[1].pld);
    }
    return dpi_pld_consume_mix(status, parts, 0, pld);
}

dpamp_status dpi_cut_step_pld(const dpi_cut *cut, double shift, dpamp_pld **pld) {
    dpi_operand parts[] = {{NULL, cut->roomy}, {NULL, cut->full}};
    dpamp_status status =
        dpi_pld_gaussian((dpi_gaussian_pair){shift, cut->rate, false}, &parts[0].pld);
    if (status == DPAMP_OK) {
        status = full_batch_pld(cut, shift, &parts[1].pld);
    }
    return dpi_pld_consume_mix(status, parts, 0, pld);
}
