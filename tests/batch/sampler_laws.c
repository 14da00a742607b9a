/* Each schedule's law is written out here from its definition, as a weight on each set of steps. */
#include "batch/sampler.h"
#include "support/frequencies.h"
#include "support/sampled_plan.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

enum {
    STEPS = 12,
    SETS = 1 << STEPS,
    RECORDS = 60000
};

typedef struct law_case law_case;
typedef double (*set_weight)(const law_case *law, unsigned set, int public_class);

struct law_case {
    const char *schedule;
    int participations;
    int bands;
    int classes;
    set_weight weight;
};

static unsigned steps_of_class(int residue, int modulus) {
    unsigned set = 0;
    for (int step = residue; step < STEPS; step += modulus) {
        set |= 1U << step;
    }
    return set;
}

static bool is_separated(unsigned set, int bands) {
    for (int gap = 1; gap < bands; gap++) {
        if (set & set >> gap) {
            return false;
        }
    }
    return true;
}

static double coins(const law_case *law, unsigned set, int public_class) {
    unsigned allowed = steps_of_class(public_class, law->classes);
    double chance = (double)(law->classes * law->participations) / STEPS;
    return set & ~allowed ? 0
                          : pow(chance, __builtin_popcount(set)) *
                                pow(1 - chance, __builtin_popcount(allowed & ~set));
}

static double any_of_class(const law_case *law, unsigned set, int public_class) {
    return __builtin_popcount(set) == law->participations &&
           !(set & ~steps_of_class(public_class, law->classes));
}

static double within_one_class(const law_case *law, unsigned set, int modulus) {
    return __builtin_popcount(set) == law->participations &&
           !(set & ~steps_of_class(__builtin_ctz(set) % modulus, modulus));
}

static double one_bin(const law_case *law, unsigned set, int public_class) {
    (void)public_class;
    return within_one_class(law, set, STEPS / law->participations);
}

static double nested(const law_case *law, unsigned set, int public_class) {
    (void)public_class;
    return within_one_class(law, set, law->bands);
}

static double separated(const law_case *law, unsigned set, int public_class) {
    return any_of_class(law, set, public_class) * is_separated(set, law->bands);
}

static double wrapped(const law_case *law, unsigned set, int public_class) {
    return any_of_class(law, set, public_class) * is_separated(set | set << STEPS, law->bands);
}

/* A chain that starts free with weight 1, or with each wait from 1 to b - 1 with weight p. */
static double chain(const law_case *law, unsigned set, int public_class) {
    (void)public_class;
    double p = 1 / ((double)STEPS / law->participations - law->bands + 1);
    double total = 0;
    for (int start = 0; start < law->bands; start++) {
        double weight = start == 0 ? 1 : p;
        for (int step = 0, wait = start; step < STEPS; step++) {
            bool takes_part = set >> step & 1;
            weight *= wait > 0 ? !takes_part : takes_part ? p : 1 - p;
            wait = takes_part ? law->bands - 1 : wait - (wait > 0);
        }
        total += weight;
    }
    return total;
}

static const law_case laws[] = {
    {"poisson", 3, 1, 1, coins},
    {"poisson", 11, 1, 1, coins},
    {"poisson", 12, 1, 1, coins},
    {"allocation", 1, 1, 1, any_of_class},
    {"allocation", 5, 1, 1, any_of_class},
    {"fixed", 3, 2, 4, any_of_class},
    {"cyclic-poisson", 2, 5, 5, coins},
    {"cyclic-allocation", 2, 5, 5, any_of_class},
    {"balls-in-bins", 3, 2, 1, one_bin},
    {"nested-allocation", 2, 3, 1, nested},
    {"minsep-allocation", 3, 3, 1, separated},
    {"minsep-allocation-wrap", 3, 3, 1, wrapped},
    {"minsep-poisson", 2, 3, 1, chain},
    /* A separation of 1 is the plain schedule. */
    {"cyclic-poisson", 3, 1, 1, coins},
    {"minsep-poisson", 3, 1, 1, coins},
    {"cyclic-allocation", 3, 1, 1, any_of_class},
    {"nested-allocation", 3, 1, 1, any_of_class},
    {"minsep-allocation", 3, 1, 1, any_of_class},
    {"minsep-allocation-wrap", 3, 1, 1, any_of_class},
};

