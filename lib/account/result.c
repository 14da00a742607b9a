#include "account/query.h"
#include "base/memory.h"

#include <math.h>

dpamp_status dpi_result_copy(const dpamp_result *result, dpamp_result **copy) {
    dpamp_result *created = DPI_NEW(dpamp_result, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    *created = *result;
    *copy = created;
    return DPAMP_OK;
}

void dpamp_result_free(dpamp_result *result) {
    dpi_free(result);
}

static const dpamp_result *or_no_claim(const dpamp_result *result) {
    static const dpamp_result no_claim = {.epsilon = INFINITY,
                                          .delta = 1,
                                          .sigma = INFINITY,
                                          .directions = {1, 1},
                                          .method = DPAMP_METHOD_PLD,
                                          .is_loose = true};
    return result != NULL ? result : &no_claim;
}

static bool is_direction(dpamp_direction direction) {
    return direction == DPAMP_DIRECTION_REMOVE || direction == DPAMP_DIRECTION_ADD;
}

double dpamp_result_epsilon(const dpamp_result *result) {
    return or_no_claim(result)->epsilon;
}

double dpamp_result_delta(const dpamp_result *result) {
    return or_no_claim(result)->delta;
}

double dpamp_result_sigma(const dpamp_result *result) {
    return or_no_claim(result)->sigma;
}

double dpamp_result_direction_epsilon(const dpamp_result *result, dpamp_direction direction) {
    result = or_no_claim(result);
    return result->directions_are_epsilons && is_direction(direction)
               ? result->directions[direction]
               : result->epsilon;
}

double dpamp_result_direction_delta(const dpamp_result *result, dpamp_direction direction) {
    result = or_no_claim(result);
    return !result->directions_are_epsilons && is_direction(direction)
               ? result->directions[direction]
               : result->delta;
}

dpamp_method dpamp_result_method(const dpamp_result *result) {
    return or_no_claim(result)->method;
}

dpamp_kind dpamp_result_kind(const dpamp_result *result) {
    return or_no_claim(result)->kind;
}

double dpamp_result_failure_probability(const dpamp_result *result) {
    return or_no_claim(result)->failure_probability;
}

double dpamp_result_standard_error(const dpamp_result *result) {
    return or_no_claim(result)->standard_error;
}

uint64_t dpamp_result_samples(const dpamp_result *result) {
    return or_no_claim(result)->samples;
}

bool dpamp_result_is_loose(const dpamp_result *result) {
    return or_no_claim(result)->is_loose;
}

const char *dpamp_result_note(const dpamp_result *result) {
    return or_no_claim(result)->note;
}
