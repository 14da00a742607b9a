/* Scores, tilted draws, marginals and range bounds against sums over every set of 12 steps. */
#include "schedule/scoring/lattice.h"
#include "schedule/scoring/scoring_kernel.h"
#include "support/frequencies.h"
#include "support/schedule_law.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS = LAW_STEPS,
    SETS = LAW_SETS
};

static const struct {
    const char *name;
    double participations;
    int bands;
} cases[] = {
    {"balls-in-bins", 2, 3},          {"balls-in-bins", 3, 4},
    {"balls-in-bins", 1, 12},         {"nested-allocation", 2, 3},
    {"nested-allocation", 3, 2},      {"nested-allocation", 4, 1},
    {"minsep-allocation", 2, 3},      {"minsep-allocation", 3, 4},
    {"minsep-allocation", 1, 12},     {"minsep-allocation", 5, 1},
    {"minsep-allocation", 2, 11},     {"minsep-allocation-wrap", 2, 4},
    {"minsep-allocation-wrap", 3, 3}, {"minsep-allocation-wrap", 1, 5},
    {"minsep-allocation-wrap", 3, 4}, {"minsep-poisson", 2, 3},
    {"minsep-poisson", 1, 5},         {"minsep-poisson", 3, 4},
    {"minsep-poisson", 3, 1},         {"minsep-allocation", 0.25, 4},
    {"minsep-allocation", 1.5, 3},    {"minsep-allocation", 2.75, 5},
    {"minsep-allocation", 3.125, 1},
};

typedef struct fixture {
    const dpi_schedule *schedule;
    dpi_shape shape;
    double law[SETS];
    dpamp_key key;
    dpi_stream stream;
    dpi_scorer scorer;
    dpi_lanes weights[STEPS];
    dpi_lanes cells[(STEPS + 6) * STEPS];
    dpi_lanes exponents[STEPS];
    dpi_lanes factors[STEPS];
} fixture;

static fixture state;

static dpi_rows doubles(dpi_lanes *rows) {
    return (dpi_rows){rows, false};
}

static void set_up(int index) {
    ASSERT_OK(dpi_schedule_find(cases[index].name, &state.schedule));
    const double mean = cases[index].participations;
    const double count = state.schedule->has_exact_participations ? mean : 0;
    state.shape = (dpi_shape){STEPS,
                              1,
                              mean / STEPS,
                              (uint64_t)count,
                              (uint64_t)cases[index].bands,
                              true,
                              count - floor(count)};
    ASSERT_OK(state.schedule->check(&state.shape));
    enumerate_law(cases[index].name, mean, cases[index].bands, state.law);
    ASSERT_OK(dpi_key_from_seed((uint64_t)index, &state.key));
    dpi_stream_open(&state.stream, &state.key, 0, 0);
    state.scorer = (dpi_scorer){state.schedule->scoring, &state.shape, dpi_best_isa(),
                                {state.weights, false},  state.cells,  false};
    ck_assert_uint_le(state.scorer.scoring->cells(&state.scorer, true), COUNT_OF(state.cells));
}

/* One factor in eight is 0, as a count of no dummies makes it. */
static void draw_weights(double centre, double spread, bool has_zeros) {
    for (int step = 0; step < STEPS; step++) {
        for (int lane = 0; lane < DPI_LANES; lane++) {
            state.exponents[step].at[lane] =
                centre + spread * (2 * dpi_stream_uniform(&state.stream) - 1);
            state.factors[step].at[lane] = (dpi_stream_below(&state.stream, 8) + !has_zeros) / 4.0;
        }
    }
}

/* Writes each set's term over the largest, and returns the logarithm of their sum. */
static double enumerate_terms(int lane, double *terms) {
    double largest = -INFINITY;
    for (unsigned set = 0; set < SETS; set++) {
        terms[set] = state.law[set] > 0 ? log(state.law[set]) : -INFINITY;
        for (unsigned rest = state.law[set] > 0 ? set : 0; rest != 0; rest &= rest - 1) {
            int step = __builtin_ctz(rest);
            terms[set] += state.exponents[step].at[lane] + log(state.factors[step].at[lane]);
        }
        largest = fmax(largest, terms[set]);
    }
    double sum = 0;
    for (unsigned set = 0; set < SETS; set++) {
        sum += terms[set] = isinf(terms[set]) ? 0 : exp(terms[set] - largest);
    }
    return largest + log(sum);
}

