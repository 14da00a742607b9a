/* Folds what a test saw into one number, to compare with what another saw. */
#ifndef TESTS_FAULTS_DIGEST_H
#define TESTS_FAULTS_DIGEST_H

#include <dpamp/dpamp.h>
#include <stddef.h>

void digest_bytes(uint64_t *digest, const void *bytes, size_t size);

/* Each of these skips NULL. */
void digest_text(uint64_t *digest, const char *text);
void digest_result(uint64_t *digest, const dpamp_result *result);
void digest_plan(uint64_t *digest, const dpamp_plan *plan);
void digest_ledger(uint64_t *digest, const dpamp_accountant *ledger);
void digest_tally(uint64_t *digest, const dpamp_tally *tally);

#endif
