/* What a guarantee is for. A ledger has one relation, and all zeros is the default. */
#ifndef DPI_LEDGER_RELATION_H
#define DPI_LEDGER_RELATION_H

#include "io/json.h"
#include "plan/people.h"

typedef struct dpi_relation {
    dpamp_unit unit;
    uint64_t group_size;
    dpamp_neighbours neighbours;
} dpi_relation;

static inline bool dpi_relation_is_default(dpi_relation relation) {
    return relation.unit == DPAMP_UNIT_RECORD &&
           relation.neighbours == DPAMP_NEIGHBOURS_ADD_OR_REMOVE;
}

dpi_relation dpi_plan_relation(const dpamp_plan *plan);

/* Refuses a plan that cannot follow the ledger. Either may be NULL. */
dpamp_status dpi_check_relation(const dpamp_accountant *ledger, const dpamp_plan *plan);

/* Refuses two ledgers that cannot be composed. */
dpamp_status dpi_common_relation(const dpamp_accountant *first, const dpamp_accountant *second,
                                 dpi_relation *common);

/* The member "relation" of a ledger's JSON, which the default does without. */
dpamp_status dpi_relation_read(dpi_json *object, dpamp_accountant *ledger);
dpamp_status dpi_relation_put(dpi_json *ledger_object, dpi_relation relation);

#endif
