/* Measures and adds the records of a layer, on the context's threads. */
#ifndef DPI_CLIP_LAYER_SUM_H
#define DPI_CLIP_LAYER_SUM_H

#include "base/context.h"
#include "clip/layer.h"

/* Memory that the layers of a run take turns to use. All zeros is valid. */
typedef struct dpi_layer_work {
    dpi_isa isa;
    uint64_t threads;
    uint64_t bytes_each;
    char *scratch;
} dpi_layer_work;

/* Makes the work large enough for this layer. It never shrinks, and after a failure still serves
 * the layers that it did. */
dpamp_status dpi_layer_work_reserve(const dpamp_context *context, dpi_layer_work *work,
                                    const dpi_layer *layer);

/* Wipes and frees what the work holds. */
void dpi_layer_work_release(dpi_layer_work *work);

static inline dpi_layer_record dpi_layer_record_of(const dpi_layer_work *work,
                                                   const dpi_layer *layer, uint64_t index,
                                                   uint64_t worker) {
    return (dpi_layer_record){layer, index, work->isa, work->scratch + worker * work->bytes_each};
}

/* Whether an index lies past the last row. */
bool dpi_has_bad_index(const dpi_layer_record *record);

/* What is known of each of a micro-batch's records. */
typedef struct dpi_layer_records {
    uint64_t count;
    double *norms;
    dpi_token *lone; /* as zeros at first */
    float *factors;
} dpi_layer_records;

/* Finds the lone tokens, and norms such that a record's whole numbers are no longer than its factor
 * times its norm, but for one rounding to float. A norm is NaN or infinite if the gradient is not
 * finite, or if the record has a bad index. */
void dpi_layer_norms(const dpi_layer_work *work, const dpi_layer *layer, dpi_layer_records records);

/* Follows that: dpi_add_wholes for each record's gradient, by its factor. */
void dpi_layer_add(const dpi_layer_work *work, const dpi_layer *layer, dpi_layer_records records,
                   dpi_sum sum);

#endif
