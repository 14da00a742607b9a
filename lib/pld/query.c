/* Every pass gives true bounds. A cheap first pass also shows how sensitive each answer is to the
 * grid, the tails and the range; the next is sized from that, and is usually the last. */
#include "pld/query.h"

#include "base/memory.h"
#include "pld/direction.h"
#include "pld/evaluate.h"
#include "pld/group.h"
#include "pld/refinement.h"
#include "pld/transform.h"

#include <math.h>

#define MAX_PASSES 12
#define MAX_POINTS (INT64_C(1) << 24)
#define FIRST_PASS_POINTS INT64_C(1024)

/* In operations. A query takes a share of the context's budget, since a search makes several. */
#define BUDGET_SHARE 0.1
#define LEAST_BUDGET 1e9
#define HURRIED_BUDGET 5e7

/* To read one question from a profile. */
#define READING_COST 2000

/* The smaller direction gets this many times the work that the larger took, or the least. */
#define SMALLER_SHARE 3
#define LEAST_SMALLER_BUDGET 5e7

typedef struct solver {
    const dpi_pld_query *query;
    dpi_goal goal;
    const dpi_extent *extents; /* of the expression before it was condensed */
    dpi_factors factors;
    dpi_fft fft;
    dpi_refinement *refinements[2]; /* by direction, then by question */
    double margins[2];
    dpi_resolution used; /* by the factors' laws */
    int pass;
    double start; /* the meter's work */
    double budget;
    bool refines_both;
} solver;

static double spent(const solver *work) {
    return work->factors.meter->work - work->start;
}

static bool needs_refining(const solver *work, dpamp_direction direction, int64_t i) {
    const dpi_refinement *own = &work->refinements[direction][i];
    const dpi_refinement *other = &work->refinements[!direction][i];
    bool is_larger = own->best > other->best ||
                     (own->best == other->best && (other->looseness != NULL || !other->is_over));
    return !own->is_over && (is_larger || work->refines_both);
}

static bool is_unread(const solver *work, dpamp_direction direction, int64_t i) {
    return needs_refining(work, direction, i) &&
           work->refinements[direction][i].last.pass < work->pass;
}

/* The points that fit in memory, and in the work that is left at this cost for each. A transform,
 * with FFTW's own tables, takes under 96 bytes a point, and the laws under 32. */
static int64_t affordable_points(const solver *work, double operations) {
    int64_t points = MAX_POINTS;
    while ((uint64_t)points * 128 > work->factors.meter->context->memory_limit) {
        points /= 2;
    }
    double left = (work->budget - spent(work)) / operations;
    return (int64_t)fmin((double)points, fmax(left, 4 * FIRST_PASS_POINTS));
}

/* Aims at the unread question with the highest epsilon. Returns its index, or -1 for none. */
static int64_t take_aim(const solver *work, dpamp_direction direction, dpi_aim *aim) {
    int64_t lead = -1;
    *aim = (dpi_aim){.lowest = INFINITY,
                     .accuracy = work->goal.accuracy,
                     .max_points =
                         affordable_points(work, 2 * dpi_transform_cost(work->factors.count))};
    for (int64_t i = 0; i < work->query->count; i++) {
        if (!is_unread(work, direction, i)) {
            continue;
        }
        const dpi_refinement *refinement = &work->refinements[direction][i];
        double epsilon = dpi_refinement_epsilon(refinement);
        aim->lowest = fmin(aim->lowest, epsilon);
        if (lead < 0 || epsilon > aim->epsilon) {
            lead = i;
            aim->question = refinement->question;
            aim->epsilon = epsilon;
            aim->bound = refinement->best;
        }
    }
    return lead;
}

/* Every unread question takes its bound from the profile. Those that it serves well count as read.
 */
static void read_profile(solver *work, dpamp_direction direction, int64_t lead,
                         const dpi_profile *profile, const dpi_attempt *grid) {
    for (int64_t i = 0; i < work->query->count; i++) {
        dpi_refinement *refinement = &work->refinements[direction][i];
        if (!refinement->is_over && refinement->last.pass < work->pass) {
            (void)dpi_meter_add(work->factors.meter, READING_COST);
            dpi_attempt attempt = dpi_refinement_read(&work->goal, refinement, profile, grid);
            if (i == lead || dpi_attempt_is_fair(&work->goal, refinement->question, &attempt)) {
                dpi_refinement_record(&work->goal, refinement, &attempt);
            }
        }
    }
}

/* The first profile of a sweep, at the highest epsilon, measures the grid for all of them. */
static void measure_grid(solver *work, const dpi_loss_sum *sum, dpamp_direction direction,
                         const dpi_aim *aim, const dpi_aimed_profile *made, dpi_attempt *grid) {
    double epsilon = dpi_question_read(aim->question, &made->profile, 0).epsilon;
    grid->variance = dpi_added_variance(&work->factors, sum, direction, made, epsilon);
    grid->overshoot = work->pass == 0 ? 1 : fmax(1, grid->variance / work->used.variance);
}

