/* Composes a great many mechanisms that differ a little, at the cost of a few hundred. */
#ifndef DPI_PLD_GROUP_H
#define DPI_PLD_GROUP_H

#include "pld/expression.h"

/* A mechanism that leaks more as its shift or its rate grows. Both are above 0. */
typedef struct dpi_member {
    dpi_pld_kind kind;
    double shift;
    double rate;
    double repeats;
} dpi_member;

typedef struct dpi_member_maker {
    dpamp_status (*make)(const void *user, const dpi_member *member, dpamp_pld **pld);
    const void *user;

    /* Whether the shift is that of one mechanism, which is then only subsampled, mixed, or composed
     * with others that do not depend on it. */
    bool may_blend;
} dpi_member_maker;

/* Dominates the composition of the members. It aims to raise epsilon by at most a fifth of
 * `tolerance`, relative to it; the result's `coarseness` tells how near it came. A hurried meter
 * gets only a few groups. */
dpamp_status dpi_pld_group(const dpi_member *members, int64_t count, const dpi_member_maker *maker,
                           double tolerance, dpi_meter *meter, dpamp_pld **pld);

/* The same for those factors of an expression that are single mechanisms, if it has many. */
dpamp_status dpi_pld_condense(const dpamp_pld *pld, double tolerance, dpi_meter *meter,
                              dpamp_pld **condensed);

#endif
