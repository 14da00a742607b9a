#include "ledger/relation.h"

#include "io/json.h"
#include "ledger/accountant.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

dpi_relation dpi_plan_relation(const dpamp_plan *plan) {
    return (dpi_relation){dpamp_plan_unit(plan), dpamp_plan_group_size(plan),
                          dpamp_plan_neighbours(plan)};
}

typedef struct phrase {
    char text[96];
} phrase;

static phrase describe(dpi_relation relation) {
    phrase made;
    int length = snprintf(made.text, sizeof made.text, "%s a %s",
                          relation.neighbours == DPAMP_NEIGHBOURS_REPLACE ? "replacing"
                                                                          : "adding or removing",
                          dpamp_unit_name(relation.unit));
    if (relation.group_size > 0) {
        (void)snprintf(made.text + length, sizeof made.text - (size_t)length,
                       " with a group size of %" PRIu64, relation.group_size);
    }
    return made;
}

/* A ledger that has no entries and was given no relation takes any. */
static bool takes_any(const dpamp_accountant *ledger) {
    return ledger->entry_count == 0 && dpi_relation_is_default(ledger->relation);
}

static dpamp_status check_same(const dpamp_accountant *ledger, dpi_relation given) {
    dpi_relation own = ledger->relation;
    const char *differing = own.neighbours != given.neighbours   ? "neighbours"
                            : own.group_size != given.group_size ? "group_size"
                            : own.unit != given.unit             ? "unit"
                                                                 : NULL;
    if (differing == NULL || takes_any(ledger)) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, differing,
                    "the ledger is for %s, so it cannot be composed with a guarantee for %s",
                    describe(own).text, describe(given).text);
}

dpamp_status dpi_check_relation(const dpamp_accountant *ledger, const dpamp_plan *plan) {
    return ledger != NULL && plan != NULL ? check_same(ledger, dpi_plan_relation(plan)) : DPAMP_OK;
}

dpamp_status dpi_common_relation(const dpamp_accountant *first, const dpamp_accountant *second,
                                 dpi_relation *common) {
    *common = takes_any(second) ? first->relation : second->relation;
    return check_same(first, *common);
}

dpamp_status dpamp_accountant_set_relation(dpamp_accountant *accountant, dpamp_unit unit,
                                           uint64_t group_size, dpamp_neighbours neighbours) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(accountant);
    if (dpamp_unit_name(unit) == NULL) {
        return DPI_FAIL(DPAMP_INVALID, "unit", "unit is %d, but must be record or person",
                        (int)unit);
    }
    DPI_TRY(dpi_check_count("group_size", group_size, 0, DPI_MAX_GROUP_SIZE));
    if (group_size > 0 && unit != DPAMP_UNIT_PERSON) {
        return DPI_FAIL(DPAMP_INVALID, "group_size",
                        "group_size is %" PRIu64 ", but a group needs the unit person", group_size);
    }
    DPI_TRY(dpi_check_neighbours(neighbours));
    dpi_relation given = {unit, group_size, neighbours};
    DPI_TRY(check_same(accountant, given));
    accountant->relation = given;
    return DPAMP_OK;
}

dpamp_unit dpamp_accountant_unit(const dpamp_accountant *accountant) {
    return accountant != NULL ? accountant->relation.unit : DPAMP_UNIT_RECORD;
}

uint64_t dpamp_accountant_group_size(const dpamp_accountant *accountant) {
    return accountant != NULL ? accountant->relation.group_size : 0;
}

dpamp_neighbours dpamp_accountant_neighbours(const dpamp_accountant *accountant) {
    return accountant != NULL ? accountant->relation.neighbours : DPAMP_NEIGHBOURS_ADD_OR_REMOVE;
}

dpamp_unit dpamp_result_unit(const dpamp_result *result) {
    return result != NULL ? result->unit : DPAMP_UNIT_RECORD;
}

uint64_t dpamp_result_group_size(const dpamp_result *result) {
    return result != NULL ? result->group_size : 0;
}

dpamp_status dpi_relation_read(dpi_json *object, dpamp_accountant *ledger) {
    DPI_TRY(dpi_json_check_keys(object,
                                (const char *const[]){"unit", "group_size", "neighbours", NULL}));
    dpi_relation given = {0};
    const char *unit = NULL;
    DPI_TRY(dpi_json_string(object, "unit", &unit));
    given.unit = strcmp(unit, "person") == 0 ? DPAMP_UNIT_PERSON : DPAMP_UNIT_RECORD;
    if (strcmp(unit, dpamp_unit_name(given.unit)) != 0) {
        return DPI_FAIL(DPAMP_INVALID, "unit", "unit is \"%.60s\", but must be record or person",
                        unit);
    }
    DPI_TRY(dpi_json_count(object, "group_size", &given.group_size));
    DPI_TRY(dpi_neighbours_read(object, &given.neighbours));
    return dpamp_accountant_set_relation(ledger, given.unit, given.group_size, given.neighbours);
}

dpamp_status dpi_relation_put(dpi_json *ledger_object, dpi_relation relation) {
    if (dpi_relation_is_default(relation)) {
        return DPAMP_OK;
    }
    dpi_json *object = dpi_json_new_object();
    DPI_TRY(dpi_json_put(ledger_object, "relation", object));
    DPI_TRY(dpi_json_put(object, "unit", dpi_json_from_string(dpamp_unit_name(relation.unit))));
    DPI_TRY(dpi_json_put(object, "group_size", dpi_json_from_count(relation.group_size)));
    return dpi_json_put(object, "neighbours",
                        dpi_json_from_string(dpamp_neighbours_name(relation.neighbours)));
}
