/* What a run costs if it went on from one checkpoint more than once.
 *
 * Its attempts share their batches, dummies and masks, and each has its own normals. So where n of
 * them release a step, a record moves n sums at once, which is one release with sigma / sqrt(n).
 * Fewer attempts at a step are a post-processing of that. */
#include "base/memory.h"
#include "ledger/accountant.h"
#include "numeric/directed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Where an attempt begins, with a change of 1, or ends, with -1. */
typedef struct boundary {
    const dpi_entry *receipt;
    uint64_t step;
    int change;
} boundary;

static int compare_runs(const dpi_entry *one, const dpi_entry *other) {
    int order = memcmp(one->spender.id, other->spender.id, sizeof one->spender.id);
    return order != 0 ? order : memcmp(one->plan->hash, other->plan->hash, sizeof one->plan->hash);
}

static int compare_boundaries(const void *first, const void *second) {
    const boundary *one = first;
    const boundary *other = second;
    int order = compare_runs(one->receipt, other->receipt);
    if (order == 0 && one->step != other->step) {
        return one->step < other->step ? -1 : 1;
    }
    return order != 0 ? order : one->change - other->change;
}

static dpamp_status count_run(dpamp_accountant *ledger, const dpi_entry *longest,
                              int64_t attempts) {
    dpi_entry total = {
        .kind = longest->kind, .count = 1, .plan = longest->plan, .steps = longest->steps};
    if (attempts == 1) {
        return dpi_ledger_add_total(ledger, total);
    }
    double sigma = dpi_below(longest->plan->sigma / sqrt((double)attempts), 2);
    DPI_TRY(dpi_plan_calibrated(longest->plan, sigma, (dpi_guarantee){0}, &total.plan));
    dpamp_status status = dpi_ledger_add_total(ledger, total);
    dpamp_plan_free(total.plan);
    return status;
}

static dpamp_status count_sorted(dpamp_accountant *ledger, const boundary *boundaries,
                                 size_t count) {
    int64_t running = 0;
    int64_t most = 0;
    for (size_t i = 0; i < count; i++) {
        running += boundaries[i].change;
        most = running > most ? running : most;
        if (i + 1 == count || compare_runs(boundaries[i].receipt, boundaries[i + 1].receipt) != 0) {
            DPI_TRY(count_run(ledger, boundaries[i].receipt, most));
            most = 0;
        }
    }
    return DPAMP_OK;
}

dpamp_status dpi_ledger_count_runs(dpamp_accountant *ledger, uint64_t first) {
    boundary *boundaries = DPI_NEW(boundary, 2 * ledger->receipt_count);
    if (boundaries == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    size_t count = 0;
    for (uint64_t i = first; i < ledger->receipt_count; i++) {
        const dpi_entry *receipt = &ledger->receipts[i];
        if (receipt->spender.is_run) {
            boundaries[count++] = (boundary){receipt, receipt->attempt.first_step, 1};
            boundaries[count++] = (boundary){receipt, receipt->steps, -1};
        }
    }
    qsort(boundaries, count, sizeof *boundaries, compare_boundaries);
    dpamp_status status = count_sorted(ledger, boundaries, count);
    dpi_free(boundaries);
    return status;
}