/* Ordinary weights, products that overflow or underflow, and weights that do. */
START_TEST(scores_match_enumeration) {
    static const double ranges[][2] = {{0, 3}, {500, 100}, {-500, 100}, {0, 5000}};
    static double terms[SETS];
    set_up(_i);
    for (int range = 0; range < COUNT_OF(ranges); range++) {
        draw_weights(ranges[range][0], ranges[range][1], true);
        double scores[DPI_ISA_AVX512 + 1][DPI_LANES];
        for (int isa = 0; isa <= (int)dpi_best_isa(); isa++) {
            state.scorer.isa = (dpi_isa)isa;
            dpi_score(&state.scorer, doubles(state.exponents), state.factors, scores[isa]);
            ck_assert(range > 0 || !state.scorer.in_logs);
        }
        for (int lane = 0; lane < DPI_LANES; lane++) {
            double exact = enumerate_terms(lane, terms);
            for (int isa = 0; isa <= (int)dpi_best_isa(); isa++) {
                ASSERT_BETWEEN(scores[isa][lane], exact - 1e-10,
                               fmax(exact + 1e-10, DPI_LOG_ZERO / 2));
            }
        }
    }
}
END_TEST

/* Weights that stay floats, that are too large for floats, and that are too large for doubles. */
START_TEST(scores_of_floats_are_within_the_weights_error) {
    static const double sizes[] = {0.5, 30, 300, 3000};
    static double terms[SETS];
    dpi_single_lanes singles[STEPS];
    set_up(_i);
    for (int size = 0; size < COUNT_OF(sizes); size++) {
        draw_weights(0, sizes[size], false);
        for (int i = 0; i < STEPS * DPI_LANES; i++) {
            double *exponent = &state.exponents[i / DPI_LANES].at[i % DPI_LANES];
            *exponent = singles[i / DPI_LANES].at[i % DPI_LANES] = (float)*exponent;
            state.factors[i / DPI_LANES].at[i % DPI_LANES] = 1;
        }
        double allowed = (double)state.schedule->most_participations(&state.shape) *
                         dpi_weight_error(true, sizes[size]);
        for (int isa = 0; isa <= (int)dpi_best_isa(); isa++) {
            double scores[DPI_LANES];
            state.scorer.isa = (dpi_isa)isa;
            dpi_score(&state.scorer, (dpi_rows){singles, true}, NULL, scores);
            ck_assert(state.scorer.weights.is_single == (sizes[size] < 86));
            for (int lane = isa; lane < DPI_LANES; lane += 3) {
                ASSERT_BETWEEN(scores[lane] - enumerate_terms(lane, terms), -allowed, allowed);
            }
        }
    }
}
END_TEST

/* Far from a drawn step, a tilt's exponents are this small. */
enum {
    CYCLE = 150
};

/* K times the sum over the schedules of a cycle: each step in turn is held, and cuts it open. */
static double sum_round_the_cycle(const dpi_shape *shape, const double *weights) {
    const int gap = (int)shape->separation;
    double total = 0;
    for (int held = 0; held < CYCLE; held++) {
        double ending[CYCLE] = {weights[held]};
        for (uint64_t rank = 1; rank < shape->participations; rank++) {
            double before[CYCLE];
            double sum = 0;
            memcpy(before, ending, sizeof before);
            for (int at = 0; at < CYCLE; at++) {
                sum += at >= gap ? before[at - gap] : 0;
                ending[at] = sum * weights[(held + at) % CYCLE];
            }
        }
        for (int at = 0; at <= CYCLE - gap; at++) {
            total += ending[at];
        }
    }
    return total;
}

/* Participations and separation. From the fourth on, the blocks need several middles. */
static const uint64_t CYCLES[][2] = {{1, 40}, {2, 30}, {5, 20}, {2, 65}, {3, 44}, {4, 33}};

