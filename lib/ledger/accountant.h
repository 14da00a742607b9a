#ifndef DPI_LEDGER_ACCOUNTANT_H
#define DPI_LEDGER_ACCOUNTANT_H

#include "ledger/entry.h"
#include "ledger/query.h"
#include "plan/plan.h"

#include <sys/types.h>

struct dpamp_accountant {
    dpi_settings settings;
    dpi_relation relation;

    /* Some run may have taken its classes from indices, though its plan does not say so. */
    bool has_classes_from_indices;

    /* Each mechanism once, with its total count: what a query reads. These own the plans. */
    dpi_entry *entries;
    uint64_t entry_count;

    /* The same spending, by spender: what a file holds. Those of runs own their plans. */
    dpi_entry *receipts;
    uint64_t receipt_count;

    /* Both lists share one block with their hash tables, each of twice the capacity. A slot holds
     * an index plus 1, or 0. */
    uint64_t capacity; /* a power of two, or 0 */
    uint32_t *slots;

    dpi_spender self;
    pid_t process; /* in which `self` was drawn, or 0 */
};

/* Checks the entry, and records a copy of it or adds its count to its spender's equal one. A run's
 * is not yet in the totals. */
dpamp_status dpi_ledger_record(dpamp_accountant *ledger, const dpi_entry *entry);

/* Adds to the totals the runs among the receipts from `first` on, which hold all their attempts. */
dpamp_status dpi_ledger_count_runs(dpamp_accountant *ledger, uint64_t first);

/* For an entry with no spender, of which the ledger has a receipt that is not yet in the totals. */
dpamp_status dpi_ledger_add_total(dpamp_accountant *ledger, dpi_entry total);

/* Records each receipt of two ledgers in an empty one, and only the larger where both have it. Its
 * runs are not yet in the totals. */
dpamp_status dpi_ledger_merge(const dpamp_accountant *first, const dpamp_accountant *second,
                              dpamp_accountant *merged);

bool dpi_spender_is_named(dpi_spender spender);
bool dpi_is_later_attempt(const dpi_entry *receipt);

/* Gives this spender the receipts that have none. */
void dpi_ledger_attribute(dpamp_accountant *ledger, dpi_spender spender);

#define DPI_LEDGER_CHECKSUM_BYTES 32

/* Covers the relation and the receipts, however they were spelt. */
void dpi_ledger_checksum(const dpamp_accountant *ledger, uint8_t *checksum);

#endif
