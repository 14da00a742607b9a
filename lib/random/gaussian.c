#include "random/gaussian_kernel.h"

#include <sodium.h>
#include <string.h>

void dpi_gaussian_fill(dpi_isa isa, const dpamp_key *key, uint64_t nonce, uint64_t first,
                       size_t count, double *normals) {
    while (count > 0) {
        uint64_t group = first / DPI_GAUSSIAN_GROUP;
        size_t skipped = first % DPI_GAUSSIAN_GROUP;
        size_t written = count - count % DPI_GAUSSIAN_GROUP;
        if (skipped == 0 && written > 0) {
            DPI_DISPATCH(isa, dpi_gaussian_groups)
            (key, nonce, group, written / DPI_GAUSSIAN_GROUP, normals);
        } else {
            double whole[DPI_GAUSSIAN_GROUP];
            DPI_DISPATCH(isa, dpi_gaussian_groups)(key, nonce, group, 1, whole);
            written = count < DPI_GAUSSIAN_GROUP - skipped ? count : DPI_GAUSSIAN_GROUP - skipped;
            memcpy(normals, whole + skipped, written * sizeof *normals);
            sodium_memzero(whole, sizeof whole);
        }
        first += written;
        normals += written;
        count -= written;
    }
}
