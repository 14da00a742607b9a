/* Classes that a key draws for records that have no ids.
 *
 * A class taken from an index changes for every later record when one is removed. These are
 * independent and have one law, so removing a record leaves the law of the others' as it was. The
 * guarantee holds for each class of the target, so that law need not be exactly uniform. They are
 * drawn again whenever they are needed, and so take no memory. */
#ifndef DPI_BATCH_DRAWN_CLASSES_H
#define DPI_BATCH_DRAWN_CLASSES_H

#include "random/stream.h"

#include <endian.h>

enum {
    DPI_CLASSES_IN_BLOCK = 16
};

/* The block of keystream last read. It starts as zeros, and is wiped after use. */
typedef struct dpi_class_block {
    uint64_t end; /* of its records */
    uint32_t words[DPI_CLASSES_IN_BLOCK];
} dpi_class_block;

/* Checkpoints depend on this: record i has word i of the stream whose nonce is 0. */
static inline uint64_t dpi_drawn_class(const dpamp_key *key, uint64_t classes, uint64_t record,
                                       dpi_class_block *block) {
    uint64_t index = record / DPI_CLASSES_IN_BLOCK;
    uint64_t end = (index + 1) * DPI_CLASSES_IN_BLOCK;
    if (block->end != end) {
        dpi_keystream(key, 0, index, block->words, sizeof block->words);
        block->end = end;
    }
    return le32toh(block->words[record % DPI_CLASSES_IN_BLOCK]) * classes >> 32;
}

#endif
