/* The output axis z is cut into panels, none of which crosses a grid point's loss. The rounding
 * rule is linear in L within a cell, so a panel rounds exactly as one atom with its masses would.
 */
#include "pld/mechanisms.h"

#include "pld/elementary.h"
#include "pld/panel.h"

/* Beyond this shift the losses pass DPI_MAX_LOSS, and the record counts as revealed. */
#define MAX_SHIFT 3000.0

static double two_tails(double z) {
    return erfc(z * M_SQRT1_2);
}

/* A z whose two tails hold a little less than `mass`. */
static double reach_of(double mass) {
    double depth = -log(fmin(mass, 0.01));
    return sqrt(2 * depth - log(depth));
}

typedef struct panel {
    double centre;
    double radius;
    double excess;         /* of N(0, 1) */
    double shifted_excess; /* of N(shift, 1) */
} panel;

static double mixture_loss(double shift, double rate, const panel *part, double shifted_excess) {
    double correction = dpi_log1p((shifted_excess - part->excess) / (1 + part->excess));
    return dpi_dilute(shift * (part->centre - shift / 2) + correction, rate, 1 - rate);
}

static double panel_loss(const dpi_gaussian_pair *pair, const panel *part) {
    double loss = mixture_loss(pair->shift, pair->rate, part, part->shifted_excess);
    if (pair->is_opposed) {
        double mirrored_excess = dpi_panel_excess(part->centre + pair->shift, part->radius);
        loss -= mixture_loss(-pair->shift, pair->rate, part, mirrored_excess);
    }
    return loss;
}

static double loss_at(const dpi_gaussian_pair *pair, double z) {
    return panel_loss(pair, &(panel){.centre = z});
}

/* The z at which the pair has this loss; minus infinity if every loss is larger. */
static double output_at(const dpi_gaussian_pair *pair, double loss) {
    double shift = pair->shift;
    double rate = pair->rate;
    if (pair->is_opposed) {
        /* sinh(shift z - loss / 2) = (1 - rate) / rate * exp(shift^2 / 2) * sinh(loss / 2) */
        double log_sinh =
            log((1 - rate) / rate) + (shift * shift + loss) / 2 + log(-expm1(-loss) / 2);
        return (loss / 2 + (log_sinh > 30 ? log_sinh + M_LN2 : asinh(exp(log_sinh)))) / shift;
    }
    double plain = loss;
    if (rate < 1 && loss > 500) {
        plain = loss - log(rate);
    } else if (rate < 1) {
        double change = dpi_expm1(loss) / rate;
        plain = change > -1 ? dpi_log1p(change) : -INFINITY;
    }
    return plain / shift + shift / 2;
}

static double normal_mass(double centre, double radius, double excess) {
    return radius * (M_2_SQRTPI * M_SQRT1_2) * exp(-centre * centre / 2) * (1 + excess);
}

static void deposit_panel(const dpi_gaussian_pair *pair, double from, double to,
                          const int64_t cell[2], dpi_law *law) {
    double radius = (to - from) / 2;
    double centre = from + radius;
    panel part = {centre, radius, dpi_panel_excess(centre, radius),
                  dpi_panel_excess(centre - pair->shift, radius)};
    double loss = panel_loss(pair, &part);
    double mass = normal_mass(centre, radius, part.excess);
    if (loss >= 0 || pair->is_opposed) {
        mass = (1 - pair->rate) * mass +
               pair->rate * normal_mass(centre - pair->shift, radius, part.shifted_excess);
    }
    dpi_law_deposit_between(law, loss, mass, cell[0], cell[1]);
    if (pair->is_opposed) {
        dpi_law_deposit_between(law, -loss, mass, cell[0], cell[1]);
    }
}

/* The next point that is used, up to an end of the grid. A wide cell stays narrower than a loss
 * of 1. */
static int64_t next_point(const dpi_law *law, double sparsity, int64_t index, int64_t end) {
    double loss = (double)index * law->step;
    double stride = sparsity * (loss < 1 ? loss : sqrt(loss));
    if (stride < 2) {
        return index + 1;
    }
    double room = fmin(1 / law->step, (double)(end - index));
    return index + (int64_t)fmax(fmin(stride, room), 1);
}

