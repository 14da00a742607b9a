#include "cuda/release_kernels.h"
#include "cuda/rows_kernels.h"
#include "cuda/runtime.h"

#include <cuda.h>
#include <cuda_runtime.h>
#include <inttypes.h>

extern "C" {
#include "base/status.h"
}

namespace {

// Found at run time, so that the library loads without a driver. NULL if there is none.
template <typename Call> Call driver_call(const char *name) {
    void *call = nullptr;
    cudaGetDriverEntryPointByVersion(name, &call, 12000, cudaEnableDefault);
    return reinterpret_cast<Call>(call);
}

// Makes a device the current one while it lives. If that fails, so does the call after it.
//
// It puts back the thread's context, and not its device. A thread that never chose one reports
// device 0, and choosing that would start a context there, of about 0.5 GB for each rank.
class on_device {
  public:
    explicit on_device(dpi_device device) {
        static const auto get = driver_call<decltype(&cuCtxGetCurrent)>("cuCtxGetCurrent");
        int index = -1;
        if (get == nullptr || get(&outer) != CUDA_SUCCESS) {
            return;
        }
        if (outer == nullptr || cudaGetDevice(&index) != cudaSuccess || index != device.index) {
            has_changed = cudaSetDevice(device.index) == cudaSuccess;
        }
    }

    ~on_device() {
        static const auto set = driver_call<decltype(&cuCtxSetCurrent)>("cuCtxSetCurrent");
        if (has_changed && set != nullptr) {
            set(outer);
        }
    }

  private:
    CUcontext outer = nullptr;
    bool has_changed = false;
};

dpamp_status status_of(cudaError_t error, const char *action) {
    if (error == cudaSuccess) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_IO_ERROR, "", "the device failed to %s: %s", action,
                    cudaGetErrorString(error));
}

int driver_version() {
    int version = 0;
    cudaDriverGetVersion(&version);
    return version;
}

dpamp_status refuse_driver(const char *purpose) {
    int driver = driver_version();
    return DPI_FAIL(DPAMP_UNSUPPORTED, "device",
                    "the driver is too old to %s: it supports CUDA %d.%d, and libdpamp-cuda was "
                    "built with %d.%d",
                    purpose, driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
                    CUDART_VERSION % 1000 / 10);
}

dpamp_status count_devices(int *count) {
    if (driver_version() == 0) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "device",
                        "there is no CUDA device: no driver is loaded");
    }
    cudaError_t error = cudaGetDeviceCount(count);
    if (error == cudaErrorInsufficientDriver) {
        return refuse_driver("start");
    }
    if (error != cudaSuccess) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "device", "there is no CUDA device: %s",
                        cudaGetErrorString(error));
    }
    return DPAMP_OK;
}

// A device newer than our machine code needs the PTX, which a driver older than nvcc cannot read.
dpamp_status refuse_kernels(int index, cudaError_t error) {
    if (error == cudaErrorUnsupportedPtxVersion) {
        return refuse_driver("compile the kernels for this device");
    }
    int major = 0;
    int minor = 0;
    if (cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index) == cudaSuccess &&
        cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, index) == cudaSuccess &&
        major < 8) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "device",
                        "device %d has compute capability %d.%d, but the kernels need 8.0", index,
                        major, minor);
    }
    return DPI_FAIL(error == cudaErrorMemoryAllocation ? DPAMP_OUT_OF_MEMORY : DPAMP_UNSUPPORTED,
                    "device", "device %d cannot load the kernels: %s", index,
                    error != cudaSuccess ? cudaGetErrorString(error) : "it is unavailable");
}

template <typename Launch>
dpamp_status start(void (*kernel)(Launch), dpi_device device, uint64_t blocks, Launch launch) {
    if (blocks > INT32_MAX) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "",
                        "a launch needs %" PRIu64 " blocks, over the limit of %d", blocks,
                        INT32_MAX);
    }
    on_device current(device);
    void *arguments[] = {&launch};
    return status_of(cudaLaunchKernel(reinterpret_cast<const void *>(kernel), dim3(blocks),
                                      dim3(DPI_BLOCK_THREADS), arguments, 0, device.stream),
                     "launch a kernel");
}

} // namespace

