/* The noise and the dummies that one secret key has given out, so that none hides two different
 * things. A key's handle shares this with whatever was given it. Any thread may use it, and NULL
 * stands for a key whose uses are not followed. */
#ifndef DPI_RANDOM_KEY_USES_H
#define DPI_RANDOM_KEY_USES_H

#include "base/coverage.h"

typedef struct dpi_key_uses dpi_key_uses;

/* NULL if memory runs out. */
dpi_key_uses *dpi_key_uses_create(void);

/* Returns `uses`, which one more holder must now free. */
dpi_key_uses *dpi_key_uses_share(dpi_key_uses *uses);
void dpi_key_uses_free(dpi_key_uses *uses);

typedef struct dpi_noise_claim {
    const uint8_t *plan_hash;
    dpi_range slice;
    dpi_range steps;
    uint64_t vote; /* the first coordinate past the model's, if ranks share its noise; or else 0 */
    bool is_resumed; /* then it may have been claimed before */
} dpi_noise_claim;

/* It lasts as long as the uses. */
typedef struct dpi_noise_use dpi_noise_use;

/* Records that this noise is taken, or refuses if any of it is already. `use` may be NULL. */
dpamp_status dpi_key_claim_noise(dpi_key_uses *uses, dpi_noise_claim claim, dpi_noise_use **use);

/* The same, for the use's slice at a step that it has, or that follows those. */
dpamp_status dpi_key_claim_step(dpi_key_uses *uses, dpi_noise_use *use, uint64_t step);

/* Records that a step's dummies hide the batch with this digest, or refuses if they hide another.
 */
dpamp_status dpi_key_claim_dummies(dpi_key_uses *uses, const uint8_t *plan_hash, uint64_t step,
                                   uint64_t digest);

#endif
