#include "numeric/roots.h"

#include <sleef.h>

/* With u the round-off: the angle is at most pi / 4 and is rounded once, which moves the root by at
 * most 0.79 u. SLEEF gives each part within 0.506 u, which moves it by at most 0.72 u more. */
static dpi_complex in_first_eighth(int64_t power, int64_t order) {
    Sleef_double_2 parts = Sleef_cinz_sincospid1_u05purec((double)(2 * power) / (double)order);
    return (dpi_complex){parts.y, -parts.x};
}

/* The root that lies as far before a quarter turn as this one lies after none. Exact. */
static dpi_complex mirrored(dpi_complex root) {
    return (dpi_complex){-root.im, -root.re};
}

dpi_complex dpi_root_of_unity(int64_t power, int64_t order) {
    if (power <= order / 8) {
        return in_first_eighth(power, order);
    }
    if (power < order / 4) {
        return mirrored(in_first_eighth(order / 4 - power, order));
    }
    return dpi_quarter_turn(dpi_root_of_unity(power - order / 4, order));
}

void dpi_fill_roots(int64_t order, dpi_complex *roots) {
    for (int64_t power = 0; power <= order / 8; power++) {
        roots[power] = in_first_eighth(power, order);
    }
    for (int64_t power = order / 8 + 1; power < order / 4; power++) {
        roots[power] = mirrored(roots[order / 4 - power]);
    }
    for (int64_t power = order / 4; power < order; power++) {
        roots[power] = dpi_quarter_turn(roots[power - order / 4]);
    }
}
