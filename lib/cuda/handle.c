/* A run's device, and its queue of sums. */
#include "cuda/handle.h"

#include "cuda/comparison.h"
#include "cuda/library.h"
#include "run/run.h"

#include <inttypes.h>
#include <stdlib.h>

static dpamp_status check_run(const dpamp_run *run) {
    const dpamp_plan *plan = run->plan;
    if (plan->release != DPAMP_RELEASE_EXACT) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "release",
                        "release is float, but a device makes only the exact release");
    }
    if (plan->strategy->family->is_banded && !dpi_strategy_is_identity(plan->strategy)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "bands",
                        "the plan has %" PRIu64 " bands, but a device makes only plain noise, taps "
                        "and buffers",
                        plan->strategy->terms);
    }
    if (run->noise->offload != NULL) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "run",
                        "the run already has a device: give each device a run with its own slice");
    }
    return DPAMP_OK;
}

static dpamp_status start(dpamp_cuda *cuda, dpi_device device) {
    DPI_TRY(dpi_releaser_start(&cuda->releaser, device, cuda->run->noise));
    return dpi_memory_reserve(device, &cuda->chunk_totals, sizeof(double) * DPI_NORM_CHUNKS);
}

dpamp_status dpamp_cuda_create(dpamp_run *run, uint64_t device, dpamp_cuda **cuda) {
    DPI_STANDARD_ARITHMETIC;
    if (dpi_library() == NULL) {
        return DPAMP_UNSUPPORTED;
    }
    DPI_REQUIRE(run);
    DPI_REQUIRE(cuda);
    DPI_TRY(check_run(run));
    dpi_device opened;
    DPI_TRY(dpi_device_open(device, &opened));
    DPI_TRY(dpi_compare_with_processor(opened, run->plan));
    dpamp_cuda *created = dpi_library()->allocate(1, sizeof *created);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    created->run = run;
    dpamp_status status = start(created, opened);
    if (status != DPAMP_OK) {
        dpamp_cuda_free(created);
        return status;
    }
    *cuda = created;
    return DPAMP_OK;
}

void dpamp_cuda_free(dpamp_cuda *cuda) {
    if (cuda != NULL) {
        dpi_memory_free(cuda->releaser.device, &cuda->chunk_totals);
        dpi_releaser_free(&cuda->releaser);
        dpi_library()->free_secret(cuda->queue, cuda->capacity * sizeof *cuda->queue);
        dpi_library()->free_secret(cuda, sizeof *cuda);
    }
}

dpamp_status dpi_cuda_check_run(const dpamp_cuda *cuda) {
    DPI_REQUIRE(cuda);
    return cuda->releaser.offload.noise != NULL
               ? DPAMP_OK
               : DPI_FAIL(DPAMP_OUT_OF_ORDER, "cuda", "the device's run has been freed");
}

static dpamp_status make_room(dpamp_cuda *cuda) {
    if (cuda->queued == DPI_MAX_TENSORS) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "",
                        "the queue already has its limit of %" PRIu64 " arrays", DPI_MAX_TENSORS);
    }
    if (cuda->queued < cuda->capacity) {
        return DPAMP_OK;
    }
    size_t capacity = 2 * cuda->capacity + 16;
    dpi_piece *queue = dpi_library()->allocate(capacity, sizeof *queue);
    if (queue == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < cuda->queued; i++) {
        queue[i] = cuda->queue[i];
    }
    dpi_library()->free_secret(cuda->queue, cuda->capacity * sizeof *queue);
    cuda->queue = queue;
    cuda->capacity = capacity;
    return DPAMP_OK;
}

/* The names are those of the caller's arguments. */
static dpamp_status enqueue(dpamp_cuda *cuda, dpi_piece piece, const char *sums_name,
                            const char *update_name) {
    dpi_device device = cuda->releaser.device;
    dpi_device_arrays arrays = piece.arrays;
    DPI_TRY(dpi_library()->check_within("slice's coordinates",
                                        (dpi_range){piece.first, piece.count},
                                        cuda->run->noise->history.slice));
    DPI_TRY(dpi_check_device_array(device, sums_name, arrays.sums, arrays.sums_type, piece.count));
    DPI_TRY(dpi_check_device_array(device, update_name, arrays.update, arrays.update_type,
                                   piece.count));
    if (piece.count > 0) {
        DPI_TRY(make_room(cuda));
        cuda->queue[cuda->queued++] = piece;
    }
    return DPAMP_OK;
}

