/* How near one question is to its answer, in one direction. The estimates here decide only when to
 * stop, so a wrong one can cost tightness but never soundness. */
#ifndef DPI_PLD_REFINEMENT_H
#define DPI_PLD_REFINEMENT_H

#include "pld/factors.h"
#include "pld/question.h"

/* What all the questions of a query share. */
typedef struct dpi_goal {
    const dpamp_pld *pld;
    double roundings; /* in all factors and their repeats */
    double accuracy;
} dpi_goal;

/* What one profile says of a question. */
typedef struct dpi_attempt {
    int pass;
    dpi_reading reading;
    bool is_resolved; /* false if the bound is only Chernoff's, or the edge of the window or the
                         laws */
    double variance;  /* that rounding has added to the loss */
    double overshoot; /* that, over what was asked of a grid that was free to give it */
    double tail;
    double most_epsilon; /* that the laws reach far enough for */
    double excess;       /* the estimated error, over the allowed one */
} dpi_attempt;

typedef struct dpi_refinement {
    dpi_question question;
    double best;
    double best_before; /* the last attempt's pass */
    dpi_attempt last;
    bool is_over; /* more passes would not help */
    const char *looseness;
} dpi_refinement;

dpi_refinement dpi_refinement_start(const dpi_goal *goal, dpi_question question,
                                    const dpi_extent *extent);

/* The grid for a first pass: each field is the least that this question and `wanted` need. */
void dpi_refinement_first_resolution(const dpi_goal *goal, dpi_question question,
                                     dpi_resolution *wanted);

/* The question's epsilon, as far as it is known. */
double dpi_refinement_epsilon(const dpi_refinement *refinement);

/* Reads a profile, and lowers the refinement's bound. `grid` has all that does not depend on the
 * question. */
dpi_attempt dpi_refinement_read(const dpi_goal *goal, dpi_refinement *refinement,
                                const dpi_profile *profile, const dpi_attempt *grid);

/* Whether a profile that was aimed at this very question would hardly do better. */
bool dpi_attempt_is_fair(const dpi_goal *goal, dpi_question question, const dpi_attempt *attempt);

/* Takes this as the pass's attempt, and decides whether to go on. */
void dpi_refinement_record(const dpi_goal *goal, dpi_refinement *refinement,
                           const dpi_attempt *attempt);

/* Tightens `next` to what the refinement needs. `margins` are dpi_find_margin's, by direction. */
void dpi_refinement_next_resolution(const dpi_goal *goal, const dpi_refinement *refinement,
                                    const double margins[2], dpi_resolution *next);

#endif
