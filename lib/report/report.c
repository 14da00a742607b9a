#include "report/report.h"

#include "base/limits.h"
#include "base/memory.h"
#include "query/certify_curve.h"
#include "report/markup.h"
#include "report/mu.h"

#include <math.h>
#include <string.h>

/* Certifies the plan's curve if it needs that, and gives a view of the accountant that samples no
 * further. The plan may be NULL, and `certified` is then left alone. */
static dpamp_status settle_curve(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                 double delta, dpamp_plan **certified, double *estimate,
                                 dpamp_accountant *by_pld) {
    const dpi_settings settings = dpi_accountant_settings(accountant);
    DPI_TRY(dpi_check_curve_method(&settings, plan));
    *by_pld = accountant != NULL ? *accountant : (dpamp_accountant){.settings = settings};
    by_pld->settings.method = DPAMP_METHOD_PLD;
    if (plan == NULL) {
        return DPAMP_OK;
    }
    DPI_TRY(dpi_check_relation(accountant, plan));
    return dpi_certify_curve(&settings, plan, delta, certified, estimate);
}

dpamp_status dpamp_mu(const dpamp_accountant *accountant, const dpamp_plan *plan, double *mu,
                      double *regret) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(mu);
    dpamp_accountant by_pld;
    dpamp_plan *certified = NULL;
    double estimate = 0;
    DPI_TRY(settle_curve(accountant, plan, 0, &certified, &estimate, &by_pld));
    dpamp_status status = dpi_find_mu(&by_pld, certified, mu, regret);
    dpamp_plan_free(certified);
    return status;
}

static dpamp_status draw_curves(const dpamp_accountant *by_pld, dpamp_report *report) {
    const double epsilon = report->result.epsilon;
    const double last =
        epsilon > 0 && isfinite(epsilon) ? fmin(1.3 * epsilon, DPI_MAX_EPSILON) : 10;
    for (int i = 0; i < DPI_PROFILE_POINTS; i++) {
        report->epsilons[i] = last * ((double)i / (DPI_PROFILE_POINTS - 1));
    }
    DPI_TRY(dpamp_delta_curve(by_pld, report->plan, report->epsilons, DPI_PROFILE_POINTS,
                              report->deltas));
    for (int i = 0; i < DPI_RATE_POINTS; i++) {
        report->false_positives[i] = pow(10, (double)i / DPI_RATES_IN_DECADE - DPI_RATE_DECADES);
    }
    dpamp_result *result = NULL;
    DPI_TRY(dpamp_tradeoff_curve_result(by_pld, report->plan, report->false_positives,
                                        DPI_RATE_POINTS + 1, report->true_positives, &result));
    report->curve_result = *result;
    dpamp_result_free(result);
    return DPAMP_OK;
}

/* Only the totals: a report is published, and need not say who spent. */
static dpamp_status copy_ledger(const dpamp_accountant *ledger, dpamp_accountant **copy) {
    DPI_TRY(dpamp_accountant_create(NULL, copy));
    (*copy)->relation = ledger->relation;
    (*copy)->has_classes_from_indices = ledger->has_classes_from_indices;
    for (uint64_t i = 0; i < ledger->entry_count; i++) {
        DPI_TRY(dpi_ledger_record(*copy, &ledger->entries[i]));
    }
    return DPAMP_OK;
}

static dpamp_status fill(const dpamp_accountant *accountant, const dpamp_plan *plan, double delta,
                         dpamp_report *report) {
    dpamp_accountant by_pld;
    double estimate = 0;
    DPI_TRY(dpamp_epsilon_at_least(accountant, plan, delta, &report->epsilon_at_least));
    DPI_TRY(settle_curve(accountant, plan, delta, &report->plan, &estimate, &by_pld));
    dpamp_result *result = NULL;
    DPI_TRY(dpamp_epsilon(&by_pld, report->plan, delta, &result));
    report->result = *result;
    dpamp_result_free(result);
    report->result.pilot_estimate = by_pld.entry_count == 0 ? estimate : 0;
    report->accuracy = by_pld.settings.accuracy;
    DPI_TRY(dpi_find_mu(&by_pld, report->plan, &report->mu, &report->regret));
    DPI_TRY(draw_curves(&by_pld, report));
    return copy_ledger(&by_pld, &report->ledger);
}

dpamp_status dpamp_report_create(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                 double delta, double false_positive_rate, dpamp_report **report) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(report);
    DPI_TRY(dpi_check_range("false_positive_rate", false_positive_rate, 0, 1));
    dpamp_report *created = DPI_NEW(dpamp_report, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    created->false_positives[DPI_RATE_POINTS] = false_positive_rate;
    dpamp_status status = fill(accountant, plan, delta, created);
    if (status != DPAMP_OK) {
        dpamp_report_free(created);
        return status;
    }
    *report = created;
    return DPAMP_OK;
}

void dpamp_report_free(dpamp_report *report) {
    if (report != NULL) {
        dpamp_plan_free(report->plan);
        dpamp_accountant_free(report->ledger);
        dpi_free(report->title);
        dpi_free(report->note);
    }
    dpi_free(report);
}

const dpamp_result *dpamp_report_result(const dpamp_report *report) {
    return report != NULL ? &report->result : NULL;
}

const dpamp_result *dpamp_report_curve_result(const dpamp_report *report) {
    return report != NULL ? &report->curve_result : NULL;
}

const dpamp_plan *dpamp_report_plan(const dpamp_report *report) {
    return report != NULL ? report->plan : NULL;
}

double dpamp_report_epsilon_at_least(const dpamp_report *report) {
    return report != NULL ? report->epsilon_at_least : 0;
}

double dpamp_report_mu(const dpamp_report *report) {
    return report != NULL ? report->mu : INFINITY;
}

double dpamp_report_regret(const dpamp_report *report) {
    return report != NULL ? report->regret : 1;
}

double dpamp_report_advantage(const dpamp_report *report) {
    return report != NULL ? report->curve_result.delta : 1;
}

double dpamp_report_true_positive_rate(const dpamp_report *report) {
    return report != NULL ? report->true_positives[DPI_RATE_POINTS] : 1;
}

static dpamp_status replace_words(const char *name, const char *words, char **place) {
    DPI_TRY(dpi_check_words(name, words));
    const size_t size = strlen(words) + 1;
    char *copy = DPI_NEW(char, size);
    if (copy == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    memcpy(copy, words, size);
    dpi_free(*place);
    *place = copy;
    return DPAMP_OK;
}

dpamp_status dpamp_report_set_title(dpamp_report *report, const char *title) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(report);
    DPI_REQUIRE(title);
    return replace_words("title", title, &report->title);
}

dpamp_status dpamp_report_set_note(dpamp_report *report, const char *note) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(report);
    DPI_REQUIRE(note);
    return replace_words("note", note, &report->note);
}
