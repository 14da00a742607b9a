/* The two ways of protecting people, side by side. */
#include "base/limits.h"
#include "ledger/accountant.h"
#include "numeric/arithmetic.h"

#define MAX_COUNTS UINT64_C(1000000)

typedef struct population {
    uint64_t people;
    uint64_t kept; /* examples, under the cap */
} population;

static dpamp_status count_people(const uint64_t *examples, const uint64_t *people, uint64_t count,
                                 uint64_t cap, population *total) {
    DPI_TRY(dpi_check_count("count", count, 1, MAX_COUNTS));
    for (uint64_t i = 0; i < count; i++) {
        DPI_TRY(dpi_check_count("examples", examples[i], 1, DPI_MAX_RECORDS));
        DPI_TRY(dpi_check_count("people", people[i], 0, DPI_MAX_RECORDS));
        total->people += people[i];
        total->kept += people[i] * dpi_smaller(examples[i], cap);
        DPI_TRY(dpi_check_count("records", total->kept, 0, DPI_MAX_RECORDS));
    }
    return dpi_check_count("people", total->people, 1, DPI_MAX_RECORDS);
}

/* Each of these would mean one thing in examples and another in people. */
static dpamp_status check_comparable(const dpamp_plan *plan) {
    const char *obstacle = plan->dummies.kind != DPAMP_DUMMIES_NONE ? "dummies"
                           : plan->max_batch > 0                    ? "max_batch"
                           : plan->has_given_divisor                ? "divisor"
                                                                    : NULL;
    if (obstacle != NULL) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, obstacle,
                        "the plan sets %s, which would count examples in one way of sampling and "
                        "people in the other: compare without, and then set it",
                        obstacle);
    }
    if (plan->people.group_size == 0) {
        return DPI_FAIL(DPAMP_INVALID, "group_size",
                        "the comparison needs a plan with a group_size, which is the cap for both");
    }
    return plan->shape.rate > 0
               ? DPAMP_OK
               : DPI_FAIL(DPAMP_INVALID, "rate", "rate is 0, so there is no update to compare");
}

static dpamp_status build(dpamp_builder *builder, uint64_t records, dpi_people way,
                          dpamp_plan **plan) {
    DPI_TRY(dpamp_builder_set_records(builder, records));
    DPI_TRY(dpamp_builder_set_group_size(builder, way.group_size));
    DPI_TRY(dpamp_builder_set_examples_per_slot(builder, way.examples_per_slot));
    return dpamp_builder_build(builder, plan);
}

static dpamp_status calibrate(const dpamp_accountant *accountant, const dpamp_plan *base,
                              uint64_t records, dpi_people way, dpi_query budget,
                              dpamp_plan **calibrated) {
    dpamp_builder *builder = NULL;
    dpamp_plan *plan = NULL;
    DPI_TRY(dpamp_builder_from_plan(base, &builder));
    dpamp_status status = build(builder, records, way, &plan);
    if (status == DPAMP_OK) {
        const dpamp_accountant unspent = {.settings = dpi_accountant_settings(accountant)};
        status = dpamp_calibrate(&unspent, plan, budget.epsilon, budget.delta, calibrated, NULL);
    }
    dpamp_plan_free(plan);
    dpamp_builder_free(builder);
    return status;
}

dpamp_status dpamp_compare_sampling(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                    const uint64_t *examples, const uint64_t *people,
                                    uint64_t count, double epsilon, double delta,
                                    dpamp_plan **by_examples, dpamp_plan **by_people,
                                    double *noise_ratio) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(examples);
    DPI_REQUIRE(people);
    DPI_REQUIRE(by_examples);
    DPI_REQUIRE(by_people);
    DPI_REQUIRE(noise_ratio);
    DPI_TRY(dpi_check_empty_ledger(accountant));
    DPI_TRY(check_comparable(plan));
    uint64_t cap = plan->people.group_size;
    population total = {0};
    DPI_TRY(count_people(examples, people, count, cap, &total));
    const dpi_query budget = {DPI_FIND_SIGMA, epsilon, delta, 0};
    dpamp_plan *first = NULL;
    dpamp_plan *second = NULL;
    DPI_TRY(
        calibrate(accountant, plan, total.kept, (dpi_people){.group_size = cap}, budget, &first));
    dpamp_status status = calibrate(accountant, plan, total.people,
                                    (dpi_people){.examples_per_slot = cap}, budget, &second);
    if (status != DPAMP_OK) {
        dpamp_plan_free(first);
        return status;
    }
    *noise_ratio = (second->sigma / second->divisor) / (first->sigma / first->divisor);
    *by_examples = first;
    *by_people = second;
    return DPAMP_OK;
}