START_TEST(sweeps_round_a_long_cycle_match_a_plain_recurrence) {
    static dpi_lanes exponents[CYCLE];
    static dpi_lanes weights[CYCLE];
    const uint64_t count = CYCLES[_i / 2][0];
    const double centre = _i % 2 * 800;
    set_up(0);
    ASSERT_OK(dpi_schedule_find("minsep-allocation-wrap", &state.schedule));
    const dpi_shape shape = {CYCLE, 1, (double)count / CYCLE, count, CYCLES[_i / 2][1], true, 0};
    dpi_scorer scorer = {state.schedule->scoring, &shape, .weights.first = weights};
    const dpi_lattice lattice = scorer.scoring->lattice(&shape);
    ck_assert(dpi_lattice_sweeps(&scorer, &lattice));
    scorer.cells = aligned_alloc(64, scorer.scoring->cells(&scorer, false) * sizeof(dpi_lanes));
    double plain[DPI_LANES + 1][CYCLE];
    for (int step = 0; step < CYCLE; step++) {
        for (int lane = 0; lane < DPI_LANES; lane++) {
            const double exponent = 6 * dpi_stream_uniform(&state.stream) - 3;
            exponents[step].at[lane] = centre + exponent;
            plain[lane][step] = exp(exponent);
        }
        plain[DPI_LANES][step] = 1;
    }
    const double schedules = sum_round_the_cycle(&shape, plain[DPI_LANES]);
    for (int isa = 0; isa <= (int)dpi_best_isa(); isa++) {
        double scores[DPI_LANES];
        scorer.isa = (dpi_isa)isa;
        dpi_score(&scorer, doubles(exponents), NULL, scores);
        ck_assert(scorer.in_logs == (centre > 0));
        for (int lane = 0; lane < DPI_LANES; lane++) {
            double exact = log(sum_round_the_cycle(&shape, plain[lane]) / schedules);
            ASSERT_BETWEEN(scores[lane] - centre * (double)count - exact, -1e-9, 1e-9);
        }
    }
    free(scorer.cells);
}
END_TEST

START_TEST(tiny_exponents_need_no_logarithms) {
    dpi_single_lanes singles[STEPS];
    double scores[DPI_LANES];
    set_up(6);
    for (int i = 0; i < STEPS * DPI_LANES; i++) {
        singles[i / DPI_LANES].at[i % DPI_LANES] = 0x1p-80F;
    }
    dpi_score(&state.scorer, (dpi_rows){singles, true}, NULL, scores);
    ck_assert(!state.scorer.in_logs);
    ASSERT_BETWEEN(scores[0], -1e-12, 1e-12);
}
END_TEST

START_TEST(each_float_weight_is_within_its_error) {
    static dpi_single_lanes exponents[8192];
    static dpi_single_lanes weights[COUNT_OF(exponents)];
    const int count = COUNT_OF(exponents) * DPI_LANES;
    for (int i = 0; i < count; i++) {
        exponents[i / DPI_LANES].at[i % DPI_LANES] = (float)(86 * pow(2.0 * i / count - 1, 3));
    }
    ck_assert(DPI_DISPATCH(_i, dpi_exponentiate_singles)(exponents, COUNT_OF(exponents), weights));
    double worst = 0;
    for (int i = 0; i < count; i++) {
        double exponent = exponents[i / DPI_LANES].at[i % DPI_LANES];
        double error = log((double)weights[i / DPI_LANES].at[i % DPI_LANES]) - exponent;
        worst = fmax(worst, fabs(error) / dpi_weight_error(true, fabs(exponent)));
    }
    ASSERT_BETWEEN(worst, 0.1, 1);
}
END_TEST

static dpi_drawn drawn_into(uint32_t *steps, size_t room) {
    dpi_drawn drawn;
    for (size_t lane = 0; lane < DPI_LANES; lane++) {
        drawn.steps[lane] = steps + lane * room;
    }
    return drawn;
}

static unsigned set_of(const uint32_t *steps, size_t count) {
    unsigned set = 0;
    for (size_t i = 0; i < count; i++) {
        set |= 1U << steps[i];
    }
    return set;
}

START_TEST(plain_draws_follow_the_law) {
    static double counts[SETS];
    memset(counts, 0, sizeof counts);
    set_up(_i);
    const uint64_t period =
        state.schedule->period != NULL ? state.schedule->period(&state.shape) : STEPS;
    for (int record = 0; record < 20000; record++) {
        uint32_t steps[STEPS];
        unsigned set = set_of(steps, state.schedule->draw(&state.shape, 0, &state.stream, steps));
        for (uint64_t later = period; later < STEPS; later += period) {
            set |= set << period;
        }
        counts[set]++;
    }
    ck_assert(frequencies_fit(counts, state.law, SETS));
}
END_TEST

