/* The stated limits, each far above real use. The manual lists them for users. */
#ifndef DPI_BASE_LIMITS_H
#define DPI_BASE_LIMITS_H

#include <stdint.h>

#define DPI_MAX_THREADS UINT64_C(256)
#define DPI_MAX_STEPS UINT64_C(1000000000) /* over all epochs; a step fits in 32 bits */
#define DPI_MAX_BANDS UINT64_C(16384)
#define DPI_MAX_TAPS UINT64_C(512)
#define DPI_MAX_BUFFERS UINT64_C(16)
#define DPI_MAX_WEIGHT 1e3 /* the size of a tap's weight or a buffer's scale */
#define DPI_MAX_UNBANDED_STEPS UINT64_C(2000000) /* with taps or buffers, over all epochs */
#define DPI_MAX_RECORDS UINT64_C(1000000000000)
#define DPI_MAX_PARAMETERS UINT64_C(10000000000000)
#define DPI_MAX_SUBMODELS UINT64_C(1000000)
#define DPI_MAX_LEDGER_ENTRIES UINT64_C(250000)
#define DPI_MAX_LEDGER_BYTES (UINT64_C(128) << 20)
#define DPI_MAX_JSON_BYTES (UINT64_C(8) << 20)
#define DPI_MIN_SIGMA 1e-3
#define DPI_MAX_SIGMA 1e9
#define DPI_MAX_EPSILON 1e6
#define DPI_MIN_DELTA 1e-100
#define DPI_MAX_DUMMY_MEAN 1e9

#endif