/* No other question may read a hopeless profile, or take the grid as it measures it. */
static void read_hopeless(solver *work, dpi_refinement *lead, const dpi_profile *profile,
                          const dpi_attempt *grid) {
    dpi_attempt attempt = dpi_refinement_read(&work->goal, lead, profile, grid);
    dpi_refinement_record(&work->goal, lead, &attempt);
}

/* Reads every unread question, unless the grid must first be made `coarsening` times coarser. */
static dpamp_status sweep_sum(solver *work, const dpi_loss_sum *sum, dpamp_direction direction,
                              double *coarsening) {
    dpi_attempt grid = {.pass = work->pass,
                        .most_epsilon =
                            work->used.reach[direction] < DPI_MAX_LOSS
                                ? work->used.reach[direction] - 0.75 * work->margins[direction]
                                : INFINITY,
                        .tail = work->used.tail,
                        .variance = -1};
    dpi_aim aim;
    for (int64_t lead = take_aim(work, direction, &aim); lead >= 0 && *coarsening <= 1;
         lead = take_aim(work, direction, &aim)) {
        dpi_aimed_profile made;
        dpamp_status status = dpi_aim_profile(&work->factors, sum, &aim, &work->fft, &made);
        if (status == DPAMP_OK && made.is_hopeless) {
            dpi_attempt own = grid;
            measure_grid(work, sum, direction, &aim, &made, &own);
            read_hopeless(work, &work->refinements[direction][lead], &made.profile, &own);
        } else if (status == DPAMP_OK) {
            bool is_first = grid.variance < 0;
            if (is_first) {
                measure_grid(work, sum, direction, &aim, &made, &grid);
            }
            grid.is_resolved = made.coarsening <= 1;
            *coarsening = 2 * sum->step <= DPI_MAX_STEP ? made.coarsening : 0;
            read_profile(work, direction, *coarsening > 1 ? -1 : lead, &made.profile, &grid);
            if (is_first && !work->refinements[direction][lead].is_over) {
                status =
                    dpi_find_margin(sum, &made, work->goal.accuracy, &work->margins[direction]);
            }
        }
        dpi_profile_release(&made.profile);
        DPI_TRY(status);
        DPI_TRY(dpi_meter_add(sum->meter, 0));
        if (spent(work) > 2 * work->budget) {
            break;
        }
    }
    return DPAMP_OK;
}

static dpamp_status sweep(solver *work, dpamp_direction direction) {
    dpi_aim aim;
    while (take_aim(work, direction, &aim) >= 0) {
        dpi_loss_sum sum;
        dpamp_status status = dpi_loss_sum_create(work->factors.each, work->factors.count,
                                                  direction, work->factors.meter, &sum);
        double step = sum.step;
        double coarsening = 0;
        if (status == DPAMP_OK) {
            status = sweep_sum(work, &sum, direction, &coarsening);
        }
        dpi_loss_sum_release(&sum);
        if (status != DPAMP_OK || coarsening <= 1) {
            return status;
        }
        DPI_TRY(dpi_factors_coarsen(
            &work->factors, ldexp(step, ilogb(fmin(1.99 * coarsening, DPI_MAX_STEP / step)))));
    }
    return DPAMP_OK;
}

/* Lowering one direction may leave the other the larger. */
static dpamp_status sweep_both(solver *work) {
    DPI_TRY(sweep(work, DPAMP_DIRECTION_REMOVE));
    DPI_TRY(sweep(work, DPAMP_DIRECTION_ADD));
    return sweep(work, DPAMP_DIRECTION_REMOVE);
}

/* Sizes the next pass, and marks the directions that need one. */
static dpi_resolution plan_pass(const solver *work, bool directions[2]) {
    bool is_first = work->pass < 0;
    double count = fmax((double)work->factors.count, 1);
    double left = fmax(work->budget - spent(work), 0);
    dpi_resolution next = {
        .variance = INFINITY,
        .tail = 1,
        .reach = {is_first ? DPI_MAX_LOSS : 0, is_first ? DPI_MAX_LOSS : 0},
        .epsilon = is_first ? INFINITY : 0,
        .law_points = (int64_t)((double)affordable_points(work, 400) / count) + 16,
        .inner_points = (int64_t)sqrt(left / DPI_JOIN_COST / fmax(work->factors.joins, 1)) + 64};
    if (is_first && next.law_points > FIRST_PASS_POINTS) {
        next.law_points = FIRST_PASS_POINTS;
    }
    for (dpamp_direction direction = 0; direction < 2; direction++) {
        directions[direction] = false;
        for (int64_t i = 0; i < work->query->count; i++) {
            const dpi_refinement *refinement = &work->refinements[direction][i];
            if (!needs_refining(work, direction, i)) {
                continue;
            }
            directions[direction] = true;
            if (refinement->last.pass < 0) {
                dpi_refinement_first_resolution(&work->goal, refinement->question, &next);
            } else {
                double margins[] = {work->margins[0], work->margins[1]};
                if (work->refinements[!direction][i].is_over) {
                    margins[!direction] = fmin(margins[0], margins[1]);
                }
                dpi_refinement_next_resolution(&work->goal, refinement, margins, &next);
            }
        }
    }
    return next;
}