dpamp_status dpamp_cuda_queue_sums(dpamp_cuda *cuda, uint64_t first, uint64_t count,
                                   dpamp_type sums_type, const void *sums, dpamp_type update_type,
                                   void *update) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_cuda_check_run(cuda));
    dpi_device_arrays arrays = {.sums = sums, .update = update};
    DPI_TRY(dpi_library()->read_sums_type(cuda->run, "sums_type", sums_type, &arrays.sums_type));
    DPI_TRY(dpi_library()->read_type("update_type", update_type, &arrays.update_type));
    return enqueue(cuda, (dpi_piece){first, count, .arrays = arrays}, "sums", "update");
}

dpamp_status dpamp_cuda_queue(dpamp_cuda *cuda, uint64_t first, uint64_t count, dpamp_type type,
                              void *values) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_cuda_check_run(cuda));
    dpi_device_arrays arrays = {.sums = values, .update = values};
    DPI_TRY(dpi_library()->read_type("type", type, &arrays.update_type));
    DPI_TRY(dpi_library()->read_sums_type(cuda->run, "type", type, &arrays.sums_type));
    return enqueue(cuda, (dpi_piece){first, count, .arrays = arrays}, "values", "values");
}

dpamp_status dpamp_cuda_queue_tensor(dpamp_cuda *cuda, uint64_t tensor, dpamp_type type,
                                     void *values) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_cuda_check_run(cuda));
    const dpi_layout *layout = &cuda->run->clipper.layout;
    DPI_TRY(dpi_library()->check_tensor(tensor, layout->tensor_count));
    dpi_range range = layout->tensors[tensor].range;
    return dpamp_cuda_queue(cuda, range.first, range.count, type, values);
}

void dpamp_cuda_clear(dpamp_cuda *cuda) {
    if (cuda != NULL) {
        cuda->queued = 0;
    }
}

typedef struct queued_array {
    const void *start;
    size_t bytes;
    uint64_t first;
} queued_array;

static int by_address(const void *one, const void *other) {
    uintptr_t first = (uintptr_t)((const queued_array *)one)->start;
    uintptr_t second = (uintptr_t)((const queued_array *)other)->start;
    return (first > second) - (first < second);
}

static int by_coordinate(const void *one, const void *other) {
    uint64_t first = ((const dpi_piece *)one)->first;
    uint64_t second = ((const dpi_piece *)other)->first;
    return (first > second) - (first < second);
}

/* An update would be read as a sum, or one sum be released twice. `room` has two for each piece. */
static dpamp_status check_apart(const dpi_piece *pieces, size_t count, queued_array *room) {
    queued_array *end = room;
    for (const dpi_piece *piece = pieces; piece < pieces + count; piece++) {
        dpi_device_arrays arrays = piece->arrays;
        queued_array sums = {arrays.sums, piece->count * dpi_number_bytes(arrays.sums_type),
                             piece->first};
        queued_array update = {arrays.update, piece->count * dpi_number_bytes(arrays.update_type),
                               piece->first};
        *end++ = sums;
        if (update.start != sums.start || update.bytes != sums.bytes) {
            *end++ = update;
        }
    }
    qsort(room, end - room, sizeof *room, by_address);
    for (const queued_array *array = room; array + 1 < end; array++) {
        if (!dpi_arrays_overlap(array->start, array->bytes, array[1].start, 1)) {
            continue;
        }
        if (array->first == array[1].first) {
            return DPI_FAIL(
                DPAMP_INVALID, "update",
                "the arrays queued for index %" PRIu64 " overlap: queue it once, with an "
                "update that lies apart from its sums, or in their place in a type of their size",
                array->first);
        }
        return DPI_FAIL(DPAMP_INVALID, "values",
                        "the arrays queued for index %" PRIu64 " and index %" PRIu64
                        " overlap: a weight that is used twice is one tensor",
                        array->first, array[1].first);
    }
    return DPAMP_OK;
}

dpamp_status dpamp_cuda_release(dpamp_cuda *cuda, dpamp_cuda_stream stream) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_cuda_check_run(cuda));
    size_t count = cuda->queued;
    dpamp_cuda_clear(cuda);
    if (dpi_device_is_capturing((dpi_device){cuda->releaser.device.index, stream})) {
        return DPI_FAIL(DPAMP_INVALID, "stream",
                        "stream is capturing a graph, whose every replay would add the same noise");
    }
    DPI_TRY(dpi_library()->begin_release(cuda->run));
    if (count == 0) {
        return DPAMP_OK;
    }
    queued_array *room = dpi_library()->allocate(2 * count, sizeof *room);
    dpamp_status status =
        room != NULL ? check_apart(cuda->queue, count, room) : DPAMP_OUT_OF_MEMORY;
    dpi_library()->free_secret(room, 2 * count * sizeof *room);
    DPI_TRY(status);
    /* The noise checks them fastest in this order. */
    qsort(cuda->queue, count, sizeof *cuda->queue, by_coordinate);
    return dpi_releaser_run(&cuda->releaser, cuda->queue, count, stream);
}
