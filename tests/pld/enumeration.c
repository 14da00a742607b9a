/* Random expressions over small discrete mechanisms, against a list of all their outcomes. */
#include "pld/expression.h"
#include "support/guarantees.h"

#include <stdlib.h>

#define MAX_OUTCOMES 20000
#define ROUNDS 400

typedef struct outcome {
    long double with;
    long double without;
} outcome;

typedef struct mechanism {
    dpamp_pld *pld;
    outcome *outcomes;
    int count;
} mechanism;

static mechanism with_room(int count) {
    mechanism made = {NULL, calloc((size_t)count, sizeof(outcome)), count};
    ck_assert_ptr_nonnull(made.outcomes);
    return made;
}

static void release(mechanism used) {
    dpamp_pld_free(used.pld);
    free(used.outcomes);
}

/* Three outcomes, of which the first may be impossible with the record and the last without. */
static mechanism random_leaf(uint64_t *seed) {
    mechanism leaf = with_room(3);
    outcome totals = {0};
    for (int i = 0; i < 3; i++) {
        bool is_one_sided = i != 1 && next_uniform(seed) < 0.2;
        double without = is_one_sided ? 1e-4 : next_log_uniform(seed, 1e-2, 1);
        double with = is_one_sided ? 1e-4 : without * next_log_uniform(seed, 0.05, 20);
        leaf.outcomes[i] =
            (outcome){is_one_sided && i == 0 ? 0 : with, is_one_sided && i == 2 ? 0 : without};
        totals.with += leaf.outcomes[i].with;
        totals.without += leaf.outcomes[i].without;
    }
    dpi_atom atoms[3];
    for (int i = 0; i < 3; i++) {
        outcome *each = &leaf.outcomes[i];
        *each = (outcome){each->with / totals.with, each->without / totals.without};
        atoms[i] = (dpi_atom){(double)logl(each->with / each->without),
                              (double)fmaxl(each->with, each->without)};
    }
    ASSERT_OK(dpi_pld_atoms(atoms, 3, &leaf.pld));
    return leaf;
}

/* Both run. The record is in both if `share` is 0, and otherwise in the second with that chance. */
static mechanism run_both(mechanism first, mechanism second, long double share) {
    mechanism both = with_room(first.count * second.count);
    for (int i = 0; i < both.count; i++) {
        outcome a = first.outcomes[i / second.count];
        outcome b = second.outcomes[i % second.count];
        long double in_one = (1 - share) * a.with * b.without + share * a.without * b.with;
        both.outcomes[i] = (outcome){share == 0 ? a.with * b.with : in_one, a.without * b.without};
    }
    return both;
}

static mechanism run_copies(mechanism inner, bool is_allocated, uint64_t *seed) {
    int most = (int)fmin(7, log(MAX_OUTCOMES) / log(inner.count));
    int copies = 1 + (int)(most * next_uniform(seed));
    mechanism all = with_room(1);
    all.outcomes[0] = (outcome){1, 1};
    for (int done = 0; done < copies; done++) {
        mechanism more = run_both(all, inner, is_allocated ? 1.0L / (done + 1) : 0);
        release(all);
        all = more;
    }
    ASSERT_OK(is_allocated ? dpamp_pld_allocate(inner.pld, (uint64_t)copies, &all.pld)
                           : dpamp_pld_repeat(inner.pld, (uint64_t)copies, &all.pld));
    return all;
}

static mechanism subsample(mechanism inner, double rate) {
    mechanism sampled = with_room(inner.count);
    for (int i = 0; i < inner.count; i++) {
        outcome each = inner.outcomes[i];
        sampled.outcomes[i] =
            (outcome){rate * each.with + (1.0L - rate) * each.without, each.without};
    }
    ASSERT_OK(dpamp_pld_subsample(inner.pld, rate, &sampled.pld));
    return sampled;
}

