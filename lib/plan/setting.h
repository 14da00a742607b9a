/* One setting of a plan, as a row of the table in table.c describes it. */
#ifndef DPI_PLAN_SETTING_H
#define DPI_PLAN_SETTING_H

#include "plan/draft.h"

/* The type of the plan's member, and how the value may be typed: see numerals.h. */
typedef enum dpi_setting_type {
    DPI_COUNT,  /* uint64_t */
    DPI_NUMBER, /* double, as are the next two */
    DPI_AMOUNT,
    DPI_SIZE,
    DPI_SWITCH, /* bool */
    DPI_CHOICE, /* an enum, which indexes the row's words */
    DPI_WORD,   /* text for a hook */
    DPI_LIST,   /* dpi_number_list */
    DPI_PAIRS   /* a list for a hook, in which -1 as a second half is spelt as the row's word */
} dpi_setting_type;

#define DPI_MAX_CHOICES 4
#define DPI_MAX_SETTINGS 64

/* It owns nothing. A switch is 0 or 1, and a choice is a word or the number of its enumerator. */
typedef struct dpi_value {
    bool is_set;
    double number;
    const char *word;
    uint64_t count; /* of the numbers, which is twice that of any pairs */
    const double *numbers;
    const dpi_segment *segments; /* in place of the numbers */
} dpi_value;

typedef struct dpi_setting {
    const char *name; /* NULL for what only the JSON or the hash holds */
    const char *placeholder;
    const char *help;
    dpi_setting_type type;
    bool zero_is_off;      /* for typed setters and files; by name, 0 is refused */
    bool is_always_stated; /* in the JSON and the hash, even at its default */
    size_t member;         /* its offset in a plan, or 0 for none */
    double least;          /* of a number, or of each in a list; no range if both are 0 */
    double most;
    uint64_t longest; /* of a list */
    double initial;   /* the default */
    const char *words[DPI_MAX_CHOICES];
    const char *needs;    /* another setting, without which the member stays 0 */
    const char *excludes; /* settings, with a blank after each */
    const char *group;    /* the object that holds it in the JSON, or NULL for the plan's own */
    const char *key;      /* NULL if the JSON leaves it out */
    const char *entry;    /* its name in the hash, or NULL */

    /* For what a member alone cannot say. A value reaches `set` once it is in range, and a default
     * reaches it with `is_set` false. */
    dpamp_status (*set)(dpamp_builder *builder, const dpi_value *value);
    dpi_value (*get)(const dpamp_plan *plan);
    bool (*is_stated)(const dpamp_plan *plan);   /* in the JSON */
    dpi_value (*hashed)(const dpamp_plan *plan); /* a count or a word */
} dpi_setting;

static inline dpi_value dpi_number_value(double number) {
    return (dpi_value){.is_set = true, .number = number};
}

static inline dpi_value dpi_list_value(const double *numbers, uint64_t count) {
    return (dpi_value){.is_set = true, .numbers = numbers, .count = count};
}

static inline double dpi_value_at(const dpi_value *value, uint64_t index) {
    if (value->segments == NULL) {
        return value->numbers[index];
    }
    const dpi_segment *segment = &value->segments[index / 2];
    return index % 2 == 0 ? (double)segment->parameters : (double)segment->part;
}

/* The word that a pair has at `index`, or NULL if it has a number there. */
static inline const char *dpi_word_at(const dpi_setting *row, const dpi_value *value,
                                      uint64_t index) {
    return index % 2 == 1 && dpi_value_at(value, index) == DPAMP_SHARED_PART ? row->words[0] : NULL;
}

static inline bool dpi_setting_is_list(const dpi_setting *row) {
    return row->type == DPI_LIST || row->type == DPI_PAIRS;
}

/* Checks the value's range, and gives it to the builder, which a failure leaves as it was. */
dpamp_status dpi_setting_set(const dpi_setting *row, dpamp_builder *builder, dpi_value value);

/* Gives a builder the row's default. */
dpamp_status dpi_setting_reset(const dpi_setting *row, dpamp_builder *builder);

/* The value in force, which is not set if the plan does without. */
dpi_value dpi_setting_get(const dpi_setting *row, const dpamp_plan *plan);

/* The value that the JSON or the hash holds, which is not set at the default. */
dpi_value dpi_setting_stated(const dpi_setting *row, const dpamp_plan *plan);
dpi_value dpi_setting_hashed(const dpi_setting *row, const dpamp_plan *plan);

#endif
