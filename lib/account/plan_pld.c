#include "account/plan_pld.h"

#include "account/count_pld.h"
#include "account/dummy_floor.h"
#include "base/memory.h"
#include "numeric/directed.h"
#include "pld/group.h"

#include <math.h>

/* What a plan's PLD is made of, whatever its sigma. */
typedef struct ingredients {
    const dpamp_plan *plan;
    dpi_recipe recipe;
    dpamp_pld *count; /* what one batch's size reveals */
    double reach;     /* how many clip norms the record may move a sum */
    bool is_cut;
    dpi_cut cut;
} ingredients;

/* Rounded up, with room for the root and the product that share it between two parts. */
double dpi_plan_shift(const dpamp_plan *plan, double sigma) {
    return dpi_above(sqrt(plan->overlap) / sigma, 5);
}

/* Frees `*pld`, and puts `next`, the outcome of the call that gave `status`, in its place. */
static dpamp_status advance(dpamp_status status, dpamp_pld **pld, dpamp_pld **next) {
    dpamp_pld_free(*pld);
    *pld = *next;
    *next = NULL;
    return status;
}

/* The shared part, and the part that goes to one of several submodels. */
static dpamp_status fill_gaussians(const dpi_split *split, double shift, dpi_operand parts[2]) {
    uint64_t choices = dpi_split_choices(split);
    double shared = choices > 1 ? split->shared_fraction : 0;
    dpamp_pld *next = NULL;
    DPI_TRY(dpi_pld_gaussian((dpi_gaussian_pair){sqrt(shared) * shift, shared > 0, false},
                             &parts[0].pld));
    DPI_TRY(dpi_pld_gaussian((dpi_gaussian_pair){sqrt(1 - shared) * shift, shared < 1, false},
                             &parts[1].pld));
    return advance(dpamp_pld_allocate(parts[1].pld, choices, &next), &parts[1].pld, &next);
}

/* One of the term's repeats. Whatever it leaves in `pld`, which starts as NULL, must be freed. */
static dpamp_status term_pld(const ingredients *from, const dpi_recipe_term *term, double shift,
                             dpamp_pld **pld) {
    if (term->repeats == 0) {
        return dpi_pld_product(NULL, 0, pld);
    }
    if (from->is_cut) {
        return dpi_cut_step_pld(&from->cut, shift, pld);
    }
    double joined = (double)term->joined;
    dpi_operand parts[] = {{NULL, joined}, {NULL, joined}, {dpi_pld_share(from->count), joined}};
    dpamp_status status = fill_gaussians(&from->plan->split, from->reach * shift, parts);
    DPI_TRY(dpi_pld_consume_product(status, parts, 3, pld));
    dpamp_pld *next = NULL;
    DPI_TRY(advance(dpamp_pld_subsample(*pld, term->rate, &next), pld, &next));
    DPI_TRY(advance(dpamp_pld_allocate(*pld, term->choices, &next), pld, &next));
    return advance(dpamp_pld_subsample(*pld, dpi_outer_rate(term), &next), pld, &next);
}

/* Takes over `further`, one more factor. */
static dpamp_status recipe_pld(const ingredients *from, double shift, dpi_operand further,
                               dpamp_pld **pld) {
    const dpi_recipe_term *terms = from->recipe.terms;
    dpi_operand factors[] = {
        {NULL, (double)terms[0].repeats}, {NULL, (double)terms[1].repeats}, further};
    dpamp_status status = term_pld(from, &terms[0], shift, &factors[0].pld);
    if (status == DPAMP_OK) {
        status = term_pld(from, &terms[1], shift, &factors[1].pld);
    }
    return dpi_pld_consume_product(status, factors, further.pld != NULL ? 3 : 2, pld);
}

static dpamp_status make_step(const void *user, const dpi_member *member, dpamp_pld **pld) {
    const ingredients *from = user;
    return term_pld(from, &from->recipe.terms[0], member->shift, pld);
}

/* Only a schedule whose recipe is one term, repeated once a step, may change its sigma. */
static dpamp_status changing_pld(const ingredients *from, double sigma,
                                 const dpi_pld_options *options, dpamp_pld **pld) {
    const dpamp_plan *plan = from->plan;
    uint64_t steps = from->recipe.terms[0].repeats;
    dpi_member *members = DPI_NEW(dpi_member, steps);
    if (members == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (uint64_t step = 0; step < steps; step++) {
        double shift = dpi_plan_shift(plan, dpi_plan_step_sigma(plan, sigma, step));
        members[step] = (dpi_member){DPI_PLD_GAUSSIAN, shift, 1, 1};
    }
    dpi_member_maker maker = {make_step, from, dpi_split_choices(&plan->split) == 1};
    dpamp_status status =
        dpi_pld_group(members, (int64_t)steps, &maker, options->tolerance, options->meter, pld);
    dpi_free(members);
    return status;
}

static dpamp_status cook(ingredients *from, double sigma, const dpi_pld_options *options,
                         dpamp_pld **pld) {
    const dpamp_plan *plan = from->plan;
    dpi_operand occupancy = {NULL, (double)from->recipe.draw.epochs};
    if (options->empty_tail > 0 && occupancy.amount > 0 && dpi_has_false_floor(plan)) {
        DPI_TRY(dpi_count_pld(&plan->dummies, 1, &from->count));
        DPI_TRY(dpi_skip_empty_steps(&plan->dummies, options->empty_tail, &from->recipe,
                                     &occupancy.pld));
    } else if (plan->observable_counts || dpi_plan_has_dummies(plan)) {
        DPI_TRY(dpi_count_pld(&plan->dummies, 0, &from->count));
    } else {
        DPI_TRY(dpi_pld_product(NULL, 0, &from->count));
    }
    return dpamp_plan_sigma_changes(plan)
               ? changing_pld(from, sigma, options, pld)
               : recipe_pld(from, dpi_plan_shift(plan, sigma), occupancy, pld);
}

dpamp_status dpi_plan_pld(const dpamp_plan *plan, double sigma, uint64_t steps,
                          const dpi_pld_options *options, dpamp_pld **pld) {
    ingredients from = {.plan = plan, .recipe = dpi_plan_recipe(plan, steps)};
    double rate = from.recipe.terms[0].rate;
    from.reach = options->always_cuts && dpi_plan_is_often_cut(plan) ? 2 : 1;
    from.is_cut = dpi_plan_is_cut_directly(plan) && rate > 0 && from.reach == 1;
    if (from.is_cut) {
        from.cut = dpi_cut_measure(rate, plan->max_batch, options->sizes);
    }
    dpamp_status status = cook(&from, sigma, options, pld);
    dpamp_pld_free(from.count);
    return status;
}
