/* The flags of all commands, and the values that the user gave them. */
#ifndef TOOLS_FLAGS_H
#define TOOLS_FLAGS_H

#include <stdbool.h>
#include <stdint.h>

/* In the order of the help. */
typedef enum flag {
    FLAG_PLAN,
    FLAG_SCHEDULE,
    FLAG_STEPS,
    FLAG_BATCH_SIZE,
    FLAG_RATE,
    FLAG_PARTICIPATIONS,
    FLAG_EPOCHS,
    FLAG_SEPARATION,
    FLAG_TAPS,
    FLAG_BUFFERS,
    FLAG_PRESET,
    FLAG_BANDS,
    FLAG_DECAY,
    FLAG_COEFFICIENTS,
    FLAG_DUMMIES,
    FLAG_DUMMY_LAW,
    FLAG_DUMMY_SHAPE,
    FLAG_HONEST_PARTIES,
    FLAG_MAX_BATCH,
    FLAG_RECORDS,
    FLAG_OBSERVABLE_COUNTS,
    FLAG_SUBMODELS,
    FLAG_DROPOUT,
    FLAG_KEEP_PROBABILITY,
    FLAG_DROPOUT_UNITS,
    FLAG_SHARED_FRACTION,
    FLAG_PARTITION,
    FLAG_SIGMAS,
    FLAG_SIGMAS_FILE,
    FLAG_SIGMA_DECAY,
    FLAG_RELEASE,
    FLAG_CLIP_NORM,
    FLAG_GROUP_SIZE,
    FLAG_EXAMPLES_PER_SLOT,
    FLAG_NEIGHBOURS,
    FLAG_OTHER_SETTINGS, /* room for the settings that no command treats apart */
    FLAG_DIVISOR = FLAG_OTHER_SETTINGS + 20,

    FLAG_SIGMA,
    FLAG_EPSILON,
    FLAG_DELTA,
    FLAG_OUTPUT,
    FLAG_LEDGER,
    FLAG_STEPS_DONE,
    FLAG_SAMPLES,
    FLAG_MAX_SAMPLES,
    FLAG_WORK,
    FLAG_TIME_LIMIT,
    FLAG_MAX_BANDS,
    FLAG_STATE_BYTES,
    FLAG_MAX_DRAWS,
    FLAG_FLAT,
    FLAG_MOMENTUM,
    FLAG_LEARNING_RATES,
    FLAG_TRADE_OFF,
    FLAG_POINTS,
    FLAG_MAX_EPSILON,
    FLAG_FALSE_POSITIVE_RATE,
    FLAG_HTML,
    FLAG_TITLE,
    FLAG_NOTE,
    FLAG_CANARIES,
    FLAG_GUESSES,
    FLAG_CORRECT,
    FLAG_CONFIDENCE,
    FLAG_RULE,
    FLAG_DIMENSION,
    FLAG_EXAMPLE_COUNTS,
    FLAG_CREATE,
    FLAG_UNIT,
    FLAG_GAUSSIAN,
    FLAG_LAPLACE,
    FLAG_DISCRETE_GAUSSIAN,
    FLAG_ZCDP,
    FLAG_GUARANTEE,
    FLAG_BEST_OF,
    FLAG_BEST_OF_SHAPE,
    FLAG_LAPLACE_RATE,
    FLAG_SENSITIVITY,
    FLAG_COUNT,

    FLAG_JSON,
    FLAG_METHOD,
    FLAG_ACCURACY,
    FLAG_SEED,
    FLAG_THREADS,
    FLAG_MEMORY_LIMIT,
    FLAG_HELP,
    FLAG_END
} flag;

__extension__ typedef unsigned __int128 flag_set;
_Static_assert(FLAG_END < 128, "a flag_set has one bit for each flag");

#define WITH(name) ((flag_set)1 << FLAG_##name)
#define WITH_RANGE(first, last) (2 * WITH(last) - WITH(first))

#define PLAN_FLAGS WITH_RANGE(PLAN, DIVISOR)
#define RUN_SIZE_FLAGS (WITH_RANGE(STEPS, EPOCHS) | WITH(RECORDS))
#define WORK_FLAGS WITH_RANGE(MAX_SAMPLES, TIME_LIMIT)
#define COMMON_FLAGS WITH_RANGE(JSON, HELP)

typedef struct flag_description {
    const char *name;  /* with its dashes; NULL for room that is not used */
    const char *value; /* what the help calls the value; NULL if it takes none */
    const char *help;
} flag_description;

extern flag_description FLAGS[FLAG_END];

/* The library's name for each flag that is a setting of a plan. */
extern const char *SETTING_OF[FLAG_END];

/* Completes both from the library's table of settings. */
void load_setting_flags(void);

/* The flag that the library calls `argument`, as "max_batch" for --max-batch, or FLAG_END. */
flag flag_called(const char *argument);

static inline flag_set flag_bit(flag which) {
    return (flag_set)1 << which;
}

/* The set must not be empty. */
static inline flag first_flag(flag_set set) {
    flag which = 0;
    while ((set & flag_bit(which)) == 0) {
        which++;
    }
    return which;
}

typedef struct arguments {
    flag_set given;
    const char *values[FLAG_END];
} arguments;

static inline bool has(const arguments *flags, flag which) {
    return (flags->given & flag_bit(which)) != 0;
}

/* Like all that follow, this ends the program on bad input. `words` ends with NULL. */
arguments parse_arguments(const char *command, flag_set accepted, char *const *words);

/* A flag that was not given is an error. */
const char *text_of(const arguments *flags, flag which);
double number_of(const arguments *flags, flag which);
double amount_of(const arguments *flags, flag which);
uint64_t count_of(const arguments *flags, flag which);
uint64_t bytes_of(const arguments *flags, flag which);
double seconds_of(const arguments *flags, flag which);

/* The index of the flag's value among two words. */
int choice_of(const arguments *flags, flag which, const char *first, const char *second);

/* These do nothing unless `which` was given. */
void refuse_with(const arguments *flags, flag which, flag_set others);
void refuse_without(const arguments *flags, flag which, flag needed);

#endif
