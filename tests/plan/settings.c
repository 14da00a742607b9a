/* Whole plans, written as JSON: which are allowed, and that each keeps its identity in a file. */
#include "plan/plan.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>

/* Single quotes stand for double ones. */
static dpamp_status read_plan(const char *members, dpamp_plan **plan) {
    char text[600];
    (void)snprintf(text, sizeof text, "{'format': 'dpamp-plan', 'version': 3, %s}", members);
    for (char *at = strchr(text, '\''); at != NULL; at = strchr(at, '\'')) {
        *at = '"';
    }
    return dpamp_plan_from_json(text, strlen(text), plan);
}

#define OF(schedule) "'schedule': '" schedule "', 'steps': 12, 'participations': 2"
#define POISSON OF("poisson")
#define DUMMIES ", 'dummies': {'law': 'negbin', 'mean': 8, 'shape': 3}"
#define BANDS(list) ", 'strategy': {'kind': 'toeplitz', 'coefficients': [" list "]}"
#define TAPS(list) ", 'strategy': {'kind': 'taps', 'taps': [" list "]}"
#define BUFFERS(list) ", 'strategy': {'kind': 'buffers', 'buffers': [" list "]}"
#define SHORT "'schedule': 'poisson', 'steps': 2, 'rate': 0.5"
#define CUT ", 'records': 100, 'max_batch': 20"
#define DROPOUT ", 'dropout': {'units': 2, 'keep_probability': 0.5}"
#define SPLIT POISSON ", 'submodels': 2"

/* All different. */
static const char *const ALLOWED[] = {
    POISSON,
    "'schedule': 'poisson', 'steps': 0, 'rate': 0.5",
    "'schedule': 'poisson', 'steps': 0, 'participations': 0",
    "'schedule': 'poisson', 'steps': 12, 'rate': 0",
    "'schedule': 'poisson', 'steps': 12, 'participations': 2.5",
    OF("allocation"),
    OF("allocation") ", 'epochs': 3",
    OF("allocation") ", 'max_batch': 5" DUMMIES,
    OF("fixed") ", 'submodels': 2",
    OF("fixed") BANDS("6, 5, 4, 3, 2, 1"),
    OF("minsep-allocation") BANDS("1, 0.3"),
    OF("minsep-allocation") BANDS("1, 0.3, 0"),
    OF("cyclic-poisson") BANDS("1, 0.3") ", 'records': 100, 'max_batch': 20",
    OF("cyclic-poisson") BANDS("1, 0.3") CUT ", 'separation': 3",
    OF("cyclic-poisson") CUT ", 'separation': 3",
    OF("minsep-allocation") ", 'separation': 3",
    OF("minsep-allocation") BANDS("1, 0.3") ", 'separation': 1",
    POISSON TAPS("[1, 0.5]"),
    POISSON TAPS("[2, 0.5]"),
    POISSON TAPS("[1, -0.5]"),
    POISSON TAPS("[1, -1]"),
    POISSON BUFFERS("[-1, 0.5]"),
    POISSON TAPS("[1, 0.5]") ", 'release': 'float'",
    POISSON TAPS("[1, 0.5]") DUMMIES CUT,
    POISSON BUFFERS("[1, 0.5]"),
    POISSON ", 'release': 'float'",
    POISSON ", 'sigma_decay': 0.9",
    POISSON ", 'sigma_decay': 1.1",
    SHORT ", 'sigma': 2",
    SHORT ", 'sigmas': [2, 1]",
    SHORT ", 'sigmas': [2, 3]",
    SHORT ", 'sigmas': [2, 1], 'sigma': 3",
    "'schedule': 'allocation', 'steps': 12, 'participations': 2.1",
    "'schedule': 'allocation', 'steps': 12, 'participations': 0.1",
    "'schedule': 'minsep-allocation', 'steps': 12, 'participations': 2.1",
    POISSON ", 'records': 100",
    POISSON ", 'records': 100, 'max_batch': 20",
    POISSON ", 'records': 100, 'divisor': 20",
    POISSON ", 'divisor': 20",
    POISSON ", 'sigma': 20",
    POISSON ", 'loss_bound': 20",
    POISSON ", 'clip_norm': 20",
    POISSON ", 'observable_counts': true",
    POISSON DUMMIES,
    POISSON DUMMIES ", 'divisor': 'padded-count'",
    POISSON DUMMIES ", 'honest_parties': 20",
    POISSON DUMMIES ", 'max_batch': 20",
    POISSON ", 'dummies': {'law': 'negbin', 'mean': 8, 'shape': 4}",
    POISSON ", 'dummies': {'law': 'poisson', 'mean': 8}",
    POISSON ", 'dummies': {'law': 'poisson', 'mean': 9}",
    SPLIT,
    SPLIT ", 'shared_fraction': 0.25",
    SPLIT ", 'partition': [[3, 0], [4, 1]]",
    SPLIT ", 'partition': [[3, 1], [4, 0]]",
    SPLIT ", 'partition': [[4, 1], [3, 0]]",
    SPLIT ", 'shared_fraction': 0.25, 'partition': [[3, 0], [4, 1], [1, 'shared']]",
    POISSON ", 'dropout': {'units': 2, 'keep_probability': 0.5}",
    POISSON ", 'dropout': {'units': 2, 'keep_probability': 0.4}",
    POISSON ", 'dropout': {'units': 1, 'keep_probability': 0.4}",
};

