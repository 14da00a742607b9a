#include "run/gradients.h"

#include <dpamp/layers.h>
#include <inttypes.h>

dpamp_status dpamp_gradients_create(const dpamp_run *run, dpamp_gradients **gradients) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    DPI_REQUIRE(gradients);
    const dpi_layout *layout = &run->clipper.layout;
    dpamp_gradients *created = DPI_NEW(dpamp_gradients, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    created->tensors = DPI_NEW(dpi_listed_tensor, layout->tensor_count);
    created->rows = DPI_NEW(dpi_host_rows, layout->tensor_count);
    if (created->tensors == NULL || created->rows == NULL) {
        dpamp_gradients_free(created);
        return DPAMP_OUT_OF_MEMORY;
    }
    created->context = run->context;
    created->slots_flag = dpi_flag_share(run->slots_flag);
    created->count = layout->tensor_count;
    for (size_t i = 0; i < created->count; i++) {
        created->tensors[i].size = layout->tensors[i].range.count;
        created->tensors[i].columns = layout->tensors[i].columns;
    }
    *gradients = created;
    return DPAMP_OK;
}

void dpamp_gradients_clear(dpamp_gradients *gradients) {
    if (gradients == NULL) {
        return;
    }
    for (size_t i = 0; i < gradients->count; i++) {
        dpi_listed_tensor *tensor = &gradients->tensors[i];
        tensor->layer = (dpi_layer){.uses = tensor->layer.uses};
        tensor->is_given = false;
        gradients->rows[i] = (dpi_host_rows){0};
    }
    gradients->is_copying = false;
    gradients->copies.used = 0;
}

void dpamp_gradients_free(dpamp_gradients *gradients) {
    if (gradients != NULL) {
        for (size_t i = 0; i < gradients->count; i++) {
            const dpi_listed_tensor *tensor = &gradients->tensors[i];
            dpi_free_secret(tensor->layer.uses, tensor->use_capacity * sizeof(dpi_use));
        }
        dpi_copies_free(&gradients->copies);
        dpi_flag_free(gradients->slots_flag);
        dpi_free(gradients->tensors);
        dpi_free(gradients->rows);
    }
    dpi_free(gradients);
}

dpamp_status dpi_gradients_tensor_size(const dpamp_gradients *gradients, uint64_t tensor,
                                       uint64_t *size) {
    DPI_REQUIRE(gradients);
    DPI_TRY(dpi_check_tensor(tensor, gradients->count));
    *size = gradients->tensors[tensor].size;
    return DPAMP_OK;
}

dpamp_status dpi_gradients_check_unset(const dpamp_gradients *gradients, uint64_t tensor) {
    DPI_REQUIRE(gradients);
    DPI_TRY(dpi_check_tensor(tensor, gradients->count));
    if (!gradients->tensors[tensor].is_given) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_OUT_OF_ORDER, "tensor",
                    "tensor %" PRIu64 " already has its gradients: if the model uses it twice, add "
                    "up the uses first, since their sum can be longer than their norms show",
                    tensor);
}

dpamp_status dpi_gradients_set_rows(dpamp_gradients *gradients, uint64_t tensor, dpamp_type type,
                                    const void *rows, uint64_t leading_dimension,
                                    uint64_t known_count) {
    DPI_TRY(dpi_gradients_check_unset(gradients, tensor));
    DPI_REQUIRE(rows);
    dpi_host_rows given = {.values = rows, .leading_dimension = leading_dimension};
    DPI_TRY(dpi_read_type("type", type, &given.type));
    const uint64_t size = gradients->tensors[tensor].size;
    DPI_TRY(dpi_host_rows_check(&given, 1, size));
    given.known_count = known_count;
    if (gradients->is_copying && gradients->copied_slots > 0) {
        DPI_TRY(dpi_copy_rows(&gradients->context, &gradients->copies, gradients->copied_slots,
                              size, &given));
    }
    gradients->rows[tensor] = given;
    gradients->tensors[tensor].is_given = true;
    return DPAMP_OK;
}

dpamp_status dpamp_gradients_set_rows(dpamp_gradients *gradients, uint64_t tensor, dpamp_type type,
                                      const void *rows, uint64_t leading_dimension) {
    DPI_STANDARD_ARITHMETIC;
    return dpi_gradients_set_rows(gradients, tensor, type, rows, leading_dimension, 0);
}

