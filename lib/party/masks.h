/* The masks on one party's messages. Each pair of neighbours has a ChaCha20 stream for each step,
 * which the earlier party adds and the later one subtracts. */
#ifndef DPI_PARTY_MASKS_H
#define DPI_PARTY_MASKS_H

#include "party/consortium.h"

typedef struct dpi_mask {
    dpamp_key key;
    bool is_subtracted;
} dpi_mask;

typedef struct dpi_masks {
    dpi_mask *items;
    uint64_t count;
} dpi_masks;

/* Whether two different parties share a mask. The honest ones are linked by these pairs, whichever
 * they are. */
bool dpi_are_neighbours(const dpamp_plan *plan, uint64_t party, uint64_t other);

/* Free the masks even if this fails. */
dpamp_status dpi_masks_agree(const dpamp_plan *plan, const dpi_consortium *consortium,
                             const uint8_t *public_keys, uint64_t party, const uint8_t *secret_key,
                             dpi_masks *masks);
void dpi_masks_free(dpi_masks *masks);

/* `words` has room for whole tiles. */
void dpi_masks_apply(const dpamp_context *context, const dpi_masks *masks, uint64_t step,
                     uint32_t *words, uint64_t count);

/* Word i of a mask is where the noise finds that of coordinate i: see noise/uniforms.h. */
DPI_DECLARE_KERNEL(void, dpi_mask_tiles, const dpi_mask *mask, uint64_t step, dpi_range tiles,
                   uint32_t *words);

#endif