START_TEST(every_setting_changes_the_hash_and_survives_saving) {
    uint8_t hashes[COUNT_OF(ALLOWED)][DPAMP_PLAN_HASH_BYTES];
    for (int i = 0; i < COUNT_OF(ALLOWED); i++) {
        dpamp_plan *plan = NULL;
        dpamp_plan *again = NULL;
        char *text = NULL;
        ASSERT_OK(read_plan(ALLOWED[i], &plan));
        ASSERT_OK(dpamp_plan_hash(plan, hashes[i], dpamp_plan_hash_bytes()));
        ASSERT_OK(dpamp_plan_to_json(plan, &text));
        ASSERT_OK(dpamp_plan_from_json(text, strlen(text), &again));
        ck_assert_msg(memcmp(again->hash, hashes[i], sizeof again->hash) == 0, "%s", text);
        for (int j = 0; j < i; j++) {
            ck_assert_msg(memcmp(hashes[i], hashes[j], sizeof hashes[i]) != 0, "%d, %d", i, j);
        }
        dpamp_buffer_free(text);
        dpamp_plan_free(again);
        dpamp_plan_free(plan);
    }
}
END_TEST

static const struct {
    const char *members;
    dpamp_status status;
    const char *argument;
    const char *words;
} REFUSED[] = {
    {OF("shuffle"), DPAMP_INVALID, "schedule", "minsep-allocation"},
    {"'schedule': 'poisson', 'steps': 12", DPAMP_INVALID, "rate", "must be set"},
    {"'schedule': 'poisson', 'steps': 2e9, 'rate': 1", DPAMP_OVER_LIMIT, "steps", "1000000000"},
    {"'schedule': 'fixed', 'steps': 12, 'rate': 0.33", DPAMP_INVALID, "rate", "3.96"},
    {"'schedule': 'fixed', 'steps': 12, 'rate': 0", DPAMP_INVALID, "rate", "at least 1"},
    {"'schedule': 'fixed', 'steps': 0, 'rate': 1", DPAMP_INVALID, "steps", "steps is 0"},
    {"'schedule': 'cyclic-allocation', 'steps': 12, 'participations': 1.5", DPAMP_INVALID,
     "participations", "steps 16 and participations 2"},
    {"'schedule': 'allocation', 'steps': 12, 'participations': 0", DPAMP_INVALID, "participations",
     "at least 1e-09"},
    {"'schedule': 'minsep-allocation', 'steps': 12, 'participations': 2.5, 'separation': 6",
     DPAMP_UNSUPPORTED, "separation", "at most 5"},
    {OF("allocation") ", 'sigma_decay': 0.9", DPAMP_UNSUPPORTED, "sigma_decay", "needs poisson"},
    {OF("cyclic-poisson") ", 'sigma_decay': 0.9", DPAMP_UNSUPPORTED, "sigma_decay",
     "needs poisson"},
    {OF("minsep-poisson") ", 'sigma_decay': 0.9", DPAMP_UNSUPPORTED, "sigma_decay",
     "needs poisson"},
    {POISSON ", 'sigma_decay': 0.2", DPAMP_INVALID, "sigma_decay", "within a factor of 1e+06"},
    {POISSON ", 'sigma_decay': 4", DPAMP_INVALID, "sigma_decay", "within a factor of 1e+06"},
    {POISSON ", 'sigma_decay': 0.5, 'sigma': 1", DPAMP_INVALID, "sigma_decay", "to 0.000488"},
    {"'schedule': 'poisson', 'steps': 1000001, 'rate': 0.1, 'sigma_decay': 0.9999999",
     DPAMP_OVER_LIMIT, "sigma_decay", "limit is 1000000"},
    {POISSON ", 'sigmas': [2, 1]", DPAMP_INVALID, "sigmas", "each of the 12 steps"},
    {"'schedule': 'poisson', 'steps': 0, 'rate': 1, 'sigmas': []", DPAMP_INVALID, "sigmas",
     "at least 1"},
    {SHORT ", 'sigmas': [2, 0]", DPAMP_INVALID, "sigmas", "sigmas[1] is 0"},
    {SHORT ", 'sigmas': [2, 1], 'sigma': 1e-3", DPAMP_INVALID, "sigmas", "to 0.0005"},
    {SHORT ", 'sigmas': [2, 1], 'sigma_decay': 0.5", DPAMP_INVALID, "sigmas", "cannot be combined"},
    {"'schedule': 'fixed', 'steps': 12, 'participations': 5", DPAMP_UNSUPPORTED, "steps", "10"},
    {POISSON ", 'rate': 0.5", DPAMP_INVALID, "rate", "cannot be combined"},
    {POISSON ", 'epochs': 2", DPAMP_UNSUPPORTED, "epochs", "poisson has no epochs"},
    {OF("allocation") ", 'epochs': 1e8", DPAMP_OVER_LIMIT, "epochs", "times steps"},
    {POISSON BANDS("1, 0.5"), DPAMP_UNSUPPORTED, "bands", "separation"},
    {OF("fixed") BANDS("7, 6, 5, 4, 3, 2, 1"), DPAMP_UNSUPPORTED, "bands", "at most 6"},
    {OF("fixed") BANDS("1, -0.5"), DPAMP_INVALID, "coefficients", "coefficients[1]"},
    {OF("fixed") BANDS(""), DPAMP_INVALID, "bands", "bands is 0"},
    {POISSON ", 'strategy': {'kind': 'dense'}", DPAMP_INVALID, "kind", "toeplitz"},
    {POISSON ", 'max_batch': 5", DPAMP_UNSUPPORTED, "max_batch", "number of records"},
    {OF("allocation") ", 'max_batch': 5, 'records': 9", DPAMP_UNSUPPORTED, "max_batch", "poisson"},
    {OF("fixed") ", 'max_batch': 5, 'records': 9", DPAMP_UNSUPPORTED, "max_batch", "poisson"},
    {OF("minsep-poisson") ", 'max_batch': 5, 'records': 9", DPAMP_UNSUPPORTED, "max_batch",
     "poisson"},
    {SPLIT ", 'max_batch': 5, 'records': 9", DPAMP_UNSUPPORTED, "max_batch", "split"},
    {POISSON ", 'max_batch': 5, 'records': 9, 'observable_counts': true", DPAMP_UNSUPPORTED,
     "max_batch", "observable"},
    {POISSON ", 'honest_parties': 2", DPAMP_INVALID, "honest_parties", "has none"},
    {POISSON ", 'divisor': 'padded-count'", DPAMP_UNSUPPORTED, "divisor", "add dummies"},
    {POISSON DUMMIES ", 'divisor': 'batch-size'", DPAMP_UNSUPPORTED, "divisor", "reveal"},
    {POISSON ", 'divisor': true", DPAMP_INVALID, "divisor", "a number"},
    {OF("fixed") BANDS("2, 1") ", 'submodels': 2", DPAMP_UNSUPPORTED, "submodels", "2 bands"},
    {OF("balls-in-bins") ", 'submodels': 2", DPAMP_UNSUPPORTED, "submodels", "balls-in-bins"},
    {OF("cyclic-poisson") ", 'dropout': {'units': 2, 'keep_probability': 0.5}", DPAMP_UNSUPPORTED,
     "dropout", "cyclic-poisson"},
    {POISSON TAPS("[1, 0.5]") CUT, DPAMP_UNSUPPORTED, "max_batch", "neither taps nor buffers"},
    {POISSON BUFFERS("[0.5, 0.5]") CUT, DPAMP_UNSUPPORTED, "max_batch", "neither taps nor buffers"},
    {OF("cyclic-poisson") TAPS("[1, 0.5]") CUT ", 'separation': 4", DPAMP_UNSUPPORTED, "max_batch",
     "neither taps nor buffers"},
    {OF("cyclic-poisson") BANDS("3, 2, 1") CUT ", 'separation': 2", DPAMP_UNSUPPORTED, "max_batch",
     "no more than the separation"},
    {POISSON BANDS("2, 1") CUT ", 'separation': 1", DPAMP_UNSUPPORTED, "max_batch",
     "no more than the separation"},
    {SPLIT TAPS("[1, 0.5]"), DPAMP_UNSUPPORTED, "submodels", "taps"},
    {SPLIT BUFFERS("[0.5, 0.5]"), DPAMP_UNSUPPORTED, "submodels", "buffers"},
    {SPLIT BANDS("2, 1") ", 'separation': 1", DPAMP_UNSUPPORTED, "submodels", "2 bands"},
    {OF("fixed") DROPOUT TAPS("[1, 0.5]"), DPAMP_UNSUPPORTED, "dropout", "taps"},
    {OF("allocation") DROPOUT BUFFERS("[0.5, 0.5]"), DPAMP_UNSUPPORTED, "dropout", "buffers"},
    {SPLIT ", 'separation': 2", DPAMP_UNSUPPORTED, "separation", "allows only 1"},
    {OF("minsep-allocation") DROPOUT ", 'separation': 2", DPAMP_UNSUPPORTED, "dropout",
     "minsep-allocation"},
    {POISSON TAPS("1, 0.5"), DPAMP_INVALID, "taps", "pair"},
    {POISSON ", 'release': 'double'", DPAMP_INVALID, "release", "exact"},
    {SPLIT DROPOUT, DPAMP_INVALID, "submodels", "cannot be combined"},
    {POISSON ", 'shared_fraction': 0.5", DPAMP_INVALID, "shared_fraction", "submodels"},
    {POISSON ", 'partition': [[1, 0]]", DPAMP_INVALID, "partition", "submodels"},
    {SPLIT ", 'partition': [[1, 0], [1, 2]]", DPAMP_INVALID, "partition", "names part 2"},
    {SPLIT ", 'partition': [[1, 0]]", DPAMP_INVALID, "partition", "to part 1"},
    {SPLIT ", 'partition': [[1, 0], [1]]", DPAMP_INVALID, "partition", "partition[1]"},
    {SPLIT ", 'partition': [[1e13, 0], [1, 1]]", DPAMP_OVER_LIMIT, "parameters", "parameters is"},
    {SPLIT ", 'partition': [[1, 0], [1, 1], [1, 'shared']]", DPAMP_INVALID, "shared_fraction",
     "has a shared"},
    {SPLIT ", 'partition': [[1, 0], [1, 1]], 'shared_fraction': 0.5", DPAMP_INVALID,
     "shared_fraction", "has no shared"},
    {POISSON ", 'observable_count': true", DPAMP_INVALID, "observable_count", "unknown"},
    {POISSON ", 'observable_counts': 1", DPAMP_INVALID, "observable_counts", "true or false"},
    {POISSON ", 'dummies': 8", DPAMP_INVALID, "", "dummies: must be an object"},
    {POISSON ", 'dummies': {'law': 'poisson', 'mean': 8, 'shap': 3}", DPAMP_INVALID, "shap",
     "dummies: the key"},
    {POISSON ", 'dummies': {'law': 'poisson', 'mean': 8, 'shape': 3}", DPAMP_INVALID, "dummy_shape",
     "has none"},
    {POISSON ", 'dummies': {'law': 'negbin', 'mean': 8}", DPAMP_INVALID, "shape", "missing"},
    {POISSON ", 'strategy': {'kind': 'taps'}", DPAMP_INVALID, "taps", "missing"},
    {POISSON ", 'strategy': {'kind': 'toeplitz'}", DPAMP_INVALID, "coefficients", "missing"},
    {POISSON ", 'strategy': {'taps': [[1, 0.5]]}", DPAMP_INVALID, "kind", "missing"},
    {SPLIT ", 'loss_bound': 2", DPAMP_UNSUPPORTED, "shared_fraction", "released loss"},
    {POISSON ", 'steps': 13", DPAMP_INVALID, "", "\"steps\" is repeated"},
    {POISSON ", 'guarantee': {'epsilon': 1, 'delta': 1e-5, 'method': 'pld'}", DPAMP_INVALID,
     "checksum", "missing"},
};

START_TEST(what_is_not_covered_is_refused_by_name) {
    dpamp_plan *plan = NULL;
    ASSERT_FAILS(read_plan(REFUSED[_i].members, &plan), REFUSED[_i].status, REFUSED[_i].words);
    ck_assert_str_eq(dpamp_error_argument(), REFUSED[_i].argument);
    ck_assert_ptr_null(plan);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_setting_changes_the_hash_and_survives_saving);
    tcase_add_loop_test(tests, what_is_not_covered_is_refused_by_name, 0, COUNT_OF(REFUSED));
}
