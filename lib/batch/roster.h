/* Whose each example is, and which of a person's examples a run uses. Each choice is drawn from the
 * key, the owner's id and their number of examples, so no other person's data can change it. */
#ifndef DPI_BATCH_ROSTER_H
#define DPI_BATCH_ROSTER_H

#include "base/context.h"
#include "batch/slots.h"
#include "random/key.h"

#include <dpamp/plan.h>

#define DPI_MAX_OWNED_EXAMPLES UINT64_C(4000000000) /* an index fits in 32 bits */

typedef struct dpi_roster dpi_roster;

/* For a plan that protects people. */
dpamp_status dpi_roster_create(const dpamp_context *context, const dpamp_plan *plan,
                               const dpamp_key *key, const uint64_t *owners, uint64_t examples,
                               dpi_roster **roster);
void dpi_roster_free(dpi_roster *roster);

/* The sampler's records are the people, in the order of their first examples, or else all the
 * examples. Returns how many of them lie before this example. */
uint64_t dpi_roster_records_before(const dpi_roster *roster, uint64_t example);

/* What a plan counts as records: the people, or else the examples that are kept. */
uint64_t dpi_roster_plan_records(const dpi_roster *roster);

/* The ids of the sampler's records if those are people, and otherwise NULL. */
const uint64_t *dpi_roster_ids(const dpi_roster *roster);

/* Turns the sampler's records into slots: each person's first example, or the examples that were
 * kept. The slots last until the next call. */
dpamp_status dpi_roster_translate(dpi_roster *roster, const int64_t **records, uint64_t *count);

/* For a plan that samples people: writes one slot's examples and weights. `room` has space for as
 * many numbers. */
void dpi_roster_fill_slot(const dpi_roster *roster, uint64_t step, int64_t slot, uint32_t *room,
                          int64_t *examples, double *weights);

#endif