/* Returns the most panels that fell in one cell. */
static double sweep(const dpi_gaussian_pair *pair, double from, double to, const dpi_grid *grid,
                    dpi_law *law) {
    double cost = pair->is_opposed ? 3 * DPI_ATOM_COST : DPI_ATOM_COST;
    /* An opposed pair's mirror image must not cross the grid's other end either. */
    int64_t last = law->first + law->count - 1;
    int64_t mirrored_last = pair->is_opposed ? -law->first : last;
    int64_t near_end = mirrored_last < last ? mirrored_last : last;
    last = mirrored_last > last ? mirrored_last : last;
    int64_t start = (int64_t)fmax(floor(loss_at(pair, from) / law->step), (double)law->first);
    double most_panels = 0;
    int64_t cell[2] = {start, start};
    for (double z = from; z < to;) {
        double edge = cell[1] > last ? to : output_at(pair, (double)cell[1] * law->step);
        edge = edge < to ? edge : to;
        double panels = 0;
        while (z < edge) {
            double next = z + 2 * DPI_PANEL_SPAN / (fabs(z) + pair->shift + 4.1);
            next = next < edge ? next : edge;
            deposit_panel(pair, z, next, cell, law);
            z = next;
            panels++;
        }
        if (dpi_meter_add(grid->meter, cost * panels) != DPAMP_OK) {
            break;
        }
        most_panels = panels > most_panels ? panels : most_panels;
        cell[0] = cell[1];
        cell[1] = next_point(law, grid->sparsity, cell[0], cell[0] < near_end ? near_end : last);
    }
    return most_panels;
}

static dpamp_status revealed_law(const dpi_gaussian_pair *pair, const dpi_grid *grid,
                                 dpi_law *law) {
    const dpi_atom atoms[] = {
        {INFINITY, pair->rate},
        {pair->is_opposed ? 0 : log1p(-pair->rate), pair->is_opposed ? 1 - pair->rate : 1},
        {-INFINITY, pair->is_opposed ? pair->rate : 0},
    };
    return dpi_atomic_law(atoms, 3, grid, law);
}

dpamp_status dpi_gaussian_law(const dpi_gaussian_pair *pair, const dpi_grid *grid, dpi_law *law) {
    if (pair->shift > MAX_SHIFT) {
        return revealed_law(pair, grid, law);
    }
    double absent_reach = reach_of(grid->tail / 2);
    double present_reach = reach_of(grid->tail / 2 / pair->rate);
    double top = fmax(absent_reach, pair->shift + present_reach);
    double highest = loss_at(pair, top);
    double lowest = pair->is_opposed ? -highest : loss_at(pair, -absent_reach);
    DPI_TRY(dpi_law_create(grid, lowest, highest, law));

    double panels = sweep(pair, pair->is_opposed ? 0 : -absent_reach, absent_reach, grid, law) +
                    sweep(pair, fmax(absent_reach, pair->shift - present_reach), top, grid, law);

    /* Outputs beyond both reaches are taken to reveal which run it was. */
    double unswept =
        (1 - pair->rate) * two_tails(absent_reach) + pair->rate * two_tails(present_reach);
    law->infinite_mass += unswept;
    law->zero_mass += pair->is_opposed ? unswept : two_tails(absent_reach);

    /* An error of a few units in z moves a log-density by `reach` times that, and a loss by at most
     * `shift` times it for each mixture. The difference of two panels' excesses errs by under one
     * unit, however small the shift. Both are diluted by the shifted part's largest share of L. */
    double reach = fmax(absent_reach, present_reach);
    law->error.loss = DPI_ROUND_OFF * (32 * (reach + pair->shift) * pair->shift + 1) *
                      dpi_diluted_share(highest, pair->rate);
    law->error.mass = 8 * DPI_ROUND_OFF * (reach + pair->shift) * reach + law->error.loss;
    dpi_law_charge_rounding(law, 2 * panels + (pair->is_opposed ? (double)law->count : 0));
    return grid->meter->status;
}
