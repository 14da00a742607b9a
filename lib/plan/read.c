/* A plan from JSON. Every setting goes through the builder, so a file can say no more than a call.
 */
#include "io/json.h"
#include "plan/values.h"

#include <string.h>

static bool is_same(const char *first, const char *second) {
    return first == NULL || second == NULL ? first == second : strcmp(first, second) == 0;
}

/* Of a group's object, or for NULL of the plan's own. */
static dpamp_status check_keys(dpi_json *object, const char *group) {
    const char *known[DPI_MAX_SETTINGS + 5] = {"format", "version", "guarantee", "curve"};
    size_t count = group == NULL ? 4 : 0;
    DPI_EACH_SETTING (row) {
        const char *key = is_same(row->group, group) ? row->key : group == NULL ? row->group : NULL;
        if (key != NULL && (count == 0 || !is_same(known[count - 1], key))) {
            known[count++] = key;
        }
    }
    known[count] = NULL;
    return dpi_json_check_keys(object, known);
}

static dpamp_status read_numeral(const dpi_json *member, const char *name, bool is_count,
                                 double *number) {
    if (!is_count) {
        return dpi_json_as_number(member, name, number);
    }
    uint64_t count = 0;
    DPI_TRY(dpi_json_as_count(member, name, &count));
    *number = (double)count;
    return DPAMP_OK;
}

static dpamp_status read_pair(const dpi_json *pair, const dpi_setting *row, double *halves) {
    const char *word = row->words[0];
    if (dpi_json_length(pair) != 2) {
        return DPI_FAIL(DPAMP_INVALID, row->key, "must be a pair, in brackets");
    }
    DPI_TRY(read_numeral(dpi_json_element(pair, 0), row->key, word != NULL, &halves[0]));
    if (word != NULL && is_same(dpi_json_as_string(dpi_json_element(pair, 1)), word)) {
        halves[1] = DPAMP_SHARED_PART;
        return DPAMP_OK;
    }
    return read_numeral(dpi_json_element(pair, 1), row->key, word != NULL, &halves[1]);
}

static dpamp_status read_list(const dpi_json *object, const dpi_setting *row, dpi_values *values) {
    dpi_json *list = NULL;
    DPI_TRY(dpi_json_array(object, row->key, &list));
    bool has_pairs = row->type == DPI_PAIRS;
    double *numbers = dpi_values_add_list(values, row, dpi_json_length(list) * (has_pairs ? 2 : 1));
    if (numbers == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < dpi_json_length(list); i++) {
        const dpi_json *item = dpi_json_element(list, i);
        dpamp_status status = has_pairs ? read_pair(item, row, &numbers[2 * i])
                                        : dpi_json_as_number(item, row->key, &numbers[i]);
        if (status != DPAMP_OK) {
            dpi_locate_error("%s[%zu]", row->key, i);
            return status;
        }
    }
    return DPAMP_OK;
}

static dpamp_status read_value(const dpi_json *object, const dpi_setting *row, dpi_values *values) {
    if (!dpi_json_has(object, row->key)) {
        return DPAMP_OK;
    }
    if (dpi_setting_is_list(row)) {
        return read_list(object, row, values);
    }
    const dpi_json *member = dpi_json_member(object, row->key);
    dpi_value *value = &values->of[row - DPI_SETTINGS];
    value->is_set = true;
    if (row->type == DPI_SWITCH) {
        bool truth = false;
        DPI_TRY(dpi_json_bool(object, row->key, &truth));
        value->number = truth;
        return DPAMP_OK;
    }
    if (row->type == DPI_WORD || row->type == DPI_CHOICE ||
        (row->words[0] != NULL && dpi_json_as_string(member) != NULL)) {
        return dpi_json_string(object, row->key, &value->word);
    }
    DPI_TRY(read_numeral(member, row->key, row->type == DPI_COUNT, &value->number));
    value->is_set = value->number != 0 || !row->zero_is_off;
    return DPAMP_OK;
}

static dpamp_status read_values(dpi_json *object, dpi_values *values) {
    DPI_TRY(dpi_json_check_format(object, DPI_PLAN_FORMAT, DPI_PLAN_VERSION));
    DPI_TRY(check_keys(object, NULL));
    uint64_t steps = 0;
    DPI_TRY(dpi_json_count(object, "steps", &steps)); /* A file cannot count them from epochs. */
    DPI_EACH_SETTING (row) {
        if (row->group == NULL) {
            DPI_TRY(row->key != NULL ? read_value(object, row, values) : DPAMP_OK);
        } else if (dpi_json_has(object, row->group)) {
            dpi_json *group = dpi_json_member(object, row->group);
            dpamp_status status = check_keys(group, row->group);
            status = status == DPAMP_OK ? read_value(group, row, values) : status;
            if (status != DPAMP_OK) {
                dpi_locate_error("%s", row->group);
                return status;
            }
        }
    }
    return DPAMP_OK;
}

