/* Where each tensor's gradients lie, for one micro-batch. */
#ifndef DPI_RUN_GRADIENTS_H
#define DPI_RUN_GRADIENTS_H

#include "run/copies.h"
#include "run/state.h"

typedef struct dpi_listed_tensor {
    uint64_t size;
    uint64_t columns; /* as declared, or 0 */
    bool is_given;
    dpi_layer layer; /* it has no uses if the tensor has rows or zeros */
    size_t use_capacity;
} dpi_listed_tensor;

struct dpamp_gradients {
    dpamp_context context; /* the run's */
    dpi_flag *slots_flag;  /* the run's */
    size_t count;
    dpi_listed_tensor *tensors;
    dpi_host_rows *rows;
    bool is_copying;
    uint64_t copied_slots;
    dpi_copies copies;
};

dpamp_status dpi_gradients_tensor_size(const dpamp_gradients *gradients, uint64_t tensor,
                                       uint64_t *size);

/* Refuses a tensor that already has its gradients. */
dpamp_status dpi_gradients_check_unset(const dpamp_gradients *gradients, uint64_t tensor);

/* `known_count` is the number of rows, or 0 if the host did not say. */
dpamp_status dpi_gradients_set_rows(dpamp_gradients *gradients, uint64_t tensor, dpamp_type type,
                                    const void *rows, uint64_t leading_dimension,
                                    uint64_t known_count);

/* Refuses unless the list holds sound gradients of this run for `count` slots. Then the layers'
 * arrays are floats, and the run has the memory to clip them. */
dpamp_status dpi_gradients_prepare(dpamp_gradients *gradients, dpamp_run *run, uint64_t count);

/* For a tensor that exists. NULL if it has no uses. */
static inline const dpi_layer *dpi_gradients_layer(const dpamp_gradients *gradients,
                                                   uint64_t tensor) {
    const dpi_layer *layer = &gradients->tensors[tensor].layer;
    return layer->use_count > 0 ? layer : NULL;
}

#endif
