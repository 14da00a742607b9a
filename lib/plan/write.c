/* A plan as JSON. Settings at their defaults are left out, but for the clip norm. */
#include "io/json.h"
#include "plan/table.h"

#include <math.h>

/* So that a lag or a size reads as a whole number. */
static dpi_json *whole_or_real(double number) {
    bool is_count = number >= 0 && number < 0x1p53 && number == floor(number);
    return is_count ? dpi_json_from_count((uint64_t)number) : dpi_json_from_number(number);
}

static dpamp_status put_list(dpi_json *object, const dpi_setting *row, const dpi_value *value) {
    dpi_json *list = dpi_json_new_array();
    DPI_TRY(dpi_json_put(object, row->key, list));
    for (uint64_t i = 0; row->type == DPI_LIST && i < value->count; i++) {
        DPI_TRY(dpi_json_append(list, dpi_json_from_number(value->numbers[i])));
    }
    for (uint64_t i = 0; row->type == DPI_PAIRS && i < value->count; i += 2) {
        const char *word = dpi_word_at(row, value, i + 1);
        dpi_json *pair = dpi_json_new_array();
        DPI_TRY(dpi_json_append(list, pair));
        DPI_TRY(dpi_json_append(pair, whole_or_real(dpi_value_at(value, i))));
        DPI_TRY(dpi_json_append(pair, word != NULL ? dpi_json_from_string(word)
                                                   : whole_or_real(dpi_value_at(value, i + 1))));
    }
    return DPAMP_OK;
}

static dpi_json *scalar(const dpi_setting *row, const dpi_value *value) {
    if (value->word != NULL) {
        return dpi_json_from_string(value->word);
    }
    if (row->type == DPI_SWITCH) {
        return dpi_json_from_bool(value->number != 0);
    }
    return row->type != DPI_NUMBER ? whole_or_real(value->number)
                                   : dpi_json_from_number(value->number);
}

static dpamp_status put_setting(dpi_json *object, const dpi_setting *row, dpi_value value) {
    if (!value.is_set) {
        return DPAMP_OK;
    }
    if (row->group != NULL && !dpi_json_has(object, row->group)) {
        DPI_TRY(dpi_json_put(object, row->group, dpi_json_new_object()));
    }
    dpi_json *holder = row->group != NULL ? dpi_json_member(object, row->group) : object;
    return dpi_setting_is_list(row) ? put_list(holder, row, &value)
                                    : dpi_json_put(holder, row->key, scalar(row, &value));
}

static dpamp_status put_guarantee(dpi_json *object, const dpamp_plan *plan) {
    dpi_json *guarantee = dpi_json_new_object();
    DPI_TRY(dpi_json_put(object, "guarantee", guarantee));
    DPI_TRY(dpi_json_put(guarantee, "epsilon", dpi_json_from_number(plan->guarantee.epsilon)));
    DPI_TRY(dpi_json_put(guarantee, "delta", dpi_json_from_number(plan->guarantee.delta)));
    DPI_TRY(dpi_json_put(guarantee, "method",
                         dpi_json_from_string(dpamp_method_name(plan->guarantee.method))));
    uint8_t checksum[DPAMP_PLAN_HASH_BYTES];
    dpi_plan_guarantee_checksum(plan, checksum);
    return dpi_json_put(guarantee, "checksum", dpi_json_from_bytes(checksum, sizeof checksum));
}

static dpamp_status put_plan(dpi_json *object, const dpamp_plan *plan) {
    DPI_EACH_SETTING (row) {
        if (row->key != NULL) {
            DPI_TRY(put_setting(object, row, dpi_setting_stated(row, plan)));
        }
    }
    if (plan->guarantee.delta > 0) {
        DPI_TRY(put_guarantee(object, plan));
    }
    return dpi_curve_put(object, plan);
}

dpamp_status dpi_plan_to_object(const dpamp_plan *plan, dpi_json **object) {
    DPI_REQUIRE(plan);
    dpi_json *created = dpi_json_start(DPI_PLAN_FORMAT, DPI_PLAN_VERSION);
    dpamp_status status = put_plan(created, plan);
    if (status == DPAMP_OK) {
        *object = created;
    } else {
        dpi_json_free(created);
    }
    return status;
}

dpamp_status dpamp_plan_to_json(const dpamp_plan *plan, char **text) {
    DPI_STANDARD_ARITHMETIC;
    dpi_json *object = NULL;
    DPI_TRY(dpi_plan_to_object(plan, &object));
    dpamp_status status = dpi_json_print(object, text);
    dpi_json_free(object);
    return status;
}

dpamp_status dpamp_plan_save(const dpamp_plan *plan, const char *path) {
    DPI_STANDARD_ARITHMETIC;
    dpi_json *object = NULL;
    DPI_TRY(dpi_plan_to_object(plan, &object));
    dpamp_status status = dpi_json_save(object, path);
    dpi_json_free(object);
    return status;
}
