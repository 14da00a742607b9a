/* The noise that runs have been given from one secret key, so that none is given out twice. A key's
 * handle shares this with the options that were given it. Any thread may use it, and NULL stands
 * for a key whose uses are not followed. */
#ifndef DPI_RANDOM_KEY_USES_H
#define DPI_RANDOM_KEY_USES_H

#include "base/coverage.h"

typedef struct dpi_key_uses dpi_key_uses;

/* NULL if memory runs out. */
dpi_key_uses *dpi_key_uses_create(void);

/* Returns `uses`, which one more holder must now free. */
dpi_key_uses *dpi_key_uses_share(dpi_key_uses *uses);
void dpi_key_uses_free(dpi_key_uses *uses);

/* Records that a plan's noise for a slice is taken. For a new run, none of it may be already.
 * `vote` is the coordinate of an adaptive clip norm's vote, which ranks share, or else 0. */
dpamp_status dpi_key_uses_add(dpi_key_uses *uses, const uint8_t *plan_hash, dpi_range slice,
                              uint64_t vote, bool is_new_run);

#endif
