/* A dpamp_pld is an immutable expression, put on a grid only when a query says how fine that must
 * be. Expressions share their operands, by reference count. */
#ifndef DPI_PLD_EXPRESSION_H
#define DPI_PLD_EXPRESSION_H

#include "pld/extent.h"
#include "pld/mechanisms.h"

#include <dpamp/pld.h>
#include <stdatomic.h>

typedef enum dpi_pld_kind {
    DPI_PLD_GAUSSIAN,
    DPI_PLD_LAPLACE,
    DPI_PLD_ATOMS,
    DPI_PLD_SUBSAMPLE,
    DPI_PLD_ALLOCATE,
    DPI_PLD_MIX,    /* of two operands, or of one that only marks it as coarse */
    DPI_PLD_PRODUCT /* of distinct operands, none a product; with none, nothing is revealed */
} dpi_pld_kind;

typedef struct dpi_operand {
    dpamp_pld *pld;
    double amount; /* a rate, a number of choices, a mixture's weight or a number of repeats */
} dpi_operand;

struct dpamp_pld {
    atomic_size_t references;
    dpi_pld_kind kind;

    /* A Laplace mechanism, or a guarantee's atoms, has its epsilon here as a shift, at rate 1.
     * Every other kind has a rate of 0. */
    dpi_gaussian_pair pair;
    int64_t count; /* of atoms or operands */
    dpi_atom *atoms;
    double atom_error; /* in each atom's loss and in its mass's log, beyond what dpi_atom allows */
    dpi_operand *operands;

    /* Derived from the above by dpi_pld_seal. */
    uint8_t digest[16]; /* equal expressions have equal digests */
    double spread;      /* roughly the variance of the loss, for a first grid */
    double roundings;   /* how many one outcome meets on the way to its law */
    double laws;        /* how many are made on that way: a measure of the work */
    int depth;
    bool allocates;        /* which takes time in the square of the grid's size */
    double variation;      /* at least the total variation between P and Q, and at most 1 */
    dpi_extent extents[2]; /* by direction */
    double coarseness;     /* roughly how much grouping has raised epsilon, relative to it */
};

/* A blank expression with room for `count` atoms or operands. */
dpamp_status dpi_pld_create(dpi_pld_kind kind, int64_t count, dpamp_pld **pld);

/* Completes a filled expression and hands it over, or frees it if it is past a limit. */
dpamp_status dpi_pld_seal(dpamp_pld *filled, dpamp_pld **pld);

dpamp_pld *dpi_pld_share(const dpamp_pld *pld);

dpamp_status dpi_pld_gaussian(dpi_gaussian_pair pair, dpamp_pld **pld);
dpamp_status dpi_pld_laplace(double shift, dpamp_pld **pld);
dpamp_status dpi_pld_guarantee(double epsilon, double delta, dpamp_pld **pld);
dpamp_status dpi_pld_atoms(const dpi_atom *atoms, int64_t count, dpamp_pld **pld);

/* Mixes the operands, whose amounts are upper bounds on the two chances, if `status`, from making
 * them, is DPAMP_OK. Either way it frees them. `coarseness` is added to theirs. */
dpamp_status dpi_pld_consume_mix(dpamp_status status, const dpi_operand operands[2],
                                 double coarseness, dpamp_pld **pld);

/* The amounts are whole numbers of repeats. */
dpamp_status dpi_pld_product(const dpi_operand *operands, int64_t count, dpamp_pld **pld);

/* The same if `status`, from making the operands, is DPAMP_OK. Either way it frees them. */
dpamp_status dpi_pld_consume_product(dpamp_status status, const dpi_operand *operands,
                                     int64_t count, dpamp_pld **pld);

#endif