static unsigned sets[RECORDS];
static uint64_t ids[RECORDS];

static dpamp_sampler *sampler_for(const law_case *law, uint64_t seed, uint64_t records) {
    return seeded_sampler((sampled_settings){.schedule = law->schedule,
                                             .steps = STEPS,
                                             .participations = law->participations,
                                             .bands = (uint64_t)law->bands},
                          seed, records);
}

static void collect_sets(dpamp_sampler *sampler, uint64_t first_step, unsigned *collected) {
    for (uint64_t step = 0; step < STEPS; step++) {
        slot_list batch = sampled_batch(sampler, first_step + step);
        for (uint64_t i = 0; i < batch.count; i++) {
            collected[batch.slots[i]] |= 1U << step;
        }
    }
}

static dpamp_sampler *draw_sets(const law_case *law, bool with_ids) {
    dpamp_sampler *sampler = sampler_for(law, 1, RECORDS);
    for (uint64_t i = 0; i < RECORDS; i++) {
        ids[i] = with_ids ? i * i * UINT64_C(0x9e3779b97f4a7c15) >> 7 : i;
    }
    if (with_ids) {
        ASSERT_OK(dpamp_sampler_set_ids(sampler, ids, RECORDS));
    } else {
        dpi_sampler_use_indices(sampler);
    }
    memset(sets, 0, sizeof sets);
    collect_sets(sampler, 0, sets);
    return sampler;
}

/* Also adds the law's expected batch sizes to `sizes`. */
static bool class_follows(const law_case *law, int public_class, int records, double *sizes) {
    double counts[SETS] = {0};
    double weights[SETS];
    double members = 0;
    double total = 0;
    for (int i = 0; i < records; i++) {
        bool is_member = ids[i] % (uint64_t)law->classes == (uint64_t)public_class;
        counts[sets[i]] += is_member;
        members += is_member;
    }
    for (unsigned set = 0; set < SETS; set++) {
        weights[set] = law->weight(law, set, public_class);
        total += weights[set];
    }
    for (unsigned set = 0; set < SETS; set++) {
        for (int step = 0; step < STEPS; step++) {
            sizes[step] += (set >> step & 1) * members * weights[set] / total;
        }
    }
    return frequencies_fit(counts, weights, SETS);
}

START_TEST(sets_of_steps_and_expected_sizes_follow_the_law) {
    const law_case *law = &laws[_i / 2];
    dpamp_sampler *sampler = draw_sets(law, _i % 2);
    double sizes[STEPS] = {0};
    for (int public_class = 0; public_class < law->classes; public_class++) {
        ck_assert(class_follows(law, public_class, RECORDS, sizes));
    }
    double reported[STEPS];
    ASSERT_OK(dpamp_sampler_expected_sizes(sampler, reported, STEPS));
    for (int step = 0; step < STEPS; step++) {
        ASSERT_BETWEEN(reported[step] / sizes[step], 1 - 1e-12, 1 + 1e-12);
    }
    dpamp_sampler_free(sampler);
}
END_TEST

/* Each draws by the first schedule, and is held to a law that is nearly its own. */
START_TEST(planted_faults_are_seen) {
    const law_case wrong[] = {{"minsep-allocation-wrap", 3, 3, 1, separated},
                              {"minsep-poisson", 1, 2, 1, coins},
                              {"balls-in-bins", 3, 2, 1, nested}};
    double sizes[STEPS] = {0};
    for (int i = 0; i < COUNT_OF(wrong); i++) {
        dpamp_sampler_free(draw_sets(&wrong[i], false));
        ck_assert(!class_follows(&wrong[i], 0, RECORDS, sizes));
    }
}
END_TEST

