/* Pearson's test of counts against an exact law. */
#ifndef TESTS_SUPPORT_FREQUENCIES_H
#define TESTS_SUPPORT_FREQUENCIES_H

#include <stdbool.h>
#include <stddef.h>

/* Whether `counts` could be draws in proportion to `weights`, at a level near 1e-5. Any count where
 * the weight is 0 fails. Neighbouring cells are pooled until they expect 10. */
bool frequencies_fit(const double *counts, const double *weights, size_t cells);

#endif
