/* Poisson and binomial log masses in Loader's saddle-point form, which subtracts no large numbers.
 * Counts may be fractions. */
#ifndef DPI_PADDING_SADDLE_POINT_H
#define DPI_PADDING_SADDLE_POINT_H

/* log(mean^count e^-mean / count!), for count >= 0 and mean > 0. */
double dpi_poisson_log_mass(double count, double mean);

/* Of `hits` and `misses`, both above 0, when a hit and a miss have odds `for_hit` : `for_miss`.
 * `surplus` is the hits less their mean, which the caller can often form without cancellation. */
double dpi_binomial_log_mass(double hits, double misses, double for_hit, double for_miss,
                             double surplus);

#endif
