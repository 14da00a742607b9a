#include "pld/mechanisms.h"

#include <math.h>

#define FEW_ATOMS 16

/* The losses -shift and shift each have mass 1/2. Between them the larger density is
 * exp((|loss| - shift) / 2) / 4, so an interval's mean ratio is the one at its middle. */
dpamp_status dpi_laplace_law(double shift, const dpi_grid *grid, dpi_law *law) {
    dpi_grid whole = *grid;
    whole.lowest = -DPI_MAX_LOSS;
    whole.highest = DPI_MAX_LOSS;
    DPI_TRY(dpi_law_create(&whole, -shift, shift, law));
    for (int64_t cell = 0; (double)cell * law->step < shift; cell++) {
        DPI_TRY(dpi_meter_add(grid->meter, 2 * DPI_ATOM_COST));
        double from = (double)cell * law->step;
        double to = fmin(from + law->step, shift);
        double mass = -exp((to - shift) / 2) * expm1((from - to) / 2) / 2;
        dpi_law_deposit(law, (from + to) / 2, mass);
        dpi_law_deposit(law, -(from + to) / 2, mass);
    }
    dpi_law_deposit(law, shift, 0.5);
    dpi_law_deposit(law, -shift, 0.5);
    dpi_law_charge_rounding(law, shift);
    return DPAMP_OK;
}

dpamp_status dpi_atomic_law(const dpi_atom *atoms, int64_t count, const dpi_grid *grid,
                            dpi_law *law) {
    double lowest = 0;
    double highest = 0;
    for (int64_t i = 0; i < count; i++) {
        if (isfinite(atoms[i].loss) && atoms[i].mass * (double)count > grid->tail) {
            lowest = fmin(lowest, atoms[i].loss);
            highest = fmax(highest, atoms[i].loss);
        }
    }
    DPI_TRY(dpi_law_create(grid, lowest, highest, law));
    for (int64_t i = 0; i < count; i++) {
        DPI_TRY(dpi_meter_add(grid->meter, DPI_ATOM_COST));
        dpi_law_deposit(law, atoms[i].loss, atoms[i].mass);
    }
    law->error.mass = law->error.loss = 8 * DPI_ROUND_OFF;
    dpi_law_charge_rounding(law, (double)count);
    if (count <= FEW_ATOMS) {
        /* They may all lie in the middle of a cell, where x (1 - x) is 1/4. */
        law->error.variance = law->error.jump_variance = law->step * law->step / 4;
    }
    return DPAMP_OK;
}