/* A group is stated whole, so that the file does not depend on the defaults of its members. */
static dpamp_status check_groups(const dpi_json *object, const dpi_values *values,
                                 const dpamp_plan *draft) {
    DPI_EACH_SETTING (row) {
        if (row->group != NULL && dpi_json_has(object, row->group) &&
            !values->of[row - DPI_SETTINGS].is_set && dpi_setting_get(row, draft).is_set) {
            return DPI_FAIL(DPAMP_INVALID, row->key, "%s: %s is missing", row->group, row->key);
        }
    }
    return DPAMP_OK;
}

/* See release.h. */
static dpamp_status keep_stored_hash(const dpi_json *object, dpamp_plan *draft) {
    uint64_t version = 0;
    DPI_TRY(dpi_json_count(object, "version", &version));
    draft->is_hashed_as_float |= version < 3 && !draft->has_given_release;
    return DPAMP_OK;
}

static dpamp_status read_settings(dpi_json *object, dpamp_plan **plan) {
    dpi_values values = {0};
    dpamp_builder *builder = NULL;
    dpamp_status status = read_values(object, &values);
    status = status == DPAMP_OK ? dpi_builder_from_values(&values, &builder) : status;
    status = status == DPAMP_OK ? check_groups(object, &values, builder->draft) : status;
    status = status == DPAMP_OK ? keep_stored_hash(object, builder->draft) : status;
    status = status == DPAMP_OK ? dpamp_builder_build(builder, plan) : status;
    dpamp_builder_free(builder);
    dpi_values_free(&values);
    return status;
}

static dpamp_status read_guarantee(dpi_json *object, dpamp_plan *plan) {
    DPI_TRY(dpi_json_check_keys(
        object, (const char *const[]){"epsilon", "delta", "method", "checksum", NULL}));
    const char *method = NULL;
    DPI_TRY(dpi_json_number(object, "epsilon", &plan->guarantee.epsilon));
    DPI_TRY(dpi_json_number(object, "delta", &plan->guarantee.delta));
    DPI_TRY(dpi_json_string(object, "method", &method));
    DPI_TRY(dpamp_method_from_name(method, &plan->guarantee.method));
    DPI_TRY(dpi_guarantee_check(&plan->guarantee));
    uint8_t recorded[DPAMP_PLAN_HASH_BYTES];
    uint8_t expected[DPAMP_PLAN_HASH_BYTES];
    DPI_TRY(dpi_json_bytes(object, "checksum", recorded, sizeof recorded));
    dpi_plan_guarantee_checksum(plan, expected);
    if (memcmp(recorded, expected, sizeof expected) != 0) {
        return DPI_FAIL(DPAMP_INVALID, "guarantee",
                        "the plan was edited after it was calibrated, so its guarantee may no "
                        "longer hold: undo the edit, or delete \"guarantee\" and calibrate again");
    }
    return DPAMP_OK;
}

dpamp_status dpi_plan_from_object(dpi_json *object, dpamp_plan **plan) {
    dpamp_plan *built = NULL;
    DPI_TRY(read_settings(object, &built));
    dpi_json *guarantee = dpi_json_member(object, "guarantee");
    dpamp_status status = guarantee != NULL ? read_guarantee(guarantee, built) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpi_locate_error("guarantee");
    } else {
        status = dpi_curve_read(object, built);
    }
    if (status != DPAMP_OK) {
        dpamp_plan_free(built);
        return status;
    }
    *plan = built;
    return DPAMP_OK;
}

dpamp_status dpamp_plan_from_json(const char *text, uint64_t size, dpamp_plan **plan) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    dpi_json *object = NULL;
    DPI_TRY(dpi_json_parse(text, size, &object));
    dpamp_status status = dpi_plan_from_object(object, plan);
    dpi_json_free(object);
    return status;
}

dpamp_status dpamp_plan_load(const char *path, dpamp_plan **plan) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    dpi_json *object = NULL;
    DPI_TRY(dpi_json_load(path, &object));
    dpamp_status status = dpi_plan_from_object(object, plan);
    dpi_json_free(object);
    if (status != DPAMP_OK) {
        dpi_locate_error("%s", path);
    }
    return status;
}
