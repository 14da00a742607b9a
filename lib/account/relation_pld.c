#include "account/relation_pld.h"

#include "account/curve_pld.h"
#include "numeric/directed.h"
#include "pld/mixture.h"

#include <string.h>

bool dpi_plan_has_chain(const dpamp_plan *plan) {
    return dpi_plan_chain(plan) > 1;
}

static bool has_only_noise_and_sampling(const dpamp_plan *plan) {
    return !dpi_plan_has_dummies(plan) && !plan->observable_counts && plan->max_batch == 0 &&
           !dpi_split_is_used(&plan->split);
}

/* The run is then bounded as one Gaussian, whose shift a chain multiplies. */
static bool is_gaussian(const dpamp_plan *plan, uint64_t steps) {
    dpi_recipe recipe = dpi_plan_recipe(plan, steps);
    for (const dpi_recipe_term *term = recipe.terms; term < recipe.terms + 2; term++) {
        bool is_sampled = term->rate < 1 || term->choices > 1 || dpi_outer_rate(term) < 1;
        if (term->repeats > 0 && term->rate > 0 && is_sampled) {
            return false;
        }
    }
    return has_only_noise_and_sampling(plan);
}

/* The pair for a replacement is proven only for noise that is independent between steps. */
static bool has_poisson_pair(const dpamp_plan *plan) {
    bool is_covered = plan->people.neighbours != DPAMP_NEIGHBOURS_REPLACE ||
                      (plan->people.group_size <= 1 && !plan->shape.is_correlated);
    return is_covered && strcmp(plan->schedule->name, "poisson") == 0 &&
           has_only_noise_and_sampling(plan) && !dpamp_plan_sigma_changes(plan);
}

bool dpi_plan_needs_general_bound(const dpamp_plan *plan) {
    return dpi_plan_has_chain(plan) && !has_poisson_pair(plan) &&
           !is_gaussian(plan, dpamp_plan_steps(plan));
}

static dpamp_status poisson_pld(const dpamp_plan *plan, double sigma, uint64_t steps,
                                const dpi_pld_options *options, dpamp_pld **pld) {
    double shift = dpi_plan_shift(plan, sigma);
    double rate = fmax(plan->shape.rate, 1e-130);
    double tail = dpi_harmless_floor(options, 0) / 100 / (double)steps;
    dpi_operand step = {NULL, (double)steps};
    dpamp_status status =
        plan->people.neighbours == DPAMP_NEIGHBOURS_REPLACE
            ? dpi_pld_gaussian((dpi_gaussian_pair){shift, rate, true}, &step.pld)
            : dpi_pld_mixture((dpi_mixture){plan->people.group_size, rate, shift},
                              options->tolerance, tail, options->meter, &step.pld);
    return dpi_pld_consume_product(status, &step, 1, pld);
}

dpamp_status dpi_relation_pld(const dpamp_plan *plan, double sigma, uint64_t steps,
                              const dpi_pld_options *options, dpamp_pld **pld) {
    uint64_t links = dpi_plan_chain(plan);
    if (links == 1 || steps == 0) {
        return dpi_plan_pld(plan, sigma, steps, options, pld);
    }
    if (is_gaussian(plan, steps)) {
        double share = dpi_below(sigma / (double)links, 1);
        return dpi_plan_pld(plan, share, steps, options, pld);
    }
    if (has_poisson_pair(plan)) {
        return poisson_pld(plan, sigma, steps, options, pld);
    }
    /* One pair must cover every link, and each may have another size. */
    dpi_pld_options each_link = *options;
    each_link.sizes = dpi_plan_sizes(plan);
    dpamp_pld *link = NULL;
    dpamp_status status = dpi_plan_pld(plan, sigma, steps, &each_link, &link);
    return dpi_consume_implied(status, link, (dpi_implication){.links = links}, options, pld);
}
