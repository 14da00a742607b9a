#include "noise/tier3.h"

#include "noise/kind.h"
#include "random/stream.h"

#include <endian.h>
#include <sodium.h>

enum {
    WORD_BITS = 32,
    MOST_LIMBS = (DPI_TIER3_MOST_WORDS + 1) * WORD_BITS / GMP_NUMB_BITS + 1,

    /* The numbers of an attempt. The state's rows follow them. */
    NOISE = 0,
    TERM,
    RADIUS_ABOVE,
    RADIUS_BELOW,
    ANGLE,
    TURN,
    NUMBERS
};

static uint64_t numbers_for(const dpamp_strategy *strategy) {
    return NUMBERS + strategy->family->state_rows(strategy->terms);
}

size_t dpi_tier3_bytes(const dpamp_strategy *strategy) {
    return numbers_for(strategy) * (sizeof(mpfr_t) + MOST_LIMBS * sizeof(mp_limb_t));
}

/* One word more than the uniforms, so that they are exact and the round-off is far below them. */
static int precision_for(uint32_t words) {
    return (int)(words + 1) * WORD_BITS;
}

static dpi_precise begin_attempt(const dpi_noise_source *source, uint64_t coordinate,
                                 uint32_t words, void *room) {
    uint64_t count = numbers_for(source->strategy);
    mpfr_ptr numbers = room;
    mp_limb_t *limbs = (mp_limb_t *)(numbers + count);
    for (uint64_t i = 0; i < count; i++, limbs += MOST_LIMBS) {
        mpfr_custom_init(limbs, precision_for(words));
        (mpfr_custom_init_set)(numbers + i, MPFR_ZERO_KIND, 0, precision_for(words), limbs);
    }
    mpfr_const_pi(numbers + TURN, MPFR_RNDN);
    mpfr_mul_2ui(numbers + TURN, numbers + TURN, 1, MPFR_RNDN);
    return (dpi_precise){source,         coordinate,        words,   numbers + NOISE,
                         numbers + TERM, numbers + NUMBERS, numbers, .size = 1};
}

/* Each is exact, and less than its last word's unit below the endless uniform. */
static void read_uniforms(const dpi_precise *work, uint64_t step, mpfr_ptr radial,
                          mpfr_ptr angular) {
    uint32_t block[DPI_TILE_ROWS];
    mpfr_ptr uniforms[] = {radial, angular};
    mpfr_set_zero(radial, 1);
    mpfr_set_zero(angular, 1);
    for (uint32_t depth = work->words; depth-- > 0;) {
        dpi_keystream(dpi_step_key(work->source, step), dpi_uniform_nonce(step, depth),
                      dpi_uniform_block(work->coordinate), block, sizeof block);
        for (uint32_t i = 0; i < 2; i++) {
            uint32_t word = le32toh(block[dpi_radius_word(work->coordinate) + i]);
            mpfr_add_ui(uniforms[i], uniforms[i], word, MPFR_RNDN);
            mpfr_div_2ui(uniforms[i], uniforms[i], WORD_BITS, MPFR_RNDN);
        }
    }
    sodium_memzero(block, sizeof block);
}

/* sqrt(-2 log u) in place, rounded up or down. */
static void find_radius(mpfr_ptr value, mpfr_rnd_t direction) {
    mpfr_log(value, value, direction == MPFR_RNDU ? MPFR_RNDD : MPFR_RNDU);
    mpfr_mul_si(value, value, -2, direction);
    mpfr_sqrt(value, value, direction);
}

/* The radius is enclosed. The unread bits move the angle by under 2 pi units, and the roundings of
 * the angle, its cosine and the product come to 15 round-offs, which is far less than one more. */