/* Half of the lanes share lane 0's weights, and the draws of the others are not counted. */
static bool tilted_draws_fit(double centre, double planted_error) {
    static double counts[SETS];
    static double terms[SETS];
    memset(counts, 0, sizeof counts);
    draw_weights(centre, 1, false);
    for (int step = 0; step < STEPS; step++) {
        for (int lane = 0; lane < DPI_LANES; lane += 2) {
            state.exponents[step].at[lane] = state.exponents[step].at[0];
            state.factors[step].at[lane] = state.factors[step].at[0];
        }
    }
    uint32_t steps[2][DPI_LANES * STEPS];
    dpi_drawn drawn[] = {drawn_into(steps[0], STEPS), drawn_into(steps[1], STEPS)};
    for (int batch = 0; batch < 750; batch++) {
        double scores[DPI_LANES];
        dpi_score(&state.scorer, doubles(state.exponents), state.factors, scores);
        state.scorer.scoring->tilted_draw(&state.scorer, &state.stream, drawn, 2);
        for (int lane = 0; lane < DPI_LANES; lane += 2) {
            counts[set_of(drawn[0].steps[lane], drawn[0].counts[lane])]++;
            counts[set_of(drawn[1].steps[lane], drawn[1].counts[lane])]++;
        }
    }
    state.exponents[5].at[0] += planted_error;
    enumerate_terms(0, terms);
    return frequencies_fit(counts, terms, SETS);
}

START_TEST(tilted_draws_follow_the_terms) {
    set_up(_i);
    ck_assert(tilted_draws_fit(0, 0));
    ck_assert(tilted_draws_fit(800, 0));
    ck_assert(state.scorer.in_logs);
}
END_TEST

START_TEST(a_wrong_tilt_is_noticed) {
    set_up(6);
    ck_assert(!tilted_draws_fit(0, 0.4));
}
END_TEST

/* This table has several segments. A step's chance is the share of the score that holds it, which
 * setting its weight to 0 takes away. */
START_TEST(tilted_draws_cross_segments) {
    enum {
        LONG = 600,
        RANKS = 40,
        BATCHES = 300
    };
    static dpi_lanes exponents[LONG];
    static dpi_lanes weights[LONG];
    static dpi_lanes cells[8 * LONG + 4096];
    static double counts[LONG];
    static double chances[LONG];
    set_up(_i == 0 ? 6 : 11);
    state.shape = (dpi_shape){LONG, 1, (double)RANKS / LONG, RANKS, 3, true, 0};
    state.scorer.weights.first = weights;
    state.scorer.cells = cells;
    ck_assert_uint_le(state.scorer.scoring->cells(&state.scorer, true), COUNT_OF(cells));
    for (int i = 0; i < LONG * DPI_LANES; i++) {
        int step = i / DPI_LANES;
        exponents[step].at[i % DPI_LANES] = sin(step * step);
    }
    double whole[DPI_LANES];
    double scores[DPI_LANES];
    dpi_score(&state.scorer, doubles(exponents), NULL, whole);
    for (int step = 0; step < LONG; step++) {
        exponents[step].at[0] = -100;
        dpi_score(&state.scorer, doubles(exponents), NULL, scores);
        exponents[step].at[0] = exponents[step].at[1];
        chances[step] = -expm1(scores[0] - whole[0]);
        counts[step] = 0;
    }
    static uint32_t steps[DPI_LANES * RANKS];
    dpi_drawn drawn = drawn_into(steps, RANKS);
    int too_close = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        dpi_score(&state.scorer, doubles(exponents), NULL, scores);
        state.scorer.scoring->tilted_draw(&state.scorer, &state.stream, &drawn, 1);
        for (int i = 0; i < COUNT_OF(steps); i++) {
            too_close += i % RANKS > 0 && steps[i] < steps[i - 1] + 3;
            counts[steps[i]]++;
        }
    }
    ck_assert_int_eq(too_close, 0);
    ck_assert(frequencies_fit(counts, chances, LONG));
}
END_TEST

