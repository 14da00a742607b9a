#include "run/copies.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

static dpamp_status take_buffer(const dpamp_context *context, dpi_copies *copies, double bytes,
                                void **memory) {
    if (copies->used == copies->capacity) {
        size_t capacity = 2 * copies->capacity + 16;
        dpi_buffer *buffers = DPI_NEW(dpi_buffer, capacity);
        if (buffers == NULL) {
            return DPAMP_OUT_OF_MEMORY;
        }
        for (size_t i = 0; i < copies->capacity; i++) {
            buffers[i] = copies->buffers[i];
        }
        dpi_free(copies->buffers);
        copies->buffers = buffers;
        copies->capacity = capacity;
    }
    dpi_buffer *buffer = &copies->buffers[copies->used];
    if ((double)buffer->bytes < bytes) {
        DPI_TRY(dpi_check_memory(context, "copying the layers' arrays",
                                 (double)(copies->bytes - buffer->bytes) + bytes));
        void *larger = dpi_allocate((uint64_t)fmin(bytes, 0x1p63), 1);
        if (larger == NULL) {
            return DPAMP_OUT_OF_MEMORY;
        }
        dpi_free_secret(buffer->memory, buffer->bytes);
        copies->bytes += (uint64_t)bytes - buffer->bytes;
        *buffer = (dpi_buffer){larger, (uint64_t)bytes};
    }
    copies->used++;
    *memory = buffer->memory;
    return DPAMP_OK;
}

dpamp_status dpi_copy_vectors(const dpamp_context *context, dpi_copies *copies, uint64_t slots,
                              uint64_t tokens, dpi_vectors *vectors) {
    const dpi_number_type type = dpi_is_whole(vectors->type) ? DPI_INT64 : DPI_FLOAT;
    const uint64_t bytes_a_slot = tokens * vectors->width * dpi_number_bytes(type);
    void *copy = NULL;
    DPI_TRY(take_buffer(context, copies, (double)slots * (double)bytes_a_slot, &copy));
    const uint64_t count = slots * tokens * vectors->width;
    if (vectors->type == DPI_INT32) {
        for (uint64_t i = 0; i < count; i++) {
            ((int64_t *)copy)[i] = ((const int32_t *)vectors->values)[i];
        }
    } else if (vectors->type == type) {
        memcpy(copy, vectors->values, slots * bytes_a_slot);
    } else {
        DPI_DISPATCH(context->isa, dpi_load_floats)(vectors->type, vectors->values, count, copy);
    }
    *vectors = (dpi_vectors){type, copy, vectors->width, .copied_slots = slots};
    return DPAMP_OK;
}

dpamp_status dpi_copy_rows(const dpamp_context *context, dpi_copies *copies, uint64_t slots,
                           uint64_t columns, dpi_host_rows *rows) {
    DPI_TRY(dpi_host_rows_check(rows, slots, columns));
    const size_t bytes = dpi_number_bytes(rows->type);
    void *copy = NULL;
    DPI_TRY(take_buffer(context, copies, (double)(slots * columns * bytes), &copy));
    for (uint64_t i = 0; i < slots; i++) {
        memcpy((char *)copy + i * columns * bytes,
               (const char *)rows->values + i * rows->leading_dimension * bytes, columns * bytes);
    }
    *rows = (dpi_host_rows){copy, rows->type, columns, slots};
    return DPAMP_OK;
}

/* Fletcher's two sums, over 64-bit words. It catches accidents, and runs at the speed of memory. */
uint64_t dpi_vectors_checksum(const dpi_vectors *vectors, uint64_t tokens) {
    const char *next = vectors->values;
    uint64_t left = tokens * vectors->width * dpi_number_bytes(vectors->type);
    uint64_t sum = 0;
    uint64_t sum_of_sums = 0;
    memcpy(&sum, next + (left - left % sizeof sum), left % sizeof sum);
    for (uint64_t word = 0; left >= sizeof word; left -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        sum += word ^ word >> 31;
        sum_of_sums += sum;
    }
    uint64_t checksum = sum * UINT64_C(0x9e3779b97f4a7c15) + sum_of_sums;
    return checksum != 0 ? checksum : 1;
}

void dpi_copies_free(dpi_copies *copies) {
    for (size_t i = 0; i < copies->capacity; i++) {
        dpi_free_secret(copies->buffers[i].memory, copies->buffers[i].bytes);
    }
    dpi_free(copies->buffers);
}