void dpi_precise_normal(dpi_precise *work, uint64_t step, mpfr_ptr normal) {
    mpfr_ptr above = work->spare + RADIUS_ABOVE;
    mpfr_ptr below = work->spare + RADIUS_BELOW;
    mpfr_ptr angle = work->spare + ANGLE;
    double unit = ldexp(1, -WORD_BITS * (int)work->words);
    read_uniforms(work, step, above, angle);
    mpfr_add_d(below, above, unit, MPFR_RNDN);
    find_radius(above, MPFR_RNDU);
    find_radius(below, MPFR_RNDD);

    mpfr_mul(angle, angle, work->spare + TURN, MPFR_RNDN);
    (dpi_takes_sine(work->coordinate) ? mpfr_sin : mpfr_cos)(angle, angle, MPFR_RNDN);
    mpfr_mul(normal, below, angle, MPFR_RNDN);

    double size = mpfr_get_d(above, MPFR_RNDU);
    mpfr_sub(above, above, below, MPFR_RNDU);
    work->error = fmax(work->error, mpfr_get_d(above, MPFR_RNDU) + 7 * unit * size);
    work->size = fmax(work->size, size);
}

void dpi_precise_add(dpi_precise *work, double weight, mpfr_srcptr value) {
    mpfr_mul_d(work->term, value, weight, MPFR_RNDN);
    mpfr_add(work->noise, work->noise, work->term, MPFR_RNDN);
}

/* As dpi_decide_cell. Returns whether the cell is certain. */
static bool attempt(const dpi_tier3_task *task, dpi_precise *work, double sum, double *cell) {
    task->source->kind->solve_precisely(work, task->step);
    double per_noise = 1 / task->grid;
    mpfr_ptr place = work->noise;
    for (int i = 0; i < 3; i++) {
        per_noise *= task->deviation[i];
        mpfr_mul_d(place, place, task->deviation[i], MPFR_RNDN);
    }
    mpfr_div_d(place, place, task->grid, MPFR_RNDN);

    mpfr_ptr scaled = work->term;
    mpfr_ptr whole = work->spare + RADIUS_ABOVE;
    mpfr_ptr moved = work->spare + RADIUS_BELOW;
    mpfr_set_d(scaled, sum, MPFR_RNDN);
    mpfr_div_d(scaled, scaled, task->grid, MPFR_RNDN);
    mpfr_rint(whole, scaled, MPFR_RNDN);
    mpfr_sub(scaled, scaled, whole, MPFR_RNDN);
    mpfr_add(place, place, scaled, MPFR_RNDN);
    mpfr_rint(moved, place, MPFR_RNDN);

    /* The exact sum of the two is rounded once. Adding 0 turns -0 into 0. */
    MPFR_DECL_INIT(rounded, DBL_MANT_DIG);
    mpfr_add(rounded, whole, moved, MPFR_RNDN);
    *cell = mpfr_get_d(rounded, MPFR_RNDN) + 0.0;

    double round_off = ldexp(1, -precision_for(work->words));
    double error = per_noise * dpi_noise_error(task->gains, work->error, work->size, round_off);
    mpfr_sub(place, place, moved, MPFR_RNDN);
    mpfr_abs(place, place, MPFR_RNDN);
    mpfr_add_d(place, place, error, MPFR_RNDU);
    return mpfr_number_p(place) && mpfr_cmp_d(place, 0.5) < 0;
}

double dpi_tier3_cell(const dpi_tier3_task *task, uint64_t coordinate, double sum, void *room) {
    /* The range of exponents and the flags belong to the thread, and so perhaps to the host. */
    mpfr_exp_t least = mpfr_get_emin();
    mpfr_exp_t most = mpfr_get_emax();
    mpfr_flags_t flags = mpfr_flags_save();
    mpfr_set_emin(MPFR_EMIN_DEFAULT);
    mpfr_set_emax(MPFR_EMAX_DEFAULT);

    double cell = 0;
    for (uint32_t words = task->first_words; words <= DPI_TIER3_MOST_WORDS; words *= 2) {
        dpi_precise work = begin_attempt(task->source, coordinate, words, room);
        if (attempt(task, &work, sum, &cell)) {
            break;
        }
    }

    sodium_memzero(room, dpi_tier3_bytes(task->source->strategy));
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    mpfr_set_emin(least);
    mpfr_set_emax(most);
    mpfr_flags_restore(flags, MPFR_FLAGS_ALL);
    return cell;
}