#define DPI_DEFINE_KERNEL(name, launch_type, shared_type, phases)                                  \
    extern "C" __global__ void __launch_bounds__(DPI_BLOCK_THREADS)                                \
        dpi_##name(const launch_type launch) {                                                     \
        __shared__ shared_type shared;                                                             \
        DPI_UNROLLED                                                                               \
        for (int phase = 0; phase < (phases); phase++) {                                           \
            if (phase > 0) {                                                                       \
                __syncthreads();                                                                   \
            }                                                                                      \
            dpi_##name##_phase(phase, &launch, &shared, blockIdx.x, threadIdx.x);                  \
        }                                                                                          \
    }                                                                                              \
    dpamp_status dpi_launch_##name(dpi_device device, uint64_t blocks,                             \
                                   const launch_type *launch) {                                    \
        return start(dpi_##name, device, blocks, *launch);                                         \
    }
DPI_EACH_KERNEL(DPI_DEFINE_KERNEL)

dpamp_status dpi_device_open(uint64_t index, dpi_device *device) {
    int count = 0;
    DPI_TRY(count_devices(&count));
    if (index >= static_cast<uint64_t>(count)) {
        return DPI_FAIL(DPAMP_INVALID, "device", "device is %" PRIu64 ", but there are %d devices",
                        index, count);
    }
    *device = dpi_device{static_cast<int>(index), nullptr};
    on_device current(*device);
    int entered = -1;
    cudaFuncAttributes attributes;
    cudaError_t error = cudaFuncGetAttributes(&attributes, dpi_release_taps);
    if (error == cudaSuccess && cudaGetDevice(&entered) == cudaSuccess &&
        entered == device->index) {
        return DPAMP_OK;
    }
    return refuse_kernels(device->index, error);
}

dpamp_status dpi_device_allocate(dpi_device device, dpi_memory_kind kind, size_t bytes,
                                 void **memory) {
    on_device current(device);
    cudaError_t error = kind == DPI_PINNED ? cudaHostAlloc(memory, bytes, cudaHostAllocMapped)
                                           : cudaMalloc(memory, bytes);
    if (error == cudaErrorMemoryAllocation) {
        return DPI_FAIL(DPAMP_OUT_OF_MEMORY, "", "could not allocate %zu bytes of %s memory", bytes,
                        kind == DPI_PINNED ? "pinned" : "device");
    }
    return status_of(error, "allocate memory");
}

void dpi_device_free(dpi_device device, dpi_memory_kind kind, void *memory) {
    on_device current(device);
    if (kind == DPI_PINNED) {
        cudaFreeHost(memory);
    } else {
        cudaFree(memory);
    }
}

bool dpi_device_holds(dpi_device device, const void *address) {
    on_device current(device);
    cudaPointerAttributes attributes;
    return cudaPointerGetAttributes(&attributes, address) == cudaSuccess &&
           (attributes.type == cudaMemoryTypeManaged ||
            (attributes.type == cudaMemoryTypeDevice && attributes.device == device.index));
}

bool dpi_device_is_capturing(dpi_device device) {
    on_device current(device);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(device.stream, &capture) == cudaErrorStreamCaptureImplicit ||
           capture != cudaStreamCaptureStatusNone;
}

dpamp_status dpi_device_copy(dpi_device device, void *to, const void *from, size_t bytes) {
    on_device current(device);
    return status_of(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device.stream), "copy");
}

dpamp_status dpi_device_zero(dpi_device device, void *memory, size_t bytes) {
    on_device current(device);
    return status_of(cudaMemsetAsync(memory, 0, bytes, device.stream), "clear memory");
}

dpamp_status dpi_device_wait(dpi_device device) {
    on_device current(device);
    return status_of(cudaStreamSynchronize(device.stream), "finish its work");
}