START_TEST(a_client_alone_draws_by_the_same_law) {
    const law_case law = {"cyclic-allocation", 2, 3, 3, any_of_class};
    memset(sets, 0, sizeof sets);
    for (int client = 0; client < 600; client++) {
        dpamp_sampler *sampler = sampler_for(&law, (uint64_t)client, 1);
        ids[client] = 1000 + 3 * (uint64_t)client;
        ASSERT_OK(dpamp_sampler_set_ids(sampler, &ids[client], 1));
        collect_sets(sampler, 0, &sets[client]);
        dpamp_sampler_free(sampler);
    }
    double sizes[STEPS] = {0};
    ck_assert(class_follows(&law, 1, 600, sizes));
}
END_TEST

/* For sets of one step each. */
static bool are_independent(const unsigned *one, const unsigned *other, int count) {
    double counts[STEPS * STEPS] = {0};
    double weights[STEPS * STEPS];
    for (int i = 0; i < STEPS * STEPS; i++) {
        weights[i] = 1;
    }
    for (int i = 0; i < count; i++) {
        counts[__builtin_ctz(one[i]) * STEPS + __builtin_ctz(other[i])]++;
    }
    return frequencies_fit(counts, weights, (size_t)STEPS * STEPS);
}

START_TEST(records_and_epochs_are_independent) {
    static unsigned epochs[2][RECORDS];
    dpamp_sampler *sampler = seeded_sampler(
        (sampled_settings){
            .schedule = "allocation", .steps = STEPS, .participations = 1, .epochs = 2},
        2, RECORDS);
    collect_sets(sampler, 0, epochs[0]);
    collect_sets(sampler, STEPS, epochs[1]);
    ck_assert(are_independent(epochs[0], epochs[1], RECORDS));
    ck_assert(are_independent(epochs[0], epochs[0] + 1, RECORDS - 1));
    ck_assert(are_independent(epochs[0], epochs[0] + 1024, RECORDS - 1024));
    ck_assert(!are_independent(epochs[0], epochs[0], RECORDS));
    dpamp_sampler_free(sampler);
}
END_TEST

/* Each record's own law would also hold for batches of a fixed size. */
static bool sizes_are_binomial(int records, double rate, double claimed_rate) {
    enum {
        DRAWS = 4000
    };
    dpamp_sampler *sampler = seeded_sampler(
        (sampled_settings){.schedule = "poisson", .steps = DRAWS, .participations = DRAWS * rate},
        3, (uint64_t)records);
    static double counts[4096];
    static double weights[4096];
    for (int size = 0; size < COUNT_OF(counts); size++) {
        counts[size] = 0;
        weights[size] =
            size > records
                ? 0
                : exp(lgamma(records + 1.0) - lgamma(size + 1.0) - lgamma(records - size + 1.0) +
                      size * log(claimed_rate) + (records - size) * log1p(-claimed_rate));
    }
    for (uint64_t step = 0; step < DRAWS; step++) {
        counts[sampled_batch(sampler, step).count]++;
    }
    dpamp_sampler_free(sampler);
    return frequencies_fit(counts, weights, COUNT_OF(counts));
}

START_TEST(poisson_batch_sizes_are_binomial) {
    ck_assert(sizes_are_binomial(7, 0.3, 0.3));
    ck_assert(sizes_are_binomial(4096, 1.0 / 256, 1.0 / 256));
    ck_assert(sizes_are_binomial(200000, 0.01, 0.01));
    ck_assert(sizes_are_binomial(1000000000, 1e-8, 1e-8));
    ck_assert(!sizes_are_binomial(1000000000, 1.05e-8, 1e-8));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, sets_of_steps_and_expected_sizes_follow_the_law, 0,
                        2 * COUNT_OF(laws));
    tcase_add_test(tests, planted_faults_are_seen);
    tcase_add_test(tests, a_client_alone_draws_by_the_same_law);
    tcase_add_test(tests, records_and_epochs_are_independent);
    tcase_add_test(tests, poisson_batch_sizes_are_binomial);
}