START_TEST(marginals_and_rarity_match_enumeration) {
    set_up(_i);
    double marginals[STEPS];
    ASSERT_OK(state.schedule->marginals(&state.shape, marginals));
    double rarity = state.scorer.scoring->log_rarity(&state.scorer);
    for (unsigned set = 0; set < SETS; set++) {
        for (int step = 0; step < STEPS; step++) {
            marginals[step] -= (set >> step & 1) * state.law[set];
        }
        if (state.law[set] > 0) {
            ASSERT_BETWEEN(-log(state.law[set]), 0, rarity + 1e-12);
            ck_assert_uint_le(__builtin_popcount(set),
                              state.schedule->most_participations(&state.shape));
        }
    }
    for (int step = 0; step < STEPS; step++) {
        ASSERT_BETWEEN(marginals[step], -1e-13, 1e-13);
    }
}
END_TEST

/* Scores each possible S' in turn: scores_match_enumeration vouches for that. */
static double largest_log_normaliser(const double *overlaps) {
    double largest = -INFINITY;
    for (unsigned set = 0; set < SETS; set++) {
        if (state.law[set] > 0) {
            memset(state.exponents, 0, sizeof state.exponents);
            for (int step = 0; step < STEPS; step++) {
                for (unsigned rest = set; rest != 0; rest &= rest - 1) {
                    state.exponents[step].at[0] += overlaps[abs(step - __builtin_ctz(rest))];
                }
            }
            double scores[DPI_LANES];
            dpi_score(&state.scorer, doubles(state.exponents), NULL, scores);
            largest = fmax(largest, scores[0]);
        }
    }
    return largest;
}

/* The overlaps need not fall with the distance, nor end at the separation. */
START_TEST(every_range_bound_holds) {
    set_up(_i);
    for (int trial = 0; trial < 48; trial++) {
        uint64_t width = trial < 12 ? state.shape.separation : 1 + (uint64_t)trial % STEPS;
        double overlaps[STEPS] = {0};
        double scratch[2 * STEPS];
        for (uint64_t lag = 0; lag < width; lag++) {
            bool is_kept =
                trial < 24 || lag == width / 2 || dpi_stream_below(&state.stream, 3) == 0;
            overlaps[lag] = is_kept * ldexp(dpi_stream_uniform(&state.stream), trial % 7 - 3);
        }
        double bound =
            state.scorer.scoring->log_range(&state.shape, (dpi_overlaps){overlaps, width, scratch});
        ASSERT_BETWEEN(largest_log_normaliser(overlaps), 0, bound + 1e-9);
    }
}
END_TEST

START_TEST(range_bounds_are_tight_where_exact_meetings_dominate) {
    set_up(_i);
    double overlaps[STEPS] = {20};
    double scratch[2 * STEPS];
    double bound =
        state.scorer.scoring->log_range(&state.shape, (dpi_overlaps){overlaps, 1, scratch});
    ASSERT_BETWEEN(bound - largest_log_normaliser(overlaps), -1e-9, 1e-6);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, sweeps_round_a_long_cycle_match_a_plain_recurrence, 0,
                        2 * COUNT_OF(CYCLES));
    tcase_add_loop_test(tests, scores_match_enumeration, 0, COUNT_OF(cases));
    tcase_add_loop_test(tests, scores_of_floats_are_within_the_weights_error, 0, COUNT_OF(cases));
    tcase_add_loop_test(tests, each_float_weight_is_within_its_error, 0, (int)dpi_best_isa() + 1);
    tcase_add_loop_test(tests, plain_draws_follow_the_law, 0, COUNT_OF(cases));
    tcase_add_loop_test(tests, tilted_draws_follow_the_terms, 0, COUNT_OF(cases));
    tcase_add_test(tests, tiny_exponents_need_no_logarithms);
    tcase_add_test(tests, a_wrong_tilt_is_noticed);
    tcase_add_loop_test(tests, tilted_draws_cross_segments, 0, 2);
    tcase_add_loop_test(tests, marginals_and_rarity_match_enumeration, 0, COUNT_OF(cases));
    tcase_add_loop_test(tests, every_range_bound_holds, 0, COUNT_OF(cases));
    tcase_add_loop_test(tests, range_bounds_are_tight_where_exact_meetings_dominate, 0,
                        COUNT_OF(cases));
}
