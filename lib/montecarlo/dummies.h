/* Tables that draw r(j), with the count j in proportion to D(j) r(j)^n. */
#ifndef DPI_MONTECARLO_DUMMIES_H
#define DPI_MONTECARLO_DUMMIES_H

#include "base/context.h"
#include "padding/count_law.h"

#define DPI_MAX_DUMMY_WINDOW (UINT64_C(1) << 20)

enum {
    DPI_MOST_DUMMY_POWERS = 65,
    DPI_DUMMY_GUIDES = 1024
};

typedef struct dpi_dummies {
    uint64_t window;    /* the counts in the tables: 0 without dummies */
    uint64_t powers;    /* n runs from 0 to one less */
    double *ratios;     /* r, over the window */
    double *cumulative; /* for each power n, over the window */
    uint32_t *guides;   /* for each power n, where to start looking for a uniform's place */
    double moment_ratios[DPI_MOST_DUMMY_POWERS - 1]; /* m_{n+1} / m_n */
    double log_moments[DPI_MOST_DUMMY_POWERS];
    double largest_log_ratio; /* of the r that are not 0, in size */
} dpi_dummies;

/* Release them even if this fails. */
dpamp_status dpi_dummies_prepare(dpi_dummies *dummies, const dpamp_context *context,
                                 const dpi_count_law *law);
void dpi_dummies_release(dpi_dummies *dummies);

/* The least k with log(m_{n+1} / m_n) <= k n for all n up to `power`. */
double dpi_dummies_growth(const dpi_dummies *dummies, uint64_t power);

/* Bounds the total variation between one draw and its exact law. */
double dpi_dummies_draw_error(const dpi_dummies *dummies);

/* Inverts a uniform. Its first 32 bits all but always decide, so the rest are drawn only if needed.
 */
static inline double dpi_dummies_draw(const dpi_dummies *dummies, uint64_t power,
                                      dpi_stream *stream) {
    const double *cumulative = dummies->cumulative + power * dummies->window;
    uint64_t bits = dpi_stream_u32(stream);
    double uniform = (double)bits * 0x1p-32;
    uint64_t index = dummies->guides[power * DPI_DUMMY_GUIDES + (bits * DPI_DUMMY_GUIDES >> 32)];
    while (cumulative[index] <= uniform) {
        index++;
    }
    if (cumulative[index] < uniform + 0x1p-32) {
        uniform += dpi_stream_uniform(stream) * 0x1p-32;
        while (cumulative[index] < uniform) {
            index++;
        }
    }
    return dummies->ratios[index];
}

#endif
