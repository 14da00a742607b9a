#ifndef DPI_RUN_OPTIONS_H
#define DPI_RUN_OPTIONS_H

#include "base/context.h"
#include "base/coverage.h"
#include "clip/layout.h"
#include "random/key.h"

#include <dpamp/people.h>
#include <dpamp/tensors.h>

enum {
    DPI_DIGEST_BYTES = 32
};

/* The hash of the bytes by which a host names its data. */
typedef struct dpi_fingerprint {
    bool is_set;
    uint8_t digest[DPI_DIGEST_BYTES];
} dpi_fingerprint;

typedef struct dpi_share {
    bool is_set; /* if not, the rank has the whole */
    dpi_range range;
} dpi_share;

/* One number for each record. */
typedef struct dpi_labels {
    uint64_t *values; /* NULL: not set */
    uint64_t count;
} dpi_labels;

struct dpamp_run_options {
    dpamp_context context;
    bool has_key;
    dpamp_key key;
    dpi_share records;
    dpi_share slice;
    dpi_labels ids;
    dpi_labels owners;
    dpi_fingerprint fingerprint;
    bool trusts_order;
    bool is_party; /* only lib/party sets it */
    dpi_declared_tensor *tensors;
    size_t tensor_count;
    size_t tensor_capacity;
    uint64_t physical_size;
    char *spent; /* a ledger's JSON, or NULL */
};

/* A view of `options`, which still owns the arrays, or the defaults for NULL. Wipe it after use. */
dpamp_run_options dpi_options_or_default(const dpamp_run_options *options);

#endif