dpamp_status dpamp_gradients_set_zero(dpamp_gradients *gradients, uint64_t tensor) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_gradients_check_unset(gradients, tensor));
    gradients->tensors[tensor].is_given = true;
    return DPAMP_OK;
}

dpamp_status dpamp_gradients_copy_slots(dpamp_gradients *gradients, uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(gradients);
    gradients->is_copying = true;
    gradients->copied_slots = count;
    return DPAMP_OK;
}

static dpamp_status check_same_tensors(const dpi_layout *layout, const dpamp_gradients *gradients) {
    bool is_same = gradients->count == layout->tensor_count;
    for (size_t i = 0; is_same && i < gradients->count; i++) {
        is_same = gradients->tensors[i].size == layout->tensors[i].range.count;
    }
    return is_same ? DPAMP_OK
                   : DPI_FAIL(DPAMP_INVALID, "gradients",
                              "gradients was created for a run with other tensors");
}

static dpamp_status check_copied(uint64_t count, uint64_t copied) {
    return count == copied ? DPAMP_OK
                           : DPI_FAIL(DPAMP_INVALID, "count",
                                      "count is %" PRIu64 ", but the layers' arrays were copied "
                                      "for %" PRIu64 " slots",
                                      count, copied);
}

static dpamp_status prepare_vectors(dpamp_gradients *gradients, size_t tensor, uint64_t count,
                                    uint64_t tokens, dpi_vectors *vectors) {
    if (vectors->copied_slots > 0) {
        return check_copied(count, vectors->copied_slots);
    }
    if (vectors->checksum != 0 && vectors->checksum != dpi_vectors_checksum(vectors, tokens)) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "gradients",
                        "an array of tensor %zu has changed since its layer call, so it may mix "
                        "records: keep it as it is, or call dpamp_gradients_copy_slots first",
                        tensor);
    }
    bool is_usable = vectors->type == DPI_FLOAT || vectors->type == DPI_INT64;
    return is_usable || vectors->values == NULL
               ? DPAMP_OK
               : dpi_copy_vectors(&gradients->context, &gradients->copies, count, tokens, vectors);
}

static dpamp_status prepare_tensor(dpamp_gradients *gradients, dpamp_run *run, size_t tensor,
                                   uint64_t count) {
    const dpi_listed_tensor *listed = &gradients->tensors[tensor];
    const dpi_layer *layer = &listed->layer;
    if (!listed->is_given) {
        return DPI_FAIL(DPAMP_INVALID, "gradients",
                        "tensor %zu has no gradients: each tensor needs them anew for each call",
                        tensor);
    }
    if (layer->use_count == 0) {
        const dpi_host_rows *rows = &gradients->rows[tensor];
        return rows->values != NULL ? dpi_host_rows_check(rows, count, listed->size) : DPAMP_OK;
    }
    if (dpi_split_is_used(&run->plan->split)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "gradients",
                        "tensor %zu has its gradients as a layer's, but the plan splits the model, "
                        "and masks can be applied only to rows",
                        tensor);
    }
    for (dpi_use *use = layer->uses; use != layer->uses + layer->use_count; use++) {
        DPI_TRY(prepare_vectors(gradients, tensor, count, use->tokens, &use->left));
        DPI_TRY(prepare_vectors(gradients, tensor, count, use->tokens, &use->right));
    }
    return dpi_layer_work_reserve(&run->context, &run->layer_work, layer);
}

dpamp_status dpi_gradients_prepare(dpamp_gradients *gradients, dpamp_run *run, uint64_t count) {
    DPI_REQUIRE(gradients);
    DPI_TRY(check_same_tensors(&run->clipper.layout, gradients));
    if (gradients->is_copying) {
        DPI_TRY(check_copied(count, gradients->copied_slots));
    }
    for (size_t i = 0; count > 0 && i < gradients->count; i++) {
        DPI_TRY(prepare_tensor(gradients, run, i, count));
    }
    /* The list may have been created for another run. */
    dpi_flag *earlier = gradients->slots_flag;
    gradients->slots_flag = dpi_flag_share(run->slots_flag);
    dpi_flag_free(earlier);
    return DPAMP_OK;
}