static mechanism mix(mechanism first, mechanism second, double chance) {
    mechanism mixed = with_room(first.count + second.count);
    for (int i = 0; i < mixed.count; i++) {
        outcome each = i < first.count ? first.outcomes[i] : second.outcomes[i - first.count];
        long double weight = i < first.count ? chance : 1.0L - chance;
        mixed.outcomes[i] = (outcome){weight * each.with, weight * each.without};
    }
    ASSERT_OK(dpamp_pld_mix(first.pld, second.pld, chance, &mixed.pld));
    return mixed;
}

static mechanism random_mechanism(int operations, uint64_t *seed) {
    if (operations == 0) {
        return random_leaf(seed);
    }
    mechanism inner = random_mechanism(operations - 1, seed);
    mechanism other = random_leaf(seed);
    mechanism made;
    int choice = (int)(5 * next_uniform(seed));
    if (choice < 2 && inner.count < MAX_OUTCOMES) {
        made = run_copies(inner, choice == 1, seed);
    } else if (choice == 2) {
        made = run_both(inner, other, 0);
        ASSERT_OK(dpamp_pld_compose(inner.pld, other.pld, &made.pld));
    } else {
        double chance = next_log_uniform(seed, 1e-3, 1);
        made = choice == 3 ? subsample(inner, chance) : mix(inner, other, 1 - chance);
    }
    release(inner);
    release(other);
    return made;
}

static double true_delta(mechanism made, dpamp_direction direction, double epsilon) {
    long double factor = expl(epsilon);
    long double delta = 0;
    for (int i = 0; i < made.count; i++) {
        outcome each = made.outcomes[i];
        delta += fmaxl(0, direction == DPAMP_DIRECTION_REMOVE ? each.with - factor * each.without
                                                              : each.without - factor * each.with);
    }
    return (double)delta;
}

static double larger_delta(mechanism made, double epsilon) {
    return fmax(true_delta(made, DPAMP_DIRECTION_REMOVE, epsilon),
                true_delta(made, DPAMP_DIRECTION_ADD, epsilon));
}

static void assert_each_direction_holds(mechanism made, const dpamp_result *result) {
    for (dpamp_direction direction = 0; direction < 2; direction++) {
        double epsilon = dpamp_result_direction_epsilon(result, direction);
        double truth = isinf(epsilon) ? 0 : true_delta(made, direction, epsilon);
        ASSERT_BETWEEN(dpamp_result_direction_delta(result, direction), truth, 1);
    }
}

/* Epsilon near the top of a discrete law needs the finest grids, so a few may meet the size limit.
 */
START_TEST(epsilon_is_sound_and_is_tight_or_says_not) {
    int loose = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t seed = (uint64_t)round;
        mechanism made = random_mechanism(1 + round % 3, &seed);
        double delta = next_log_uniform(&seed, 1e-7, 0.1);
        dpamp_result *result = NULL;
        ASSERT_OK(dpamp_pld_epsilon(NULL, made.pld, delta, &result));
        assert_each_direction_holds(made, result);
        double epsilon = dpamp_result_epsilon(result);
        if (dpamp_result_is_loose(result)) {
            loose++;
        } else if (epsilon > 0) {
            ASSERT_BETWEEN(larger_delta(made, fmin(epsilon / 1.001, 500)), delta, 1);
        }
        dpamp_result_free(result);
        release(made);
    }
    ASSERT_BETWEEN(loose, 0, ROUNDS / 100.0);
}
END_TEST

START_TEST(delta_is_sound_and_tight) {
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t seed = (uint64_t)round + 1000000;
        mechanism made = random_mechanism(1 + round % 3, &seed);
        double epsilon = next_log_uniform(&seed, 0.01, 3);
        dpamp_result *result = NULL;
        ASSERT_OK(dpamp_pld_delta(NULL, made.pld, epsilon, &result));
        assert_each_direction_holds(made, result);
        ASSERT_BETWEEN(dpamp_result_delta(result), 0, larger_delta(made, epsilon) * 1.001 + 1e-100);
        dpamp_result_free(result);
        release(made);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, epsilon_is_sound_and_is_tight_or_says_not);
    tcase_add_test(tests, delta_is_sound_and_tight);
}
