/* What a guarantee takes for granted, whichever method found it. */
#include "account/plan_pld.h"
#include "account/subject.h"

#include <inttypes.h>

static bool is_split(const dpamp_plan *plan) {
    return dpi_split_is_used(&plan->split);
}

static bool has_events(const dpi_subject *subject) {
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        if (entry->plan == NULL) {
            return true;
        }
    }
    return false;
}

static uint64_t most_records(const dpi_subject *subject) {
    uint64_t most = subject->plan != NULL ? subject->plan->records : 0;
    const dpi_entry *entry = NULL;
    for (uint64_t i = 0; (entry = dpi_subject_entry(subject, i)) != NULL; i++) {
        if (entry->plan != NULL && entry->plan->records > most) {
            most = entry->plan->records;
        }
    }
    return most;
}

void dpi_result_state_terms(const dpamp_accountant *ledger, const dpamp_plan *plan,
                            dpamp_result *result) {
    dpi_subject subject = dpi_subject_of(ledger, plan);
    dpi_relation relation =
        plan == NULL && ledger != NULL ? ledger->relation : dpi_plan_relation(plan);
    result->neighbours = relation.neighbours;
    result->unit = relation.unit;
    result->group_size = relation.group_size;
    /* A run that protects people has ids, and a record that is replaced keeps its index. */
    if (dpi_relation_is_default(relation) &&
        ((ledger != NULL && ledger->has_classes_from_indices) ||
         dpi_subject_has_plan(&subject, dpi_plan_takes_classes_from_indices))) {
        result->neighbours = DPAMP_NEIGHBOURS_ZERO_OUT;
        dpi_result_add_note(result, "classes come from the records' indices, so this guarantee is "
                                    "for zeroing a record out; give the run ids, and it holds for "
                                    "adding or removing one");
    }
    if (!dpi_relation_is_default(relation) && has_events(&subject)) {
        dpi_result_add_note(result, "events count as they were stated, so each one's sensitivity "
                                    "or guarantee must be for this unit and these neighbours");
    }
    if (dpi_subject_has_plan(&subject, is_split)) {
        dpi_result_add_note(result, "this guarantee needs the run's secret masks, one for each "
                                    "record at each step; ordinary dropout does not earn it");
    }
    /* A quotient, so that a delta which was computed as one does not pass it by round-off. */
    uint64_t records = most_records(&subject);
    if (records > 0 && result->delta > 1 / (double)records) {
        dpi_result_add_note(result,
                            "delta exceeds 1/records (1/%" PRIu64 "), and so would allow "
                            "publishing some records outright; choose a smaller delta",
                            records);
    }
}
