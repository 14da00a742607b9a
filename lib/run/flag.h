/* A flag that lasts as long as any of those who share it. */
#ifndef DPI_RUN_FLAG_H
#define DPI_RUN_FLAG_H

#include "base/memory.h"

#include <stdatomic.h>

typedef struct dpi_flag {
    atomic_size_t holders;
    bool is_raised;
} dpi_flag;

static inline dpi_flag *dpi_flag_share(dpi_flag *flag) {
    if (flag != NULL) {
        atomic_fetch_add(&flag->holders, 1);
    }
    return flag;
}

static inline dpi_flag *dpi_flag_create(void) {
    return dpi_flag_share(DPI_NEW(dpi_flag, 1));
}

static inline void dpi_flag_free(dpi_flag *flag) {
    if (flag != NULL && atomic_fetch_sub(&flag->holders, 1) == 1) {
        dpi_free(flag);
    }
}

#endif
