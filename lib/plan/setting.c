#include "plan/setting.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

_Static_assert(sizeof(dpamp_release) == sizeof(int), "a choice is copied as an int");

/* Finds the number of a word, or checks a number that came without one. */
static dpamp_status find_choice(const dpi_setting *row, dpi_value *value) {
    char allowed[120] = "";
    for (int i = 0; i < DPI_MAX_CHOICES; i++) {
        const char *word = row->words[i];
        if (word == NULL) {
            continue;
        }
        if (value->word != NULL ? strcmp(value->word, word) == 0 : value->number == i) {
            value->number = i;
            return DPAMP_OK;
        }
        size_t used = strlen(allowed);
        (void)snprintf(allowed + used, sizeof allowed - used, "%s%s", used > 0 ? " or " : "", word);
    }
    if (value->word == NULL) {
        return DPI_FAIL(DPAMP_INVALID, row->name, "%s is %.0f, but must be %s", row->name,
                        value->number, allowed);
    }
    return DPI_FAIL(DPAMP_INVALID, row->name, "%s is \"%.60s\", but must be %s", row->name,
                    value->word, allowed);
}

static dpamp_status check_list(const dpi_setting *row, const dpi_value *value) {
    DPI_TRY(dpi_check_count(row->name, value->count, 0, row->longest));
    if (value->count > 0 && value->numbers == NULL) {
        return DPI_FAIL(DPAMP_INVALID, row->name, "%s must not be NULL", row->name);
    }
    for (uint64_t i = 0; i < value->count; i++) {
        if (!(value->numbers[i] >= row->least && value->numbers[i] <= row->most)) {
            return DPI_FAIL(DPAMP_INVALID, row->name,
                            "%s[%" PRIu64 "] is %.15g, but must be from %g to %g", row->name, i,
                            value->numbers[i], row->least, row->most);
        }
    }
    return DPAMP_OK;
}

static dpamp_status check_range(const dpi_setting *row, const dpi_value *value) {
    double number = value->number;
    if (row->type == DPI_LIST) {
        return check_list(row, value);
    }
    if (row->type == DPI_COUNT) {
        return dpi_check_count(row->name, number < 0x1p64 ? (uint64_t)number : UINT64_MAX,
                               (uint64_t)row->least, (uint64_t)row->most);
    }
    return dpi_check_range(row->name, number, row->least, row->most);
}

static dpamp_status store(const dpi_setting *row, dpamp_plan *draft, const dpi_value *value) {
    void *member = (char *)draft + row->member;
    if (row->type == DPI_LIST) {
        return dpi_number_list_replace(member, value->numbers, value->count);
    }
    if (row->type == DPI_COUNT) {
        *(uint64_t *)member = (uint64_t)value->number;
    } else if (row->type == DPI_SWITCH) {
        *(bool *)member = value->number != 0;
    } else if (row->type == DPI_CHOICE) {
        memcpy(member, &(int){(int)value->number}, sizeof(int));
    } else {
        *(double *)member = value->number;
    }
    return DPAMP_OK;
}

static dpamp_status give(const dpi_setting *row, dpamp_builder *builder, const dpi_value *value) {
    if (row->set != NULL) {
        return row->set(builder, value);
    }
    return row->member > 0 ? store(row, builder->draft, value) : DPAMP_OK;
}

dpamp_status dpi_setting_set(const dpi_setting *row, dpamp_builder *builder, dpi_value value) {
    if (value.number == 0) {
        value.number = 0; /* and not -0 */
    }
    bool is_off = row->zero_is_off && value.number == 0;
    if (row->type == DPI_CHOICE) {
        DPI_TRY(find_choice(row, &value));
    } else if (row->most > 0 && value.word == NULL && !is_off) {
        DPI_TRY(check_range(row, &value));
    }
    return give(row, builder, &value);
}

dpamp_status dpi_setting_reset(const dpi_setting *row, dpamp_builder *builder) {
    return row->initial != 0 ? give(row, builder, &(dpi_value){.number = row->initial}) : DPAMP_OK;
}

static dpi_value load(const dpi_setting *row, const dpamp_plan *plan) {
    const void *member = (const char *)plan + row->member;
    dpi_value value = {0};
    if (row->type == DPI_LIST) {
        const dpi_number_list *list = member;
        return list->count > 0 ? dpi_list_value(list->values, list->count) : value;
    }
    if (row->type == DPI_COUNT) {
        value.number = (double)*(const uint64_t *)member;
    } else if (row->type == DPI_SWITCH) {
        value.number = *(const bool *)member;
    } else if (row->type == DPI_CHOICE) {
        int choice = 0;
        memcpy(&choice, member, sizeof choice);
        value.number = choice;
        value.word = row->words[choice];
    } else {
        value.number = *(const double *)member;
    }
    value.is_set = value.number != 0 || value.word != NULL || row->type == DPI_SWITCH ||
                   row->is_always_stated || (row->initial != 0 && row->needs == NULL);
    return value;
}

dpi_value dpi_setting_get(const dpi_setting *row, const dpamp_plan *plan) {
    if (row->get != NULL) {
        return row->get(plan);
    }
    return row->member > 0 ? load(row, plan) : (dpi_value){0};
}

static bool is_default(const dpi_setting *row, const dpi_value *value) {
    return value->count == 0 && value->number == (row->needs == NULL ? row->initial : 0);
}

dpi_value dpi_setting_stated(const dpi_setting *row, const dpamp_plan *plan) {
    dpi_value value = dpi_setting_get(row, plan);
    value.is_set &= row->is_stated != NULL ? row->is_stated(plan)
                                           : row->is_always_stated || !is_default(row, &value);
    return value;
}

dpi_value dpi_setting_hashed(const dpi_setting *row, const dpamp_plan *plan) {
    if (row->hashed != NULL) {
        return row->hashed(plan);
    }
    dpi_value value = row->member > 0 ? load(row, plan) : row->get(plan);
    value.is_set &= row->is_always_stated ? value.number != 0 : !is_default(row, &value);
    return value;
}
