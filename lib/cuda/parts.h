/* Finding a part among the pieces. The kernels and the host both do. */
#ifndef DPI_CUDA_PARTS_H
#define DPI_CUDA_PARTS_H

#include "cuda/launch.h"

typedef struct dpi_tile_part {
    uint64_t tile;
    uint32_t start; /* within the tile */
    uint32_t count;
    dpi_device_arrays arrays; /* from the start on */
} dpi_tile_part;

DPI_SHARED uint64_t dpi_parts_in(const dpi_piece *piece) {
    return (piece->first + piece->count - 1) / DPI_TILE - piece->first / DPI_TILE + 1;
}

/* No piece is empty. */
DPI_SHARED dpi_tile_part dpi_find_part(const dpi_piece *pieces, uint64_t piece_count,
                                       uint64_t index) {
    uint64_t low = 0;
    for (uint64_t high = piece_count; high - low > 1;) {
        uint64_t middle = low + (high - low) / 2;
        if (pieces[middle].parts_before <= index) {
            low = middle;
        } else {
            high = middle;
        }
    }
    dpi_piece piece = pieces[low];
    uint64_t tile = piece.first / DPI_TILE + (index - piece.parts_before);
    uint64_t first = index == piece.parts_before ? piece.first : tile * DPI_TILE;
    uint64_t left = piece.first + piece.count - first;
    uint64_t room = DPI_TILE - first % DPI_TILE;
    dpi_tile_part part = {tile, (uint32_t)(first % DPI_TILE), (uint32_t)(left < room ? left : room),
                          piece.arrays};
    uint64_t offset = first - piece.first;
    part.arrays.sums =
        (const char *)part.arrays.sums + offset * dpi_number_bytes(part.arrays.sums_type);
    part.arrays.update =
        (char *)part.arrays.update + offset * dpi_number_bytes(part.arrays.update_type);
    return part;
}

#endif
