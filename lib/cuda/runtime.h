/* All that the library asks of CUDA. runtime.cu provides it, and so does the tests' emulator.
 *
 * Each call makes its device the current one, and puts the host's context back. Work goes on the
 * stream. */
#ifndef DPI_CUDA_RUNTIME_H
#define DPI_CUDA_RUNTIME_H

#include "cuda/launch.h"

#include <dpamp/cuda.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dpi_device {
    int index;
    dpamp_cuda_stream stream;
} dpi_device;

/* Refuses if there is no driver, or no such device, or none that the kernels can run on. */
dpamp_status dpi_device_open(uint64_t index, dpi_device *device);

/* Pinned memory is the host's, and the device can write to it. */
typedef enum dpi_memory_kind {
    DPI_ON_DEVICE,
    DPI_PINNED
} dpi_memory_kind;

dpamp_status dpi_device_allocate(dpi_device device, dpi_memory_kind kind, size_t bytes,
                                 void **memory);
void dpi_device_free(dpi_device device, dpi_memory_kind kind, void *memory);

/* Whether this byte is in the device's memory, or in managed memory. */
bool dpi_device_holds(dpi_device device, const void *address);

/* Whether the stream records a graph, and does not run its work. */
bool dpi_device_is_capturing(dpi_device device);

/* None of these waits, but for the last. A failure may show only there. */
dpamp_status dpi_device_copy(dpi_device device, void *to, const void *from, size_t bytes);
dpamp_status dpi_device_zero(dpi_device device, void *memory, size_t bytes);

#define DPI_DECLARE_LAUNCH(name, launch_type, shared_type, phases)                                 \
    dpamp_status dpi_launch_##name(dpi_device device, uint64_t blocks, const launch_type *launch);
DPI_EACH_KERNEL(DPI_DECLARE_LAUNCH)

dpamp_status dpi_device_wait(dpi_device device);

#ifdef __cplusplus
}
#endif

#endif
