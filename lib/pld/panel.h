/* A normal law's mass in a short interval, with no difference of tails. */
#ifndef DPI_PLD_PANEL_H
#define DPI_PLD_PANEL_H

/* A panel's radius times (|centre| + 4) stays under this. */
#define DPI_PANEL_SPAN 0.25

/* The mean of a normal density over [centre - radius, centre + radius], relative to its value at
 * the centre, less 1: the sum of He_2k(centre) radius^2k / (2k + 1)!. With |He_n(c)| at most
 * (|c| + 4)^n, DPI_PANEL_SPAN puts the terms left out below 1e-17. */
static inline double dpi_panel_excess(double centre, double radius) {
    double x = centre * centre * radius * radius;
    double y = radius * radius;
    double he2 = x - y;
    double he4 = (x - 5 * y) * he2 - 2 * y * y;
    double he6 = (x - 9 * y) * he4 - 12 * y * y * he2;
    double he8 = (x - 13 * y) * he6 - 30 * y * y * he4;
    double he10 = (x - 17 * y) * he8 - 56 * y * y * he6;
    return he2 * (1.0 / 6) + he4 * (1.0 / 120) + he6 * (1.0 / 5040) + he8 * (1.0 / 362880) +
           he10 * (1.0 / 39916800);
}

#endif
