#include "base/memory.h"
#include "ledger/query.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void dpi_result_add_note(dpamp_result *result, const char *format, ...) {
    char sentence[320];
    va_list arguments;
    va_start(arguments, format);
    dpi_format(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    if (sentence[0] == '\0' || strstr(result->note, sentence + 1) != NULL) {
        return;
    }
    size_t used = strlen(result->note);
    /* Not toupper, which follows the host's locale. */
    if (used > 0 && sentence[0] >= 'a' && sentence[0] <= 'z') {
        sentence[0] += 'A' - 'a';
    }
    (void)snprintf(result->note + used, sizeof result->note - used, "%s%s", used > 0 ? ". " : "",
                   sentence);
}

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
                                          .is_loose = true,
                                          .neighbours = DPAMP_NEIGHBOURS_ZERO_OUT};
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

dpamp_neighbours dpamp_result_neighbours(const dpamp_result *result) {
    return or_no_claim(result)->neighbours;
}

const char *dpamp_neighbours_name(dpamp_neighbours neighbours) {
    static const char *const names[] = {[DPAMP_NEIGHBOURS_ADD_OR_REMOVE] = "add-or-remove",
                                        [DPAMP_NEIGHBOURS_ZERO_OUT] = "zero-out",
                                        [DPAMP_NEIGHBOURS_REPLACE] = "replace"};
    return (size_t)neighbours < sizeof names / sizeof *names ? names[neighbours] : NULL;
}

double dpamp_result_failure_probability(const dpamp_result *result) {
    return or_no_claim(result)->failure_probability;
}

double dpamp_result_standard_error(const dpamp_result *result) {
    return or_no_claim(result)->standard_error;
}

double dpamp_result_pilot_estimate(const dpamp_result *result) {
    return or_no_claim(result)->pilot_estimate;
}

uint64_t dpamp_result_samples(const dpamp_result *result) {
    return or_no_claim(result)->samples;
}

bool dpamp_result_is_loose(const dpamp_result *result) {
    return or_no_claim(result)->is_loose;
}

bool dpamp_result_direction_is_loose(const dpamp_result *result, dpamp_direction direction) {
    result = or_no_claim(result);
    return result->is_loose || (is_direction(direction) && result->is_direction_loose[direction]);
}

const char *dpamp_result_note(const dpamp_result *result) {
    return or_no_claim(result)->note;
}