static bool is_spent(const solver *work) {
    return work->pass >= 0 && spent(work) > work->budget;
}

static dpamp_status run_passes(solver *work) {
    for (int left = MAX_PASSES; left > 0 && !is_spent(work); left--) {
        bool directions[2];
        dpi_resolution next = plan_pass(work, directions);
        if (!directions[0] && !directions[1]) {
            break;
        }
        work->used = next;
        work->pass++;
        DPI_TRY(dpi_factors_build(&work->factors, &next, directions));
        DPI_TRY(sweep_both(work));
    }
    return DPAMP_OK;
}

/* The larger direction comes first, so it is the same whether or not the other is refined. */
static dpamp_status refine(solver *work) {
    DPI_TRY(run_passes(work));
    if (!work->query->refines_both || is_spent(work)) {
        return DPAMP_OK;
    }
    work->budget =
        fmin(work->budget, spent(work) + fmax(SMALLER_SHARE * spent(work), LEAST_SMALLER_BUDGET));
    work->refines_both = true;
    if (work->pass >= 0) {
        DPI_TRY(sweep_both(work));
    }
    return run_passes(work);
}

static void start_refinements(solver *work) {
    const dpi_pld_query *query = work->query;
    for (int64_t i = 0; i < query->count; i++) {
        for (dpamp_direction direction = 0; direction < 2; direction++) {
            work->refinements[direction][i] =
                dpi_refinement_start(&work->goal, query->questions[i], &work->extents[direction]);
        }
        if (query->has_remove_bound) {
            work->refinements[DPAMP_DIRECTION_REMOVE][i] =
                (dpi_refinement){.best = query->remove_bound, .is_over = true};
        }
    }
}

static void report(const solver *work, dpi_pld_bound *bounds) {
    for (int64_t i = 0; i < work->query->count; i++) {
        for (int direction = 0; direction < 2; direction++) {
            const dpi_refinement *refinement = &work->refinements[direction][i];
            bounds[i].directions[direction] = refinement->best;
            bounds[i].looseness[direction] =
                refinement->is_over ? refinement->looseness : DPI_STOPPED_NOTE;
        }
    }
}

static dpamp_status solve(const dpamp_pld *pld, const dpi_pld_query *query, dpi_pld_bound *bounds,
                          dpi_meter *meter, solver *work) {
    DPI_TRY(dpi_factors_create(pld, meter, &work->factors));
    DPI_TRY(dpi_check_memory(meter->context, "composing so many mechanisms",
                             24 * (double)(FIRST_PASS_POINTS * work->factors.count)));
    work->goal = (dpi_goal){pld, work->factors.roundings, query->accuracy};
    work->refinements[0] = DPI_NEW(dpi_refinement, 2 * query->count);
    if (work->refinements[0] == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    work->refinements[1] = work->refinements[0] + query->count;
    start_refinements(work);
    dpamp_status status = refine(work);
    report(work, bounds);
    return status == DPI_STOPPED ? DPAMP_OK : status;
}

/* Delta moves some 25 times as fast as epsilon, and either moves faster the smaller delta is. */
double dpi_pld_tolerance(const dpi_pld_query *query) {
    dpi_question question = query->questions[0];
    double sensitivity = question.asked == DPI_ASK_EPSILON
                             ? fmax(1, -log(fmax(question.given, 1e-100)) / 25)
                         : question.asked == DPI_ASK_CURVE_DELTA ? 1
                                                                 : 25;
    return query->accuracy / sensitivity;
}

dpamp_status dpi_pld_solve(const dpamp_pld *pld, const dpi_pld_query *query, dpi_pld_bound *bounds,
                           dpi_meter *meter) {
    dpamp_pld *condensed = NULL;
    DPI_TRY(dpi_pld_condense(pld, dpi_pld_tolerance(query), meter, &condensed));
    double budget = fmax(BUDGET_SHARE * dpi_context_operations(meter->context), LEAST_BUDGET);
    solver state = {.query = query,
                    .extents = pld->extents,
                    .margins = {INFINITY, INFINITY},
                    .pass = -1,
                    .start = meter->work,
                    .budget = meter->is_hurried ? HURRIED_BUDGET : budget};
    dpamp_status status = solve(condensed, query, bounds, meter, &state);
    dpi_free(state.refinements[0]);
    dpi_factors_release(&state.factors);
    dpi_fft_release(&state.fft);
    dpamp_pld_free(condensed);
    return status;
}
